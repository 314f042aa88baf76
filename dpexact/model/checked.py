"""Constructors that refuse what has no meaning. Every front end builds its terms with them."""

from collections.abc import Iterable, Sequence

from dpexact.model.errors import InputError
from dpexact.model.functions import FUNCTIONS, NUMBER, VALUES
from dpexact.model.positions import constant
from dpexact.model.sorts import Sort, bare, length, parts_drawn, sort
from dpexact.model.terms import INFINITY, ONE, Name, Term, fresh, num
from dpexact.model.text import text

MAX_ORDER = 1000  # of polygamma
# The position at which an operator's indices, or the ends of its range, start.
_INDICES_FROM = {"member": 1, "part": 1, "within": 1, "draw": 2, "sum": 2, "prod": 2, "each": 2}


class Misfit(InputError):
    """The cause, said of an operand or else of the whole. A front end adds its place and text."""

    def __init__(self, term: Term | None, cause: str, due: Sort | None = None) -> None:
        super().__init__(f"`{text(term):.100}` {cause}" if term else f"it {cause}")
        self.term, self.cause, self.due, self.args = term, cause, due, (term, cause, due)


def noun(kind: Sort) -> str:
    return f"an {kind}" if kind == "event" else f"a {kind}"


def require(term: Term, *sorts: Sort) -> Term:
    if (found := sort(term)) not in sorts:
        raise Misfit(term, f"is {noun(found)}, where {noun(sorts[0])} is due", sorts[0])
    return term


def require_same_length(left: Term, right: Term) -> None:
    if left is not right:
        sizes = " and ".join(text(size, arrange=True) for size in (left, right))
        raise Misfit(None, f"has vectors of {sizes} parts; make their lengths equal")


def indices_of(term: Term) -> tuple[Term, ...]:
    return term.args[_INDICES_FROM[term.op] :] if term.op in _INDICES_FROM else ()


def index(term: Term, whole: bool = True) -> Term:
    """An index, or an end of a range."""
    if term.names:
        fix = "sum over its values with indicator(...)"
        raise Misfit(term, f"is random, and an index or a range cannot be; {fix}")
    has_real_symbol = any(free.symbol.kind != "integer" for free in term.free)
    if whole and (has_real_symbol or (constant(term) or 0).denominator != 1):
        raise Misfit(term, "need not be an integer, as an index or a range must", "number")
    return term


def apply(op: str, *operands: Term, given: Sequence[Term] = ()) -> Term:
    """One of `FUNCTIONS`. A moment or a law may be `given` some conditions."""
    function = FUNCTIONS[op]
    least, most = function.arity
    if len(operands) < least or most is not None and len(operands) > most:
        raise Misfit(None, f"does not fit; write {text(Term(op))}({function.parameters})")
    for position, operand in enumerate(operands):
        require(operand, *function.sorts_at(position))
    if op in ("density", "same_law"):
        operands = alike(*operands)
    if op == "polygamma":
        order = constant(operands[0])
        if not isinstance(order, int) or not 0 <= order <= MAX_ORDER:
            raise Misfit(operands[0], f"is no order of polygamma; give 0, 1, ..., {MAX_ORDER}")
        operands = num(order), operands[1]
    return Term(op, *operands, *conditions(given))


def arithmetic(op: str, *operands: Term) -> Term:
    """On numbers, on vectors part by part, or sums and multiples of measures."""
    sorts = [sort(operand) for operand in operands]
    if sorts.count("number") == len(sorts):
        return Term(op, *operands)
    for position, operand in enumerate(operands):
        may_be_measure = op != "pow" and (op, position) != ("div", 1)
        require(operand, *(VALUES if may_be_measure else ("number", "vector")))
    measures = sorts.count("measure")
    if op == "add" and 0 < measures < len(sorts):
        fix = "measures add and scale, and a point mass is delta(x)"
        raise Misfit(None, f"adds a measure to something else; {fix}")
    if op != "add" and measures and sorts.count("number") < len(sorts) - 1:
        raise Misfit(None, "scales a measure by more than a number; apply it to a set")
    lengths = [length(operand) for operand in operands if sort(operand) == "vector"]
    for other in lengths[1:]:
        require_same_length(lengths[0], other)
    return Term(op, *operands)


