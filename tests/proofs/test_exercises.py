"""Each exercise has a solution that fills its gaps and checks."""

import re

import pytest

from dpexact.cli.proofs import folder
from dpexact.language.documents import read_file
from dpexact.verify.run import check_documents

CHAPTERS = sorted(path.name for path in folder().glob("[0-9]*.md"))
SOLUTIONS = folder() / "solutions"


def blocks(path, tag):
    return re.findall(rf"^```{tag}\n(.*?)^```", path.read_text(encoding="utf-8"), re.M | re.S)


def test_every_chapter_has_a_file_of_solutions():
    assert CHAPTERS
    assert sorted(path.name for path in SOLUTIONS.iterdir()) == CHAPTERS


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_solutions_only_fill_the_gaps(chapter):
    exercises = blocks(folder() / chapter, "exercise")
    assert len(exercises) in (2, 3)
    for exercise, solution in zip(exercises, blocks(SOLUTIONS / chapter, "dpexact"), strict=True):
        assert "?" in exercise
        assert re.fullmatch(".+".join(map(re.escape, exercise.split("?"))), solution)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_solutions_are_proved(chapter):
    results = check_documents([read_file(SOLUTIONS / chapter)])
    assert {result.verdict.status for result in results} == {"proved"}
