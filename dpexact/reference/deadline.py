"""The time limit. A signal cannot stop FLINT, so it is checked between steps of bounded size."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import thread_time

from dpexact.model.errors import Undecided

_seconds: ContextVar[float] = ContextVar("seconds", default=60.0)
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Allow each rounding inside the block this many seconds of processor time."""
    token = _seconds.set(seconds)
    try:
        yield
    finally:
        _seconds.reset(token)


class timed:
    """Start the clock, unless an enclosing block has."""

    __slots__ = ("token",)

    def __enter__(self) -> None:
        self.token = _deadline.set(_deadline.get() or thread_time() + _seconds.get())

    def __exit__(self, *_: object) -> None:
        _deadline.reset(self.token)


def check_deadline() -> None:
    deadline = _deadline.get()
    if deadline is not None and thread_time() > deadline:
        raise Undecided(
            f"the value was not certain within the time limit of {_seconds.get():g} s; "
            "ask for fewer digits or raise the limit"
        )
