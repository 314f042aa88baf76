"""Figures as files."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from dpexact.model.errors import InputError, Place

FORMATS = (".png", ".svg", ".pdf")


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        message = f"a plot's name tells its format; end it in one of {', '.join(FORMATS)}"
        raise InputError(message, Place(str(path)))


def save(figure: Figure, path: Path) -> None:
    """The file is touched only once the whole figure is drawn."""
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    path.write_bytes(picture.getvalue())
