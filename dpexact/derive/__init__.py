"""The rules: expectation, conditioning, laws, integrals, sums and limits."""

# The rules call one another, so they load in one order, whichever is asked for first.
from dpexact.derive import cases as cases
