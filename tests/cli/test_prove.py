import pytest

from dpexact.cli import proofs

CHAPTERS = {
    "01-moments.md": 'claim small: 1 < 2\ncite known: "A"\nclaim unused: 2 < 3',
    "02-stick-breaking.md": 'argue step from known: "B"\nclaim theorem_1: 0 < 1 using small, step',
    "10-more.md": "claim theorem_10: 3 < 4",
}


@pytest.fixture
def prove(dpexact, tmp_path, monkeypatch):
    monkeypatch.setattr(proofs, "folder", lambda: tmp_path)
    (tmp_path / "solutions").mkdir()

    def run(*arguments, **changes):
        blocks = CHAPTERS | {"solutions/01-moments.md": "claim 1 = 2"}
        files = {name: f"```dpexact\n{steps}\n```\n" for name, steps in blocks.items()}
        for old, new in changes.get("replacing", {}).items():
            files = {name: source.replace(old, new) for name, source in files.items()}
        return dpexact("prove", *arguments, files=files)

    return run


def test_it_ends_with_the_counts_and_the_headlines(prove):
    outcome = prove()
    assert outcome.status == 0
    assert outcome.out.splitlines()[-3:] == [
        "6 steps: 4 proved, 1 argued, 1 cited",
        "theorem_1 (proved) rests on known (cited), step (argued)",
        "theorem_10 (proved) rests on no cited or argued step",
    ]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("moments", ["small", "known", "unused"]),
        ("1", ["small", "known", "unused"]),
        ("Stick Breaking", ["step", "theorem_1"]),
        ("proofs/02-stick-breaking.md", ["step", "theorem_1"]),
        ("stick", ["step", "theorem_1"]),
        ("Theorem-1", ["theorem_1"]),
        ("theorem", ["theorem_1", "theorem_10"]),
    ],
)
def test_a_name_selects_what_is_reported(prove, name, labels):
    assert [result["label"] for result in prove(name, "--json").results] == labels


def test_what_a_selection_uses_is_still_checked(prove):
    outcome = prove("theorem_1", "--json", replacing={"1 < 2": "1 > 2"})
    assert outcome.status == 1
    assert [result["status"] for result in outcome.results] == ["refuted", "undecided"]
    assert prove("theorem_1", replacing={"2 < 3": "2 > 3"}).status == 0


def test_an_unknown_name_lists_the_chapters(prove):
    outcome = prove("restaurant")
    assert outcome.status == 2
    assert "01-moments, 02-stick-breaking, 10-more" in outcome.err
