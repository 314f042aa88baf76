"""Is a statement true at a point of its domain? Only the parser and the terms are the engine's."""

from contextlib import suppress
from fractions import Fraction
from itertools import combinations_with_replacement, product

from soundness.algebra import mul, sub
from soundness.expectations import Impossible, Model, Outcome, bare, variable
from soundness.formulas import SIGNS, allows, fixed, listed, partwise
from soundness.monte_carlo import simulated_sign
from soundness.scalars import Divergent, Undefined, Unknown, exact, real
from soundness.world import is_measure

from dpexact.model.terms import Term, num

F = Fraction
REALS = [F(n) for n in (-2, -1, 0, 1, 1, 2, 3, 5)]
REALS += [F(-1, 2), F(1, 2), F(1, 2), F(1, 3), F(3, 4), F(3, 2), F(7, 3), F(1, 50), F(37, 2)]
INTEGERS = [-3, -2, -1, 0, 0, 1, 1, 2, 2, 3, 4, 5]
OUTCOMES = 3


def interval(low, high):
    return Term("interval", num(low), num(high), False, True)


def points(*values):
    return Term("points", *map(num, values))


def _number(x):
    if not exact(x):
        raise Unknown("an irrational parameter of a random law")
    return num(x)


def mixture(*weighted):
    return Term("add", *[Term("mul", _number(weight), measure) for weight, measure in weighted])


UNIFORM = Term("law", "Uniform", num(0), num(1))
LOW, MIDDLE, HIGH = (Term("delta", num(x)) for x in (F(1, 4), F(1, 2), 1))
NONATOMIC = [UNIFORM, Term("law", "Beta", num(2), num(1))]
MEASURES = [MIDDLE, UNIFORM, mixture((F(1, 3), MIDDLE), (F(2, 3), UNIFORM))]
MEASURES += [mixture((F(1, 6), LOW), (F(1, 3), MIDDLE), (F(1, 2), HIGH))] * 2
SETS = [interval(0, 1), interval(2, 3), interval(0, F(1, 2)), interval(F(1, 3), 1)]
SETS += [interval(F(1, 5), F(3, 4)), interval(0, F(1, 3)), points(F(1, 2))]
PROBES = [interval(-9, F(1, 3)), interval(-9, F(2, 3)), interval(-9, 1), interval(1, 2)]


def symbols(step):
    found = {symbol for term in (step.term, *step.assumptions) for symbol in term.free}
    return sorted(found, key=lambda symbol: symbol.args[0].name)


def _candidates(symbol):
    if symbol.kind in ("measure", "nonatomic", "set"):
        return {"measure": MEASURES, "nonatomic": NONATOMIC, "set": SETS}[symbol.kind]
    pool = INTEGERS if symbol.kind == "integer" else REALS
    ends = [end for end in (symbol.low, symbol.high) if end is not None]
    return [x for x in pool + ends * 2 if allows(symbol, x)]


def _family(random, family, given):
    """A member that is given at a symbolic index, as in a[j] = 1, stands for all the others."""
    value = Model({}, []).value
    members = [(k.args[1], value(x)) for k, x in given.items() if k.args[0] is family]
    known = {value(index): x for index, x in members if not index.free}
    pool = [x for index, x in members if index.free] or _candidates(family.args[0])
    return lambda index: known.setdefault(index, random.choice(pool))


def draw_point(step, random, given=None, simple=0):
    """A point that keeps the given values. Each other is 0 or 1 with at least chance `simple`."""
    given, point = given or {}, {}
    numbers = Model({}, [])
    for term in symbols(step):
        symbol = term.args[0]
        if symbol.family:
            point[term] = _family(random, term, given)
        elif term not in given:
            pool = _candidates(symbol)
            plain = [x for x in pool if x in (0, 1)]
            point[term] = random.choice(plain if plain and random.random() < simple else pool)
        elif symbol.kind in ("real", "integer"):
            point[term] = numbers.value(given[term])
        else:
            point[term] = given[term]
    return point


