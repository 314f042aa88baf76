"""Formulas as HTML that can break across lines, which a browser's MathML cannot.

A long formula is cut at its weakest joints into boxes, and each box again, so that a line breaks
at a relation before it breaks at a sign, and inside brackets only as a last resort.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from textwrap import wrap
from xml.etree.ElementTree import Element

from latex2mathml.converter import Converter
from markupsafe import Markup

from dpexact.report.page.mathml import (
    CLOSERS,
    OPENERS,
    RELATIONS,
    SIGNS,
    is_fenced,
    markup,
    nucleus,
    parse,
)

FITS = 23  # glyphs that fit on any line
WIDE = 28  # glyphs that fit across a phone
STACKED = 44  # glyphs beyond which the links of a chain stand one under another
_GAP, _LAW, _COMMA, _RELATION, _SIGN, _PRODUCT, _PER_BRACKET = range(7)

Row = Sequence[Element]


def typeset(source: str, converter: Converter, display: bool = False, stop: str = "") -> Markup:
    """`stop` is punctuation that must stay on the line of the formula's end."""
    row = parse(source, converter)
    if stop:
        row.append(_token("mtext", stop))
    parts = _parts(row)
    boxes = [*map(_boxes, parts)]
    if not display:
        return Markup("".join(boxes))
    if len(parts) > 2 and _width(row) > STACKED and _is_chain(parts):
        boxes[1:] = [f'<span class="links">{"".join(boxes[1:])}</span>']
    return Markup(f'<span class="formula">{"".join(boxes)}</span>')


def _token(tag: str, text: str) -> Element:
    token = Element(tag)
    token.text = text
    return token


def _boxes(row: Row) -> str:
    parts = _parts(row)
    if len(row) == 2 and row[0].tag == "mo" and _is_wide_fraction(row[1]):
        return f'<span class="signed">{_boxes(row[:1])}{_fraction(*row[1])}</span>'
    if len(parts) > 1:
        return f"<span>{''.join(map(_boxes, parts))}</span>"
    if len(row) == 1 and _is_wide_fraction(row[0]):
        return _fraction(*row[0])
    math = f"<math>{''.join(map(markup, row))}</math>"
    return f'<span class="wide">{math}</span>' if _width(row) > WIDE else math


def _is_wide_fraction(node: Element) -> bool:
    return node.tag == "mfrac" and not node.attrib and len(node) == 2 and _node_width(node) > FITS


def _fraction(*halves: Element) -> str:
    """It looks like any other where there is room. Elsewhere each half breaks by itself."""
    over, under = (f'<span class="formula">{_boxes(_flat(half))}</span>' for half in halves)
    bar = '<i role="img" aria-label="over"></i>'
    return f'<span class="fraction"><i>{over}</i>{bar}<i>{under}</i></span>'


def _flat(node: Element) -> Row:
    return node[:] if node.tag == "mrow" and not is_fenced(node) else [node]


def _parts(row: Row) -> list[Row]:
    """The row cut at each of its weakest joints."""
    if _width(row) <= FITS:
        return [row]
    joints = dict(_joints(row))
    if not joints:
        opened = [piece for node in row for piece in _opened(node)]
        return _parts(opened) if len(opened) > len(row) else _around_fractions(row)
    weakest = min(joints.values())
    if weakest >= _PER_BRACKET and _width(row) <= WIDE:
        return _around_fractions(row)
    cuts = [at for at, strength in joints.items() if strength == weakest]
    for at in cuts:
        if nucleus(row[at]).text in SIGNS | RELATIONS:
            nucleus(row[at]).attrib.setdefault("form", "infix")
    return [row[start:end] for start, end in pairwise([0, *cuts, len(row)])]


def _around_fractions(row: Row) -> list[Row]:
    cuts = {at + side for at, node in enumerate(row) if _is_wide_fraction(node) for side in (0, 1)}
    if len(row) == 2 and row[0].tag == "mo":
        return [row]
    return [row[start:end] for start, end in pairwise(sorted({0, *cuts, len(row)}))]


def _joints(row: Row) -> Iterator[tuple[int, int]]:
    """Each position before which a line may break, with how much that would hurt."""
    depth = 0
    for at, (before, node) in enumerate(pairwise(row), 1):
        depth += (before.text in OPENERS) - (nucleus(before).text in CLOSERS)
        if (strength := _strength(before, node)) is not None:
            yield at, strength + _PER_BRACKET * depth


def _strength(before: Element, node: Element) -> int | None:
    if node.tag == "mspace":
        return None
    if before.tag == "mspace":
        return _GAP if before.get("width") in ("1em", "2em") else _PRODUCT
    if before.tag == node.tag == "mn":
        return _PRODUCT
    if node.text == "∼":
        return _LAW
    if before.text in (",", ";") or node.text == "∣":
        return _COMMA
    if before.tag == "mo" and before.text not in CLOSERS:
        return None
    if nucleus(node).text in RELATIONS:
        return _RELATION
    return _SIGN if node.text in SIGNS else _PRODUCT if node.text in ("⋅", "·", "×") else None


def _opened(node: Element) -> Row:
    """A wide group in stretched brackets, laid flat between brackets of a fixed size."""
    if node.tag == "mn" and len(node.text or "") > FITS:
        return [_token("mn", digits) for digits in wrap(node.text or "", 10)]
    if node.tag in ("msup", "msub", "msubsup") and len(inside := _opened(node[0])) > 1:
        scripted = Element(node.tag)
        scripted.extend([inside[-1], *node[1:]])
        return [*inside[:-1], scripted]
    if not is_fenced(node) or _width(node[:]) <= FITS or node.find(".//mtable") is not None:
        return [node]
    tall = any(inner.tag in ("munderover", "munder") for inner in node.iter())
    for fence in (node[0], node[-1]):
        fence.attrib |= dict.fromkeys(("minsize", "maxsize"), "2.6em" if tall else "2em")
    return node[:]


def _is_chain(parts: list[Row]) -> bool:
    return all(nucleus(part[0]).text in RELATIONS - {"∼", "∈"} for part in parts[1:])


def _width(row: Row) -> float:
    """About how many glyphs wide."""
    return sum(map(_node_width, row))


def _node_width(node: Element) -> float:
    if node.text:
        return len(node.text) + (node.text in RELATIONS or node.text in SIGNS)
    widths = [_node_width(child) for child in node] or [0]
    if node.tag in ("mfrac", "munder", "mover", "munderover", "mtable"):
        return max(widths)
    if node.tag in ("msub", "msup", "msubsup"):
        return widths[0] + 0.7 * max(widths[1:], default=0)
    return sum(widths)
