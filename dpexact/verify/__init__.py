"""A claim to a verdict: proof tactics, counterexample search, the dependency graph."""
