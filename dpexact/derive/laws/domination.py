"""Absolute convergence, without which neither sums nor integrals may be exchanged."""

from functools import reduce

from dpexact.derive.calculus.draws import assign, random_nodes
from dpexact.derive.calculus.expansion import termwise
from dpexact.derive.context import Context
from dpexact.derive.laws import tails
from dpexact.kernel.facts import NONNEG, NONPOS
from dpexact.kernel.normal import normal
from dpexact.model.algebra import add, base_and_exponent, factors, mul, natural_of
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.laws import law_name
from dpexact.model.terms import INFINITY, Term

Values = dict[Term, Term]


def has_one_sign(term: Term, context: Context) -> bool:
    parts = [factor for factor in factors(term) if not is_likelihood(factor)]
    bases = [base_and_exponent(f)[0] if holds_series(f) else f for f in parts]
    return all(context.holds(base, NONNEG) or context.holds(base, NONPOS) for base in bases)


def holds_series(term: Term) -> bool:
    return any(t.op == "sum" and t.high is INFINITY for t in random_nodes(term))


def is_likelihood(factor: Term) -> bool:
    base = base_and_exponent(factor)[0]
    return is_likelihood(base.body) if base.op == "prod" else base.op in ("drawn", "density_at")


def majorant(term: Term, context: Context) -> Term:
    """A term that is not negative, and is at least |term|."""
    base, exponent = base_and_exponent(term)
    if term.op in ("mul", "add"):
        parts = [majorant(arg, context) for arg in term.args]
        if term.op == "mul" or holds_series(term) or not context.holds(term, NONNEG):
            return mul(*parts) if term.op == "mul" else add(*parts)
    if base.op == "sum" and natural_of(exponent):
        body, index, inner = context.enter(base)
        return Term("sum", majorant(body, inner), index, *base.ends) ** exponent
    if is_likelihood(term) or context.holds(term, NONNEG):
        return term
    if context.holds(term, NONPOS):
        return -term
    if natural_of(exponent) and not tails.has_all_moments(base):  # its square may have no mean
        if base.op == "against":
            return Term("against", Term("abs", base.body), *base.args[1:]) ** exponent
        if base.op == "draw" and law_name(base) is None:
            return Term("abs", base) ** exponent
    return 1 + term**2


def check_dominated(term: Term, context: Context) -> None:
    """Fubini's theorem needs E|term| to be finite."""
    if not tails.is_integrable(term) and ("dominating", term) not in context.memo:
        context.memo["dominating", term] = True  # a term may be its own majorant
        try:
            with context.step("aside", term):
                context.expect(majorant(term, context))
        except Undefined:
            raise Undecided("it could not be shown to converge absolutely") from None
        finally:
            del context.memo["dominating", term]


def changed_variables(term: Term, values: Values, draws: list[Term], context: Context) -> Term:
    """Put in a change of variables, and integrate over the new ones."""
    term = context.settle(assign(term, values))
    if len(draws) > 1 and not tails.has_all_moments(term) and not has_one_sign(term, context):
        # A 0 from one integral must not hide that the next diverges.
        termwise(lambda: reduce(context.integrate, draws, majorant(normal(term, context), context)))
    return reduce(context.integrate, draws, term)


def integrate_terms(found: dict[Term, Term], draw: Term, context: Context) -> Term:
    return termwise(lambda: add(*[c * context.integrate(m, draw) for m, c in found.items()]))
