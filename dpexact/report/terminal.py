"""Results as lines of plain text."""

import re
from collections.abc import Callable, Iterator

from dpexact.model.results import Result
from dpexact.report import wording
from dpexact.report.wording import spell

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def result_lines(
    result: Result, steps: bool = False, paint: Callable[[str], str] = str
) -> Iterator[str]:
    """A heading, then the explanation. `paint` may colour the status."""
    step, verdict = result.step, result.verdict
    label = f"{step.label}: " if step.label else ""
    expected = "  (as stated)" if step.kind == "refute" and verdict.status == "refuted" else ""
    place, statement = f"{step.place.file}:{step.place.line}", " ".join(step.text.split())
    yield f"{printable(place)}  {paint(verdict.status)}  {printable(label + statement)}{expected}"
    yield from (f"  {spell(sentence)}" for sentence in wording.explain_result(result))
    if steps:
        yield from (f"    {spell(sentence)}" for sentence in wording.derivation(verdict))


def answer_lines(result: Result) -> Iterator[str]:
    """What `show` found, with no heading."""
    yield from map(spell, wording.cases(result.verdict.pieces))
    yield from map(spell, wording.approximation(result.verdict.pieces))


def printable(words: str) -> str:
    """Users' text, with the characters that would command a terminal written out."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], words)
