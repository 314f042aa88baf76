"""The options of the commands that read a table."""

from typing import Annotated

from typer import Option

Columns = Annotated[
    str | None,
    Option(help="The columns to read: titles, a stem (theta for theta.1), or positions (2-4,6)."),
]
Rows = Annotated[
    str | None, Option(help="The rows to read, counted from the first row of data (1-8,10-).")
]
