"""The integral of prod x[j]^(a[j] - 1) over the simplex."""

from dpexact.derive.calculus.parts import folded, part_by_part
from dpexact.derive.context import Context
from dpexact.kernel import vectors
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import POS
from dpexact.kernel.normal import expanded
from dpexact.kernel.ranges import bound
from dpexact.model.algebra import gamma, put, split_constant, vector
from dpexact.model.errors import Undecided
from dpexact.model.terms import ONE, Term


def normaliser(shapes: Term, context: Context, unless: str = "") -> Term:
    """`unless` says why a shape that is not positive leaves the answer open."""

    def positive_gamma(inner: Context, shape: Term) -> Term:
        if unless and not inner.decide(shape, POS):
            raise Undecided(unless)
        demand(shape, POS, inner, "an integral diverges")
        return gamma(shape)

    gammas = part_by_part(positive_gamma, [shapes], context)
    if not context.is_on("normaliser"):
        return _by_fubini(shapes, context)
    context.use("normaliser")
    return folded("prod", gammas, context) / gamma(folded("sum", shapes, context))


def _by_fubini(shapes: Term, context: Context) -> Term:
    """With x[j] = (1 - t) y[j] and the last part t, the integral over t is Euler's."""
    context.use("euler_integrals")
    if vectors.length(shapes) is ONE:
        return ONE
    *first, last = shapes.args
    if last.op == "each":
        body, index, low, high = last.args
        if split_constant(high)[0] <= 0 or not context.at_most(low, high):
            return _unevaluated(shapes, context)
        first.append(Term("each", body, index, low, high - 1))
        last = put(body, {index: high})
    rest = vector(first)
    if not context.decide(vectors.length(rest), POS):
        return ONE
    total = folded("sum", rest, context)
    euler = gamma(total) * gamma(last) / gamma(total + last)
    return euler * _by_fubini(rest, context)


def _unevaluated(shapes: Term, context: Context) -> Term:
    """The integral itself, as an atom. It is finite, since every shape is positive."""
    items = []
    for item in shapes.args:
        body, index, inner = context.enter(item) if item.op == "each" else (item, None, context)
        body = expanded(body, inner)
        items.append(body if index is None else bound("each", body, index, *item.ends))
    return Term("normaliser", vector(items))
