import pytest

from dpexact.language.tables import parse_table, read_table
from dpexact.model.errors import InputError

ROWS = [("0.125", "0.875"), ("0.5", "0.5"), ("1e-05", "0.99999")]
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
    "full width": PLAIN.replace("125", "１２５"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_cells(text):
    assert parse_table(text).without_remarks().rows == ROWS


def test_cells_know_their_labels_and_places():
    table = parse_table("# note\ncoin,heads,tails\n\nx,1,8\n,,\ny,2,7\n", "coins.csv")
    assert (table.header, table.names, table.gaps) == (["heads", "tails"], ["x", "y"], [5])
    assert str(table.place(1, 1)) == "coins.csv:6:3"


def test_the_expected_width_settles_what_is_ambiguous():
    assert parse_table("x\n0,5\n1\n2,5E-03\n", columns=1).columns == [["0.5", "1", "2.5E-03"]]
    assert parse_table("0,5\n3,2\n").rows == [("0", "5"), ("3", "2")]
    assert parse_table(",0\n0,0.5\n1,0.25\n", columns=1).columns == [["0.5", "0.25"]]
    assert parse_table(named("123"), columns=2).rows == ROWS
    assert parse_table("heads,tails\n1,8\n2,7\n3,6\n").names is None


def test_faulty_cells_stay_for_the_caller_to_name():
    assert parse_table("oops,0.5\n" + PLAIN).rows[0] == ("oops", "0.5")
    assert parse_table(",0.5\n" + PLAIN).rows[0] == ("", "0.5")
    assert parse_table("#N/A,0.5\n" + PLAIN).rows[0] == ("#N/A", "0.5")
    assert parse_table("1,000\t2\n3\t4\n").rows[0] == ("1,000", "2")


def test_ragged_rows_and_a_header_of_numbers_on_request():
    table = parse_table("id,value\na,1\nb,0x1p-3,nan\n", ragged=True)
    assert (table.names, table.rows) == (["a", "b"], [("1", ""), ("0x1p-3", "nan")])
    assert parse_table("die,1,2\nred,3,4\n", header=True).header == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t:1: the file is empty"),
        ("a,b\n", "t:1: no row of numbers"),
        (PLAIN + "0.5\n", "t:4: .* 1 cell and the others have 2"),
        ("0.5\n" + PLAIN, "t:1: .* 1 cell and"),
        (PLAIN + "1,2,3\n", "t:4: .* 3 cells"),
        (PLAIN + '"' + PLAIN * 9000, "t:4: .* close its quote"),
    ],
    ids=range(6),
)
def test_errors_name_the_row(text, message):
    with pytest.raises(InputError, match=message):
        parse_table(text, "t")


def test_files_are_utf8(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(PLAIN, encoding="utf-8-sig")
    assert read_table(path).rows == ROWS
    path.write_text(PLAIN, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        read_table(path)


def test_a_column_titled_draw_is_kept_where_the_law_needs_it():
    text = "draw,win,loss\n" + named(["10", "20", "30"])
    assert parse_table(text, columns=2).rows == ROWS
    assert parse_table(text, columns=3).header == ["draw", "win", "loss"]
