"""`curve`: theory and simulation of one problem, side by side."""

import math
import warnings
from typing import Any, Literal

import numpy as np
import xarray as xr

from committee.errors import CommitteeWarning, InputError, Interrupted
from committee.learners.coverage import why_not_sampled
from committee.model.problem import Problem, require_problem
from committee.numerics.arrays import Floats
from committee.options.lists import ListLike
from committee.options.loads import MAX_LOAD, Loads
from committee.options.simulation import (
    RunOptions,
    SamplerOptions,
    SimulationOptions,
    UserLearner,
)
from committee.options.theory import Approximation, TheoryOptions
from committee.results.provenance import provenance, settings_of, with_settings
from committee.runtime.threads import Progress
from committee.theory.coverage import why_no_large_k_reference
from committee.theory.reference import solve_beside
from committee.theory.solving import solve, transitions
from committee.validation import refusal

_DENSE_POINTS = 200
# Without loads, the curve takes these multiples of the load of the large-K transition.
_DEFAULT_MULTIPLES = np.array([0.1, 0.2, 0.4, 0.6, 0.8, 1.1, 1.4, 1.8])


def curve(
    problem: Problem | None = None,
    *,
    alpha: ListLike | None = None,
    examples_per_input: ListLike | None = None,
    approximation: Approximation | None = None,
    n_inputs: int = SimulationOptions.n_inputs,
    replicates: int = SimulationOptions.replicates,
    method: Literal["metropolis"] | UserLearner | None = None,
    start: Literal["random", "teacher", "both"] | None = None,
    sweeps: int = SamplerOptions.sweeps,
    draws: int | None = None,
    chains: int = SamplerOptions.chains,
    anneal: bool = False,
    test_examples: int = SimulationOptions.test_examples,
    seed: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> xr.DataTree:
    """A learning curve from theory and from simulation, as one result for one table and one plot.

    The options are those of `solve` and `simulate`. Without loads it covers the transition, and a
    sampler runs from both starts unless `start` says otherwise. Beside a finite K the theory is
    the large-K limit. Where there is no theory or no simulation, a warning says why.

    Returns
    -------
    xarray.DataTree
        With the tables `theory`, at the given loads; `simulation`; and `dense`, the theory at
        many loads with its thresholds, from which the lines are drawn.

    Raises
    ------
    Interrupted
        After Ctrl-C. Its `result` has the theory and the simulated rows that were finished.
    """
    problem = Problem() if problem is None else problem
    require_problem(problem)
    chosen = TheoryOptions(approximation=approximation).effective_approximation
    options = SimulationOptions(
        n_inputs=n_inputs,
        replicates=replicates,
        method=method,
        start=start or (None if callable(method) else "both"),
        test_examples=test_examples,
    )
    sampler = SamplerOptions(sweeps=sweeps, draws=draws, chains=chains, anneal=anneal)
    run = RunOptions(seed=seed, workers=workers)
    if alpha is None and examples_per_input is None:
        alpha = _loads_across_transition(problem, chosen)
    loads = Loads(alpha=alpha, examples_per_input=examples_per_input)

    no_theory = why_no_large_k_reference(problem)
    no_simulation = None if options.method else why_not_sampled(problem)
    if no_theory and no_simulation:
        raise InputError(f"There is nothing to draw: {no_theory}, and {no_simulation}.")
    plan = None
    if not no_simulation:
        # Imported here, so that a curve of theory alone does not wait for Numba.
        from committee.simulation.plan import plan_simulation
        from committee.simulation.running import carry_out

        plan = plan_simulation(problem, loads, options, sampler, run)
    try:
        tables = {} if no_theory else _theory_tables(problem, loads, chosen)
    except Interrupted:  # part of a table of theory is not a curve
        raise KeyboardInterrupt from None

    note = ""
    if no_theory or no_simulation:
        shown = "simulation" if no_theory else "theory"
        note = f"This curve has the {shown} alone: {no_theory or no_simulation}."
        warnings.warn(note, CommitteeWarning, stacklevel=2)
    if plan and tables and plan.has_zero_fields:
        warnings.warn(
            f"With the even n_inputs={options.n_inputs} a field can be zero, and then votes +1. "
            "That bias lowers the errors by as much as 0.2 K/N, and the theory lacks it. "
            "To compare the two, use an odd number.",
            CommitteeWarning,
            stacklevel=2,
        )
    if plan:
        try:
            tables["simulation"] = carry_out(plan, progress)
        except Interrupted as stop:
            tables["simulation"] = stop.result
            raise Interrupted(_joined(problem, tables, stop.result.attrs["note"])) from None
    return _joined(problem, tables, note)


def _loads_across_transition(problem: Problem, approximation: Approximation) -> list[float]:
    found = transitions(problem.replace(n_hidden=math.inf), approximation=approximation)
    loads = _DEFAULT_MULTIPLES * found["transition"].item()
    if loads.max() > MAX_LOAD / (1 if math.isinf(problem.n_hidden) else problem.n_hidden):
        raise InputError(
            f"The transition lies beyond the largest load, {MAX_LOAD:,.0f}: "
            "give loads of your own with alpha=LIST."
        )
    return [float(f"{load:.2g}") for load in loads]


def _theory_tables(
    problem: Problem, loads: Loads, approximation: Approximation
) -> dict[str, xr.Dataset]:
    finite = not math.isinf(problem.n_hidden)
    largest = MAX_LOAD // problem.n_hidden if finite and loads.unit == "alpha" else MAX_LOAD
    if loads.values.max() > largest:
        rule = f"the theory ends at {MAX_LOAD:,.0f} examples per input; use a smaller load"
        raise refusal("alpha", float(loads.values.max()), rule)

    def solved(values: Floats, *, dense: bool) -> xr.Dataset:
        at: dict[str, Any] = {loads.unit: values}
        if finite:
            return solve_beside(problem, Loads(**at), approximation, with_specialized=dense)
        return solve(problem, **at, approximation=approximation)

    theory = solved(loads.values, dense=False)
    thresholds = theory["threshold_alpha"].values if "threshold_alpha" in theory else np.empty(0)
    if loads.unit == "examples_per_input":
        thresholds = thresholds * problem.n_hidden
    dense = solved(_dense_loads(loads.values, thresholds, largest), dense=True)
    return {"theory": theory, "dense": dense.assign_attrs(row_dims="")}


def _dense_loads(given: Floats, thresholds: Floats, largest: float) -> Floats:
    """Loads for smooth lines: even steps, and short ones where a branch begins and is steep."""
    top = min(1.05 * given.max(), largest) or 1.0
    bottom = max(min(given[given > 0], default=top), 1e-12 * top)
    near_thresholds = np.outer(thresholds, 1 + np.geomspace(1e-12, 1e-2, 12)).ravel()
    even = np.linspace(0, top, _DENSE_POINTS + 1)[1:]
    spread = np.geomspace(min(bottom, even[0]) / 2, top, _DENSE_POINTS // 4)
    loads = np.concatenate([even, spread, near_thresholds])
    return np.unique(loads[loads <= top])


def _joined(problem: Problem, tables: dict[str, xr.Dataset], note: str) -> xr.DataTree:
    settings: dict[str, Any] = {}
    for table in tables.values():
        settings |= settings_of(table)
    if "theory" in tables and "seed" in settings:  # every row tells how to repeat the curve
        tables["theory"] = with_settings(tables["theory"], seed=settings["seed"])
    root = xr.Dataset(attrs=provenance("curve", settings | problem.described()) | {"note": note})
    return xr.DataTree.from_dict({"/": root, **tables})
