"""How far the process is from its first k sticks, for any k.

Break a stick with independent u[j] ~ Beta(1, M). After k breaks there is left
R[k] = (1 - u[1]) ... (1 - u[k]), and piece j is u[j] R[j - 1]. The measure F
puts piece j on the atom theta[j]. The measure F_k keeps the first k atoms, and
gives the mass R[k] to any probability measure G. We bound the mean of
|F_k(B) - F(B)|. Each formula below is computed by SymPy; the words between them
are the argument.
"""

import sympy as sp

M, u, R = sp.symbols("M u R", positive=True)
g, h = sp.symbols("g h", nonnegative=True)
j, k = sp.symbols("j k", integer=True, nonnegative=True)


def show(words, formula):
    print(words, sp.pretty(formula), sep="\n\n", end="\n\n")


print(__doc__)

kernel = (1 - u) ** (M - 1)
density = kernel / sp.integrate(kernel, (u, 0, 1))
kept = sp.integrate(sp.powsimp((1 - u) * density), (u, 0, 1))
show("1. The density of u is proportional to (1 - u)^(M - 1). The mean of 1 - u is", kept)

r = sp.Function("r")
leftover = sp.rsolve(r(k + 1) - kept * r(k), r(k), {r(0): 1})
show(
    "2. R[k + 1] = (1 - u[k + 1]) R[k], and the two factors are independent, so their\n"
    "means multiply. Solve that recurrence from R[0] = 1. The mean of R[k] is",
    leftover,
)

piece = (1 - kept) * leftover.subs(k, j - 1)
tail = sp.simplify(sp.summation(piece, (j, k + 1, sp.oo)) / leftover)
show(
    "3. The pieces after the first k are cut from R[k], so their sum is at most R[k].\n"
    "Add up their means, and divide by the mean of R[k]:",
    tail,
)

head = sp.Symbol("head", nonnegative=True)
difference = (head + R * g) - (head + tail * R * h)
show(
    "4. So their sum is R[k], almost surely. Let h be the share of it that lies in B,\n"
    "and let g = G(B). The first k atoms cancel from F_k(B) - F(B), which leaves",
    difference,
)

by_terms = sum(abs(term) for term in difference.args)
largest = sp.maximum(sp.maximum(by_terms / R, g, sp.Interval(0, 1)), h, sp.Interval(0, 1))
show(
    "5. Use the triangle inequality. For g and h in [0, 1], the sum of the two sizes\n"
    "is at most R[k] times",
    largest,
)

bound = largest * leftover
show(
    "6. Take means; the u[j] are independent of the atoms, so these may be given.\n"
    "The g of a partition add up to 1, as do the h, so the same bound holds for the\n"
    "sum over its cells. That needs all of it, where one set needs only half:",
    bound,
)

print("Theorem 4 (truncation). Stop breaking after k sticks. For every set B,")
print(f"  E|F_k(B) - F(B)| <= {bound}, which tends to {sp.limit(bound, k, sp.oo)} as k grows.\n")
