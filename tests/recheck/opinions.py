from fractions import Fraction

from dpexact.language.documents import read_document
from dpexact.model.results import Verdict, Witness
from dpexact.model.terms import num, walk
from dpexact.recheck.verdicts import DEFAULT, second_opinion


def step_of(source):
    return read_document(source, "test.dp").steps[-1]


def opinion(source, verdict=None, effort=DEFAULT):
    """What the second judge alone makes of a verdict on the last step; by default, `proved`."""
    step = step_of(source)
    return second_opinion(step.term, step.assumptions, verdict or Verdict("proved"), effort)


def on_witness(source, sides=(None, None), undefined="", **values):
    """The level for a witness that gives these values to parameters and to variables."""
    step = step_of(source)
    leaves = [node for node in walk(step.term) if node.op in ("sym", "draw")]
    named = {getattr(leaf.args[0], "name", None) or leaf.args[0].text: leaf for leaf in leaves}
    given = {named[name]: num(Fraction(x)) for name, x in values.items()}
    witness = Witness(
        {leaf: x for leaf, x in given.items() if leaf.op == "sym"},
        *[None if side is None else num(Fraction(side)) for side in sides],
        outcome={leaf: x for leaf, x in given.items() if leaf.op == "draw"},
        undefined=undefined,
    )
    verdict = Verdict("refuted", witness=witness)
    return second_opinion(step.term, step.assumptions, verdict, DEFAULT).level
