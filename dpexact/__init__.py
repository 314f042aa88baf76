"""Exact answers about Dirichlet distributions and Dirichlet processes."""
