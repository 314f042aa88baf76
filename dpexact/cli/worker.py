"""`--timeout`: steps are judged in a process that can be killed, as a signal cannot stop FLINT."""

import io
import math
import multiprocessing
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from dpexact.model.errors import InputError
from dpexact.model.results import Verdict
from dpexact.model.statements import Step
from dpexact.model.terms import fresh

MAX_SECONDS = 1_000_000
_GRACE_SECONDS = 2  # after which a worker that has lost its parent ends itself
_PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")

Judge = Callable[..., Verdict]


class TimedJudge:
    """`judge` with a time limit on each call. Leaving the `with` block ends the worker."""

    def __init__(self, judge: Judge, steps: Sequence[Step], seconds: float) -> None:
        if not seconds > 0:
            raise InputError(f"--timeout is {seconds:g}; give a positive number of seconds")
        self.judge, self.steps, self.seconds = judge, steps, min(seconds, MAX_SECONDS)
        self.numbers = {id(step): number for number, step in enumerate(steps)}
        self.process: Any = None

    def __enter__(self) -> "TimedJudge":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def __call__(self, *arguments: Any) -> Verdict:
        try:
            if self.process is None:
                self._start()
            self.pipe.send_bytes(_dump(arguments, self.numbers))
            if not self.pipe.poll(self.seconds):
                return self._give_up(f"it ran past the timeout of {self.seconds:g} s")
            answer = self.pipe.recv()
        except (EOFError, ConnectionError):
            return self._give_up("the process that judged it ended, perhaps for want of memory")
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _start(self) -> None:
        self.pipe, theirs = _PROCESSES.Pipe()
        job = (self.judge, self.steps, self.seconds, _next_serial())
        process = _PROCESSES.Process(target=_serve, args=(theirs, self.pipe, *job), daemon=True)
        process.start()
        self.process = process
        theirs.close()
        self.pipe.recv()  # starting up is not charged to a step

    def _give_up(self, reason: str) -> Verdict:
        self._stop()
        return Verdict("undecided", reason)

    def _stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.pipe.close()
            self.process = None


def _serve(
    pipe: Connection,
    parents_end: Connection,
    judge: Judge,
    steps: Sequence[Step],
    seconds: float,
    serial: int,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    parents_end.close()
    while _next_serial() < serial:  # so that fresh symbols differ from those in the steps
        pass
    with suppress(EOFError, ConnectionError):
        pipe.send(None)
        while True:
            arguments = _load(pipe.recv_bytes(), steps)
            _end_self_after(math.ceil(seconds) + _GRACE_SECONDS)
            pipe.send(_outcome(judge, arguments))
            _end_self_after(0)


def _end_self_after(seconds: int) -> None:
    """An alarm with no handler ends a process even inside FLINT. 0 cancels it."""
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)


def _outcome(judge: Judge, arguments: Sequence[Any]) -> Verdict | Exception:
    try:
        return judge(*arguments)
    except Exception as error:
        return error


def _next_serial() -> int:
    return fresh("serial").args[0].serial


def _dump(message: Any, numbers: dict[int, int]) -> bytes:
    """Steps travel by number, so that their variables keep their identity in the worker."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, item: Any) -> int | None:
            return numbers.get(id(item))

    buffer = io.BytesIO()
    Pickler(buffer).dump(message)
    return buffer.getvalue()


def _load(data: bytes, steps: Sequence[Step]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Step:
            return steps[number]

    return Unpickler(io.BytesIO(data)).load()
