"""Terms as rational functions of their atoms, computed by FLINT."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from dpexact.kernel.budget import BYTES_PER_UNIT, spend
from dpexact.kernel.polynomials import (
    SMALL,
    bytes_of,
    exact_quotient,
    from_flint,
    height,
    irreducibles,
    raised,
    times,
    to_flint,
    total,
)
from dpexact.model.algebra import add, by_order, int_of, mul, multiples_in, power, split_constant
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import ONE, Rational, Term, num

MAX_GENERATORS = 1500
WIDE = 200  # a longer sum of plain symbols is one atom, so that it costs linear time

Factors = tuple[Rational, dict[Term, int]]


class Quotient(NamedTuple):
    """A polynomial over a product of irreducible polynomials, which are keyed by their terms."""

    top: fmpq_mpoly
    bottom: dict[Term, int]


def _is_wide(term: Term) -> bool:
    plain = ("sym", "member", "num")
    return len(term.args) > WIDE and all(unit.op in plain for _, unit in multiples_in(term))


class Ring:
    """The polynomial ring on the atoms of some terms, with `spare` unnamed generators after them.

    b^(2x + 1) is read as (b^x)^2 b when `separable` accepts it. `atomic` stops the descent.
    """

    def __init__(
        self,
        terms: Iterable[Term],
        separable: Callable[[Term], bool] = lambda _: False,
        atomic: Callable[[Term], bool] = lambda _: False,
        spare: int = 0,
    ) -> None:
        self._separable, self._atomic = separable, atomic
        self._roots: dict[tuple[Term, Term], int] = {}  # (b, x) -> L, for the generator b^(x/L)
        atoms = self._collect(terms)
        atoms |= {self._root(*key) for key in self._roots}
        if len(atoms) > MAX_GENERATORS:
            raise Undecided(f"it has more than {MAX_GENERATORS:,} different unknowns")
        self.atoms = sorted(atoms, key=by_order)
        self.position = {atom: i for i, atom in enumerate(self.atoms)}
        self.context = fmpq_mpoly_ctx.get(("x", len(self.atoms) + spare), "lex")
        self._polys: dict[Term, fmpq_mpoly] = {}
        self._factors: dict[Term, Factors] = {}
        self._quotients = {a: Quotient(self.context.gen(i), {}) for a, i in self.position.items()}

    def take_roots(self) -> None:
        """Read x as sqrt(x)^2, where both are atoms. Call it before any arithmetic."""
        for (base, unit), order in self._roots.items():
            if unit is ONE and base in self.position:
                root = self._quotients[self._root(base, unit)]
                self._quotients[base] = Quotient(raised(root.top, order), {})

    def _collect(self, terms: Iterable[Term]) -> set[Term]:
        atoms, stack = set(), list(terms)
        visited = set(stack)
        while stack:
            term = stack.pop()
            below = self._operands(term)
            if below is None:
                atoms.add(term)
                continue
            stack += [arg for arg in below if arg not in visited]
            visited.update(below)
        spend(3 * len(visited) + 20)
        return atoms

    def _operands(self, term: Term) -> Sequence[Term] | None:
        """What a term is made from by the ring's arithmetic; None for an atom."""
        if term.op == "num":
            return ()
        if self._atomic(term):
            return None
        if term.op == "add" and _is_wide(term):
            constant, rest = split_constant(term)
            return (rest,) if constant else None
        if term.op in ("add", "mul"):
            return term.args
        if term.op != "pow":
            return None
        base, exponent = term.args
        if int_of(exponent) is not None:
            return (base,)
        if not self._separable(term):
            return None
        for coefficient, unit in _exponent_parts(exponent)[1]:
            self._roots[base, unit] = lcm(self._roots.get((base, unit), 1), coefficient.denominator)
        return (base,) if _exponent_parts(exponent)[0] else ()

    def _root(self, base: Term, unit: Term) -> Term:
        return Term("pow", base, Fraction(1, self._roots[base, unit]) * unit)

    def _powers(self, term: Term) -> list[tuple[Term, int]]:
        """A product or a power, as integer powers of simpler terms."""
        if term.op == "mul":
            return [(arg, 1) for arg in term.args]
        base, exponent = term.args
        whole, parts = _exponent_parts(exponent)
        roots = [(self._root(base, x), int(c * self._roots[base, x])) for c, x in parts]
        return [(base, whole), *roots] if whole else roots

    def quotient(self, term: Term) -> Quotient:
        found = self._quotients.get(term)
        if found is None:
            found = self._quotients[term] = self._quotient(term)
            if len(found.top) > SMALL:
                spend(bytes_of(found.top) / BYTES_PER_UNIT)
        return found

    def _quotient(self, term: Term) -> Quotient:
        if term.op == "num":
            return Quotient(self.context.constant(to_flint(term.number)), {})
        if term.op == "add":
            constant, rest = split_constant(term)
            wide = rest in self.position
            return self.sum(map(self.quotient, (num(constant), rest) if wide else term.args))
        return self.product([self._power(base, n) for base, n in self._powers(term)])

    def _power(self, base: Term, n: int) -> Quotient:
        if n > 0:
            top, bottom = self.quotient(base)
            return Quotient(raised(top, n), {key: e * n for key, e in bottom.items()})
        coefficient, found = self.factors(base)
        if not coefficient:
            raise Undefined("it divides by 0")
        top = self.quotient(power(coefficient, n)).top
        raising = {key: e * n for key, e in found.items() if e < 0}
        above = self._rescaled(self.context.constant(1), {}, raising)
        return Quotient(times(top, above), {key: -e * n for key, e in found.items() if e > 0})

    def product(self, quotients: Sequence[Quotient]) -> Quotient:
        top, bottom = quotients[0].top, dict(quotients[0].bottom)
        for other in quotients[1:]:
            top = times(top, other.top)
            for key, n in other.bottom.items():
                bottom[key] = bottom.get(key, 0) + n
        return Quotient(top, bottom)

    def sum(self, quotients: Iterable[Quotient]) -> Quotient:
        """Add over the least common denominator, the smallest denominators first."""
        groups: dict[frozenset[tuple[Term, int]], list[fmpq_mpoly]] = {}
        for part in quotients:
            groups.setdefault(frozenset(part.bottom.items()), []).append(part.top)
        top = self.context.constant(0)
        bottom: dict[Term, int] = {}
        for key in sorted(groups, key=lambda key: sum(n for _, n in key)):
            other = dict(key)
            common = bottom | {k: max(n, bottom.get(k, 0)) for k, n in key}
            top = self._rescaled(top, bottom, common)
            top, bottom = top + self._rescaled(total(groups[key]), other, common), common
        return Quotient(top, bottom if top else {})

    def _rescaled(self, top: fmpq_mpoly, old: dict[Term, int], new: dict[Term, int]) -> fmpq_mpoly:
        for key, n in new.items():
            if top and n > old.get(key, 0):
                top = times(top, raised(self._polys[key], n - old.get(key, 0)))
        return top

    def factors(self, term: Term) -> Factors:
        """A rational coefficient, and irreducible polynomials with their exponents."""
        if term not in self._factors:
            is_product = term.op in ("mul", "pow") and term not in self.position
            found = self._factor_product(term) if is_product else self.factor(self.quotient(term))
            self._factors[term] = found
        return self._factors[term]

    def _factor_product(self, term: Term) -> Factors:
        coefficient: Rational = 1
        found: dict[Term, int] = {}
        for base, n in self._powers(term):
            scale, inner = self.factors(base)
            coefficient = (coefficient * power(scale, n)).number
            for key, e in inner.items():
                found[key] = found.get(key, 0) + e * n
        return coefficient, {key: n for key, n in found.items() if n and coefficient}

    def factor(self, quotient: Quotient) -> Factors:
        top, found = quotient.top, {key: -n for key, n in quotient.bottom.items()}
        if top.is_constant():
            return (from_flint(top.leading_coefficient()), found) if top else (0, {})
        for key in found if len(top) > SMALL else ():
            while found[key] and len(top) > 1 and (rest := exact_quotient(top, self._polys[key])):
                top, found[key] = rest, found[key] + 1
        coefficient, pieces = irreducibles(top)
        for poly, n in pieces:
            key = self.term(poly)
            self._polys[key] = poly
            found[key] = found.get(key, 0) + int(n)
        return from_flint(coefficient), {key: n for key, n in found.items() if n}

    def monomials(self, poly: fmpq_mpoly) -> list[Term]:
        each = 10 + 4 * min(len(self.atoms), 12) + len(self.atoms) / 3 + height(poly) / 50
        spend(len(poly) * each)
        atoms = self.atoms
        return [
            mul(from_flint(c), *[atoms[i] ** int(e) for i, e in enumerate(exponents) if e])
            for exponents, c in poly.terms()
        ]

    def term(self, poly: fmpq_mpoly) -> Term:
        return add(*self.monomials(poly))


def _exponent_parts(exponent: Term) -> tuple[int, list[tuple[Rational, Term]]]:
    """An exponent as its whole part and multiples of other terms: 5/2 + 3x is 2, 1/2 and 3x."""
    constant, rest = split_constant(exponent)
    whole, fraction = divmod(constant, 1)
    parts = multiples_in(rest)
    return int(whole), [*parts, (fraction, ONE)] if fraction else parts
