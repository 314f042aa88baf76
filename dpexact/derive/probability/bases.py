"""Where a draw from a measure, fixed or random, can be observed."""

from dpexact.derive.calculus.expansion import is_measure
from dpexact.derive.context import Context
from dpexact.derive.laws import measures
from dpexact.derive.laws.supports import measure_support
from dpexact.kernel.conditions import Unmet
from dpexact.kernel.facts import NONNEG, POS, gaps_in, is_integer
from dpexact.model.algebra import put
from dpexact.model.errors import Undecided
from dpexact.model.laws import is_discrete
from dpexact.model.terms import ONE, ZERO, Term

IMPOSSIBLE = "it is conditioned on something that cannot happen"


def components(measure: Term) -> list[Term]:
    """The fixed measures whose supports make up that of a measure."""
    if measure.op in ("add", "mul"):
        return [c for part in filter(is_measure, measure.args) for c in components(part)]
    return components(measure.law.measure) if measure.op == "draw" else [measure]


def is_countable(component: Term) -> bool:
    """Whether a component of a measure lives on countably many fixed points."""
    if component.op == "delta":
        return not component.names or is_integer(component.argument)
    return component.op == "law" and is_discrete(component)


def is_at_an_end(value: Term, measure: Term, context: Context) -> bool:
    """Check that a value is in the support of a measure, and tell whether it is at an end."""
    found = components(measure)
    if any(component.op == "sym" for component in found):
        raise Undecided("an abstract measure may not have the observed value in its support")
    smooth = [component for component in found if measures.is_nonatomic(component, context)]
    others = dict.fromkeys(found, ZERO)
    for component in smooth:
        gaps = gaps_in(value, measure_support(component, context))
        weight = ONE if len(others) == 1 else put(measure, others | {component: ONE})
        if context.decide(weight, POS) and all(context.decide(gap, NONNEG) for gap in gaps):
            return not all(context.holds(gap, POS) for gap in gaps)
    if smooth != found or measure.names:
        raise Undecided("the observed value may not be in the support of the base")
    raise Unmet(IMPOSSIBLE, ZERO, POS)


def fixed_base(measure: Term) -> Term:
    """The measure under a random one, which has its support."""
    return fixed_base(measure.law.measure) if measure.op == "draw" else measure
