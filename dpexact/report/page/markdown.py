"""Markdown with mathematics and footnotes, parsed into the same blocks that the checker finds."""

import re
from html import unescape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from dpexact.language.markdown import FENCE, INTERRUPTS, line_at, with_dialects

# Pandoc's rule, by which "$5 and $6" is money: no gap just inside, and no digit just after.
_DOLLARS = r"\$(?=\S)(?P<tex>(?:[^$\\`]|\\.)+)(?<=\S)\$(?!\d)"
_STOP = r"(?P<stop>[.,;:!?)]*)"
_LABEL = r"(?:[ \t]*(?:\{#(?P<label>[\w:-]+)\}|\((?P<myst>[\w:-]+)\)(?=[ \t]*$)))?"
_DISPLAYS = {
    "$$": re.compile(rf"\$\$(?P<tex>(?:[^$\\]|\\.|\$(?!\$))+)\$\${_LABEL}", re.S | re.M),
    "\\[": re.compile(r"\\\[(?P<tex>(?:[^\\]|\\[^\]])+)\\\]", re.S),
    "\\begin": re.compile(r"(?P<tex>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.*?\\end\{(?P=name)\})", re.S),
}
_INLINE = [
    ("reference", re.compile(r"(\$)?\\(?P<stop>eqref|ref)\{(?P<tex>[^{}]+)\}(?(1)\$)")),
    ("reference", re.compile(r"(?P<stop>@)(?P<tex>eq-[\w-]+)")),
    ("", re.compile(r"\\\[[\w\s,.;:–-]*\\\]")),  # escaped brackets, as in the citation \[12\]
    *(("display", pattern) for pattern in _DISPLAYS.values()),
    ("math", re.compile(rf"\$`(?P<tex>[^`]+)`\${_STOP}")),
    ("math", re.compile(_DOLLARS + _STOP, re.S)),
    ("math", re.compile(rf"\\\((?P<tex>(?:[^\\]|\\[^()])+)\\\){_STOP}", re.S)),
]
_SAFE_LINK = re.compile(r"(?:https?|mailto|figure|attachment):|data:image/|[^:]*(?:[/?#]|$)", re.I)
_ATTRIBUTES = re.compile(r"\{[^{}]*[#.=][^{}]*\}")
_WRAPPER = r"(?:\s*</?(?:p|div|center|figure)\b[^<>]*>\s*)*"
_IMAGE = re.compile(rf"{_WRAPPER}<img\b([^<>]*)>{_WRAPPER}", re.I)

_TABLE_RULE = re.compile(r"[ \t>]*\|?(?:[ \t]*:?-+:?[ \t]*\|)*[ \t]*:?-+:?[ \t]*\|?[ \t]*")
_UNBROKEN = re.compile(rf"`[^`]+`|\$\$.+?\$\$|{_DOLLARS}|\\\(.+?\\\)")
_BAR, _HIDDEN_BAR = re.compile(r"(?<!\\)\|"), "\ufdd0"  # which Unicode keeps for such uses


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url.strip()))


def prose_parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"typographer": True})
    parser.enable(["table", "strikethrough", "smartquotes"])
    parser.use(footnote_plugin, always_match_refs=True)
    parser.inline.ruler.before("escape", "math", _inline_math)
    parser.block.ruler.before("fence", "display", _display_math, {"alt": INTERRUPTS})
    parser.core.ruler.after("inline", "joined", _join_lines_and_attributes)
    parser.core.ruler.before("block", "hide_bars", _hide_bars)
    parser.core.ruler.after("block", "show_bars", _show_bars)
    return with_dialects(parser)


def words_parser() -> MarkdownIt:
    """For the words of a `cite`, an `argue` or a comment, in which only mathematics is special."""
    parser = _Parser("zero")
    parser.inline.ruler.before("escape", "math", _inline_math)
    return parser


