"""Prediction from a classifier and a regressor for each mode."""

from inspect import Parameter, signature
from typing import Any

import numpy as np

from ..contracts.data import Array, Indices
from ..registry.lookup import display_name
from .final import unwrapped

NEGLIGIBLE = 1e-6  # a mode less probable than this adds nothing to a deviation


def means(regressors: list[Any], X: Array, modes: Indices) -> Array:
    values = np.empty(len(X))
    for mode in np.flatnonzero(np.bincount(modes)):
        rows = modes == mode
        values[rows] = np.ravel(regressors[mode].predict(X[rows]))
    return values


def has_probabilities(classifier: Any) -> bool:
    return hasattr(unwrapped(classifier), "predict_proba")


def deviations(regressors: list[Any], X: Array, predicted: Array, probabilities: Array) -> Array:
    """The root mean square error of ``predicted``: noise, doubt about each model and doubt about the mode."""
    parameters = signature(unwrapped(regressors[0]).predict).parameters
    if "return_std" not in parameters and not any(
        p.kind is Parameter.VAR_KEYWORD for p in parameters.values()
    ):
        name = display_name("regressor", unwrapped(regressors[0]))
        raise ValueError(f"regressor {name!r} gives no deviations (its predict has no return_std); 'gp' does")
    variances = np.zeros(len(X))
    for regressor, shares in zip(regressors, probabilities.T, strict=True):
        if (rows := shares > NEGLIGIBLE).any():
            mean, deviation = map(np.ravel, regressor.predict(X[rows], return_std=True))
            variances[rows] += shares[rows] * (deviation**2 + (mean - predicted[rows]) ** 2)
    return np.sqrt(variances)
