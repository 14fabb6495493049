import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from committee import InputError
from committee.options.loads import Loads


@pytest.mark.parametrize(
    ("given_as", "expected"),
    [
        ("3", [3]),
        (3, [3]),
        (np.float32(0.5), [0.5]),
        (" 1, 2 ,5e0 ", [1, 2, 5]),
        ("5,1,5", [5, 1]),
        ("0.1:0.5:5", [0.1, 0.2, 0.3, 0.4, 0.5]),
        ("3:1:3", [3, 2, 1]),
        ("2:2:1", [2]),
        ("1 : 64 : 7 : LOG", [1, 2, 4, 8, 16, 32, 64]),
        (range(3), [0, 1, 2]),
        (np.arange(2), [0, 1]),
    ],
)
def test_spellings_of_a_list(given_as, expected):
    assert Loads(alpha=given_as).values.tolist() == expected


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=9, unique=True))
def test_typed_numbers_lose_no_digit(values):
    assert Loads(alpha=",".join(map(repr, values))).values.tolist() == values


@given(st.text("0123456789.,:-elognaif ", max_size=12))
def test_any_text_is_read_or_refused(text):
    try:
        values = Loads(alpha=text).values
    except InputError:
        return
    assert len(values) > 0
    assert ((values >= 0) & (values <= 1e6)).all()


@pytest.mark.parametrize(
    ("bad", "rule"),
    [
        *[(each, "start:stop:count") for each in ["", "1,,2", "1:2", "a", "1 2", "1:2:3:lin"]],
        *[(each, "from 0 to") for each in ["-1", "nan", "inf", "1e7", "0:inf:3", [], [[1]], True]],
        *[(each, "how many values") for each in ["1:2:0.5", "1:2:0", "1:2:1", "1:2:99999999999"]],
        ("0:1:3:log", "cannot include 0"),
        (itertools.count(), "10,000 numbers at most"),
    ],
)
def test_a_malformed_list_is_refused_with_its_rule(bad, rule):
    with pytest.raises(InputError, match=rf"^alpha=.*{rule}"):
        Loads(alpha=bad)


@pytest.mark.parametrize("both", [{}, {"alpha": 1, "examples_per_input": 1}])
def test_the_load_has_exactly_one_unit(both):
    with pytest.raises(InputError, match="exactly one unit"):
        Loads(**both)
