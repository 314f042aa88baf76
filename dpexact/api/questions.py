"""Expectations, probabilities, densities and laws, named as in `sympy.stats`.

A condition is an event, a variable or a slice, or a list of these. `assume` takes the relations
that symbols cannot carry. With `evaluate=False` the question is kept as it is asked.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import sympy

from dpexact.api import engine
from dpexact.api.objects import answer, embed, to_sympy
from dpexact.api.reading import alike, all_of, kind_of, read, shown
from dpexact.model.errors import InputError, Undecided
from dpexact.model.sorts import Sort
from dpexact.model.terms import Term

VALUES: tuple[Sort, ...] = ("number", "vector", "measure")


def E(expr: Any, condition: Any = None, *, assume: Any = None, evaluate: bool = True) -> Any:
    """The expectation of a number, a vector or a random measure."""
    return _ask("E", {"expr": expr}, VALUES, condition, assume, evaluate)


def variance(X: Any, condition: Any = None, *, assume: Any = None, evaluate: bool = True) -> Any:
    return _ask("Var", {"X": X}, ("number",), condition, assume, evaluate)


def covariance(
    X: Any, Y: Any, condition: Any = None, *, assume: Any = None, evaluate: bool = True
) -> Any:
    return _ask("Cov", {"X": X, "Y": Y}, ("number",), condition, assume, evaluate)


def P(event: Any, condition: Any = None, *, assume: Any = None, evaluate: bool = True) -> Any:
    """The probability of an event, or of all the events in a list."""
    question = Term("P", all_of(events(event, "event")), *conditions(condition))
    return asked(question, assumptions(assume), evaluate)


def density(
    X: Any, at: Any = None, condition: Any = None, *, assume: Any = None, evaluate: bool = True
) -> Any:
    """`density(X, t)`, or as in `sympy.stats`, `density(X)(t)` and `density(X, event)(t)`."""
    if at is None or condition is None and _is_event(at):
        return _density_function(X, condition if at is None else at, assume, evaluate)
    return _density_function(X, condition, assume, evaluate)(at)


def _density_function(X: Any, condition: Any, assume: Any, evaluate: bool) -> Callable[..., Any]:
    domain = assumptions(assume)
    variable = read(X, "X", "number", "vector", assumptions=domain)
    return partial(_density_at, variable, conditions(condition), domain, evaluate)


def _density_at(
    variable: Term, given: list[Term], domain: list[Term], evaluate: bool, *point: Any
) -> Any:
    value = read(point[0] if len(point) == 1 else point, "the point", kind_of(variable))
    return asked(Term("density", *alike(variable, value), *given), domain, evaluate)


def law(X: Any, condition: Any = None, *, assume: Any = None) -> Any:
    """The law of a number, a vector or a random measure: a marginal, or a posterior."""
    domain = assumptions(assume)
    subject = read(X, "X", *VALUES, assumptions=domain)
    return to_sympy(engine.law_of(subject, conditions(condition), domain))


def evaluate(expr: Any, *, assume: Any = None) -> Any:
    """The closed form of an expression with sums, products, integrals or limits in it."""
    domain = assumptions(assume)
    return answer(read(expr, "expr", *VALUES, assumptions=domain), domain)


def _ask(
    op: str,
    operands: dict[str, Any],
    sorts: tuple[Sort, ...],
    condition: Any,
    assume: Any,
    evaluate: bool,
) -> Any:
    domain = assumptions(assume)
    terms = [read(value, name, *sorts, assumptions=domain) for name, value in operands.items()]
    return asked(Term(op, *terms, *conditions(condition)), domain, evaluate)


def asked(question: Term, domain: list[Term], evaluate: bool) -> Any:
    try:
        return answer(question, domain) if evaluate else embed(question)
    except Undecided as error:
        raise Undecided(f"{error}; with evaluate=False it can still stand in dp.check") from None


def conditions(condition: Any) -> list[Term]:
    return _conjuncts(condition, "condition", ("event", *VALUES), ())


def assumptions(assume: Any) -> list[Term]:
    domain = events(assume, "assume")
    if any(event.names for event in domain):
        fix = "pass it as a condition, and keep assume for parameters"
        raise InputError(f"assume is {shown(assume)}, which is random; {fix}")
    return domain


def events(value: Any, argument: str, domain: Sequence[Term] = ()) -> list[Term]:
    return _conjuncts(value, argument, ("event",), domain)


def _conjuncts(
    value: Any, argument: str, sorts: tuple[Sort, ...], domain: Sequence[Term]
) -> list[Term]:
    if isinstance(value, list | tuple | sympy.And):
        parts = value.args if isinstance(value, sympy.And) else value
        return [term for part in parts for term in _conjuncts(part, argument, sorts, domain)]
    return [] if value is None else [read(value, argument, *sorts, assumptions=domain)]


def _is_event(value: Any) -> bool:
    first = value[0] if isinstance(value, list | tuple) and value else value
    return kind_of(read(first, "the second argument", "event", *VALUES)) == "event"
