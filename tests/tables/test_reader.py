import io
import sys
import tracemalloc

import numpy as np
import pytest

from dpexact.model.errors import InputError
from dpexact.tables import Table, open_table, text

ROWS = [[0.125, 0.875], [0.5, 0.5], [1e-05, 0.99999]]
PLAIN = "0.125,0.875\n0.5,0.5\n1e-05,0.99999\n"
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")


def named(names, text=PLAIN, separator=","):
    return "".join(f"{n}{separator}{row}\n" for n, row in zip(names, text.split(), strict=True))


SAVED = {
    "plain": PLAIN,
    "header": "a,b\n" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": "# a b\n" + PLAIN.replace(",", "   "),
    "padded": PLAIN.replace(",", " , "),
    "european": "sep=;\na;b\n" + EUROPEAN,
    "european with spaces": EUROPEAN.replace(";", " "),
    "quoted commas": '"0,125","0,875"\n"0,5","0,5"\n"1e-05","0,99999"\n',
    "write.csv": '"","V1","V2"\n' + named(['"1"', '"2"', '"3"']),
    "write.csv2": '"";"V1";"V2"\n' + named(['"1"', '"2"', '"3"'], EUROPEAN, ";"),
    "write.table": '"V1" "V2"\n' + named(['"1"', '"2"', '"3"']).replace(",", " "),
    "pandas": ",0,1\n" + named("012"),
    "pandas, filtered": ",0,1\n" + named("479"),
    "words as names": named(["new penny", "b", "c"]),
    "title": "Draws of May,\n,\na,b\n-,-\n" + PLAIN + ",\n,\n",
    "details": "seed,42\nname,a,b\n" + named("xyz"),
    "fence": "```csv\n" + PLAIN + "```\n",
    "empty rows": PLAIN.replace("\n", "\n\n  \n"),
    "trailing separator": "a,b,\n" + PLAIN.replace("\n", ",\n"),
    "totals": named("xyz") + "Total,0.6,2.4\n",
    "remarks": "a,b,note\n" + PLAIN.replace("\n", ',"seen,\ntwice"\n'),
    "markdown": "| a | b |\n|--|--|\n"
    + "".join(f"|{row}|\n" for row in PLAIN.replace(",", "|").split()),
    "full width": PLAIN.replace("125", "１２５"),
}


def read(path, columns=None, **options):
    with open_table(path, ask=False, **options) as table:
        kept = table.kept() if columns is None else table.choose(columns)
        values, lines = table.numbers(kept)
        return values.tolist(), table.reading(lines, kept)


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_numbers(save, saved):
    assert read(save(saved))[0] == ROWS


def test_every_line_and_column_is_accounted_for(save):
    path = save("May\n# note\ncoin,h,t,why\nx,1,8,bent\n# more\ny,2,7,\nTotal,3,15,\n,,,\n")
    assert str(read(path)[1]) == (
        "read lines 4, 6, columns 'h', 't', titled in line 3; left out lines 2, 5 (comment), "
        "line 1 (above the table), line 7 (totals), line 8 (empty), "
        "column 'coin' (row names), column 'why' (words)"
    )


def test_one_expected_column_settles_a_comma(save):
    assert read(save("x\n0,5\n1\n2,5E-03\n"), single=True)[0] == [[0.5], [1], [0.0025]]
    assert read(save("0,5\n3,2\n"))[0] == [[0, 5], [3, 2]]
    assert read(save(",0\n0,0.5\n1,0.25\n"), single=True)[0] == [[0.5], [0.25]]


def test_a_first_draw_after_its_index_is_no_header(save):
    assert read(save('"0",1\n"1",0.5\n"2",0.25\n'))[0] == [[1], [0.5], [0.25]]


