"""The range of each atom, as its definition gives it."""

from dpexact.kernel.facts import NONNEG, POS, Fact
from dpexact.kernel.functions.table import FUNCTIONS
from dpexact.kernel.scope import Scope
from dpexact.model.terms import Term


def range_facts(atom: Term, scope: Scope) -> list[Fact]:
    """Facts about one atom, in terms of what is inside it."""
    scope, key = scope.widest(atom), ("range", atom)
    if key not in scope.memo:
        scope.memo[key] = []
        scope.memo[key] = _range_facts(atom, scope)
    return scope.memo[key]


def _range_facts(atom: Term, scope: Scope) -> list[Fact]:
    if atom.op in FUNCTIONS:
        bounds = FUNCTIONS[atom.op].bounds(atom, *atom.args, scope)
        return [(atom, scope.evident_signs(atom)), *bounds]
    if atom.op in ("sum", "prod", "normaliser", "pi", "e", "euler"):
        return [(atom, scope.evident_signs(atom))]
    low, high = scope.support(atom)
    facts = [(atom - low.value, POS if low.open else NONNEG)] if low else []
    return facts + ([(high.value - atom, POS if high.open else NONNEG)] if high else [])


def is_small(term: Term, scope: Scope) -> bool:
    """Whether |term| <= 1."""
    return scope.holds(1 - term, NONNEG) and scope.holds(1 + term, NONNEG)
