"""What a student is told of a wrong answer, which does not give the right one away."""

from decimal import Decimal

from dpexact.model.results import Witness
from dpexact.model.spelling import with_decimals
from dpexact.report import wording
from dpexact.report.wording import Sentence, Typed
from dpexact.verify.exercises import Attempt


def objection(tried: Attempt, tell_values: bool) -> Sentence:
    """The counterexample with no closed forms, and without `tell_values` with no values either."""
    assert tried.fault is not None
    verdict = tried.fault.verdict
    witness, link = verdict.witness, wording.failing_link(verdict, tried.fault.step.term)
    if witness is None or link is None:
        return ("it makes a statement true that should be false",)
    typed = Typed(with_decimals(link, tried.fault.step.text))
    failing = (typed, " fails: ") if verdict.link or len(tried.results) > 1 else ()
    if tell_values or witness.undefined:
        return *failing, *wording.counterexample(witness, link)
    left, right = wording.compared(witness, link)
    order = _order(witness)
    difference = (*left, f" is {order} than ", *right) if order else ("it is false",)
    return *failing, *wording.joined(filter(None, [wording.whereabouts(witness), difference]), " ")


def _order(witness: Witness) -> str:
    left, right = wording.decimal_of(witness.left), wording.decimal_of(witness.right)
    if left is None or right is None or Decimal(left) == Decimal(right):
        return ""
    return "greater" if Decimal(left) > Decimal(right) else "less"
