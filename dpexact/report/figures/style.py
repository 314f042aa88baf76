"""The look that the figures share. Nothing here touches Matplotlib's global settings."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

# The page replaces each of these by its variable of the same name, which follows the theme.
PALETTE = {
    "ink": "#1f2328",
    "muted": "#5f6670",
    "rule": "#dcdad3",
    "paper": "#fffefb",
    "first": "#2563a8",
    "second": "#c2560c",
    "pale": "#a9c6e6",
}
INK, MUTED, RULE, PAPER, FIRST, SECOND, PALE = PALETTE.values()
SIZE = 9  # points
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def canvas(ax: Axes | None, title: str, x: str = "", y: str = "") -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(5.2, 3.4), layout="constrained").add_subplot()
    ax.set_title(title, loc="left", y=1, fontsize=SIZE + 0.5, color=INK, parse_math=False)
    ax.set_xlabel(x, fontsize=SIZE, color=INK, parse_math=False)
    ax.set_ylabel(y, fontsize=SIZE, color=INK, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(colors=MUTED, labelsize=SIZE - 0.5, length=3)
    return ax


def note(ax: Axes, x: float, y: float, words: str, colour: str = INK, **placing: Any) -> None:
    ax.text(x, y, words, color=colour, fontsize=SIZE, parse_math=False, **placing)


def legend(ax: Axes, where: Any, columns: int = 1) -> None:
    spacing: dict[str, Any] = {"borderaxespad": 0.2, "handletextpad": 0.5, "columnspacing": 1}
    ax.legend(
        loc=where, ncols=columns, frameon=False, fontsize=SIZE - 0.5, labelcolor=INK, **spacing
    )


def subscript(number: int) -> str:
    return str(number).translate(_SUBSCRIPTS)


def powers_of_ten(axis: Any, exponents: Sequence[int]) -> None:
    """Ticks for a logarithmic axis, in plain text."""
    labels = ["10" + str(e).translate(_SUPERSCRIPTS) if e else "1" for e in exponents]
    axis.set_ticks([10.0**exponent for exponent in exponents], labels)
    axis.set_ticks([], minor=True)
