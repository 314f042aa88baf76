"""Expansions of a Dirichlet process by several sticks, which are folded one stick at a time."""

from functools import cache

from dpexact.derive.context import Context
from dpexact.derive.probability import equality
from dpexact.language.documents import read_document
from dpexact.model.sorts import sort_of
from dpexact.model.terms import Term, walk
from dpexact.verify.lemmas import Lemma

_ONE_STICK = """let M > 0; measure F0
u ~ Beta(1, M); theta ~ F0; G ~ DP(M, F0)
claim u delta(theta) + (1 - u) G ~ DP(M, F0)"""


@cache
def _one_stick() -> Term | None:
    return read_document(_ONE_STICK, "one stick", markdown=False).steps[0].term


def helpful_lemmas(goal: Term, context: Context) -> list[Lemma]:
    """The identity for one stick, proved here and now, if the goal has several."""
    if goal.op not in ("follows", "same_law") or sort_of(goal.subject) != "measure":
        return []
    objects = equality.operands(goal)[0]
    atoms = [t for x in objects for t in walk(x, lambda t: t.op != "draw") if t.op == "delta"]
    if len(atoms) < 2 and all(atom.free <= goal.free for atom in atoms):
        return []
    statement = _one_stick()
    with context.step("aside"):
        return (
            [Lemma(statement)]
            if statement and equality.holds(statement, context.with_facts())
            else []
        )
