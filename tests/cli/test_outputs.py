"""The files that commands write."""

import os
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
