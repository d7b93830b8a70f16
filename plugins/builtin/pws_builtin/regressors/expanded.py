"""What the built-in regressors share: they predict through an ``Expansion``."""

from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import pwsframework as pws


class ExpandedRegressor(pws.FittedState, RegressorMixin, BaseEstimator):
    """A subclass's ``fit`` sets ``form_``, in the data's own units."""

    scales_itself = True
    form_: pws.Expansion

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[pws.Array, pws.Array]:
        points, outputs = validate_data(self, X, y, dtype=float, y_numeric=True)
        return points, np.asarray(outputs, dtype=float)

    def _checked(self, X: ArrayLike) -> pws.Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)

    def parametric(self) -> pws.Expansion:
        return self.form_

    def with_parametric(self, form: pws.Expansion) -> Self:
        other = copy(self)
        other.form_ = form
        return other
