"""The command line. Each command is a thin module that imports its work only when it runs."""

import atexit
import gc
import io
import os
import sys
from _thread import interrupt_main
from importlib import import_module
from threading import Timer

import typer

from dpexact.model.errors import InputError, Undecided

# Each is a module of this package with a function `command`, and perhaps its `SETTINGS`.
COMMANDS = ("prove", "check", "eval", "value", "vectors", "score", "audit", "nested", "render")
INTERRUPTED, CLOSED_PIPE = 130, 141  # the statuses that a shell gives for SIGINT and SIGPIPE


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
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
    """Exit with 0 all as stated, 1 something the other way, 2 bad input, 3 undecided."""
    hook, sys.unraisablehook = sys.unraisablehook, _keep_interrupts
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except InputError as error:
        _fail(f"error: {error}", 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        sys.exit(CLOSED_PIPE)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}; check the path" if error.filename else error
        _fail(f"error: {cause}", 2)
    except Undecided as error:
        _fail(f"undecided: {error}", 3)
    finally:
        sys.unraisablehook = hook


def _keep_interrupts(ignored: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser, so send it again once that has ended."""
    if ignored.exc_type is KeyboardInterrupt:
        Timer(0.02, interrupt_main).start()
    else:
        sys.__unraisablehook__(ignored)


def _run(arguments: list[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000, 20, 100)  # derivations make many small objects and few cycles
    atexit.register(gc.freeze)  # so that nothing is collected on the way out
    named = tuple(name for name in arguments[:1] if name in COMMANDS)
    try:
        build_app(named or COMMANDS)(arguments, prog_name="dpexact")
    except SystemExit as leaving:
        if isinstance(leaving.__context__, BrokenPipeError):  # Typer would exit with 1
            raise leaving.__context__ from None
        sys.stdout.flush()
        raise


# CPython maps and unmaps a small block of frames each time a recursion crosses its end, which
# costs a deep derivation a sixth of its time. One large frame makes it map a large block once.
_run.__code__ = _run.__code__.replace(co_stacksize=70_000)


def _fail(message: str, status: int) -> None:
    print(message, file=sys.stderr)
    sys.exit(status)
