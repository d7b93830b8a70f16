"""Scores for labellings, predictions and change points."""

from .modes import match_modes as match_modes
from .modes import mode_error as mode_error
from .signals import autocorrelation as autocorrelation
from .signals import cross_correlation as cross_correlation
from .signals import fit_percent as fit_percent
from .signals import rmse as rmse