def _inline_math(state: StateInline, silent: bool) -> bool:
    for kind, pattern in _INLINE if state.src[state.pos] in "$\\@" else ():
        if match := pattern.match(state.src, state.pos, state.posMax):
            if not kind:
                return False
            if not silent:
                token = state.push(kind, "math", 0)
                token.content, token.info = _latex(match), match.groupdict().get("stop", "")
                token.markup = match[0]
            state.pos = match.end()
            return True
    return False


def _latex(match: re.Match[str]) -> str:
    """With Quarto's or MyST's label as LaTeX's."""
    label = match.groupdict().get("label") or match.groupdict().get("myst")
    return match["tex"] + (rf"\label{{{label}}}" if label else "")


def _display_math(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The lines of a display, in which a leading + or a lone = is not Markdown."""
    first = line_at(state, start)
    pattern = next((p for opener, p in _DISPLAYS.items() if first.startswith(opener)), None)
    if pattern is None or state.is_code_block(start):
        return False
    lines: list[str] = []
    for number in range(start, min(end, start + 500)):
        lines.append(line_at(state, number))
        if not lines[-1] or FENCE.match(lines[-1]):
            return False
        if match := pattern.match(source := "\n".join(lines)):
            break
    if match is None or match.end() < len(source):
        return False
    if not silent:
        state.line = start + len(lines)
        token = state.push("display", "math", 0)
        token.content, token.map, token.block = _latex(match), [start, state.line], True
    return True


def _join_lines_and_attributes(state: StateCore) -> None:
    """A line's end is text like any other, and Pandoc's `{width=50%}` belongs to its picture."""
    for token in state.tokens:
        children = token.children or []
        for before, child in zip([token, *children], children, strict=False):
            if child.type == "softbreak":
                child.type, child.content = "text", "\n"
            elif (before.type, child.type) == ("image", "text") and (
                found := _ATTRIBUTES.match(child.content)
            ):
                before.meta["width"] = _width_in(found[0])
                child.content = child.content[found.end() :]
        children[:] = [child for child in children if child.type != "text" or child.content]


def image_in(html: str) -> Token | None:
    """HTML that is one <img> tag, perhaps centred, as Markdown's own picture."""
    match = _IMAGE.fullmatch(html.strip())
    pairs = re.findall(r"""(\w+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", match[1]) if match else []
    found = {name.lower(): unescape(value.strip("\"'")) for name, value in pairs}
    if match is None or "src" not in found:
        return None
    words, meta = found.get("alt", ""), {"width": _width_in(match[1])}
    return Token("image", "img", 0, attrs={"src": found["src"]}, content=words, meta=meta)


def _width_in(attributes: str) -> str:
    match = re.search(r"""\bwidth\s*[=:]\s*["']?([0-9.]+)(%|px|em|cm|mm|in|pt)?""", attributes)
    return match[1] + (match[2] or "px") if match else ""


def _hide_bars(state: StateCore) -> None:
    """In a row with too many cells, a bar inside a formula or code does not end a cell."""
    rows, columns = state.src.split("\n"), 0
    for at, (row, below) in enumerate(zip(rows, [*rows[1:], ""], strict=True)):
        if "|" in below and _TABLE_RULE.fullmatch(below):
            columns = _cells_in(below)
        elif not row.strip():
            columns = 0
        if 0 < columns < _cells_in(row):
            rows[at] = _UNBROKEN.sub(lambda span: _BAR.sub(_HIDDEN_BAR, span[0]), row)
    state.src = "\n".join(rows)


def _show_bars(state: StateCore) -> None:
    """Each row of a table also learns whether it has lost cells."""
    rows, columns = state.src.split("\n"), 0
    for token in state.tokens:
        token.content = token.content.replace(_HIDDEN_BAR, "|")
        if token.type == "table_open" and token.map:
            columns = _cells_in(rows[token.map[0] + 1])
        elif token.type == "tr_open" and token.map:
            token.meta["overfull"] = _cells_in(rows[token.map[0]]) > columns


def _cells_in(row: str) -> int:
    return len(_BAR.split(row.lstrip(" \t>").removeprefix("|").rstrip(" \t|")))
