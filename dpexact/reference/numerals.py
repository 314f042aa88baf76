"""Numbers of every common type, and their spellings, read as exact rationals."""

import re
from decimal import Decimal
from numbers import Rational, Real
from typing import Any

from flint import fmpq, fmpz

from dpexact.model.errors import InputError

MOST_DIGITS = 100_000  # of a numeral, and of the number that its exponent spells

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?", re.ASCII)
_HEXADECIMAL = re.compile(r"([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?(?:p([+-]?\d+))?")


def is_number(thing: object) -> bool:
    return isinstance(thing, Real | Decimal | fmpq | fmpz)


def exact_number(number: Any, name: str) -> fmpq:
    """A float is its binary value; text is a decimal, a fraction or a hexadecimal float."""
    if isinstance(number, float):
        return _ratio(number, name)
    if isinstance(number, fmpq | int | fmpz):
        return fmpq(number)
    if isinstance(number, str | Decimal):
        return _read_text(str(number), name)
    if isinstance(number, Rational):
        return fmpq(int(number.numerator), int(number.denominator))
    if hasattr(number, "as_integer_ratio"):
        return _ratio(number, name)
    if hasattr(number, "_mpf_"):
        return _from_mpf(number, name)
    if getattr(number, "shape", None) == () and hasattr(number, "item"):
        return exact_number(number.item(), name)
    raise _not_a_number(number, name)


def _ratio(number: Any, name: str) -> fmpq:
    try:
        return fmpq(*number.as_integer_ratio())
    except (ValueError, OverflowError):
        raise _not_finite(number, name) from None


def _from_mpf(number: Any, name: str) -> fmpq:
    negative, mantissa, exponent, _ = number._mpf_
    if exponent and not mantissa:
        raise _not_finite(number, name)
    return (-1) ** negative * int(mantissa) * _power(2, exponent, name)


def _read_text(text: str, name: str) -> fmpq:
    if len(text) > MOST_DIGITS:
        raise InputError(f"{name} is {len(text):,} characters long; the limit is {MOST_DIGITS:,}")
    plain = text.strip().lower().replace("−", "-")
    if plain.lstrip("+-") in ("nan", "inf", "infinity"):
        raise _not_finite(text, name)
    parts = [_read_numeral(part.strip(), name) for part in plain.split("/")]
    if len(parts) > 2 or any(part is None for part in parts):
        raise _not_a_number(text, name)
    top, bottom = (*parts, 1)[:2]
    if bottom == 0:
        raise InputError(f"{name} is {text}, which divides by zero; give a finite number")
    return top / bottom


def _read_numeral(text: str, name: str) -> Any:
    match = _DECIMAL.fullmatch(text) or _HEXADECIMAL.fullmatch(text)
    if match is None:
        return None
    sign, whole, fraction, exponent = match.groups("")
    power = fmpz(exponent.lstrip("+") or 0)
    if match.re is _DECIMAL:
        size = fmpz(whole + fraction) * _power(10, power - len(fraction), name)
    else:
        size = int(whole + fraction, 16) * _power(2, power - 4 * len(fraction), name)
    return -size if sign == "-" else size


def _power(base: int, exponent: int, name: str) -> fmpq:
    if abs(exponent) > MOST_DIGITS * (3 if base == 2 else 1):
        raise InputError(f"{name} has an exponent past the limit; stay within 1e±{MOST_DIGITS}")
    return fmpq(base) ** int(exponent)


def _not_finite(number: Any, name: str) -> InputError:
    return InputError(f"{name} is {number}; give a finite number")


def _not_a_number(thing: Any, name: str) -> InputError:
    return InputError(
        f"{name} is {thing!r:.60}, which is not a number; write it like 0.25, 1/4 or 0x1p-2"
    )
