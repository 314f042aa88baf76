"""Judge documents and print the results, for `prove`, `check` and `eval`."""

import json
import os
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import typer

from dpexact.model.results import Result
from dpexact.model.statements import Document
from dpexact.report import records, summary, terminal

_COLOURS = {"as stated": "green", "otherwise": "red", "undecided": "yellow"}


def judged(
    documents: Sequence[Document], timeout: float | None, recheck: bool = False
) -> Generator[Result, None, None]:
    from dpexact.verify.judge import judge_step
    from dpexact.verify.run import check_documents

    judge = partial(judge_step, thorough=recheck)
    if timeout is None:
        yield from check_documents(documents, judge)
        return
    from dpexact.cli.worker import TimedJudge

    steps = [step for document in documents for step in document.steps]
    with TimedJudge(judge, steps, timeout) as timed:
        yield from check_documents(documents, timed)


@dataclass(frozen=True)
class Printer:
    """Prints text as results come, or JSON once they are all in."""

    steps: bool
    simulate: bool
    as_json: bool

    def results(self, results: Iterable[Result]) -> list[Result]:
        seen = []
        for result in results:
            seen.append(result)
            if not self.as_json:
                print(*self.lines(result), sep="\n", flush=True)
        return seen

    def finish(self, results: Sequence[Result], closing: Sequence[str] = ()) -> NoReturn:
        status = summary.exit_status(results)
        if self.as_json:
            data = {"ok": status == 0, "results": [self.record(result) for result in results]}
            print(json.dumps(data, indent=2))
        elif closing:
            print("", *map(terminal.printable, closing), sep="\n")
        raise typer.Exit(status)

    def lines(self, result: Result) -> Iterator[str]:
        yield from terminal.result_lines(result, self.steps, lambda word: _painted(word, result))
        yield from (f"  {line}" for line in self.simulation_lines(result))

    def record(self, result: Result) -> dict[str, Any]:
        fields = records.record(result, self.steps)
        if self.simulate:
            from dpexact.report import simulation

            fields["simulation"] = simulation.record(result)
        return fields

    def simulation_lines(self, result: Result) -> Iterable[str]:
        if not self.simulate:
            return ()
        from dpexact.report import simulation

        return simulation.lines(result)


def _painted(status: str, result: Result) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR")
    if plain or status in ("shown", "cited", "argued"):
        return status
    return typer.style(status, fg=_COLOURS[result.outcome])
