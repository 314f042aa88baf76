"""Numbers in a file that are not counts: numbered outcomes, numbered rows and row totals."""

import re
from dataclasses import replace

from dpexact.language.tables import Table, counts_up, is_number
from dpexact.model.errors import InputError
from dpexact.reference.nested.problem import Row

Cells = tuple[str, ...]

_TOTAL_TITLE = re.compile(
    r"(row|grand|n|num|total)?[ _]?(totals?|sum|trials|flips|tosses)|all", re.IGNORECASE
)
_NAME_TITLE = re.compile(
    r"#|(.*[ _.])?(id|name|label|index|row|coin|penny|agent|player|product|item|unit|subject"
    r"|patient|group|sample|site|batch|year)s?([ _]?(id|no\.?|number|#))?",
    re.IGNORECASE,
)


def starts_with_titles(table: Table) -> bool:
    """Whether a first row such as `product,1,2,3` numbers the outcomes."""
    first, *rest = table.rows
    if table.header or not rest:
        return False
    verdict = _named_titles(table.names, first, rest) if table.names else _bare_titles(first, rest)
    if verdict is None:
        raise InputError(
            f"the first row, {', '.join(first[:4])}{', ...' * (len(first) > 4)}, may title the "
            "outcomes or be counts; say --header or --no-header",
            table.place(0),
        )
    return verdict


def _bare_titles(first: Cells, rest: list[Cells]) -> bool | None:
    """None is doubt. `none,mild,severe` has a title that looks like a missing number."""
    words = [cell for cell in first if cell and not is_number(cell)]
    if words and not any(map(str.isdigit, "".join(first))):
        return True
    if words == [first[0]] and len(first) > 2 and counts_up(first[1:]):
        return True
    if counts_up(first) and (len(first) > 4 or _is_odd_one_out(first, rest)):
        return None
    return False


def _named_titles(names: list[str], first: Cells, rest: list[Cells]) -> bool | None:
    """`coin` above `A` and `B` is a title, and `penny` above `nickel` and `dime` is a name."""
    if not _NAME_TITLE.fullmatch(names[0]):
        return _bare_titles(first, rest)
    above_a_series = len(rest) > 1 and len(set(map(_stem, names[1:]))) == 1
    if counts_up(first):
        return True if above_a_series or len(first) > 4 else None
    return _bare_titles(first, rest) or (None if above_a_series else False)


def with_header(table: Table) -> Table:
    """Take the first row as the titles."""
    return replace(
        table,
        header=[column[0] for column in table.columns],
        columns=[column[1:] for column in table.columns],
        lines=table.lines[1:],
        names=table.names and table.names[1:],
    )


def starts_with_names(table: Table, outcomes: int | None) -> bool:
    """Whether the first column names the rows. The base's length settles it for numbers."""
    first, width = table.names or table.columns[0], len(table.columns) + bool(table.names)
    titled = table.names or (table.header and _NAME_TITLE.fullmatch(table.header[0]))
    if titled and not all(map(is_number, first)):
        return True
    if outcomes == width or (width < 3 and not table.names):
        return False
    if not titled and not counts_up(first):
        return False
    if outcomes == width - 1 or (titled and len(set(first)) == len(first)):
        return True
    if titled or len(first) > 3:
        raise InputError(
            f"the first column, {', '.join(first[:3])}, ..., may number the rows or be counts; "
            "say --row-names or --no-row-names",
            table.place(0),
        )
    return False


def with_row_names(table: Table) -> Table:
    if table.names:
        return table
    return replace(
        table,
        names=table.columns[0],
        columns=table.columns[1:],
        positions=table.positions[1:],
        header=table.header and table.header[1:],
    )


def without_row_names(table: Table) -> Table:
    if not table.names:
        return table
    return replace(
        table,
        names=None,
        columns=[table.names, *table.columns],
        positions=[1, *table.positions],
        header=table.header and ["", *table.header],
    )


def outcome_columns(table: Table, rows: list[Row]) -> list[int]:
    """Every column but those of row totals, which must add up."""
    titles = table.header or [""] * len(table.columns)
    totals = [k for k, title in enumerate(titles) if _is_total(title, k, rows)]
    kept = [k for k in range(len(titles)) if k not in totals]
    for total in totals:
        for i, row in enumerate(rows):
            if (added := sum(row[k] for k in kept)) != row[total] or len(kept) < 2:
                raise InputError(
                    f"column {titles[total]!r} reads as a total, {row[total]} in this row, and "
                    f"the other counts add up to {added}; give a column for every outcome, such "
                    "as heads and tails, or rename this one if it is an outcome",
                    table.place(i, total),
                )
    return kept


def _is_total(title: str, column: int, rows: list[Row]) -> bool:
    """`n` is also short for no, so it is a total only if no row's other counts exceed it."""
    if title.lower() == "n":
        return all(2 * row[column] >= sum(row) for row in rows)
    return _TOTAL_TITLE.fullmatch(title) is not None


def _stem(name: str) -> str:
    """What `penny 1` and `penny B` share."""
    return re.sub(r"\d+|\b\w\b", "", name)


def _is_odd_one_out(first: Cells, rest: list[Cells]) -> bool:
    """Whether three or more rows all have one number of trials, and the first has another."""
    trials = {sum(int(cell) for cell in row if cell.isdecimal() and len(cell) < 20) for row in rest}
    return len(rest) > 2 and len(trials) == 1 and sum(map(int, first)) not in trials