def in_domain(step, point):
    numbers = [(s.args[0], x) for s, x in point.items() if exact(x)]
    world = Outcome(point, [], step.assumptions, None, {})
    try:
        return all(allows(*pair) for pair in numbers) and all(map(world.value, step.assumptions))
    except Undefined:
        return False


def domain_points(step, random, count):
    count = min(count, 8 ** len(symbols(step)))
    drawn = (draw_point(step, random, simple=(1, 0, 0.5, 0.5)[i % 4]) for i in range(10 * count))
    inside = (point for point in drawn if in_domain(step, point))
    return (point for point, _ in zip(inside, range(count), strict=False))


def gap_sign(left, right, rough):
    """The sign of left - right, or None where they agree only as far as floats can tell."""
    gap = fixed(sub(left, right))
    if exact(left) and exact(right):
        return (gap > 0) - (gap < 0)
    size = max(abs(real(left)), abs(real(right)))
    noise = 1e-10 * (1 + size) if rough else 1e-50 * (1e-10 + size)
    return None if abs(real(gap)) <= noise else (gap > 0) - (gap < 0)


def _law(name, parameters):
    return Term("law", name, Term("vec", *map(_number, parameters)))


class Judge:
    """Judges statements at one point, on one outcome. Laws are compared by their low moments."""

    def __init__(self, world, order=2):
        self.world, self.order = world, order

    def holds(self, statement):
        try:
            return getattr(self, f"_{statement.op}")(*statement.args)
        except Undefined:
            return False

    def _chain(self, *links):
        return all(self._rel(*link.args) for link in links)

    def _rel(self, sign, left, right):
        if is_measure(left):
            left, right = (Term("vec", *self._numbers(side)) for side in (left, right))
        values = self.world.value(left), self.world.value(right)
        signs = listed(partwise(lambda x, y: gap_sign(x, y, self.world.rough), *values))
        if sign in ("=", "!="):
            return (not any(signs)) == (sign == "=")
        if signs[0] is None and self.world.rough:
            raise Unknown("an inequality within the error of a series")
        return (signs[0] or 0) in SIGNS[sign]

    def _numbers(self, term):
        if is_measure(term):
            return [Term("mass", term, probe) for probe in PROBES]
        size = self.world.value(Term("E", Term("mul", num(0), term)))
        if type(size) is not list:
            return [term]
        return [Term("part", term, num(i + 1)) for i in range(len(size))]

    def _moment(self, factors, conditions=()):
        try:
            return self.world.value(Term("E", Term("mul", *factors), *conditions))
        except Divergent:
            return None

    def _follows(self, x, law, *conditions):
        return self._same_law(x, variable(self._frozen(law) if law.names else law), *conditions)

    def _frozen(self, law):
        """A random law as it is on this outcome."""
        if law.op != "law":
            raise Unknown("a random measure as a law")
        if law.args[0] != "DP":
            return _law(law.args[0], self.world.parameters(law))
        pieces = self.world.base(law)
        if any(kind == "process" for (kind, _), _ in pieces):
            raise Unknown("a random measure as a base")
        made = {"point": lambda x: Term("delta", _number(x)), "law": lambda what: _law(*what)}
        return Term(
            "law", "DP", mixture(*[(size, made[kind](what)) for (kind, what), size in pieces])
        )

    def _same_law(self, x, y, *conditions):
        sides = [self._numbers(bare(side)) for side in (x, y)]
        if len(sides[0]) != len(sides[1]):
            return False
        for order in range(1, self.order + 1 + (len(sides[0]) == 1)):
            for chosen in combinations_with_replacement(range(len(sides[0])), order):
                left, right = (self._moment([s[i] for i in chosen], conditions) for s in sides)
                if (left is None) != (right is None):
                    return False
                if left is not None and gap_sign(left, right, self.world.rough):
                    return False
        return True

    def _independent(self, *items):
        choices = [
            [[x] * n for x in self._numbers(item) for n in range(1, self.order + 1)] + [[]]
            for item in items
        ]
        for groups in product(*choices):
            if sum(map(bool, groups)) > 1:
                means = [self._moment(group) for group in groups]
                joint = self._moment([x for group in groups for x in group])
                if None in means:
                    raise Unknown("independence without moments")
                if joint is None or gap_sign(joint, mul(*means), self.world.rough):
                    return False
        return True


