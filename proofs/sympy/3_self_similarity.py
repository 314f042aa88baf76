"""F = u delta(theta) + (1 - u) G, on a partition into any number of cells.

Let G ~ DP(M, F0), u ~ Beta(1, M) and theta ~ F0 be independent. The masses g[j]
that G gives to the cells are Dirichlet(a[1], ..., a[m]), where a[j] is M times
the mass under F0, so that the a[j] add up to M. A cell with a[j] = 0 gets
nothing from G or from theta, and we leave it out. We find the density of the
masses y[j] that F gives. Each formula below is computed by SymPy; the words
between them are the argument.
"""

import sympy as sp

M, g, rest, u = sp.symbols("M g r u", positive=True)
i, j, m = sp.symbols("i j m", integer=True, positive=True)
a, y = sp.IndexedBase("a", positive=True), sp.IndexedBase("y", positive=True)


def show(words, formula):
    print(words, sp.pretty(formula), sep="\n\n", end="\n\n")


def mass_under_g(cell, lump):
    """Solve y = u delta + r g for g, where delta is 1 in the cell of theta and 0 elsewhere."""
    return sp.solveset(u * lump + rest * g - y[cell], g).args[0]


def over_dirichlet(factor, cell):
    """A cell's factor in a density, over the one that it has in Dirichlet(a)."""
    ratio = sp.expand_power_base(sp.factor(factor)) / y[cell] ** (a[cell] - 1)
    return sp.powsimp(ratio, combine="exp")


print(__doc__)

stick = rest ** (M - 1) / sp.integrate((1 - u) ** (M - 1), (u, 0, 1))
show("1. With r = 1 - u, the density of u is", stick)

g_j = mass_under_g(j, 0)
other = over_dirichlet(g_j ** (a[j] - 1) * g_j.diff(y[j]), j)
show(
    "2. Say theta is in cell i, and take the other cells as coordinates. Each has\n"
    "y[j] = r g[j]. With the Jacobian, its g[j]^(a[j] - 1) is y[j]^(a[j] - 1) times",
    other,
)

# Two such factors are one, with the shapes added; so by induction are any number.
assert sp.powsimp(other * other.subs(j, i)) == other.subs(a[j], a[j] + a[i])
others = other.subs(a[j], M - a[i])
own = mass_under_g(i, 1) ** (a[i] - 1)
joint = sp.powsimp(stick * others * over_dirichlet(own, i), combine="exp")
assert not joint.has(rest)
show(
    "3. Those a[j] add up to M - a[i], and y[i] = u + r g[i]. So r cancels, and\n"
    "the joint density of u and y is the Dirichlet(a) density at y, times",
    joint,
)

tilt = sp.simplify(sp.integrate(joint, (u, 0, y[i])))
show("4. As g[i] > 0, u runs from 0 to y[i]. Integrate it out, and the factor is", tilt)

gained = sp.simplify(y[i] * tilt.diff(y[i]) / tilt)
show("5. So given theta, y is Dirichlet too, with the shape of cell i raised by", gained)

mixture = sp.Sum(sp.simplify(a[i] / M * tilt), (i, 1, m))
show("6. Now theta falls in cell i with chance a[i]/M. On average the factor is", mixture)

average = mixture.subs(sp.Sum(y[i], (i, 1, m)), 1)
print(f"The masses of a probability measure add up to 1, so this is {average}. With only one")
print("cell there is no density, and nothing to prove: F and G both give it mass 1.\n")

print("Theorem 3 (self-similarity). Let G ~ Dirichlet(a), u ~ Beta(1, M), M = sum of a.")
print("  With theta in cell i, F = u delta(theta) + (1 - u) G is Dirichlet(a), but for")
print(f"  the shape {a[i] + gained} in cell i. With theta ~ a/M, its density over that of G")
print(f"  is {average}, so F ~ Dirichlet(a).\n")
