"""Labels, what rests on what, and the proofs of rules."""

import pytest
from verify.running import results, statuses, verdict

from dpexact.derive.rules import RULES
from dpexact.model.errors import InputError


@pytest.mark.parametrize(
    ("source", "message", "line"),
    [
        ("claim one: 1 = 1\nclaim one: 2 = 2", "already used at 0.dp:1", 2),
        ("claim mean: 1 = 1\nclaim 2 = 2 using maen", "did you mean mean?", 2),
        ('argue step from nothing: "so"', "no step has the label nothing", 1),
        ("claim own: 1 = 1 using own", "circular: own uses own", 1),
        ("claim p: 1 = 1 using q\nclaim q: 2 = 2 using p", "circular: p uses q uses p", 1),
        ("claim 1 = 1 proves algebra", "not a rule that can be proved", 1),
    ],
)
def test_a_bad_graph_is_an_error_with_its_place(source, message, line):
    with pytest.raises(InputError) as error:
        results(source)
    assert message in error.value.message
    assert error.value.place.line == line


def test_labels_reach_forwards_and_across_files():
    first, second = results("claim 2 > 1 using later", "claim later: 1 > 0")
    assert (first.step.place.file, first.parents) == ("0.dp", ("later",))
    assert first.verdict.status == second.verdict.status == "proved"


def test_a_step_rests_on_all_its_ancestors_that_are_not_proved():
    source = """
    cite book: "a theorem"
    claim plain: 1 < 2
    argue prose from book, plain: "hence"
    claim 2 < 3 using prose
    """
    last = results(source)[-1]
    assert statuses(source) == ["cited", "proved", "argued", "proved"]
    assert {result.step.label for result in last.rests_on} == {"book", "prose"}


def test_nothing_is_proved_or_argued_from_a_refuted_ancestor():
    source = """
    claim wrong: 1 = 2
    argue prose from wrong: "hence"
    claim 2 < 3 using prose
    """
    assert statuses(source) == ["refuted", "undecided", "undecided"]
    assert "wrong, which is refuted" in verdict(source).reason


def test_only_a_proved_claim_gives_a_fact():
    assert statuses("claim wrong: 1 = 2; claim 3 = 4 using wrong") == ["refuted", "refuted"]
    assert statuses('cite book: "3 = 4"; claim 3 = 4 using book') == ["cited", "refuted"]


def test_a_refutation_comes_out_as_stated_only_when_refuted():
    outcomes = [result.outcome for result in results("refute 1 = 2; refute 1 = 1")]
    assert outcomes == ["as stated", "otherwise"]


MOMENTS = RULES["moments"].statement


def test_a_rule_is_proved_without_itself():
    found = verdict(MOMENTS + " proves moments")
    assert found.status == "proved"
    assert "moments" not in found.rules


@pytest.mark.parametrize(
    "source",
    ["claim 1 = 1", MOMENTS.replace("m >= 1", "m >= 2"), MOMENTS.replace("> 0", "> 1")],
    ids=["another statement", "fewer lengths", "fewer shapes"],
)
def test_a_weaker_statement_does_not_prove_a_rule(source):
    found = verdict(source + " proves moments")
    assert found.status == "undecided"
    assert "it is true, but the rule moments says" in found.reason


def test_a_false_statement_of_a_rule_is_refuted():
    assert verdict(MOMENTS.replace("= (prod", "= 2 (prod") + " proves moments").status == "refuted"


def moments_using(lemma):
    source = lemma.replace("claim", "claim lemma:") + f"\n{MOMENTS} using lemma proves moments"
    return verdict(source)


def test_a_lemma_that_needs_a_rule_cannot_prove_it():
    found = moments_using(RULES["urn"].statement)
    assert found.status == "undecided"
    assert "it uses lemma, which needs the rule" in found.reason


def test_a_lemma_that_can_do_without_the_rule_may_prove_it():
    assert moments_using(MOMENTS).status == "proved"
