"""A law with its parameters, by position or by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dpexact.language.grammar import Node
from dpexact.model import parameters
from dpexact.model.errors import InputError
from dpexact.model.laws import LAWS
from dpexact.model.sorts import Sort
from dpexact.model.terms import Term

if TYPE_CHECKING:
    from dpexact.language.functions import Call

ANY_CASE = {spelling.lower(): spelling for spelling in LAWS}


def read_law(law: str, call: Call) -> Term:
    usage, given, named = ", ".join(parameters.parameters_of(law)), [], []
    for node in call.arguments(usage, 0, None):
        if [sign.text for sign in node.signs] == ["="] and (key := node.parts[0].name):
            named.append((key, node.parts[1]))
        elif named:
            raise node.error(f"`{node}` follows a named parameter; name it too, or put it first")
        else:
            given.append(node)
    try:
        arguments = parameters.bind(law, given, named)
    except InputError as error:
        raise call.error(f"{error.message}; write {call.name}({usage})") from None

    def read(_: str, nodes: Node | list[Node], *sorts: Sort) -> Term:
        reader = call.reader
        return reader.vector(nodes) if isinstance(nodes, list) else reader.read(nodes, *sorts)

    return parameters.law(law, arguments, read)
