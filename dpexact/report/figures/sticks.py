"""Figures of stick-breaking."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from dpexact.model.errors import InputError
from dpexact.reference import beta, sticks
from dpexact.report.figures import style
from dpexact.report.figures.arguments import positive, share, whole
from dpexact.report.figures.style import FIRST, INK, MUTED, PALE, PAPER, RULE, SECOND

MAX_STICKS, MAX_BREAKS, MAX_DRAWS = 1_000_000, 200, 1000
_NEGLIGIBLE = "1e-6"  # the mean mass that a drawn measure leaves out
_UNIT_TICKS = ([0, 0.5, 1], ["0", "½", "1"])


def stick(M: Any = 3, *, breaks: int = 6, seed: int = 121, ax: Axes | None = None) -> Axes:
    """A row for each break. One seed gives the same quantiles of Beta(1, M) at every M."""
    breaks = whole(breaks, "breaks", MAX_BREAKS)
    mean = float(sticks.remainder_mean(breaks, M))
    quantiles = np.random.default_rng(seed).random(breaks)
    shares = np.array([float(beta.ppf(quantile, 1, M)) for quantile in quantiles])
    cuts = np.r_[0, 1 - np.cumprod(1 - shares)]
    ax = style.canvas(
        ax, f"M = {M}: {_percent(np.prod(1 - shares))} left; on average, {_percent(mean)}"
    )
    rows = range(1, breaks + 1)
    _bars(ax, [(k, cuts[k], 1) for k in range(breaks + 1)], RULE)
    _bars(ax, [(k, cuts[j - 1], cuts[j]) for k in rows for j in range(1, k)], PALE)
    _bars(ax, [(k, cuts[k - 1], cuts[k]) for k in rows], FIRST)
    for k in rows:
        _name_piece(ax, k, cuts[k - 1], cuts[k], "w", PAPER)
        _name_piece(ax, k, cuts[k], 1, "R", INK)
    style.note(ax, 0.5, 0, "the whole stick", ha="center", va="center_baseline")
    ax.set(xlim=(0, 1), ylim=(breaks + 0.6, -0.5), ylabel="breaks")
    ax.set_xticks(*_UNIT_TICKS)
    ax.set_yticks(range(0, breaks + 1, 1 + breaks // 12))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax


def _percent(part: float) -> str:
    digits = np.format_float_positional(100 * part, 2, fractional=False, trim="-")
    return "under 0.01%" if part < 1e-4 else "over 99%" if part > 0.99 else f"{digits}%"


def _bars(ax: Axes, bars: list[tuple[int, float, float]], colour: str) -> None:
    boxes = [[(a, k - 0.38), (b, k - 0.38), (b, k + 0.38), (a, k + 0.38)] for k, a, b in bars]
    ax.add_collection(PolyCollection(boxes, facecolors=colour, edgecolors=PAPER, linewidths=0.6))


def _name_piece(ax: Axes, k: int, start: float, end: float, name: str, colour: str) -> None:
    if end - start > 0.055:
        label = name + style.subscript(k)
        style.note(ax, (start + end) / 2, k, label, colour, ha="center", va="center_baseline")


def truncation(M: Any = 3, p: Any = "1/2", *, breaks: int = 20, ax: Axes | None = None) -> Axes:
    """The mean error on a set of base mass p, when a fresh DP takes what k breaks leave."""
    breaks, mass = whole(breaks, "breaks", MAX_BREAKS), share(p, "p")
    ks = range(breaks + 1)
    bound = [float(sticks.set_bound(k, M)) for k in ks]
    remainder = [float(sticks.remainder_mean(k, M)) for k in ks]
    error = [float(sticks.set_error(mass, k, M)) for k in ks]
    ax = style.canvas(ax, f"M = {M}, on a set of base mass {p}", "breaks k", "mean absolute error")
    ax.plot(ks, bound, "--", color=SECOND, label="the bound 2(M/(M+1))ᵏ")
    ax.plot(ks, remainder, ":", color=INK, label="E[Rₖ] = (M/(M+1))ᵏ")
    ax.plot(ks, error, "o-", color=FIRST, markersize=3, label="the true error")
    ax.set(yscale="log", xlim=(0, breaks), ylim=(1e-6, 3))
    ax.set_xticks(range(0, breaks + 1, max(1, breaks // 4)))
    style.powers_of_ten(ax.yaxis, range(-6, 1, 2))
    style.legend(ax, "lower left" if error[breaks // 2] > 1e-4 else "upper right")
    return ax


def _measure(M: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The atoms and the weights of a draw from DP(M, Uniform(0, 1))."""
    count = int(sticks.level(_NEGLIGIBLE, M))
    if count > MAX_STICKS:
        raise InputError(f"M = {M} needs over {MAX_STICKS:,} sticks; draw a smaller M")
    left = np.r_[1, np.cumprod(rng.beta(float(positive(M, "M")), 1, count))]
    return rng.random(count), -np.diff(left)


def draws(M: Any = 5, *, count: int = 6, seed: int = 0, ax: Axes | None = None) -> Axes:
    """The distribution functions of draws from DP(M, Uniform(0, 1)), around that of the base."""
    rng, grid = np.random.default_rng(seed), np.linspace(0, 1, 161)
    curves = [_cdf(*_measure(M, rng), grid) for _ in range(whole(count, "count", MAX_DRAWS))]
    ax = style.canvas(ax, f"M = {M}")
    for number, heights in enumerate(curves, 1):
        colour = FIRST if number == count else PALE
        ax.plot(grid, heights, drawstyle="steps-post", color=colour, linewidth=1.2)
    ax.plot([0, 1], [0, 1], "--", color=SECOND, linewidth=1)
    ax.set(xlim=(0, 1), ylim=(-0.01, 1.01))
    ax.set_xticks(*_UNIT_TICKS)
    ax.set_yticks(*_UNIT_TICKS)
    return ax


def _cdf(atoms: np.ndarray, weights: np.ndarray, grid: np.ndarray) -> np.ndarray:
    return np.r_[0, np.cumsum(np.histogram(atoms, grid, weights=weights)[0])]


def new_atom(M: Any = 4, *, seed: int = 38, ax: Axes | None = None) -> Axes:
    """A draw G, and the measure made by shrinking it to make room for one more atom."""
    rng = np.random.default_rng(seed)
    atoms, weights = _measure(M, rng)
    theta, u = rng.random(), float(beta.ppf(rng.random(), 1, M))
    atoms, weights = atoms[weights > 1e-3], weights[weights > 1e-3]
    ax = style.canvas(ax, f"Shrink G by 1 − u, and put u = {u:.2f} at θ", "position", "mass")
    ax.plot(atoms, weights, "o", color=MUTED, markersize=3.5, fillstyle="none", label="G")
    ax.vlines(atoms, (1 - u) * weights, weights, RULE)
    _stems(ax, atoms, (1 - u) * weights, "o", FIRST, "(1 − u) G")
    _stems(ax, theta, u, "D", SECOND, "u δ(θ)")
    ax.set(xlim=(0, 1), ylim=(0, 1.35 * max(u, weights.max(initial=0))))
    ax.set_xticks(*_UNIT_TICKS)
    style.legend(ax, "upper center", columns=3)
    return ax


def _stems(ax: Axes, x: Any, y: Any, marker: str, colour: str, label: str) -> None:
    ax.vlines(x, 0, y, colour)
    ax.plot(x, y, marker, color=colour, markersize=3.5, label=label)
