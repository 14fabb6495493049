"""Published numbers, values from a separate implementation of the theory, and known limits."""

import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

import committee

PLATEAU_GIBBS = math.acos(2 / math.pi) / math.pi
PLATEAU_BAYES = math.acos(math.sqrt(2 / math.pi)) / math.pi


def large_k(temperature=0, weights="continuous"):
    return committee.Problem(n_hidden=math.inf, temperature=temperature, weights=weights)


def at(branch, temperature, approximation=None, **load):
    result = committee.solve(large_k(temperature), approximation=approximation, **load)
    row = result.sel(branch=branch).isel(load=0)
    return {name: row[name].item() for name in row.data_vars if not row[name].dims}


def six_digits(expected):
    return pytest.approx(expected, rel=5e-6)


def test_numbers_printed_by_winther_lautrup_and_zhang():
    """Sections III D and III E, which give two decimals."""
    found, plateau = committee.transitions(large_k()), at("symmetric", 0, alpha=1)
    assert round(found.spinodal.item(), 2) == 7.17
    assert round(found.transition.item(), 2) == 7.68
    assert round(plateau["generalization_error"], 2) == 0.28
    assert round(plateau["bayes_error"], 2) == round(plateau["optimal_error"], 2) == 0.21


@pytest.mark.parametrize(
    ("approximation", "temperature", "expected"),
    [
        ("replica", 0, [7.16924, 7.68022, 1.61758, 1.61758, 0.280332, 0]),
        ("replica", 0.5, [9.79282, 10.7152, 2.16057, 5.08018, 0.244843, 0.0921873]),
        ("replica", 1, [17.7374, 20.3636, 3.61021, 26.7827, 0.219339, 0.166116]),
        ("annealed", 0, [14.6586, 19.7611, 3.00569, 3.00569, 0.205952, 0]),
        ("annealed", 0.5, [17.3852, 23.4192, 3.53445, 5.40302, 0.205952, 0.0339116]),
        ("high-temperature", 1, [17.3771, 23.3058, 3.36557, math.nan, 0.205952, 0.205952]),
    ],
)
def test_thresholds_and_plateaus(approximation, temperature, expected):
    continuous = committee.transitions(large_k(temperature), approximation=approximation)
    binary = committee.transitions(large_k(temperature, "binary"), approximation=approximation)
    plateau = at("symmetric", temperature, approximation, alpha=1)
    found = [continuous.spinodal, continuous.transition, binary.transition, binary.zero_entropy]
    found = [each.item() for each in found]
    found += [plateau["generalization_error"], plateau["training_error"]]
    assert found == pytest.approx(expected, rel=5e-6, nan_ok=True)
    assert binary.spinodal.isnull()
    assert continuous.zero_entropy.isnull()


@pytest.mark.parametrize(
    ("approximation", "temperature", "load", "errors_and_phi", "overlaps"),
    [
        ("replica", 0, 10, [0.313950, 0, -5.31789], {"rho": 0.866729, "d": 0.866729, "c": 0}),
        ("replica", 0.5, 10, [0.312300, 0.0890058, -4.26097], {"d": 1.07107, "c": 0.320653}),
        ("annealed", 0.5, 10, [0.299378, 0.0546679, -3.73279], {"rho": 1.10951, "c": 0.685403}),
        ("replica", 0, 10, [0.136829, 0, -3.88500], {"q": 0.988031, "delta": 0.988031}),
        ("replica", 0.5, 12, [0.155897, 0.0453383, -3.69494], {"delta": 0.975567, "q": 0.967503}),
        ("annealed", 0.5, 30, [0.0754794, 0.0109282, -5.10008], {"delta": 0.998933, "c": 0.179049}),
    ],
)
def test_single_points(approximation, temperature, load, errors_and_phi, overlaps):
    if "delta" in overlaps:
        row = at("specialized", temperature, approximation, alpha=load)
    else:
        row = at("symmetric", temperature, approximation, examples_per_input=load)
    names = ["generalization_error", "training_error", "free_entropy", *overlaps]
    assert [row[name] for name in names] == six_digits([*errors_and_phi, *overlaps.values()])


