"""Reading large CSVs, beside numpy.loadtxt and pandas.read_csv (if pandas is installed).

python benchmarks/tables.py [MEGABYTES]
"""

import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

READERS = {
    "dpexact": "from dpexact.tables import open_table\n"
    "with open_table(path, ask=False) as table: table.numbers(table.kept())",
    "loadtxt": "import numpy\nnumpy.loadtxt(path, delimiter=',', skiprows=1, usecols=columns)",
    "pandas": "import pandas\npandas.read_csv(path)",
    "whole audit": "from dpexact.audit import audit\nassert audit(path, law, level=1e-9)",
}


def restaurant(rng, rows, customers):
    labels = np.zeros((rows, customers), int)
    for i in range(1, customers):
        labels[:, i] = i
        labels[:, i] = labels[np.arange(rows), rng.integers(0, i + 1, rows)]
    return labels


# A law, its draws, their format, and whether the rows have names, as R's write.csv gives them.
FILES = [
    ("Dirichlet(2, 3, 5)", lambda rng: rng.dirichlet([2, 3, 5], 10**5), "%.17g", False),
    ("Dirichlet(2, 3, 5)", lambda rng: rng.dirichlet([2, 3, 5], 10**5), "%.15g", True),
    ("Beta(2, 3)", lambda rng: rng.beta(2, 3, (10**5, 1)), "%.6f", False),
    ("Dirichlet([1] * 1000)", lambda rng: rng.dirichlet([1] * 1000, 100), "%.6g", False),
    ("CRP(1)", lambda rng: restaurant(rng, 10**4, 50), "%d", False),
]


def write(path, size, draw, form, named):
    rng = np.random.default_rng(0)
    rows, width = draw(rng).shape
    template = ('"a",' * named + ",".join([form] * width) + "\n") * rows
    with open(path, "w") as file:
        print('"",' * named + ",".join(f"x{j}" for j in range(width)), file=file)
        while file.tell() < size:
            file.write(template % tuple(draw(rng).ravel().tolist()))
    return range(named, named + width)


def measure(code):
    """Processor seconds and peak memory of a fresh interpreter."""
    child = subprocess.Popen([sys.executable, "-c", code])
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1000:.0f} MB"


def main(megabytes=269):
    readers = {name: code for name, code in READERS.items() if name != "pandas" or find_spec(name)}
    print("| draws | " + " | ".join(readers) + " |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "draws.csv")
        for law, draw, form, named in FILES:
            columns = write(path, megabytes * 10**6, draw, form, named)
            given = f"path, law, columns = {str(path)!r}, {law!r}, {columns}\n"
            figures = [measure(given + code) for code in readers.values()]
            print(f"| {law}, {form}{', row names' * named} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
