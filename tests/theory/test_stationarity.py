"""Each solution is a stationary point of its free entropy, to the accuracy that is promised."""

import itertools
import math

import numpy as np
import pytest
from oracles.free_entropy import FewExamples, ManyExamples, Plateau

import committee
from committee.results.rows import rows_of

APPROXIMATIONS = ["replica", "annealed", "high-temperature"]


def solved(approximation, temperature, **load):
    problem = committee.Problem(n_hidden=math.inf, temperature=temperature)
    rows = rows_of(committee.solve(problem, approximation=approximation, **load))
    return {row["branch"]: row for row in rows}


def assert_stationary(row, theory):
    point, hessian = theory.stationary_near(row)
    for name, exact in theory.observables(point).items():
        assert row[name] == pytest.approx(exact, rel=1e-7, abs=1e-14), name
    return np.array(hessian.tolist(), dtype=float)


def is_stable(hessian):
    """A minimum over q, where there is one, and then a maximum over Δ and m."""
    if len(hessian) == 3:
        if hessian[2, 2] - hessian[0, 2] ** 2 / hessian[0, 0] <= 0:
            return False
        hessian = hessian[:2, :2] - np.outer(hessian[:2, 2], hessian[:2, 2]) / hessian[2, 2]
    return hessian[0, 0] < 0 and np.linalg.det(hessian) > 0


def cases(quick, temperatures, loads):
    everywhere = itertools.product(APPROXIMATIONS, temperatures, loads)
    slow = [
        case for case in everywhere if case not in quick and case[:2] != ("high-temperature", 0)
    ]
    return quick + [pytest.param(*case, marks=pytest.mark.slow) for case in slow]


@pytest.mark.parametrize(
    ("approximation", "temperature", "load"),
    cases(
        [
            ("replica", 0, 1000),
            ("replica", 0.5, 10),
            ("replica", 100, 0.01),
            ("annealed", 0.5, 1000),
            ("high-temperature", 1, 10),
        ],
        temperatures=[0, 0.01, 0.04, 0.1, 0.5, 3, 100],
        loads=[0.01, 1, 30, 1000],
    ),
)
def test_few_examples(approximation, temperature, load):
    row = solved(approximation, temperature, examples_per_input=load)["symmetric"]
    assert_stationary(row, FewExamples(approximation, temperature, load))


@pytest.mark.parametrize(
    ("approximation", "temperature", "load"),
    cases(
        [
            ("replica", 0, 7.2),
            ("replica", 0.1, 9.5),
            ("replica", 0.5, 1000),
            ("annealed", 0, 30),
            ("annealed", 0.5, 1000),
            ("high-temperature", 1, 20),
        ],
        temperatures=[0, 0.01, 0.04, 0.1, 0.5, 3, 50, 100],
        loads=[7.3, 9.35, 20, 100, 1000],
    ),
)
def test_many_examples(approximation, temperature, load):
    rows = solved(approximation, temperature, alpha=load)
    symmetric = rows.pop("symmetric")
    if approximation == "replica":
        assert assert_stationary(symmetric, Plateau(approximation, temperature, load)) < 0
    else:
        assert symmetric["generalization_error"] == pytest.approx(
            math.acos(math.sqrt(2 / math.pi)) / math.pi
        )
    for row in rows.values():
        hessian = assert_stationary(row, ManyExamples(approximation, temperature, load))
        assert row["stable"] == is_stable(hessian)


@pytest.mark.parametrize("approximation", ["replica", "annealed"])
@pytest.mark.parametrize("temperature", [0, 0.1, 1, 100])
def test_thresholds_are_where_the_branches_meet_and_cross(approximation, temperature):
    problem = committee.Problem(n_hidden=math.inf, temperature=temperature)
    found = committee.transitions(problem, approximation=approximation)
    rows = solved(approximation, temperature, alpha=found.transition.item())
    assert rows["specialized"]["free_entropy"] == pytest.approx(
        rows["symmetric"]["free_entropy"], rel=1e-11
    )
    # Near a fold the branches part like the square root of the distance from it.
    gaps = []
    for distance in [1e-8, 4e-8]:
        rows = solved(approximation, temperature, alpha=found.spinodal.item() * (1 + distance))
        gaps.append(rows["specialized"]["delta"] - rows["barrier"]["delta"])
    assert gaps[1] / gaps[0] == pytest.approx(2, rel=1e-3)


def test_the_oracle_notices_a_slightly_wrong_temperature():
    row = solved("annealed", 0.5, alpha=30)["specialized"]
    with pytest.raises(AssertionError):
        assert_stationary(row, ManyExamples("annealed", 0.500001, 30))
