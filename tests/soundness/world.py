"""One run of a model: discrete choices are made one by one, and continuous variables stay symbols.

Draws from a process follow the Polya urn; its masses are Dirichlet given those draws.
"""

from fractions import Fraction
from itertools import count, product
from math import factorial, prod

from soundness import scalars
from soundness.algebra import (
    add,
    atom,
    collapsed,
    div,
    is_positive,
    is_random,
    linear_form,
    mul,
    power,
    sub,
    total,
)
from soundness.formulas import Formulas, fixed, listed
from soundness.moments import Gammas
from soundness.scalars import Undefined, Unknown, natural, real

from dpexact.model.terms import ONE, Term

CONTINUOUS = ("Beta", "Gamma", "Uniform", "Normal", "Dirichlet")
_ids = count()


class World(Formulas):
    """`trail` holds the choices to repeat; `pins[variable][position]` holds a value that is given.

    `sets` are the intervals and finite sets whose Venn diagram divides the space into cells.
    """

    def __init__(self, point, rough, sets=(), trail=(), pins=None):
        super().__init__(point, rough)
        self.sets, self.trail, self.pins = sets, trail, pins or {}
        self.choices, self.weight, self.gammas = [], 1, Gammas()
        self.drawn, self.urns, self.cells = {}, {}, {}

    def choose(self, options):
        """One of the (value, chance) pairs; its chance multiplies the weight of the run."""
        options = [option for option in options if option[1]]
        made = len(self.choices)
        taken = self.trail[made] if made < len(self.trail) else 0
        self.choices.append((taken, len(options)))
        self.weight = mul(self.weight, options[taken][1])
        return options[taken][0]

    def gamma(self, shape):
        self.gammas.shapes[id := next(_ids)] = shape
        return atom("sum", [id])

    def normal(self):
        self.gammas.normals.add(id := next(_ids))
        return atom("normal", [id])

    def sign(self, x):
        """The sign of x. Where it turns on the share of one sum in two, the run branches."""
        if not is_random(x):
            return super().sign(x)
        if all(map(is_positive, x)) and len({c > 0 for c in x.values()}) == 1:
            return super().sign(next(iter(x.values())))
        common, slopes = linear_form(x) or ({}, {})
        values = sorted(set(slopes.values()), key=real)
        if not 0 < len(values) <= 2 or not all(map(is_positive, common)):
            raise Unknown("a comparison")
        if values[0] > 0 or values[-1] < 0:
            return super().sign(values[0])
        if not slopes.keys() <= self.gammas.shapes.keys():
            raise Unknown("a comparison with a given variable")
        values.sort(key=lambda slope: min(id for id in slopes if slopes[id] == slope))
        pair = tuple(frozenset(id for id in slopes if slopes[id] == slope) for slope in values)
        return self._side(pair, div(values[1], sub(values[1], values[0]))) * self.sign(values[0])

    def _side(self, pair, threshold):
        low, high = self.gammas.windows.get(pair, (0, 1))
        if self.sign(sub(threshold, low)) <= 0 or self.sign(sub(high, threshold)) <= 0:
            return 1 if self.sign(sub(threshold, low)) <= 0 else -1
        side = self.choose([(1, 1), (-1, 1)])
        self.gammas.windows[pair] = (threshold, high) if side > 0 else (low, threshold)
        return side

    def key(self, draw):
        indices = [*map(self.value, draw.args[2:])]
        if any(index < 1 for index in indices):
            raise Undefined("an index")
        return (draw.args[0], *indices)

    def _draw(self, name, law, *index):
        if is_first_part(law):
            return self._draw(name, as_vector(law), *index)[0]
        key = self.key(Term("draw", name, law, *index))
        if key not in self.drawn:
            pins = self.pins.get(key)
            self.drawn[key] = self.pinned(law, pins) if pins else self.sample(law)
        return self.drawn[key]

    def _part(self, draw, position):
        vector, at = self.value(draw), self.value(position)
        if not 1 <= at <= len(vector):
            raise Undefined("an index")
        return vector[int(at) - 1]

    def pinned(self, law, pins):
        """A variable with these parts given. The rest of a Dirichlet vector is again Dirichlet."""
        if 0 in pins:
            return pins[0]
        shapes = self.parameters(law)
        free = [i for i in range(1, len(shapes) + 1) if i not in pins]
        rest = sub(1, add(*pins.values()))
        shares = self.dirichlet([shapes[i - 1] for i in free]) if rest else [0] * len(free)
        parts = pins | {i: mul(rest, share) for i, share in zip(free, shares, strict=True)}
        return [parts[i] for i in sorted(parts)]

    def parameters(self, law):
        given = [value for arg in law.args[1:] for value in listed(self.itself(arg))]
        if not any(map(is_random, given)) and not is_valid(law.args[0], *map(real, given)):
            raise Undefined("a law")
        return given

    def dirichlet(self, shapes):
        if not any(shapes):
            raise Undefined("a Dirichlet law")
        gammas = [self.gamma(shape) if shape else 0 for shape in shapes]
        if any(map(is_random, shapes)):
            self.gammas.nested.append(frozenset(ids_of(*gammas)))
        scale = power(collapsed(total(gammas)), -1)
        return [mul(gamma, scale) for gamma in gammas]

    def sample(self, measure):
        if measure.op == "law":
            return self._from_law(measure.args[0], self.parameters(measure))
        components = self.components(measure)
        size = add(*[weight for _, weight in components])
        kind, what = self.choose([(piece, div(weight, size)) for piece, weight in components])
        if kind == "point":
            return what
        return self._from_law(*what) if kind == "law" else self._from_urn(*what)

    def _from_law(self, name, given):
        if name in ("Dirichlet", "Beta"):
            return self.dirichlet(given) if name == "Dirichlet" else self.dirichlet(given)[0]
        if name == "Gamma":
            return div(self.gamma(fixed(given[0])), given[1])
        if name == "Uniform":
            return add(given[0], mul(sub(given[1], given[0]), self.dirichlet([1, 1])[0]))
        if name == "Normal":
            return add(given[0], mul(given[1], self.normal()))
        return self.choose(outcomes(name, given))

    def _from_urn(self, key, law):
        urn = self.urns.setdefault(key, [])
        size = add(*[weight for _, weight in self.base(law)])
        seats = [([x], urn.count(x)) for i, x in enumerate(urn) if x not in urn[:i]]
        seat = self.choose([(x, div(n, add(size, len(urn)))) for x, n in [([], size), *seats]])
        return self.seat(key, seat[0] if seat else self.sample(law.args[-1]))

    def seat(self, key, x):
        self.urns.setdefault(key, []).append(x)
        if key in self.cells and is_random(share := self.cells[key].get(self._cell(x))):
            (id,) = ids_of(share, exponent=1)
            self.gammas.shapes[id] = add(self.gammas.shapes[id], 1)
        return x

    def base(self, process):
        scale = self.value(process.args[1]) if len(process.args) == 3 else 1
        return [(piece, mul(scale, weight)) for piece, weight in self.components(process.args[-1])]

    def components(self, measure):
        """A measure as weighted points, laws and processes."""
        op, args = measure.op, measure.args
        if op in ("sym", "named", "within"):
            return self.components(self.point[measure] if op == "sym" else args[0])
        if op == "delta":
            return [(("point", self.itself(args[0])), 1)]
        if op == "law":
            return [(("law", (args[0], self.parameters(measure))), 1)]
        if op == "draw":
            return [(("process", (self.key(measure), args[1])), 1)]
        if op == "add":
            return [piece for arg in args for piece in self.components(arg)]
        if op == "sum":
            runs = [
                self.bound(args[1], j, args[0], self.components) for j in self.indices(*args[2:])
            ]
            return [piece for run in runs for piece in run]
        if op not in ("mul", "div"):
            raise Unknown(f"{op} of a measure")
        (inner,) = filter(is_measure, args)
        scale = mul(*[self.value(arg) for arg in args if arg is not inner])
        scale = power(scale, -1) if op == "div" else scale
        return [(piece, mul(scale, weight)) for piece, weight in self.components(inner)]

    def _cell(self, x):
        return tuple(self.holds_point(basic, x) for basic in self.sets)

    def _masses(self, components):
        masses = {}
        for (kind, what), weight in components:
            if kind == "process":
                pieces = self._process(*what).items()
            else:
                atoms = self._lumps(*what) if kind == "law" else [(what, 1)]
                pieces = [(self._cell(x), chance) for x, chance in atoms]
            for cell, mass in pieces:
                masses.setdefault(cell, []).append(mul(weight, mass))
        return {cell: mass for cell, parts in masses.items() if (mass := add(*parts))}

    def _process(self, key, law):
        if key not in self.cells:
            seated = [(("point", x), 1) for x in self.urns.get(key, [])]
            shapes = self._masses(self.base(law) + seated)
            self.cells[key] = dict(zip(shapes, self.dirichlet([*shapes.values()]), strict=True))
        return self.cells[key]

    def _lumps(self, name, given):
        """A law as atoms that give each cell its mass."""
        if name not in CONTINUOUS:
            return outcomes(name, given)
        if name == "Beta" and not all(given):
            return [(int(bool(given[0])), 1)]
        ends = [end for s in self.sets for end in map(self.value, s.children)]
        cuts = sorted({end for end in ends if scalars.exact(end)}) or [0]
        below = [0, *[cdf(name, *map(fixed, given), cut) for cut in cuts], 1]
        inside = [cuts[0] - 1, *[Fraction(x + y, 2) for x, y in zip(cuts, cuts[1:], strict=False)]]
        return [(x, sub(below[i + 1], below[i])) for i, x in enumerate([*inside, cuts[-1] + 1])]

    def _mass(self, measure, where):
        def inside(cell):
            return self.in_set(where, lambda basic: cell[self.sets.index(basic)])

        return add(
            *[m for cell, m in self._masses(self.components(measure)).items() if inside(cell)]
        )

    def replica(self, measure):
        """A fresh draw and the total mass: f(draw) mass is unbiased for the integral of f."""
        self.replicas += 1
        return self.sample(measure), add(*[weight for _, weight in self.components(measure)])


