"""A verdict of the engine's stands only if the second judge does not contradict it."""

from collections.abc import Sequence
from dataclasses import replace

from dpexact.model.results import Verdict
from dpexact.model.terms import Term
from dpexact.recheck import verdicts


def agreed(
    statement: Term, assumptions: Sequence[Term], verdict: Verdict, thorough: bool = False
) -> Verdict:
    if verdict.status not in ("proved", "refuted", "shown"):
        return verdict
    effort = verdicts.THOROUGH if thorough else verdicts.DEFAULT
    recheck = verdicts.recheck(statement, assumptions, verdict, effort)
    if recheck.level != "disagrees":
        return replace(verdict, recheck=replace(recheck, is_reported=thorough))
    said = "found a closed form" if verdict.status == "shown" else f"said {verdict.status}"
    reason = (
        "the two judges disagree, which is a fault of ours and not of your statement; please "
        f"report it. The engine {said}, but the second judge finds that {recheck.note}"
    )
    return Verdict("undecided", reason, recheck=recheck)
