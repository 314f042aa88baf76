"""Each file gives the right table, or a question whose options settle it.

R, pandas and NumPy wrote the files in counts/ and draws/, each folder from one table.
"""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

from dpexact.audit import audit
from dpexact.audit.draws import load
from dpexact.audit.laws import as_law
from dpexact.cli import main
from dpexact.model.errors import InputError
from dpexact.reference.nested import nested, read_counts

HERE = Path(__file__).parent
COUNTS = ((4, 1), (3, 2), (0, 5), (7, 1))
DRAWS = [[0.125, 0.875], [0.5, 0.5], [1e-5, 0.99999], [0.3, 0.7]]
QUESTIONS = {"pandas-default-no-index.csv", "pandas-margins-no-index.csv"}
REFUSED = {
    "r-ftable-three-way.txt": "4 cells and the others have 3",
    "r-long.csv": "fewer than two",
}


def answers(error):
    """Each option that a question offers, as keywords."""
    offered = error.message.partition("say --")[2]
    for no, name, value in re.findall(
        r"--(no-)?([a-z-]+)(?: ((?:position:|\d)[\w:,-]*\w|\d))?", "--" + offered
    ):
        yield {name.replace("-", "_"): value or not no}


def readings(source, **options):
    """The table, or those that the offered options lead to, the first offer first."""
    try:
        return [read_counts(source, **options).rows]
    except InputError as error:
        offers = list(answers(error))
        if not offers:
            return [error.message]
        assert len(offers) > 1 and not any(offer.keys() & options.keys() for offer in offers)
        return [rows for offer in offers for rows in readings(source, **options, **offer)]


def files(folder):
    paths = sorted((HERE / folder).iterdir())
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@files("counts")
def test_counts_as_programs_write_them(path):
    first, *others = readings(path)
    assert REFUSED[path.name] in first if path.name in REFUSED else first == COUNTS
    assert bool(others) == (path.name in QUESTIONS)


@files("draws")
def test_draws_as_programs_write_them(path):
    for law in "Dirichlet(1, 1)", "Sticks(1)":
        assert load(path, as_law(law)).values.tolist() == DRAWS


@pytest.mark.parametrize(
    ("name", "rows", "asks"),
    [
        ("totals-column.csv", ((9, 1), (2, 8), (5, 2)), True),
        ("successes-trials.csv", ((18, 27), (17, 28), (16, 29)), True),
        ("numeric-ids.csv", ((1, 1), (2, 1), (0, 1)), True),
        ("pandas-default-header.csv", ((4, 1), (3, 2), (0, 5), (7, 1), (2, 6)), True),
        ("pandas-margins.csv", ((1, 1), (2, 1), (0, 1)), False),
        ("r-write-table-subset.txt", ((3, 2), (0, 5), (2, 6)), False),
        ("r-crosstab.csv", ((1, 8, 2), (2, 4, 1), (12, 0, 2)), False),
        ("row-named-none.csv", ((4, 6), (9, 1)), False),
        ("hash-names.csv", ((4, 6), (9, 1), (2, 2)), False),
        ("last-row-named-total.csv", ((9, 1), (7, 2), (3, 5)), False),
    ],
)
def test_awkward_counts(name, rows, asks):
    first, *others = readings(HERE / f"awkward/nested-{name}")
    assert (first, bool(others)) == (rows, asks)


