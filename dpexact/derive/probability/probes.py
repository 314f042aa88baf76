"""A measure is known by its mass on one set that stands for any."""

from dpexact.derive.calculus.expansion import expansion
from dpexact.derive.context import Context, Evaluator
from dpexact.kernel.normal import normal
from dpexact.model.algebra import add
from dpexact.model.errors import Undecided
from dpexact.model.terms import Term, fresh


def any_set() -> Term:
    return fresh("B", "set")


def mass_on(measure: Term, region: Term, context: Context) -> Term:
    return context.evaluate(Term("mass", measure, region))


def as_measure(mass: Term, region: Term, context: Context) -> Term:
    """The measure that gives any set this mass."""
    parts = []
    for atom, weight in expansion(mass, lambda t: region in t.free).items():
        parts.append(normal(weight, context) * _measure_of(atom, region, context))
    return add(*parts)


def _measure_of(atom: Term, region: Term, context: Context) -> Term:
    if atom.op == "indicator" and atom.event.op == "in":
        return Term("delta", atom.event.point)
    if atom.op == "against" and atom.body is Term("indicator", Term("in", atom.variable, region)):
        return atom.measure
    if atom.op == "sum":
        body, index, inner = context.enter(atom)
        return Term("sum", as_measure(body, region, inner), index, *atom.ends)
    raise Undecided("a mass could not be written as that of a measure")


def mean_measure(run: Evaluator, term: Term) -> Term:
    """E[F | conditions], for a random measure F."""
    region = any_set()
    mass = run(Term("E", Term("mass", term.body, region), *term.conditions))
    return as_measure(mass, region, run.context)
