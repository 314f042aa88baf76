"""Statements, sections and files."""

import io
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from dpexact.language.documents import read_document, read_file, read_question
from dpexact.model.errors import InputError, Place
from dpexact.model.terms import Symbol
from dpexact.model.text import text

CASES = Path(__file__).parents[1] / "cases"


def block(source):
    return f"```dpexact\n{source}\n```\n"


def markdown(source):
    return read_document(source, "notes.md")


@pytest.mark.parametrize("name", ["beyond", "core", "dimension", "process", "traps"])
def test_every_step_of_the_cases_is_found_on_its_line(name):
    rows = (CASES / f"{name}.md").read_text(encoding="utf-8").splitlines()
    starts = [re.match(r"(claim|refute|show|cite|argue) ", row) for row in rows]
    expected = [(line, start[1]) for line, start in enumerate(starts, 1) if start]
    steps = read_file(CASES / f"{name}.md").steps
    assert [(step.place.line, step.kind) for step in steps] == expected


@pytest.mark.parametrize(
    "source, symbol, assumptions",
    [
        ("let x > 0", Symbol("x", "real", 0, None, True), []),
        ("let x in [0, 1/2)", Symbol("x", "real", 0, Fraction(1, 2), False, True), []),
        ("let x in [0, oo)", Symbol("x", "real", 0), []),
        ("let -1 < x <= 1", Symbol("x", "real", -1, 1, True), []),
        ("let x < 2^3", Symbol("x", "real", None, 8, False, True), []),
        ("let x real", Symbol("x"), []),
        ("let x ∈ ℝ", Symbol("x"), []),
        ("let x natural", Symbol("x", "integer", 0), []),
        ("let x natural > 1", Symbol("x", "integer", 2), []),
        ("let x integer", Symbol("x", "integer"), []),
        ("let x positive integer", Symbol("x", "integer", 1), []),
        ("let x[j] in (0,1)", Symbol("x", "real", 0, 1, True, True, family=True), []),
        ("let s > 0, x in (0, s)", Symbol("x", "real", 0, None, True), ["x < s"]),
        ("let d > 0; let x > -d", Symbol("x"), ["x > -d"]),
        ("let d > 0; let d < x", Symbol("x"), ["x > d"]),
        ("let n natural; let x in 1..n", Symbol("x", "integer", 1), ["x <= n"]),
        ("let x != 0", Symbol("x"), ["x != 0"]),
        ("let x real; assume 0 < x < 2, x in [1, oo)", Symbol("x"), ["0 < x", "x < 2", "x >= 1"]),
        ("measure H, x nonatomic", Symbol("x", "nonatomic"), []),
        ("measure H nonatomic, x", Symbol("x", "measure"), []),
    ],
)
def test_domains(source, symbol, assumptions):
    document = read_question(f"{source}; 1")
    declared = [line for line in document.statements if line.kind == "let"][-1]
    assert declared.terms[-1].args[0] == symbol
    assert [*map(text, document.steps[0].assumptions)] == assumptions


def test_declarations_hold_to_the_end_of_their_section():
    steps = markdown(
        "# One\n" + block("let a > 0")
        + "## Two\n" + block("assume a > 1\nshow a")
        + "### Three\n" + block("show a")
        + "\nFour\n----\n" + block("show a")
    ).steps  # fmt: skip
    assert [len(step.assumptions) for step in steps] == [1, 1, 0]
    with pytest.raises(InputError, match="section that has ended"):
        markdown("# One\n" + block("let a > 0") + "#\u00a0Two\n" + block("show a"))


def test_a_name_declared_again_is_a_new_thing():
    source = "let a > 0; assume a > 5; let old = a; let a > 0; old = a"
    (link,) = read_question(source).steps[0].term.args
    assert link.args[1].args[0] is not link.args[2]


def test_a_statement_goes_on():
    source = "let a > 0\nclaim l: (a +  # why\n  1)\n\n  = a\n  + 1\n  using m\nshow a; show 2"
    first, second, third = read_document(source, "x.dp").steps
    assert (first.text, first.label, first.using) == ("(a + 1) = a + 1", "l", ("m",))
    assert (second.place, third.place) == (Place("x.dp", 8, 1), Place("x.dp", 8, 9))


