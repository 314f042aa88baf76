"""Closed forms and laws, case by case."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from dpexact.derive import cases, guesses
from dpexact.derive.evaluate import evaluate
from dpexact.derive.rules import no_closed_form
from dpexact.derive.tails import Undeclared
from dpexact.kernel.budget import budget, work_for
from dpexact.kernel.defined import is_defined
from dpexact.kernel.facts import ANY, NIL, Fact, event_of
from dpexact.kernel.normal import is_zero, normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import sub
from dpexact.model.errors import InputError, Undecided, Undefined
from dpexact.model.results import Piece
from dpexact.model.sorts import sort_of
from dpexact.model.terms import Term, substitute, walk
from dpexact.verify import undeclared
from dpexact.verify.domains import domain, relevant
from dpexact.verify.prover import demand_laws
from dpexact.verify.subscripts import names_only_members
from dpexact.verify.tidy import as_derived, balanced, tidy


class Case(NamedTuple):
    path: tuple[Fact, ...]
    scope: Scope
    value: Term | Undefined


def pieces_of(term: Term, assumptions: Sequence[Term]) -> tuple[Piece, ...]:
    """The value of a term in each case. One that is undefined everywhere is bad input."""

    def again(measures: dict[Term, Term]) -> None:
        _pieces(substitute(term, measures), [substitute(e, measures) for e in assumptions])

    try:
        return _pieces(term, assumptions)
    except Undeclared as error:
        raise undeclared.in_full(error, again) from None


def _pieces(term: Term, assumptions: Sequence[Term]) -> tuple[Piece, ...]:
    def value(scope: Scope) -> Term:
        demand_laws(term, scope)
        if term.op == "law_of":
            return guesses.law_of(term.args[0], term.args[1:], scope)
        found = evaluate(term, scope)
        if any(node.op == "E" for node in walk(found)):
            raise Undecided(no_closed_form())
        return found

    with budget(work_for(term)):
        scopes = domain(relevant(term, assumptions))
        found = [case for scope in scopes for case in _cases(value, scope, len(scopes) > 1)]
        errors = [case.value for case in found if isinstance(case.value, Undefined)]
        if len(errors) == len(found):
            raise InputError(f"this has no value: {errors[0]}")
        whole = scopes[0] if len(scopes) == 1 else Scope()
        return tuple(filter(None, [_piece(term, case, whole) for case in _merged(found, whole)]))


def _cases(value: Callable[[Scope], Term], scope: Scope, labelled: bool) -> list[Case]:
    start = (
        (*scope.facts, *[(sub(key, v), NIL) for key, v in scope.known.items()]) if labelled else ()
    )
    return [Case(path, case, result) for path, case, result in cases.by_cases(value, scope, start)]


def _merged(found: list[Case], whole: Scope) -> list[Case]:
    """Join cases when the formula of one is right in the others too."""
    for case in found if len(found) > 1 else ():
        if (value := _for_all(case, found)) is not None:
            return [Case((), whole, value)]
    for i, pair in enumerate(pairwise(found)):
        path = pair[0].path[:-1]
        if pair[0].path == (*pair[1].path[:-1], *[(t, ANY ^ s) for t, s in pair[1].path[-1:]]):
            for case in pair:
                if (value := _for_all(case, list(pair))) is not None:
                    joined = Case(path, _along(path, whole), value)
                    return _merged([*found[:i], joined, *found[i + 2 :]], whole)
    return found


def _along(path: Sequence[Fact], scope: Scope) -> Scope:
    for fact in path:
        scope = scope.assume(*fact) or scope
    return scope


def _for_all(case: Case, others: list[Case]) -> Term | Undefined | None:
    """The value in one case, if it is also the value in the others."""
    values = [other.value for other in others if isinstance(other.value, Term)]
    if isinstance(case.value, Undefined) or len(values) < len(others):
        return None if values else case.value
    if any(sort_of(value) != "number" for value in values):
        return case.value if all(value is case.value for value in values) else None
    pairs = list(zip(values, [other.scope for other in others], strict=True))
    for value in (normal(case.value, case.scope), case.value):
        if all(is_defined(value, s) and is_zero(sub(value, own), s) for own, s in pairs):
            return value
    return None


def _condition(fact: Fact, scope: Scope) -> Term:
    """x <= 0 as x = 0, where x >= 0 is known."""
    term, signs = fact
    only_zero = signs & scope.signs(term) == NIL
    return balanced(event_of(term, NIL if only_zero else signs), Scope())


def _piece(question: Term, case: Case, whole: Scope) -> Piece | None:
    """None if the conditions contradict each other."""
    allowed: dict[Term, int] = {}
    for term, signs in [Scope().essential(*fact) for fact in case.path]:  # as they are printed
        allowed[term] = allowed.get(term, ANY) & signs
    if not all(allowed.values()):
        return None
    path = list(allowed.items())
    for fact in list(path):  # drop what the other conditions imply
        others = [other for other in path if other != fact]
        path = others if _along(others, whole).holds(*fact) else path
    when = [_condition(fact, _along([f for f in path if f != fact], whole)) for fact in path]
    value = None if isinstance(case.value, Undefined) else _form(question, case.value, case.scope)
    return Piece(tuple(dict.fromkeys(when)), value)


def _form(question: Term, value: Term, scope: Scope) -> Term:
    for spell in (tidy, as_derived):
        if names_only_members(form := spell(value, scope), question, scope):
            return form
    raise Undecided("the closed form that was found has an index outside its range")
