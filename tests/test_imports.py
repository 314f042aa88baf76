"""The shape of the package."""

import re
from pathlib import Path

import grimp

from dpexact.kernel.given import GIVEN
from dpexact.model.laws import SIGNATURES

ROOT = Path(__file__).parents[1]


def test_no_cycle_of_imports_holds_more_than_seven_files():
    graph = grimp.build_graph("dpexact", cache_dir=None)
    below = {module: graph.find_upstream_modules(module) for module in graph.modules}
    cycles = [{m, *[n for n in below[m] if m in below[n]]} for m in below]
    assert [cycle for cycle in cycles if len(cycle) > 7] == []


def test_the_kernel_names_no_law():
    quoted = re.compile("|".join(f'"{name}"' for name in SIGNATURES))
    files = (ROOT / "dpexact/kernel").rglob("*.py")
    assert [file.name for file in files if quoted.search(file.read_text(encoding="utf-8"))] == []


def test_the_manual_lists_each_given_inequality():
    page = (ROOT / "docs/trust.md").read_text(encoding="utf-8")
    assert [name for name, row in GIVEN.items() if f"`{name}` | {row.statement}" not in page] == []