@pytest.mark.parametrize("cell", ["", "#N/A", "NA"])
def test_a_missing_first_cell_makes_no_header_or_comment(save, cell):
    values = read(save(f"{cell},0.5\n" + PLAIN))[0]
    assert np.isnan(values[0][0]) and values[1:] == ROWS


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "t:1: the file is empty"),
        ("a,b\n", "t:1: no row of numbers"),
        ("oops,0.5\n" + PLAIN, "t:1:1: 'oops' is not a number"),
        ("1,000\t2\n3\t4\n", "t:1:1: '1,000' is not a number"),
        (PLAIN + "0.5\n", "t:4: .* 1 cell and the others have 2"),
        ("0.5\n" + PLAIN, "t:1: .* 1 cell and"),
        (PLAIN + "1,2,3\n", "t:4: .* 3 cells"),
        (PLAIN + '"' + PLAIN * 9000, "t:4: .* close its quote"),
        (named("xyz") * 900 + "a,1\nb,1,2,3\n", "t:2701: .* 2 cells"),
        (PLAIN * 900 + "1,2\u00b2\n" + PLAIN, "t:2701:2: '2\u00b2' is not a number"),
    ],
    ids=range(10),
)
def test_errors_name_the_row(save, saved, message):
    with pytest.raises(InputError, match=message):
        read(save(saved))


def test_files_are_utf8(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(PLAIN, encoding="utf-8-sig")
    assert read(path)[0] == ROWS
    path.write_text(PLAIN, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        read(path)


def test_standard_input_has_the_limit_of_a_file(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode() * 10)))
    monkeypatch.setattr(text, "MAX_SIZE", 100)
    with pytest.raises(InputError, match="over 1 GB"):
        read("-")


@pytest.mark.parametrize("mark", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "extra", ["", "# note", '"two\nlines"{0}1{0}2{0}3{0}4', "x{0}NA{0}2{0}3{0}4"]
)
def test_blocks_and_single_rows_give_the_same_numbers_and_lines(save, mark, extra):
    """The odd line ends a block; whole numbers turn to fractions in a later one."""
    expected = np.arange(4.0 * 16_000).reshape(-1, 4) % 1000 + 7
    expected[15_000:] /= 8
    rows = [mark.join(["r", *map(repr, row)]) for row in expected.tolist()]
    at = 1000 + 2**16 // 5 + 7
    saved = "\n".join([*rows[:at], extra.format(mark), *rows[at:]])
    values, reading = read(save(saved if mark != ";" else saved.replace(".", ",")), "5,3,4")
    if "{" in extra:
        assert values.pop(at) == [4, 2, 3]
    assert values == expected[:, [3, 1, 2]].tolist()
    assert reading.lines[-1][1] == saved.count("\n") + 1


def test_double_spacing_is_one_run_of_lines(save):
    values, reading = read(save(PLAIN.replace("\n", "\r\r\n") * 1000))
    assert (values, reading.lines) == (ROWS * 1000, [(1, 5999)])


def test_memory_follows_the_numbers_and_not_the_text(save):
    path = save((",".join(["1.234567890123456789e-01"] * 20) + "\n") * 30_000)  # 15 MB
    tracemalloc.start()
    with open_table(path) as table:
        values = table.numbers(table.kept())[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values.shape == (30_000, 20) and peak < path.stat().st_size


TITLES = ["iter", "theta.1", "theta[2]", "Theta_3", "theta_raw.1", "m[1,2]", "2", "8"]


@pytest.mark.parametrize(
    ("choice", "positions"),
    [
        ("theta", [2, 3, 4]),
        ("ITER, theta_raw", [1, 5]),
        ("m[1,2],iter", [6, 1]),
        ("3-4,1", [3, 4, 1]),
        ("6..8", [6, 7, 8]),
        ("7-", [7, 8]),
        ("8", [8]),
        ("title:2,position:2", [7, 2]),
        (["theta[2]", 1], [3, 1]),
        (range(3, 5), [3, 4]),
        (3, [3]),
    ],
)
def test_columns_by_title_stem_and_position(choice, positions):
    assert [j + 1 for j in Table.of([range(8)], TITLES).choose(choice)] == positions


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("phi", "give one of 'iter', .* or positions from 1 to 8"),
        ([0], "positions from 1 to 8"),
        ("4-3", "positions from 1"),
        ([], "positions from 1"),
        ("2", "may be title:2 or position:2"),
        ("theta,3", "twice"),
    ],
)
def test_bad_choices(choice, message):
    with pytest.raises(InputError, match=message):
        Table.of([range(8)], TITLES).choose(choice)
