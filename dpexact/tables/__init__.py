"""Tables as people and programs save them, for every command. Nothing is left out unreported."""

from dpexact.tables.choice import Choice
from dpexact.tables.doubts import Doubts
from dpexact.tables.layout import open_table
from dpexact.tables.table import Reading, Table

__all__ = ["Choice", "Doubts", "Reading", "Table", "open_table"]
