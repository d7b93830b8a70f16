"""What the built-in classifiers share: they decide through a ``Gate``."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import pwsframework as pws


class GatedClassifier(pws.FittedState, ClassifierMixin, BaseEstimator):
    """A subclass's ``_gate`` sees standardised columns and two or more classes, numbered from 0."""

    scales_itself = True

    def _gate(self, X: pws.Array, labels: pws.Indices, regions: pws.Indices | None) -> pws.Gate:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, regions: pws.Indices | None = None) -> Self:
        """``regions``, numbered from 0, may cut the classes into pieces that have simpler boundaries."""
        points, classes = validate_data(self, X, y, dtype=float)
        check_classification_targets(classes)
        self.classes_, labels = np.unique(classes, return_inverse=True)
        scaling = pws.Scaling.standard(points)
        if len(self.classes_) == 1:
            self.form_ = pws.Gate.whole(points.shape[1])
        else:
            self.form_ = self._gate(scaling(points), labels, regions).in_units(scaling)
        return self

    def _checked(self, X: ArrayLike) -> pws.Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)

    def predict(self, X: ArrayLike) -> Any:
        points = self._checked(X)
        return self.classes_[self.form_.decide(points)]

    def parametric(self) -> pws.Gate:
        return self.form_

    def with_parametric(self, form: pws.Gate) -> Self:
        other = copy(self)
        other.form_, other.classes_ = form, np.arange(form.owners.max() + 1)
        return other
