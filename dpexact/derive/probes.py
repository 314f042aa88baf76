"""A measure is known by its mass on one set that stands for any."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dpexact.derive import evaluate
from dpexact.derive.expansion import expansion
from dpexact.kernel.normal import normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, mul
from dpexact.model.errors import Undecided
from dpexact.model.terms import Term, fresh

if TYPE_CHECKING:
    from dpexact.derive.evaluate import Evaluator


def any_set() -> Term:
    return fresh("B", "set")


def mass_on(measure: Term, region: Term, scope: Scope) -> Term:
    return evaluate.evaluate(Term("mass", measure, region), scope)


def as_measure(mass: Term, region: Term, scope: Scope) -> Term:
    """The measure that gives any set this mass."""
    parts = []
    for atom, weight in expansion(mass, lambda t: region in t.free).items():
        parts.append(mul(normal(weight, scope), _measure_of(atom, region, scope)))
    return add(*parts)


def _measure_of(atom: Term, region: Term, scope: Scope) -> Term:
    if atom.op == "indicator" and atom.args[0].op == "in":
        return Term("delta", atom.args[0].args[0])
    if atom.op == "against" and atom.args[0] is Term("indicator", Term("in", atom.args[1], region)):
        return atom.args[2]
    if atom.op == "sum":
        body, index, inner = scope.enter(atom)
        return Term("sum", as_measure(body, region, inner), index, *atom.args[2:])
    raise Undecided("a mass could not be written as that of a measure")


def mean_measure(run: Evaluator, term: Term) -> Term:
    """E[F | conditions], for a random measure F."""
    region = any_set()
    mass = run(Term("E", Term("mass", term.args[0], region), *term.args[1:]))
    return as_measure(mass, region, run.scope)