def is_valid(name, *given):
    if name in ("Uniform", "Normal", "Gamma"):
        return given[1] > (given[0] if name == "Uniform" else 0) and (
            name != "Gamma" or given[0] > 0
        )
    return min(given) >= 0 and (name not in ("Bernoulli", "Binomial") or given[-1] <= 1)


def is_first_part(law):
    return law.op == "law" and law.args[0] in ("Beta", "Bernoulli", "Binomial")


def as_vector(law):
    """The law of the pair whose first part has this law; the engine's answers use both forms."""
    if not is_first_part(law):
        return law
    if law.args[0] == "Beta":
        return Term("law", "Dirichlet", Term("vec", *law.args[1:]))
    trials, chance = (ONE, *law.args[1:])[-2:]
    return Term(
        "law", "Multinomial", trials, Term("vec", chance, Term("add", ONE, Term("neg", chance)))
    )


def ids_of(*values, exponent=1):
    monomials = [monomial for value in values if is_random(value) for monomial in value]
    return {id for monomial in monomials for (_, ids), p in monomial if p == exponent for id in ids}


def is_measure(term):
    if term.op == "sym":
        return term.args[0].kind in ("measure", "nonatomic")
    if term.op == "draw":
        return term.args[1].op == "law" and term.args[1].args[0] == "DP"
    if term.op in ("add", "mul", "div", "sum", "named", "within", "E"):
        return any(map(is_measure, term.children))
    return term.op in ("law", "delta")


def outcomes(name, given):
    """The values of a discrete law, with their chances."""
    if name == "Categorical":
        return list(enumerate(given, 1))
    n, *chances = [1, *given] if name == "Bernoulli" else given
    if not natural(n) or n > 40:
        raise Unknown("many trials")
    if name != "Multinomial":
        pairs = outcomes("Multinomial", [n, chances[0], sub(1, chances[0])])
        return [(counts[0], chance) for counts, chance in pairs]
    tallies = [list(c) for c in product(range(int(n) + 1), repeat=len(chances)) if sum(c) == n]
    ways = [factorial(int(n)) // prod(map(factorial, counts)) for counts in tallies]
    return [(c, mul(w, *map(power, chances, c))) for c, w in zip(tallies, ways, strict=True)]


def cdf(name, first, second, x):
    if name == "Uniform":
        return min(1, max(0, Fraction(x - first) / (second - first)))
    if name == "Beta":
        return scalars.betainc(min(1, max(0, x)), first, second)
    if name == "Gamma":
        return scalars.gammainc(first, max(0, x) * second)
    return scalars.mp.ncdf(real(x - first) / real(second))
