"""Hypothesis strategies. None filters, and each shrinks to the case one would work by hand.

`parts` and its like are a number, or a pair (least, most).
"""

from fractions import Fraction
from itertools import pairwise
from math import ldexp

from hypothesis import strategies as st

from dpexact.model.errors import InputError

Size = int | tuple[int, int]

# The least and the greatest power of 2 in a shape.
_POWERS = {"ordinary": (-3, 6), "boundary": (-13, 0), "extreme": (-996, 49)}
_NEAR_ONE = (1.0, 0.5, 2.0, 1 - 2**-53, 1 + 2**-52)


def concentrations(
    parts: Size = (2, 6), *, tier: str = "ordinary"
) -> st.SearchStrategy[list[float]]:
    """Vectors of positive shapes; they shrink to [1.0, 1.0].

    "ordinary" runs from 1/8 to 128. "boundary" runs from 1e-4 to 2 and favours 1 and its
    neighbours, where a density's edge turns from 0 to infinite. "extreme" runs from 1e-300 to 1e15.
    """
    if tier not in _POWERS:
        raise InputError(f"tier={tier!r} is unknown; use {', '.join(_POWERS)}")
    low, high = _POWERS[tier]
    shapes = _shapes(low, high)
    if tier == "boundary":
        shapes = st.sampled_from(_NEAR_ONE) | shapes
    if tier == "extreme":  # as many huge shapes as tiny ones
        shapes = _shapes(0, high) | shapes
    least, most = _bounds("parts", parts, 1)
    return st.lists(shapes, min_size=least, max_size=most)


def simplex_points(
    parts: Size = (2, 6), *, zeros: bool = False, fractions: bool = False
) -> st.SearchStrategy[list[float] | list[Fraction]]:
    """Points whose floats sum to exactly 1 in any order; they shrink to [0.5, 0.5].

    Each part is a multiple of 2^-52. With `zeros` a part may be 0; `fractions` gives Fractions.
    """

    @st.composite
    def points(draw: st.DrawFn) -> list[float] | list[Fraction]:
        size = draw(sizes)
        whole = 2 ** draw(st.integers((size - 1).bit_length(), 52))
        floor = 0 if zeros else 1
        shares = [share + floor for share in draw(_compositions(whole - floor * size, size))]
        if fractions:
            return [Fraction(share, whole) for share in shares]
        return [share / whole for share in shares]

    sizes = st.integers(*_bounds("parts", parts, 1))
    return points()


def counts(parts: Size = (2, 6), *, total: Size = (0, 100)) -> st.SearchStrategy[list[int]]:
    """Vectors of whole numbers from 0 up, with a sum in `total`; they shrink to [0, 0]."""
    sizes = st.tuples(
        st.integers(*_bounds("parts", parts, 1)), st.integers(*_bounds("total", total, 0))
    )
    return sizes.flatmap(lambda size: _compositions(size[1], size[0]))


def partitions(items: Size = (1, 20), *, sizes: bool = False) -> st.SearchStrategy[list[int]]:
    """Set partitions as labels 0, 1, ... in order of first use; they shrink to [0].

    With `sizes`, the sizes of the blocks in that order.
    """
    least, most = _bounds("items", items, 1)
    seats = st.lists(st.integers(0, most - 1), min_size=least, max_size=most)
    crowded = st.lists(st.integers(0, 2), min_size=least, max_size=most)
    labels = (seats | crowded).map(_relabelled)
    return labels.map(_block_sizes) if sizes else labels


def _shapes(low: int, high: int) -> st.SearchStrategy[float]:
    return st.builds(_shape, st.integers(low, high), st.integers(0, 2**52 - 1))


def _shape(power: int, bits: int) -> float:
    """The bits are reversed, so a smaller integer gives a rounder shape: 1, 1.5, 1.25, ..."""
    return ldexp(1 + int(f"{bits:052b}"[::-1], 2) / 2**52, power)


def _compositions(total: int, parts: int) -> st.SearchStrategy[list[int]]:
    cuts = st.lists(st.integers(0, total), min_size=parts - 1, max_size=parts - 1)
    return cuts.map(lambda cut: [high - low for low, high in pairwise([0, *sorted(cut), total])])


def _relabelled(seats: list[int]) -> list[int]:
    labels: dict[int, int] = {}
    return [labels.setdefault(seat, len(labels)) for seat in seats]


def _block_sizes(labels: list[int]) -> list[int]:
    return [labels.count(label) for label in range(max(labels) + 1)]


def _bounds(name: str, size: Size, floor: int) -> tuple[int, int]:
    pair = size if isinstance(size, tuple) else (size, size)
    if (
        len(pair) != 2
        or not all(isinstance(end, int) for end in pair)
        or not floor <= pair[0] <= pair[1]
    ):
        raise InputError(
            f"{name}={size!r} is not a size; give a whole number from {floor} up, "
            "or a pair (least, most)"
        )
    return pair
