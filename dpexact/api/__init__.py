"""The Python API: SymPy expressions in, SymPy expressions out."""
