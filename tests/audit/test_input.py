import json
from fractions import Fraction

import numpy as np
import pytest
from audit import samplers

from dpexact.audit import CRP, Beta, Dirichlet, DirichletMultinomial, Sticks, audit
from dpexact.audit.laws import as_law
from dpexact.cli import main
from dpexact.model.errors import InputError

LAW = "Dirichlet(0.1, 0.1, 0.1)"
DRAWS = samplers.dirichlet(np.random.default_rng(3), 2000, [0.1] * 3)


def lines(draws, form="%r", separator=",", name=lambda i: ""):
    rows = draws.reshape(len(draws), -1).tolist()
    return "".join(name(i) + separator.join(form % x for x in r) + "\n" for i, r in enumerate(rows))


def titles(draws, form, separator=","):
    return separator.join(form % j for j in range(draws[0].size)) + "\n"


WRITERS = {
    "write.csv": lambda x: '"",' + titles(x, '"V%d"') + lines(x, "%.15g", ",", '"{}",'.format),
    "pandas": lambda x: "," + titles(x, "%d") + lines(x, name="{},".format),
    "pandas without index": lambda x: titles(x, "%d") + lines(x),
    "savetxt": lambda x: lines(x, "%.18e", " "),
    "european": lambda x: titles(x, "x%d", ";") + lines(x, "%.9G", ";").replace(".", ","),
    "six decimals": lambda x: lines(x, "%.6f"),
    "float32 in full": lambda x: lines(x.astype(np.float32), "%.18e"),
}


@pytest.fixture
def save(tmp_path):
    def write(text):
        (tmp_path / "draws.csv").write_text(text)
        return tmp_path / "draws.csv"

    return write


@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize(
    ("draws", "right", "wrong"),
    [(DRAWS, LAW, "Dirichlet(0.15, 0.1, 0.1)"), (DRAWS[:, 0], "Beta(0.1, 0.2)", "Beta(0.15, 0.2)")],
    ids=["Dirichlet", "Beta"],
)
def test_every_writer_gives_the_same_verdict(save, writer, draws, right, wrong):
    path = save(writer(draws))
    result = audit(path, right)
    assert result.ok and result.draws == 2000 and not audit(path, wrong)


@pytest.mark.parametrize("writer", ["write.csv", "pandas", "pandas without index", "savetxt"])
def test_counts_and_labels_from_files(save, writer):
    rng = np.random.default_rng(5)
    counts, labels = samplers.counts(rng, 500, 9, [1, 2, 3]), samplers.restaurant(rng, 500, 9, 1)
    for draws, law in (counts, "DirichletMultinomial(9, 1, 2, 3)"), (labels, "CRP(1)"):
        result = audit(save(WRITERS[writer](draws)), law)
        assert result.ok and result.draws == 500


@pytest.mark.parametrize("writer", ["write.csv", "pandas", "pandas without index"])
@pytest.mark.parametrize("nan", ["nan", "NA", ""])
@pytest.mark.parametrize("rows", [[0], [7], [i for i in range(1999) if i % 4]], ids=range(3))
def test_nan_is_a_finding(save, writer, nan, rows):
    draws = DRAWS.copy()
    draws[rows] = np.nan
    (finding,) = audit(save(WRITERS[writer](draws).replace("nan", nan)), LAW).findings
    assert f"({len(rows):,}) hold NaN" in finding.seen and f"line {rows[0] + 2}" in finding.seen


@pytest.mark.parametrize(
    ("store", "rounding"),
    [
        (lambda x: x.tolist(), "float64"),
        (lambda x: iter(x), "float64"),
        (lambda x: x.reshape(4, 500, 3), "float64"),
        (lambda x: x.astype(np.float32).tolist(), "float32"),
        (lambda x: x.round(4), "4 decimals"),
        (lambda x: samplers.last_by_subtraction(x.round(4)), "4 decimals"),
        (lambda x: samplers.saved(x, "%.5g"), "5 significant digits"),
    ],
)
def test_array_likes_and_their_rounding(store, rounding):
    result = audit(store(DRAWS), LAW)
    assert (result.ok, result.draws, result.rounding) == (True, 2000, rounding)


@pytest.mark.parametrize(
    ("text", "law", "status"),
    [
        ("0.500000\n", "Beta(1e4, 1e4)", "fail"),
        ("0.500000\n", "Beta(1e15, 1e15)", "undecided"),
        ("0.5\n", "Beta(1e4, 1e4)", "undecided"),
        ("2.00012e-08,1\n1.99987e-08,1\n", "Dirichlet(2e8, 1e16)", "pass"),
    ],
)
def test_digits_in_the_file_set_the_rounding(save, text, law, status):
    assert audit(save(text * 3), law).status == status


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "csv:1: the file is empty"),
        ("a,b\n0.5,0.5\n", "csv:2: the first row has 2 values, .* has 3"),
        (lines(DRAWS[:4]) + "0.5,0.5\n", "csv:5: .* 2 cells"),
        (lines(DRAWS[:4]) + "0.5,oops,0.5\n", "csv:5:2: 'oops' is not a number"),
        (lines(DRAWS[:4]) + "done\n" + lines(DRAWS[:4]), "csv:5: .*'done'"),
    ],
    ids=range(5),
)
def test_bad_files_name_the_row(save, text, message):
    with pytest.raises(InputError, match=message):
        audit(save(text), LAW)


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        ([], "no draws"),
        (DRAWS.T, "transpose"),
        ([0.2, 0.3, 0.5], "flat list"),
        ([[0.2, 0.3, 0.5], [1]], "row 2 differs"),
        ([[0.2, 0.3, 0.5], [1, "x", 0]], "row 2 .* not a number"),
        (DRAWS + 0j, "real numbers"),
        (None, "real numbers"),
    ],
    ids=range(7),
)
def test_bad_arrays(draws, message):
    with pytest.raises(InputError, match=message):
        audit(draws, LAW)


