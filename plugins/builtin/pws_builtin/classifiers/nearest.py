"""A classifier that only remembers."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import pwsframework as pws


class Nearest(pws.FittedState, ClassifierMixin, BaseEstimator):
    """The class of the nearest standardised training point. It costs the same for any number of classes."""

    scales_itself = True

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        points, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_, self.labels_ = np.unique(labels, return_inverse=True)
        self.inputs_ = pws.Scaling.standard(points)
        self.points_ = self.inputs_(points)
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        points = self.inputs_(validate_data(self, X, dtype=float, reset=False))
        return self.classes_[self.labels_[KDTree(self.points_).query(points)[1]]]
