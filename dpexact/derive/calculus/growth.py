"""The leading behaviour of a term as one symbol T goes to infinity.

Each atom is rewritten exactly through T, log T, rate^T and new symbols that tend to 0.
"""

from functools import cmp_to_key
from typing import NamedTuple

from dpexact.derive.calculus.expansion import expansion
from dpexact.derive.context import Context
from dpexact.kernel.defined import demand_all
from dpexact.kernel.facts import NEG, NIL, NONZERO, POS
from dpexact.kernel.normal import expanded, factor_list, is_zero, linear_in, normal
from dpexact.model.algebra import add, gamma, int_of, mul, multiples_in, powers_in
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import mention
from dpexact.model.terms import EULER_E, HALF, ONE, ZERO, Term, fresh, num


class Order(NamedTuple):
    """Gamma(T)^factorial rate^T T^power log(T)^logs."""

    factorial: Term = ZERO
    rate: Term = ONE
    power: Term = ZERO
    logs: Term = ZERO

    def times(self, other: "Order", n: Term = ONE) -> "Order":
        sums = [x + n * y for x, y in zip(self, other, strict=True)]
        return Order(sums[0], self.rate * other.rate**n, *sums[2:])


class Lead(NamedTuple):
    """(coefficient + o(1)) times an order. A coefficient of 0 says only that it is smaller."""

    coefficient: Term
    order: Order = Order()


