"""Bounds on what has no closed form: tails of series, and expectations."""

from dpexact.derive import cases, series
from dpexact.derive.evaluate import evaluate, settle
from dpexact.derive.expansion import expansion
from dpexact.derive.identities import atoms_of
from dpexact.derive.outcomes import assign
from dpexact.derive.rules import note, use
from dpexact.kernel.budget import OverBudget
from dpexact.kernel.facts import NONNEG, Split
from dpexact.kernel.normal import factor_list, normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, mul, neg, power, put, sub
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import INFINITY, ONE, Term, fresh


def with_estimates(gap: Term, scope: Scope, from_below: bool = True) -> tuple[Term, Scope]:
    """A term and a scope that cover all the values of the first."""
    for atom in atoms_of(gap):
        if atom.op == "E":
            for bound in _bounds_on_mean(atom, scope, from_below):
                scope = scope.assume(bound, NONNEG) or scope
    return with_bounded_sums(gap, scope), scope


def with_bounded_sums(term: Term, scope: Scope) -> Term:
    """Write each sum of terms in [0, w[j]] as t sum(w[j]), for a new t in [0, 1]."""
    if not any(atom.op == "sum" for atom in atoms_of(term)):
        return term
    term = normal(term, scope)
    runs = [atom for atom in atoms_of(term) if atom.op == "sum" and atom.names]
    values: dict[Term, Term] = {}
    for run in sorted(runs, key=lambda run: run.args[3] is INFINITY):
        shorter = [
            r
            for r in values
            if r.args[:3] == run.args[:3] and scope.at_most(r.args[3], run.args[3])
        ]
        shorter = [r for r in shorter if scope.at_most(add(r.args[2], -1), r.args[3])]
        start = add(shorter[-1].args[3], 1) if shorter else run.args[2]
        piece = _as_share(Term("sum", *run.args[:2], start, run.args[3]), scope)
        if piece is not None:
            values[run] = add(values[shorter[-1]], piece) if shorter else piece
    return assign(term, values)


def _as_share(run: Term, scope: Scope) -> Term | None:
    body, index, inner = scope.enter(run)
    larger = series.without_small_factors(body, inner)
    if larger is body or not inner.holds(larger, NONNEG):
        return None
    try:
        total = cases.over_range(
            "sum", lambda j, s: settle(put(larger, {index: j}), s), *run.args[2:], scope
        )
    except OverBudget:
        raise
    except (Split, Undefined, Undecided):
        return None
    use("monotonicity")
    note("a sum with factors in [0, 1] is at most", total)
    return mul(fresh("t", low=0, high=1), total)


def _bounds_on_mean(mean: Term, scope: Scope, from_below: bool) -> list[Term]:
    """Terms that are not negative, from bounds on a mean of c |D|."""
    body, conditions = mean.args[0], mean.args[1:]
    quiet = scope.without_outcomes()

    def mean_of(term: Term) -> Term | None:
        try:
            return evaluate(Term("E", term, *conditions), quiet)
        except OverBudget:
            raise
        except (Split, Undefined, Undecided):
            return None

    use("monotonicity")
    bounds = []
    larger = _without_small_factors(body, quiet)
    if larger is not None and (upper := mean_of(larger)) is not None:
        note("the mean is at most", upper)
        bounds.append(sub(upper, mean))
    for size, signed in [
        (m, m.args[0]) for m in expansion(body, lambda t: bool(t.names)) if m.op == "abs"
    ]:
        scale = normal(mul(body, power(size, -1)), quiet)
        if (
            from_below
            and not scale.names
            and quiet.holds(scale, NONNEG)
            and (centre := mean_of(signed)) is not None
        ):
            bounds += [sub(mean, mul(scale, value)) for value in (centre, neg(centre))]
            small = _without_small_factors(size, quiet)
            if small is not None and quiet.holds(sub(1, small), NONNEG) and not mean.free:
                square = mean_of(power(signed, 2))  # D^2 <= |D| when |D| <= 1
                bounds += [] if square is None else [sub(mean, mul(scale, square))]
    return bounds


def _without_small_factors(body: Term, scope: Scope) -> Term | None:
    """A larger term, without the absolute values that are at most 1."""
    coefficient, found = factor_list(with_bounded_sums(body, scope), scope)
    kept = []
    for factor, n in found:
        if factor.op == "abs" and n > 0 and _is_small(factor.args[0], scope):
            continue
        kept.append(power(factor, n))
    larger = mul(coefficient, *kept)
    usable = len(kept) < len(found) and larger.free <= body.free
    return larger if usable and scope.holds(larger, NONNEG) else None


def _is_small(term: Term, scope: Scope) -> bool:
    return scope.holds(sub(ONE, term), NONNEG) and scope.holds(add(ONE, term), NONNEG)