def test_the_four_rules_at_the_thresholds():
    found = committee.transitions(large_k())
    assert [found.spinodal.item(), found.transition.item()] == pytest.approx(
        [7.1692393, 7.6802213], rel=1e-8
    )
    names = ["q", "generalization_error", "posterior_mean_error", "optimal_error", "bayes_error"]
    row = at("specialized", 0, alpha=found.transition.item())
    assert [row[name] for name in names] == six_digits(
        [0.936364, 0.198284, 0.169784, 0.158537, 0.142682]
    )
    row = at("specialized", 0, alpha=found.spinodal.item())
    assert [row["q"], row["posterior_mean_error"], row["optimal_error"]] == six_digits(
        [0.820754, 0.207873, 0.186433]
    )


def test_committees_of_posterior_means_follow_the_printed_equations():
    row = at("specialized", 0, alpha=8)
    q, d, root = row["q"], row["d"], math.sqrt(row["q"])
    eq_14 = 2 * (d / root + math.asin(root)) / (math.pi * math.sqrt(1 + 2 * d / (math.pi * q)))
    assert row["posterior_mean_error"] == pytest.approx(math.acos(eq_14) / math.pi, rel=1e-10)

    m = np.linspace(1, 3, 20001)  # Eq. 12, for summed weights of any length
    eq_12 = 2 / np.pi * (m - root + np.arcsin(root)) / np.sqrt(1 + 2 / np.pi * (m**2 - 1))
    assert row["optimal_error"] == pytest.approx(np.arccos(eq_12.max()) / np.pi, rel=1e-7)


def test_errors_fall_like_one_over_alpha():
    integral, _ = quad(lambda t: np.exp(norm.logpdf(t) - t**2 / 2 - norm.logsf(t)), -12, 12)
    row = at("specialized", 0, alpha=1e6)
    assert 1e6 * row["bayes_error"] == six_digits(2 / integral)
    assert 1e6 * row["generalization_error"] == six_digits(2**1.5 / integral)
    assert 1e6 * row["optimal_error"] == six_digits(2**1.25 / integral)
    assert 1e6 * at("specialized", 0.5, alpha=1e6)["generalization_error"] == six_digits(1.72053)
    assert 1e6 * at("specialized", 1, alpha=1e6)["generalization_error"] == six_digits(2.65662)
    annealed = at("specialized", 1, "annealed", alpha=1e6)["generalization_error"]
    assert 1e6 * annealed == pytest.approx(2 / (1 - math.exp(-1)), rel=1e-5)


@pytest.mark.parametrize("temperature", [0, 0.5, 2])
def test_few_examples_end_on_the_plateau_of_many(temperature):
    """They approach it in powers of 1/load, so three loads extrapolate to it."""
    few = [at("symmetric", temperature, examples_per_input=load) for load in [2.5e5, 5e5, 1e6]]
    many = at("symmetric", temperature, alpha=1)
    for name in ["generalization_error", "training_error"]:
        limit = np.dot([1 / 3, -2, 8 / 3], [row[name] for row in few])
        assert limit == pytest.approx(many[name], abs=1e-6)


def test_a_vanishing_temperature_gives_the_bayesian_solution():
    cold, zero = at("specialized", 1e-3, alpha=9), at("specialized", 0, alpha=9)
    for name in ["generalization_error", "free_entropy", "rho", "delta", "d", "q", "c"]:
        assert cold[name] == pytest.approx(zero[name], abs=1e-12)


def test_the_replica_theory_approaches_the_high_temperature_one():
    continuous = committee.transitions(large_k(1000))
    assert continuous.spinodal.item() == six_digits(17377.05)
    assert continuous.transition.item() == six_digits(23300.5)
    assert committee.transitions(large_k(1000, "binary")).transition.item() == six_digits(3365.57)
    plateau = at("symmetric", 100, alpha=1)
    assert plateau["rho"] == pytest.approx(2.82843 * 100, rel=1e-5)
    assert plateau["generalization_error"] - PLATEAU_BAYES == pytest.approx(0.01503e-4, rel=1e-3)
    assert at("symmetric", 0, alpha=1)["generalization_error"] == pytest.approx(PLATEAU_GIBBS)
