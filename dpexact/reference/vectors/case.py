"""One test case: inputs that are exact floats, and the one number that they give."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from dpexact.model.errors import InputError
from dpexact.reference.catalogue import select
from dpexact.reference.value import Value

Inputs = dict[str, Any]  # by name: a float, an int, or a list of either

TIERS = ("ordinary", "boundary", "extreme")
FLAGS = {
    "formula": "a wrong formula, convention or order of arguments",
    "many-parts": "overflow or lost accuracy in a long product or sum",
    "zero-times-log": "0 * log(0) gives NaN where a shape is 1 on the boundary",
    "limit": "the boundary does not take its limiting value",
    "outside-support": "a point outside the support is not given 0, 1 or -inf",
    "degenerate": "an empty or one-term case is mishandled",
    "exact-zero": "a value that is exactly 0 comes out as noise, or negative",
    "tie": "a comparison that holds with equality is lost to rounding",
    "large-shape": "log Gamma or digamma terms cancel at large parameters",
    "small-shape": "a tiny parameter is lost in a sum, or 1/shape terms cancel",
    "mixed-shapes": "a small parameter is absorbed by a large one",
    "near-equal": "nearly equal laws leave only rounding error",
    "centre": "a series or continued fraction stops early near the mean of large shapes",
    "far-tail": "a tail is taken as 1 minus the other, or its log after it underflows",
    "near-edge": "log(1 - x) or 1 - x loses a point close to 0 or 1",
    "large-count": "factorials or Stirling numbers overflow or cancel",
    "underflow": "the value is below the normal float64 range",
    "overflow": "the value is above the float64 range",
}


@dataclass(frozen=True)
class Case:
    """`index` picks the entry of a vector or matrix quantity, counting from 0."""

    id: str
    quantity: str
    tier: str
    flags: tuple[str, ...]
    inputs: Inputs
    index: tuple[int, ...]
    decimal: str
    float64: float
    float32: float
    condition: float

    @property
    def float32_inputs(self) -> bool:
        """Whether every input is exact in float32 too."""
        numbers = (number for entry in self.inputs.values() for number in parts(entry))
        return all(Value.of(number).float32 == number for number in numbers)

    @property
    def call(self) -> str:
        """The case as a Python call."""
        arguments = ", ".join(f"{name}={entry!r}" for name, entry in self.inputs.items())
        return f"{self.quantity}({arguments})" + "".join(f"[{at}]" for at in self.index)

    @property
    def command(self) -> str:
        return f"dpexact value {_spelled(self.quantity, self.inputs)}"


def parts(entry: Any) -> list[Any]:
    return entry if isinstance(entry, list) else [entry]


def each(convert: Callable[[Any], Any], entry: Any) -> Any:
    return [convert(part) for part in entry] if isinstance(entry, list) else convert(entry)


def hexadecimal(number: float) -> str:
    """C99's spelling, without trailing zeros."""
    mantissa, mark, exponent = float(number).hex().partition("p")
    return mantissa.rstrip("0").rstrip(".") + mark + exponent


def _spelled(quantity: str, inputs: Inputs) -> str:
    words = (f"{name}={','.join(map(hexadecimal, parts(inputs[name])))}" for name in inputs)
    return " ".join([quantity, *words])


def case_id(quantity: str, inputs: Inputs, index: tuple[int, ...]) -> str:
    """It depends on the question alone, so adding cases changes no id."""
    question = " ".join([_spelled(quantity, inputs), *map(str, index)])
    return f"{quantity}-{sha256(question.encode()).hexdigest()[:10]}"


def check_tiers(tiers: Iterable[str] | str) -> tuple[str, ...]:
    chosen = (tiers,) if isinstance(tiers, str) else tuple(tiers)
    for tier in chosen:
        if tier not in TIERS:
            raise InputError(f"there is no tier {tier!r}; choose from {', '.join(TIERS)}")
    return chosen or TIERS


def narrow(cases: Iterable[Case], quantities: Iterable[str], tiers: Iterable[str]) -> list[Case]:
    """The cases of these quantities or families and these tiers; none named means all."""
    names, kept = select(quantities), check_tiers(tiers)
    return [case for case in cases if case.quantity in names and case.tier in kept]
