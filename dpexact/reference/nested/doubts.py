"""Numbers that may not be counts: ids, totals and trials. What no title settles is a question."""

import re

from dpexact.model.errors import InputError
from dpexact.tables import Choice, Row, Table
from dpexact.tables import cells as looks
from dpexact.tables.choice import option
from dpexact.tables.table import NAMES, TOTALS

_titles_outcome = re.compile(
    r"heads?|tails?|success(es)?|fail(s|ed|ures?)?|pass(ed)?|wins?|won|loss(es)?|lost|up|down|yes"
    r"|no|true|false|miss(es)?|alive|dead|died|lived|surviv\w+|(in)?correct|(not|non)[-_ ].*",
    re.I,
).fullmatch


def without_labels(
    table: Table, total: list[int], outcomes: int | None, columns: Choice, row_names: bool | None
) -> list[int]:
    """The columns that are chosen, or else those that do not name or number the rows."""
    if row_names:
        table.aside[0] = NAMES
    elif row_names is not None:
        table.aside.pop(0, None)
    kept = [j for j in (table.kept() if columns is None else table.choose(columns)) if [j] != total]
    edges = dict.fromkeys(kept[row_names is False : 3] + kept[3:][-1:])  # where labels stand
    for j in edges if columns is None else ():
        if _is_label(table, j, kept, outcomes and outcomes - len(total)):
            table.aside[j] = NAMES
            kept = [k for k in kept if k != j]
    return kept


def _is_label(table: Table, j: int, kept: list[int], outcomes: int | None) -> bool:
    cells, title, spare = table.column(j), table.titles[j], outcomes == len(kept) - 1 > 1
    if not looks.wholes(cells) or outcomes == len(kept) > 1:
        return False
    runs, named = looks.counts_up(cells), looks.titles_names(title)
    if named and (len(set(cells)) == len(cells) if j == 0 else runs):
        return True
    numbering = runs and (len(cells) > 2 + (j > 0) or (j == 0 and spare))
    if not named and (len(kept) < 3 or not (numbering or (j == 0 and _like_ids(table, kept)))):
        return False
    if spare or (looks.titles_counter(title) and numbering and len(cells) > 3):
        return True
    either = f"{table.option([k for k in kept if k != j])} or {table.option(kept)}"
    raise _asked(table, j, "may name the rows", either if j else "--row-names or --no-row-names")


def _like_ids(table: Table, kept: list[int]) -> bool:
    """A first column that increases, or holds distinct codes of one length."""
    cells, columns = table.column(0), [looks.wholes(table.column(j)) for j in kept]
    same_trials = len(set(map(sum, zip(*columns, strict=False)))) == 1
    if same_trials or looks.is_series([table.titles[j] for j in kept]) or len(cells) < 2:
        return False
    codes = len(set(cells)) == len(cells) and len({len(str(n)) for n in columns[0]}) == 1
    if looks.increases(cells) and (len(cells) > 3 or (table.header and cells[0] == "1")):
        return True
    return codes and (columns[0][0] >= 100 or re.match(r"0\d", cells[0]) is not None)


def _asked(table: Table, j: int, doubt: str, options: str) -> InputError:
    shown = f"{table.name(j)} ({', '.join(table.column(j)[:3]):.60}, ...)"
    message = f"{shown} {doubt}, or may count an outcome; say {options}"
    return InputError(message, table.place(table.sample[0].line, j))