@pytest.mark.parametrize(
    ("text", "law", "message"),
    [
        ("x\n#DIV/0!\n0.5\n0.25\n", "Beta(1, 1)", "csv:2:1: '#DIV/0!'"),
        ("x\nabout 0.3\n0.5\n0.25\n", "Beta(1, 1)", "csv:2.*about"),
        ("500;1.000\n900;600\n", "DirMult(1500, 1, 1)", "csv:1:2: .* thousands"),
    ],
    ids=range(3),
)
def test_doubtful_cells_are_not_skipped_or_guessed(save, text, law, message):
    with pytest.raises(InputError, match=message):
        audit(save(text), law)


def test_npy_files_are_never_unpickled(tmp_path):
    path = tmp_path / "draws.npy"
    np.save(path, DRAWS.astype(">f4"))
    assert audit(path, LAW).rounding == "float32"
    whole = path.read_bytes()
    np.save(path, DRAWS.astype(object))
    for data in path.read_bytes(), whole[:500], b"":
        path.write_bytes(data)
        with pytest.raises(InputError, match="plain numbers"):
            audit(path, LAW)


class Foreign:
    def __str__(self):
        return "Dirichlet(1/2, 3, 5)"


@pytest.mark.parametrize(
    ("text", "law"),
    [
        (Foreign(), Dirichlet([Fraction(1, 2), 3, 5])),
        ("dir([1e-3] * 2)", Dirichlet(["1/1000", "1/1000"])),
        ("Beta(b = 1/3, a = .1)", Beta("1/10", Fraction(1, 3))),
        ("Dirichlet-multinomial(n=7, alpha=[1, 2])", DirichletMultinomial(7, [1, 2])),
        ("Sticks(2, truncation='renormalized')", Sticks(2, 0, "renormalised")),
        ("CRP(M=1e15, d=0.25)", CRP(10**15, 0.25)),
    ],
)
def test_laws_from_text(text, law):
    assert as_law(text) == law == as_law(str(law))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Dirichlet", "not a law"),
        ("Dirichelt(1, 2)", "did you mean Dirichlet"),
        ("Dirichlet(1)", "from 2 to"),
        ("Dirichlet(1, -2)", "negative"),
        ("Dirichlet(0, 0)", "at least one"),
        ("Dirichlet(a, 2)", "write a number"),
        ("Dirichlet(1/0, 2)", "write a number"),
        ("Dirichlet((1 + 2)/3, 2)", "write a number"),
        ("Dirichlet(1/(1/3), 2)", "write a number"),
        ("Dirichlet(2(3), 2)", "write a number"),
        ("Dirichlet(1e999, 2)", "out of range"),
        ("Dirichlet([1] * 10000000000)", "too many"),
        ("Beta(1, 2, 3)", "write Beta\\(2, 3\\)"),
        ("DirichletMultinomial(0.5, 2, 3)", "whole number"),
        ("CRP(1, 1)", "discount"),
        ("Sticks(0)", "above 0"),
        ("Sticks(1, truncation=cut)", "remainder, renormalised, open"),
    ],
)
def test_bad_laws(text, message):
    with pytest.raises(InputError, match=message):
        as_law(text)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["audit", *map(str, arguments)])
    return stop.value.code, "".join(capsys.readouterr())


def test_command_line(capsys, save):
    path = save(lines(DRAWS))
    status, text = run(capsys, path, "--law", LAW)
    assert status == 0 and text.startswith("pass: 2,000 draws")
    status, text = run(capsys, path, "--law", "Dir(1, 1, 1)", "--level", "0.01", "--json")
    result = json.loads(text)
    assert (status, result["ok"], result["draws"], result["level"]) == (1, False, 2000, 0.01)
    assert result["findings"][0]["part"].startswith("part") and 0 < result["detectable"] < 0.1
    for options, words in (
        (["--level", "2"], "between 0 and 1"),
        (["--truncation", "open"], "Sticks"),
    ):
        status, text = run(capsys, path, "--law", LAW, *options)
        assert status == 2 and words in text
    assert run(capsys, path.with_name("none.npy"), "--law", LAW)[0] == 2
    status, text = run(capsys, save("0.000000\n" * 100), "--law", "Beta(2, 1e17)", "--json")
    assert (status, json.loads(text)["status"], json.loads(text)["ok"]) == (3, "undecided", False)


@pytest.mark.parametrize("shape", ["5e-309", "7e-324"])
def test_subnormal_shapes(shape):
    """Each draw is then a corner, with a chance in proportion to its shape."""
    rng, double = np.random.default_rng(0), f"{2 * int(shape[0])}{shape[1:]}"
    for chances, status in ([1 / 4, 1 / 4, 1 / 2], "pass"), ([1 / 3] * 3, "fail"):
        corners, shapes = rng.multinomial(1, chances, 2000), f"{shape}, {shape}, {double}"
        assert audit(corners * 1.0, f"Dirichlet({shapes})").status == status
        assert audit(corners * 5, f"DirMult(5, {shapes})").status == status


def test_a_plot_never_replaces_the_draws(capsys, tmp_path):
    (path := tmp_path / "draws.svg").write_text(lines(DRAWS))
    assert run(capsys, path, "--law", LAW, "--plot", path)[0] == 2
    assert path.read_text() == lines(DRAWS)
