"""The pages and plots that commands write."""

import io
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from dpexact.model.errors import InputError, Place
from dpexact.report.extra import require

Plot = Annotated[
    Path | None, Option(metavar="FILE", help="Draw what was compared, as a .png, .svg or .pdf.")
]


def check_destination(path: Path, *suffixes: str, inputs: Iterable[Path | str] = ()) -> None:
    """Before any work; and a slip such as `--out notes.md` must not cost anyone their notes."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"give a name that ends in {' or '.join(suffixes)}", Place(str(path)))
    for source in inputs:
        if _is_same_file(path, source):
            name = "standard input" if source == "-" else f"the input {source}"
            raise InputError(f"this would overwrite {name}; give another name", Place(str(path)))
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}; make it first", Place(str(path)))


def _is_same_file(path: Path, source: Path | str) -> bool:
    """By any name or link, or as the file behind standard input."""
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.stat(0 if source == "-" else source))
    return False


def check_plot(path: Path | None, inputs: Iterable[Path | str] = ()) -> None:
    if path is not None:
        require("matplotlib")
        check_destination(path, ".png", ".svg", ".pdf", inputs=inputs)
        import matplotlib

        matplotlib.rcParams["text.usetex"] = False  # labels hold users' text


def save_plot(figure: Any, path: Path) -> None:
    """The file is touched only once the whole figure is drawn."""
    from dpexact.model.files import write_whole

    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    write_whole(path, picture.getvalue())
