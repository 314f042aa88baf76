"""What a user is told when a statement needs moments that nobody declared."""

import json
import math

import pytest
from verify.running import spelled, verdict

from dpexact.cli import main
from dpexact.language.documents import read_question
from dpexact.model.errors import InputError


@pytest.mark.parametrize(
    ("declared", "formula", "witness", "needed"),
    [
        ("F0", "E[x]", "Pareto(1)", "F0 with 1 moment"),
        ("F0", "E[x] + E[x^3]", "Pareto(1)", "F0 with 3 moments"),
        ("F0 nonatomic with 1 moment", "Var[mean(F)]", "Pareto(2)", "F0 nonatomic with 2 moments"),
        ("F0 with 2 moments", "E[v^4]", "Pareto(3)", "F0 with 4 moments"),
        ("F0", "E[x^30]", "Pareto(1)", "F0 with 30 moments"),
        ("F0", "E[x^n]", "Pareto(1)", "F0 with moments"),
    ],
)
def test_the_declaration_that_is_asked_for_is_enough(declared, formula, witness, needed):
    model = "let n natural; F ~ DP(1, F0); x ~ F; v ~ Normal(x, 1)"
    refuted = verdict(f"measure {declared}; {model}; claim {formula} = {formula}")
    assert refuted.status == "refuted"
    assert spelled(refuted.witness.values)["F0"] == witness
    shown = verdict(f"measure {declared}; {model}; show {formula}")
    assert shown.status == "undecided"
    assert f"`measure {needed}`" in refuted.reason
    assert f"`measure {needed}`" in shown.reason
    assert verdict(f"measure {needed}; {model}; show {formula}").status == "shown"


def test_each_measure_is_named():
    reason = verdict("measure F0, G0; s ~ F0; t ~ G0; show E[s] + Var[t]").reason
    assert "`measure F0 with 1 moment` and `measure G0 with 2 moments`" in reason


def test_a_law_that_needs_a_moment_says_so():
    with pytest.raises(InputError, match="with 1 moment"):
        verdict("measure F0; v ~ Normal(mean(F0), 1); show E[v]")


@pytest.mark.parametrize(
    ("line", "symbols"),
    [
        ("F with moments", [("F", "measure", math.inf)]),
        ("F nonatomic with 2 moments", [("F", "nonatomic", 2)]),
        ("F with 1 moment nonatomic", [("F", "nonatomic", 1)]),
        ("F, G with 3 moments, H", [("F", "measure", 3), ("G", "measure", 3), ("H", "measure", 0)]),
        ("with, moments", [("with", "measure", 0), ("moments", "measure", 0)]),
        ("moments with moments", [("moments", "measure", math.inf)]),
    ],
)
def test_declarations(line, symbols):
    terms = read_question(f"measure {line}; 1").statements[0].terms
    assert [(t.args[0].name, t.args[0].kind, t.args[0].moments) for t in terms] == symbols


@pytest.mark.parametrize(
    "words", ["with", "moments", "with 2", "with 1.5 moments", "with -1 moments", "with k moments"]
)
def test_a_bad_declaration_shows_the_right_form(words):
    with pytest.raises(InputError, match="`F0 with 2 moments`"):
        read_question(f"measure F0 {words}; 1")


def test_the_witness_is_printed_and_simulated(capsys):
    with pytest.raises(SystemExit) as leaving:
        main(["eval", "measure F0; x ~ F0; E[x^2] >= 0", "--json", "--simulate"])
    printed = json.dumps(json.loads(capsys.readouterr().out))
    assert leaving.value.code == 1
    assert "Pareto(1)" in printed
    assert "with 2 moments" in printed
