"""Where the header and the data stand, told from the first rows."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

from dpexact.model.errors import InputError, Place
from dpexact.tables import cells as looks
from dpexact.tables.table import Table, filled, is_total
from dpexact.tables.text import MAX_SIZE, Row, Text


@contextmanager
def open_table(
    path: Any, header: bool | None = None, *, single: bool = False, ask: bool = True
) -> Iterator[Table]:
    """A file, or standard input for `-`, read as far as its first rows.

    `header` says whether a doubtful first row holds titles; unsaid, the doubt is an error. Without
    `ask` it is settled, for tables in which no one row matters. `single` expects one column.
    """
    with ExitStack() as stack:
        if str(path) == "-":
            stream = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig")
            stack.callback(stream.detach)
        elif Path(path).stat().st_size > MAX_SIZE:
            raise InputError("the table is over 1 GB; save fewer rows", Place(str(path)))
        else:
            stream = stack.enter_context(open(path, encoding="utf-8-sig"))
        yield _lay_out(Text(stream, str(path), single, ask), header, ask)


def _lay_out(text: Text, header: bool | None, ask: bool) -> Table:
    longest = max(map(len, text.top), default=0)
    head = list(islice(text.rows(text.lines), max(12, min(1000, 10**5 // (longest + 1)))))
    first, width = _extent(head, text.file)
    data = [head[first], *(row for row in head[first + 1 :] if _is_data(row.cells))]
    titles = _header(head[:first], data, width, text, header, ask)
    start = next((row.line for row in data if row != titles), data[0].line)
    titles = titles or _commented_titles(text, start, width)
    top = titles.line if titles else start
    body = [row for row in head if row.line >= start or (row.line > top and not any(row.cells))]
    captions = [row for row in head if row.line < start and any(row.cells) and row != titles]
    text.skipped["above the table"] = [row.line for row in captions]
    names = [""] * (len(titles.cells) == width - 1) + titles.cells if titles else []
    width = max(width, min(filled(names), len(data[-1].cells)))
    return Table((names + [""] * width)[:width], body, text, titles and titles.line)


def _extent(head: list[Row], file: str) -> tuple[int, int]:
    """The first row of numbers, and their width. Narrow rows above a header are not the data."""
    if not (data := {i: row.cells for i, row in enumerate(head) if _is_data(row.cells)}):
        fault = "no row of numbers follows this row" if head else "the file is empty"
        raise InputError(f"{fault}; add the data", Place(file, head[0].line if head else 1))
    usual = mode(map(len, reversed(data.values())))
    width = max(filled(cells) for cells in data.values() if len(cells) == usual)
    first = next(i for i, cells in data.items() if filled(cells) >= width)
    if width == 1 and first > 1 and re.search(r"\d[.,]\d", head[first - 1].source):
        first -= 1  # a spoilt number below the title, such as `about 0.3`
    while first - 1 in data:
        first -= 1
    return first, width


def _is_data(cells: list[str]) -> bool:
    """It holds a number, or nothing but marks of missing ones after its name."""
    marks = [cell for cell in cells[len(cells) > 1 :] if cell]
    return any(map(looks.is_number, cells)) or bool(marks and not any(map(looks.is_word, marks)))


def _header(
    above: list[Row], data: list[Row], width: int, text: Text, header: bool | None, ask: bool
) -> Row | None:
    """The fullest row of words, or else the first row of numbers. One sign asks, two settle."""

    def words(row: Row) -> int:
        apart = not "".join(text.top[row.line : row.line + 1] or "?").strip()
        if (text.separator == " " or width == 1) and (apart or len(row.cells) > width > 1):
            return 0  # a caption
        fits = filled(row.cells) >= min(width, max(width - 1, 2))
        return fits * len({cell for cell in row.cells if any(map(str.isalnum, cell))})

    worded = max(filter(words, reversed(above)), key=words, default=None)
    if worded and len(worded.cells) == width - 1:
        signs, row, worded = _signs_of_short(worded, data), worded, None
    elif worded and words(worded) - bool(worded.cells[0]) >= width - 1:
        return worded
    else:
        row, signs = data[0], _signs_of_numbers(data[0], data[1:], text, ask)
    if signs == 1 and ask and header is None:
        message = f"the row {row.source!r:.60} may or may not title the columns"
        raise InputError(f"{message}; say --header or --no-header", Place(text.file, row.line))
    return row if (signs == 2 if header is None else header) else worded


def _commented_titles(text: Text, start: int, width: int) -> Row | None:
    """`numpy.savetxt` writes the header as a comment."""
    if start - 1 in text.skipped["comment"][:200] and start < 200 and text.separator != " ":
        cells = text.cells(iter([text.top[start - 2].removeprefix("# ")]))
        if len(cells) == width > 1 and all(map(looks.is_word, cells)):
            text.skipped["comment"].remove(start - 1)
            return Row(start - 1, cells)
    return None


def _signs_of_short(row: Row, rest: list[Row]) -> int:
    """A line that is one cell short is a header over row names, or a caption."""
    names = [other.cells[0] for other in rest]
    if any(map(looks.is_word, names)):
        return 2
    if not all(map(str.isdecimal, names)) or len(set(names)) < len(names):
        return 0
    by_a_program = row.source.startswith(('"', " ")) or "\t" in row.source
    return 2 if by_a_program or looks.steps(names) == {1} else 1


def _signs_of_numbers(row: Row, rest: list[Row], text: Text, ask: bool) -> int:
    """That a first row such as `0,1` or `cyl,4,6,8` titles the columns."""
    cells = [cell.removesuffix(".0") if ask else cell for cell in row.cells[: filled(row.cells)]]
    numbers = list(filter(looks.is_number, cells))
    if not (rest and numbers and all(map(str.isdecimal, numbers))):
        return 0
    corner, steps = cells[0], looks.steps(numbers)
    ordered = bool(steps) or len(numbers) == 1
    if [r.source.count('"') >= 2 * len(r.cells) for r in (row, rest[0])] == [True, False]:
        return 2
    if len(row.cells) == len(rest[0].cells) - 1:
        return ordered and _signs_of_short(row, rest)
    below = [r.cells for r in rest if r.cells[len(cells) - 1 :] and not is_total(r)] or [cells]
    names, *_ = columns = list(zip(*below, strict=False))
    pairs = list(zip(cells, columns, strict=False))
    words = [cell for cell, under in pairs if looks.is_word(cell) and "".join(under).isdecimal()]
    named, distinct = looks.titles_names(corner), len(set(names)) == len(names)
    apart = looks.is_series(names) and not looks.is_series([corner, *names])
    stub = [len(line.split()) for line in text.top[row.line : row.line + 1]] == [1]  # as printed
    over_names = (
        (not corner and distinct)
        or (corner in words and (looks.steps(names) or (named and distinct)))
        or (named and apart and steps == {1})
        or (stub and rest[0].line > row.line + 1)
    )
    indexed = not corner and looks.steps(names)
    if (ordered and over_names) or indexed or any(map(looks.titles_totals, words)):
        return 2
    rows = list(zip(*(under for cell, under in pairs if cell.isdecimal()), strict=True))
    total, *totals = (sum(map(looks.as_count, cells)) for cells in [numbers, *rows])
    odd = len(rows) > 2 and max(totals) - min(totals) < 0.02 < abs(total - totals[0])
    if not ask:  # pandas' 0,1,2, unless it comes again as a draw, or starts an index
        labels = ordered and steps <= {1} and (numbers[0] == "0" or (steps and odd))
        is_draw = tuple(numbers) in rows or (rows[1:] and looks.steps([corner, *names]) == {1})
        return 2 if labels and not is_draw else 0
    falls = looks.steps(numbers[::-1])
    years = total > 8 * max(totals) and len(numbers[0]) == 4
    far = years or (len(rows) > 1 and 20 * total < min(totals))
    even = len(steps) == 1 and (len(numbers) > 2 or numbers[0] == "0" and steps == {1})
    scale = even or (falls == {1} and len(numbers) > 3) or ((steps or falls) and far)
    titled = words or not corner or (apart and (named or steps)) or (named and steps == {1})
    return bool(scale or titled or (steps and odd))
