"""dpexact value: one certified value."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dpexact.model.errors import InputError

if TYPE_CHECKING:
    from dpexact.reference.catalogue import Quantity
    from dpexact.reference.value import Value


def command(
    quantity: Annotated[
        str | None, typer.Argument(help="Such as dirichlet.logpdf; leave it out for the list.")
    ] = None,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(help="Such as x=1/4,3/4 alpha=2,0.5.", metavar="[NAME=NUMBERS]..."),
    ] = None,
    digits: Annotated[int, typer.Option(help="Significant digits.")] = 30,
    timeout: Annotated[float, typer.Option(min=0, help="Seconds of processor time.")] = 60,
    float64: Annotated[
        bool, typer.Option("--float64", help="Read each real number as the nearest float64.")
    ] = False,
    normalise: Annotated[
        bool,
        typer.Option("--normalise", "--normalize", help="Divide a point's parts by their sum."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Print a correctly rounded value; with no quantity, list the catalogue."""
    from dpexact.cli.worker import within
    from dpexact.reference import FAMILIES, catalogue

    if quantity is None or (quantity in FAMILIES and not arguments):
        listed = list(catalogue.select([quantity] if quantity else []).values())
        print(_json_listing(listed) if as_json else _listing(listed))
        return
    chosen = catalogue.find(quantity)
    if math.isnan(timeout):
        raise InputError("--timeout is nan; give a number of seconds")
    named = _named(arguments or [], chosen)
    named = _as_floats(named, chosen) if float64 else named
    named = _normalised(named, chosen) if normalise else named
    print(within(timeout, _answer, chosen, named, digits, timeout, as_json))


def _answer(
    quantity: Quantity, named: dict[str, Any], digits: int, timeout: float, as_json: bool
) -> str:
    from dpexact.reference.deadline import time_limit, timed

    with time_limit(timeout), timed():
        answer = quantity(**named)
        return _json(quantity.name, answer, digits) if as_json else _text(answer, digits)


def _as_floats(named: dict[str, Any], quantity: Quantity) -> dict[str, Any]:
    """The numbers that a program gets from the same text. Counts stay as they are."""
    from dpexact.reference.numerals import exact_number
    from dpexact.reference.rounding import FLOAT64

    def rounded(entry: Any, name: str) -> Any:
        if isinstance(entry, list):
            return [rounded(part, name) for part in entry]
        return FLOAT64.of_rational(exact_number(entry, name))

    reals = [name for name, kind in quantity.kinds.items() if name in named and not kind.whole]
    return named | {name: rounded(named[name], name) for name in reals}


def _normalised(named: dict[str, Any], quantity: Quantity) -> dict[str, Any]:
    from dpexact.reference.arguments import SIMPLEX, normalised

    points = [name for name, kind in quantity.kinds.items() if kind is SIMPLEX]
    if not points:
        raise InputError(f"{quantity.usage} takes no point of a simplex; drop --normalise")
    return named | {name: normalised(named[name], name) for name in points if name in named}


def _named(words: list[str], quantity: Quantity) -> dict[str, Any]:
    """Read `name=1,2,3`, also with brackets, or with spaces around the signs."""
    lead, *rest = re.split(r"(?<!\w)(\w+)\s*=", " ".join(words))
    if lead.strip():
        raise InputError(
            f"{lead.strip()!r:.60} has no name; write name=value, for {quantity.usage}"
        )
    named: dict[str, Any] = {}
    for name, text in zip(rest[::2], rest[1::2], strict=True):
        if name in named:
            raise InputError(f"{name} is given twice; keep one")
        numbers = re.split(r"\s*,\s*|(?<![/\s])\s+(?![/\s])", text.strip(" ,").strip("[]() "))
        is_vector = name not in quantity.kinds or quantity.kinds[name].axes
        if len(numbers) > 1 and not is_vector:
            raise InputError(f"{name} is {text.strip()}; give one number, with a decimal point")
        named[name] = numbers if is_vector else numbers[0]
    return named


def _fields(digits: int) -> dict[str, Callable[[Value], str | None]]:
    return {
        "exact": lambda value: value.exact_text,
        "decimal": lambda value: value.digits(digits),
        "float64": lambda value: value.float64.hex(),
        "float32": lambda value: value.float32.hex(),
    }


def _json(name: str, answer: Any, digits: int) -> str:
    apply = answer.map if hasattr(answer, "shape") else lambda read: read(answer)
    fields = {key: apply(read) for key, read in _fields(digits).items()}
    return json.dumps({"quantity": name} | fields)


def _text(answer: Any, digits: int) -> str:
    if hasattr(answer, "shape"):
        return "\n".join(_entries(answer, digits, ""))
    lines = {key: read(answer) for key, read in _fields(digits).items()}
    lines["float64"] = f"{lines['float64']}  {answer.float64!r}"
    lines["float32"] = f"{lines['float32']}  {answer.float32:.9g}"
    return "\n".join(f"{key:8} {text}" for key, text in lines.items() if text is not None)


def _entries(values: Any, digits: int, label: str) -> Iterator[str]:
    for at, entry in enumerate(values):
        if hasattr(entry, "shape"):
            yield from _entries(entry, digits, f"{label}[{at}]")
        else:
            exact = entry.exact_text
            yield f"{label}[{at}]  {entry.digits(digits)}" + (f"  = {exact}" if exact else "")


def _listing(quantities: list[Quantity]) -> str:
    width = max(len(quantity.usage) for quantity in quantities)
    return "\n".join(f"{quantity.usage:{width}}  {quantity.summary}" for quantity in quantities)


def _json_listing(quantities: list[Quantity]) -> str:
    entries = [
        {"quantity": each.name, "arguments": list(each.kinds), "summary": each.summary}
        for each in quantities
    ]
    return json.dumps({"quantities": entries}, indent=2)
