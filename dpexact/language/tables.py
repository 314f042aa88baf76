"""Tables of numbers as people save them, read into text cells that know their lines.

The separator, the header and the row names are told from where the numbers stand. Titles,
comments, empty rows and a last row of totals are left out. Callers give the cells their meaning.
"""

import csv
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from dpexact.model.errors import InputError, Place

MAX_BYTES = 10**9
MISSING = frozenset({"na", "n/a", "#n/a", "<na>", "null", "none", "missing"})

_SEPARATORS = "\t;, "  # a tie goes to the earlier; the space stands for any run of blanks
_SAMPLE = 60  # rows from which the layout is told
_INDEX_TITLES = frozenset({"", "id", "index", "name", "unnamed: 0"})
_COUNTER_TITLES = frozenset({"draw", "row"})  # these may be outcomes too, as in draw,win,loss
_TOTALS = frozenset({"total", "totals", "grand total", "sum"})
_NUMBER = re.compile(
    r"[-+−]?((\d+([.,]\d*)*|[.,]\d+)([ed][-+−]?\d+|/\d+)?|0x[\da-f.]+(p[-+]?\d+)?"
    r"|nan(\(\w*\))?|inf(inity)?)",
    re.IGNORECASE,
)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_DAMAGED = re.compile(r"^#|\d[.,]\d")  # below a header, this is a spoilt number and no title
# A spreadsheet's error and a row called #1 are not comments.
_COMMENT = re.compile(r"```|sep=.$|#(?!N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!|\d+[,;\t])")


@dataclass(frozen=True)
class Table:
    """Stripped text cells, with decimal commas made points. Row names are not among the columns."""

    file: str
    columns: list[list[str]]
    lines: list[int]  # the line of each row
    header: list[str] | None  # a title for each column
    names: list[str] | None  # a name for each row
    positions: list[int]  # where each column stands in the file, from 1
    gaps: list[int]  # lines of bare separators between rows: empty, or pandas' row of NaN
    separator: str

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns, strict=True))

    def place(self, row: int, column: int | None = None) -> Place:
        """The line of a row and the position of a cell in it, for indices counted from 0."""
        return Place(self.file, self.lines[row], None if column is None else self.positions[column])

    def without_remarks(self) -> "Table":
        """Leave out each titled column that holds words and no number."""
        if self.header is None:
            return self
        kept = [j for j, column in enumerate(self.columns) if not _is_remarks(column)]
        return replace(
            self,
            columns=[self.columns[j] for j in kept],
            header=[self.header[j] for j in kept],
            positions=[self.positions[j] for j in kept],
        )


def read_table(
    path: str | Path, *, columns: int | None = None, ragged: bool = False, header: bool = False
) -> Table:
    """Read a file, or standard input for `-`. See `parse_table` for the options."""
    file = str(path)
    if file != "-" and Path(path).stat().st_size > MAX_BYTES:
        raise InputError("the table is over 1 GB; save fewer rows", Place(file))
    data = sys.stdin.buffer.read() if file == "-" else Path(path).read_bytes()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as CSV in UTF-8", Place(file)) from None
    del data
    return parse_table(text, file, columns=columns, ragged=ragged, header=header)


def parse_table(
    text: str,
    file: str = "<table>",
    *,
    columns: int | None = None,
    ragged: bool = False,
    header: bool = False,
) -> Table:
    """Read a table that has at least one row.

    `columns` is how many the caller expects. It is not enforced: it settles whether `0,5` is one
    number or two, and whether a first column 1, 2, 3, ... names the rows. With `ragged`, short
    rows are filled with empty cells. With `header`, a first row of numbers is the header.
    """
    lines = _content_lines(text)
    sample = list(islice(filter(None, lines), _SAMPLE))
    separator = _declared_separator(text) or _likeliest_separator(sample, columns)
    if separator == " ":
        lines = [line.replace("\t", " ") for line in lines]
    head = list(islice((r for r in _records(lines, separator, file) if any(r[1])), _SAMPLE))
    if not head:
        raise InputError("the file is empty; it needs a row of numbers", Place(file, 1))
    titles, first, width = _layout([cells for _, cells in head], ragged, header)
    if first == len(head):
        raise InputError(
            "no row of numbers follows this row; add the data", Place(file, head[0][0])
        )
    if ragged:
        width = max(width, *(_filled(cells) for _, cells in _records(lines, separator, file)))
    start = head[first - 1][0] + 1 if titles else head[first][0]
    body = (record for record in _records(lines, separator, file) if record[0] >= start)
    table = _collect(body, width, ragged, file, separator)
    return _with_labels(table, titles, columns)