def vector(items: Sequence[Term]) -> Term:
    """Numbers and vectors, spliced into one."""
    parts: list[Term] = []
    for position, item in enumerate(items, 1):
        if length(require(item, "number", "vector")) is INFINITY and position < len(items):
            raise Misfit(item, "is endless, so nothing can follow it; put it last")
        parts += item.args if item.op == "vec" else [item]
    return Term("vec", *parts)


def alike(left: Term, right: Term) -> tuple[Term, Term]:
    """Two sides of one sort and length. A number matches a vector of one part."""
    if {sort(left), sort(right)} == {"number", "vector"} and length(left) is length(right):
        left, right = (x if sort(x) == "vector" else Term("vec", x) for x in (left, right))
    if sort(left) != sort(right):
        sides = f"{noun(sort(left))} with {noun(sort(right))}"
        raise Misfit(None, f"compares {sides}; make both sides of one sort")
    require_same_length(length(left), length(right))
    return left, right


def relation(sign: str, left: Term, right: Term) -> Term:
    left, right = alike(require(left, *VALUES), require(right, *VALUES))
    if sign not in ("=", "!=") and sort(left) != "number":
        raise Misfit(None, f"has {sort(left)}s, but `{sign}` compares numbers; take one at a time")
    return Term("rel", sign, left, right)


def conjunction(events: Sequence[Term]) -> Term:
    return events[0] if len(events) == 1 else apply("and", *events)


def conditions(terms: Iterable[Term]) -> list[Term]:
    """Events and random terms. A parameter is known already, so it is left out."""
    found = []
    for term in terms:
        if sort(require(term, *VALUES, "event")) == "event":
            found.append(bare(term))
        elif term.names:
            found.append(term)
        elif term.op != "sym":
            raise Misfit(term, "is not random; condition on an event or a variable")
    return found


def assumption(event: Term) -> Term:
    if require(event, "event").names:
        raise Misfit(event, "is random, and an assumption narrows parameters; condition on it")
    return event


def binder(op: str, body: Term, variable: Term, *domain: Term) -> Term:
    """A sum, product, run or integral over a range, or an integral `against` a measure."""
    require(body, *(VALUES if op == "sum" else NUMBER))
    for term in domain:
        require(term, "measure" if op == "against" else "number")
    if variable in length(body).free:
        raise Misfit(body, "changes its length from term to term; keep it fixed")
    return Term(op, body, variable, *domain)


def limit(body: Term, variable: Term, target: Term, assumptions: Iterable[Term]) -> Term:
    if require(target, "number").names or variable in target.free:
        raise Misfit(target, f"is random or moves with {text(variable)}; give a fixed target")
    domain = [event for event in assumptions if variable in event.free]
    return Term("limit", require(body, "number"), variable, target, *domain)


def simplex_point(name: Name) -> Term:
    """The draw whose parts are the coordinates of an integral over the simplex."""
    ones = [Term("each", ONE, fresh("j", "integer"), *s) if s else ONE for _, *s in name.parts]
    return Term("draw", name, Term("law", "Dirichlet", Term("vec", *ones)))


def follows(subject: Term, law: Term, given: Iterable[Term]) -> Term:
    """The statement that `subject` has this law, or is a draw from this measure."""
    if (size := parts_drawn(require(law, "measure", "law"))) is None:
        require(subject, "measure" if sort(law) == "law" else "number")
    else:
        subject = subject if sort(subject) == "vector" else vector([subject])
        require_same_length(length(subject), size)
    if not (given := conditions(given)) and law.names:
        raise Misfit(law, "is a random law; give the variables in it as the condition")
    return Term("follows", subject, law, *given)
