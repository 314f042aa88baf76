"""A tail of the Beta density for large shapes, by one Gauss-Legendre panel with a proved error.

With y = 1 - x, the density at x - s over the density at x is exp(f(s)), where
f(s) = (a - 1) log(1 - s/x) + (b - 1) log(1 + s/y) = -slope s - curvature s^2/2 + ... is concave.
"""

from functools import lru_cache

from flint import arb, ctx, fmpq

from dpexact.kernel.precision import working_precision

# From this shape on, the panel's ellipse stays well clear of the density's branch points.
LARGE_SHAPE_PER_BIT = 16

# On the Bernstein ellipse of parameter 4 around [0, 1]: -9/16 <= Re s, |Im s| <= 15/16, and
# |s| <= 25/16. If |g| <= M there, n nodes miss the integral of g by under 3 M/16^n.
_LEFT, _HEIGHT, _REACH = fmpq(9, 16), fmpq(15, 16), fmpq(25, 16)


def scaled_tail(x: arb, y: arb, a: fmpq, b: fmpq, bits: int) -> arb:
    """The integral of exp(f) from 0 to x, to `bits`, for x below or just above the mode."""
    p, q = arb(a - 1), arb(b - 1)
    width = _width(p / x - q / y, p / x**2 + q / y**2, bits)
    down, up = width / x, width / y

    def f(s: arb) -> arb:
        return p * (-down * s).log1p() + q * (up * s).log1p()

    end, log_bound = f(arb(1)), _log_bound(p, q, down, up)
    if not (end < 0 and log_bound < 8 * bits):
        return arb.nan()
    order = 16 * (int(float(log_bound.upper()) * 1.45 + bits + 8) // 64 + 1)
    nodes = _nodes(order, 64 * (ctx.prec // 64 + 1))
    panel = sum(weight * f(node).exp() for node, weight in nodes)
    error = 3 * log_bound.exp() / arb(16) ** order
    beyond = end.exp() / -end  # past the panel, f lies below its chord
    return width * (panel + error.union(-error) + beyond.union(0))


def _width(slope: arb, curvature: arb, bits: int) -> arb:
    """Where the quadratic part of f has fallen by a little over `bits` bits."""
    fall = 0.8 * bits
    return (2 * fall / (slope + (slope * slope + 2 * fall * curvature).sqrt())).mid()


def _log_bound(p: arb, q: arb, down: arb, up: arb) -> arb:
    """A bound on Re f over the ellipse, with s in units of the width."""
    if not _REACH * down.max(up) < 1:
        return arb.nan()
    slope, curvature = p * down - q * up, p * down**2 + q * up**2
    cubic = sum(
        power * (_REACH * step) ** 3 / (3 * (1 - _REACH * step))
        for power, step in ((p, down), (q, up))
    )
    return (_LEFT * slope).max(-_REACH * slope) + curvature * _HEIGHT**2 / 2 + cubic


@lru_cache(maxsize=32)
def _nodes(order: int, bits: int) -> list[tuple[arb, arb]]:
    """Nodes and weights on [0, 1], for an even order."""
    with working_precision(bits):
        half = [arb.legendre_p_root(order, index, weight=True) for index in range(order // 2)]
        return [((1 + side * root) / 2, weight / 2) for root, weight in half for side in (1, -1)]
