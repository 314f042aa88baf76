"""Put numbers for the parameters, and spell out vectors and finite sums.

A ground vector is a tuple of terms. Events become numbers, 0 or 1; `P` becomes `E`, `Var`
becomes `Cov`, and every integral becomes `against`. Infinite sums and products stay, and
`Grounder.at` spells their terms on demand. These operators are new:

    times(x, y)            a product that stays unflattened, so that long ones share their halves
    nonnegative(x)         the event x >= 0, with no care for the last digits of x
    onward(draw)           in a condition: this member of a family and all later ones
    law("Node", k)         the variable t of an integral over (0, 1); part(t, 2) is 1 - t, and
                           part(t, 3, k) is (1 - t)^(k-1) over the density with which t is drawn
"""

from collections.abc import Callable, Sequence
from typing import Any

from dpexact.model.algebra import add, build, div, int_of, mul, power, sub, vector
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import (
    CONDITIONS_FROM,
    HALF,
    INFINITY,
    ONE,
    ZERO,
    Term,
    fresh,
    num,
    substitute,
    walk,
)
from dpexact.model.work import spend
from dpexact.simulate.conditions import parts_of, vector_law

MAX_TERMS = 300_000
Ground = Term | tuple[Term, ...]
_MINUS_INFINITY = mul(-1, INFINITY)
_PART_BY_PART = frozenset({"add", "mul", "neg", "div", "pow"})


class Grounder:
    """`lookup` gives the value of a parameter, or of a family's member at a numeric index.

    `integer` evaluates an index or a bound that arithmetic alone does not reduce to a number.
    """

    def __init__(self, lookup: Callable[[Term], Term], integer: Callable[[Term], int]) -> None:
        self._lookup, self._integer = lookup, integer
        self._done: dict[Term, Ground] = {}
        self._instances: dict[tuple[Term, Term, int], Ground] = {}

    def __call__(self, term: Term) -> Ground:
        if term not in self._done:
            if len(self._done) > MAX_TERMS:
                raise Undecided("it has too many terms")
            spend(12)
            self._done[term] = getattr(self, f"_{term.op}", self._node)(term)
        return self._done[term]

    def one(self, term: Term) -> Term:
        found = self(term)
        return vector(found) if isinstance(found, tuple) else found

    def parts(self, term: Term) -> tuple[Term, ...]:
        return _spliced([self(term)])

    def at(self, binder: Term, index: int) -> Any:
        """The ground body of a binder at one value of its variable."""
        body, variable = binder.args[:2]
        if (body, variable, index) not in self._instances:
            self._instances[body, variable, index] = self(substitute(body, {variable: num(index)}))
        return self._instances[body, variable, index]

    def _index(self, term: Term) -> int:
        term = self.one(term)
        if term.names or term.free:
            raise Undecided("an index or a size is not a fixed number")
        value = int_of(term)
        return self._integer(term) if value is None else value

    def _node(self, term: Term) -> Ground:
        if term.op in CONDITIONS_FROM:
            return self._moment(term)
        args = [self(arg) if type(arg) is Term else arg for arg in term.args]
        if term.op in _PART_BY_PART:
            return _part_by_part(lambda *row: build(term.op, *row), args)
        return Term(term.op, *[vector(arg) if type(arg) is tuple else arg for arg in args])

    def _sym(self, term: Term) -> Ground:
        return self(self._lookup(term))

    def _bound(self, name: str, *kind: Any, **domain: Any) -> Term:
        """A variable of integration, which stays a symbol."""
        variable = fresh(name, *kind, **domain)
        self._done[variable] = variable
        return variable

    def _member(self, term: Term) -> Ground:
        family, index = term.args
        return self(self._lookup(Term("member", family, num(self._index(index)))))

    def _named(self, term: Term) -> Ground:
        return self(term.args[0])

    def _cases(self, term: Term) -> Ground:
        value, event, *others = term.args
        if not (test := self.one(event)).names and not test.free:
            if self._integer(test):
                return self(value)
            if not others:
                raise Undefined("none of its cases holds")
            return self(Term("cases", *others))
        return self._node(term)

    def _within(self, term: Term) -> Ground:
        value, index, low, high = term.args
        at = self._index(index)
        if at < self._index(low) or (high is not INFINITY and at > self._index(high)):
            raise Undefined(f"the index {at} is out of range")
        return self(value)

    def _draw(self, term: Term) -> Ground:
        name, source, *indices = term.args
        draw = Term("draw", name, self.one(source), *[num(self._index(index)) for index in indices])
        if vector_law(draw):
            return tuple(Term("part", draw, num(i + 1)) for i in range(parts_of(draw)))
        return draw

    def _part(self, term: Term) -> Ground:
        if term.args[0].op == "sym":
            return term
        whole, position = self(term.args[0]), self._index(term.args[1])
        parts = whole if isinstance(whole, tuple) else (whole,)
        if not 1 <= position <= len(parts):
            raise Undefined(f"a vector has no part {position}")
        return parts[position - 1]

    def _vec(self, term: Term) -> Ground:
        return _spliced([self(item) for item in term.args])

    def _run(self, binder: Term) -> list[Ground]:
        low, high = map(self._index, binder.args[2:])
        if high - low > MAX_TERMS // 10:
            raise Undecided("it has too many terms")
        return [self.at(binder, index) for index in range(low, high + 1)]

    def _each(self, term: Term) -> Ground:
        if term.args[3] is INFINITY:
            return (Term("onward", *self.parts(self.at(term, self._index(term.args[2])))),)
        return _spliced(self._run(term))

    def _sum(self, term: Term) -> Ground:
        body, variable, low, high = term.args
        if self.one(high) is not INFINITY:
            combine = add if term.op == "sum" else _long_product
            return _part_by_part(combine, self._run(term))
        if term.op == "sum" and body.op == "E" and len(body.args) == 1:
            return self(Term("E", Term("sum", body.args[0], variable, low, high)))
        return Term(term.op, body, variable, num(self._index(low)), INFINITY)

    _prod = _sum

    def _rel(self, term: Term) -> Term:
        sign, left, right = term.args
        pairs = _part_by_part(lambda x, y: Term("rel", sign, x, y), [self(left), self(right)])
        if not isinstance(pairs, tuple):
            return pairs
        if sign == "!=":
            return Term("rel", ">", add(*pairs), num(0))
        return Term("and", *pairs)

    def _moment(self, term: Term) -> Ground:
        start = CONDITIONS_FROM[term.op]
        conditions = _spliced([self(condition) for condition in term.args[start:]])
        if term.op == "density":
            return Term("density", *map(self.one, term.args[:2]), *conditions)
        op = "Cov" if term.op in ("Var", "Cov") else "E"
        operands = [self(arg) for arg in term.args[:start]] * (2 if term.op == "Var" else 1)
        return _part_by_part(lambda *row: Term(op, *row, *conditions), operands)

    def _limit(self, term: Term) -> Term:
        raise Undecided("draws cannot show a limit")

    def _mass(self, term: Term) -> Term:
        measure, region = map(self.one, term.args)
        return _applied(lambda inner: Term("mass", inner, region), measure)

    def _mean(self, term: Term) -> Term:
        point = self._bound("y", "point")
        return self.one(Term("against", point, point, term.args[0]))

    def _against(self, term: Term) -> Term:
        body, variable, measure = term.args
        point = self._bound("y", "point")
        body = self.one(substitute(body, {variable: point}))
        return _applied(lambda inner: Term("against", body, point, inner), self.one(measure))

    def _integral(self, term: Term) -> Term:
        body, variable, low, high = term.args
        t = self._bound("t", low=0, high=1)
        x, slope = _onto(t, self.one(low), self.one(high))
        return _over_node(mul(self.one(substitute(body, {variable: x})), slope), t, 1)

    def _simplex(self, term: Term) -> Term:
        """With x_i = t_i prod_{l<i} (1 - t_l), the Jacobian is prod (1 - t_i)^(m-i-1)."""
        body, draw = term.args
        size = len(self.parts(draw.args[1].args[1]))
        if not size:
            raise Undefined("the simplex has no parts")
        nodes = [self._bound("t", low=0, high=1) for _ in range(size - 1)]
        rests = [Term("part", t, num(2)) for t in nodes]
        self._done[draw] = tuple(mul(t, *rests[:i]) for i, t in enumerate([*nodes, ONE]))
        value = self.one(substitute(body, {draw: vector(self.parts(draw))}))
        for k, t in enumerate(reversed(nodes), 1):
            value = _over_node(value, t, k)
        return mul(value, power(size, HALF)) if term.op == "surface" else value

    _surface = _simplex


