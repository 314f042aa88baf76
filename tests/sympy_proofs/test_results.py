"""Each script's result against the engine, and against NumPy's draws."""

import numpy as np
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy_proofs.pages import DRAWS, assert_mean, page

import dpexact as dp

few = settings(max_examples=12)
generators = st.integers(0, 2**32).map(np.random.default_rng)
shapes = st.integers(3, 16).map(lambda n: sp.Rational(n, 4))
vectors = st.lists(shapes, min_size=2, max_size=4)


def floats(values):
    return [float(value) for value in values]


def are_equal(left, right):
    return abs(sp.N(left / right, 40) - 1) < 1e-30


def moment(alphas, orders):
    p = page(1)
    values = {p.A: sum(alphas), p.N: sum(orders)}
    for j, (alpha, order) in enumerate(zip(alphas, orders, strict=True), 1):
        values |= {p.shape[j]: alpha, p.order[j]: order}
    return p.moment.subs(p.m, len(alphas)).doit().subs(values)


def orders_for(alphas):
    halves = st.integers(0, 2).map(lambda n: sp.Rational(n, 2))
    return st.tuples(st.integers(0, 2), *[halves] * (len(alphas) - 1))


def monomial(parts, orders):
    return sp.prod(part**order for part, order in zip(parts, orders, strict=True))


def test_the_engine_proves_the_moments_for_any_number_of_parts():
    p = page(1)
    every = p.j, 1, p.m
    parts = dp.Dirichlet("X", [dp.each(p.shape[p.j], every)])
    mean = dp.E(sp.Product(parts[p.j - 1] ** p.order[p.j], every), evaluate=False)
    totals = {p.A: sp.Sum(p.shape[p.j], every), p.N: sp.Sum(p.order[p.j], every)}
    assert dp.check(mean, p.moment.subs(totals)).status == "proved"


@few
@given(vectors, st.data(), generators)
def test_moments(alphas, data, random):
    orders = data.draw(orders_for(alphas))
    derived = moment(alphas, orders)
    assert are_equal(derived, dp.E(monomial(dp.Dirichlet("X", alphas), orders)))
    draws = random.dirichlet(floats(alphas), DRAWS)
    assert_mean(np.prod(draws ** floats(orders), axis=1), derived)


@few
@given(vectors, generators)
def test_the_variance_of_a_part(alphas, random):
    p = page(1)
    derived = p.variance.subs({p.shape[1]: alphas[0], p.A: sum(alphas)})
    assert derived == dp.variance(dp.Dirichlet("X", alphas)[0])
    draws = random.dirichlet(floats(alphas), DRAWS)[:, 0]
    assert_mean((draws - draws.mean()) ** 2, derived)


def test_the_engine_proves_the_marginal_for_any_number_of_parts():
    p, others = page(2), sp.IndexedBase("c", positive=True)
    j, m = sp.symbols("j m", integer=True, positive=True)
    parts = dp.Dirichlet("X", [p.a, dp.each(others[j], (j, 1, m))])
    derived = [shape.subs(p.A, p.a + sp.Sum(others[j], (j, 1, m))) for shape in p.shapes]
    assert dp.check(parts[0], dp.Beta(*derived)).status == "proved"


@few
@given(vectors, st.data(), generators)
def test_the_density_of_a_sum_of_parts(alphas, data, random):
    p, count = page(2), data.draw(st.integers(1, len(alphas) - 1))
    density = p.density.subs({p.a: sum(alphas[:count]), p.A: sum(alphas)})
    total, at = sum(dp.Dirichlet("X", alphas)[:count]), sp.Rational(data.draw(st.integers(1, 8)), 9)
    assert are_equal(density.subs(p.x, at), dp.density(total, at))
    draws = random.dirichlet(floats(alphas), DRAWS)[:, :count].sum(axis=1)
    low, high = np.quantile(random.permutation(draws)[:50], [0.2, 0.7])
    chance = sp.Integral(density, (p.x, low, high)).evalf(8)
    assert_mean((low < draws) & (draws < high), chance)


