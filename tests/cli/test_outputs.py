"""The files that commands write."""

import json
import os
import re
from pathlib import Path

import pytest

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
