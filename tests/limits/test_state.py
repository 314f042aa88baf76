"""Threads, and a question that is interrupted, leave nothing behind."""

import signal
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import flint
import mpmath
import pytest

import dpexact as dp
from dpexact import cli
from dpexact.reference import beta

DOCUMENT = """
let a > 0; X ~ Beta(a, {n}); Y ~ Beta(1/3, {n})
show Var[log(X)]; show P[Y < 1/{n}]; refute E[sqrt(Y)] = 1/{n}; claim E[X] = a/(a + {n})
"""


def settings():
    return flint.ctx.prec, flint.ctx.cap, mpmath.mp.prec, sys.getrecursionlimit()


def answers(n):
    return repr(dp.run(DOCUMENT.format(n=n))), beta.cdf("0.3", "1/3", n).digits(10 * n)


def test_the_engine_and_the_catalogue_share_threads():
    before, interval = settings(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(answers, range(2, 14)))
    finally:
        sys.setswitchinterval(interval)
    assert together == [answers(n) for n in range(2, 14)]
    assert settings() == before


@pytest.mark.parametrize(("function", "calls"), [("spend", 1), ("spend", 300), ("ball", 2)])
def test_an_interrupt_spoils_no_later_answer(function, calls):
    before, expected, seen = settings(), answers(5), count(1)

    def interrupt(frame, event, _):
        if event == "call" and frame.f_code.co_name == function and next(seen) == calls:
            raise KeyboardInterrupt

    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            for n in range(20, 40):
                answers(n)
    finally:
        sys.setprofile(None)
    assert (settings(), answers(5)) == (before, expected)


def test_a_command_stops_when_ctrl_c_lands_in_a_finaliser(monkeypatch, capsys):
    def run(_):
        weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
        for _ in range(1000):
            time.sleep(0.01)

    monkeypatch.setattr(cli, "_run", run)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        with pytest.raises(SystemExit, match="130"):
            cli.main([])
    finally:
        signal.signal(signal.SIGINT, handler)
    assert capsys.readouterr().err == ""
