"""The domain of a statement: its assumptions, as scopes."""

from collections.abc import Iterable
from functools import lru_cache

from dpexact.derive import cases
from dpexact.derive.evaluate import evaluate
from dpexact.derive.rules import kept
from dpexact.kernel.facts import NIL
from dpexact.kernel.scope import Scope, linked_symbols
from dpexact.model.errors import Undecided
from dpexact.model.terms import Term


def is_true(event: Term, scope: Scope) -> bool:
    """Whether an event about the parameters holds. May ask for a split."""
    value = evaluate(Term("indicator", event), scope)
    for condition in cases.open_indicators(value):
        scope.decide(*condition)
    return not scope.decide(value, NIL)


def narrowed(scope: Scope, events: Iterable[Term]) -> list[Scope]:
    """Scopes that cover where the events hold. One that cannot be read narrows nothing."""
    scopes = [scope]
    for event in events:
        scopes = [case for scope in scopes for case in _where(event, scope)]
    return scopes


def _where(event: Term, scope: Scope) -> list[Scope]:
    try:
        found = list(cases.by_cases(lambda case: is_true(event, case), scope))
    except Undecided:
        return [scope]
    return [case for _, case, result in found if result is True]


@lru_cache(maxsize=256)
def _domain(assumptions: tuple[Term, ...]) -> list[tuple[tuple, dict[Term, Term]]]:
    return [(scope.facts, scope.known) for scope in narrowed(Scope(), assumptions)]


def domain(assumptions: Iterable[Term]) -> list[Scope]:
    """Scopes that last for one derivation, so that its links share work and no other's do."""
    assumptions = tuple(assumptions)
    return kept(assumptions, lambda: [Scope(*parts) for parts in _domain(assumptions)])


def relevant(term: Term, assumptions: Iterable[Term]) -> tuple[Term, ...]:
    """The assumptions that are linked to a term through shared symbols."""
    assumptions = tuple(assumptions)
    symbols = linked_symbols(term.free, assumptions)
    return tuple(event for event in assumptions if event.free & symbols)
