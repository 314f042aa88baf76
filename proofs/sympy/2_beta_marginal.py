"""The law of one part of a Dirichlet vector, for any number of parts from two on.

The density of X is proportional to the product of the x[j]^(a[j] - 1) on the
simplex. We keep one part x, of shape a, and integrate the others out, two at a
time. Each formula below is computed by SymPy; the words between them are the
argument.
"""

import sympy as sp

a, b, c, s, t, x, A = sp.symbols("a b c s t x A", positive=True)


def show(words, formula):
    print(words, sp.pretty(formula), sep="\n\n", end="\n\n")


def over_unit_interval(f, v):
    """SymPy integrates to a hypergeometric series at 1, and then sums it."""
    return sp.gammasimp(sp.hyperexpand(sp.integrate(f, (v, 0, 1), meijerg=True)))


def shape_of(v, density):
    """The p for which a density is proportional to v^(p - 1)."""
    return sp.simplify(1 + v * density.diff(v) / density)


print(__doc__)

y, z = s * t, s * (1 - t)
jacobian = abs(sp.simplify(sp.Matrix([y, z]).jacobian([s, t]).det()))
pair = sp.powsimp(sp.expand_power_base(y ** (b - 1) * z ** (c - 1) * jacobian))
show(
    "1. Take two other parts, of shapes b and c. Write them as s t and s (1 - t), so\n"
    "that s is their sum. With the Jacobian, their factors in the density are",
    pair,
)

of_sum, of_share = pair.as_independent(t)
merged = of_sum * over_unit_interval(of_share, t)
show("2. No other factor depends on t. Integrate it out:", merged)

merged_shape = shape_of(s, merged)
assert not merged_shape.has(s)
show("3. So a Dirichlet density is left, in which s is one part, of shape", merged_shape)

# The sum of all the shapes is unchanged, so the last of the other parts has what x lacks.
assert sp.simplify(merged_shape - (b + c)) == 0
kernel = x ** (a - 1) * (1 - x) ** (b - 1)
show(
    "4. Merging keeps the sum A of the shapes. By induction it leaves two parts: x,\n"
    "and 1 - x with shape b = A - a. The density of x is proportional to",
    kernel,
)

density = (kernel / over_unit_interval(kernel, x)).subs(b, A - a)
show("5. Divide by its integral over (0, 1):", density)

in_two_parts = density.subs(1 - x, s)
shapes = shape_of(x, in_two_parts), shape_of(s, in_two_parts)
show(
    "6. This is a Beta density. By step 3 it is also that of a sum of parts whose\n"
    "shapes add up to a, if some part is left out. Its two shapes are",
    shapes,
)

print("Theorem 2 (Beta marginal). If a part has shape a, and all shapes add up to A,")
print(f"  it is Beta{shapes}, with density")
print(f"  {density}\n")
