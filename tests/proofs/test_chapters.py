"""The bundled proofs are as stated, complete, and not circular."""

import json
import re
from fractions import Fraction
from itertools import combinations_with_replacement

import pytest
from typer.testing import CliRunner

from dpexact.cli import build_app
from dpexact.cli.proofs import bundled
from dpexact.derive.rules import RULES
from dpexact.reference.nested import nested
from dpexact.verify.run import check_documents

PROVABLE = [name for name, rule in RULES.items() if rule.statement]
FIGURES = ["coins", "draws", "self-similarity", "stick", "triangle", "truncation"]


@pytest.fixture(scope="module")
def results():
    return list(check_documents(bundled()))


@pytest.fixture(scope="module")
def labelled(results):
    return {result.step.label: result for result in results}


def test_every_step_is_as_stated(results):
    assert [(str(r.step.place), r.verdict.reason) for r in results if r.outcome != "as stated"] == []


def test_prove_succeeds():
    run = CliRunner().invoke(build_app(("prove",)), ["prove", "--json"])
    assert run.exit_code == 0, run.output
    assert len(json.loads(run.stdout)["results"]) == sum(len(c.steps) for c in bundled())


@pytest.mark.parametrize("rule", PROVABLE)
def test_a_rule_is_proved_once_and_before_it_is_used(results, rule):
    proofs = [result for result in results if result.step.proves == rule]
    assert [proof.verdict.status for proof in proofs] == ["proved"]
    assert proofs[0].step.label
    earlier = results[: results.index(proofs[0])]
    assert [str(r.step.place) for r in earlier if rule in r.verdict.rules] == []


def test_a_step_leans_only_on_earlier_ones(results):
    seen = set()
    for result in results:
        assert seen >= set(result.step.using), result.step.place
        seen.add(result.step.label)


@pytest.mark.parametrize(
    "label",
    [
        "theorem_moments",
        "theorem_beta_marginal",
        "theorem_aggregation",
        "theorem_neutrality",
        "theorem_equation_4",
        "theorem_equation_7",
        "theorem_truncation",
    ],
)
def test_the_finite_results_rest_on_no_argued_step(labelled, label):
    assert labelled[label].verdict.status == "proved"
    assert {result.step.label for result in labelled[label].rests_on} <= {"moments_determine"}


def test_the_theorem_owns_up_to_what_it_assumes(labelled):
    theorem = labelled["theorem_stick_breaking"]
    assert theorem.verdict.status == "argued"
    assumed = {result.step.label for result in theorem.rests_on}
    assert assumed >= {"existence", "transfer", "peeling", "martingale_convergence"}


def test_each_figure_is_placed_once():
    source = "\n".join(chapter.source for chapter in bundled())
    assert sorted(re.findall(r"\n\n!\[.+\]\(figure:(.+)\)\n\n", source)) == FIGURES


def last_flip(heads, concentration=1):
    counts = [(count, 10 - count) for count in heads] + [(0, 9)]
    return float(nested(counts, concentration=concentration, base=(0.5, 0.5)).rows[9][0])


def test_the_prose_names_the_extreme_splits_of_the_70_heads():
    splits = [heads for heads in combinations_with_replacement(range(11), 9) if sum(heads) == 70]
    lowest, *_, highest = sorted(splits, key=last_flip)
    assert lowest == (0, 0, *[10] * 7)
    assert highest == (3, 3, 4, *[10] * 6)


def test_the_prose_says_where_the_machine_starts_to_win():
    even = (*[8] * 7, 7, 7)
    assert last_flip(even, Fraction(2, 10_000)) < 1 / 2 < last_flip(even, Fraction(1, 10_000))
