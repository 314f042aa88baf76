"""What is known about atoms: the range of each, and inequalities between them."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, permutations
from typing import TYPE_CHECKING

from dpexact.kernel import ranges
from dpexact.kernel.facts import (
    ANY,
    NEG,
    NIL,
    NONNEG,
    POS,
    Fact,
    flipped,
    is_integer,
    law_name,
    product_signs,
)
from dpexact.kernel.masses import line_facts, venn_facts
from dpexact.kernel.supports import support
from dpexact.model.algebra import (
    add,
    div,
    int_of,
    mul,
    neg,
    power,
    put,
    sub,
)
from dpexact.model.terms import EULER_E, INFINITY, ONE, ZERO, Term

if TYPE_CHECKING:
    from dpexact.kernel.scope import Scope

_CONSTANTS = {"pi": Fraction(314159265, 10**8), "e": Fraction(271828182, 10**8)}
_CONSTANTS["euler"] = Fraction(57721566, 10**8)


def range_facts(atom: Term, scope: Scope) -> list[Fact]:
    """Facts about one atom, in terms of what is inside it."""
    scope, key = scope.widest(atom), ("range", atom)
    if key not in scope.memo:
        scope.memo[key] = []
        scope.memo[key] = list(_range_facts(atom, scope))
    return scope.memo[key]


def _range_facts(atom: Term, scope: Scope) -> Iterator[Fact]:
    op, args = atom.op, atom.args
    if op in _CONSTANTS:
        yield sub(atom, _CONSTANTS[op]), POS
        yield sub(_CONSTANTS[op] + Fraction(1, 10**8), atom), POS
    elif op == "pow":
        yield from _power_facts(atom, scope)
    elif op == "log":
        yield atom, scope.evident_signs(atom)
        yield from _concavity(args[0], ONE, atom, scope)
    elif op == "polygamma" and scope.holds(args[1], POS):
        yield from _polygamma_facts(atom, args[0].args[0], args[1])
    elif op == "abs":
        yield from ((atom, NONNEG), (sub(atom, args[0]), NONNEG), (add(atom, args[0]), NONNEG))
    elif op in ("sum", "prod", "gamma", "rising", "normaliser"):
        yield atom, scope.evident_signs(atom)
        yield from _run_facts(atom, scope) if op in ("sum", "prod") else ()
    else:
        low, high = support(atom, scope)
        if low:
            yield sub(atom, low.value), POS if low.open else NONNEG
        if high:
            yield sub(high.value, atom), POS if high.open else NONNEG


def _power_facts(atom: Term, scope: Scope) -> Iterator[Fact]:
    base, exponent = atom.args
    yield atom, scope.evident_signs(atom)
    if exponent.op == "num":  # brings in the base, and so what is known about it
        yield base, scope.signs(base)
    if base is EULER_E:
        yield sub(atom, add(1, exponent)), NONNEG if scope.signs(exponent) & NIL else POS
    if scope.holds(base, POS) or scope.holds(base, NONNEG) and scope.holds(exponent, NONNEG):
        yield sub(atom, 1), product_signs(scope.signs(sub(base, 1)), scope.signs(exponent))
        excess = product_signs(scope.signs(sub(base, 1)), scope.signs(sub(exponent, 1)))
        yield sub(atom, base), excess | NIL
    if not scope.holds(base, NONNEG) and scope.holds(exponent, NONNEG) and is_small(base, scope):
        yield from ((add(atom, 1), NONNEG), (sub(1, atom), NONNEG))


def is_small(term: Term, scope: Scope) -> bool:
    """Whether |term| <= 1."""
    return scope.holds(sub(1, term), NONNEG) and scope.holds(add(1, term), NONNEG)


def _concavity(x: Term, y: Term, gap: Term, scope: Scope) -> Iterator[Fact]:
    """(x - y)/x <= log x - log y <= (x - y)/y."""
    signs = NONNEG if scope.signs(sub(x, y)) & NIL else POS
    yield sub(gap, div(sub(x, y), x)), signs
    yield sub(div(sub(x, y), y), gap), signs


def _polygamma_facts(atom: Term, order: int, x: Term) -> Iterator[Fact]:
    if order == 0:  # log x - 1/x < psi(x) < log x - 1/(2x)
        yield add(atom, neg(Term("log", x)), div(1, x)), POS
        yield add(Term("log", x), neg(atom), div(Fraction(-1, 2), x)), POS
    elif order == 1:  # 1/x + 1/(2x^2) < psi'(x) < 1/x + 1/x^2
        yield sub(atom, add(div(1, x), mul(Fraction(1, 2), power(x, -2)))), POS
        yield sub(add(div(1, x), power(x, -2)), atom), POS
    else:
        yield atom, POS if order % 2 else NEG


def _run_facts(atom: Term, scope: Scope) -> Iterator[Fact]:
    body, _, inner = scope.enter(atom)
    low, high = atom.args[2:]
    if atom.op == "prod" and inner.holds(body, NONNEG):
        signs = inner.signs(sub(body, 1))
        if signs != NEG | POS:
            yield sub(atom, 1), signs if scope.at_most(low, high) else signs | NIL
    elif atom.op == "prod" and is_small(body, inner):
        yield from ((add(atom, 1), NONNEG), (sub(1, atom), NONNEG))
    elif atom.op == "sum" and high is not INFINITY and scope.at_most(add(low, -1), high):
        count = add(high, neg(low), 1)
        signs = inner.signs(sub(body, 1))
        if signs != NEG | POS:
            yield sub(atom, count), signs | NIL


def relating_facts(atoms: list[Term], scope: Scope) -> list[Fact]:
    facts: list[Fact] = []
    for first, second in combinations([atom for atom in atoms if atom.op != "sym"], 2):
        if first.op == second.op:
            facts += _pair_facts(first, second, scope)
            facts += _pair_facts(second, first, scope) if first.op == "polygamma" else ()
    for atom in atoms:
        if atom.op == "sum" and atom.args[2] is ONE:
            facts += _member_facts(atom, atoms, scope)
    return [*facts, *_simplex_facts(atoms, scope), *venn_facts(atoms), *line_facts(atoms, scope)]


def _pair_facts(first: Term, second: Term, scope: Scope) -> Iterator[Fact]:
    """Monotone functions keep or turn the order of their arguments."""
    op, gap = first.op, sub(first, second)
    if op == "log":
        yield from _concavity(first.args[0], second.args[0], gap, scope)
    elif op == "polygamma" and first.args[0] is second.args[0]:
        x, y = first.args[1], second.args[1]
        if scope.holds(x, POS) and scope.holds(y, POS):
            signs = scope.signs(sub(x, y))
            if first.args[0] is ZERO and is_integer(steps := sub(x, y)) and signs in (NONNEG, POS):
                yield from ((sub(div(steps, y), gap), NONNEG), (sub(gap, div(steps, x)), NONNEG))
            if first.args[0] is ZERO:  # digamma(x) - log(x) increases
                yield sub(gap, sub(Term("log", x), Term("log", y))), signs
            yield gap, flipped(signs) if first.args[0].args[0] % 2 else signs
    elif op == "pow" and first.args[1] is second.args[1]:
        x, y = first.args[0], second.args[0]
        if scope.holds(x, POS) and scope.holds(y, POS):
            yield gap, product_signs(scope.signs(sub(x, y)), scope.signs(first.args[1]))
    elif op == "pow" and first.args[0] is second.args[0] and scope.holds(first.args[0], POS):
        rise = scope.signs(sub(first.args[1], second.args[1]))
        yield gap, product_signs(scope.signs(sub(first.args[0], 1)), rise)
    elif op == "sum" and first.args[1:] == second.args[1:]:
        for plain, squares in permutations((first, second)):
            if squares.args[0] is power(plain.args[0], 2) and plain.args[3] is not INFINITY:
                body, _, inner = scope.enter(plain)
                yield from [(sub(power(plain, 2), squares), NONNEG)] * inner.holds(body, NONNEG)
                if scope.at_most(add(plain.args[2], -1), plain.args[3]):  # Cauchy and Schwarz
                    count = add(plain.args[3], neg(plain.args[2]), 1)
                    yield sub(mul(count, squares), power(plain, 2)), NONNEG
    elif op in ("sum", "prod") and first.args[:3] == second.args[:3]:
        for short, long in permutations((first, second)):
            start, end = short.args[3], long.args[3]
            if start is not INFINITY and scope.at_most(start, end):
                if not scope.at_most(add(short.args[2], -1), start):
                    continue
                rest = Term(op, *long.args[:2], add(start, 1), end)
                if op == "sum":
                    yield sub(long, short), scope.signs(rest)
                elif scope.holds(short, NONNEG):
                    signs = dict(_run_facts(rest, scope)).get(sub(rest, 1), ANY)
                    yield sub(long, short), signs | NIL


def _member_facts(run: Term, atoms: list[Term], scope: Scope) -> Iterator[Fact]:
    """A sum of terms that are not negative is at least the sum of any different ones of them."""
    body, index, inner = scope.enter(run)
    signs, end = inner.signs(body), run.args[3]
    if signs & NEG:
        return
    places = dict.fromkeys(at for a in atoms if a.op != "sum" for _, at in ranges.subscripts(a))
    inside = [at for at in places if scope.at_most(ONE, at) and scope.at_most(at, end)]
    groups = [[at] for at in inside]
    if len(inside) > 1 and all(
        not scope.signs(sub(*pair)) & NIL for pair in combinations(inside, 2)
    ):
        groups.append(inside)
    for group in groups:
        spare = signs == POS and scope.at_most(add(len(group), 1), end)
        yield sub(run, add(*[put(body, {index: at}) for at in group])), POS if spare else NONNEG


def _simplex_facts(atoms: list[Term], scope: Scope) -> Iterator[Fact]:
    """Different parts of one vector add up to no more than its total."""
    vectors: dict[tuple[Term, str], dict[Term, Term]] = {}  # observed values keep to themselves
    for atom in atoms:
        part = atom.args[0] if atom.op == "given" else atom
        if part.op == "part":
            parts = vectors.setdefault((part.args[0], atom.op), {})
            if all(not scope.signs(sub(part.args[1], other)) & NIL for other in parts):
                parts[part.args[1]] = atom
    for (draw, op), parts in vectors.items():
        law = draw.args[1]
        whole = ONE if law_name(draw) == "Dirichlet" else law.args[1]
        if len(parts) > 1 and not (op == "given" and whole.names):
            yield (
                sub(whole, add(*parts.values())),
                _signs_of_rest(law, set(map(int_of, parts)), scope),
            )


def _signs_of_rest(law: Term, taken: set[int | None], scope: Scope) -> int:
    shapes = law.args[-1].args
    if None in taken or any(shape.op == "each" for shape in shapes):
        return NONNEG
    rest = [shape for i, shape in enumerate(shapes, 1) if i not in taken]
    if not rest:
        return NIL
    return POS if law.args[0] == "Dirichlet" and scope.holds(add(*rest), POS) else NONNEG
