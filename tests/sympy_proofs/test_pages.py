"""The scripts stand alone, and what they print fits a terminal."""

import subprocess
import sys

import pytest
from sympy_proofs.pages import SCRIPTS, page

NUMBERS = [1, 2, 3, 4]


def theorem(number):
    printed = page(number).printed
    return printed[printed.index(f"Theorem {number} ") :]


@pytest.mark.parametrize("number", NUMBERS)
def test_a_script_runs_alone_on_sympy_without_its_statistics(number):
    command = [sys.executable, "-X", "importtime", SCRIPTS[number - 1]]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "sympy" in imported
    assert imported.isdisjoint({"dpexact", "sympy.stats"})
    assert run.stdout.endswith(theorem(number))


def test_the_pages_fit_80_columns_and_the_theorems_one_screen():
    assert len(SCRIPTS) == len(NUMBERS)
    assert [line for n in NUMBERS for line in page(n).printed.splitlines() if len(line) > 80] == []
    assert sum(len(theorem(n).splitlines()) for n in NUMBERS) <= 20  # the tally needs the rest