def test_a_footnote_is_no_digit():
    with pytest.raises(InputError, match=":2:2: .* is '57²', not a count"):
        read_counts(HERE / "awkward/nested-footnote.txt")


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        ("A,4,1\nB,3,2\nC,7,3\n", [((4, 1), (3, 2)), ((4, 1), (3, 2), (7, 3))]),
        ("C,7,3\nA,4,1\nB,3,2\n", [((4, 1), (3, 2)), ((7, 3), (4, 1), (3, 2))]),
        ("A,4,1\nB,3,2\nTotal,8,3\n", [((4, 1), (3, 2)), ((4, 1), (3, 2), (8, 3))]),
        ("A,4,1\n#B,3,2\nC,0,5\n", [((4, 1), (0, 5)), ((4, 1), (3, 2), (0, 5))]),
        ("A,4,1\n# B,3,2\nC,0,5\n", [((4, 1), (0, 5))]),
        ("a,b,c\n5,4,1\n9,2,7\n", [((4, 1), (2, 7)), ((5, 4, 1), (9, 2, 7))]),
        ("tumours,rats\n0,20\n4,9\n2,7\n", [((0, 20), (4, 5), (2, 5)), ((0, 20), (4, 9), (2, 7))]),
        ("heads,tails\n0,20\n4,9\n2,7\n", [((0, 20), (4, 9), (2, 7))]),
        (
            "team,year,w,l\nA,1999,4,1\nB,1999,3,2\n",
            [((4, 1), (3, 2)), ((1999, 4, 1), (1999, 3, 2))],
        ),
        ("My data\n9 4 1\n2 3 2\n", [((4, 1), (3, 2)), ((9, 4, 1), (2, 3, 2))]),
        ("0,1,2,3+\n9,4,1,1\n2,3,2,0\n", [((9, 4, 1, 1), (2, 3, 2, 0)), "not a count"]),
    ],
)
def test_what_could_go_either_way(save, text, tables):
    found = readings(save(text))
    assert [
        re.sub(r".*(not a count).*", r"\1", t) if isinstance(t, str) else t for t in found
    ] == tables


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("hospital,heads,tails\n143,4,1\n", COUNTS[:1]),
        ("draw,V1,V2\n1,4,1\n", COUNTS[:1]),
        ("season,home,away\n2019,4,1\n", COUNTS[:1]),
        ("0,4,1\n1,3,2\n", COUNTS[:2]),
        ("name,age,yes,no\nann,34,4,1\nbob,21,3,2\n", COUNTS[:2]),
        ("code,red,blue\n012,4,1\n007,3,2\n", COUNTS[:2]),
        ("17,4,1\n4,3,2\n9,0,5\n", COUNTS[:3]),
        ("heads,tails,tosser\n4,1,1\n3,2,2\n0,5,3\n", COUNTS[:3]),
        ("3,5\n4,1\n3,2\n0,5\n", COUNTS[:3]),
        ("2019,2021\n4,1\n3,2\n", COUNTS[:2]),
        ("0.0,1.0\n4,1\n3,2\n", COUNTS[:2]),
        ("1,0\n140,160\n120,133\n", ((140, 160), (120, 133))),
        ("10,20,30\n4,1,7\n3,2,9\n", ((4, 1, 7), (3, 2, 9))),
        ("5,4,3,2\n9,4,1,1\n2,3,2,0\n", ((9, 4, 1, 1), (2, 3, 2, 0))),
        ("Count of side,Column Labels,\nRow Labels,0,1\nA,4,1\nB,3,2\n", COUNTS[:2]),
        ("variant,visitors,buyers\nA,1200,31\nB,1180,45\n", ((31, 1169), (45, 1135))),
    ],
)
def test_labels_in_small_tables_are_asked_about(save, text, rows):
    first, *others = readings(save(text))
    assert first == rows and others


@pytest.mark.parametrize(
    "text",
    [
        "spam,ham\n3,9\n1,2\n2,11\n",
        "heads,tails,edge\n0,1,0\n1,4,2\n2,0,1\n",
        "none,mild,severe\n10,4,1\n7,6,2\n3,3,3\n",
        "Labour,Tory,Green\n412,388,90\n505,301,77\n",
        "A,C,G,T\n120,98,143,77\n131,90,150,81\n",
    ],
)
def test_plain_counts_are_not(save, text):
    rows = tuple(tuple(map(int, line.split(","))) for line in text.split()[1:])
    assert readings(save(text)) == [rows]


def test_ids_do_not_pass_for_successes(save):
    assert readings(save("litter,dead,n\n1,4,15\n2,3,12\n"), trials="n")[0] == ((4, 11), (3, 9))


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("1,1,1,2\n2,1,2,1\n3,1,1,1\n", "CRP(1)"),
        ("401,1,1,2\n133,1,2,1\n", "CRP(1)"),
        ("seed,a,b,c\n42,.25,.5,.25\n7,.4,.5,.1\n", "Sticks(1)"),
    ],
)
def test_an_audit_asks_about_the_ids_of_few_draws(save, text, law):
    with pytest.raises(InputError, match="may name the rows; say --columns 2-4 or --columns 1-4"):
        audit(save(text), law)


def test_margins_ids_and_headers_never_change_the_counts_in_silence(save):
    rng = random.Random(0)
    for _ in range(200):
        width, mark = rng.randint(2, 4), rng.choice(",;\t ")
        rows = tuple(tuple(rng.choices(range(1, 9), k=width)) for _ in range(rng.randint(4, 7)))
        table, titles = [list(row) for row in rows], rng.choice(["abcde", "01234"])[:width]
        titles = list(titles)
        if rng.random() < 0.4:
            table, titles = [[*row, sum(row)] for row in table], [*titles, rng.choice(["All", "x"])]
        names = rng.choice([None, "pqrstuv", range(1, 9), range(101, 999, 104)])
        if rng.random() < 0.4:
            table.append(list(map(sum, zip(*table, strict=True))))
        if names:
            names = [*names[: len(rows)], rng.choice(["Total", names[-1]])]
            table = [[name, *row] for name, row in zip(names, table, strict=False)]
            titles.insert(0, rng.choice(["id", "hospital"]))
        text = "".join(mark.join(map(str, row)) + "\n" for row in [titles, *table])
        assert rows in readings(save(text)), text


