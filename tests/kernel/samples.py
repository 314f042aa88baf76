"""Random terms, and random points that favour the edges of each domain."""

from collections import defaultdict
from fractions import Fraction as F

from dpexact.model.algebra import add, gamma, mul, neg, power, sub
from dpexact.model.terms import EULER_E, ZERO, Term, num, sym

a = sym("a", low=0, low_open=True)
b = sym("b", low=0)
p = sym("p", low=0, high=1)
x = sym("x")
y = sym("y", high=0)
n = sym("n", "integer", low=0)
k = sym("k", "integer", low=1)
z = sym("z", "integer")
c = sym("c", low=0, low_open=True, family=True)
d = sym("d", low=-1, high=1, family=True)

VALUES = {
    a: [1, 2, F(1, 2), F(1, 7), F(9, 2)],
    b: [0, 0, 1, 3, F(1, 2), F(5, 3)],
    p: [0, 1, F(1, 2), F(1, 9), F(4, 5)],
    x: [0, 1, -1, -2, F(1, 2), F(-1, 3), F(-7, 2), 3],
    y: [0, -1, -2, F(-1, 2), F(-8, 3)],
    n: [0, 0, 1, 2, 3, 5],
    k: [1, 1, 2, 3, 4],
    z: [-3, -2, -1, 0, 1, 2],
    c: [1, 2, F(1, 2), F(7, 3)],
    d: [-1, 0, 1, F(1, 2), F(-2, 3)],
}
CONSTANTS = [1, 1, 2, -1, -1, -2, 3, F(1, 2), F(-1, 2), F(3, 2)]


def random_point(random):
    def draw(symbol):
        return F(random.choice(VALUES[symbol]))

    def family(symbol):
        return defaultdict(lambda: draw(symbol)).__getitem__

    return {s: family(s) if s.args[0].family else draw(s) for s in VALUES}


class Terms:
    """Terms over a few symbols, whose atoms are of the given kinds."""

    def __init__(self, random, kinds, indices=(), symbols=None):
        self.random, self.kinds, self.indices = random, kinds, indices
        self.symbols = symbols or random.sample([a, b, p, x, y], 2) + random.sample([n, k, z], 2)

    def whole(self):
        integers = [*self.symbols[2:], *self.indices, *self.indices, ZERO]
        return add(self.random.choice(integers), self.random.choice([0, 0, 0, 1, 1, -1, 2]))

    def leaf(self):
        if self.indices and self.random.random() < 0.5:
            return Term("member", self.random.choice([c, d]), self.whole())
        return self.random.choice([*self.symbols, *self.indices, self.constant()])

    def constant(self):
        return num(self.random.choice(CONSTANTS))

    def linear(self):
        slope = self.random.choice([1, 1, 1, -1, 2])
        return add(
            mul(slope, self.leaf()), self.random.choice([ZERO, self.constant(), self.leaf()])
        )

    def term(self, depth):
        if not depth:
            return self.random.choice([self.leaf, self.linear])()
        kind = self.random.choice(["add", "mul", *self.kinds])
        return getattr(self, "_" + kind)(depth - 1)

    def _add(self, depth):
        return add(self.term(depth), mul(self.constant(), self.term(depth)))

    def _mul(self, depth):
        return mul(self.term(depth), self.term(depth))

    def _whole_power(self, depth):
        return Term("pow", self.term(depth), num(self.random.choice([-2, -1, -1, 2, 3])))

    def _power(self, depth):
        exponents = [self.constant(), self.whole(), neg(self.whole()), self.linear()]
        return power(self.term(depth), self.random.choice(exponents))

    def _exp(self, depth):
        return power(EULER_E, self.term(depth))

    def _log(self, depth):
        return Term("log", self.term(depth))

    def _abs(self, depth):
        return Term("abs", self.term(depth))

    def _indicator(self, depth):
        relation = self.random.choice(["=", "!=", "<", "<=", ">", ">="])
        return Term("indicator", Term("rel", relation, self.term(depth), ZERO))

    def _gamma(self, _):
        return gamma(add(self.linear(), self.random.randint(-2, 3)))

    def _polygamma(self, _):
        at = add(self.linear(), self.random.randint(-2, 3))
        return Term("polygamma", num(self.random.randint(0, 2)), at)

    def _rising(self, _):
        return Term("rising", self.linear(), self.whole())

    def _betainc(self, _):
        shapes = [
            add(self.random.choice([a, k, 0]), self.random.choice([1, 2, F(3, 2)])) for _ in "ab"
        ]
        return Term("betainc", self.random.choice([p, sub(1, p), num(F(1, 2))]), *shapes)

    def _gammainc(self, _):
        return Term("gammainc", add(self.random.choice([a, n, 0]), self.random.randint(1, 3)), b)

    def _range(self, depth):
        index = sym(f"j{len(self.indices)}", "integer")
        body = Terms(self.random, self.kinds, (*self.indices, index), self.symbols).term(depth)
        low = self.random.choice([num(1), num(1), ZERO, num(2), self.whole()])
        return Term(self.random.choice(["sum", "prod"]), body, index, low, self.whole())
