"""Scores for a predicted signal, and the usual tests of its residuals. All skip samples that are NaN."""

import numpy as np
from numpy.typing import ArrayLike

from ..contracts.data import Array


def _paired(first: ArrayLike, second: ArrayLike) -> tuple[Array, Array]:
    """Both signals, each NaN wherever either is."""
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if first.shape != second.shape:
        raise ValueError(f"mismatched lengths: the signals have shapes {first.shape} and {second.shape}")
    gaps = np.isnan(first) | np.isnan(second)
    if gaps.all(axis=0).any():
        raise ValueError("the signals have no sample in common that is not NaN")
    return np.where(gaps, np.nan, first), np.where(gaps, np.nan, second)


def rmse(y: ArrayLike, predicted: ArrayLike) -> Array:
    """The root mean squared error, for each column if there are several."""
    y, predicted = _paired(y, predicted)
    return np.sqrt(np.nanmean((y - predicted) ** 2, axis=0))


def fit_percent(y: ArrayLike, predicted: ArrayLike) -> Array:
    """100 (1 − ‖y − ŷ‖ / ‖y − mean y‖): 100 is perfect, 0 is as good as the mean. NaN for a constant y."""
    y, predicted = _paired(y, predicted)
    spread = np.nanstd(y, axis=0)
    return 100 * (1 - rmse(y, predicted) / np.where(spread > 0, spread, np.nan))


def cross_correlation(residuals: ArrayLike, u: ArrayLike, max_lag: int = 20) -> Array:
    """The correlation of e_k with u_{k−lag}, for lags −max_lag to max_lag. Zero if either is constant."""
    e, u = (np.nan_to_num(signal - np.nanmean(signal)) for signal in _paired(residuals, u))
    if e.ndim != 1 or max_lag < 0:
        raise ValueError("a correlation needs one-dimensional signals, and a max_lag of 0 or more")
    return np.correlate(np.pad(e, max_lag), u) / (np.linalg.norm(e) * np.linalg.norm(u) or 1.0)


def autocorrelation(residuals: ArrayLike, max_lag: int = 20) -> Array:
    """For lags 0 to max_lag. White noise stays within ±1.96/√N at 95% of the lags above 0."""
    return cross_correlation(residuals, residuals, max_lag)[max_lag:]
