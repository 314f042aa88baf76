"""Tables as people and programs save them, for every command. Nothing is left out unreported."""

from dpexact.tables.choice import Choice
from dpexact.tables.layout import open_table
from dpexact.tables.table import Reading, Table
from dpexact.tables.text import Row

__all__ = ["Choice", "Reading", "Row", "Table", "open_table"]
