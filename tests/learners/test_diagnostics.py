import math

import numpy as np
import pytest

from committee.learners.diagnostics import Mixing, Spread, mixing, why_unconverged, worst_r_hat
from committee.learners.draws import States


def r_hat(*sets):
    return worst_r_hat([Mixing({"x": Spread.of(each, 1e-6)}, frozen=False) for each in sets])


def test_r_hat_of_known_processes():
    noise = np.random.default_rng(1).standard_normal((2, 40_000))
    assert r_hat(noise) == pytest.approx(1, abs=1e-3)
    # Half-chain means of −1, −1, 1, 1 have the variance 4/3.
    assert r_hat(noise + np.array([[-1], [1]])) == pytest.approx(math.sqrt(1 + 4 / 3), rel=0.02)
    assert r_hat(noise + np.linspace(0, 3, 40_000)) > 1.1


def test_frozen_chains_agree_only_if_they_rest_in_one_state():
    assert r_hat(np.zeros((2, 50))) == 1
    assert r_hat(np.zeros((2, 50)) + np.array([[0], [1]])) > 100


def test_swapping_units_is_not_disagreement():
    units = np.random.default_rng(1).choice([-1, 1], (3, 51))
    weights = np.stack([np.tile(units, (50, 1, 1)), np.tile(units[::-1], (50, 1, 1))])
    states = States(weights, np.zeros((2, 50), dtype=int))
    assert why_unconverged([mixing(states, may_rest=True)]) is None
    assert "hardly moved" in why_unconverged([mixing(states, may_rest=False)])
    assert "too short" in why_unconverged([mixing(states.at(np.arange(5)), may_rest=True)])