def is_number(cell: str) -> bool:
    """Whether a cell is a decimal, a fraction, a hexadecimal float or a mark of a missing one."""
    return _NUMBER.fullmatch(cell) is not None or cell.lower() in MISSING


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..., as default labels are."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def _content_lines(text: str) -> list[str]:
    """Every line, with comments emptied so that the line numbers hold."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    lines = [line.strip(" ") for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]
    if any(mark in text for mark in ("#", "```", "sep=")):
        return ["" if _COMMENT.match(line) else line for line in lines]
    return lines


def _declared_separator(text: str) -> str | None:
    match = re.match(r"sep=([^\w\"\r\n])[\r\n]", text)
    return match[1] if match else None


def _likeliest_separator(sample: list[str], columns: int | None) -> str:
    """The one that leaves the largest share of numbers."""
    if columns == 1 and _is_one_column(sample):
        return ";"
    return max(_SEPARATORS, key=lambda mark: sum(_share_of_numbers(line, mark) for line in sample))


def _is_one_column(sample: list[str]) -> bool:
    """Whether the lines are single numbers, perhaps with decimal commas, and not `name,number`."""
    numbers = [line for line in sample if is_number(line)]
    indexed = len(numbers) > 2 and counts_up([line.rpartition(",")[0] for line in numbers])
    mixed = any("," in line and "." in line for line in numbers)
    return 2 * len(numbers) > len(sample) and not indexed and not mixed


def _share_of_numbers(line: str, separator: str) -> float:
    if separator not in line:
        return 0
    cells = [cell for part in line.split(separator) if (cell := part.strip('" \t'))]
    return sum(map(is_number, cells)) / max(len(cells), 1)


def _records(lines: list[str], separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        message = "a cell that starts in this row does not end; close its quote"
        raise InputError(message, Place(file, line)) from None


def _filled(cells: list[str]) -> int:
    """The width of a row without its empty last cells."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _has_numbers(cells: list[str]) -> bool:
    return any(is_number(cell.strip()) for cell in cells)


def _layout(head: list[list[str]], ragged: bool, header: bool) -> tuple[list[str] | None, int, int]:
    """The header if there is one, the index of the first row of data, and the width."""
    numeric = [i for i, cells in enumerate(head) if _has_numbers(cells)]
    if not numeric:
        return None, len(head), 0
    usual = Counter(len(head[i]) for i in numeric).most_common(1)[0][0]
    width = max(1, *(_filled(head[i]) for i in numeric if len(head[i]) == usual))
    # Narrow rows above a header, such as `seed,42`, are details of the export.
    first = next(i for i in numeric if ragged or _filled(head[i]) >= width)
    while first - 1 in numeric or (
        first > 1 and width == 1 and _DAMAGED.search(head[first - 1][0])
    ):
        first -= 1
    above = [cells for cells in head[:first] if _could_be_header(cells, width, ragged)]
    titles = max(reversed(above), key=_titled_cells, default=None)
    if titles is None and (header or _is_header_of_numbers(head[first:])):
        titles, first = head[first], first + 1
    if titles is None:
        return None, first, width
    titles = [title.strip() for title in titles[: _filled(titles)]]
    if first < len(head) and len(head[first]) >= len(titles):
        width = max(width, len(titles))
    return titles, first, width


