"""Means that go by the values of counts."""

from dpexact.derive.calculus.draws import assign, draws_of
from dpexact.derive.calculus.expansion import termwise
from dpexact.derive.context import Context
from dpexact.derive.laws.counts.listing import is_listed, weighted_outcomes
from dpexact.kernel.facts import fact_of, is_comparison, sign_of
from dpexact.kernel.normal import polynomial_in
from dpexact.model.algebra import add, factors, mul, split_coefficient, split_constant, summands
from dpexact.model.laws import law_name
from dpexact.model.terms import Rational, Term, fresh, walk


def given_each_outcome(term: Term, question: Term, context: Context) -> Term | None:
    """E[term] by the tower rule, where a rule has asked for the sign of a function of a count."""
    if any(map(_ties_outcomes_together, walk(term))):
        return None
    for draw in sorted((t for t in walk(question) if t.op == "draw"), key=lambda t: t.order):
        is_root = not draw.indices and not draw.law.names and draw in walk(term)
        if is_root and is_listed(draw) and (outcomes := weighted_outcomes(draw, term, context)):
            context.use("tower")

            def mean(values: dict[Term, Term]) -> Term:
                return context.expectation(context.settle(assign(term, values)))

            return add(*[chance * termwise(mean, values) for chance, values in outcomes])
    return None


def _ties_outcomes_together(node: Term) -> bool:
    """An observed value may be impossible given the count. The likelihood of an observed point is
    known only up to a constant, which would differ between the outcomes.
    """
    is_observed_point = node.op == "density_at" and None in map(law_name, draws_of(node.target))
    return node.op in ("given", "drawn") or is_observed_point


def by_generating_function(term: Term, context: Context) -> Term | None:
    """E[rest * indicator of a total T of many counts], from the coefficients of E[rest * z^T]."""
    for factor in factors(term):
        if not is_comparison(factor):
            continue
        gap, signs = fact_of(factor.event)
        constant, total = split_constant(gap)
        counts = [split_coefficient(summand) for summand in summands(total)]
        if len(counts) < 3 or not all(_is_small_count(*count) for count in counts):
            continue
        z = fresh("z", low=0, low_open=True)
        lowest = sum(min(0, c * _most(leaf)) for c, leaf in counts)
        marked = mul(z**-lowest, *[z ** (c * leaf) for c, leaf in counts])
        rest = mul(*[other for other in factors(term) if other is not factor])
        found = polynomial_in(termwise(context.expect, rest * marked), z, context)
        if found is not None:
            return add(*[c for t, c in enumerate(found) if sign_of(t + lowest + constant) & signs])
    return None


def _is_small_count(coefficient: Rational, leaf: Term) -> bool:
    draw = leaf.draw if leaf.op == "part" else leaf
    return type(coefficient) is int and abs(coefficient) <= 10 and is_listed(draw)


def _most(leaf: Term) -> int:
    return leaf.draw.law.trials.whole if leaf.op == "part" else len(leaf.law.chances.args)
