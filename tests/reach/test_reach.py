"""Statements as people make them: none gets the wrong verdict, and 95% get the right one."""

from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from dpexact.language.documents import read_file
from dpexact.verify.run import check_documents


@cache
def results_of(name):
    return list(check_documents([read_file(Path(__file__).with_name(f"{name}.md"))]))


@pytest.mark.parametrize(("name", "size"), [("practice", 100), ("held_out", 50)])
def test_statements_are_decided(name, size):
    outcomes = Counter(result.outcome for result in results_of(name))
    assert outcomes["as stated"] + outcomes["undecided"] == outcomes.total() == size
    assert outcomes["as stated"] >= 0.95 * size


def test_the_second_judge_confirms_nine_in_ten():
    results = [*results_of("practice"), *results_of("held_out")]
    levels = [r.verdict.recheck.level for r in results if r.outcome == "as stated"]
    assert levels.count("instances") >= 0.9 * len(levels)
