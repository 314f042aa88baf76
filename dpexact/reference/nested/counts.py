"""A table of counts, from a file or from Python: a row a coin, a column an outcome."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from dpexact.language.tables import Table, read_table
from dpexact.model.errors import InputError, Place, Undecided
from dpexact.reference.nested import layout
from dpexact.reference.nested.problem import Row

MAX_ROWS = 2000
MAX_CELLS = 10**6
MAX_COUNT = 10**9

_THOUSANDS = re.compile(r"[1-9]\d{0,2}([, ']\d{3})+")
_POINT_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Counts:
    """Whole, non-negative counts, with a name for each row and for each outcome."""

    rows: tuple[Row, ...]
    names: tuple[str, ...]
    outcomes: tuple[str, ...]


def read_counts(
    path: str | Path,
    *,
    outcomes: int | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
) -> Counts:
    """Read a file, or standard input for `-`.

    `header` and `row_names` say whether a first row or column of numbers holds labels. So does
    the number of `outcomes`, for the column. Unsaid, a case that could go either way is an error.
    """
    table = read_table(path, header=bool(header))
    if header is None and layout.starts_with_titles(table):
        table = layout.with_header(table)
    _check_size(len(table.lines), len(table.columns))
    if row_names is None:
        row_names = layout.starts_with_names(table, outcomes)
    table = layout.with_row_names(table) if row_names else layout.without_row_names(table)
    table = table.without_remarks()
    _check_width(len(table.columns), Place(table.file))
    rows = _read_cells(table)
    kept = layout.outcome_columns(table, rows)
    titles = table.header and [table.header[k] for k in kept]
    return _labelled([tuple(row[k] for k in kept) for row in rows], table.names, titles)


def as_counts(source: Any, outcomes: int | None = None) -> Counts:
    """From a path, a sequence or array of rows, a mapping of names to rows, or a data frame."""
    if isinstance(source, Counts):
        return source
    if isinstance(source, str | Path):
        return read_counts(source, outcomes=outcomes)
    names = titles = None
    if isinstance(source, Mapping):
        source, names = source.values(), source.keys()
    elif hasattr(source, "to_numpy") and hasattr(source, "columns"):
        source, names, titles = source.to_numpy(), getattr(source, "index", None), source.columns
    rows = [_cells(row, f"counts[{i}]") for i, row in enumerate(_cells(source, "counts"))]
    if not rows:
        raise InputError("counts has no rows; give a row of counts for each coin")
    _check_size(len(rows), len(rows[0]))
    whole = [_python_row(row, i, len(rows[0])) for i, row in enumerate(rows)]
    _check_width(len(rows[0]), None)
    return _labelled(whole, names, titles)


def _cells(source: Any, name: str) -> list[Any]:
    if isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping | set):
        with suppress(TypeError):
            return list(source)
    raise InputError(f"{name} is {source!r:.40}, not a list; give rows such as [[4, 1], [3, 2]]")


def _python_row(cells: list[Any], i: int, width: int) -> Row:
    if len(cells) != width:
        raise InputError(
            f"counts[{i}] has length {len(cells)} and counts[0] has length {width}; "
            "give each row a count for every outcome"
        )
    return tuple(_count(str(cell), f"counts[{i}][{k}]", None) for k, cell in enumerate(cells))


def _read_cells(table: Table) -> list[Row]:
    _check_marks(table)
    return [
        tuple(
            _count(cell, _cell_name(table, i, k), table.place(i, k)) for k, cell in enumerate(row)
        )
        for i, row in enumerate(table.rows)
    ]


def _cell_name(table: Table, i: int, k: int) -> str:
    row = repr(table.names[i]) if table.names else i + 1
    column = repr(table.header[k]) if table.header and table.header[k] else table.positions[k]
    return f"the count in row {row}, column {column}"


def _check_marks(table: Table) -> None:
    """1.000 among plain integers may be a thousand, and 4,000 among its like may be four."""
    cells = [(i, k, cell) for k, cells in enumerate(table.columns) for i, cell in enumerate(cells)]
    plain = any(cell.isdigit() for _, _, cell in cells)
    padded = all(cell.endswith(",000") for _, _, cell in cells)
    for i, k, cell in cells:
        if padded or (plain and _POINT_THOUSANDS.fullmatch(cell)):
            raise InputError(
                f"{_cell_name(table, i, k)} is {cell}, whose mark may set off thousands or "
                "decimals; write counts as plain whole numbers",
                table.place(i, k),
            )


def _count(cell: str, name: str, place: Place | None) -> int:
    number = _decimal(cell)
    if number is None:
        fault = f"{cell[:40]!r}, not a count" if cell else "empty"
        raise InputError(f"{name} is {fault}; write a whole number, or 0 for none", place)
    for is_faulty, fault in (
        (number < 0, "is negative; give how often the outcome was seen"),
        (number > MAX_COUNT, f"is over the limit of {MAX_COUNT:,}; check the value"),
        (number != number.to_integral_value(), "is fractional; give counts, not shares"),
    ):
        if is_faulty:
            raise InputError(f"{name} is {cell[:40]}, which {fault}", place)
    return int(number)


def _decimal(cell: str) -> Decimal | None:
    try:
        number = Decimal(re.sub(r"\D", "", cell) if _THOUSANDS.fullmatch(cell) else cell)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise Undecided(
            f"the table has {rows:,} rows of {columns:,} counts, and "
            f"the limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells; give a smaller table"
        )


def _labelled(rows: list[Row], names: Iterable[Any] | None, titles: Iterable[Any] | None) -> Counts:
    return Counts(
        tuple(rows), _labels(names, len(rows), "row"), _labels(titles, len(rows[0]), "outcome")
    )


def _labels(given: Iterable[Any] | None, count: int, noun: str) -> tuple[str, ...]:
    labels = [""] * count if given is None else given
    return tuple(str(label) or f"{noun} {n}" for n, label in enumerate(labels, 1))


def _check_width(columns: int, place: Place | None) -> None:
    if columns < 2:
        raise InputError(
            "the table has fewer than two columns of counts; give a column for each outcome, "
            "such as heads and tails",
            place,
        )
