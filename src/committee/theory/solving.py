"""`solve` and `transitions`: the theory as labelled tables."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from committee.errors import Interrupted, StatusWarning
from committee.model.problem import Problem, require_problem
from committee.numerics.arrays import Floats
from committee.options.lists import ListLike
from committee.options.loads import Loads
from committee.options.theory import Approximation, Temperatures, TheoryOptions
from committee.results.layout import load_coordinates, text_array
from committee.results.provenance import marked_unfinished, provenance
from committee.results.status import OK
from committee.runtime.threads import Progress
from committee.theory import coverage
from committee.theory.large_k import phases
from committee.theory.tables import MESSAGES, branch_table, threshold_variables

# Loads are solved this many at a time, which bounds the memory and the wait after Ctrl-C.
_LOADS_PER_BATCH = 256


def solve(
    problem: Problem,
    *,
    alpha: ListLike | None = None,
    examples_per_input: ListLike | None = None,
    approximation: Approximation | None = None,
    progress: Progress | None = None,
) -> xr.Dataset:
    """The errors and overlaps that the theory predicts, on every branch.

    Parameters
    ----------
    problem : Problem
        It needs `n_hidden=math.inf`.
    alpha, examples_per_input : number, numbers, or text such as "1:20:8"
        The loads. Give `alpha`, P/(NK), for the regime of many examples, or `examples_per_input`,
        P/N, for that of few.
    approximation : {"replica", "annealed", "high-temperature"}, optional
        The default is the replica-symmetric theory.
    progress : callable, optional
        Called now and then with the fraction of the work that is done.

    Returns
    -------
    xarray.Dataset
        With the dimensions `load` and `branch`. Where a branch does not exist, its numbers are NaN
        and its status is empty.

    Examples
    --------
    >>> import math, committee
    >>> theory = committee.solve(committee.Problem(n_hidden=math.inf), alpha=[5, 10])
    >>> theory.generalization_error.sel(load=10, branch="specialized").item()
    0.1368288...
    """
    require_problem(problem)
    loads = Loads(alpha=alpha, examples_per_input=examples_per_input)
    chosen = TheoryOptions(approximation=approximation).effective_approximation
    values, many, binary = loads.values, loads.unit == "alpha", problem.weights == "binary"
    energy = coverage.energy_for(problem, chosen, values.max())
    settings = problem.described() | {
        "approximation": chosen,
        "regime": "many-examples" if many else "few-examples",
        "rule": "gibbs",
        "error_measure": "mismatch",
    }

    def solve_batch(batch: Floats) -> xr.Dataset:
        branches = (
            phases.many_example_branches(energy, batch, binary=binary)
            if many
            else phases.few_example_branches(energy, batch)
        )
        table = branch_table(branches, energy, counts_states=binary and many)
        table = table.assign_coords(load_coordinates(batch, loads.unit, math.inf))
        if many:
            table = table.assign(threshold_variables(phases.thresholds(energy, binary=binary)))
        return table.assign_attrs(provenance("solve", settings, row_dims=("load", "branch")))

    batches = np.split(values, range(_LOADS_PER_BATCH, len(values), _LOADS_PER_BATCH))
    return _gathered(solve_batch, batches, "load", progress)


def transitions(
    problem: Problem,
    *,
    temperature: ListLike | None = None,
    approximation: Approximation | None = None,
    progress: Progress | None = None,
) -> xr.Dataset:
    """The loads P/(NK) at which the phases change. Several temperatures give a phase diagram.

    Parameters
    ----------
    problem : Problem
        It needs `n_hidden=math.inf`.
    temperature : number, numbers, or text such as "0:1:21", optional
        By default that of the problem.
    approximation, progress
        As for `solve`.

    Returns
    -------
    xarray.Dataset
        With the dimension `temperature`. A threshold that no finite load reaches is NaN.

    Examples
    --------
    >>> import math, committee
    >>> committee.transitions(committee.Problem(n_hidden=math.inf)).transition.item()
    7.68022...
    """
    require_problem(problem)
    chosen = TheoryOptions(approximation=approximation).effective_approximation
    asked: Any = Temperatures(
        temperature=problem.temperature if temperature is None else temperature
    ).temperature
    temperatures = dict.fromkeys([asked] if asked == "matched" else asked)
    problems = [problem.replace(temperature=each) for each in temperatures]
    for each in problems:
        coverage.energy_for(each, chosen)
    settings = problem.described() | {
        "temperature": [each.effective_temperature for each in problems],
        "approximation": chosen,
    }

    def solve_one(each: Problem) -> xr.Dataset:
        energy = coverage.energy_for(each, chosen)
        found = phases.thresholds(energy, binary=each.weights == "binary")
        status = OK if math.isfinite(found.transition) else "failed"
        columns = {
            "spinodal": [found.spinodal],
            "transition": [found.transition],
            "transition_order": [1],
            "instability": [math.nan],  # the symmetric state is stable at every load,
            "algorithmic_threshold": [math.nan],  # so message passing never leaves it
            "zero_entropy": [found.zero_entropy],
            "status": text_array([status]),
            "message": text_array([MESSAGES.get(status, "")]),
        }
        return xr.Dataset(
            {name: ("temperature", values) for name, values in columns.items()},
            coords={"temperature": [each.effective_temperature]},
            attrs=provenance("transitions", settings, row_dims=("temperature",)),
        )

    return _gathered(solve_one, problems, "temperature", progress)


def _gathered(
    compute: Callable[[Any], xr.Dataset], parts: Sequence[Any], dim: str, progress: Progress | None
) -> xr.Dataset:
    """Compute the parts in order and join them. Ctrl-C keeps those that are finished."""
    tables: list[xr.Dataset] = []

    def joined() -> xr.Dataset:
        return xr.concat(tables, dim, data_vars="minimal", coords="minimal", compat="override")

    try:
        for part in parts:
            with np.errstate(invalid="ignore"):  # NaN marks a failure, which its row reports
                tables.append(compute(part))
            if progress:
                progress(len(tables) / len(parts))
    except KeyboardInterrupt:
        if not tables:
            raise
        raise Interrupted(marked_unfinished(joined())) from None
    result = joined()
    if n_failed := int((result.status == "failed").sum()):
        warnings.warn(f"{n_failed} of the rows failed.", StatusWarning, stacklevel=3)
    return result
