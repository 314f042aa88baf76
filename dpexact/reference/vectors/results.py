"""Results files: the number that another program got for each id, as CSV or JSON."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dpexact.language.tables import MISSING, Table, parse_table
from dpexact.model.errors import InputError, Place
from dpexact.reference.value import Value
from dpexact.reference.vectors.case import Case
from dpexact.reference.vectors.storage import is_json, parse_json, read_text

Entry = tuple[str, Any, Place]

_VALUE_TITLES = ("result", "value")
_NAN = re.compile(r"[-+]?nan(\(\w*\))?")
_INFINITY = re.compile(r"([-+]?)inf(inity)?")


def read_results(
    path: Path | str, wanted: list[Case], known: Iterable[Case], float32: bool = False
) -> dict[str, float]:
    """A float for each wanted case. Other known cases may have results too."""
    text, file = read_text(Path(path)), str(path)
    read = _json_entries if is_json(Path(path), text) else _table_entries
    ids, results = {case.id for case in known}, {}
    for typed, cell, place in read(text, file):
        name = typed.strip().lower()
        if name not in ids:
            raise InputError(
                f"no case has the id {typed!r:.60}; score against the vectors that gave these "
                "results, or delete the row",
                place,
            )
        if name in results:
            raise InputError(f"{name} has a second result; keep one", place)
        results[name] = _number(cell, name, place, float32)
    _check_complete(results, wanted, Place(file))
    return results


def _check_complete(results: dict[str, float], wanted: list[Case], place: Place) -> None:
    missing = [case.id for case in wanted if case.id not in results]
    if missing:
        shown = ", ".join(missing[:3]) + ", ..." * (len(missing) > 3)
        raise InputError(
            f"results are missing for {len(missing):,} of {len(wanted):,} ids ({shown}); give each "
            "a number, or nan where your code fails, or score a part with --quantity or --tier",
            place,
        )


def _number(cell: Any, name: str, place: Place, float32: bool) -> float:
    """The float that was printed: the text is rounded once, to the format being scored."""
    text = str(cell).strip().lower()
    if text in MISSING or _NAN.fullmatch(text):
        return math.nan
    if infinity := _INFINITY.fullmatch(text):
        return float(f"{infinity[1]}inf")
    try:
        value = Value.of(text if "x" in text else text.replace("d", "e"))  # Fortran's 1.5D-3
    except InputError:
        message = f"the result of {name} is {cell!r:.40}; give a number, inf or nan"
        raise InputError(message, place) from None
    return value.float32 if float32 else value.float64


def _table_entries(text: str, file: str) -> Iterator[Entry]:
    table = parse_table(text, file)
    titles = [title.lower() for title in table.header or []]
    ids = table.columns[titles.index("id")] if "id" in titles else table.names
    column = _value_column(table.without_remarks())
    if ids is None or column is None:
        raise InputError(
            "the ids and the results are not clear; give two columns titled id and result",
            table.place(0),
        )
    for row, (name, cell) in enumerate(zip(ids, column, strict=True)):
        yield name, cell, table.place(row)


def _value_column(numbers: Table) -> list[str] | None:
    """The only column of numbers, or else the one that is titled as the results."""
    if len(numbers.columns) == 1:
        return numbers.columns[0]
    titles = [title.lower() for title in numbers.header or []]
    return next((numbers.columns[titles.index(t)] for t in _VALUE_TITLES if t in titles), None)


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
