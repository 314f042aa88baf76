"""Expectations, by summing over every run of the model, and outcomes, by making one run."""

from fractions import Fraction
from math import factorial

from soundness import scalars
from soundness.algebra import add, div, is_random, mul, power, sub
from soundness.formulas import fixed, listed, partwise
from soundness.scalars import Undefined, Unknown, real
from soundness.world import CONTINUOUS, World, as_vector, is_first_part, outcomes

from dpexact.model.terms import EVENTS, Name, Term, fresh, num, substitute, walk

MOST_RUNS = 1500
NUDGE = Fraction(1, 10**12)


def bare(term):
    return bare(term.args[0]) if term.op in ("named", "within") else term


def variable(law):
    return Term("draw", Name("twin"), law)


def law_name(draw):
    law = bare(draw.args[1])
    return law.args[0] if law.op == "law" else "measure"


class Model(World):
    def basic_sets(self, *terms):
        nodes = [node for term in terms for node in walk(term)]
        places = [node.args[1] for node in nodes if node.op == "mass"]
        sets = []
        for place in places:
            self.in_set(place, sets.append)
        if any(s.names or not s.free <= self.point.keys() for s in sets):
            raise Unknown("a set that varies")
        return list(dict.fromkeys(sets))

    def _E(self, body, *conditions):
        if bare(body).op == "sum" and bare(body).args[3].op == "oo":  # the terms keep one sign
            inner, *limits = bare(body).args
            return self._sum(Term("E", inner, *conditions), *limits)
        pins, seats, events = self._observed(conditions)
        sets, tops, bottoms, trail = self.basic_sets(body, *conditions), [], [], []
        for _ in range(MOST_RUNS):
            run = Model(self.point, self.rough, sets, trail, pins)
            for key, x in seats:
                run.seat(key, x)
            if all(run.meets(event, value) for event, value in events):
                value = run.value(body)
                tops.append(partwise(lambda x, r=run: r.gammas.mean(mul(r.weight, x)), value))
                bottoms.append(run.gammas.mean(run.weight) if events else 0)
            trail = run.next_trail()
            if trail is None:
                if not tops:
                    raise Undefined("a condition that cannot happen")
                return partwise(div, partwise(add, *tops), add(*bottoms) if events else 1)
        raise Unknown("too many runs")

    def next_trail(self):
        while self.choices and self.choices[-1][0] + 1 == self.choices[-1][1]:
            self.choices.pop()
        taken = [choice for choice, _ in self.choices]
        return [*taken[:-1], taken[-1] + 1] if taken else None

    def meets(self, term, value):
        if value is None:
            return self.value(term)
        found = self.itself(term)
        if any(map(is_random, listed(found) + listed(value))):
            raise Unknown("a condition of probability 0")
        return found == value

    def items(self, term):
        term = bare(term)
        if term.op == "vec":
            return [item for arg in term.args for item in self.items(arg)]
        if term.op == "each":
            body, index, *ends = term.args
            return [substitute(body, {index: num(j)}) for j in self.indices(*ends)]
        return [term]

    def _equations(self, condition):
        """A condition as (term, value) pairs; the value is None for any other event."""
        condition = bare(condition)
        if condition.op == "and":
            return [pair for event in condition.args for pair in self._equations(event)]
        if condition.op not in EVENTS:
            return [(item, self.itself(item)) for item in self.items(condition)]
        if condition.args[0] == "=" and not condition.args[2].names:
            items, value = self.items(condition.args[1]), self.value(condition.args[2])
            values = [value] if len(items) == 1 and type(value) is not list else value
            if len(items) == len(values):
                return list(zip(items, values, strict=True))
        return [(condition, None)]

    def position(self, term):
        """Which part of its draw a variable is; 0 is the whole."""
        return self.value(term.args[1]) if term.op == "part" else int(is_first_part(term.args[1]))

    def _observed(self, conditions):
        """Continuous variables and draws are held at their values; the rest are events."""
        pins, seats, events = {}, [], []
        for term, value in [pair for each in conditions for pair in self._equations(each)]:
            inner = bare(term)
            draw = bare(inner.args[0]) if inner.op == "part" else inner
            if value is None or draw.op != "draw" or law_name(draw) not in (*CONTINUOUS, "measure"):
                events.append((term, value))
                continue
            law, held = as_vector(bare(draw.args[1])), pins.setdefault(self.key(draw), {})
            position = self.position(inner)
            if position in held:
                if held[position] != value:
                    raise Undefined("two values of one variable")
                continue
            held[position] = value
            if (law.args[1] if law.op == "draw" else law).names:
                raise Unknown("a given variable with a random law")
            if not self.possible(law, held):
                raise Undefined("a condition that cannot happen")
            if law.op == "draw":
                seats.append((self.key(law), value))
        return pins, seats, events

    def possible(self, law, pins):
        """Whether these values are in the support. On its boundary the oracle does not say."""
        if any(is_random(x) for value in pins.values() for x in listed(value)):
            return True
        if law.op == "law" and law.args[0] in ("Dirichlet", "Multinomial"):
            parts = dict(enumerate(pins[0], 1)) if 0 in pins else pins
            return self._possible_parts(law.args[0], self.parameters(law), parts)
        return any(self._reaches(*piece, pins[0]) for piece, size in self.components(law) if size)

    def _possible_parts(self, name, given, parts):
        if name == "Multinomial":
            return any(
                p and parts.items() <= set(enumerate(c, 1)) for c, p in outcomes(name, given)
            )
        rest, free = (
            sub(1, add(*parts.values())),
            add(*[given[i - 1] for i in parts]) != add(*given),
        )
        pairs = [(rest, free), *[(x, given[i - 1]) for i, x in parts.items()]]
        if any(x < 0 or (x and not shape) for x, shape in pairs):
            return False
        return all(x or not shape for x, shape in pairs) or _boundary()

    def _reaches(self, kind, what, x):
        if kind == "point":
            return what == x
        if kind == "process":
            return self.possible(what[1].args[-1], {0: x})
        name, given = what
        if name == "Beta":
            return self._possible_parts("Dirichlet", given, {1: x})
        if name not in CONTINUOUS:
            return any(chance and value == x for value, chance in outcomes(name, given))
        low, high = {"Uniform": given, "Gamma": (0, 1e300), "Normal": (-1e300, 1e300)}[name]
        return _boundary() if x in (low, high) else fixed(low) < x < fixed(high)

    def _P(self, event, *conditions):
        return self._E(Term("indicator", event), *conditions)

    def _Cov(self, x, y, *conditions):
        means = [self._E(term, *conditions) for term in (x, y)]
        return sub(self._E(Term("mul", x, y), *conditions), mul(*means))

    def _Var(self, x, *conditions):
        return self._Cov(x, x, *conditions)

    def _density(self, x, t, *conditions):
        self.rough.append("density")
        step, chances = Fraction(1, 10**25), []
        for shift in (-step, 0, step):
            chances.append(self._P(Term("rel", "<", x, Term("add", t, num(shift))), *conditions))
        left, right = (real(fixed(sub(chances[i + 1], chances[i]))) / real(step) for i in (0, 1))
        if abs(left - right) > 1e-15 or (left == 0) != (right == 0):
            raise Unknown("a density at an edge")
        return right

    def _integral(self, body, x, low, high):
        """An integral as a mean: over a uniform variable, or an exponential one for a half line."""
        if body.names or low.names or high.names or not scalars.exact(self.value(low)):
            raise Unknown("a random or two-sided integral")
        if high.op == "oo":
            step = variable(Term("law", "Gamma", num(1), num(1)))
            weight = Term("exp", step)
        else:
            weight = Term("add", high, Term("neg", low))
            step = Term("mul", weight, variable(Term("law", "Beta", num(1), num(1))))
            if self.sign(fixed(self.value(weight))) <= 0:
                raise Unknown("an empty or reversed integral")
        return self._E(Term("mul", weight, substitute(body, {x: Term("add", low, step)})))

    def _simplex(self, body, draw):
        return div(self._E(body), factorial(len(self.parameters(draw.args[1])) - 1))

    def _surface(self, body, draw):
        parts = len(self.parameters(draw.args[1]))
        return mul(power(parts, Fraction(1, 2)), self._simplex(body, draw))

    def _against(self, body, y, measure):
        whole = Term("against", body, y, measure)
        if not whole.names and not any(is_random(self.point[s]) for s in whole.free):
            return self._E(Term("replica", body, y, measure))
        return self._replica(body, y, measure)

    def _replica(self, body, y, measure):
        x, size = self.replica(measure)
        return mul(size, self.bound(y, x, body))

    def _mean(self, measure):
        y = fresh("y")
        return self._against(y, y, measure)


