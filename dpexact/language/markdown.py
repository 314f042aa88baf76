"""Markdown to its headings and its dpexact blocks."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from dpexact.language.tokens import Line
from dpexact.model.errors import InputError, Place

_TAG = r"[ \t{.]*dpexact(?![\w-])"
FENCE = re.compile(rf"^[ \t>]*(?:[-*+] +|\d+[.)] +)?(?:```+|~~~+){_TAG}", re.I | re.M)
_FRONT_MATTER = re.compile(r"---[ \t]*\n[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*\n", re.S)


def outline(source: str, file: str) -> Iterator[int | list[Line]]:
    """In order, the level of each heading and the lines of each dpexact block."""
    from markdown_it import MarkdownIt

    source = source.replace("\u00a0", " ")  # typed by accident after #, it would undo a heading
    rows = source.split("\n")
    tokens = MarkdownIt("commonmark").disable("inline").parse(_without_front_matter(source))
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and _is_section(token, tokens[position + 1].content):
            yield int(token.tag[1])
        elif token.type == "fence" and re.match(_TAG, token.info, re.I):
            yield list(_lines(token, rows))
        elif token.type in ("fence", "html_block", "code_block", "inline"):
            _refuse_lost_block(token, file)


def _without_front_matter(source: str) -> str:
    match = _FRONT_MATTER.match(source)
    if match is None or FENCE.search(match[0]):
        return source
    return "\n" * match[0].count("\n") + source[match.end() :]


def _is_section(heading: Any, title: str) -> bool:
    """A lone `=` or `-` in displayed mathematics underlines nothing."""
    return heading.level == 0 and (heading.markup[0] == "#" or title.count("$$") % 2 == 0)


def _lines(fence: Any, rows: list[str]) -> Iterator[Line]:
    for number, text in enumerate(fence.content.split("\n"), fence.map[0] + 2):
        if text:
            yield Line(number, text, len(rows[number - 1]) - len(text))


def _refuse_lost_block(token: Any, file: str) -> None:
    """A block that was meant to be checked must not be skipped in silence."""
    line, tag = token.map[0] + 1, token.info.strip().lower()
    if len(tag) <= 8 and SequenceMatcher(None, tag, "dpexact").ratio() > 0.8:
        raise InputError(f"this block is tagged `{tag}`; write `dpexact`", Place(file, line, 1))
    inner = FENCE.search(token.content)
    if inner is None or token.content.lstrip().startswith("<!--"):
        return
    if token.type == "fence":
        if token.markup not in inner[0]:
            return  # a longer fence quotes it
        mend = "close this fence before the dpexact block starts"
    else:
        line += token.content.count("\n", 0, inner.start())
        mend = "put an empty line before the fence, and do not indent it"
    raise InputError(f"Markdown would hide a dpexact block here; {mend}", Place(file, line, 1))
