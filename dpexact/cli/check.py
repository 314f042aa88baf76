"""`dpexact check`: judge the steps of documents."""

from contextlib import closing
from typing import Annotated

from typer import Argument

from dpexact.cli.options import Json, Simulate, Steps, Timeout


def command(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Markdown or .dp files; - is standard input.")
    ],
    steps: Steps = False,
    simulate: Simulate = False,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Prove or refute each claim in your documents."""
    from dpexact.cli.running import Printer, judged
    from dpexact.language.documents import read_file
    from dpexact.report.summary import failures, tally

    documents = [read_file(path) for path in dict.fromkeys(files)]
    printer = Printer(steps, simulate, as_json)
    with closing(judged(documents, timeout)) as stream:
        results = printer.results(stream)
    printer.finish(results, [*failures(results), tally(results)])
