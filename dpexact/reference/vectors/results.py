"""Results files: the number that another program got for each id, as CSV or JSON."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dpexact.model.errors import InputError, Place
from dpexact.reference.value import Value
from dpexact.reference.vectors.case import Case
from dpexact.reference.vectors.storage import is_json, parse_json, read_text
from dpexact.tables import Choice, Reading, Table, open_table
from dpexact.tables.cells import is_missing
from dpexact.tables.choice import offer

Entry = tuple[str, Any, Place | None]

_VALUE_TITLES = ("result", "value")


def read_results(
    path: Path | str, known: Iterable[Case], float32: bool = False, columns: Choice = None
) -> tuple[dict[str, float], Reading | None]:
    """A float for each id in the file, and what was read of a table."""
    text, ids, results = read_text(Path(path)), {case.id for case in known}, {}
    if not is_json(Path(path), text):
        with open_table(path, ask=False) as table:
            entries, reading = _table_entries(table, ids, columns)
    elif columns is None:
        entries, reading = list(_json_entries(text, str(path))), None
    else:
        raise InputError("JSON has no columns; leave --columns out", Place(str(path)))
    for typed, cell, place in entries:
        name = typed.strip().lower()
        if name not in ids:
            message = f"no case has the id {typed!r:.60}; score against the vectors that gave these"
            raise InputError(f"{message} results, or delete the row", place)
        if name in results:
            raise InputError(f"{name} has a second result; keep one", place)
        results[name] = _number(cell, name, place, float32)
    return results, reading


def _number(cell: Any, name: str, place: Place | None, float32: bool) -> float:
    """The float that was printed: the text is rounded once, to the format being scored."""
    text = str(cell).strip().lower()
    if text and is_missing(text):
        return math.nan
    if text.removeprefix("+").removeprefix("-") in ("inf", "infinity"):
        return -math.inf if "-" in text else math.inf
    try:
        value = Value.of(text if "x" in text else text.replace("d", "e"))  # Fortran's 1.5D-3
    except InputError:
        message = f"the result of {name} is {cell!r:.40}; give a number, inf or nan"
        raise InputError(message, place) from None
    return value.float32 if float32 else value.float64


def _table_entries(table: Table, ids: set[str], columns: Choice) -> tuple[list[Entry], Reading]:
    """The results are the only column of numbers, or else the one that is titled so."""
    every, chosen = range(table.width), table.kept() if columns is None else table.choose(columns)
    keys = [j for j in every if ids.intersection(map(str.lower, table.column(j)))]
    keys = keys or [j for j in every if j not in table.kept()][-1:]
    values = [j for j in chosen if j not in keys]
    values = [j for j in values if table.titles[j].lower() in _VALUE_TITLES] or values
    if not (keys and values and (rows := list(table.rows(totals=False)))):
        message = "the ids and the results are not clear; give two columns titled id and result"
        raise InputError(message, table.place())
    if len(values) > 1:
        options = " or ".join(offer("--columns", [j], table.titles) for j in values[-4:])
        raise InputError(f"several columns may hold the results; say {options}", table.place())
    (key, *_), (j,) = [j for j in keys if j in chosen] or keys, values
    entries = [(row.cells[key], row.cells[j], table.place(row.line)) for row in rows]
    return entries, table.reading([row.line for row in rows], [key, j])


def _json_entries(text: str, file: str) -> Iterator[Entry]:
    """{id: result, ...} or [{"id": ..., "result": ...}, ...], alone or under "results"."""
    place = Place(file)
    # Objects become tuples of pairs, which keeps a repeated id in sight.
    document = parse_json(text, file, parse_float=str, parse_int=str, object_pairs_hook=tuple)
    if isinstance(document, tuple):
        document = dict(document).get("results", document)
    if isinstance(document, tuple):
        yield from ((name, cell, place) for name, cell in document)
        return
    for number, item in enumerate(document if isinstance(document, list) else [None], start=1):
        fields = {key.lower(): cell for key, cell in item} if isinstance(item, tuple) else {}
        title = next((title for title in _VALUE_TITLES if title in fields), None)
        if "id" not in fields or title is None:
            raise InputError(f'entry {number} is not like {{"id": "...", "result": 0.5}}', place)
        yield str(fields["id"]), fields[title], place
