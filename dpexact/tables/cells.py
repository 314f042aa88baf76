"""What a cell, a title or a run of cells looks like."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

is_number = re.compile(
    r"[-+]?((\d+([.,]\d*|[ ']\d{3})*|[.,]\d+)([ed][-+]?\d+|/\d+)?|0x[\da-f.]+(p[-+]?\d+)?"
    r"|nan(\(\w*\))?|inf(inity)?)",
    re.I,
).fullmatch
is_missing = re.compile(r"|#?n/a|na|<na>|null|none|missing|[-+]?nan(\(\w*\))?", re.I).fullmatch
is_error = re.compile(r"#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!)").match  # of a spreadsheet
has_thousands = re.compile(r"[1-9]\d{0,2}([, ']\d{3})+").fullmatch
has_thousands_point = re.compile(r"[1-9]\d{0,2}\.\d{3}").fullmatch

# A title never leaves numbers out by itself. It settles a doubt that they raise, or raises one.
titles_totals = re.compile(
    r"(row|col|column|grand|sub|n|num|total)?[ _]?(totals?|sum|trials|flips|tosses):?|all", re.I
).fullmatch
titles_names = re.compile(
    r"#|unnamed: \d+|(.*[ _.])?(id|name|label|index|row|coin|penny|agent|player|product|item|unit"
    r"|subject|patient|group|sample|site|batch|year)([ _]?(id|no\.?|number|#))?",
    re.I,
).fullmatch
titles_counter = re.compile(r"\.?(draw|chain|iter|iteration)", re.I).fullmatch


def is_word(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell) or is_error(cell))


def as_float(cell: str) -> float:
    """Fractions, hexadecimal and Fortran's 1.5D-3 too. A missing number is NaN."""
    try:
        return float(cell)
    except ValueError:
        if "x" in cell.lower():
            return float.fromhex(cell)
        if is_missing(cell):
            return float("nan")
        if "/" in cell:
            return float(Fraction(cell))
        return float(cell.lower().replace("d", "e"))


def wholes(cells: Sequence[str]) -> list[int]:
    """The cells as whole numbers, if they all are."""
    matches = [re.fullmatch(r"(\d{1,18})(\.0*)?", cell) for cell in cells]
    return [int(match[1]) for match in matches if match] if all(matches) else []


def increases(cells: Sequence[str]) -> bool:
    numbers = wholes(cells)
    return bool(numbers) and all(a < b for a, b in pairwise(numbers))


def counts_up(cells: Sequence[str]) -> bool:
    """As 0, 1, 2 and 2019, 2020, 2021 do."""
    numbers = wholes(cells)
    return bool(numbers) and all(a + 1 == b for a, b in pairwise(numbers))


def stem(title: str) -> str:
    """What `theta.1` and `theta[2]` share, or `1 star` and `2 stars`, or `coin A` and `coin B`."""
    return re.sub(r"[\W\d_]|s$|(^| )\w$", "", title.casefold())


def is_series(titles: Sequence[str]) -> bool:
    return len(titles) > 1 and all(titles) and len(set(map(stem, titles))) == 1
