"""`dpexact render`: checked documents as one offline page."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from dpexact.cli.options import Json, Timeout
from dpexact.model.errors import InputError, Place

BUNDLED_TITLE = "Why stick-breaking gives the Dirichlet process"


def command(
    out: Annotated[Path, Option(metavar="PAGE.html", help="The page to write.")],
    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE...]", help="Markdown or .dp files. [default: the bundled proofs]"),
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
    from dpexact.report.terminal import printable

    _check_destination(out)
    documents = [read_file(path) for path in dict.fromkeys(files)] if files else bundled()
    with closing(judged(documents, timeout)) as stream:
        results = list(stream)
    page = render(documents, results, title or ("" if files else BUNDLED_TITLE))
    write_whole(out, page.html)
    for warning in page.warnings:
        echo(f"warning: {printable(warning)}", err=True)
    summary = [f"wrote {out}", *failures(results), tally(results)]
    Printer(steps=False, simulate=False, as_json=as_json).finish(results, summary)


def _check_destination(out: Path) -> None:
    """Before any work; and a slip such as `--out notes.md` must not cost anyone their notes."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError("the page is HTML; give --out a name that ends in .html", Place(str(out)))
    if not out.parent.is_dir():
        raise InputError(f"there is no folder {out.parent}; make it first", Place(str(out)))
