"""`dpexact render`: checked documents as one offline page."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from dpexact.cli.options import Json, Timeout
from dpexact.cli.outputs import check_destination

BUNDLED_TITLE = "Breaking the stick: a proof for the Dirichlet process"


def command(
    out: Annotated[Path, Option(metavar="PAGE.html", help="The page to write.")],
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILE...]",
            help="Markdown, notebook or .dp files. [default: the bundled proofs]",
        ),
    ] = None,
    title: Annotated[str, Option(help="A title to stand above the chapters.")] = "",
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Check documents, and set them as one HTML page that works offline."""
    from dpexact.report.extra import require

    require("jinja2", "latex2mathml", "matplotlib")
    from dpexact.cli.proofs import bundled
    from dpexact.cli.running import Printer, judged
    from dpexact.language.documents import read_file
    from dpexact.model.files import write_whole
    from dpexact.report.page import render
    from dpexact.report.summary import failures, tally

    check_destination(out, ".html", ".htm", inputs=files or ())
    documents = [read_file(path) for path in dict.fromkeys(files)] if files else bundled()
    with closing(judged(documents, timeout)) as stream:
        results = list(stream)
    page = render(documents, results, title or ("" if files else BUNDLED_TITLE))
    write_whole(out, page.html.encode(errors="backslashreplace"))  # for a name that is not UTF-8
    for warning in page.warnings:
        echo(f"warning: {warning}", err=True)
    summary = [f"wrote {out}", *failures(results), tally(results)]
    Printer(steps=False, simulate=False, as_json=as_json).finish(results, summary)
