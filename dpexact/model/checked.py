"""Constructors that refuse what has no meaning. Every front end builds its terms with them."""

from dpexact.model.errors import InputError
from dpexact.model.terms import Term
from dpexact.model.text import text


class Misfit(InputError):
    """A term that cannot stand where it does. A front end adds its place, and respells it."""

    def __init__(self, term: Term, cause: str) -> None:
        super().__init__(f"`{text(term):.100}` {cause}")
        self.term, self.cause, self.args = term, cause, (term, cause)
