"""Polynomials in the parts of a Dirichlet vector, integrated inside FLINT."""

from collections.abc import Callable
from functools import cache
from itertools import product
from math import comb, factorial, prod

from flint import fmpq, fmpq_series

from dpexact.derive.calculus.draws import holding, random_nodes
from dpexact.derive.calculus.expansion import Test, polynomial_degree
from dpexact.derive.calculus.parts import entry
from dpexact.derive.context import Context
from dpexact.derive.laws.dirichlet import groups
from dpexact.kernel import vectors
from dpexact.kernel.atoms import Powers
from dpexact.kernel.budget import spend
from dpexact.kernel.functions import gammas
from dpexact.kernel.polynomials import coefficients, from_flint, times, to_flint
from dpexact.kernel.precision import working_precision
from dpexact.kernel.ring import Ring
from dpexact.model.algebra import add, bits_of, mul, natural_of, power, powers_in, summands
from dpexact.model.terms import ONE, ZERO, Term, num

Block = tuple[int, ...]  # how many draws of each kind
Moment = Callable[[Block], Term]
LONG = 1000  # terms
MANY_PARTS = 12  # with more, products of linear forms are not multiplied out


def integrate(term: Term, draw: Term, context: Context) -> Term | None:
    """The mean of a polynomial in parts at fixed positions; None for any other term."""
    nodes = [node for node in random_nodes(term) if holding(draw)(node)]
    parts = [node for node in nodes if node.op == "part"]
    degree = polynomial_degree(term, holding(draw))
    is_fixed = all(t.op != "sum" for t in nodes) and all(t.position.op == "num" for t in parts)
    if degree is None or not is_fixed or not context.is_on("moments"):
        return None
    shapes = draw.law.shapes
    total = groups.total_shape(draw, (ONE, vectors.length(shapes)), context)
    powers = powers_in(term)
    is_linear = all(polynomial_degree(base, holding(draw)) == 1 for base, _ in powers)
    is_heavy = len(parts) > MANY_PARTS or comb(len(parts) + degree, len(parts)) > 2000
    if is_linear and is_heavy:
        context.use("moments")
        return _of_linear_forms(powers, draw, total, context)
    context.use(groups.moment_rule(draw))
    shape = {part: entry(shapes, part.position, context) for part in parts}
    return _by_rising_powers(term, shape, total, holding(draw))


def _by_rising_powers(term: Term, shape: dict[Term, Term], total: Term, involved: Test) -> Term:
    """Replace each X^k by rising(a, k) t^k, and then each t^d by 1/rising(total, d)."""

    def is_coefficient(node: Term) -> bool:
        is_monomial = node.op == "mul" or node.op == "pow" and natural_of(node.exponent)
        return not involved(node) and not is_monomial

    shapes = [*shape.values(), *(summands(total) if len(total.args) <= MANY_PARTS + 1 else [total])]
    ring = Ring([term, *shapes], atomic=is_coefficient, spare=1)
    poly, t = ring.quotient(term).top, ring.context.gen(len(ring.atoms))
    for part, a in shape.items():
        by_power, start = coefficients(poly, ring.position[part]), ring.quotient(a).top
        poly = 0 * t
        for k in reversed(range(len(by_power))):
            poly = by_power[k] + times(poly, t * (start + k))
    by_degree = coefficients(poly, len(ring.atoms))
    if total.op == "num" or len(poly) > LONG and len(total.args) <= MANY_PARTS + 1:
        # Over one denominator, by Horner's rule. A long result is kept by degree, unless it is 0.
        start, top = sum((ring.quotient(x).top for x in summands(total)), 0 * t), 0 * t
        for d, part in enumerate(by_degree):
            top = times(top, start + (d - 1)) + part
        if not top:
            return ZERO
        if total.op == "num":
            return ring.term(top / gammas.rising_number(to_flint(total.number), len(by_degree) - 1))
    terms = [(d, ring.term(top)) for d, top in enumerate(by_degree) if top]
    return add(*[top / Term("rising", total, num(d)) for d, top in terms])


def _of_linear_forms(powers: Powers, draw: Term, total: Term, context: Context) -> Term:
    """A Dirichlet vector is a Dirichlet process on its positions, and a linear form an average."""
    forms = [groups.linear_form(base, draw, context) or [] for base, _ in powers]
    segments = groups.segments_of(forms, draw, context)
    shapes = groups.shapes_of(draw, segments)
    weights = [groups.weights_of(form, segments) for form in forms]
    counts = tuple(exponent.whole for _, exponent in powers)
    if len(forms) == 1 and all(number.op == "num" for number in (*shapes, *weights[0])):
        return _by_series(shapes, weights[0], counts[0], total, context)

    def base_moment(block: Block) -> Term:
        spend(30 * len(shapes) * len(block))
        columns = zip(shapes, *weights, strict=True)
        return add(*[mul(a, *map(power, values, block)) for a, *values in columns])

    return joint_moment(counts, base_moment, total, context)


def _by_series(shapes: list[Term], weights: list, n: int, total: Term, context: Context) -> Term:
    """E[(sum c X)^n] = n!/rising(total, n) [t^n] exp(sum_k t^k/k sum_i a_i c_i^k)."""
    bits = max(bits_of(number.number) for number in (*shapes, *weights))
    spend((n * len(shapes) * (1000 + n) + 2 * n**3) * (1 + bits // 16) // 1000)
    values = [to_flint(weight.number) for weight in weights]
    terms, logarithm = [to_flint(shape.number) for shape in shapes], [fmpq(0)]
    for k in range(1, n + 1):
        terms = [term * value for term, value in zip(terms, values, strict=True)]
        logarithm.append(sum(terms, fmpq(0)) / k)
    with working_precision(53, terms=n + 1):
        coefficient = fmpq_series(logarithm, prec=n + 1).exp()[n]
    return mul(factorial(n), from_flint(coefficient)) / Term("rising", total, num(n))


def joint_moment(counts: Block, base_moment: Moment, total: Term, context: Context) -> Term:
    """E prod F(f_i)^(n_i), for F ~ DP(alpha), from alpha(prod f_i^(b_i)) = base_moment(b).

    The urn seats the draws in blocks, and a block of b draws weighs (b - 1)! alpha(their product).
    The recursion chooses the block of one fixed draw, so no partition is ever listed.
    """
    spend(60 * prod((n + 1) * (n + 2) // 2 for n in counts))
    weight = cache(lambda block: factorial(sum(block) - 1) * base_moment(block))
    sums = {(0,) * len(counts): ONE}
    for state in list(product(*[range(n + 1) for n in counts]))[1:]:
        first = next(i for i, n in enumerate(state) if n)
        others = [n - (i == first) for i, n in enumerate(state)]
        terms = []
        for joining in product(*[range(n + 1) for n in others]):
            block = tuple(b + (i == first) for i, b in enumerate(joining))
            left = tuple(n - b for n, b in zip(state, block, strict=True))
            terms.append(mul(prod(map(comb, others, joining)), weight(block), sums[left]))
        sums[state] = add(*terms)
    return sums[counts] / Term("rising", total, num(sum(counts)))
