"""`%%dpexact` in a real IPython shell."""

import json
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import dpexact as dp


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """Run a `%%dpexact` cell, as Jupyter does with an id, and give its report."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell("%load_ext dpexact", store_history=True)

    def run(text, cell_id=None, options=""):
        source = f"%%dpexact {options}\n{text}"
        return shell.run_cell(source, store_history=True, cell_id=cell_id).result

    yield run
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def statuses(report):
    return [result.status for result in report.results]


def test_cells_share_declarations_and_labels(cell):
    assert cell("let a > 0\nX ~ Beta(a, 1)") is None
    cell('cite book: "A book"\nrefute E[X] = 1')
    report = cell("claim E[X] < 1 using book\nclaim E[X] = 1/2")
    assert repr(report).startswith("In[4]:2  proved  E[X] < 1\n  rests on book (cited)\n")
    assert statuses(report) == ["proved", "refuted"]
    assert r"\textbf{refuted}" in report._repr_latex_()


def test_a_cell_that_is_run_again_leaves_nothing_behind(cell):
    cell("let a > 0", "first")
    assert statuses(cell("assume a > 1; claim big: a > 1", "second")) == ["proved"]
    assert statuses(cell("claim big: a > 1", "second")) == ["refuted"]
    assert statuses(cell("let b > 0; claim big: b > 0", "first")) == ["proved"]


def test_bad_input_is_one_line_and_is_forgotten(cell, capsys):
    cell("let a > 0")
    assert cell("assume a > 1\nclaim q = 1") is None
    assert capsys.readouterr().err.startswith("UsageError: In[3]:3:7: unknown name `q`")
    assert statuses(cell("claim a > 1")) == ["refuted"]


def test_options(cell, capsys):
    assert cell("let a > 0; claim a + 1 > 1", options="--recheck").results[0].recheck == "symbolic"
    assert cell("claim a > 0", options="--reset") is None
    assert cell("claim 1 > 0", options="--fast") is None
    errors = capsys.readouterr().err
    assert "unknown name `a`" in errors and "not '--fast'" in errors


def test_the_magic_and_check_agree_on_the_tutorial(cell):
    path = Path(__file__).parents[2] / "docs/tutorial.ipynb"
    sources = [each["source"] for each in json.loads(path.read_text("utf-8"))["cells"]]
    (text,) = ["".join(source[1:]) for source in sources if source[0] == "%%dpexact\n"]
    assert cell(text).results[0].value == dp.run(path).results[0].value is not None