def test_the_engine_proves_the_shape_that_the_lump_adds_for_any_number_of_cells():
    p, own = page(3), sp.Symbol("b", positive=True)
    others = dp.each(p.a[p.j], (p.j, 1, p.m))
    u = dp.Beta("u", 1, own + sp.Sum(p.a[p.j], (p.j, 1, p.m)))
    old = dp.Dirichlet("G", [own, others])
    new = dp.Vector([u + (1 - u) * old[0], (1 - u) * old[1:]])
    assert dp.check(new, dp.Dirichlet([own + p.gained, others])).status == "proved"


@few
@given(vectors, st.data(), st.booleans(), generators)
def test_a_lump_tilts_the_density(alphas, data, cell_is_known, random):
    """A moment of u delta + (1 - u) G is that of G, weighted by the derived factor."""
    p, orders, size, mass = page(3), data.draw(orders_for(alphas)), len(alphas), sum(alphas)
    orders = [sp.ceiling(order) if j < 2 else 0 for j, order in enumerate(orders)]
    chances = [int(j == 0) for j in range(size)] if cell_is_known else [a / mass for a in alphas]
    old, u = dp.Dirichlet("G", alphas), dp.Beta("u", 1, mass)
    factor = p.tilt.subs(p.i, 1) if cell_is_known else p.mixture.subs(p.m, size).doit()
    values = {p.M: mass, p.a[1]: alphas[0]} | {p.y[j + 1]: old[j] for j in range(size)}
    derived = dp.E(factor.subs(values) * monomial(old, orders))
    assert cell_is_known or derived == p.average * dp.E(monomial(old, orders))

    lump = dp.Multinomial("D", 1, chances)
    assert derived == dp.E(monomial(u * lump + (1 - u) * old, orders))

    u = random.beta(1, float(mass), (DRAWS, 1))
    lump = random.multinomial(1, floats(chances), DRAWS)
    draws = u * lump + (1 - u) * random.dirichlet(floats(alphas), DRAWS)
    assert_mean(np.prod(draws ** floats(orders), axis=1), derived)


def test_the_engine_proves_the_bound_for_any_number_of_sticks():
    p = page(4)
    bound = sp.sstr(p.bound)
    model = """let M > 0; let k natural; measure F0; set B
    u[j] ~ Beta(1, M); theta[j] ~ F0; G ~ DP(M, F0)
    let R[l] = prod(1 - u[j], j = 1..l)
    let tail = sum(u[l] R[l - 1] indicator(theta[l] in B), l = k + 1..oo)"""
    report = dp.run(f"{model}; claim E[abs(R[k] G(B) - tail)] <= {bound} = E[R[k] + R[k]]")
    assert report.ok


@few
@given(shapes, st.integers(0, 3), generators)
def test_the_bound_is_the_distance_on_a_fine_partition(mass, k, random):
    """G and each atom have cells of their own, as under a base with no atoms."""
    p, j = page(4), sp.Symbol("j", integer=True, positive=True)
    bound = p.bound.subs({p.M: mass, p.k: k})
    u = dp.Beta("u", 1, mass, index=j)
    assert bound == dp.E(2 * sp.Product(1 - u[j], (j, 1, k)))

    fractions = random.beta(1, float(mass), (DRAWS // 8, 60))
    left = np.cumprod(np.insert(1 - fractions, 0, 1, axis=1), axis=1)
    whole = np.insert(fractions * left[:, :-1], 60, [[0], [0]], axis=1)
    whole[:, -2] = left[:, -1]  # the atoms from the 61st on
    stopped = np.where(np.arange(62) < k, whole, 0)
    stopped[:, -1] = left[:, k]
    assert_mean(abs(stopped - whole).sum(axis=1), bound)
