"""Draws from an array-like, a `.npy` file or a CSV, as one array with a row for each draw."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dpexact.audit.laws import MAX_PARTS, Beta, Dirichlet, DirichletMultinomial, Law
from dpexact.language.tables import MISSING, Table, read_table
from dpexact.model.errors import InputError, Place

_BLOCK_VALUES = 2**17


@dataclass(frozen=True)
class Draws:
    values: np.ndarray
    lines: list[int] | None = None  # of each row, in a text file
    written: list[str] = field(default_factory=list)  # the first cells of a text file

    def where(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"


def blocks(values: np.ndarray) -> Iterator[np.ndarray]:
    """Runs of rows that fit the cache, so that memory does not grow with the draws."""
    step = max(_BLOCK_VALUES // values.shape[1], min(4096, 2**22 // values.shape[1]))
    return (values[start : start + step] for start in range(0, len(values), step))


def load(source: object, law: Law) -> Draws:
    if not isinstance(source, str | PathLike):
        return Draws(_as_rows(_as_numbers(source), law, None))
    file = str(source)
    if Path(file).suffix.lower() in (".npy", ".npz"):
        return Draws(_as_rows(_load_npy(file), law, Place(file)))
    table = read_table(file, columns=_columns_of(law)).without_remarks()
    if not table.columns:
        raise InputError("no column holds numbers; give a number for each part", table.place(0))
    if isinstance(law, DirichletMultinomial) and law.n >= 1000:
        _refuse_thousands_points(table)
    values, lines = _table_values(table)
    written = [cell for column in table.columns[:16] for cell in column[:64]]
    return Draws(_as_rows(values, law, Place(file, lines[0])), lines, written)


def _columns_of(law: Law) -> int | None:
    if isinstance(law, Dirichlet | DirichletMultinomial):
        return len(law.alpha)
    return 1 if isinstance(law, Beta) else None


def _load_npy(file: str) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(file, mode="r")  # never unpickles
    except (ValueError, EOFError, OverflowError):
        message = "this is not one whole array of plain numbers; write it with numpy.save"
        raise InputError(message, Place(file)) from None
    return _as_numbers(np.asarray(array))


def _as_numbers(source: Any) -> np.ndarray:
    if isinstance(source, Iterator):
        source = list(source)
    if np.ma.isMaskedArray(source):
        source = np.ma.filled(source.astype(float), np.nan)
    try:
        array = np.asarray(source)
        if array.dtype.kind in "OUS" and array.ndim:
            array = array.astype(float)
    except (ValueError, TypeError, OverflowError):
        raise InputError(_first_bad_row(source)) from None
    if array.dtype.kind not in "fiub" or not array.ndim:
        raise InputError("the draws are not an array of real numbers; give a row for each draw")
    return array


def _first_bad_row(rows: Any) -> str:
    shape = None
    for index, row in enumerate(rows):
        try:
            values = np.asarray(row, dtype=float)
        except (ValueError, TypeError, OverflowError):
            return f"row {index + 1} holds something that is not a number; mend or delete it"
        if shape not in (None, values.shape):
            return f"row {index + 1} differs in length from row 1; give every draw the same parts"
        shape = values.shape
    return "the draws are not an array of real numbers; give a row for each draw"


def _as_rows(array: np.ndarray, law: Law, place: Place | None) -> np.ndarray:
    """Leading axes, such as chain and draw, are joined."""
    if not array.size:
        raise InputError("there are no draws; give at least one row", place)
    if array.ndim == 1 and not isinstance(law, Beta):
        raise InputError("the draws are one flat list; give a row for each draw", place)
    rows = array.reshape(-1, 1 if array.ndim == 1 else array.shape[-1])
    found, wanted = rows.shape[1], _columns_of(law)
    if wanted not in (None, found):
        mend = "transpose the draws" if len(rows) == wanted else "mend the law or the columns"
        mend = "give the draws as one column" if wanted == 1 else mend
        raise InputError(
            f"the first row has {found} value{'s' * (found > 1)}, and a draw of this "
            f"{type(law).__name__} law has {wanted}; {mend}",
            place,
        )
    if found > MAX_PARTS:
        raise InputError(f"a row has {found:,} values; give at most {MAX_PARTS:,}", place)
    return rows


def _refuse_thousands_points(table: Table) -> None:
    """Among plain whole numbers, 1.250 is likelier a thousand and more than a fraction."""
    if not any(cell.isdigit() for column in table.columns for cell in column):
        return
    for j, column in enumerate(table.columns):
        for row, cell in enumerate(column):
            if "." in cell and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
                message = f"the point in {cell} may mark thousands; save counts without such marks"
                raise InputError(message, table.place(row, j))


def _table_values(table: Table) -> tuple[np.ndarray, list[int]]:
    values = np.column_stack([_column_values(table, j) for j in range(len(table.columns))])
    lines = table.lines
    if _starts_with_default_header(table, values):
        values, lines = values[1:], lines[1:]
    # pandas writes a row of NaN as bare commas, or as "" if there is one column.
    if table.gaps and (table.separator == "," or len(table.columns) == 1):
        values = np.insert(values, np.searchsorted(lines, table.gaps), np.nan, axis=0)
        lines = sorted(lines + table.gaps)
    return values, lines


def _starts_with_default_header(table: Table, values: np.ndarray) -> bool:
    """pandas titles its columns 0, 1, 2, ...; a draw that looks so would come again."""
    titles = [str(j) for j in range(len(table.columns))]
    alike = np.flatnonzero((values == np.arange(len(titles))).all(axis=1))
    rows = (int(i) for i in alike if [column[i] for column in table.columns] == titles)
    return table.header is None and len(values) > 1 and (next(rows, 1), next(rows, 0)) == (0, 0)


def _column_values(table: Table, column: int) -> np.ndarray:
    cells = table.columns[column]
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return np.array([_cell_value(table, row, column) for row in range(len(cells))])


def _cell_value(table: Table, row: int, column: int) -> float:
    cell = table.columns[column][row].lower()
    if not cell or cell in MISSING or cell.startswith(("nan(", "-nan(")):
        return np.nan
    try:
        if "0x" in cell:
            return float.fromhex(cell)
        return float(Fraction(cell) if "/" in cell else cell.replace("d", "e"))
    except (ValueError, ArithmeticError):
        message = f"{table.columns[column][row][:30]!r} is not a number; mend or delete this row"
        raise InputError(message, table.place(row, column)) from None
