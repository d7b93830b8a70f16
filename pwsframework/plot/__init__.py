"""Plots on matplotlib. Each draws on the axes ``ax``, or on new ones, and returns them."""

from .diagnostics import correlation, residuals, scores
from .space import local_functions, modes, partition, spline
from .time import segments, simulation, trajectory

__all__ = [
    "correlation",
    "local_functions",
    "modes",
    "partition",
    "residuals",
    "scores",
    "segments",
    "simulation",
    "spline",
    "trajectory",
]
