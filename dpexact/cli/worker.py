"""`--timeout`: the work is done in a process that can be killed, as a signal cannot stop FLINT."""

import io
import math
import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from dpexact.model.errors import InputError, Undecided
from dpexact.model.failures import Failure
from dpexact.model.results import Verdict, guarded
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
            verdict = _after_death(self.process)
            self._stop()
            return verdict
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _start(self) -> None:
        self.pipe, theirs = _PROCESSES.Pipe()
        job = (self.judge, self.steps, self.seconds, _next_serial())
        with _interrupts_held():
            self.process = _started(_serve, theirs, self.pipe, *job)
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


def within(seconds: float, work: Callable[..., str], *arguments: Any) -> str:
    """`work(*arguments)` in a process that ends after so many seconds of processor time."""
    pipe, theirs = _PROCESSES.Pipe()
    with ExitStack() as stack:
        with _interrupts_held():
            process = _started(_work_once, theirs, min(seconds, MAX_SECONDS), work, arguments)
            stack.callback(process.join)
            stack.callback(process.kill)
        theirs.close()
        try:
            answer = pipe.recv()
        except EOFError:
            answer = _after_death(process)
    if isinstance(answer, Verdict):
        raise Failure(answer.failure) if answer.failure else Undecided(answer.reason)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _work_once(pipe: Connection, seconds: float, work: Callable[..., str], arguments: Any) -> None:
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds + _GRACE_SECONDS / 4)
    with suppress(ConnectionError):
        pipe.send(_outcome(work, arguments))


def _started(target: Callable[..., None], *arguments: Any) -> Any:
    process = _PROCESSES.Process(target=_ignoring_ctrl_c, args=(target, *arguments), daemon=True)
    process.start()
    return process


def _ignoring_ctrl_c(target: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it is the parent's to handle
    os.dup2(2, 1)  # FLINT prints its last words, which must not spoil JSON
    target(*arguments)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Until a new process ignores Ctrl-C, and its parent knows to end it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _after_death(process: Any) -> Verdict:
    process.join()
    names = {-number: number.name for number in signal.Signals}
    cause = names.get(process.exitcode, f"status {process.exitcode}")
    if cause in ("SIGALRM", "SIGPROF"):
        return Verdict("undecided", "it ran past the time limit; raise --timeout")
    if cause == "SIGKILL":
        return Verdict("undecided", "its process was killed, perhaps for want of memory")
    return Verdict.failed(f"the process at work ended with {cause}")


def _serve(
    pipe: Connection,
    parents_end: Connection,
    judge: Judge,
    steps: Sequence[Step],
    seconds: float,
    serial: int,
) -> None:
    parents_end.close()
    while _next_serial() < serial:  # so that fresh symbols differ from those in the steps
        pass
    with suppress(EOFError, ConnectionError):
        pipe.send(None)
        while True:
            arguments = _load(pipe.recv_bytes(), steps)
            _end_self_after(math.ceil(seconds) + _GRACE_SECONDS)
            answer = _outcome(judge, arguments)
            if unsent := guarded(pipe.send, answer):
                pipe.send(unsent)
            _end_self_after(0)


def _end_self_after(seconds: int) -> None:
    """An alarm with no handler ends a process even inside FLINT. 0 cancels it."""
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)


def _outcome(work: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    try:
        return guarded(work, *arguments)
    except InputError as error:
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