def _boundary():
    raise Unknown("a value on the boundary of a support")


class Outcome(Model):
    """A run in which every variable is a number, in general position.

    Continuous values in `pins` are nudged, so that what holds there has positive probability.
    """

    def __init__(self, point, rough, terms, random, given):
        super().__init__(point, rough)
        self.sets, self.random = self.basic_sets(*terms), random
        for term, value in given.items():
            draw = bare(term.args[0]) if term.op == "part" else term
            if draw.op == "draw":  # the masses of a process are left to chance
                self.pins.setdefault(self.key(draw), {})[self.position(term)] = self.value(value)

    def choose(self, options):
        return self.random.choice([value for value, chance in options if chance])

    def gamma(self, shape):
        return Fraction(self.random.randrange(1, 10**6), 100_003) ** self.random.choice((1, 1, 3))

    def normal(self):
        return Fraction(self.random.randrange(-(10**6), 10**6), 100_003)

    def pinned(self, law, pins):
        law = bare(law)
        try:
            if not self.possible(law, pins):
                raise Impossible
        except Unknown:
            pass  # the nudge moves it off the boundary
        if law.op != "law" or law.args[0] not in CONTINUOUS:
            return pins[0] if 0 in pins else self._counts(law, pins)
        held, free = super().pinned(law, pins), self.sample(law)
        return partwise(lambda x, y: add(mul(1 - NUDGE, x), mul(NUDGE, y)), held, free)

    def _counts(self, law, pins):
        options = outcomes("Multinomial", self.parameters(law))
        return self.choose([(c, p) for c, p in options if pins.items() <= set(enumerate(c, 1))])

    def replica(self, measure):
        raise Unknown("a random mean on an outcome")


class Impossible(Exception):
    """A given outcome is outside the support."""
