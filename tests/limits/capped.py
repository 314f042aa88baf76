"""One command line, in a fork of this process with caps on its memory and its processor time."""

import faulthandler
import importlib
import os
import pkgutil
import resource
import signal
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path
from typing import NamedTuple

import dpexact
from dpexact.cli import main
from dpexact.recheck import verdicts

MEMORY, SECONDS = 2 << 30, 10
_FRESH = 300 * 2**20  # the address space of a new process with the package loaded
_CRASHED = 99


class Outcome(NamedTuple):
    status: int  # negative for a signal
    output: str
    seconds: float
    megabytes: float

    @property
    def fault(self) -> str | None:
        if self.status == -signal.SIGXCPU:
            return "time-out"
        if self.status < 0:
            return "abort"
        if self.status > 3 or "Traceback" in self.output or "Warning" in self.output:
            return "traceback"
        return "disagreement" if "judges disagree" in self.output else None


@cache
def _warm_up() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for module in pkgutil.walk_packages(dpexact.__path__, "dpexact."):
        if not any(part in module.name for part in ("__main__", "figures", "page", "testing")):
            importlib.import_module(module.name)
    importlib.import_module("dpexact.language.documents").read_question("1")


def run(arguments: list[str], memory: int = MEMORY) -> Outcome:
    _warm_up()
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        if not (child := os.fork()):
            os._exit(_command(arguments, output, memory))
        _, status, usage = os.wait4(child, 0)
        output.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        status = os.waitstatus_to_exitcode(status)
        return Outcome(status, output.read(), seconds, usage.ru_maxrss / 1024)


def _command(arguments: list[str], output, memory: int) -> int:
    sys.stdout = sys.stderr = output
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    inherited = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    memory += max(0, inherited - _FRESH)  # what other tests left in this process is not charged
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS + 2))
    faulthandler.enable(output)
    faulthandler.register(signal.SIGXCPU, output, chain=True)
    verdicts.recheck = verdicts.second_opinion  # so that the second judge hides no crash
    try:
        main(arguments)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except BaseException:
        traceback.print_exc()
    finally:
        output.flush()
    return _CRASHED