def without_total_rows(
    table: Table, rows: list[Row], labels: list[str], kept: list[int]
) -> list[int]:
    """A row is left out if it is titled as the sum of the others, and is that sum."""
    counts = [[_rough(row.cells[j]) for j in kept] for row in rows]
    titled = {i for i, row in enumerate(rows) if looks.titles_totals(labels[i] or row.cells[0])}
    plain = sorted(set(range(len(rows))) - titled)
    columns = [[counts[i][k] or 0 for i in plain] for k in range(len(kept))]
    sums, totals = list(map(sum, columns)), set()
    for i, row in enumerate(counts if plain else ()):
        cells = [(n, k) for k, n in enumerate(row) if n is not None]
        if i in titled and all(n == sums[k] for n, k in cells):
            table.skip(rows[i].line, TOTALS)
            totals.add(i)
            continue
        near = i in titled and (len(titled) > 1 or all(n >= max(columns[k]) for n, k in cells))
        if near or (len(plain) > 2 and any(sums) and [2 * n for n, _ in cells] == sums):
            doubt = f"is{' titled as, but is not,' * near} the sum of the others"
            raise _asked_of_row(table, rows, labels, [i], doubt, [k for k in plain if k != i])
    hashed = [i for i in plain if re.match(r"#\D", labels[i])]
    if hashed and (others := sorted(set(plain) - set(hashed))):
        raise _asked_of_row(table, rows, labels, hashed, "may be commented out", others)
    return [i for i in range(len(rows)) if i not in totals]


def _asked_of_row(
    table: Table,
    rows: list[Row],
    labels: list[str],
    doubted: list[int],
    doubt: str,
    others: list[int],
) -> InputError:
    i, with_it = doubted[0], option("--rows", sorted({*others, *doubted}), labels)
    either = f"{option('--rows', others, labels)} to leave it out, or {with_it} to count it"
    message = f"the row {labels[i] or i + 1!r:.40} {doubt}; say {either}"
    return InputError(message, table.place(rows[i].line))


def _rough(cell: str) -> float | None:
    plain = re.sub(r"\D", "", cell) if looks.has_thousands(cell) else cell
    return float(plain) if re.fullmatch(r"\d+\.?\d*([eE][-+]?\d+)?", plain) else None


def without_total_columns(
    table: Table, columns: dict[int, list[int]], lines: list[int], outcomes: int | None
) -> list[int]:
    """Likewise for columns. One that is never below the others' sum may be of trials."""
    titled = {j for j in columns if looks.titles_totals(table.titles[j])}
    short = {j for j in columns if table.titles[j].lower() == "n"}  # for a number, or for no
    kept, parts = list(columns), [j for j in columns if j not in titled and j not in short]
    sums = [sum(columns[j][i] for j in parts) for i in range(len(lines))]
    for j, column in columns.items():
        is_part = j not in titled and j not in short
        others = [total - n * is_part for n, total in zip(column, sums, strict=True)]
        covers = any(column) and all(n >= m for n, m in zip(column, others, strict=True))
        if not (covers or j in titled) or not (rest := [k for k in parts if k != j]):
            continue
        adds_up = column == others and len(rest) > 1
        options = [table.option([j], "--trials")] * (covers and not adds_up)
        either = " or ".join(
            [*options, *[table.option(rest)] * (len(rest) > 1), table.option(kept)]
        )
        if adds_up and is_part and outcomes not in (len(kept), len(rest)):
            raise _asked(table, j, "is the sum of the others", either)
        if adds_up and outcomes != len(kept):
            table.aside[j] = TOTALS
        elif not adds_up and not is_part:
            i = next((i for i, n in enumerate(column) if n != others[i]), 0)
            raise InputError(
                f"{table.name(j)} reads as a total, {column[i]} in this row, and the other counts "
                f"add up to {others[i]}; say {either}",
                table.place(lines[i], j),
            )
        elif not adds_up and len(set(sums)) > 1 and _like_trials(table, column, j, parts):
            raise _asked(table, j, "may count the trials", either)
    return [j for j in kept if j not in table.aside]


def _like_trials(table: Table, column: list[int], j: int, parts: list[int]) -> bool:
    """It is constant, or is one of two whose titles may mean `hits` and `at_bats`."""
    titles = [table.titles[k] for k in parts]
    pair = len(parts) == 2 and len(column) > 2 and all(titles) and not looks.is_series(titles)
    constant = len(set(column)) == 1 and (len(column) > 2 or column[0] > 9)
    return (pair or constant) and not _titles_outcome(table.titles[j])
