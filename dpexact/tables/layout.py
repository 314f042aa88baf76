"""Where the header and the data stand, told from the first rows."""

import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path

from dpexact.model.errors import InputError, Place
from dpexact.tables import cells as looks
from dpexact.tables.table import Table, filled
from dpexact.tables.text import MAX_SIZE, Row, Text


@contextmanager
def open_table(
    path: str | PathLike[str], header: bool | None = None, *, single: bool = False, ask: bool = True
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
    head = list(islice(text.rows(text.lines), max(12, min(1000, 10**6 // (longest + 1)))))
    rows = [row for row in head if any(row.cells)]
    if not rows:
        raise InputError("the file is empty; it needs a row of numbers", Place(text.file, 1))
    first, width = _extent(rows)
    data = [row for row in rows[first:] if _is_data(row.cells)]
    fitting = [row for row in rows[:first] if _could_title(row, width, text)]
    titles = max(reversed(fitting), key=lambda row: len(_worded(row.cells)), default=None)
    if data and (titles is None or len(_worded(titles.cells[1:])) < width - 2):
        if _settled(_titles_of_numbers(data, rows[first + 1 :], ask), header, data[0], text):
            titles = data.pop(0)
    elif titles and len(titles.cells) == width - 1:
        titles = titles if _settled(_lacks_corner(titles, data), header, titles, text) else None
    if not data:
        message = "no row of numbers follows this row; add the data"
        raise InputError(message, Place(text.file, rows[0].line))
    start = data[0].line if titles is rows[first] else rows[first].line
    text.skipped["above the table"].extend(r.line for r in rows if r.line < start and r != titles)
    after = titles.line if titles else start
    body = [row for row in head if row.line >= start or (row.line > after and not any(row.cells))]
    if not (titles := titles or _commented_titles(text, start, width)):
        return Table([""] * width, body, text)
    names = [""] * (len(titles.cells) == width - 1) + titles.cells
    width = max(width, min(filled(names), len(data[0].cells)))
    return Table((names + [""] * width)[:width], body, text, titles.line)


def _is_data(cells: list[str]) -> bool:
    """It holds a number, or nothing but marks of missing ones after its name."""
    marks = [cell for cell in cells[len(cells) > 1 :] if cell]
    return any(map(looks.is_number, cells)) or bool(marks and not any(map(looks.is_word, marks)))


def _extent(rows: list[Row]) -> tuple[int, int]:
    """The first row of numbers, and their width. Narrow rows above a header are not the data."""
    numeric = {i: row.cells for i, row in enumerate(rows) if _is_data(row.cells)}
    if not numeric:
        return len(rows), 0
    usual = Counter(map(len, reversed(numeric.values()))).most_common(1)[0][0]
    width = max(filled(cells) for cells in numeric.values() if len(cells) == usual)
    first = next(i for i, cells in numeric.items() if filled(cells) >= width)
    spoilt = width == 1 and first > 1 and re.search(r"\d[.,]\d", rows[first - 1].source)
    first -= bool(spoilt)
    while first - 1 in numeric:
        first -= 1
    return first, width


def _worded(cells: list[str]) -> set[str]:
    return {cell for cell in cells if any(map(str.isalnum, cell))}


def _could_title(row: Row, width: int, text: Text) -> bool:
    """Where blanks part the cells, a line that is too long, or stands apart, is a caption."""
    apart = not "".join(text.top[row.line : row.line + 1] or "?").strip()
    is_caption = (text.separator == " " or width == 1) and (apart or len(row.cells) > width > 1)
    return filled(row.cells) >= min(width, max(width - 1, 2)) and not is_caption


def _commented_titles(text: Text, start: int, width: int) -> Row | None:
    """`numpy.savetxt` writes the header as a comment."""
    comments = text.skipped["comment"]
    if start - 1 not in comments or start > len(text.top) or text.separator == " " or width < 2:
        return None
    cells = text.cells(re.sub(r"^# ", "", text.top[start - 2]), iter(()))
    if len(cells) != width or not all(map(looks.is_word, cells)):
        return None
    comments.remove(start - 1)
    return Row(start - 1, cells)


def _settled(verdict: bool | None, header: bool | None, row: Row, text: Text) -> bool:
    if verdict is None and header is None:
        raise InputError(
            f"the row {', '.join(row.cells[:4])!r:.60}{'...' * (len(row.cells) > 4)} may or may "
            "not title the columns; say --header or --no-header",
            Place(text.file, row.line),
        )
    return bool(verdict if header is None else header)


def _lacks_corner(titles: Row, data: list[Row]) -> bool | None:
    """Whether a line one cell short is a header over row names, or a caption. None is doubt."""
    names = [row.cells[0] for row in data]
    if not looks.wholes(names):
        return any(map(looks.is_word, names))
    by_a_program = titles.source.startswith(('"', " ")) or "\t" in titles.source
    return len(set(names)) == len(names) and (by_a_program or looks.counts_up(names) or None)


def _titles_of_numbers(data: list[Row], below: list[Row], ask: bool) -> bool | None:
    """Whether the first row numbers the columns, as in `0,1` or `cyl,4,6,8`. None is doubt."""
    first, *rest = data
    cells = first.cells[: filled(first.cells)]
    if not rest or any(re.search(r"\d[.,]\d", cell) for cell in cells if looks.is_number(cell)):
        return False
    if [row.source.count('"') >= 2 * len(row.cells) for row in data[:2]] == [True, False]:
        return True
    while len(cells) > 1 and looks.is_word(cells[-1]):  # a remark, or a title such as `All` or `3+`
        if all(row.cells[len(cells) - 1 :] and row.cells[len(cells) - 1].isdigit() for row in rest):
            return bool(looks.titles_totals(cells[-1])) or (looks.counts_up(cells[1:-1]) and None)
        cells.pop()
    if len(first.cells) == len(rest[0].cells) - 1:
        return looks.increases(cells) and _lacks_corner(first, rest)
    start = next((j for j in range(1, len(cells)) if not looks.is_word(cells[j])), 1)
    corner, titles = cells[0], cells[start:]  # several words may come first: chain,draw,0,1
    if looks.is_number(corner):
        return _numbers_columns(cells, [row.cells[: len(cells)] for row in rest], ask)
    names = [row.cells[0] for row in rest if not looks.titles_totals(row.cells[0])]
    named, ordered, runs = (
        looks.titles_names(corner),
        looks.increases(titles),
        looks.counts_up(titles),
    )
    apart = looks.is_series(names) and not looks.is_series([corner, *names])
    if not corner and (looks.counts_up(names[:3]) or all(map(looks.is_word, names))):
        return len(names) > 1 or ordered or None
    if ordered and (len(below[0].cells) == 1 or (len(names) > 1 and looks.increases(names))):
        return True
    if runs and ((named and apart) or (not corner and titles[0] == "0")):
        return True
    if ask and ((named and (apart or runs)) or (ordered and (apart or looks.wholes(names)))):
        return None
    return _numbers_columns(titles, [row.cells[start : len(cells)] for row in rest], ask)


def _numbers_columns(cells: list[str], rest: list[list[str]], ask: bool) -> bool | None:
    """Labels count up: from 0 as pandas' do, or for long, or to a total that no other row has."""
    if not looks.counts_up(cells):
        return False
    totals = {sum(looks.wholes(row)) for row in rest}
    odd = len(rest) > 2 and len(totals) == 1 and sum(looks.wholes(cells)) not in totals
    labels = cells[0] == "0" or (odd and len(cells) > 1)
    if not ask:
        return labels and cells not in rest
    return None if labels or len(cells) > 2 or (len(cells) == 2 and len(cells[0]) == 4) else False
