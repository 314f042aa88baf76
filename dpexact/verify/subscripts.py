"""The normal form writes a range through longer ones, whose members an answer must not name."""

from collections.abc import Iterator

from dpexact.derive.context import Context
from dpexact.kernel.ranges import subscripts
from dpexact.kernel.vectors import length
from dpexact.model.terms import INFINITY, ONE, Term, walk

_RANGES = ("sum", "prod", "each")


def names_only_members(answer: Term, question: Term, context: Context) -> bool:
    """Whether each index in an answer lies in its vector, or in its family's declared range."""
    guards = [(use, at) for use, at in subscripts(question) if at.op == "within"]
    declared = {use.args[0]: at.ends for use, at in guards if use.op != "part"}
    for use, inner in _uses(answer, context):
        if use.op == "part" and use.draw.law.op == "law":
            low, high = ONE, length(use.draw.law.weights)
        elif (ends := declared.get(use.args[0])) and all(e.free <= question.free for e in ends):
            low, high = (end if end is INFINITY else context.evaluate(end) for end in ends)
        else:
            continue
        if not (inner.at_most(low, use.args[-1]) and inner.at_most(use.args[-1], high)):
            return False
    return True


def _uses(term: Term, context: Context) -> Iterator[tuple[Term, Context]]:
    for node in walk(term, lambda t: t.op not in (*_RANGES, "draw")):
        if node.op in _RANGES:
            yield from _uses(*context.enter(node)[::2])
        elif node.op in ("member", "part") or node.op == "draw" and node.indices:
            yield node, context
