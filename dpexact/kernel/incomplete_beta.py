"""The regularized incomplete beta function I_x(a, b), as balls, for all positive shapes.

Arb's own function gives NaN or stalls at ordinary points, so it serves small shapes only. The
tail on the near side of the mean is found by one of the methods below, each with a proved error
bound and a number of steps that grows with the precision and not with the shapes.
"""

from collections.abc import Callable
from itertools import count

from flint import arb, ctx, fmpq

from dpexact.kernel.budget import spend
from dpexact.kernel.incomplete_beta_quadrature import LARGE_SHAPE_PER_BIT, scaled_tail
from dpexact.kernel.precision import working_precision
from dpexact.model.errors import Undecided

MOST_BITS = 24_000
_GUARD_BITS = 16
_ARB_SHAPES = fmpq(1, 1000), 100
_ARB_BITS = 512

# Encloses x and 1 - x at the working precision, each to its own relative accuracy.
Point = Callable[[], tuple[arb, arb]]


def regularized_beta(x: fmpq, a: fmpq, b: fmpq) -> arb:
    """I_x(a, b) at the working precision, for a, b > 0; it is 0 below x = 0 and 1 above 1."""
    return beta_tails(x, a, b)[0]


def beta_tails(x: fmpq, a: fmpq, b: fmpq) -> tuple[arb, arb]:
    """I_x(a, b) and 1 - I_x(a, b), each to about the working precision of its own size."""
    if not 0 < x < 1:
        return (arb(0), arb(1)) if x <= 0 else (arb(1), arb(0))
    return tails_at(lambda: (arb(x), arb(1 - x)), a, b)


def tails_at(point: Point, a: fmpq, b: fmpq) -> tuple[arb, arb]:
    """`beta_tails` at a point inside (0, 1) that need not be rational."""
    # A tiny shape puts one tail within about that shape of 1, so the other cancels.
    bits = ctx.prec + _GUARD_BITS + size_bits(1 / min(a, b))
    spare = size_bits(a + b) + _GUARD_BITS  # what a log x + b log y - log B cancels
    if bits > MOST_BITS or spare > 2 * MOST_BITS:
        raise Undecided(f"the incomplete beta function would need over {MOST_BITS:,} bits here")
    spend(bits * (1 + ((bits + spare) / 1500) ** 2))
    with working_precision(2 * bits + spare):
        x, y = point()
        mirrored = (x * (b + 1)).mid() > (y * (a + 1)).mid()
    with working_precision(bits + spare):
        near = _near_tail(y, x, b, a, bits) if mirrored else _near_tail(x, y, a, b, bits)
        return (1 - near, near) if mirrored else (near, 1 - near)


def size_bits(number: fmpq) -> int:
    """The bits before the point."""
    return int(number.floor().bit_length())


def log_kernel(x: arb, y: arb, a: fmpq, b: fmpq) -> arb:
    """log(x^a y^b / B(a, b))."""
    return a * x.log() + b * y.log() + arb(a + b).lgamma() - arb(a).lgamma() - arb(b).lgamma()


def _near_tail(x: arb, y: arb, a: fmpq, b: fmpq, bits: int) -> arb:
    """I_x(a, b) for x up to (a + 1)/(a + b + 2)."""
    if bits <= _ARB_BITS and _ARB_SHAPES[0] <= min(a, b) and max(a, b) <= _ARB_SHAPES[1]:
        tail = (+x).beta_lower(a, b, regularized=True)
        if tail.rel_accuracy_bits() >= bits - _GUARD_BITS:
            return tail
    kernel = log_kernel(x, y, a, b).exp()
    if min(a, b) >= LARGE_SHAPE_PER_BIT * bits:
        return kernel / (x * y) * scaled_tail(+x, +y, a, b, bits)
    if x < 0.75:
        return kernel / a * _rising_series(+x, a, b, bits)
    by_parts = _series_by_parts(x / y, a, b, bits)
    if by_parts is not None:
        return kernel / (a * y) * by_parts
    # The series by parts diverges early only where the tail is above about 2^-bits.
    with working_precision(ctx.prec + bits):
        return 1 - log_kernel(x, y, a, b).exp() / b * _rising_series(y, b, a, 2 * bits)


def _rising_series(x: arb, a: fmpq, b: fmpq, bits: int) -> arb:
    """sum_n x^n (a + b)_n/(a + 1)_n. The ratios tend monotonically to x, which bounds the rest."""
    top, bottom, tolerance = arb(a + b) * x, arb(a + 1), arb(2) ** -bits
    total, term = arb(0), arb(1)
    for n in range(_most_terms(bits)):
        ratio = top / bottom
        if n % 8 == 1 and term < tolerance * total:
            room = 1 - ratio.max(x)
            if room > 0:
                return total + (term / room).union(0)
        total += term
        term *= ratio
        top += x
        bottom += 1
    return arb.nan()


def _series_by_parts(odds: arb, a: fmpq, b: fmpq, bits: int) -> arb | None:
    """sum_n odds^n (b - 1)...(b - n)/(a + 1)_n, or None if the terms grow before they are small.

    Integrating by parts n times leaves the integral with shapes A = a + n and B = b - n. As
    ((1 - t)/y)^(B - 1) <= (x/t)^s with s = max(B - 1, 0) odds, it is at most term * A/(A - s).
    """
    top, bottom, tolerance = (arb(b) - 1) * odds, arb(a), arb(2) ** -bits
    total, term = arb(0), arb(1)
    for n in count():
        if n % 8 == 1:
            room = 1 - top.max(0) / bottom
            if abs(term) < tolerance and room > 0:
                return total + (term / room).union(0)
            if not abs(top) < bottom or n > _most_terms(bits):
                break
        total += term
        bottom += 1
        term *= top / bottom
        top -= odds
    return None


def _most_terms(bits: int) -> int:
    """Well above what the series need; reached only by a ball too wide to pass their tests."""
    return 40 * bits
