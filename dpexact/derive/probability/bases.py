"""Where a draw from a measure, fixed or random, can be observed."""

from dpexact.derive.context import Context
from dpexact.derive.laws import measures
from dpexact.derive.laws.supports import measure_support
from dpexact.kernel.conditions import Unmet
from dpexact.kernel.facts import NONNEG, POS, is_integer
from dpexact.model.algebra import put
from dpexact.model.errors import Undecided
from dpexact.model.laws import is_discrete, is_process
from dpexact.model.sorts import sort_of
from dpexact.model.terms import ONE, ZERO, Term, walk

IMPOSSIBLE = "it is conditioned on something that cannot happen"


def bottom(measure: Term) -> Term:
    """The fixed measure whose support a random one shares."""
    return bottom(measure.law.measure) if is_process(measure) and measure.op == "draw" else measure


def _components(measure: Term) -> list[Term]:
    nodes = walk(measure, lambda t: t.op in ("add", "mul"))
    found = [t for t in nodes if t.op not in ("add", "mul") and sort_of(t) == "measure"]
    return [
        component
        for t in found
        for component in (_components(bottom(t)) if t.op == "draw" else [t])
    ]


def is_finite(measure: Term) -> bool:
    """Whether a measure lives on countably many fixed points."""
    return all(
        (not component.names or is_integer(component.argument))
        if component.op == "delta"
        else component.op == "law" and is_discrete(component)
        for component in _components(measure)
    )


def is_at_an_end(value: Term, measure: Term, context: Context) -> bool:
    """Check that a value is in the support of a measure, and tell whether it is at an end."""
    components = _components(measure)
    if any(component.op == "sym" for component in components):
        raise Undecided("an abstract measure may not have the observed value in its support")
    smooth = [component for component in components if measures.is_nonatomic(component, context)]
    for component in smooth:
        low, high = measure_support(component, context)
        gaps = [value - low.value] if low else []
        gaps += [high.value - value] if high else []
        if _has_weight(component, measure, context) and all(
            context.decide(gap, NONNEG) for gap in gaps
        ):
            return not all(context.holds(gap, POS) for gap in gaps)
    if smooth != components or measure.names:
        raise Undecided("the observed value may not be in the support of the base")
    raise Unmet(IMPOSSIBLE, ZERO, POS)


def _has_weight(component: Term, measure: Term, context: Context) -> bool:
    others = dict.fromkeys(_components(measure), ZERO)
    return len(others) == 1 or context.decide(put(measure, others | {component: ONE}), POS)
