"""S(n, k) = the sum of prod (1 - d)_{size - 1} over partitions of n things into k blocks.

At d = 0 these are the unsigned Stirling numbers of the first kind. Every method but the one for
huge n adds and multiplies positive numbers only, so nothing cancels.
"""

from functools import lru_cache
from typing import Any

from flint import arb, arb_poly, arb_series, ctx, fmpq, fmpq_poly

from dpexact.kernel.precision import working_precision
from dpexact.model.errors import InputError, Undecided
from dpexact.reference.arguments import show
from dpexact.reference.deadline import check_deadline
from dpexact.reference.terms import series_seconds

MOST_ROW = 100_000
MOST_DISCOUNTED_ROW = 10_000
MOST_SERIES_TERMS = 2048
_MOST_EXACT_BITS = 1 << 13
_MOST_PRODUCT_BITS = 1 << 29
_LEAF = 64
_SHORT_ROW = 1024


def check_reach(n: int, k: int | None, d: fmpq) -> None:
    """Refuse what would take minutes: one number, or the whole row if k is None."""
    limit = MOST_DISCOUNTED_ROW if d and k is None else MOST_ROW
    if n > limit and (d or k is None or k > MOST_SERIES_TERMS):
        raise InputError(
            f"n is {show(fmpq(n))}, past the limit of {limit:,}; for a larger n ask for the "
            f"mean and variance, or for one k up to {MOST_SERIES_TERMS:,} with d = 0"
        )


def number(n: int, k: int, d: fmpq) -> arb:
    if d:
        return _short_row(n, d, ctx.prec)[k - 1] if n <= _SHORT_ROW else _by_power(n, k, d)
    length = 1 << max(5, (k - 1).bit_length())  # few lengths, so that nearby k share the work
    return _first_terms(n, min(length, n), ctx.prec)[k - 1]


def row(n: int, d: fmpq) -> list[arb]:
    """S(n, 1), ..., S(n, n)."""
    _check_product(n)
    return _by_recurrence(n, d, arb_poly) if d else _rising_product(1, n, n).coeffs()


def exact(n: int, k: int, d: fmpq) -> fmpq | None:
    if n * (n.bit_length() + d.height_bits()) > _MOST_EXACT_BITS:
        return None
    return _exact_row(n, d)[k - 1]


@lru_cache(maxsize=4)
def _short_row(n: int, d: fmpq, bits: int) -> list[arb]:
    return row(n, d)


@lru_cache(maxsize=2)
def _exact_row(n: int, d: fmpq) -> list[fmpq]:
    return _by_recurrence(n, d, fmpq_poly)


@lru_cache(maxsize=16)
def _first_terms(n: int, length: int, bits: int) -> Any:
    """The first coefficients of (z + 1)...(z + n - 1) = Gamma(z + n)/Gamma(z + 1)."""
    if n <= MOST_ROW:
        return _rising_product(1, n, length)
    with working_precision(bits + 2 * n.bit_length()):  # exp uses up the leading bits of its log
        factorial = arb(n).lgamma().exp()
    with working_precision(bits + 2 * min(n.bit_length(), 256), terms=length):
        check_deadline(series_seconds(length, 1))
        log = arb_series([n, 1]).lgamma() - arb_series([1, 1]).lgamma()
        return arb_series([0, *log.coeffs()[1:]]).exp() * factorial


def _check_product(length: int) -> None:
    """Before a product of polynomials with so many coefficients."""
    if length * ctx.prec > _MOST_PRODUCT_BITS:
        raise Undecided(
            f"{length:,} numbers of {ctx.prec:,} bits are too many; ask for fewer digits"
        )
    check_deadline(length * ctx.prec * 1e-8)


def _rising_product(start: int, stop: int, length: int) -> arb_poly:
    """(z + start)...(z + stop - 1), to `length` terms."""
    if stop - start <= _LEAF:
        return arb_poly.from_roots(range(-start, -stop, -1)).truncate(length)
    _check_product(min(length, stop - start))
    middle = (start + stop) // 2
    halves = _rising_product(start, middle, length), _rising_product(middle, stop, length)
    return (halves[0] * halves[1]).truncate(length)


def _by_recurrence(n: int, d: fmpq, polynomial: Any) -> list[Any]:
    """S(m + 1, k) = S(m, k - 1) + (m (1 - d) + (m - k) d) S(m, k), in powers of w^(m - k)."""
    current = polynomial([1])
    for m in range(1, n):
        check_deadline()
        joined = current.derivative() * polynomial([0, 0, d])
        current = current * polynomial([1, m * (1 - d)]) + joined
    return current.coeffs()[::-1]


def _by_power(n: int, k: int, d: fmpq) -> arb:
    """n!/k! [t^(n - k)] (sum_j (1 - d)_j t^j/(j + 1)!)^k."""
    length, coefficients = n - k + 1, [arb(1)]
    _check_product(length)
    for j in range(1, length):
        coefficients.append(coefficients[-1] * (j - d) / (j + 1))
    power = block = arb_poly(coefficients)
    for bit in bin(k)[3:]:
        _check_product(length)
        power = (power * power).truncate(length)
        if bit == "1":
            power = (power * block).truncate(length)
    return power[n - k] * arb.fac_ui(n) / arb.fac_ui(k)
