"""Infinite sums and products."""

from dpexact.derive.calculus import cases, hypergeometric, limits
from dpexact.derive.calculus.draws import apart, as_random, scaled
from dpexact.derive.calculus.gosper import is_rational, term_ratio
from dpexact.derive.context import Context
from dpexact.kernel.facts import NONNEG, Split
from dpexact.kernel.normal import is_zero, normal
from dpexact.kernel.ranges import bound, separated
from dpexact.model.algebra import put
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import INFINITY, ZERO, Term, fresh, walk


def partial(
    op: str, body: Term, index: Term, low: Term, context: Context
) -> tuple[Term, Term, Context]:
    """The sum or product up to a new symbol; that symbol; and the context that it lives in."""
    end = fresh("N", "integer")
    inner = context.between(end, low, INFINITY)
    try:
        value = inner.over_range(op, lambda j, s: s.settle(put(body, {index: j})), low, end)
    except Split as split:
        raise cases.unsettled(split) if end in split.term.free else split from None
    return value, end, inner


def is_open(term: Term, end: Term) -> bool:
    return any(t.op == "sum" and end in t.high.free for t in walk(term))


def infinite_sum(body: Term, index: Term, low: Term, context: Context, inner: Context) -> Term:
    if sort_of(body) == "measure":  # each integral against it is summed, and checked, by itself
        return bound("sum", body, index, low, INFINITY)
    if is_zero(body, inner):
        return ZERO
    outside, inside = separated(body, index, context)
    return scaled(outside, lambda: _series(inside, index, low, context, inner), context)


def _series(body: Term, index: Term, low: Term, context: Context, inner: Context) -> Term:
    value, end, ahead = partial("sum", body, index, low, context)
    if not is_open(value, end):
        try:
            return limits.at_infinity(value, end, ahead)
        except Undecided:
            if not _is_random(body):
                raise
    if not _is_random(body):
        flat = normal(body, inner)
        ratio = term_ratio(flat, index, inner)
        if (
            ratio is not None
            and is_rational(ratio, index)
            and (found := hypergeometric.infinite(flat, ratio, index, low, context)) is not None
        ):
            return found
    _check_convergence(body, index, low, context.without_outcomes())
    return bound("sum", body, index, low, INFINITY)


def _is_random(term: Term) -> bool:
    return any(node.op == "draw" for node in walk(term))


def _check_convergence(body: Term, index: Term, low: Term, context: Context) -> None:
    """A series converges almost surely if the means of its absolute values have a finite sum."""
    context.use("monotonicity")
    inner = context.between(index, low, INFINITY)
    observed = frozenset().union(*[t.names for t in walk(body) if t.op == "draw"])
    body = as_random(body, observed)
    larger = inner.majorant(without_small_factors(body, inner))
    if larger in (body, -body) and not body.names:
        raise Undecided("an infinite sum has no closed form, and may diverge")

    def mean(j: Term, at: Context) -> Term:
        return at.expectation(at.settle(put(larger, {index: j})))

    try:
        context.over_range("sum", mean, low, INFINITY)
    except Undefined:
        raise Undecided("an infinite sum could not be shown to converge") from None


def without_small_factors(body: Term, context: Context) -> Term:
    """Drop the factors between 0 and 1 that take no part in a running product."""
    running = frozenset().union(*[t.names for t in walk(body) if t.op == "prod"])

    def is_small(factor: Term) -> bool:
        unrelated = (
            not factor.names & running if factor.names else factor.op in ("member", "indicator")
        )
        return unrelated and context.holds(factor, NONNEG) and context.holds(1 - factor, NONNEG)

    return apart(body, is_small)[0]


def infinite_product(body: Term, index: Term, low: Term, context: Context) -> Term:
    value, end, ahead = partial("prod", body, index, low, context)
    return limits.at_infinity(value, end, ahead)
