"""Integrals over intervals and simplices, as means under a uniform or a Gamma law."""

from dpexact.derive.calculus import cases
from dpexact.derive.calculus.draws import as_random, new_draw
from dpexact.derive.calculus.events import is_infinite
from dpexact.derive.context import Context, Evaluator
from dpexact.derive.laws import tails
from dpexact.derive.laws.dirichlet.beta import new_beta
from dpexact.derive.laws.dirichlet.normaliser import normaliser
from dpexact.derive.probability import variables
from dpexact.kernel import atoms, vectors
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import NIL, POS, Split
from dpexact.kernel.normal import linear_in, normal
from dpexact.model.algebra import mul, put
from dpexact.model.errors import Undecided
from dpexact.model.terms import (
    EULER_E,
    HALF,
    INFINITY,
    ONE,
    PI,
    ZERO,
    Term,
    fresh,
    substitute,
    walk,
)


def on_simplex(run: Evaluator, term: Term) -> Term:
    body, point = term.args
    draw = variables.whole_draw(run, point)
    shapes = draw.law.shapes
    size = vectors.length(shapes)
    demand(size, POS, run.context, "a simplex has no coordinates")
    # The coordinates are held fixed while the body is derived, for it may hold expectations.
    try:
        function = run(substitute(body, {point: Term("given", point)}))
    except Split as split:
        raise cases.unsettled(split) if _holds(split.term, draw) else split from None
    function = as_random(function, draw.names)
    draws = [t for t in walk(function) if t.op == "draw" and t.name is draw.name]
    if any(t.op == "E" and _holds(t, draw) for t in walk(function)):
        raise Undecided("an expectation with no closed form is integrated")
    mean = run.context.integrate(put(function, dict.fromkeys(draws, draw)), draw)
    stretch = size**HALF if term.op == "surface" else ONE
    return mul(stretch, normaliser(shapes, run.context), mean)


def _holds(term: Term, draw: Term) -> bool:
    return any(t.op == "draw" and t.name is draw.name for t in walk(term))


def on_interval(run: Evaluator, term: Term) -> Term:
    run.context.use("euler_integrals")
    body, variable, low, high = term.args
    if is_infinite(low) > 0 or is_infinite(high) < 0:
        raise Undecided("an integral runs backwards from infinity")
    if is_infinite(low):
        middle = ZERO if is_infinite(high) else high
        mirrored = substitute(body, {variable: Term("neg", variable)})
        left = run(Term("integral", mirrored, variable, Term("neg", middle), INFINITY))
        return left + (
            run(Term("integral", body, variable, ZERO, high)) if middle is not high else 0
        )
    return _between(run, term, run(low), high if is_infinite(high) else run(high))


def _between(run: Evaluator, term: Term, low: Term, high: Term) -> Term:
    context, x = run.context, fresh("x")
    if high is not INFINITY and not context.decide(high - low, POS):
        return ZERO if context.decide(high - low, NIL) else -_between(run, term, high, low)
    ends = [x - low] + ([] if high is INFINITY else [high - x])
    inner = context.with_facts(
        (*context.facts, *[(normal(end, context), POS) for end in ends]), context.known
    )
    try:
        function = run.within(inner)(substitute(term.body, {term.variable: x}))
    except Split as split:
        if x not in split.term.free:
            raise
        cut = _root(split, x, low, high, context)
        return _between(run, term, low, cut) + _between(run, term, cut, high)
    if any(t.op in ("E", "draw", "given") and x in t.free for t in walk(function)):
        raise Undecided("a variable of integration is a parameter of a random variable")
    if high is INFINITY:
        return _to_infinity(normal(function, inner), x, low, context)
    t, width = new_beta("t", ONE, ONE), high - low
    try:
        return width * _mean(function, x, low + width * t, t.draw, context)
    except Undecided:
        if not (context.at_most(ZERO, low) and context.at_most(high, ONE)):
            raise
    # A part of Euler's integral is an incomplete Beta function.
    inside = [atoms.indicator(gap, POS, context) for gap in (t - low, high - t)]
    return context.integrate(mul(put(normal(function, inner), {x: t}), *inside), t.draw)


def _root(split: Split, x: Term, low: Term, high: Term, context: Context) -> Term:
    """The point inside the interval at which a linear condition changes."""
    line = linear_in(split.term, x, context)
    if line is not None and not context.decide(line.slope, NIL):
        cut = normal(line.root, context)
        if context.decide(cut - low, POS) and (high is INFINITY or context.decide(high - cut, POS)):
            return cut
    raise cases.unsettled(split)


def _mean(function: Term, x: Term, value: Term, draw: Term, context: Context) -> Term:
    function = context.settle(put(function, {x: value}))
    if not tails.has_all_moments(function):
        function = normal(function, context)
    return context.integrate(function, draw)


def _to_infinity(function: Term, x: Term, low: Term, context: Context) -> Term:
    """With an exponential factor it is a Gamma integral; else x = low + t/(1 - t) gives a Beta."""
    exponents = [t.exponent for t in walk(function) if t.op == "pow" and x in t.exponent.free]
    if any(linear_in(exponent, x, context) is None for exponent in exponents):  # a Gaussian
        unit = new_draw("z", "Normal", ZERO, ONE)
        weighed = mul(function, (2 * PI) ** HALF, EULER_E ** (HALF * x**2))
        return _mean(weighed * atoms.indicator(unit - low, POS, context), x, unit, unit, context)
    if exponents:
        unit = new_draw("t", "Gamma", ONE, ONE)
        weighed = function * EULER_E ** (x - low)
        return _mean(weighed, x, low + unit, unit, context)
    t = new_beta("t", ONE, ONE)
    weighed = function * (1 + (x - low)) ** 2
    return _mean(weighed, x, low + t / (1 - t), t.draw, context)
