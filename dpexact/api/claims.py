"""Statements to prove or refute."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dpexact.api import engine, questions
from dpexact.api.laws import variable
from dpexact.api.reading import alike, kind_of, read, shown
from dpexact.api.results import Verdict
from dpexact.model.errors import InputError, Place
from dpexact.model.results import Result
from dpexact.model.statements import Declaration, Document, Step
from dpexact.model.terms import ONE, Term
from dpexact.report.wording import name_of
from dpexact.verify.judge import judge_step
from dpexact.verify.run import check_documents

_PLACE = Place("<python>", 1)


def check(
    left: Any,
    right: Any = None,
    condition: Any = None,
    *,
    assume: Any = None,
    using: Any = (),
    induction: Any = None,
) -> Verdict:
    """Prove or refute: left = right, a relation or a list of them, or that left has the law right.

    `condition` goes with a law. `using` lists earlier verdicts, and `induction` is a symbol.
    """
    domain = questions.assumptions(assume)
    if isinstance(left, Verdict) and right is None and left.result.step.term:
        statement, domain = left.result.step.term, [*left.result.step.assumptions, *domain]
    elif right is None:
        statement = _holds(questions.events(left, "left", domain), left)
    else:
        sorts = (*questions.VALUES, "law")
        first = read(left, "left", *sorts, assumptions=domain)
        statement = _compared(first, read(right, "right", *sorts, assumptions=domain))
    return _judged(_conditioned(statement, condition), domain, using, induction)


def same_law(X: Any, Y: Any, *, assume: Any = None) -> Verdict:
    """Prove or refute that two numbers, vectors or random measures are equal in law."""
    sides = alike(read(X, "X", *questions.VALUES), read(Y, "Y", *questions.VALUES))
    return _judged(Term("same_law", *sides), questions.assumptions(assume))


def independent(X: Any, Y: Any, *others: Any, assume: Any = None) -> Verdict:
    """Prove or refute that the arguments are mutually independent."""
    values = enumerate((X, Y, *others), 1)
    terms = [read(value, f"argument {number}", *questions.VALUES) for number, value in values]
    return _judged(Term("independent", *terms), questions.assumptions(assume))


def _holds(events: list[Term], received: Any) -> Term:
    """Each relation is a link; any other event is claimed to hold almost surely."""
    if not events:
        raise InputError(f"left is {shown(received)}; give a relation, or two sides")
    links = [e if e.op == "rel" else Term("rel", "=", Term("indicator", e), ONE) for e in events]
    return Term("chain", *links)


def _compared(left: Term, right: Term) -> Term:
    """Equality, unless one side is a law or a measure from which the other may be a draw."""
    if left.op == "law" and right.op == "law":
        return _follows(variable("X", left), right)
    for subject, law in ((left, right), (right, left)):
        if kind_of(law) == "law" or (kind_of(subject), kind_of(law)) == ("number", "measure"):
            return _follows(subject, law)
    return Term("chain", Term("rel", "=", *alike(left, right)))


def _follows(subject: Term, law: Term) -> Term:
    alike(subject, variable("a draw", law))
    return Term("follows", subject, law)


def _conditioned(statement: Term, condition: Any) -> Term:
    given = questions.conditions(condition)
    if given and statement.op != "follows":
        mend = "put it inside dp.E or dp.P, or use assume="
        raise InputError(f"condition is {shown(condition)}, but right is not a law; {mend}")
    whole = Term(statement.op, *statement.args, *given)
    if whole.op == "follows" and whole.args[1].names and len(whole.args) == 2:
        raise InputError("right is a random law; pass the variables in it as the condition")
    return whole


def _judged(
    statement: Term, domain: Sequence[Term], using: Any = (), induction: Any = None
) -> Verdict:
    lemmas, counter = _lemmas(using), _counter(induction)
    known = {lemma.step: lemma.verdict for lemma in lemmas}

    def judge(step: Step, facts: Any) -> Any:
        return known.get(step) or judge_step(step, facts)

    with engine.asking(statement, domain) as assumptions:
        context = (Declaration("assume", _PLACE, "", assumptions, assumptions),)
        labels = tuple(map(name_of, lemmas))
        step = Step("claim", _PLACE, "", statement, context, using=labels, induction=counter)
        *_, result = check_documents([Document(_PLACE.file, "", False, (*known, step))], judge)
    inherited = [ancestor for lemma in lemmas for ancestor in lemma.rests_on]
    return Verdict(replace(result, rests_on=(*inherited, *result.rests_on)))


def _lemmas(using: Any) -> list[Result]:
    """Earlier results, labelled by their places in `using`."""
    verdicts = using if isinstance(using, list | tuple) else [using]
    if not all(isinstance(verdict, Verdict) for verdict in verdicts):
        raise InputError(f"using is {shown(using)}; give verdicts from dp.check")
    return [
        replace(result, step=replace(result.step, label=f"using[{at}]", using=(), proves=None))
        for at, result in enumerate(verdict.result for verdict in verdicts)
    ]


def _counter(induction: Any) -> Term | None:
    symbol = None if induction is None else read(induction, "induction", "number")
    if symbol is not None and (symbol.op != "sym" or symbol.args[0].kind != "integer"):
        mend = "give a symbol declared with integer=True, nonnegative=True"
        raise InputError(f"induction is {shown(induction)}; {mend}")
    return symbol
