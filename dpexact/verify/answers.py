"""Closed forms and laws, case by case."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from dpexact.derive.calculus import cases
from dpexact.derive.context import Context
from dpexact.derive.laws.tails import Undeclared
from dpexact.derive.probability.engine import new_context
from dpexact.derive.probability.guesses import named_law
from dpexact.kernel.budget import budget, work_for
from dpexact.kernel.defined import is_defined
from dpexact.kernel.facts import ANY, NIL, Fact, event_of
from dpexact.kernel.normal import is_zero, normal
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
    context: Context
    value: Term | Undefined


def pieces_of(term: Term, assumptions: Sequence[Term], root: Context) -> tuple[Piece, ...]:
    """The value of a term in each case. One that is undefined everywhere is bad input."""

    def again(measures: dict[Term, Term]) -> None:
        _pieces(
            substitute(term, measures),
            [substitute(e, measures) for e in assumptions],
            new_context(),
        )

    try:
        return _pieces(term, assumptions, root)
    except Undeclared as error:
        raise undeclared.in_full(error, again) from None


def _pieces(term: Term, assumptions: Sequence[Term], root: Context) -> tuple[Piece, ...]:
    def value(context: Context) -> Term:
        demand_laws(term, context)
        if term.op == "law_of":
            return named_law(term.subject, term.conditions, context)
        found = context.evaluate(term)
        if any(node.op == "E" for node in walk(found)):
            raise Undecided(context.no_closed_form())
        return found

    with budget(work_for(term)):
        contexts = domain(relevant(term, assumptions), root)
        found = [case for context in contexts for case in _cases(value, context, len(contexts) > 1)]
        errors = [case.value for case in found if isinstance(case.value, Undefined)]
        if len(errors) == len(found):
            raise InputError(f"this has no value: {errors[0]}")
        whole = contexts[0] if len(contexts) == 1 else new_context()
        with root.step("aside"):
            return tuple(
                filter(None, [_piece(term, case, whole) for case in _merged(found, whole)])
            )


def _cases(value: Callable[[Context], Term], context: Context, labelled: bool) -> list[Case]:
    start = (
        (*context.facts, *[(sub(key, v), NIL) for key, v in context.known.items()])
        if labelled
        else ()
    )
    return [
        Case(path, case, result) for path, case, result in cases.by_cases(value, context, start)
    ]


def _merged(found: list[Case], whole: Context) -> list[Case]:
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


def _along(path: Sequence[Fact], context: Context) -> Context:
    for fact in path:
        context = context.assume(*fact) or context
    return context


def _for_all(case: Case, others: list[Case]) -> Term | Undefined | None:
    """The value in one case, if it is also the value in the others."""
    values = [other.value for other in others if isinstance(other.value, Term)]
    if isinstance(case.value, Undefined) or len(values) < len(others):
        return None if values else case.value
    if any(sort_of(value) != "number" for value in values):
        return case.value if all(value is case.value for value in values) else None
    pairs = list(zip(values, [other.context for other in others], strict=True))
    for value in (normal(case.value, case.context), case.value):
        if all(is_defined(value, s) and is_zero(value - expected, s) for expected, s in pairs):
            return value
    return None


def _condition(fact: Fact, context: Context) -> Term:
    """x <= 0 as x = 0, where x >= 0 is known."""
    term, signs = fact
    only_zero = signs & context.signs(term) == NIL
    return balanced(event_of(term, NIL if only_zero else signs), new_context())


def _piece(question: Term, case: Case, whole: Context) -> Piece | None:
    """None if the conditions contradict each other."""
    allowed: dict[Term, int] = {}
    for term, signs in [
        new_context().essential(*fact) for fact in case.path
    ]:  # as they are printed
        allowed[term] = allowed.get(term, ANY) & signs
    if not all(allowed.values()):
        return None
    path = list(allowed.items())
    for fact in list(path):  # drop what the other conditions imply
        others = [other for other in path if other != fact]
        path = others if _along(others, whole).holds(*fact) else path
    when = [_condition(fact, _along([f for f in path if f != fact], whole)) for fact in path]
    value = None if isinstance(case.value, Undefined) else _form(question, case.value, case.context)
    return Piece(tuple(dict.fromkeys(when)), value)


def _form(question: Term, value: Term, context: Context) -> Term:
    for spell in (tidy, as_derived):
        if names_only_members(form := spell(value, context), question, context):
            return form
    raise Undecided("the closed form that was found has an index outside its range")
