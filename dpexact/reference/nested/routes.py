"""The ways to a posterior, what each would cost, and the choice among them.

Costs are counts of operations at nominal prices in nanoseconds, so the choice never depends on
the machine or its load.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from math import ceil, lcm, log2, log10, sqrt

from flint import fmpq

from dpexact.model.errors import Undecided
from dpexact.reference.nested import nodes, quadrature, subsets
from dpexact.reference.nested.problem import (
    BALLS,
    FLOATS,
    RATIONALS,
    Advance,
    Arithmetic,
    Problem,
    block_weights,
)
from dpexact.reference.nested.summary import Summary, summarize
from dpexact.reference.nested.wide import UNIT

DEFAULT_DIGITS = 10
DEFAULT_BUDGET = 120  # seconds
MAX_BYTES = 4 * 10**9

_SECOND = 10**9
_EXACT_IF_UNDER = _SECOND // 2
_BALLS_IF_UNDER = _SECOND


@dataclass(frozen=True)
class Route:
    name: str
    solve: Callable[..., Summary]
    steps: int  # the total that `solve` reports
    cost: int
    memory: int
    roundings: int = 0  # about how many stand in an answer, where floats are used

    def gives(self, digits: int) -> bool:
        """Whether an enclosure is at most a twentieth of the last digit wide."""
        return not self.roundings or digits <= -log10(40 * UNIT * self.roundings)


def working_bits(problem: Problem, digits: int) -> int:
    """Gamma functions of large arguments, and the log of an evidence near 1, each lose bits."""
    height = max(x.height_bits() for x in (problem.concentration, *problem.base))
    return 96 + 4 * digits + 2 * height + 2 * problem.total(problem.trials).bit_length()


def choose(problem: Problem, digits: int, exact: bool, budget: fmpq) -> list[Route]:
    """The routes to try in turn: rationals or balls if they are quick, else the cheapest first."""
    limit = int((min(budget, fmpq(10**12)) * _SECOND).floor())
    rationals = _in_rationals(problem)
    if exact or rationals.cost <= min(limit, _EXACT_IF_UNDER):
        return _within(problem, [rationals], limit, "ask for decimals")
    balls = _in_balls(problem, working_bits(problem, digits))
    if balls.cost <= min(limit, _BALLS_IF_UNDER):
        return [balls]
    routes = [rationals, balls, _in_floats(problem), *_at_nodes(problem, limit)]
    affordable = _within(problem, routes, limit, "leave out some rows")
    if digits <= DEFAULT_DIGITS:
        return affordable
    sharp = [route for route in routes if route.gives(digits)]
    return _within(problem, sharp, limit, f"ask for {DEFAULT_DIGITS} digits")


def _fits(route: Route, limit: int) -> bool:
    return route.cost <= limit and route.memory <= MAX_BYTES


def _within(problem: Problem, routes: list[Route], limit: int, fix: str) -> list[Route]:
    routes = sorted(routes, key=lambda route: route.cost)
    if affordable := [route for route in routes if _fits(route, limit)]:
        return affordable
    cost, memory = routes[0].cost, routes[0].memory
    raise Undecided(
        f"{problem.rows} rows, {len(problem.kinds)} of them distinct, form "
        f"{_rough(problem.blocks)} different blocks. Summing over them would take about "
        f"{_rough(cost / Decimal(_SECOND))} s and {_rough(memory / Decimal(10**9))} GB, "
        f"and the limits are {limit / _SECOND:g} s and {MAX_BYTES / 10**9:g} GB; {fix}"
        + (", or raise the budget" if memory <= MAX_BYTES else "")
    )


def _rough(number: int | Decimal) -> str:
    rounded = f"{Decimal(number):.2g}"
    return f"{float(rounded):g}" if 1e-4 < number < 10**5 else rounded.replace("+", "")


def _in_rationals(problem: Problem) -> Route:
    bits = _scale_bits(problem)
    whole = bits * problem.rows
    cost = (
        _weights_cost(problem, 3 * _product_cost(bits), 5 * _product_cost(bits))
        + (subsets.products(problem.shape) + 20 * problem.blocks) * _product_cost(whole // 3)
        + 8 * _answers(problem) * _product_cost(whole)
    )
    memory = 8 * (problem.blocks + _answers(problem)) * (64 + whole // 16)
    return Route("rationals", partial(solve_exactly, problem), _steps(problem), cost, memory)


def _in_balls(problem: Problem, bits: int) -> Route:
    price = _product_cost(bits)
    products = subsets.products(problem.shape) + 20 * problem.blocks + 20 * _answers(problem)
    cost = _weights_cost(problem, price, 50 * price) + products * price
    memory = 8 * problem.blocks * (96 + bits // 8)
    return Route("balls", partial(solve, problem, BALLS), _steps(problem), cost, memory)


def _in_floats(problem: Problem) -> Route:
    cost = 10 * subsets.products(problem.shape) + _float_summary_cost(problem)
    roundings = 2 * problem.rows * (2 * len(problem.base) + 2 * len(problem.kinds) + 30)
    solver = partial(solve, problem, FLOATS)
    return Route("floats", solver, _steps(problem), cost, 250 * problem.blocks, roundings)


def _at_nodes(problem: Problem, limit: int) -> list[Route]:
    """The route through a quadrature rule, which is built only if that might pay."""
    if len(problem.base) != 2:
        return []
    degree = problem.total(problem.trials)
    hoped = _with_nodes(problem, quadrature.usual_size(degree))
    if not _fits(hoped, limit):
        return [hoped]
    if _fits(_in_floats(problem), hoped.cost):
        return []
    rule = quadrature.certified_rule(problem.base[0], problem.base[1], degree)
    if rule is None or not nodes.fits_floats(problem, rule):
        return []
    route = _with_nodes(problem, len(rule.nodes))
    return [replace(route, solve=partial(route.solve, rule))]


def _with_nodes(problem: Problem, size: int) -> Route:
    """Its `solve` still needs the rule."""
    kinds, degree = len(problem.kinds), problem.total(problem.trials)
    terms = (problem.blocks - 1) * kinds * size
    cost = 3 * terms // 2 + size * (6000 * size + 200 * degree) + _float_summary_cost(problem)
    # |s| is nearly normal over the blocks, and two layers are held at once.
    spread = sqrt(sum(copies * (copies + 2) for copies in problem.copies) / 2)
    memory = 16 * size * problem.blocks // int(spread) + 32 * problem.blocks
    roundings = 2 * problem.rows * (nodes.layer_roundings(kinds, size) + 4)
    steps = terms + 2 * problem.blocks
    solver = partial(solve_at_nodes, problem)
    return Route("quadrature", solver, steps, cost, max(memory, 130 * problem.blocks), roundings)


def _steps(problem: Problem) -> int:
    return subsets.products(problem.shape) + problem.blocks * len(problem.base)


def _answers(problem: Problem) -> int:
    kinds = len(problem.kinds)
    return (kinds + 1) * len(problem.base) + kinds * kinds


def _product_cost(bits: int) -> int:
    """A product and a sum of FLINT's numbers, called from Python."""
    return 200 + int(200 * (bits / 1000) ** 1.6)


