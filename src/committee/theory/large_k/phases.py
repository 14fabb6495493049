"""The branches of each regime, and the loads at which the phases change."""

import dataclasses
import functools
import math
from dataclasses import dataclass

import numpy as np

from committee.numerics.arrays import Flags, Floats
from committee.theory.large_k import few_examples
from committee.theory.large_k.energy import Energy
from committee.theory.large_k.many_examples import plateau
from committee.theory.large_k.specialized import SpecializedCurve
from committee.theory.large_k.state import State, exact_state, observe

_LN_2 = math.log(2)


@dataclass(frozen=True)
class Branch:
    """One family of solutions. Where it `exists` but its state is NaN, the solver failed."""

    name: str
    exists: Flags
    stable: bool
    state: State


@dataclass(frozen=True)
class Thresholds:
    """Loads P/(NK) at which the phases change. NaN means that no finite load reaches it."""

    spinodal: float = math.nan
    transition: float = math.nan
    zero_entropy: float = math.nan


def few_example_branches(energy: Energy, loads: Floats) -> list[Branch]:
    """The solutions at the loads P/N."""
    return [_symmetric_branch(few_examples.symmetric_state(energy, loads))]


def many_example_branches(energy: Energy, loads: Floats, *, binary: bool) -> list[Branch]:
    """The solutions at the loads P/(NK)."""
    prior = exact_state(energy, loads, error=0.5, specialization=0)
    unit = _plateau_at_unit_load(energy).take(np.zeros(loads.size, dtype=int))
    symmetric = dataclasses.replace(
        unit, free_entropy=loads * unit.free_entropy, entropy=loads * unit.entropy
    ).where(loads > 0, prior)

    if binary:
        symmetric = dataclasses.replace(
            symmetric,
            free_entropy=symmetric.free_entropy + _LN_2,
            entropy=symmetric.entropy + _LN_2,
        )
        # Leaving the teacher by 1 − Δ = u costs an energy of order α √u, and gains an entropy of
        # order u ln(1/u) only. So the teacher is stable at every α > 0.
        teacher = exact_state(energy, loads, error=0, specialization=1)
        return [_symmetric_branch(symmetric), Branch("perfect", loads > 0, True, teacher)]

    branches = [_symmetric_branch(symmetric)]
    for name, stable in [("specialized", True), ("barrier", False)]:
        exists, state = _specialized_curve(energy).states(loads, stable=stable)
        branches.append(Branch(name, exists, stable, state))
    return branches


def thresholds(energy: Energy, *, binary: bool) -> Thresholds:
    """Where the phases of the many-example regime change."""
    if not binary:
        curve = _specialized_curve(energy)
        return Thresholds(spinodal=curve.spinodal, transition=curve.transition)

    # The symmetric state has φ = ln 2 + α G, and the teacher has φ = 0.
    unit = _plateau_at_unit_load(energy)
    entropy_loss = -float(unit.entropy[0])
    return Thresholds(
        transition=-_LN_2 / float(unit.free_entropy[0]),
        zero_entropy=_LN_2 / entropy_loss if entropy_loss > 0 else math.nan,
    )


def _symmetric_branch(state: State) -> Branch:
    # The energy gained by specializing is cubic in Δ, since g is, and the entropy lost is
    # quadratic. So the symmetric state is stable at every load.
    return Branch("symmetric", np.ones(state.delta.shape, dtype=bool), True, state)


@functools.lru_cache(maxsize=64)
def _plateau_at_unit_load(energy: Energy) -> State:
    return observe(energy, plateau(energy))


@functools.lru_cache(maxsize=64)
def _specialized_curve(energy: Energy) -> SpecializedCurve:
    return SpecializedCurve(energy)
