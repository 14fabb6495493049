"""The large-K theory as a reference for a network of finite K."""

import math

import xarray as xr

from committee.model.problem import Problem
from committee.options.loads import Loads
from committee.options.theory import Approximation
from committee.results.layout import load_coordinates
from committee.results.status import OK
from committee.theory import coverage
from committee.theory.large_k import phases
from committee.theory.large_k.energy import has_replicas
from committee.theory.solving import solve
from committee.theory.tables import MESSAGES, threshold_variables


def solve_beside(
    problem: Problem, loads: Loads, approximation: Approximation, *, with_specialized: bool = False
) -> xr.Dataset:
    """The large-K reference for a problem of finite K.

    It is the few-example solution at P/N, judged by the many-example thresholds at P/(NK): beyond
    them it is not the equilibrium, or not physical. `with_specialized` adds the stable branch that
    takes over, from the many-example theory.
    """
    limit, binary = problem.replace(n_hidden=math.inf), problem.weights == "binary"
    coordinates = load_coordinates(loads.values, loads.unit, problem.n_hidden)
    alpha, per_input = coordinates["alpha"][1], coordinates["examples_per_input"][1]
    energy = coverage.energy_for(limit, approximation, per_input.max())
    found = phases.thresholds(energy, binary=binary)

    table = solve(limit, examples_per_input=per_input, approximation=approximation)
    table = table.assign_coords(coordinates)
    table["equilibrium"] &= table.alpha <= found.transition
    unphysical = (table.alpha > found.zero_entropy) & (table.status == OK)
    table["status"] = table.status.where(~unphysical, "negative-entropy")
    table["message"] = table.message.where(~unphysical, MESSAGES["negative-entropy"])
    if has_replicas(energy):
        table["replica_symmetry"] = table.replica_symmetry.where(~unphysical, "broken")
    if with_specialized:
        many = solve(limit, alpha=alpha, approximation=approximation).drop_dims("threshold")
        many = many.sel(branch=["perfect" if binary else "specialized"]).assign_coords(coordinates)
        table = xr.concat([table, many], "branch", coords="minimal", compat="override")
    return table.assign(threshold_variables(found))
