"""The errors that users see."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """Where something stands in a user's text. Lines and columns count from 1."""

    file: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; commands exit with status 2."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class Undecided(Exception):
    """A fair question that is out of reach or over budget; commands exit with status 3."""


class Undefined(ValueError):
    """A quantity has no finite value: it divides by 0, meets a pole or diverges."""


@contextmanager
def inconclusive(reason: str) -> Iterator[None]:
    """A block in which a missing value settles nothing. `{}` in the reason is its cause."""
    try:
        yield
    except Undefined as error:
        raise Undecided(reason.format(error)) from None