def _scale_bits(problem: Problem) -> int:
    """About the length of the common denominator of the weights, for each row in a block."""
    unit = lcm(*(int(part.q) for part in problem.base))
    per_trial = 1.5 + log2(unit * int(problem.mass.ceil()))
    own = problem.concentration.height_bits() + 3 * max(problem.copies)
    return ceil(problem.total(problem.trials) * per_trial) + own


def _weights_cost(problem: Problem, product: int, table_entry: int) -> int:
    """Each column takes a table of rising factorials, and a product for each block."""
    columns = [column for column in (*problem.columns, problem.trials) if any(column)]
    entries = sum(min(problem.blocks, problem.total(column) + 1) for column in columns)
    return entries * table_entry + len(columns) * problem.blocks * product


def _float_summary_cost(problem: Problem) -> int:
    return _weights_cost(problem, 15, 10_000) + 200 * problem.blocks + 5000 * _answers(problem)


def solve(problem: Problem, arithmetic: Arithmetic, advance: Advance) -> Summary:
    weights = block_weights(problem, arithmetic, advance)
    series = subsets.exponential(weights, problem.shape, advance)
    return summarize(problem, arithmetic, weights, series)


def solve_exactly(problem: Problem, advance: Advance) -> Summary:
    weights, scale = subsets.whole_weights(problem, block_weights(problem, RATIONALS, advance))
    series = subsets.exponential(weights, problem.shape, advance)
    return summarize(problem, RATIONALS, weights, series, scale)


def solve_at_nodes(problem: Problem, rule: quadrature.Rule, advance: Advance) -> Summary:
    series = nodes.exponential_at_nodes(problem, rule, advance)
    return summarize(problem, FLOATS, block_weights(problem, FLOATS, advance), series)
