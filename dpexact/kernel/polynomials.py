"""The calls to FLINT whose cost can run away, each paid for by degree, length and bits."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import comb, log2, prod
from numbers import Rational as AnyRational
from typing import Any

from flint import fmpq, fmpq_mpoly
from flint.utils.flint_exceptions import DomainError

from dpexact.kernel.budget import reserve, spend
from dpexact.model.algebra import LONG, power
from dpexact.model.terms import Rational

MAX_FACTORED = 1500  # a polynomial with more terms is only divided by the denominators
SMALL = 12  # terms, and degree
HARD = 9  # the degree past which only repeated factors are sought
GAPS = 1000  # FLINT's gcd and division fill in the missing powers, so they get no more than this


@AnyRational.register
@dataclass
class _LowestTerms:
    """Fraction takes a Rational as it is, and so spares a second gcd."""

    numerator: int
    denominator: int


def gcd_work(bits: int) -> float:
    return bits / 100 + bits * min(bits, 100_000) / 2e6


def to_flint(value: Rational) -> fmpq:
    top, bottom = value.numerator, value.denominator
    if top.bit_length() + bottom.bit_length() > LONG:
        shorter, longer = sorted((top.bit_length(), bottom.bit_length()))
        spend(longer / 100 + gcd_work(shorter))
    return fmpq(top, bottom)


def from_flint(value: fmpq) -> Rational:
    if value.q == 1:
        return int(value.p)
    lowest: Any = _LowestTerms(int(value.p), int(value.q))
    return Fraction(lowest)


def height(poly: fmpq_mpoly) -> int:
    """About the bits of a coefficient, from the first, the middle and the last."""
    count, at = len(poly), poly.coefficient
    if count <= 1:
        return at(0).height_bits() if count else 0
    ends = max(at(0).height_bits(), at(count - 1).height_bits())
    return ends if count <= SMALL else max(ends, at(count // 2).height_bits())


def _term_bytes(poly: fmpq_mpoly, degree: int, bits: float) -> int:
    exponents = poly.context().nvars() * (1 + degree.bit_length() // 8)
    return 16 + exponents + (0 if bits < 62 else 32 + int(bits) // 8)


def bytes_of(poly: fmpq_mpoly) -> int:
    return len(poly) * _term_bytes(poly, int(poly.total_degree()), height(poly))


def _most_terms(degrees: list[int], degree: int) -> int:
    """How many monomials keep within these degrees, and within a total one."""
    used = [min(d, 10**9) for d in degrees if d > 0]
    return min(prod(d + 1 for d in used), comb(min(degree, 10**9) + len(used), len(used)))


def times(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    pairs = len(left) * len(right)
    if not pairs:
        return right if left else left
    if left.is_one() or right.is_one():
        return right if left.is_one() else left
    if pairs <= 40:  # soon done, whatever the numbers, so it is paid for afterwards
        bits = height(product := left * right)
        spend(4 if bits < LONG else pairs * bits / 200 + gcd_work(bits))
        return product
    low, high = sorted((height(left), height(right)))
    degree = int(left.total_degree() + right.total_degree())
    each = _term_bytes(left, degree, low + high)
    arithmetic = low * min(high, 50_000) / 1e5 + (each / 10 if degree >> 62 else 0)
    spend(pairs * (0.5 + each / 50 + arithmetic) / 40 + gcd_work(low))
    if pairs * each > 10**6:
        degrees = [int(m + n) for m, n in zip(left.degrees(), right.degrees(), strict=True)]
        reserve(min(pairs, _most_terms(degrees, degree)) * each)
    product = left * right
    spend(len(product) * each / 400)
    return product


def raised(poly: fmpq_mpoly, n: int) -> fmpq_mpoly:
    if n == 1:
        return poly
    if len(poly) > 1:
        reserve(n)
        degree, bits = int(poly.total_degree()) * n, n * (height(poly) - 1 + log2(len(poly)))
        size = _most_terms([int(d) * n for d in poly.degrees()], degree)
        size = min(size, comb(len(poly) + n - 1, n)) if min(len(poly), n) < 1000 else size
        reserve(memory := size * _term_bytes(poly, degree, bits))
        spend(n + size * (len(poly) + n) // 20 + memory * (1 + bits / 10_000) / 500)
    elif poly:
        power(from_flint(poly.leading_coefficient()), n)  # refuses a huge coefficient
    return poly**n


def values_at(poly: fmpq_mpoly, points: list[list[fmpq]]) -> Iterator[fmpq]:
    """For points of short numbers, the cost is set by the degree."""
    degree, work = int(poly.total_degree()), 3.0 + len(points[0])
    if degree > SMALL or len(poly) > SMALL:
        reserve(degree)
        bits = degree * max(x.height_bits() for x in points[0]) + height(poly)
        work += len(poly) * (1 + bits / 500) + gcd_work(bits)
    for point in points:
        spend(work)
        yield poly(*point)


def value_at(poly: fmpq_mpoly, point: list[fmpq]) -> fmpq:
    return next(values_at(poly, [point]))


def is_sparse(poly: fmpq_mpoly) -> bool:
    """Whether its degree is far above its length, as that of x^(10^9) + 1 is."""
    return bool(poly.total_degree() > GAPS + 2 * len(poly))


def exact_quotient(top: fmpq_mpoly, bottom: fmpq_mpoly) -> fmpq_mpoly | None:
    """None if there is a remainder, or if the search would fill in too many powers."""
    if len(bottom) > 1 and is_sparse(top):
        return None
    spend(len(top) * (1 + height(top) / 1000) / 2)
    try:
        return top / bottom
    except DomainError:
        return None


def coefficients(poly: fmpq_mpoly, position: int) -> list[fmpq_mpoly]:
    """The coefficients of the powers of one generator, lowest first."""
    degree = int(poly.degrees()[position])
    if degree == 1:
        spend(8 + len(poly) / 10)
        slope = poly.derivative(position)
        return [poly - slope * poly.context().gen(position), slope]
    spend(degree + 1)
    reserve(8 * degree)
    found, zero = powers_of(poly, position), poly.context().constant(0)
    return [found.get(n, zero) for n in range(degree + 1)]


def powers_of(poly: fmpq_mpoly, position: int) -> dict[int, fmpq_mpoly]:
    """The coefficients that are not 0, by their exponents, lowest first."""
    generator, found = poly.context().gen(position), {}
    each = _term_bytes(poly, int(poly.total_degree()), height(poly)) / 400
    waiting = [(0, int(poly.degrees()[position]) + 1, poly)] if poly else []
    while waiting:
        shift, span, part = waiting.pop()
        spend(4 + len(part) * each)
        if span == 1:
            found[shift] = part
            continue
        half = span // 2
        high, low = divmod(part, generator**half)
        halves = (shift + half, span - half, high), (shift, half, low)
        waiting += [entry for entry in halves if entry[2]]
    return found


def total(polys: list[fmpq_mpoly]) -> fmpq_mpoly:
    """A sum by halves, which avoids copying a long polynomial once for each term."""
    while len(polys) > 1:
        polys = [sum(polys[i + 1 : i + 2], polys[i]) for i in range(0, len(polys), 2)]
    return polys[0]


def irreducibles(poly: fmpq_mpoly) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
    """FLINT's factors. Its search can take very long, so a large polynomial is spared it."""
    degree, bits = int(poly.total_degree()), height(poly)
    if len(poly) <= SMALL and degree <= SMALL and bits < LONG:
        spend(20 + len(poly) * degree)
        return poly.factor()
    spend(len(poly) * (1 + gcd_work(bits)))
    if not (monomial := poly.term_content()).is_constant():
        scale, found = irreducibles(poly / monomial)
        generator = poly.context().gen
        return scale, found + [(generator(i), n) for i, n in enumerate(monomial.degrees()) if n]
    if poly.is_constant():
        return poly.leading_coefficient(), []
    degrees, bits = poly.degrees(), max(c.height_bits() for c in poly.coeffs())
    is_large = len(poly) > MAX_FACTORED or is_sparse(poly)
    if 1 in degrees and not is_large:  # c + d x is irreducible once gcd(c, d) is out
        spend(len(poly) * (5 + bits / 20))
        common = fmpq_mpoly.gcd(*coefficients(poly, degrees.index(1)))
        scale, found = (fmpq(1), []) if common.is_constant() else irreducibles(common)
        content, rest = _primitive(poly / common)
        return scale * content, [*found, (rest, 1)]
    if is_large or degree > 200 or bits > 20 * LONG:
        content, rest = _primitive(poly)
        return content, [(rest, 1)]
    if sum(d > 0 for d in degrees) == 1:
        spend(degree * (degree + bits))
        return poly.factor()
    # With several unknowns the search may try every subset of the factors of one slice.
    spend(len(poly) * (degree + bits / 10) + (50 * 2**degree if degree <= HARD else 0))
    return poly.factor() if degree <= HARD else poly.factor_squarefree()


def _primitive(poly: fmpq_mpoly) -> tuple[fmpq, fmpq_mpoly]:
    """A polynomial as a number times one with coprime whole coefficients, the first positive."""
    content = reduce(fmpq.gcd, poly.coeffs(), fmpq(0))
    content = content if poly.leading_coefficient() > 0 else -content
    return content, poly / content
