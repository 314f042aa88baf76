"""What a fenced block holds, as CommonMark, Pandoc, Quarto, MyST and R Markdown spell it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.token import Token

CLAIM = re.compile(r"(?:^|;)[ \t]*(?:claim|refute)[ \t][^;\n]*?[=<>~≤≥≠∼(\[]", re.I | re.M)
DIRECTIVE = re.compile(r"\s*\{([\w:-]+)\}\s*(.*)")  # MyST: its name and its argument

_LISTINGS = ("code", "code-block", "code-cell", "sourcecode", "literalinclude")
_QUOTATIONS = (*_LISTINGS, "verbatim", "markdown", "md", "text", "raw", "python", "r", "bash")
_FIRST_WORD = re.compile(r"[\s{.=]*(?:lang(?:uage)?-)?([\w-]+)(?![\w-]|\s*=\s*\S)")
_CLASS = re.compile(r"(?<![^\s{,])\.([\w-]+)")
_LANGUAGE = re.compile(r"""\b(?:engine|lang|language)[ \t]*[=:][ \t]*["']?([\w-]+)""")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_MAGIC = re.compile(r"^[ \t]*%%([\w-]+)", re.M)
_ELSEWHERE = re.compile(r"\{literalinclude\}|\b(?:include|file|load|code)[ \t]*(?:=|: )")
# Above the text: MyST's options in either form, Quarto's and knitr's, and a cell magic.
_OPTIONS = re.compile(
    r"(?:---+[ \t]*\n(?:(?:[\w-]+:|[ \t-]).*\n)*?---+[ \t]*\n)?"
    r"(?:[ \t]*(?::[\w-]+:.*|#\|.*)?\n)*(?:[ \t]*%%.*\n?)?"
)


def options(fence: Token) -> str:
    match = _OPTIONS.match(fence.content)
    return match[0] if match else ""


def body(fence: Token) -> str:
    """The text, with empty lines in place of its options."""
    above = options(fence)
    return "\n" * above.count("\n") + fence.content[len(above) :]


def attributed(info: str) -> list[str]:
    """The languages that attributes name: `.dpexact`, `engine="dpexact"`."""
    return [*_CLASS.findall(_QUOTED.sub("", info)), *_LANGUAGE.findall(info)]


def languages(fence: Token) -> list[str]:
    """Each word that may name the block's language."""
    info, above = _QUOTED.sub("", fence.info), options(fence)
    names = [*attributed(fence.info), *_MAGIC.findall(above)]
    directive = DIRECTIVE.match(info)
    if directive and directive[1] in _LISTINGS:
        info = directive[2]
        names += _LANGUAGE.findall(above)
    if first := _FIRST_WORD.match(info):
        names.append(first[1])
    return [name.lower() for name in names]


def is_dpexact(fence: Token) -> bool:
    return "dpexact" in languages(fence)


def is_quotation(info: str) -> bool:
    """Whether a directive shows its text as it is."""
    directive = DIRECTIVE.match(info)
    return directive is not None and directive[1] in _QUOTATIONS


def resembles_dpexact(word: str) -> bool:
    return 5 <= len(word) <= 8 and SequenceMatcher(None, word.lower(), "dpexact").ratio() > 0.8


def mentions_dpexact(words: str) -> bool:
    visible = "".join(filter(str.isprintable, words.replace("\t", " ")))
    return any(map(resembles_dpexact, re.findall(r"[^\W\d_]+", visible)))


def faults(fence: Token) -> Iterator[str]:
    """Why a block that was meant to be checked would not be, or not whole."""
    heading = f"{fence.info}\n{options(fence)}"
    if is_dpexact(fence):
        if CLAIM.search(re.sub(r"(?i)dpexact[ \t}]*", "\n", _QUOTED.sub("", heading))):
            yield "a claim stands beside the block's tag; move it to a line of its own"
        if not body(fence).strip() and _ELSEWHERE.search(heading):
            yield "this block's text is in another file; tag it `text`, and check that file"
        return
    for name in filter(resembles_dpexact, languages(fence)):
        yield f"this block is tagged `{name}`; write `dpexact`"
    tag = _QUOTED.sub("", fence.info).strip()
    if (tag.strip("{.}") in ("", "dp") or mentions_dpexact(tag)) and _holds_a_claim(fence):
        cause = f"is tagged `{tag}`" if tag else "has no tag"
        yield f"this block holds a claim but {cause}; write `dpexact`, or `text` to skip it"


def _holds_a_claim(fence: Token) -> bool:
    """One of its own, and not in a block that it quotes."""
    return bool(CLAIM.search(fence.content)) and not re.search("```|~~~", fence.content)