def _could_be_header(cells: list[str], width: int, ragged: bool) -> bool:
    """R's `write.table` leaves out the corner, so a header may be one short."""
    return _filled(cells) >= min(width, 2 if ragged else max(width - 1, 2))


def _titled_cells(cells: list[str]) -> int:
    return sum(any(map(str.isalnum, cell)) for cell in cells)


def _is_header_of_numbers(rows: list[list[str]]) -> bool:
    """Whether the first row is like pandas' `,0,1,2`: an empty corner above row names."""
    corner, *titles = (cell.strip() for cell in rows[0][: _filled(rows[0])] or [""])
    names = [cells[0].strip() for cells in rows[1:]]
    return not corner and (counts_up(titles) or counts_up(names) or _mostly_words(names))


def _collect(
    body: Iterator[tuple[int, list[str]]], width: int, ragged: bool, file: str, separator: str
) -> Table:
    flat: list[str] = []
    lines, gaps = [], []
    for line, cells in body:
        if not any(cells):
            gaps.append(line)
            continue
        if len(cells) != width:
            if not _filled(cells):
                continue
            cells = _fitted(cells, width, ragged, Place(file, line))
        flat += cells
        lines.append(line)
    if flat[-width].strip(": ").lower() in _TOTALS and len(lines) > 1:
        del flat[-width:], lines[-1]
    columns = _with_decimal_points([list(map(str.strip, flat[j::width])) for j in range(width)])
    gaps = [line for line in gaps if line < lines[-1]]
    return Table(file, columns, lines, None, None, list(range(1, width + 1)), gaps, separator)


def _fitted(cells: list[str], width: int, ragged: bool, place: Place) -> list[str]:
    if _filled(cells) > width or (len(cells) < width and not ragged):
        count, start = _filled(cells), cells[0][:20]
        raise InputError(
            f"this row, which starts with {start!r}, has {count} cell{'s' * (count != 1)} "
            f"and the others have {width}; mend or delete it",
            place,
        )
    return (cells + [""] * width)[:width]


def _with_decimal_points(columns: list[list[str]]) -> list[list[str]]:
    """Turn 0,5 into 0.5. Where every comma could mark thousands, the cells stay as typed."""
    marked = (cell for column in columns if "," in "".join(column) for cell in column)
    if all(map(_THOUSANDS.fullmatch, filter(_DECIMAL_COMMA.fullmatch, marked))):
        return columns
    match = _DECIMAL_COMMA.fullmatch
    return [[c.replace(",", ".") if match(c) else c for c in column] for column in columns]


def _with_labels(table: Table, titles: list[str] | None, expected: int | None) -> Table:
    """Attach the header, and take off the first column if it names the rows."""
    first, width = table.columns[0], len(table.columns)
    if titles is not None and len(titles) == width - 1 and len(set(first)) == len(first):
        titles = ["", *titles] if counts_up(first) or _mostly_words(first) else titles
    if titles is not None:
        titles = (titles + [""] * width)[:width]
    if width == 1 or not _names_rows(first, titles[0].lower() if titles else None, width, expected):
        return replace(table, header=titles)
    return replace(
        table,
        columns=table.columns[1:],
        positions=table.positions[1:],
        names=first,
        header=titles and titles[1:],
    )


def _names_rows(first: list[str], title: str | None, width: int, expected: int | None) -> bool:
    if title in _INDEX_TITLES or _mostly_words(first):
        return True
    if expected is None:
        return title in _COUNTER_TITLES and len(first) > 3 and counts_up(first)
    is_spare = expected == width - 1
    return is_spare and (title in _COUNTER_TITLES or (len(first) > 2 and counts_up(first)))


def _mostly_words(cells: list[str]) -> bool:
    sample = cells[:_SAMPLE]
    return 2 * sum(bool(cell) and not is_number(cell) for cell in sample) > len(sample)


def _is_remarks(column: list[str]) -> bool:
    return not any(map(is_number, column)) and any(column)
