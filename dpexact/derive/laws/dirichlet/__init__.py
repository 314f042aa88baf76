"""The Dirichlet law."""