class Growth:
    def __init__(self, far: Term, context: Context, limits: dict[Term, Term] | None = None) -> None:
        self.far, self.context = far, context
        self.log = fresh("log", low=1)
        self.small: set[Term] = set()
        self.done = {atom: self._near(value) for atom, value in (limits or {}).items()}
        self.leads = {far: Lead(ONE, Order(power=ONE)), self.log: Lead(ONE, Order(logs=ONE))}

    def limit(self, term: Term) -> Term:
        value = self._limit(self._exact(term))
        if value is None:
            raise Undefined("a limit or a sum diverges")
        return value

    def sign(self, term: Term) -> int:
        """The sign for all large T."""
        is_fixed = self.far not in term.free
        if is_zero(term, self.context) or is_fixed and self.context.decide(term, NIL):
            return NIL
        coefficient = self._lead(self._exact(term)).coefficient
        if coefficient is ZERO or self.context.decide(coefficient, NIL):
            raise self._unknown(term)
        return POS if self.context.decide(coefficient, POS) else NEG

    def _unknown(self, term: Term) -> Undecided:
        return Undecided(f"there is no rule for the growth of {mention(term)}")

    def _near(self, value: Term) -> Term:
        small = fresh("o")
        self.small.add(small)
        return value + small

    def _moves(self, term: Term) -> bool:
        return any(symbol in self.leads or symbol in self.small for symbol in term.free)

    def _limit(self, exact: Term) -> Term | None:
        """None if the term is unbounded."""
        lead = self._lead(exact)
        size = self._compare(lead.order, Order())
        if size > 0 and lead.coefficient is ZERO:
            raise Undecided("the leading terms of a limit cancel")
        if size > 0 and not self.context.holds(lead.coefficient, NONZERO):
            if not lead.coefficient.names and not lead.coefficient.free:
                raise Undecided("a growing term has a factor that may be 0")
            if self.context.decide(lead.coefficient, NIL):
                raise Undecided("the leading terms of a limit cancel")
        return None if size > 0 else ZERO if size < 0 else lead.coefficient

    def _compare(self, first: Order, second: Order) -> int:
        for x, y in zip(first, second, strict=True):
            if not self.context.decide(x - y, NIL):
                return 1 if self.context.decide(x - y, POS) else -1
        return 0

    def _lead(self, exact: Term) -> Lead:
        coefficient, found = factor_list(exact, self.context)
        value, order = num(coefficient), Order()
        for factor, n in found:
            lead = self._of_polynomial(factor) if self._moves(factor) else Lead(factor)
            # 1/(c + o(1)) is 1/c + o(1) only where c, which may be random, is not 0.
            if n < 0 and self._moves(factor) and self.context.decide(lead.coefficient, NIL):
                raise Undecided("the leading terms of a limit cancel")
            value, order = value * lead.coefficient**n, order.times(lead.order, num(n))
        return Lead(value, order)

    def _of_polynomial(self, polynomial: Term) -> Lead:
        terms = [(self._of_monomial(m), c) for m, c in expansion(polynomial, self._moves).items()]
        by_order = cmp_to_key(self._compare)
        terms.sort(key=lambda term: by_order(term[0].order), reverse=True)
        while terms:
            order = terms[0][0].order
            level = [term for term in terms if self._compare(term[0].order, order) == 0]
            total = normal(add(*[lead.coefficient * c for lead, c in level]), self.context)
            is_limit = total.names and not self._compare(order, Order())
            if is_limit or not self.context.decide(total, NIL):
                return Lead(total, order)
            if not all(self.context.holds(c, NIL) for _, c in level):
                return Lead(ZERO, order)  # something smaller is left over
            terms = terms[len(level) :]
        return Lead(ZERO)

    def _of_monomial(self, monomial: Term) -> Lead:
        value, order = ONE, Order()
        for base, exponent in powers_in(monomial):
            if base in self.small and (int_of(exponent) or 0) > 0:
                value = ZERO
            elif base in self.leads and not self._moves(exponent):
                order = order.times(self.leads[base].order, exponent)
            else:
                raise self._unknown(base**exponent)
        return Lead(value, order)

    def _scale(self, order: Order) -> Term:
        """A new positive symbol for a quantity of exactly this order."""
        for symbol, lead in self.leads.items():
            if lead.order == order:
                return symbol
        symbol = fresh("scale", low=0, low_open=True)
        self.leads[symbol] = Lead(ONE, order)
        return symbol

    def _exact(self, term: Term) -> Term:
        if term is self.far or self.far not in term.free:
            return term
        if term not in self.done:
            rule = getattr(self, f"_exact_{term.op}", None)
            if rule is None:
                raise self._unknown(term)
            self.done[term] = rule(*term.args)
        return self.done[term]

    def _exact_add(self, *args: Term) -> Term:
        return add(*map(self._exact, args))

    def _exact_mul(self, *args: Term) -> Term:
        # Powers that move in both places are taken together: (T/(T + 1))^T has a limit.
        towers = [t for t in args if t.op == "pow" and all(self.far in x.free for x in t.args)]
        others = [self._exact(arg) for arg in args if arg not in towers]
        return mul(*others, self._of_towers(towers) if towers else ONE)

    def _of_towers(self, towers: list[Term]) -> Term:
        groups: dict[Term, list[Term]] = {}
        for base, exponent in (tower.args for tower in towers):
            if self.sign(base) != POS:
                raise self._unknown(base)
            for scale, unit in multiples_in(exponent):
                groups.setdefault(unit, []).append(base**scale)
        merged = [(mul(*bases), u, self.far in u.free) for u, bases in groups.items()]
        fixed = [self._exact(base**u) for base, u, moves in merged if not moves]
        logs = [self._exact(u) * self._exact(Term("log", b)) for b, u, moves in merged if moves]
        return mul(*fixed, self._exponential(add(*logs)))

    def _exact_pow(self, base: Term, exponent: Term) -> Term:
        if int_of(exponent) is not None:
            return self._exact(base) ** exponent
        if self.far not in base.free and (line := linear_in(exponent, self.far, self.context)):
            return base**line.constant * self._geometric(base, line.slope)
        if self.far not in exponent.free:
            lead = self._positive(base)
            is_flat = lead.order == Order()
            scale = ONE if is_flat else self._scale(Order().times(lead.order, exponent))
            return mul(lead.coefficient**exponent, scale, self._near(ONE))
        return self._of_towers([Term("pow", base, exponent)])

    def _geometric(self, base: Term, slope: Term) -> Term:
        if self.context.decide(base, POS):
            return self._scale(Order(rate=normal(base**slope, self.context)))
        if base is num(-1):  # bounded, so smaller than log T
            return self.log * self._near(ZERO)
        if self.context.decide(base + 1, POS) and self.context.decide(slope, POS):
            size = self._scale(Order(rate=((1 - base) / 2) ** slope))
            return size * self._near(ZERO)  # |base| < (1 - base)/2 < 1
        raise Undecided("a power of a negative number oscillates")

    def _exponential(self, exact: Term) -> Term:
        value = self._limit(exact)
        if value is None:
            raise Undecided("there is no rule for the growth of this power")
        if value is ZERO:  # exp(x) = 1 + x (1 + o(1))
            return 1 + exact * self._near(ONE)
        return EULER_E**value * self._near(ONE)

    def _positive(self, term: Term) -> Lead:
        lead = self._lead(self._exact(term))
        if lead.coefficient is ZERO or not self.context.decide(lead.coefficient, POS):
            raise self._unknown(term)
        return lead

    def _exact_log(self, x: Term) -> Term:
        """log(c T^p (1 + d)) = log c + p log T + d (1 + o(1))."""
        coefficient, order = self._positive(x)
        if order.factorial is not ZERO or order.logs is not ZERO or order.rate is not ONE:
            raise self._unknown(Term("log", x))
        scale = self.far**order.power
        rest = self._exact(x) / (coefficient * scale) - 1
        main = Term("log", coefficient) + order.power * self.log
        if int_of(expanded(order.power, self.context)) is None:
            return self._near(main)
        return main + rest * self._near(ONE)

    def _exact_gamma(self, x: Term) -> Term:
        value = self._limit(self._exact(x))
        if value is None:  # Gamma(c T + d) ~ Gamma(c T) (c T)^d
            line = linear_in(x, self.far, self.context)
            if line is None or not self.context.decide(line.slope, POS):
                raise self._unknown(gamma(x))
            d, c = line
            # By Stirling, Gamma(c T) ~ Gamma(T)^c c^(c T - 1/2) (T/(2 pi))^((c - 1)/2).
            shift = HALF * (c - 1)
            order = Order(c, normal(c**c, self.context), d + shift)
            constant = c ** (d - HALF) * (2 * Term("pi")) ** -shift
            return mul(constant, self._scale(order), self._near(ONE))
        if self.context.decide(value, NIL):
            return self._near(ONE) / self._exact(x)
        return self._continuous(gamma(value))

    def _exact_polygamma(self, order: Term, x: Term) -> Term:
        value, n, exact = self._limit(self._exact(x)), order.whole, self._exact(x)
        size = (-1) ** (n + 1) * gamma(n + 1)
        if value is None:
            self._positive(x)
            if n == 0:  # log x - (1/2 + o(1))/x
                return self._exact_log(x) - self._near(HALF) / exact
            return mul(size / n, exact**-n, self._near(ONE))
        if self.context.decide(value, NIL):
            return self._continuous(Term("polygamma", order, ONE)) + size * exact ** (-n - 1)
        return self._continuous(Term("polygamma", order, value))

    def _exact_abs(self, x: Term) -> Term:
        return {POS: 1, NIL: 0, NEG: -1}[self.sign(x)] * self._exact(x)

    def _exact_rising(self, a: Term, n: Term) -> Term:
        if self.context.decide(a, POS) if self.far not in a.free else self.sign(a) == POS:
            return self._exact(gamma(a + n) / gamma(a))
        raise self._unknown(Term("rising", a, n))

    def _continuous(self, value: Term) -> Term:
        try:
            demand_all(value, self.context)
        except Undefined:
            raise self._unknown(value) from None
        return self._near(value)
