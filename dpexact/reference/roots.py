"""Certified roots of increasing functions. The search is untrusted; a change of sign proves."""

from collections.abc import Callable
from fractions import Fraction

from flint import arb, fmpq

from dpexact.kernel.precision import working_precision
from dpexact.reference.deadline import check_deadline, timed
from dpexact.reference.rounding import Binary

_MOST_STEPS = 400
_GUESS_BITS = 384


def bracket_root(
    function: Callable[[arb], tuple[arb, arb]], start: arb, reach: arb, bits: int
) -> tuple[arb, arb] | None:
    """Two points about 2^-bits apart with the root between, or None if precision falls short.

    `function` gives its value and roughly its slope. The root is sought within `reach` of 0.
    """
    radius = arb(2) ** -bits
    root = _search(function, start.mid(), reach.mid(), radius / 256)
    low, high = (root - radius).mid(), (root + radius).mid()
    return (low, high) if function(low)[0] < 0 < function(high)[0] else None


def _search(
    function: Callable[[arb], tuple[arb, arb]], point: arb, reach: arb, tolerance: arb
) -> arb:
    """Newton's method while its steps shrink fast, and bisection of asinh otherwise."""
    low, high, last_step = -reach, reach, 4 * reach
    for _ in range(_MOST_STEPS):
        check_deadline()
        value, slope = function(point)
        step = (value.mid() / slope.mid()).mid()
        if abs(step) < tolerance:
            return (point - step).mid()
        if not (value < 0 or value > 0):
            break
        low, high = (point, high) if value < 0 else (low, point)
        if low < point - step < high and abs(step) < 0.7 * last_step:
            point, last_step = (point - step).mid(), abs(step)
        else:
            point, last_step = ((low.asinh() + high.asinh()) / 2).sinh().mid(), high - low
    return point


def rational_root(enclose: Callable[[], arb], is_root: Callable[[fmpq], bool]) -> fmpq | None:
    """The root, if it is a short fraction, decimal or binary number that `is_root` confirms."""
    with timed(), working_precision(_GUESS_BITS):
        ball = enclose()
        if not ball.is_finite() or abs(ball.mid().man_exp()[1]) > 10_000:
            return None
        near = [guess for guess in _guesses(ball.mid()) if ball.overlaps(arb(guess))]
    return next(filter(is_root, near), None)


def _guesses(middle: arb) -> list[fmpq]:
    number = middle.fmpq()
    short = Fraction(int(number.p), int(number.q)).limit_denominator(1 << _GUESS_BITS // 3)
    mantissa, exponent = Binary(_GUESS_BITS // 2).of_rational(number)
    decimal = Fraction(middle.str(_GUESS_BITS // 6, radius=False))
    fractions = (fmpq(each.numerator, each.denominator) for each in (short, decimal))
    return [*fractions, mantissa * fmpq(2) ** exponent]
