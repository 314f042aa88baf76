"""Each exercise has a solution that fills its gaps and checks, and `dpexact exercise` judges."""

import json
import re

import pytest

from dpexact.cli import main
from dpexact.cli.proofs import folder, read_chapter
from dpexact.language.documents import read_file
from dpexact.language.exercises import exercises_in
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
    exercises = exercises_in(read_chapter(folder() / chapter), folder() / chapter)
    assert len(exercises) in (2, 3)
    for exercise, solution in zip(exercises, blocks(SOLUTIONS / chapter, "dpexact"), strict=True):
        filled = exercise.text.replace("?", *exercise.answer.fills)
        assert "".join(filled.split()) == "".join(solution.split())
        assert len(exercise.mistakes) >= 2
        assert all(choice.words for choice in (exercise.answer, *exercise.mistakes))


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_solutions_are_proved(chapter):
    results = check_documents([read_file(SOLUTIONS / chapter)])
    assert {result.verdict.status for result in results} == {"proved"}


@pytest.fixture
def exercise(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main(["exercise", *arguments])
        return leaving.value.code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        ("5.2", "M/(M+2)"),
        ("5.2", "1", "-", "2/(M", "+", "2)"),
        ("05.2", "rising(M, 2)/rising(M + 1, 2)"),
        ("7.2", "-k/M"),
        ("3.2", "Beta(a, c + b)"),
        ("6.2", "0.5"),
        ("9.2", "(M/(M + i)) (1 - M/(M + i))"),
        ("1.2", "k!/(k + 1)!  # it telescopes"),
    ],
)
def test_any_equal_closed_form_is_right(exercise, arguments):
    assert exercise(*arguments) == (0, "right: your answer is proved\n")


@pytest.mark.parametrize(
    "number, answer",
    [
        ("2.1", "E[X Y Z]"),
        ("2.1", "E[Z Y X] + 0"),
        ("2.1", "Cov[X Y, Z] + E[X Y] E[Z]"),
        ("2.1", "2 integral(x y z, simplex(x, y, z))"),
        ("1.1", "u sum((1 - u)^i, i = 0..k-1)"),
        ("1.2", "prod(l/(l + 1), l = 1..k)"),
        ("5.2", "E[(1 - u)^2]"),
        ("5.2", "M/(M + 2) + 0 s"),
        ("9.1", "1 - P[distinct(x[1..4]) != 2]"),
        ("3.2", "Beta(a, b + c + 0 E[S])"),
    ],
)
def test_the_question_restated_is_no_answer(exercise, number, answer):
    status, output = exercise(number, answer)
    assert status == 1 and output.startswith("not worked out: ")


@pytest.mark.parametrize(
    "number, answer, told",
    [
        ("2.1", "1/27", "the left side is less than the right side"),
        ("10.1", "1/12", "at M = 1 the left side is 1/24 and the right side is 1/12"),
        ("6.2", "1", "t < 1 fails: it is false"),
        (
            "3.2",
            "Beta(a, c)",
            "at a = 1, b = 1, c = 1 the moment E[S V] is 1/3, "
            "but its value under Beta(a, c) is 1/2",
        ),
    ],
)
def test_a_wrong_answer_gets_a_counterexample_and_no_more(exercise, number, answer, told):
    assert exercise(number, answer) == (1, f"wrong: {told}\n")
    fields = {"ok": False, "status": "wrong", "explanation": told}
    assert json.loads(exercise(number, answer, "--json")[1]) == fields


@pytest.mark.parametrize(
    "arguments, message",
    [
        (("13.1", "1"), "there is no chapter 13"),
        (("5.3", "1"), "chapter 5 has 2"),
        (("five", "1"), "such as 5.2"),
        (("2.1", "E[X Y Z] = 1/60"), "is not one formula"),
        (("2.1", "1; assume 0 = 1"), "give one answer for each"),
        (("2.1", "1) + (2"), "closes no bracket"),
        (("2.1", "1 using other"), "is not one formula"),
        (("2.1", ""), "is not one formula"),
        (("2.1", "q"), "exercise 2.1: unknown name `q`"),
    ],
)
def test_bad_input(exercise, arguments, message):
    status, output = exercise(*arguments)
    assert status == 2 and message in output


def test_with_no_answer_it_shows_the_question(exercise):
    assert exercise("2.1") == (0, "(X, Y, Z) ~ Dirichlet(1, 1, 1)\nclaim E[X Y Z] = ?\n")


NOTES = """
```exercise
let a, b > 0; X ~ Beta(a, b)  # which shapes?
claim 1 - X ~ Beta(?, ?)
```

```exercise
let a > 0
claim Gamma(a + 2)/Gamma(a) = ?
```

```solution
answer: a (a + 1)
```

```exercise
let a, b > 0
claim (a + b)^2 = ?
```

```exercise
let M > 0; let n natural; measure F0 nonatomic; F ~ DP(M, F0); x[i] ~ F
claim E[distinct(x[1..n])] = ?
```

```exercise
X[1..3] ~ Dirichlet(?); F ~ DP(1, ?)
claim E[X[1]] = E[F(?)] = 1/2
claim 1 - X[1] ~
    ?
```
"""


@pytest.mark.parametrize(
    "arguments, status",
    [
        (("1", "b", "a"), "right"),
        (("1", "b; a"), "right"),
        (("1", "a", "b"), "wrong"),
        (("2", "a^2 + a"), "right"),
        (("2", "(a + 1) Gamma(a + 1)/Gamma(a)"), "not worked out"),
        (("3", "a^2 + 2 a b + b^2"), "right"),
        (("3", "1 (b + a) (a + b) + 0"), "not worked out"),
        (("5", "2, 1, 1", "Uniform(0, 1)", "(0, 1/2]", "Beta(2, 2)"), "right"),
        (("5", "2, 1, 1", "Uniform(0, 1)", "(0, 1/3]", "Beta(2, 2)"), "wrong"),
        (("4", "sum(M/(M + i), i = 0..n-1)"), "right"),
    ],
)
def test_a_teachers_own_exercises(exercise, tmp_path, arguments, status):
    (tmp_path / "notes.md").write_text(NOTES)
    assert exercise("--file", "notes.md", *arguments)[1].partition(":")[0] == status
