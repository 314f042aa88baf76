"""Verdicts as one LaTeX table, which a notebook typesets."""

from collections.abc import Iterable, Iterator

from dpexact.model.results import Result
from dpexact.model.spelling import with_decimals
from dpexact.report import wording
from dpexact.report.latex import latex, words


def typeset(results: Iterable[Result], closing: str = "", arrange: bool = False) -> str:
    rows = [row for result in results for row in _rows(result, arrange)]
    rows += [f"& {words(closing)}"] * bool(closing)
    return r"$\displaystyle \begin{array}{ll} " + r" \\ ".join(rows) + r" \end{array}$"


def _rows(result: Result, arrange: bool) -> Iterator[str]:
    step = result.step
    label = words(f"{step.label}: ") if step.label else ""
    term = step.term and with_decimals(step.term, step.text)
    statement = words(step.text) if term is None else latex(term, arrange)
    yield rf"\textbf{{{result.verdict.status}}} & {label}\displaystyle {statement}"
    for sentence in wording.explain_result(result):
        yield "& " + wording.spell(sentence, lambda *formula: f"{{{latex(*formula)}}}", words)
