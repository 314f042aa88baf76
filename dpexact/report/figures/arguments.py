"""Figures read their arguments as the catalogue does, so `"1/2"` and `0.5` both serve."""

from fractions import Fraction
from typing import Any, get_args

from dpexact.model.errors import InputError
from dpexact.reference.arguments import Integer, Positive


def positive(argument: Any, name: str) -> Fraction:
    number = get_args(Positive)[1].read(argument, name)
    return Fraction(int(number.p), int(number.q))


def share(argument: Any, name: str) -> Fraction:
    if (number := positive(argument, name)) >= 1:
        raise InputError(f"{name} is {argument}; it must be below 1")
    return number


def whole(argument: Any, name: str, most: int) -> int:
    if not 1 <= (number := get_args(Integer)[1].read(argument, name)) <= most:
        raise InputError(f"{name} is {number:,}; give a whole number from 1 to {most:,}")
    return number
