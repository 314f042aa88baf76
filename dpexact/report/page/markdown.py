"""Markdown with `$` mathematics, parsed into the same blocks that the checker finds."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from dpexact.language.markdown import FENCE, INTERRUPTS, line_at, with_dialects

# Pandoc's rule, by which "$5 and $6" is money: no gap just inside, and no digit just after.
_INLINE = re.compile(r"\$(?=\S)((?:[^$\\`]|\\.)+)(?<=\S)\$(?!\d)([.,;:!?)]*)", re.S)
_DISPLAY = re.compile(r"\$\$((?:[^$\\]|\\.|\$(?!\$))+)\$\$()", re.S)
_SAFE_LINK = re.compile(r"(?:https?|mailto|figure):|[^:]*(?:[/?#]|$)", re.I)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url.strip()))


def prose_parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"typographer": True})
    parser.enable(["table", "strikethrough", "smartquotes"])
    parser.inline.ruler.before("escape", "math", _inline_math)
    parser.block.ruler.before("fence", "display", _display_math, {"alt": INTERRUPTS})
    return with_dialects(parser)


def words_parser() -> MarkdownIt:
    """For the words of a `cite`, an `argue` or a comment, in which only `$` is special."""
    parser = _Parser("zero")
    parser.inline.ruler.before("escape", "math", _inline_math)
    return parser


def _inline_math(state: StateInline, silent: bool) -> bool:
    for kind, pattern in (("display", _DISPLAY), ("math", _INLINE)):
        if match := pattern.match(state.src, state.pos, state.posMax):
            if not silent:
                token = state.push(kind, "math", 0)
                token.content, token.info = match[1], match[2]
            state.pos = match.end()
            return True
    return False


def _display_math(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Lines between `$$` and `$$`, in which a leading + or a lone = is not Markdown."""
    if state.is_code_block(start) or not line_at(state, start).startswith("$$"):
        return False
    lines: list[str] = []
    for number in range(start, end):
        lines.append(line_at(state, number))
        if not lines[-1] or FENCE.match(lines[-1]):
            return False
        if "$$" in lines[-1][2 * (number == start) :]:
            break
    if (match := _DISPLAY.fullmatch("\n".join(lines))) is None:
        return False
    if not silent:
        state.line = start + len(lines)
        token = state.push("display", "math", 0)
        token.content, token.map, token.block = match[1], [start, state.line], True
    return True
