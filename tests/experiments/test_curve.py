import math

import pytest

import committee
from committee.results.rows import rows_of

pytestmark = pytest.mark.filterwarnings("ignore::committee.StatusWarning")

BINARY = committee.Problem(n_hidden=5, weights="binary", temperature=0.5)
QUICK = {"n_inputs": 25, "replicates": 2, "sweeps": 100, "test_examples": 200, "seed": 1}


@pytest.mark.parametrize("loads", [{"alpha": [1, 3, 6]}, {"examples_per_input": [5, 15, 30]}])
def test_the_reference_is_the_few_example_theory_judged_by_the_thresholds(loads):
    frame = committee.to_frame(committee.curve(BINARY, **loads, **QUICK))
    theory = frame[frame.source == "theory"]
    few = committee.solve(BINARY.replace(n_hidden=math.inf), examples_per_input=[5, 15, 30])
    assert theory.generalization_error.tolist() == few.generalization_error.values.ravel().tolist()
    assert set(theory.n_hidden) == {math.inf}
    assert theory.alpha.tolist() == [1, 3, 6]
    assert theory.equilibrium.tolist() == [True, False, False]  # the transition is at 2.16
    assert theory.status.tolist() == ["ok", "ok", "negative-entropy"]  # from 5.08 on
    assert set(frame.seed) == {1}


def test_the_points_are_those_of_simulate_from_both_starts():
    result = committee.curve(BINARY, alpha=[0.2, 2], **QUICK)
    alone = committee.simulate(BINARY, alpha=[0.2, 2], start="both", **QUICK)
    assert result["simulation"].to_dataset().identical(alone)


def test_without_options_it_covers_the_transition_and_says_why_it_has_no_points():
    with pytest.warns(committee.CommitteeWarning, match="theory alone.*weights=binary"):
        rows = rows_of(committee.curve())
    assert {row["source"] for row in rows} == {"theory"}
    assert rows[0]["alpha"] < 7.17 < 7.68 < rows[-1]["alpha"]


@pytest.mark.filterwarnings("ignore:This curve has the theory alone")
def test_the_theory_reaches_the_largest_load():
    assert len(rows_of(committee.curve(alpha=[5e-324, 333_333]))) == 2
    with pytest.raises(committee.InputError, match=r"^alpha=400000"):
        committee.curve(alpha=400_000)


def test_a_perceptron_gets_its_points_alone():
    with pytest.warns(committee.CommitteeWarning, match="simulation alone"):
        result = committee.curve(BINARY.replace(n_hidden=1), alpha=1, **QUICK)
    assert list(result.children) == ["simulation"]
    with pytest.raises(committee.InputError, match="nothing to draw"):
        committee.curve(committee.Problem(n_hidden=1))


def test_even_n_comes_with_a_warning():
    with pytest.warns(committee.CommitteeWarning, match="use an odd number"):
        committee.curve(BINARY, alpha=1, **QUICK | {"n_inputs": 26})


def test_a_method_that_was_asked_for_is_not_dropped_silently():
    with pytest.raises(committee.InputError, match="Cannot sample"):
        committee.curve(committee.Problem(), method="metropolis")


def test_an_interruption_keeps_the_theory():
    def interrupt(X, y, rng):
        raise KeyboardInterrupt

    with pytest.raises(committee.Interrupted) as stop:
        committee.curve(BINARY, alpha=1, method=interrupt)
    assert [row["source"] for row in rows_of(stop.value.result)] == ["theory"]
