"""What formulas mean: each is compared with a tree built by hand, or with a plainer spelling."""

from fractions import Fraction

import pytest

from dpexact.language.documents import read_question
from dpexact.model.terms import INFINITY, ONE, Term, num, sym, unnamed, walk
from dpexact.model.text import text

PRELUDE = """let a, b, M > 0; let n, k, m natural; let c[j] > 0; measure F0; set A, C
X ~ Beta(a, b); u[j] ~ Beta(1, M + j); t[0..2] ~ Dirichlet(1, 2, 3)
(W, Y[1..m], Z) ~ Dirichlet(a, c[1..m], b); F ~ DP(M, F0); x[i] ~ F
"""
a, b, M = (sym(name, low=0, low_open=True) for name in ("a", "b", "M"))
n, k, m = (sym(name, "integer", low=0) for name in "nkm")
TWO = num(2)


def read(source):
    return read_question(PRELUDE + source).steps[-1].term


def minus(x, y):
    return Term("add", x, Term("neg", y))


@pytest.mark.parametrize(
    "source, tree",
    [
        ("(a-1)/(a-1)", Term("div", minus(a, ONE), minus(a, ONE))),
        ("b - a + 1", Term("add", b, Term("neg", a), ONE)),
        ("1/2", Term("div", ONE, TWO)),
        ("0.1", num(Fraction(1, 10))),
        ("1e-3", num(Fraction(1, 1000))),
        ("M(M+1)^2", Term("mul", M, Term("pow", Term("add", M, ONE), TWO))),
        ("a b/M", Term("div", Term("mul", a, b), M)),
        ("a/b*M", Term("mul", Term("div", a, b), M)),
        ("a/b/M", Term("div", Term("div", a, b), M)),
        ("0 + -a^2", Term("add", num(0), Term("neg", Term("pow", a, TWO)))),
        ("a^b^M", Term("pow", a, Term("pow", b, M))),
        ("a^-b M", Term("mul", Term("pow", a, Term("neg", b)), M)),
        ("a^n!", Term("pow", a, Term("factorial", n))),
        ("2n!^2", Term("mul", TWO, Term("pow", Term("factorial", n), TWO))),
        ("a^b(M)", Term("mul", Term("pow", a, b), M)),
        ("trigamma(a)", Term("polygamma", ONE, a)),
        ("Beta(a, b)", Term("beta", a, b)),
        ("[a]", a),
        ("a != b", Term("chain", Term("rel", "!=", a, b))),
        ("a = b <= M", Term("chain", Term("rel", "=", a, b), Term("rel", "<=", b, M))),
        ("1" + "0" * 5000, num(10**5000)),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_the_tree_is_as_typed(source, tree):
    assert read(source) is tree


@pytest.mark.parametrize(
    "source, plain",
    [
        ("X**2 == 1", "X^2 = 1"),
        ("a − b × M · 2 ≤ Γ(a) ≥ ψ(b)", "a - b M * 2 <= Gamma(a) >= digamma(b)"),
        ("X² + a⁻¹ + Xⁿ⁺¹ + X^{a-1}", "X^2 + a^(-1) + X^(n + 1) + X^(a - 1)"),
        ("P[x[1] ∈ A ∩ ~C, x[2] ∉ A ∪ C]", "P[x[1] in A & ~C, x[2] in ~union(A, C)]"),
        ("t ∼ Dir(1, 2, 3)", "t[0..2] ~ Dirichlet(1, 2, 3)"),
        ("F(A)^2 F0 (C)", "F(A)^2 F0(C)"),
        ("c[1]^c[2] (1 - a)", "c[1]^c[2] (1 - a)"),
        ("E(X | W > 0 and Z)", "E[X | W > 0, Z]"),
        ("E[X | a]", "E[X]"),
        ("P[0 < X <= 1/2]", "P[0 < X, X <= 1/2]"),
        ("P[(X > 0) & (W > 0)]", "P[X > 0, W > 0]"),
        ("P[x[1]!=x[2]]", "P[x[1] != x[2]]"),
        (
            "F(0, 1] + F[0, 1] + F((-oo, 0]) + F([0, ∞])",
            "F((0, 1]) + F([0, 1]) + F((-oo, 0]) + F([0, oo))",
        ),
        (
            "(F0 + δ(x[1]))(A) + Beta(1, 2)((0, 1/2))",
            "(F0 + delta(x[1]))(A) + Beta(1, 2)((0, 1/2))",
        ),
        ("let alpha = M F0; let D = A & C; alpha(D)", "(M F0)(A & C)"),
        ("let D = [0, 1]; F(D) + D[2]", "F([0, 1]) + 1"),
        ("|X - |a|| + E[|X| | W]", "abs(X - abs(a)) + E[abs(X) | W]"),
        ("sd(X) + Corr[X, W]", "sqrt(Var[X]) + Cov[X, W]/sqrt(Var[X] Var[W])"),
        ("lgamma(a) + ln(b) + B(a, b)", "log(Gamma(a)) + log(b) + Beta(a, b)"),
        ("X ~ Exponential(a)", "X ~ Gamma(1, a)"),
        ("X ~ beta(Gamma(a), Beta(a, b))", "X ~ Beta(Gamma(a), Beta(a, b))"),
        ("let B, gamma > 0; B(a) gamma(b)", "B a gamma b"),
        ("X | W", "law(X | W)"),
        ("density(X | W, a)", "density(X, a | W)"),
        ("max(t)", "max(t[0], t[1], t[2])"),
        ("independent(u[1..2])", "independent(u[1], u[2])"),
        ("sum(u[1..k])", "sum(u[j], j = 1..k)"),
        ("sum(i j, i = 1..n, j in 1..i)", "sum(sum(i j, j = 1..i), i = 1..n)"),
        ("(W, Y, Z) = 1 - (1, c[1..m], 2)", "(W, Y[1..m], Z) = 1 - (1, c[1..m], 2)"),
        ("let V = 2 (a, t, b); V[3] + V[5]", "2 t[1] + 2 b"),
        ("let Q[j] = (j, a); Q[3][1] + Q[3, 2]", "3 + a"),
        ("p[i][1..3] ~ Dirichlet(a, b, i); p[2][1] + p[2, 3]", "p[2, 1] + p[2, 3]"),
        ("G[i] ~ DP(M, F); y[i, j] ~ G[i]; y[1][2]", "y[1, 2]"),
        ("let R[k] = prod(1 - u[l], l = 1..k); R[0] k", "prod(1 - u[l], l = 1..0) k"),
        ("let S[k] = sum(k j, j = 1..k); sum(S[j], j = 1..n)", "sum(sum(j i, i = 1..j), j = 1..n)"),
        ("let f[s] = E[X^s]; f[1/2]", "E[X^(1/2)]"),
    ],
)
def test_spellings(source, plain):
    assert text(unnamed(read(source))) == plain


def test_a_member_has_its_index_in_its_law():
    index = Term("add", k, ONE)
    _, law, given = read("u[k+1]").args
    assert (law, given) == (Term("law", "Beta", ONE, Term("add", M, index)), index)


def test_a_defined_name_is_wrapped():
    assert read("let f[j] = a j; f[2]") is Term("named", Term("mul", a, TWO), "f", TWO)


@pytest.mark.parametrize(
    "source, position",
    [
        ("t[0]", ONE),
        ("t[1+1]", num(3)),
        ("t[k]", Term("within", Term("add", k, ONE), k, num(0), TWO)),
        ("W", ONE),
        ("Y[k]", Term("within", Term("add", k, ONE), k, ONE, m)),
        ("Y[2]", Term("within", num(3), TWO, ONE, m)),
        ("Z", Term("add", TWO, m)),
        ("V ~ Dirichlet(1, 2, 3); V[2]", TWO),
    ],
)
def test_positions(source, position):
    part = read(source).args[0]
    assert (part.op, part.args[1]) == ("part", position)


def test_a_slice_is_guarded_only_if_it_may_leave_its_range():
    assert "within" not in {node.op for node in walk(read("Y[1..m]"))}
    assert "within" in {node.op for node in walk(read("Y[1..k]"))}
    assert read("v[1..n] ~ Beta(1, M); v[k]").args[2] is Term("within", k, k, ONE, n)


def test_a_name_after_a_range_that_may_be_reversed_is_guarded():
    assert read("(U[3..m], V) ~ Dirichlet(c[2..m]); V").args[0].args[1].op == "within"


def test_variables_declared_together_differ():
    first, second = read("G, H ~ Beta(a, b); (G, H)").args
    assert first is not second and first.args[1] is second.args[1]


def test_a_limit_carries_the_assumptions_on_its_parameter():
    term = read("assume k >= 2, a < 1; limit(a^k, k -> oo)")
    assert term.args == (Term("pow", a, k), k, INFINITY, Term("rel", ">=", k, TWO))


def test_the_coordinates_of_a_simplex_are_bound():
    term = read("integral(p q[1], simplex(p, q[1..m]))")
    assert not term.names and term.free == {m}
    assert text(term.args[1].args[1]) == "Dirichlet(1, each(1, j = 1..m))"
