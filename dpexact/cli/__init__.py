"""The command line. Each command is a thin module that imports its work only when it runs."""

import atexit
import gc
import sys
from _thread import interrupt_main
from importlib import import_module
from threading import Timer
from typing import Any

import typer
from typer.core import TyperGroup

from dpexact.cli.streams import Unwritable, guarded_streams
from dpexact.model.errors import InputError, Undecided
from dpexact.model.failures import INTERNAL_ERROR, Failure, complaint, described

# Each is a module of this package with a function `command`, and perhaps its `SETTINGS`.
COMMANDS = (
    "prove",
    "check",
    "eval",
    "value",
    "vectors",
    "score",
    "audit",
    "nested",
    "render",
    "exercise",
)
INTERRUPTED, CLOSED_PIPE = 130, 141  # the statuses that a shell gives for SIGINT and SIGPIPE


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> Any:
        try:
            return super().invoke(context)
        except EOFError as error:  # Typer would take it for an unanswered prompt, and exit with 1
            raise Failure(described(error)) from None


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(help="Exact answers about Dirichlet distributions and processes.")(lambda: None)
    for name in names:
        module = import_module(f"dpexact.cli.{name}")
        app.command(name, context_settings=getattr(module, "SETTINGS", None))(module.command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 as stated, 1 the other way, 2 bad input, 3 undecided, 4 an internal error."""
    hook, sys.unraisablehook = sys.unraisablehook, _keep_interrupts
    with guarded_streams():
        try:
            _run(sys.argv[1:] if arguments is None else arguments)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except Exception as error:
            message, status = _ending(error)
            print(message, end="\n" * bool(message), file=sys.stderr, flush=True)
            sys.exit(status)
        finally:
            sys.unraisablehook = hook


def _ending(error: Exception) -> tuple[str, int]:
    match error:
        case Unwritable(cause=BrokenPipeError()):
            return "", CLOSED_PIPE
        case Unwritable(cause=cause):
            return f"error: cannot write to standard output: {cause.strerror}", 2
        case OSError(filename=name) if name:
            return f"error: {name}: {error.strerror}; check the path", 2
        case InputError() | OSError():
            return f"error: {error}", 2
        case Undecided():
            return f"undecided: {error}", 3
        case MemoryError():
            return "undecided: there is not enough memory", 3
    return complaint(described(error)), INTERNAL_ERROR


def _keep_interrupts(ignored: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser, so send it again once that has ended."""
    if ignored.exc_type is KeyboardInterrupt:
        Timer(0.02, interrupt_main).start()
    else:
        sys.__unraisablehook__(ignored)


def _run(arguments: list[str]) -> None:
    gc.set_threshold(100_000, 20, 100)  # derivations make many small objects and few cycles
    atexit.register(gc.freeze)  # so that nothing is collected on the way out
    named = tuple(name for name in arguments[:1] if name in COMMANDS)
    try:
        build_app(named or COMMANDS)(arguments, prog_name="dpexact")
    finally:
        sys.stdout.flush()


# CPython maps and unmaps a small block of frames each time a recursion crosses its end, which
# costs a deep derivation a sixth of its time. One large frame makes it map a large block once.
_run.__code__ = _run.__code__.replace(co_stacksize=70_000)
