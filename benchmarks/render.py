"""`dpexact render` against `dpexact prove`, both cold, in CPU seconds."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def seconds(*arguments: str) -> float:
    before = os.times()
    subprocess.run([sys.executable, "-m", "dpexact", *arguments], stdout=subprocess.DEVNULL)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    with TemporaryDirectory() as folder:
        page = Path(folder) / "proof.html"
        prove, render = seconds("prove"), seconds("render", "--out", str(page))
        print(f"prove {prove:.1f} s, render {render:.1f} s: {render / prove:.2f} times")
        print(f"the page is {page.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
