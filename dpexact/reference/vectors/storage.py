"""Vector files: one JSON document with its schema, and a CSV table for each quantity.

The format is stored. A change that an older reader would misread needs a new VERSION, and
`load` must go on reading the earlier ones.
"""

import csv
import io
import json
import math
from collections.abc import Iterator
from decimal import Decimal
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Any

from dpexact.model.errors import InputError, Place
from dpexact.model.files import write_whole
from dpexact.reference.catalogue import find
from dpexact.reference.vectors.case import (
    FLAGS,
    Case,
    case_id,
    check_tiers,
    each,
    hexadecimal,
    parts,
)

FORMAT, VERSION = "dpexact-vectors", 1
DOCUMENT, SCHEMA = "vectors.json", "vectors.schema.json"
MOST_BYTES = 100_000_000

Record = dict[str, Any]
_REMAKE = "write the vectors again with `dpexact vectors --out DIR`"


def write(cases: list[Case], directory: Path | str) -> list[Path]:
    """Write the JSON, its schema and the CSV tables, and return their paths."""
    records = [_record(case) for case in cases]
    texts = {DOCUMENT: _document(records), SCHEMA: schema_text()}
    for quantity, group in groupby(sorted(records, key=_quantity_of), key=_quantity_of):
        texts[f"{quantity}.csv"] = _table([_row(record) for record in group])
    Path(directory).mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        write_whole(Path(directory, name), text)
    return [Path(directory, name) for name in texts]


def schema_text() -> str:
    return files("dpexact.reference.vectors").joinpath(SCHEMA).read_text(encoding="utf-8")


def _quantity_of(record: Record) -> str:
    return record["quantity"]


def _record(case: Case) -> Record:
    inputs = {
        name: {"hex": each(hexadecimal, entry), "decimal": each(_exact_decimal, entry)}
        for name, entry in case.inputs.items()
    }
    return {
        "id": case.id,
        "quantity": case.quantity,
        "inputs": inputs,
        "index": list(case.index),
        "decimal": case.decimal,
        "float64": hexadecimal(case.float64),
        "float32": hexadecimal(case.float32),
        "condition": case.condition,
        "float32_inputs": case.float32_inputs,
        "tier": case.tier,
        "flags": list(case.flags),
    }


def _exact_decimal(number: float) -> str:
    return str(Decimal(number)).replace("E", "e")


def _document(records: list[Record]) -> str:
    """One case a line, so that a change shows as one line of a diff."""
    head = {"$schema": SCHEMA, "format": FORMAT, "version": VERSION, "flags": FLAGS}
    lines = ",\n".join(f"    {json.dumps(record)}" for record in records)
    return f'{json.dumps(head, indent=2)[:-2]},\n  "cases": [\n{lines}\n  ]\n}}\n'


def _row(record: Record) -> dict[str, str]:
    """The id and the hexadecimal inputs come first, for scanf. Spaces part a list's entries."""
    names, inputs = find(record["quantity"]).kinds, record["inputs"]
    cells = {"id": record["id"]}
    cells |= {name: inputs.get(name, {}).get("hex", "") for name in names}
    cells |= {key: entry for key, entry in record.items() if key != "inputs"}
    cells |= {"float32_inputs": int(record["float32_inputs"]), "version": VERSION}
    cells |= {f"{name}_decimal": inputs.get(name, {}).get("decimal", "") for name in names}
    return {title: " ".join(map(str, parts(cell))) for title, cell in cells.items()}


def _table(rows: list[dict[str, str]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def read_text(path: Path) -> str:
    if path.stat().st_size > MOST_BYTES:
        raise InputError("the file is over 100 MB; check the path", Place(str(path)))
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it in UTF-8", Place(str(path))) from None


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "["))


def parse_json(text: str, file: str, **options: Any) -> Any:
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        place = Place(file, error.lineno, error.colno)
        raise InputError(f"this is not JSON ({error.msg}); fix it here", place) from None
    except (RecursionError, ValueError):
        raise InputError("this JSON is too deep or too long to read", Place(file)) from None


def load(path: Path | str) -> list[Case]:
    """The cases in a directory that `write` filled, in its JSON file, or in one of its tables."""
    file = Path(path, DOCUMENT) if Path(path).is_dir() else Path(path)
    text, place = read_text(file), Place(str(file))
    read = _json_records if is_json(file, text) else _csv_records
    cases: dict[str, Case] = {}
    try:
        for record in read(text, place):
            case = _case(record)
            if cases.setdefault(case.id, case) is not case:
                raise InputError(f"the id {case.id} stands twice; {_REMAKE}")
    except InputError as error:
        raise InputError(error.message, error.place or place) from None
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        csv.Error,
    ) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"case {len(cases) + 1} is damaged ({cause}); {_REMAKE}", place) from None
    if not cases:
        raise InputError(f"there are no cases here; {_REMAKE}", place)
    return list(cases.values())


def _check_version(version: Any) -> None:
    if not version:
        raise InputError(
            "this is not a file of dpexact vectors as they were written; give VECTORS before "
            f"RESULTS, or {_REMAKE}"
        )
    if version not in (VERSION, str(VERSION)):
        raise InputError(
            f"these vectors are of version {version!s:.20} and this dpexact reads version "
            f"{VERSION}; upgrade dpexact, or {_REMAKE}"
        )


def _json_records(text: str, place: Place) -> Iterator[Record]:
    document = parse_json(text, place.file)
    ours = isinstance(document, dict) and document.get("format") == FORMAT
    _check_version(document.get("version") if ours else None)
    yield from document["cases"]


def _csv_records(text: str, place: Place) -> Iterator[Record]:
    for row in csv.DictReader(io.StringIO(text)):
        _check_version(row.get("version"))
        inputs = {
            name: {"hex": row[name].split() if kind.axes else row[name]}
            for name, kind in find(row["quantity"]).kinds.items()
            if row[name]
        }
        yield row | {"inputs": inputs, "index": row["index"].split(), "flags": row["flags"].split()}


def _case(record: Record) -> Case:
    inputs = {
        name: each(_whole if kind.whole else _from_hexadecimal, record["inputs"][name]["hex"])
        for name, kind in find(record["quantity"]).kinds.items()
        if name in record["inputs"]
    }
    case = Case(
        id=str(record["id"]),
        quantity=record["quantity"],
        tier=check_tiers([record["tier"]])[0],
        flags=tuple(record["flags"]),
        inputs=inputs,
        index=tuple(map(int, record["index"])),
        decimal=record["decimal"],
        float64=_from_hexadecimal(record["float64"]),
        float32=_from_hexadecimal(record["float32"]),
        condition=float(record["condition"]),
    )
    if not math.isclose(float(case.decimal), case.float64, rel_tol=2**-52, abs_tol=5e-324):
        raise ValueError("its decimal and its float64 disagree")
    if case.id != case_id(case.quantity, case.inputs, case.index):
        raise ValueError("its id does not belong to its inputs")
    if not 0 <= case.condition < math.inf:
        raise ValueError(f"its condition number is {case.condition}")
    return case


def _from_hexadecimal(text: str) -> float:
    if "x" not in text and "inf" not in text:
        raise ValueError(f"{text!r:.30} is not a hexadecimal float")
    return float.fromhex(text)


def _whole(text: str) -> int:
    return int(_from_hexadecimal(text))
