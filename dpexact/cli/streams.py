"""The standard streams, made safe: closed ones are quiet, and no text commands the terminal."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

from dpexact.report.controls import printable


class Unwritable(Exception):
    """Standard output failed, as on a full disk or a closed pipe."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


class _Escaping:
    """Writes out the control characters in whatever is printed, by us or by a library."""

    def __init__(self, stream: Any, is_vital: bool) -> None:
        self.stream, self.is_vital = stream, is_vital
        self.failure: OSError | None = None
        self.rich_proxied_file = stream  # where Rich draws its progress bars

    def write(self, text: str) -> int:
        is_drawing = self not in (sys.stdout, sys.stderr)  # a progress bar has taken its place
        self.write_styled(text if is_drawing else printable(text, keep="\n\t"))
        return len(text)

    def write_styled(self, text: str) -> None:
        self._attempt(self.stream.write, text)

    def flush(self) -> None:
        self._attempt(self.stream.flush)

    def _attempt(self, action: Any, *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            with suppress(OSError):  # or Python would try again on the way out
                os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())
            self.failure = error
        if self.failure and self.is_vital:  # each time, since a library may swallow the first
            raise Unwritable(self.failure)

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # a way round
            raise AttributeError(name)
        return getattr(self.stream, name)


@contextmanager
def guarded_streams() -> Iterator[None]:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    out: Any = _Escaping(sys.stdout, is_vital=True)
    err: Any = _Escaping(sys.stderr, is_vital=False)
    with redirect_stdout(out), redirect_stderr(err):
        yield


def print_styled(line: str) -> None:
    """For a line that holds our own colours, and whose other text is printable already."""
    getattr(sys.stdout, "write_styled", sys.stdout.write)(f"{line}\n")
