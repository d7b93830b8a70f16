"""Steps 2 and 3: from labelled samples to a classifier and a regressor for each mode."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from ..contracts.data import Array, Indices, Samples
from ..contracts.search import Partition, Search
from ..contracts.state import FittedState
from ..numerics import Scaling
from ..registry.lookup import display_name, resolve, stage


class Standardized(FittedState, BaseEstimator):
    """Shows standardised data to an ``estimator_`` that does not scale its own, and answers in raw units."""

    def __init__(self, estimator: Any, kind: str) -> None:
        self.estimator, self.kind = estimator, kind

    def fit(self, X: Array, y: Any) -> Self:
        self.inputs_ = Scaling.standard(X)
        self.outputs_ = Scaling.standard(y) if self.kind == "regressor" else None
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(self.inputs_(X), y if self.outputs_ is None else self.outputs_(y))
        return self

    def predict(self, X: Array, return_std: bool = False) -> Any:
        points = self.inputs_(np.asarray(X, dtype=float))
        if self.outputs_ is None:
            return self.estimator_.predict(points)
        if not return_std:
            return self.outputs_.undo(np.ravel(self.estimator_.predict(points)))
        means, deviations = self.estimator_.predict(points, return_std=True)
        return self.outputs_.undo(np.ravel(means)), np.ravel(deviations) * self.outputs_.scale

    def predict_proba(self, X: Array) -> Array:
        return self.estimator_.predict_proba(self.inputs_(np.asarray(X, dtype=float)))

    def __getattr__(self, name: str) -> Any:
        if name != "parametric" or not hasattr(vars(self).get("estimator_"), name):
            raise AttributeError(name)
        return lambda: self.estimator_.parametric().in_units(self.inputs_, self.outputs_)


def unwrapped(estimator: Any) -> Any:
    return estimator.estimator_ if isinstance(estimator, Standardized) else estimator


def prepared(kind: str, value: Any, standardize: bool, random_state: int) -> Any:
    """An unfitted copy of a classifier or regressor that takes raw data, seeded if it had no seed."""
    estimator = clone(resolve(kind, value), safe=False)
    if hasattr(estimator, "get_params"):
        unseeded = [
            name
            for name, seed in estimator.get_params().items()
            if name.endswith("random_state") and seed is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, random_state))
    return (
        Standardized(estimator, kind)
        if standardize and not getattr(estimator, "scales_itself", False)
        else estimator
    )


def fit_classifier(classifier: Any, X: Array, partition: Partition) -> Any:
    # Most classifiers refuse a single class.
    fitted = clone(classifier, safe=False) if partition.labels.any() else stage("classifier", "logistic")
    if partition.regions is not None and has_fit_parameter(fitted, "regions"):
        fitted.fit(X, partition.labels, regions=partition.regions)
    else:
        fitted.fit(X, partition.labels)
    return fitted


def fit_regressors(regressor: Any, samples: Samples, labels: Indices, search: Search) -> list[Any]:
    def fit(mode: Samples) -> Any:
        fitted = clone(regressor, safe=False)
        try:
            fitted.fit(mode.X, mode.y)
        except ValueError as error:
            name = display_name("regressor", getattr(regressor, "estimator", regressor))
            raise ValueError(
                f"regressor {name!r} failed on a mode of {len(mode)} samples: {error}"
            ) from error
        return fitted

    order = np.argsort(labels, kind="stable")
    return search.map(fit, map(samples.take, np.split(order, np.cumsum(np.bincount(labels))[:-1])))
