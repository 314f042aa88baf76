"""Statements as people make them: none gets the wrong verdict, and 95% get the right one."""

from collections import Counter
from pathlib import Path

import pytest

from dpexact.language.documents import read_file
from dpexact.verify.run import check_documents


@pytest.mark.parametrize(("name", "size"), [("practice", 100), ("held_out", 50)])
def test_statements_are_decided(name, size):
    document = read_file(Path(__file__).with_name(f"{name}.md"))
    outcomes = Counter(result.outcome for result in check_documents([document]))
    assert outcomes["as stated"] + outcomes["undecided"] == outcomes.total() == size
    assert outcomes["as stated"] >= 0.95 * size
