"""Runs the scripts of proofs/sympy, and compares their results with draws."""

import runpy
from contextlib import redirect_stdout
from functools import cache
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import numpy as np

SCRIPTS = sorted((Path(__file__).parents[2] / "proofs" / "sympy").glob("*.py"))
DRAWS = 200_000
STANDARD_ERRORS = 6


@cache
def page(number):
    """The names that a script defines, and what it has `printed`."""
    with redirect_stdout(StringIO()) as output:
        names = runpy.run_path(str(SCRIPTS[number - 1]))
    return SimpleNamespace(**names, printed=output.getvalue())


def assert_mean(draws, exact):
    """The draws allow this mean, and would not allow one that is 20% off."""
    margin = STANDARD_ERRORS * np.std(draws) / np.sqrt(len(draws)) + 1e-12
    assert abs(np.mean(draws) - float(exact)) <= margin < 0.1 * abs(float(exact))