def holds(statement, point, random, outcome=None, order=2):
    """Whether the statement holds at this point, on the given outcome or on a few random ones."""
    conditions = statement.args[2:] if statement.op == "follows" else ()
    pathwise = statement.names if statement.op == "chain" else conditions
    tries = OUTCOMES if outcome is None else 50 * OUTCOMES  # a witness may leave some to chance
    for _ in range(tries if pathwise else 1):
        world = Outcome(point, [], [statement, *map(_probe, PROBES)], random, outcome or {})
        if not Judge(world, order).holds(statement):
            return False
    return True


def _probe(where):
    return Term("mass", UNIFORM, where)


def _first_failure(step, random, count, exactly, roughly):
    """Try `exactly` at several points, and `roughly` at one if none of them could be judged."""
    judged, reason = False, "no point in the domain"
    for point in domain_points(step, random, count):
        try:
            if not exactly(point):
                return point
            judged = True
        except Unknown as error:
            reason = str(error)
    if judged:
        return None
    for point in domain_points(step, random, 2):
        with suppress(Unknown):
            return None if roughly(point) else point
    raise Unknown(reason)


def _may_hold(statement, point):
    """False if simulation shows a link to fail, True if it shows all to hold, and else None."""
    if statement.op != "chain" or statement.names:
        raise Unknown("a statement that is not about numbers")
    signs = [(link.args[0], simulated_sign(*link.args[1:], point)) for link in statement.args]
    if any(sign and sign not in SIGNS[relation] for relation, sign in signs):
        return False
    return all(sign for _, sign in signs) or None


def counterexample(step, random, count):
    """A point at which the step's statement fails, or None. Unknown if no point can be judged."""
    return _first_failure(
        step,
        random,
        count,
        lambda point: holds(step.term, point, random),
        lambda point: _may_hold(step.term, point) is not False,
    )


def confirms(step, witness, random):
    """Whether the witness is in the domain, and the statement fails there."""
    completions = (draw_point(step, random, witness.values) for _ in range(300))
    point = next((point for point in completions if in_domain(step, point)), None)
    try:
        return point is not None and not holds(step.term, point, random, witness.outcome, 4)
    except Impossible:
        return False
    except Unknown:
        with suppress(Unknown):
            if (verdict := _may_hold(step.term, point)) is not None:
                return not verdict
        raise


def wrong_piece(step, pieces, random, count):
    """A point at which the pieces of a `show` leave a gap or give another value, or None."""
    terms = [step.term, *[t for piece in pieces for t in (piece.value, *piece.when) if t]]

    def shown(world):
        return [p.value for p in pieces if all(_value(world, event) for event in p.when)]

    def exactly(point):
        world = Outcome(point, [], terms, random, {})
        truth, values = _value(world, step.term), [v and _value(world, v) for v in shown(world)]
        return values and not any(_differ(truth, value, world.rough) for value in values)

    def roughly(point):
        values = shown(Outcome(point, [], terms, random, {}))
        if not all(values):
            raise Unknown("simulation cannot show that a value is undefined")
        return values and not simulated_sign(step.term, values[0], point)

    return _first_failure(step, random, count, exactly, roughly)


def _value(world, term):
    try:
        return world.value(term)
    except Undefined:
        return None


def _differ(x, y, rough):
    if x is None or y is None:
        return x is not y
    return any(listed(partwise(lambda s, t: gap_sign(s, t, rough), x, y)))