class Frame:
    def __init__(self, rows, columns, index=None):
        self.rows, self.columns, self.index = rows, columns, index

    def __array__(self, dtype=None, copy=None):
        return np.array(self.rows, dtype=object)

    to_numpy = __array__


def test_data_frames_are_read_as_their_files_and_bare_rows_as_they_are():
    margins = [[4, 1, 5], [3, 2, 5], [7, 3, 10]]
    counts = nested(Frame(margins, ["H", "T", "All"], ["a", "b", "All"])).counts
    assert (counts.rows, counts.names) == (COUNTS[:2], ("a", "b"))
    assert str(counts.table).endswith("left out row 3 (totals), column 'All' (totals)")
    assert np.array_equal(nested(margins).counts.rows, margins)
    assert nested(margins, columns=[2, 1], rows="1-2").counts.rows == ((1, 4), (2, 3))
    frame = Frame([[i, *row, "ok"] for i, row in enumerate(DRAWS)], ["draw", "p.1", "p.2", "note"])
    assert load(frame, as_law("Sticks(1)")).values.tolist() == DRAWS
    assert load(frame, as_law("Beta(1, 1)"), "p.2", "3-").values.tolist() == [[0.99999], [0.7]]
    assert load(DRAWS, as_law("Beta(1, 1)"), 1, "1,3").values.tolist() == [[0.125], [1e-5]]


def test_counts_may_not_exceed_their_trials(save):
    with pytest.raises(InputError, match="t:3:2: the counts exceed the trials in column 'n'"):
        nested(save("y,n\n4,5\n6,5\n"), trials="n")


@pytest.mark.parametrize(
    ("name", "law", "stem", "columns"),
    [
        ("cmdstan-crp", "CRP(1)", "z", range(3, 15)),
        ("sticks-iter", "Sticks(2)", "w", range(2, 8)),
        ("chain-draw", "Dir(2,3,5)", "theta", range(3, 6)),
    ],
)
def test_a_samplers_own_columns_are_no_draws(name, law, stem, columns):
    for choice in None, stem:
        result = audit(HERE / f"awkward/audit-{name}.csv", law, columns=choice)
        assert result.ok and result.table.columns == list(columns)


@pytest.mark.parametrize(
    ("header", "row", "law", "options"),
    [
        ("", "{0},0.25,0.75", "Sticks(1)", "--columns 2-3 or --columns 1-3"),
        ("", "{0}0,1,1,2", "CRP(1)", "--columns 2-4 or --columns 1-4"),
        ("", "1,1,2,-3.5", "CRP(1)", "--columns 1-3 or"),
        ("k,z1,z2,z3\n", "2,1,1,2", "CRP(1)", "--columns 2-4 or"),
        ("a,b,c\n", "0.25,0.75,1", "Sticks(1)", "--columns 1-2 or"),
        ("sd,p[1],p[2]\n", "0.1,0.25,0.75", "Dir(1, 1)", "--columns 2-3$"),
    ],
)
def test_an_audit_asks_about_a_column_unlike_the_rest(save, header, row, law, options):
    path = save(header + "".join(row.format(i) + "\n" for i in range(5, 25)))
    with pytest.raises(InputError, match=options):
        audit(path, law)


def test_an_audit_asks_about_a_last_row_of_sums(save):
    path = save("0.25,0.75\n" * 20 + "5,15\n")
    with pytest.raises(InputError, match="t:21: .* --rows 1-20 or --rows 1-21"):
        audit(path, "Dir(1, 1)")
    assert audit(path, "Dir(1, 1)", rows="1-20").draws == 20
    assert "in line 21" in str(audit(path, "Dir(1, 1)", rows="5-"))


def test_text_and_json_say_what_was_read(save, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit):
            main([*map(str, arguments), "--columns", "x", "--rows", "2-"])
        return capsys.readouterr().out

    path = save("k,x1,x2\n9,5,0\n7,4,1\n8,3,2\n")
    for command in ("nested", path), ("audit", path, "--law", "DirMult(5, 1, 1)"):
        assert "left out line 2 (not chosen), column 'k' (not chosen)" in run(*command)
        assert json.loads(run(*command, "--json"))["table"] == {
            "file": str(path),
            "lines": [[3, 4]],
            "columns": [2, 3],
            "header": 1,
            "titles": ["k", "x1", "x2"],
            "lines_left_out": {"not chosen": [[2, 2]]},
            "columns_left_out": {"not chosen": [1]},
        }