def _spliced(items: Sequence[Ground]) -> tuple[Term, ...]:
    spend(sum(len(item) for item in items if isinstance(item, tuple)) / 10)
    return tuple(part for item in items for part in (item if isinstance(item, tuple) else (item,)))


def _part_by_part(combine: Callable[..., Term], operands: Sequence[Ground]) -> Ground:
    sizes = {len(operand) for operand in operands if isinstance(operand, tuple)}
    if not sizes:
        return combine(*operands)
    if len(sizes) > 1:
        raise Undefined("two vectors differ in size")
    rows = range(sizes.pop())
    return tuple(combine(*[x[i] if isinstance(x, tuple) else x for x in operands]) for i in rows)


def _long_product(*items: Term) -> Term:
    if len(items) <= 2 or not any(item.names for item in items):
        return mul(*items)
    half = 1 << (len(items) - 1).bit_length() - 1
    return Term("times", _long_product(*items[:half]), _long_product(*items[half:]))


def _applied(functional: Callable[[Term], Term], measure: Term) -> Term:
    """A linear functional of a measure, taken inside any expectations among its summands."""
    if measure.op == "E":
        return Term("E", _applied(functional, measure.args[0]), *measure.args[1:])
    if measure.op in ("add", "mul") and any(node.op == "E" for node in walk(measure)):
        parts = [_applied(functional, x) if sort_of(x) == "measure" else x for x in measure.args]
        return build(measure.op, *parts)
    return functional(measure)


def _onto(t: Term, low: Term, high: Term) -> tuple[Term, Term]:
    """A map from (0, 1) onto (low, high), and its derivative."""
    if low is INFINITY or high is _MINUS_INFINITY:
        if low is high:
            return ZERO, ZERO
        x, slope = _onto(t, high, low)
        return x, mul(-1, slope)
    rest = Term("part", t, num(2))
    if low is _MINUS_INFINITY and high is INFINITY:
        return sub(div(1, rest), div(1, t)), add(power(rest, -2), power(t, -2))
    if high is INFINITY:
        return add(low, div(t, rest)), power(rest, -2)
    if low is _MINUS_INFINITY:
        return sub(high, div(t, rest)), power(rest, -2)
    return add(low, mul(sub(high, low), t)), sub(high, low)


def _over_node(body: Term, t: Term, k: int) -> Term:
    weight = Term("part", t, num(3), num(k))
    return Term("against", mul(body, weight), t, Term("law", "Node", num(k)))
