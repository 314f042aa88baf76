"""Declarations must make sense: some values satisfy the assumptions, and every law is valid."""

from collections.abc import Sequence
from functools import lru_cache

from dpexact.derive import cases
from dpexact.derive.evaluate import evaluate
from dpexact.derive.rules import deriving
from dpexact.derive.tails import Undeclared
from dpexact.derive.validity import demand_valid
from dpexact.kernel.budget import budget
from dpexact.kernel.defined import Unmet
from dpexact.kernel.facts import ANY, event_of
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import sub
from dpexact.model.errors import InputError, Place, Undecided, Undefined
from dpexact.model.statements import Declaration
from dpexact.model.terms import INFINITY, ONE, Term, fresh, substitute, walk
from dpexact.model.text import text
from dpexact.verify.domains import domain, relevant
from dpexact.verify.points import Points
from dpexact.verify.tidy import balanced


def check_context(context: Sequence[Declaration]) -> None:
    assumptions: tuple[Term, ...] = ()
    for line in context:
        assumptions += line.assumptions
        for term in line.assumptions or [t for t in line.terms if t.op == "sym"]:
            _report(_emptiness(term, relevant(term, assumptions)), line.place)
    for line in context:
        for draw in line.draws:
            _report(_invalidity(draw, relevant(draw, assumptions)), line.place)


def check_model(term: Term, assumptions: Sequence[Term]) -> None:
    """The same checks, for a term that comes with no declarations."""
    for event in assumptions:
        _report(_emptiness(event, relevant(event, assumptions) or (event,)), None)
    for draw in (node for node in walk(term) if node.op == "draw"):
        local = draw.free - term.free
        if all(index.free.isdisjoint(local) or index in local for index in draw.args[2:]):
            _report(_invalidity(draw, relevant(draw, assumptions), frozenset(local)), None)
        else:
            _report(
                _invalidity(_at_any_index(draw, local), relevant(draw, assumptions), None), None
            )


def _at_any_index(draw: Term, local: frozenset[Term]) -> Term:
    """u[l + 1], at a bound l, as u[j]."""
    index, j = next(iter(draw.args[2].free & local)), fresh("j", "integer")
    shift = sub(evaluate(draw.args[2], Scope()), index)
    return Term("draw", draw.args[0], substitute(draw.args[1], {index: sub(j, shift)}), j)


def _report(message: str | None, place: Place | None) -> None:
    if message:
        raise InputError(message, place)


@lru_cache(maxsize=1024)
def _emptiness(term: Term, assumptions: tuple[Term, ...]) -> str | None:
    if not term.free and term.op != "sym":
        assumptions = (term,)
    try:
        with deriving(off=()), budget():
            if not domain(assumptions):
                return "no values satisfy this and the assumptions before it; remove or loosen one"
            if next(iter(Points(term, assumptions)), None) is not None:
                return None
    except Undecided:
        pass
    return (
        "no values were found that satisfy this and the assumptions before it; "
        "loosen one, or write an equation as a definition with `let`"
    )


@lru_cache(maxsize=1024)
def _invalidity(
    draw: Term, assumptions: tuple[Term, ...], indices: frozenset[Term] | None = None
) -> str | None:
    name, law = draw.args[:2]
    bound = [index for index in draw.args[2:] if indices is None or index in indices]
    lead = f"the law of {name.text}"
    try:
        with deriving(off=()), budget():
            for scope in domain(assumptions):
                for index in bound:
                    scope = scope.between(*_range_of(index))
                for path, _, result in cases.by_cases(lambda case: demand_valid(law, case), scope):
                    if isinstance(result, Undefined):
                        verb = "may be" if path else "is"
                        return f"{lead} {verb} invalid: {result}{_mend(result, path)}"
    except Undeclared as error:
        return f"{lead} may be invalid: {error}"
    except Undecided as error:
        return (
            f"{lead} could not be shown to be valid: {error}; narrow its parameters with `assume`"
        )
    return None


def _range_of(index: Term) -> tuple[Term, Term, Term]:
    return (index.args[1], *index.args[2:]) if index.op == "within" else (index, ONE, INFINITY)


def _mend(error: Undefined, path: tuple) -> str:
    if not isinstance(error, Unmet) or not path:
        return "; change its parameters"
    term, signs = (error.term, error.signs) if error.term.free else (path[-1][0], ANY ^ path[-1][1])
    condition = text(balanced(event_of(term, signs), Scope()), arrange=True)
    return f"; it needs {condition}" + ("" if term.names else ", which `assume` or `let` can say")
