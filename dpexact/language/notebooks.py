"""Jupyter notebooks. A place names its cell, counted from 1, as in `notes.ipynb:cell 3:2:1`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from dpexact.language import markdown
from dpexact.model.errors import InputError, Place

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


class Part(NamedTuple):
    """A Markdown file or a cell, parsed."""

    file: str
    source: str
    tokens: list[Token]


def is_notebook(source: str, file: str) -> bool:
    return file.lower().endswith(".ipynb") or re.match(r'\s*\{\s*"', source) is not None


def parts(parser: MarkdownIt, source: str, file: str) -> Iterator[Part]:
    """Each cell of a notebook, or else the whole of a Markdown file."""
    if not is_notebook(source, file):
        yield Part(file, source, markdown.parse(parser, source))
        return
    for name, is_code, text in cells(source, file):
        yield Part(name, text, [_as_fence(text)] if is_code else markdown.parse(parser, text))


def cells(source: str, file: str) -> Iterator[tuple[str, bool, str]]:
    """Each cell's name, whether it is code, and its text."""
    for number, cell in enumerate(_listed_cells(source, file), 1):
        name = f"{file}:cell {number}"
        try:
            text = re.sub(r"\r\n?", "\n", "".join(cell["source"]))
            yield name, cell["cell_type"] == "code" and not text.startswith("%%markdown"), text
        except (KeyError, TypeError):
            message = "this cell lacks its type or its text; save the notebook again from Jupyter"
            raise InputError(message, Place(name)) from None


def file_and_cell(place: Place) -> tuple[str, int | None]:
    cell = re.fullmatch(r"(.*):cell (\d+)", place.file, re.S)
    return (cell[1], int(cell[2])) if cell else (place.file, None)


def _listed_cells(source: str, file: str) -> list[Any]:
    try:
        notebook = json.loads(source)
    except (ValueError, RecursionError) as error:
        place = Place(file, getattr(error, "lineno", 1), getattr(error, "colno", 1))
        raise InputError("this is not JSON; save the notebook again from Jupyter", place) from None
    listed = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(listed, list):
        message = "this is not a notebook of format 4; save it again from Jupyter"
        raise InputError(message, Place(file, 1, 1))
    return listed


def _as_fence(code: str) -> Token:
    """A cell of code is a block whose fences stand just outside it."""
    from markdown_it.token import Token

    rows, meta = [-1, code.count("\n") + 2], {"closed": True}
    return Token("fence", "code", 0, map=rows, content=f"{code}\n", info="python", meta=meta)
