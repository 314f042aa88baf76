"""Where a draw from a measure, fixed or random, can be observed."""

from dpexact.derive.context import Context
from dpexact.derive.laws import measures
from dpexact.derive.laws.supports import measure_support
from dpexact.kernel.conditions import Unmet
from dpexact.kernel.facts import NONNEG, POS, is_integer
from dpexact.model.algebra import put, sub
from dpexact.model.errors import Undecided
from dpexact.model.laws import is_discrete, is_process
from dpexact.model.sorts import sort_of
from dpexact.model.terms import ONE, ZERO, Term, walk

IMPOSSIBLE = "it is conditioned on something that cannot happen"


def bottom(measure: Term) -> Term:
    """The fixed measure whose support a random one shares."""
    return (
        bottom(measure.args[1].args[1]) if is_process(measure) and measure.op == "draw" else measure
    )


def _leaves(measure: Term) -> list[Term]:
    nodes = walk(measure, lambda t: t.op in ("add", "mul"))
    found = [t for t in nodes if t.op not in ("add", "mul") and sort_of(t) == "measure"]
    return [leaf for t in found for leaf in (_leaves(bottom(t)) if t.op == "draw" else [t])]


def is_finite(measure: Term) -> bool:
    """Whether a measure lives on countably many fixed points."""
    return all(
        (not leaf.names or is_integer(leaf.args[0]))
        if leaf.op == "delta"
        else leaf.op == "law" and is_discrete(leaf)
        for leaf in _leaves(measure)
    )


def is_at_an_end(value: Term, measure: Term, context: Context) -> bool:
    """Check that a value is in the support of a measure, and tell whether it is at an end."""
    leaves = _leaves(measure)
    if any(leaf.op == "sym" for leaf in leaves):
        raise Undecided("an abstract measure may not have the observed value in its support")
    smooth = [leaf for leaf in leaves if measures.is_nonatomic(leaf, context)]
    for leaf in smooth:
        low, high = measure_support(leaf, context)
        gaps = [sub(value, low.value)] if low else []
        gaps += [sub(high.value, value)] if high else []
        if _has_weight(leaf, measure, context) and all(context.decide(gap, NONNEG) for gap in gaps):
            return not all(context.holds(gap, POS) for gap in gaps)
    if smooth != leaves or measure.names:
        raise Undecided("the observed value may not be in the support of the base")
    raise Unmet(IMPOSSIBLE, ZERO, POS)


def _has_weight(leaf: Term, measure: Term, context: Context) -> bool:
    others = dict.fromkeys(_leaves(measure), ZERO)
    return len(others) == 1 or context.decide(put(measure, others | {leaf: ONE}), POS)
