"""Internal errors, and text that must not reach a terminal as it is."""

import sys

import pytest
from rich.console import Console
from rich.progress import Progress

import dpexact as dp
from dpexact.cli import COMMANDS
from dpexact.cli.streams import guarded_streams
from dpexact.report import simulation
from dpexact.verify import judge, run

NOTES = {"n.dp": "claim 1 = 2\nlet a > 0\nclaim bad: a > 0\nlet b > 0\nclaim 1 = 1"}
forks = pytest.mark.skipif(sys.platform != "linux", reason="the fault is planted by forking")


def fail(*_, **__):
    raise KeyError("two\nlines")


@pytest.fixture
def planted(monkeypatch):
    real = judge._of_claim
    monkeypatch.setattr(
        judge, "_of_claim", lambda step, *rest: (fail if step.label else real)(step, *rest)
    )


def assert_one_line(outcome):
    assert outcome.status == 4
    assert outcome.err.startswith("internal error: ") and outcome.err.count("\n") == 1


@pytest.mark.parametrize("options", [[], pytest.param(["--timeout", "60"], marks=forks)])
def test_the_other_steps_go_on(dpexact, planted, options):
    outcome = dpexact("check", "n.dp", *options, files=NOTES)
    assert_one_line(outcome)
    assert "n.dp:3:1: KeyError" in outcome.err and "n.dp:5  proved" in outcome.out
    outcome = dpexact("check", "n.dp", "--json", *options)
    assert_one_line(outcome)
    found = [(result["status"], bool(result["error"])) for result in outcome.results]
    assert found == [("refuted", False), ("undecided", True), ("proved", False)]


def test_the_page_and_python_go_on_too(dpexact, planted):
    assert_one_line(dpexact("render", "n.dp", "--out", "n.html", files=NOTES))
    report = dp.run(NOTES["n.dp"])
    assert report.results[1].reason.startswith("internal error: KeyError")
    assert report.results[2].ok


def test_a_failure_in_declarations_stops_only_the_steps_under_them(dpexact, monkeypatch):
    monkeypatch.setattr(run, "check_context", lambda lines: fail() if len(lines) == 2 else None)
    outcome = dpexact("check", "n.dp", "--json", files=NOTES)
    assert_one_line(outcome)
    assert [result["status"] for result in outcome.results] == ["refuted", "proved", "undecided"]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_failed_simulation_keeps_the_status(dpexact, monkeypatch, options):
    monkeypatch.setattr(simulation, "simulate_step", fail)
    outcome = dpexact("eval", "1 = 1", "--simulate", *options)
    assert_one_line(outcome)
    assert "proved" in outcome.out


@pytest.mark.parametrize("error", [ZeroDivisionError, EOFError])
@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_the_status(dpexact, monkeypatch, command, error):
    def broken():
        raise error

    monkeypatch.setattr(f"dpexact.cli.{command}.command", broken)
    outcome = dpexact(command)
    assert_one_line(outcome)
    assert error.__name__ in outcome.err


@forks
def test_a_failure_in_the_process_of_a_value(dpexact, monkeypatch):
    monkeypatch.setattr("dpexact.reference.terms.enclose", fail)
    outcome = dpexact("value", "beta.entropy", "a=2", "b=3")
    assert_one_line(outcome)
    assert "KeyError" in outcome.err and "reference/terms.py" in outcome.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "\x1b[2J.dp"],
        ["check", "tag.md"],
        ["check", "n.dp", "--\x1b[2J"],
        ["prove", "1", "\x1b[2J"],
        ["audit", "\x1b[2J.csv", "--law", "Beta(1, 1)"],
        ["nested", "\x1b[2J.csv"],
        ["value", "beta.entropy", "a=\x1b[2J 1", "b=1"],
    ],
)
def test_control_characters_are_written_out(dpexact, arguments):
    outcome = dpexact(*arguments, files={"tag.md": "```\x1b[2J\n```"})
    assert "\x1b" not in outcome.out + outcome.err
    assert r"\x1b[2J" in outcome.err or outcome.err.startswith("Usage")  # Click may drop it


def test_a_terminal_gets_our_colours_and_no_others(dpexact, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = dpexact("check", "\x1b[31m.dp", files={"\x1b[31m.dp": "claim 1 = 1"}).out
    assert out.startswith("\\x1b[31m.dp:1  \x1b[32mproved\x1b[0m  1 = 1")


def test_a_progress_bar_keeps_its_own_control_characters(capsys):
    with guarded_streams(), Progress(console=Console(stderr=True, force_terminal=True)) as bar:
        bar.add_task("working")
    drawn = capsys.readouterr().err
    assert "working" in drawn and "\x1b[" in drawn and r"\x1b" not in drawn
