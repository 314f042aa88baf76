"""What takes a real process: time limits, signals, pipes, encodings and imports."""

import multiprocessing
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from dpexact.cli import worker
from dpexact.cli.worker import TimedJudge
from dpexact.language.documents import read_document
from dpexact.model.errors import InputError
from dpexact.verify.judge import judge_step
from dpexact.verify.run import check_documents

COMMAND = [sys.executable, "-m", "dpexact"]
ENTROPY = ["value", "dirichlet.entropy", "alpha=0.3,0.4"]
STALLED = """
import signal, sys, dpexact.verify.judge, dpexact.reference.terms, dpexact.cli
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
def stall(*_, **__):
    print("working", file=sys.stderr, flush=True)
    sum(range(10**10))  # as deaf to signals as a call to FLINT
dpexact.verify.judge.judge_step = dpexact.reference.terms.enclose = stall
dpexact.cli.main(sys.argv[1:])
"""


def troubled(step, lemmas):
    if step.label == "slow":
        time.sleep(60)
    if step.label == "fatal":
        os._exit(9)
    if step.label == "bad":
        raise InputError("fix it", step.place)
    return judge_step(step, lemmas)


def judged(source, seconds):
    document = read_document(source, "n.dp")
    with TimedJudge(troubled, document.steps, seconds) as judge:
        return [result.verdict for result in check_documents([document], judge)]


def test_a_step_past_its_time_is_undecided_and_the_rest_go_on():
    verdicts = judged("claim slow: 1 = 1; claim 1 = 1; claim fatal: 1 = 1; claim 1 = 2", 1)
    assert [verdict.status for verdict in verdicts] == [
        "undecided",
        "proved",
        "undecided",
        "refuted",
    ]
    assert "timeout of 1 s" in verdicts[0].reason
    assert [bool(verdict.failure) for verdict in verdicts] == [False, False, True, False]
    assert not multiprocessing.active_children()


def test_bad_input_comes_back_from_the_worker():
    with pytest.raises(InputError, match="n.dp:1:1: fix it"):
        judged("claim bad: 1 = 1", 30)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_a_timeout_changes_no_answer(dpexact, monkeypatch, start):
    monkeypatch.setattr(worker, "_PROCESSES", multiprocessing.get_context(start))
    source = "let a > 0; X ~ Beta(a, 2); claim l: E[X] < 1; claim E[X] < 2 using l; refute X < 1/2"
    plain = dpexact("check", "n.dp", "--steps", files={"n.dp": source})
    assert dpexact("check", "n.dp", "--steps", "--timeout", "30") == plain


@pytest.mark.skipif(sys.platform != "linux", reason="the stall is planted by forking")
@pytest.mark.parametrize("arguments", [["eval", "1 = 1"], ENTROPY])
def test_ctrl_c_leaves_no_process(arguments):
    command = [sys.executable, "-c", STALLED, *arguments, "--timeout", "60"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE) as job:
        assert job.stderr.readline() == b"working\n"
        os.killpg(job.pid, signal.SIGINT)
        assert b"Traceback" not in job.communicate(timeout=30)[1]
    assert job.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(job.pid, 0)


@pytest.mark.parametrize("encoding", ["ascii", "latin-1"])
def test_a_narrow_terminal_gets_escapes(encoding):
    source = "let α > 0; claim α ≥ 0".encode()
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    job = subprocess.run(
        [*COMMAND, "check", "-"], input=source, capture_output=True, env=environment
    )
    assert (job.returncode, job.stderr) == (0, b"")
    assert job.stdout.startswith(rb"<stdin>:1  proved  \u03b1 \u2265 0")


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    job = subprocess.run([*COMMAND, "eval", "1/3"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (job.returncode, job.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"sympy", "flint", "numpy", "lark"}), (["eval", "1/3"], {"sympy", "numpy"})],
)
def test_heavy_libraries_stay_unloaded(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    job = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in job.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


@pytest.mark.skipif(sys.platform != "linux", reason="the stall is planted by forking")
def test_a_value_ends_at_its_timeout_inside_a_long_call():
    command = [sys.executable, "-c", STALLED, *ENTROPY, "--timeout", "0.01"]
    job = subprocess.run(command, capture_output=True)
    assert job.returncode == 3 and b"undecided: it ran past the time limit" in job.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("eval 1=2 >&- 2>&- <&-", 1, b""),
        ("check - <&-", 2, b"error: <stdin>:1:1: nothing to check"),
        ("eval 1=1 > /dev/full", 2, b"error: cannot write to standard output: No space"),
        ("--help > /dev/full", 2, b"error: cannot write to standard output: No space"),
        ("eval q 2> /dev/full", 2, b""),
    ],
)
def test_closed_and_full_streams(line, status, words):
    job = subprocess.run(f"{shlex.join(COMMAND)} {line}", shell=True, capture_output=True)
    assert job.returncode == status
    assert job.stderr.startswith(words) and job.stderr.count(b"\n") == bool(words)
