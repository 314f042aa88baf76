"""Worked derivations. Each line is a line of the language, and the engine proves it first."""
