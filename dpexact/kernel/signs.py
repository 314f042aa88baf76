"""The signs that a term can have: first by its shape, then from the facts about its atoms."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING

from dpexact.kernel import normal as form
from dpexact.kernel.balls import constant_sign, is_constant
from dpexact.kernel.bounds import range_facts, relating_facts
from dpexact.kernel.budget import spend
from dpexact.kernel.facts import (
    ANY,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    Fact,
    flipped,
    power_signs,
    product_signs,
    sign_of,
    sum_signs,
)
from dpexact.kernel.positivity import Positivity
from dpexact.model.algebra import int_of, neg, sub
from dpexact.model.terms import INFINITY, Term

if TYPE_CHECKING:
    from dpexact.kernel.scope import Scope

__all__ = ["evident_signs", "range_facts", "signs"]
MAX_ATOMS = 40
_EXACT = (NEG, NIL, POS)


def evident_signs(term: Term, scope: Scope) -> int:
    """What the shape of a term shows, with no algebra."""
    if term.op == "num":
        return sign_of(term.args[0])
    scope, key = scope.widest(term), ("evident", term)
    if key not in scope.memo:
        scope.memo[key] = ANY  # a question that comes round to itself learns nothing
        scope.memo[key] = _by_shape(term, scope) & scope.stated.get(term, ANY) or ANY
    return scope.memo[key]


def _by_shape(term: Term, scope: Scope) -> int:
    op, args = term.op, term.args
    spend(2)
    if op == "add":
        return reduce(sum_signs, [evident_signs(arg, scope) for arg in args])
    if op == "mul":
        return reduce(product_signs, [evident_signs(arg, scope) for arg in args])
    if op == "pow":
        return _power(args[0], args[1], scope)
    if op in ("sum", "prod"):
        return _range(term, scope)
    if op == "log":
        return scope.signs(sub(args[0], 1))
    if op == "gamma":
        return POS if scope.holds(args[0], POS) else NONZERO
    if op == "polygamma" and args[0].args[0] and scope.holds(args[1], POS):
        return POS if args[0].args[0] % 2 else NEG
    if op == "rising":
        return POS if scope.holds(args[0], POS) else NONNEG if scope.holds(args[0], NONNEG) else ANY
    if op == "abs":
        return power_signs(evident_signs(args[0], scope), 2)
    if op in ("pi", "e", "euler", "normaliser"):
        return POS
    return _by_range(term, scope)


def _by_range(atom: Term, scope: Scope) -> int:
    found = ANY
    for term, allowed in range_facts(atom, scope):
        above, below = sub(atom, term), sub(term, neg(atom))  # atom - low, or high - atom
        if above.op == "num" and above.args[0] >= 0:
            found &= POS if above.args[0] else allowed
        elif below.op == "num" and below.args[0] <= 0:
            found &= NEG if below.args[0] else flipped(allowed)
    return found


def _power(base: Term, exponent: Term, scope: Scope) -> int:
    if (n := int_of(exponent)) is not None:
        return power_signs(evident_signs(base, scope), n)
    found = scope.signs(base)
    return (found | POS | (NIL if found & NIL else 0)) & (ANY if found & NEG else NONNEG)


def _range(term: Term, scope: Scope) -> int:
    body, _, inner = scope.enter(term)
    found = inner.signs(body)
    if term.op == "sum":
        found = sum_signs(found, found)
        return found if scope.at_most(*term.args[2:]) else found | NIL
    return found | POS | (NIL if term.args[3] is INFINITY else 0)


def signs(term: Term, scope: Scope) -> int:
    found = evident_signs(term, scope)
    if found in _EXACT:
        return found
    scope, key = scope.widest(term), ("signs", term)
    if key not in scope.memo:
        scope.memo[key] = found
        # No sign at all means that the scope is empty; then nothing is claimed.
        scope.memo[key] = found & _by_factors(term, scope) or found
    return scope.memo[key]


def _by_factors(term: Term, scope: Scope) -> int:
    coefficient, found = form.factor_list(term, scope)
    result = sign_of(coefficient)
    for factor, n in found:
        result = product_signs(result, power_signs(_of_irreducible(factor, scope), n))
    return result


def _of_irreducible(factor: Term, scope: Scope) -> int:
    found = evident_signs(factor, scope)
    if found in _EXACT:
        return found
    scope, key = scope.widest(factor), ("irreducible", factor)
    if key not in scope.memo:
        scope.memo[key] = found
        proved = constant_sign(factor) if is_constant(factor) else _from_facts(factor, scope, found)
        scope.memo[key] = found & proved or found
    return scope.memo[key]


def _from_facts(goal: Term, scope: Scope, evident: int) -> int:
    key = ("positivity", *_atoms(goal, scope))
    positivity = scope.remembered(key, lambda: _positivity(goal, scope))
    if positivity is None:
        return ANY
    poly, sign = positivity.numerator(goal)
    if sign != POS:
        return ANY
    found = ANY if evident == NONPOS else positivity.lower(poly)
    if found == NONNEG or found == ANY and evident != NONNEG:
        found &= flipped(positivity.lower(-poly))
    return found or ANY


def _positivity(goal: Term, scope: Scope) -> Positivity | None:
    facts = _relevant_facts(goal, scope)
    if facts is None:
        return None
    ring = form.ring_of([goal, *[term for term, _ in facts]], scope, spare=1)
    ring.take_roots()
    return Positivity(ring, facts, scope)


def _relevant_facts(goal: Term, scope: Scope) -> list[Fact] | None:
    """The facts that are linked to the goal through shared atoms; None if there are too many."""
    atoms = list(_atoms(goal, scope))
    # A later fact may have settled an absolute value in an earlier one.
    unsettled = [f for f in scope.facts if any(atom.op == "abs" for atom in _atoms(f[0], scope))]
    waiting, facts = [*scope.facts, *_normalised(unsettled, scope)], []
    for atom in atoms:
        if len(atoms) > MAX_ATOMS:
            return None
        linked = [fact for fact in waiting if atom in _atoms(fact[0], scope)]
        waiting = [fact for fact in waiting if fact not in linked]
        linked += _normalised(range_facts(atom, scope), scope)
        facts += linked
        atoms += dict.fromkeys(a for f in linked for a in _atoms(f[0], scope) if a not in atoms)
    related = _normalised(relating_facts(atoms, scope), scope)
    extra = dict.fromkeys(a for f in related for a in _atoms(f[0], scope) if a not in atoms)
    return (
        facts
        + related
        + [f for atom in extra for f in _normalised(range_facts(atom, scope), scope)]
    )


def _normalised(facts: list[Fact], scope: Scope) -> list[Fact]:
    return [(form.rewritten(term, scope), allowed) for term, allowed in facts]


def _atoms(term: Term, scope: Scope) -> list[Term]:
    if term.op == "sym":
        return [term]
    return scope.remembered(("atoms", term), lambda: form.ring_of([term], scope).atoms)
