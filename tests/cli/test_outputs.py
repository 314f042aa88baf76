"""The files that commands write."""

import json
import os
import re
import sys
from pathlib import Path

import matplotlib
import pytest

from dpexact.report.page import plates

NOTES = "claim 1 < 2\n"


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "option", "name"), [("check", "--plot", "n.svg"), ("render", "--out", "n.html")]
)
def test_an_input_is_never_overwritten(dpexact, command, option, name, link):
    source = Path("n.dp" if link else name)
    source.write_text(NOTES)
    if link:
        link(source, name)
    outcome = dpexact(command, str(source.resolve()), option, name)
    assert (outcome.status, source.read_text()) == (2, NOTES)
    assert f"{name}: this would overwrite the input" in outcome.err


def test_the_page_has_each_step_where_its_block_stood(dpexact):
    cells = [
        ("markdown", "::: {.callout-tip}\nFirst\n\n```{dpexact}\n#| echo: true\nshow 1\n```\n:::"),
        ("markdown", "````{note}\nSecond\n```{code} dpexact\n:name: x\nshow 2\n```\n````"),
        ("code", "third = '<b>'"),
        ("code", "%%dpexact\n# Fourth\nshow 3"),
        ("markdown", "Last"),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": text} for kind, text in cells]}
    files = {"n.ipynb": json.dumps(notebook)}
    results = dpexact("render", "n.ipynb", "--out", "n.html", "--json", files=files).results
    assert [(r["file"], r["cell"], r["line"]) for r in results] == [
        ("n.ipynb", *place) for place in [(1, 6), (2, 5), (4, 3)]
    ]
    page = Path("n.html").read_text("utf-8").partition("<main")[2]
    found = re.findall(r'First|Second|third|Fourth|Last|class="step |:::|echo|:name:|%%|<b>', page)
    step = 'class="step '
    assert found == ["First", step, "Second", step, "third", "Fourth", step, "Last"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_latin_1_name_and_a_matplotlibrc_that_asks_for_tex(dpexact):
    name = os.fsdecode("café.md".encode("latin-1"))
    files = {name: "![A](figure:coins)\n\n```dpexact\nX ~ Beta(1, 2); show E[X]\n```"}
    plates._pictures.cache_clear()
    with matplotlib.rc_context({"text.usetex": True, "text.latex.preamble": r"\nonsense"}):
        assert dpexact("render", name, "--out", "n.html", files=files).status == 0
        outcome = dpexact("check", name, "--plot", "n.png")
    assert outcome.status == 0 and outcome.out.startswith(r"caf\udce9.md:4  shown")
    assert r"caf\udce9.md" in Path("n.html").read_text("utf-8")
