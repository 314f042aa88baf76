"""Every `claim` in these documents is true, and every `refute` is false or has no value.

The statements in decided/ must come out so. Those in delicate/ may also be left undecided.
"""

from functools import cache
from pathlib import Path

import pytest

from dpexact.derive.rules import RULES
from dpexact.language.documents import read_file
from dpexact.model.terms import walk
from dpexact.verify.run import check_documents

HERE = Path(__file__).parent
ALLOWED = {"decided": {"as stated"}, "delicate": {"as stated", "undecided"}}
DOCUMENTS = sorted(HERE.glob("*/*.md"))


@cache
def results_of(path):
    return list(check_documents([read_file(path)]))


def shows_a_likelihood(verdict):
    terms = [term for piece in verdict.pieces for term in (*piece.when, piece.value) if term]
    return any(node.op in ("pin", "seen", "given") for term in terms for node in walk(term))


@pytest.mark.parametrize("path", DOCUMENTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_verdicts(path):
    wrong = [
        f"{result.step.place}: {result.verdict.status}: {result.step.kind} {result.step.text}"
        for result in results_of(path)
        if result.outcome not in ALLOWED[path.parent.name] or shows_a_likelihood(result.verdict)
    ]
    assert not wrong, "\n".join(wrong)


def test_every_rule_proves_something():
    results = [result for path in HERE.glob("decided/*.md") for result in results_of(path)]
    proved = [result.verdict for result in results if result.verdict.status == "proved"]
    assert {rule for verdict in proved for rule in verdict.rules} == set(RULES)
