"""Checks for classifiers and regressors, beyond scikit-learn's own ``check_estimator``."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone

from ..contracts.data import Array
from .common import check, require, two_pieces


def _fitted(estimator: Any, X: Array, y: Any) -> Any:
    fitted = clone(estimator, safe=False)
    fitted.fit(X, y)
    require(np.shape(fitted.predict(X)) == (len(X),), "predict must give one value for each row")
    if hasattr(estimator, "get_state"):
        restored = clone(estimator, safe=False)
        restored.set_state(fitted.get_state())
        require(
            restored.predict(X) == fitted.predict(X), "set_state(get_state()) must restore the fitted model"
        )
    return fitted


@check
def check_classifier(classifier: Any) -> None:
    """It separates two intervals, and its probabilities, state and parametric form agree with ``predict``."""
    samples, truth = two_pieces()
    X = 4 * samples.X - 2
    fitted = _fitted(classifier, X, truth)
    require(np.mean(fitted.predict(X) == truth) >= 0.9, "it must separate two intervals")
    if hasattr(fitted, "predict_proba"):
        probabilities = fitted.predict_proba(X)
        require(probabilities.shape == (len(X), 2), "predict_proba must give a column for each class")
        require(np.isclose(probabilities.sum(axis=1), 1), "probabilities must sum to 1")
    if hasattr(fitted, "parametric"):
        require(
            fitted.parametric().decide(X) == fitted.predict(X),
            "the parametric form must decide as predict does",
        )


@check
def check_regressor(regressor: Any) -> None:
    """It fits a line and a single point, and its deviations, state and parametric form are consistent."""
    X = np.linspace(-2, 2, 40)[:, None]
    y = 0.8 * X[:, 0] + np.random.default_rng(0).normal(0, 0.05, 40)
    fitted = _fitted(regressor, X, y)
    require(np.std(fitted.predict(X) - y) < 0.3, "it must fit a line")
    require(np.isfinite(_fitted(regressor, X[:1], y[:1]).predict(X)), "it must fit a mode of a single point")
    if "return_std" in signature(fitted.predict).parameters:
        means, deviations = fitted.predict(X, return_std=True)
        require(np.isclose(means, fitted.predict(X)), "return_std must not change the means")
        require(np.isfinite(deviations) & (deviations >= 0), "deviations must be finite and not negative")
    if hasattr(fitted, "parametric"):
        require(
            np.isclose(fitted.parametric()(X)[:, 0], fitted.predict(X)),
            "the parametric form must match predict",
        )
