"""The integral of prod x[j]^(a[j] - 1) over the simplex."""

from __future__ import annotations

from dpexact.derive import evaluate, events
from dpexact.derive.rules import is_on, use
from dpexact.kernel import vectors
from dpexact.kernel.defined import demand
from dpexact.kernel.facts import POS
from dpexact.kernel.normal import expanded
from dpexact.kernel.ranges import bound
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, div, gamma, mul, put, split_constant, vector
from dpexact.model.errors import Undecided
from dpexact.model.terms import ONE, Term


def normaliser(shapes: Term, scope: Scope, unless: str = "") -> Term:
    """`unless` says why a shape that is not positive leaves the answer open."""

    def positive_gamma(inner: Scope, shape: Term) -> Term:
        if unless and not inner.decide(shape, POS):
            raise Undecided(unless)
        demand(shape, POS, inner, "an integral diverges")
        return gamma(shape)

    gammas = evaluate.part_by_part(positive_gamma, [shapes], scope)
    if not is_on("normaliser"):
        return _by_fubini(shapes, scope)
    use("normaliser")
    return div(events.folded("prod", gammas, scope), gamma(events.folded("sum", shapes, scope)))


def _by_fubini(shapes: Term, scope: Scope) -> Term:
    """With x[j] = (1 - t) y[j] and the last part t, the integral over t is Euler's."""
    use("euler_integrals")
    if vectors.length(shapes) is ONE:
        return ONE
    *first, last = shapes.args
    if last.op == "each":
        body, index, low, high = last.args
        if split_constant(high)[0] <= 0 or not scope.at_most(low, high):
            return _unevaluated(shapes, scope)
        first.append(Term("each", body, index, low, add(high, -1)))
        last = put(body, {index: high})
    rest = vector(first)
    if not scope.decide(vectors.length(rest), POS):
        return ONE
    total = events.folded("sum", rest, scope)
    euler = div(mul(gamma(total), gamma(last)), gamma(add(total, last)))
    return mul(euler, _by_fubini(rest, scope))


def _unevaluated(shapes: Term, scope: Scope) -> Term:
    """The integral itself, as an atom. It is finite, since every shape is positive."""
    items = []
    for item in shapes.args:
        body, index, inner = scope.enter(item) if item.op == "each" else (item, None, scope)
        body = expanded(body, inner)
        items.append(body if index is None else bound("each", body, index, *item.args[2:]))
    return Term("normaliser", vector(items))
