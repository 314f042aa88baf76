"""The mixed moments of a Dirichlet vector, for any number of parts.

X ~ Dirichlet(a[1], ..., a[m]) has a density proportional to the product of the
x[j]^(a[j] - 1) on the simplex, where the x[j] are positive and add up to 1.
So a moment is a ratio of two integrals of that kind. Each formula below is
computed by SymPy; the words between them are the argument.
"""

import sympy as sp

a, b, s, t, x, A, N = sp.symbols("a b s t x A N", positive=True)
j, m = sp.symbols("j m", integer=True, positive=True)
shape = sp.IndexedBase("a", positive=True)
order = sp.IndexedBase("n", nonnegative=True)


def show(words, formula):
    print(words, sp.pretty(formula), sep="\n\n", end="\n\n")


print(__doc__)

step = sp.Integral(x ** (a - 1) * (s - x) ** (b - 1), (x, 0, s))
show(
    "1. Let the parts add up to s. We show by induction that the integral is then\n"
    "C s^(b - 1), where b is the sum of the shapes. For one part, C = 1. One more\n"
    "part, of shape a, takes x and leaves s - x to the others, so it gives C times",
    step,
)

# Put x = s t. SymPy integrates to a hypergeometric series at 1, and then sums it.
integrand = sp.factor(step.transform(x, (s * t, t)).function.subs(s - s * t, s * (1 - t)))
scale, euler = sp.expand_power_base(integrand).as_independent(t)
euler = sp.gammasimp(sp.hyperexpand(sp.integrate(euler, (t, 0, 1), meijerg=True)))
stepped = sp.powsimp(scale) * euler
show("2. Put x = s t, and integrate over t:", stepped)

ratio = sp.simplify(stepped / s ** (a + b - 1))
assert not ratio.has(s)
gain = sp.gammasimp(ratio * sp.gamma(a + b) / sp.gamma(b))
assert gain == sp.gamma(a)  # so it is also C Gamma(b) for one part, where C = 1 and b = a
show(
    "3. The power of s is the one that the induction needs. The step turns b into\n"
    "a + b, and multiplies C Gamma(b) by a factor that knows only the new part:",
    gain,
)


def simplex_integral(shape_j, total):
    """C for m parts, each of which has brought its gain to C Gamma(total)."""
    return sp.Product(gain.subs(a, shape_j), (j, 1, m)) / sp.gamma(total)


normaliser = simplex_integral(shape[j], A)
show(
    "4. For the first part, C Gamma(b) is that same factor. So with s = 1, and A for\n"
    "the sum of the shapes, the integral over the simplex is",
    normaliser,
)

moment = simplex_integral(shape[j] + order[j], A + N) / normaliser
show(
    "5. Multiplying by the x[j]^n[j] adds n[j] to each shape, and their sum N to A.\n"
    "The orders need not be whole. The moment is the ratio of the two integrals:",
    moment,
)

variance = moment.subs({m: 1, N: 2}).doit().subs(order[1], 2)
variance -= moment.subs({m: 1, N: 1}).doit().subs(order[1], 1) ** 2
variance = sp.factor(sp.expand_func(variance))
show("6. Parts of order 0 cancel from the products. For example, Var[X[1]] is", variance)

each_part = gain.subs(a, shape[j] + order[j]) / gain.subs(a, shape[j])
print("Theorem 1 (Dirichlet moments). With A = sum of a[j] and N = sum of n[j],")
print("  E[prod X[j]^n[j]] =", moment.as_independent(m)[0])
print(f"                      * prod {each_part}\n")
