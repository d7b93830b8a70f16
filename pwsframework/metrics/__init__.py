"""Scores for labellings, predictions and change points."""

from .modes import match_modes, mode_error

__all__ = ["match_modes", "mode_error"]
