from fractions import Fraction

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from dpexact.model.errors import InputError
from dpexact.testing import concentrations, counts, partitions, simplex_points

quick = settings(max_examples=40)


@pytest.mark.parametrize(
    ("tier", "least", "most"),
    [("ordinary", 1 / 8, 128), ("boundary", 1e-4, 2), ("extreme", 1e-300, 1.2e15)],
)
@quick
@given(data=st.data())
def test_concentrations_stay_in_their_tier(tier, least, most, data):
    alpha = data.draw(concentrations(3, tier=tier))
    assert len(alpha) == 3 and all(least <= shape <= most for shape in alpha)


@quick
@given(simplex_points((1, 40)), simplex_points(zeros=True, fractions=True))
def test_simplex_points_are_exact(floats, fractions):
    assert sum(map(Fraction, floats)) == sum(floats[::-1]) == 1 and min(floats) > 0
    assert sum(fractions) == 1 and min(fractions) >= 0 and isinstance(fractions[0], Fraction)


@quick
@given(counts(4, total=9), partitions(7), partitions(7, sizes=True))
def test_counts_and_partitions(vector, labels, sizes):
    assert (len(vector), sum(vector)) == (4, 9) and min(vector) >= 0
    assert list(dict.fromkeys(labels)) == list(range(max(labels) + 1)) and len(labels) == 7
    assert sum(sizes) == 7 and min(sizes) > 0


@pytest.mark.parametrize(
    ("strategy", "condition", "least"),
    [
        (concentrations(), bool, [1.0, 1.0]),
        (concentrations(), lambda a: a[1] > 10, [1.0, 12.0]),
        (concentrations(tier="boundary"), lambda a: a[0] < 0.01, [2**-7, 1.0]),
        (concentrations(tier="extreme"), lambda a: a[0] < 1e-100, [2**-333, 1.0]),
        (simplex_points(), bool, [0.5, 0.5]),
        (simplex_points(3), bool, [0.25, 0.25, 0.5]),
        (simplex_points(zeros=True), lambda x: 0 in x, [0.0, 1.0]),
        (counts(), lambda x: sum(x) > 4, [0, 5]),
        (partitions(), lambda x: max(x) > 1, [0, 1, 2]),
    ],
    ids=range(9),
)
def test_they_shrink_to_plain_cases(strategy, condition, least):
    assert find(strategy, condition, settings=settings(max_examples=500)) == least


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="tier='wild'"):
        concentrations(tier="wild")
    with pytest.raises(InputError, match=r"parts=\(3, 2\)"):
        counts((3, 2))
