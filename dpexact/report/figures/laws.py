"""Figures of densities and posteriors."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.tri import Triangulation

from dpexact.model.errors import InputError
from dpexact.reference import beta, dirichlet
from dpexact.reference.nested import nested
from dpexact.report.figures import style
from dpexact.report.figures.arguments import positive, share, whole
from dpexact.report.figures.style import FIRST, INK, MUTED, PALE, SECOND

# Heads and tails: nine pennies give 70 heads in 90 flips, and the tenth gives nine tails.
COINS = ((8, 2),) * 7 + ((7, 3),) * 2 + ((0, 9),)
# Each level of density that is passed adds one wash of colour, so all triangles share a scale.
DENSITY_LEVELS = (0.35, 0.7, 1.4, 2.8, 5.6, 11.2)
_CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
_MESH = 40


def triangle(alpha: Sequence[Any] = (2, 3, 7), *, ax: Axes | None = None) -> Axes:
    """The density of a Dirichlet law with three parts; darker is denser."""
    if len(alpha) != 3:
        raise InputError(f"alpha has {len(alpha)} parts; a triangle shows three")
    centre = float(dirichlet.logpdf([Fraction(1, 3)] * 3, alpha))
    points, cells = _mesh()
    powers = [float(positive(shape, "alpha")) - 1 for shape in alpha]
    logs = centre + np.log(3 * np.maximum(points, 1e-3)) @ powers
    ax = style.canvas(ax, "")
    title = f"Dirichlet({', '.join(map(str, alpha))})"
    ax.set_title(title, y=1, fontsize=style.SIZE + 0.5, color=INK)
    x, y = (points @ _CORNERS).T
    mesh = Triangulation(x, y, cells)
    for level in np.log(DENSITY_LEVELS):
        if level < logs.max():
            band = [level, logs.max() + 1]
            ax.tricontourf(mesh, logs, band, colors=FIRST, alpha=0.2)
    ax.fill(*_CORNERS.T, fill=False, edgecolor=MUTED, linewidth=0.8)
    for number, place in enumerate([(0, -0.07), (1, -0.07), (0.59, 0.86)], 1):
        style.note(ax, *place, "x" + style.subscript(number), ha="center", va="center")
    ax.set(xlim=(-0.08, 1.08), ylim=(-0.13, 0.9), aspect="equal")
    ax.set_axis_off()
    return ax


def _mesh() -> tuple[np.ndarray, list[list[int]]]:
    """Points of the simplex, closer together near its edges, and the triangles between them."""
    pairs = [(i, j) for i in range(_MESH + 1) for j in range(_MESH + 1 - i)]
    at = {pair: number for number, pair in enumerate(pairs)}
    upright = [[at[i, j], at[i + 1, j], at[i, j + 1]] for i, j in pairs if i + j < _MESH]
    hung = [[at[i + 1, j], at[i + 1, j + 1], at[i, j + 1]] for i, j in pairs if i + j < _MESH - 1]
    points = np.array([(i, j, _MESH - i - j) for i, j in pairs]) ** 1.3
    return points / points.sum(axis=1, keepdims=True), upright + hung


def self_similarity(
    M: Any = 4, p: Any = "2/5", *, count: int = 100_000, seed: int = 0, ax: Axes | None = None
) -> Axes:
    """Both sides of F = u δ + (1 - u) G on a set of base mass p: one exact, and one simulated."""
    total, count = positive(M, "M"), whole(count, "count", 10_000_000)
    a = total * share(p, "p")
    b = total - a
    grid = (1 - np.cos(np.linspace(0.03, np.pi - 0.03, 60))) / 2
    density = [float(beta.pdf(x, a, b)) for x in grid]
    rng = np.random.default_rng(seed)
    u, inside = rng.beta(1, float(total), count), rng.random(count) < float(a / total)
    masses = u * inside + (1 - u) * rng.beta(float(a), float(b), count)
    heights, edges = np.histogram(masses, 30, (0, 1), density=True)
    ax = style.canvas(ax, f"The law is unchanged: M = {M}, F₀(A) = {p}", "mass of A", "density")
    ax.plot(grid, density, color=SECOND, label="F(A), exact")
    ax.stairs(heights, edges, fill=True, color=PALE, label="u δ(A) + (1 − u) G(A), simulated")
    ax.set(xlim=(0, 1), ylim=(0, 1.45 * heights.max()))
    style.legend(ax, "upper right")
    return ax


def coins(counts: Sequence[Sequence[int]] = COINS, *, ax: Axes | None = None) -> Axes:
    """The last coin's chance of heads under a nested DP with base Beta(1/2, 1/2)."""
    concentrations = 10.0 ** (np.arange(-21, 7) / 3)
    chances = [_last_chance(counts, f"{M:.6g}") for M in concentrations]
    pooled, alone = _last_chance([np.sum(counts, axis=0)]), _last_chance(counts[-1:])
    ax = style.canvas(ax, "The last coin's chance of heads", "concentration M", "posterior mean")
    ax.hlines([pooled, alone], concentrations[0], concentrations[-1], MUTED, ":", linewidth=1)
    ax.plot(concentrations, chances, color=FIRST)
    at_one = _last_chance(counts)
    ax.plot(1, at_one, "o", color=SECOND, markersize=4)
    style.note(ax, 1, at_one + 0.05, f"{at_one:.4f} at M = 1", SECOND, ha="center")
    style.note(ax, 90, pooled + 0.02, f"all coins alike: {pooled:.3f}", MUTED, ha="right")
    style.note(ax, 1.4e-7, alone + 0.02, f"on its own: {alone:.3f}", MUTED)
    ax.set(xscale="log", xlim=(1e-7, 100), ylim=(0, max(pooled, alone, *chances) + 0.1))
    style.powers_of_ten(ax.xaxis, range(-6, 3, 2))
    return ax


def _last_chance(counts: Any, M: Any = 1) -> float:
    return float(nested(counts, concentration=M, base="1/2,1/2", digits=6).rows[-1][0])