def test_labels_and_hints():
    claim, cite, argue = read_question(
        "let k natural; claim eq-4.1: k = k by induction on k using a, by-parts proves sum-rule\n"
        'cite s94: "One; # two"\nargue end from s94, eq-4.1: “So.”'
    ).steps
    assert (claim.label, claim.using, claim.proves) == ("eq-4.1", ("a", "by-parts"), "sum-rule")
    assert text(claim.induction) == "k"
    assert (cite.label, cite.text) == ("s94", "One; # two")
    assert (argue.label, argue.using, argue.text) == ("end", ("s94", "eq-4.1"), "So.")


def test_a_question_needs_no_keywords():
    source = "X ~ Beta(1, 2); E[X]; E[X] = 1/3; X ~ Beta(1, 2); 1 - X ~ Beta(2, 1); same_law(X, X)"
    kinds = [line.kind for line in read_question(source).statements]
    assert kinds == ["draw", "show", "claim", "claim", "claim", "claim"]


@pytest.mark.parametrize(
    "source, count",
    [
        ("~~~ DPexact title\nshow 1\n~~~", 1),
        ("```{.dpexact}\nshow 1\n```", 1),
        ("- item\n\n  ```dpexact\n  show 1\n  ```", 1),
        (block("show 1") + "```python\nshow 2\n```", 1),
        (block("show 1") + "````md\n" + block("show 2") + "````", 1),
        (block("show 1") + "<!--\n" + block("show 2") + "-->", 1),
        ("---\ntitle: x\n---\n" + block("let a > 0") + "## A\n" + block("show a"), 1),
        ("## A\n" + block("let a > 0") + "$$\na\n=\nb\n$$\n" + block("show a; show a"), 2),
    ],
)
def test_which_blocks_are_read(source, count):
    assert len(read_document(source, "<stdin>").steps) == count


@pytest.mark.parametrize(
    "source, line, column, words",
    [
        ("> ```dpexact\n> show q\n> ```", 2, 8, "unknown name"),
        ("", 1, 1, "nothing to check"),
        ("text\n```python\nshow 1\n```", 1, 1, "line 2 is tagged `python`"),
        (block("let a > 0"), 1, 1, "add a `claim`"),
        (block("show 1") + "```dpexcat\nshow 2\n```", 4, 1, "write `dpexact`"),
        (block("show 1") + "<details>\n" + block("show 2"), 5, 1, "would hide"),
        (block("show 1") + "```python\n" + block("show 2"), 4, 1, "close this fence"),
        (block("1 = 1"), 2, 1, "no keyword"),
    ],
)
def test_bad_markdown(source, line, column, words):
    with pytest.raises(InputError, match=words) as caught:
        markdown(source)
    assert caught.value.place == Place("notes.md", line, column)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_line_ends_and_a_byte_order_mark(tmp_path, newline):
    path = tmp_path / "notes.md"
    path.write_bytes(block("let α > 0\nshow α").replace("\n", newline).encode("utf-8-sig"))
    (step,) = read_file(path).steps
    assert (step.place.line, step.text) == (3, "α")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"show 1")))
    assert read_file("-").steps[0].place == Place("<stdin>", 1, 1)


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "old.dp").write_bytes("show 1\nshow 2 × 3".encode("latin-1"))
    with pytest.raises(InputError, match=r"old.dp:2:8: this is not UTF-8"):
        read_file(tmp_path / "old.dp")
    for path in (tmp_path / "absent.md", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_file(path)


def test_the_manual_is_a_document():
    assert len(read_file(CASES.parents[1] / "docs" / "language.md").steps) > 10


def test_a_question_loads_no_heavy_library():
    code = (
        "import sys; from dpexact.language.documents import read_question; read_question('1');"
        "assert not {'sympy', 'markdown_it', 'numpy', 'flint'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
