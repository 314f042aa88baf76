"""`dpexact prove`: check the bundled proofs."""

from contextlib import closing
from typing import Annotated

from typer import Argument

from dpexact.cli.options import Json, Recheck, Simulate, Steps, Timeout


def command(
    name: Annotated[
        str | None, Argument(help="Part of a chapter's name or of a label. [default: all]")
    ] = None,
    steps: Steps = False,
    simulate: Simulate = False,
    recheck: Recheck = False,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Check the bundled proofs, and say what each theorem rests on."""
    from dpexact.cli import proofs
    from dpexact.cli.running import Printer, judged
    from dpexact.report.summary import failures, headlines, tally

    documents = proofs.bundled()
    chosen = proofs.select(documents, name or "")
    printer = Printer(steps, simulate, as_json)
    with closing(judged(proofs.needed_for(chosen, documents), timeout, recheck)) as stream:
        results = printer.results(r for r in stream if r.step in chosen or r.outcome != "as stated")
    counts = tally(results, always=("proved", "argued", "cited"))
    printer.finish(results, [*failures(results), counts, *headlines(results)])
