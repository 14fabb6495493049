"""The second step of a simulation: run one learner on one replicate, and measure its students."""

import math
from dataclasses import dataclass

import numpy as np

from committee.learners.diagnostics import Mixing, mixing, one_state_can_dominate
from committee.learners.draws import States
from committee.model.examples import Examples
from committee.model.matching import committee_symmetric_parts, directions, matching_order
from committee.numerics.arrays import Floats, Integers
from committee.runtime.threads import Progress
from committee.simulation.plan import Plan, Run

SPECIALIZED_DELTA = 0.5

MEASURED = ("generalization_error", "training_error", "rho", "delta", "d", "q", "c")
FOLLOWED = ("generalization_error", "training_error", "delta")


@dataclass(frozen=True)
class Measurement:
    """What is kept of one run."""

    means: dict[str, float]
    """The `MEASURED` quantities and the acceptance rate, over all chains and draws."""
    history: dict[str, Floats]
    """The `FOLLOWED` quantities against time, over all chains."""
    delta_range: tuple[float, float] | None
    """The least and the greatest specialization among the monitored states, if there are enough."""
    mixing: Mixing
    makes_mistakes: bool
    admits_unconverged: bool


def measure_run(plan: Plan, run: Run, workers: int, report: Progress) -> Measurement:
    """Generate the data, learn from it, and score the students."""
    replicate = plan.replicate(run)
    teacher, training = replicate.teacher, replicate.training_set()
    learned = plan.learner.learn(
        training,
        teacher if run.start == "teacher" else None,
        replicate.stream.child(purpose="learner", start=run.start),
        workers,
        report,
    )
    test = replicate.test_set(plan.options.test_examples)

    def errors(states: States) -> dict[str, Floats]:
        report(1.0)
        return {
            "generalization_error": _fraction(test.mistakes(states.weights), test),
            "training_error": _fraction(states.mistakes, training),
        }

    means = {name: float(values.mean()) for name, values in errors(learned.draws).items()}
    most_states = max(learned.draws, learned.monitored, key=lambda states: states.mistakes.size)
    means |= thermal_overlaps(most_states, teacher)
    history = {}
    if learned.history:
        history = errors(learned.history) | {"delta": specialization(learned.history, teacher)}

    deltas = specialization(learned.monitored, teacher)
    may_rest = len(deltas) > 1
    if run.start == "teacher":  # to stay by the teacher is a phase, if the load allows it
        may_rest = means["delta"] > SPECIALIZED_DELTA and one_state_can_dominate(
            teacher.size, len(training), plan.problem.effective_temperature
        )
    mixed = mixing(learned.monitored, may_rest=may_rest, specialization=deltas)
    return Measurement(
        means=means | {"acceptance_rate": learned.acceptance_rate},
        history={name: values.mean(axis=0) for name, values in history.items()},
        delta_range=(float(deltas.min()), float(deltas.max())) if mixed.spreads else None,
        mixing=mixed,
        makes_mistakes=bool(learned.draws.mistakes.any() or learned.monitored.mistakes.any()),
        admits_unconverged=learned.admits_unconverged,
    )


def thermal_overlaps(draws: States, teacher: Floats) -> dict[str, float]:
    """ρ, Δ, d, q and c of Schwarze and Hertz (1993), Eq. 7.

    Matching units to the teacher's turns noise into specialization. So each half of a chain is
    matched by the mean of the other half, and only a single draw by itself. The product of two
    thermal means, for d and q, is taken between different chains, or the halves of a single one.
    """
    units, targets = directions(draws.weights.astype(np.float64)), directions(teacher)
    n_chains, n_draws, n_hidden, _ = units.shape
    halves = [half.mean(axis=1) for half in np.array_split(units, min(2, n_draws), axis=1)]
    matched = np.array(
        [
            [
                mean[matching_order(guide @ targets.T)]
                for mean, guide in zip(half, other, strict=True)
            ]
            for half, other in zip(halves, halves[::-1], strict=True)
        ]
    )
    rho, delta = committee_symmetric_parts(matched.mean(axis=(0, 1)) @ targets.T)
    c, _ = committee_symmetric_parts((units @ units.swapaxes(-1, -2)).mean(axis=(0, 1)))

    replicas = matched.mean(axis=0) if n_chains > 1 else matched[:, 0]
    between = np.full((n_hidden, n_hidden), math.nan)
    if len(replicas) > 1:
        total = replicas.sum(axis=0)
        pairs = total @ total.T - (replicas @ replicas.swapaxes(-1, -2)).sum(axis=0)
        between = pairs / (len(replicas) * (len(replicas) - 1))
    d, q = committee_symmetric_parts(between)
    return {"rho": float(rho), "delta": float(delta), "d": float(d), "q": float(q), "c": float(c)}


def specialization(states: States, teacher: Floats) -> Floats:
    """Δ of each single state, of shape (chain, time), with its own best matching of units."""
    cosines = directions(states.weights.astype(np.float64)) @ directions(teacher).T
    stack = cosines.reshape(-1, *cosines.shape[-2:])
    orders = np.array([matching_order(each) for each in stack])
    _, delta = committee_symmetric_parts(np.take_along_axis(stack, orders[:, :, None], axis=1))
    return delta.reshape(cosines.shape[:2])


def _fraction(mistakes: Integers, examples: Examples) -> Floats:
    return mistakes / len(examples) if len(examples) else np.full(mistakes.shape, math.nan)
