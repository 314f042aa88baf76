"""Terms as text."""

from dpexact.model.terms import Term


def text(term: Term, arrange: bool = False) -> str:
    return repr(term)
