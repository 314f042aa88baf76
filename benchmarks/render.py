"""`dpexact render`, which also judges the exercises, against `prove`: cold, in CPU seconds."""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import cold_seconds


def main() -> None:
    with TemporaryDirectory() as folder:
        page = Path(folder) / "proof.html"
        prove = cold_seconds("-m", "dpexact", "prove")
        render = cold_seconds("-m", "dpexact", "render", "--out", str(page))
        print(f"prove {prove:.1f} s, render {render:.1f} s: {render / prove:.2f} times")
        print(f"the page is {page.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
