"""Solvers of the convex problem."""
