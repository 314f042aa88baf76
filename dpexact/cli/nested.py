"""`dpexact nested`: the posterior of a nested Dirichlet process from a table of counts."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

from typer import Argument, Option

_QUIET_SECONDS = 1


def command(
    counts: Annotated[
        str, Argument(help="A row for each coin, a column for each outcome; - is standard input.")
    ],
    concentration: Annotated[str, Option(help="Of the process that the rows come from.")] = "1",
    base: Annotated[
        str | None,
        Option(help="Dirichlet parameters, such as 1/2,1/2, or one for all. [default: 1/outcomes]"),
    ] = None,
    digits: Annotated[
        int | None, Option(help="Significant digits. [default: 10; in JSON, up to 17]")
    ] = None,
    exact: Annotated[bool, Option("--exact", help="Give fractions, however long.")] = False,
    budget: Annotated[str, Option(help="Refuse a job estimated at more seconds.")] = "120",
    header: Annotated[
        bool | None, Option(help="Whether a first row of numbers titles the columns.")
    ] = None,
    row_names: Annotated[
        bool | None, Option(help="Whether a first column of numbers names the rows.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """The posterior of a nested Dirichlet process, from a table of counts."""
    from dpexact.reference.nested import base_shapes, nested, output, read_counts, routes

    shapes = base_shapes(base)
    table = read_counts(counts, outcomes=len(shapes), header=header, row_names=row_names)
    wanted = routes.DEFAULT_DIGITS if digits is None else digits
    with _progress_bar() as progress:
        posterior = nested(
            table,
            concentration=concentration,
            base=base,
            digits=wanted,
            exact=exact,
            budget=budget,
            progress=progress,
        )
    if as_json:
        print(output.as_json(posterior, digits or output.FLOAT_DIGITS))
    else:
        print(output.as_text(posterior, wanted, exact))


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    """A bar on a terminal's standard error, once a run has proved long."""
    due, move = time.monotonic() + _QUIET_SECONDS, None

    def progress(share: float) -> None:
        nonlocal move
        if move is None and time.monotonic() > due and sys.stderr.isatty():
            move = _open_bar(stack)
        if move:
            move(share)

    with ExitStack() as stack:
        yield progress


def _open_bar(stack: ExitStack) -> Callable[[float], None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
    task = bar.add_task("summing over partitions", total=1)
    return lambda share: bar.update(task, completed=share)
