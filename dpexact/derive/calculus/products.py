"""Closed forms of products."""

from dpexact.derive.calculus import series
from dpexact.derive.context import Context
from dpexact.kernel.facts import NIL, POS, is_integer
from dpexact.kernel.normal import linear_in, normal
from dpexact.kernel.ranges import bound
from dpexact.model.algebra import base_and_exponent, div, factors, mul, power, put
from dpexact.model.terms import INFINITY, ONE, Term


def product(
    body: Term, index: Term, low: Term, high: Term, context: Context, inner: Context
) -> Term:
    """The product over a range that is not empty; `inner` is the context with the index in it."""
    if high is INFINITY:
        return series.infinite_product(body, index, low, context)
    if not body.names:
        body = normal(body, inner)
    closed, left = [], []
    for factor in factors(body):
        value = _of_factor(factor, index, low, high, context, inner)
        closed.append(value or ONE)
        left.append(ONE if value else factor)
    rest = mul(*left)
    return mul(*closed, ONE if rest is ONE else bound("prod", rest, index, low, high))


def _of_factor(
    factor: Term, index: Term, low: Term, high: Term, context: Context, inner: Context
) -> Term | None:
    base, exponent = base_and_exponent(factor)
    count = high - low + 1
    if index not in base.free:

        def at(j: Term, where: Context) -> Term:
            return where.settle(put(exponent, {index: j}))

        return base ** context.over_range("sum", at, low, high)
    if index in exponent.free or base.names or base.op not in ("add", "sym"):
        return None
    line = linear_in(base, index, inner)
    if line is None or not (is_integer(exponent) or inner.holds(base, POS)):
        return None
    if context.decide(line[1], NIL):
        return power(line[0], mul(exponent, count))
    # prod (c + d j) = d^count rising(c/d + low, count)
    whole = line[1] ** count * Term("rising", div(*line) + low, count)
    return whole**exponent
