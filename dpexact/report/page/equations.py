"""Displayed LaTeX as rows, each cut at its alignment mark and with its number and labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

NUMBERED = ("equation", "align", "alignat", "flalign", "gather", "multline", "eqnarray")
_ROWS = "|".join((*NUMBERED, "aligned", "gathered", "split", "displaymath"))
_ENVIRONMENT = re.compile(
    rf"\s*\\begin\{{(({_ROWS})\*?)\}}(?:\{{\d+\}})?(.*)\\end\{{\1\}}\s*", re.S
)
_PIECE = re.compile(
    r"\\(?:begin|end|left|right)(?![a-zA-Z])|\\\\(?:\[[-\d.]+[a-z]{2}\])?|\\.|[{}&]", re.S
)
_DEPTH = {"{": 1, r"\begin": 1, r"\left": 1, "}": -1, r"\end": -1, r"\right": -1}
_MARK = re.compile(r"\\(tag|label)\*?\s*\{((?:[^{}]|\{[^{}]*\})*)\}|\\(nonumber|notag)\b")


@dataclass(frozen=True)
class Row:
    """`left` stands before the alignment mark. A row that `is_counted` takes the next number."""

    left: str
    right: str
    tag: str = ""
    labels: tuple[str, ...] = ()
    is_counted: bool = False


def rows_of(source: str) -> list[Row]:
    """As amsmath numbers them: each row of an `align`, and the whole of an `equation`."""
    environment, body = _unwrapped(source)
    if environment.rstrip("*") in ("align", "alignat", "flalign", "gather", "eqnarray"):
        return [row for line in _lines(body) for row in _marked(line, environment in NUMBERED)]
    return _marked(body, environment in NUMBERED)


def _unwrapped(source: str) -> tuple[str, str]:
    match = _ENVIRONMENT.fullmatch(source)
    is_one = match is not None and rf"\end{{{match[1]}}}" not in match[3]
    return (match[1], match[3]) if match and is_one else ("", source)


def _marked(source: str, is_counted: bool) -> list[Row]:
    """The rows of one numbered formula. The last of them bears the number."""
    found = _MARK.findall(source)
    tag = next(
        (re.sub(r"\\[a-z]+|[${}]", "", text) for kind, text, _ in found if kind == "tag"), ""
    )
    labels = tuple(text.strip() for kind, text, _ in found if kind == "label")
    is_counted = (is_counted or bool(labels)) and not tag and not any(off for *_, off in found)
    lines = _lines(_unwrapped(_MARK.sub("", source))[1]) or ["{}"]
    *above, last = map(_halves, lines)
    return [*(Row(*halves) for halves in above), Row(*last, tag, labels, is_counted)]


def _lines(source: str) -> list[str]:
    return [line for line in _cut(source, "\\\\") if line.strip()]


def _halves(line: str) -> tuple[str, str]:
    """Later marks become space: `a &= b & c &= d` has two pairs, and `a &=& b` has one."""
    left, *cells = _cut(line, "&")
    if not cells:
        return "", left
    if len(cells) == 2 and re.fullmatch(r"\s*([=<>]|\\[a-z]+)\s*", cells[0]):
        return left, " ".join(cells)
    return left, r"\qquad ".join(
        map(" ".join, zip(["", *cells[1::2]], [*cells[::2], ""], strict=False))
    )


def _cut(source: str, mark: str) -> Iterator[str]:
    """At each mark that no brace, bracket or environment encloses."""
    depth = start = 0
    for piece in _PIECE.finditer(source):
        depth += _DEPTH.get(piece[0], 0)
        if depth == 0 and piece[0].startswith(mark):
            yield source[start : piece.start()]
            start = piece.end()
    yield source[start:]
