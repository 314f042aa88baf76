"""The rules: expectation, conditioning, laws, integrals, sums and limits."""
