"""The figures that a document can place, as SVG that takes its colours from the page."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from threading import Lock

from markupsafe import Markup, escape
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dpexact.report import figures
from dpexact.report.figures.style import PALETTE

_STOPS = ("1/2", "1", "2", "3", "5", "10", "20")
_START = _STOPS.index("3")
_SHAPES = ((1, 1, 1), ("1/2", "1/2", "1/2"), (6, 6, 6), (2, 3, 7))
_SETTINGS = Lock()  # Matplotlib's settings are global


@dataclass(frozen=True)
class _Recipe:
    """Panels of one size in inches, with margins at the left, bottom, right and top."""

    panels: list[Callable[..., Axes]]
    key: str  # how to read it, under the author's caption
    size: tuple[float, float] = (4.2, 2.8)
    margins: tuple[float, float, float, float] = (0.6, 0.48, 0.12, 0.3)
    slides: bool = False


@dataclass(frozen=True)
class Plate:
    """With `stops`, the panels are the frames of a slider, which starts at frame `start`."""

    panels: list[Markup]
    key: str
    stops: tuple[str, ...]
    paired: bool  # narrow enough to stand two abreast
    start: int = _START


def _each(draw: Callable[..., Axes], values: tuple[object, ...]) -> list[Callable[..., Axes]]:
    return [partial(draw, value) for value in values]


PLATES = {
    "stick": _Recipe(
        _each(figures.stick, _STOPS),
        "Each row shows the newest piece, w, and what remains, R.",
        size=(4.2, 2.7),
        margins=(0.42, 0.28, 0.12, 0.3),
        slides=True,
    ),
    "triangle": _Recipe(
        _each(figures.triangle, _SHAPES),
        "Each stronger shade doubles the density. A part is 1 at its own corner.",
        size=(2.1, 2.05),
        margins=(0.03, 0.03, 0.03, 0.3),
    ),
    "self-similarity": _Recipe(
        [figures.new_atom, figures.self_similarity],
        "Above, one draw. Below, the mass of a set A over many draws.",
        size=(4.2, 2.4),
    ),
    "truncation": _Recipe(
        _each(figures.truncation, _STOPS),
        "An independent Dirichlet process takes what the k breaks leave.",
        slides=True,
    ),
    "draws": _Recipe(
        _each(figures.draws, ("1/2", 5, 50, 500)),
        "The distribution functions of six draws. The dashed one is the base, Uniform(0, 1).",
        size=(2.1, 1.9),
        margins=(0.3, 0.28, 0.1, 0.3),
    ),
    "coins": _Recipe(
        [figures.coins],
        "Seven coins gave 8 heads in 10, two gave 7, and the last gave none in 9. "
        "The base is Beta(½,\u00a0½).",
    ),
}


def plate(name: str, anchor: str) -> Plate:
    """`anchor` keeps the ids inside the pictures apart from all others on the page."""
    panels = [
        Markup(re.sub(r'(id="|href="#|url\(#)', rf"\1{anchor}:{number}:", picture))
        for number, picture in enumerate(_pictures(name))
    ]
    recipe = PLATES[name]
    return Plate(panels, recipe.key, _STOPS if recipe.slides else (), recipe.size[0] < 3)


@cache
def _pictures(name: str) -> list[str]:
    """From Matplotlib's defaults, so that a matplotlibrc changes nothing on the page."""
    with _SETTINGS, style.context(["default", {"svg.fonttype": "none", "svg.hashsalt": name}]):
        return [_picture(draw, PLATES[name]) for draw in PLATES[name].panels]


def _picture(draw: Callable[..., Axes], recipe: _Recipe) -> str:
    (width, height), (left, bottom, right, top) = recipe.size, recipe.margins
    figure, file = Figure(recipe.size), io.StringIO()
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    axes = draw(ax=figure.add_axes(box))
    figure.savefig(file, format="svg", transparent=True)
    return _inlined(file.getvalue(), axes.get_title("left") or axes.get_title())


def _inlined(svg: str, title: str) -> str:
    """Without the file's preamble, its unused ids and its needless digits."""
    view = re.findall(r'viewBox="[^"]*"', svg)[0]
    body = re.sub(r"<style.*?</style>|<!--.*?-->", "", svg.partition("</metadata>")[2], flags=re.S)
    body = re.sub(r'<g id="[^"]*"', "<g", body).replace("xlink:href", "href")
    body = re.sub(r"<[^>]*>", lambda tag: re.sub(r"(\.\d\d)\d+", r"\1", tag[0]), body)
    body = re.sub(r"\s+", " ", body).replace("> <", "><")
    body = re.sub(r' d="[^"]*"', lambda path: re.sub(r" ?([MLCz]) ", r"\1", path[0]), body)
    body = re.sub(r"(font(?:-family)?: [^;\"]*?)'[^;\"]*", r"\1serif", body)
    for name, colour in PALETTE.items():
        body = body.replace(colour, f"var(--{name})")
    return f'<svg {view} role="img" aria-label="{escape(title)}">{body}'
