"""Internal errors: faults of ours, told in one line."""

from pathlib import PurePath

INTERNAL_ERROR = 4  # the exit status


class Failure(Exception):
    """An internal error that is described already, perhaps by another process."""


def described(error: BaseException) -> str:
    """The error and the innermost line of ours that it passed through."""
    if isinstance(error, Failure):
        return str(error)
    from traceback import walk_tb

    frames = [(PurePath(f.f_code.co_filename), line) for f, line in walk_tb(error.__traceback__)]
    ours = [f" in {p.parent.name}/{p.name}:{line}" for p, line in frames if "dpexact" in p.parts]
    words = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return f"{words:.200}{''.join(ours[-1:])}"


def complaint(failure: str) -> str:
    return f"internal error: {failure}; this is a fault of ours, so please report it"
