import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from committee.numerics.continuation import follow, newton
from committee.numerics.gaussian import sinh_rule, tail


@given(st.floats(-6, 8), st.floats(-6, 8))
def test_the_rule_integrates_two_steps_of_any_sharpness(log_a, log_b):
    """The mean of H(at) H(−bt) is the angle between two half-planes, over 2π."""
    a, b = 10**log_a, 10**log_b
    reach = np.array([[-9 / np.hypot(1, b)], [9 / np.hypot(1, a)]])
    t, weights = sinh_rule(*reach, finest=1 / np.hypot([1], max(a, b)), step=0.1)
    angle = np.arctan2(1, a) + np.arctan2(1, b)
    exact = np.arctan2(np.sqrt(1 + a**2 + b**2), a * b) / (2 * np.pi)
    assert 0 < exact < angle
    assert np.sum(weights * tail(a * t) * tail(-b * t)) == pytest.approx(exact, rel=1e-12)


def circle_and_diagonal(unknowns, squared_radius):
    x, y = unknowns
    return np.stack([x**2 + y**2 - squared_radius, x - y])


def test_newton_solves_many_systems_and_marks_those_without_a_root():
    x, y = newton(circle_and_diagonal, np.full((2, 4), 1.3), np.array([2, 50, -1, np.nan]))
    np.testing.assert_allclose([x, y], [[1, 5, np.nan, np.nan]] * 2, rtol=1e-14)


def test_continuation_stays_on_its_branch():
    radii = np.linspace(2, 50, 20)
    x, _ = follow(circle_and_diagonal, np.array([-1.2, -0.9]), radii)
    np.testing.assert_allclose(x, -np.sqrt(radii / 2), rtol=1e-14)
