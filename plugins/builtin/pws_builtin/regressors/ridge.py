"""Affine modes."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

import pwsframework as pws

from .expanded import ExpandedRegressor


class Ridge(ExpandedRegressor):
    """y = ``coef_``·x + ``intercept_``, in the data's own units. ``alpha`` acts on standardised columns."""

    def __init__(self, alpha: float = 1e-8) -> None:
        self.alpha = alpha

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = self._training_data(X, y)
        if not self.alpha > 0:
            raise ValueError(f"alpha must be positive, not {self.alpha!r}")
        inputs = pws.Scaling.standard(X)
        left, sizes, right = np.linalg.svd(inputs(X), full_matrices=False)
        slopes = right.T @ (sizes / (sizes**2 + self.alpha) * (left.T @ (y - y.mean())))
        self.form_ = pws.Expansion(np.zeros(X.shape[1]), np.array([y.mean()]), slopes[:, None]).in_units(
            inputs
        )
        misfit = np.sum((y - self.form_(X)[:, 0]) ** 2)
        self.noise_ = float(np.sqrt(misfit / max(len(y) - 1 - np.sum(sizes**2 / (sizes**2 + self.alpha)), 1)))
        self.spread_ = right.T / np.sqrt(sizes**2 + self.alpha) / inputs.scale[:, None]
        self.center_, self.n_samples_ = inputs.shift, len(y)
        return self

    @property
    def coef_(self) -> pws.Array:
        return self.form_.linear[:, 0]

    @property
    def intercept_(self) -> float:
        return float(self.form_.intercept[0] - self.form_.origin @ self.coef_)

    def predict(self, X: ArrayLike, return_std: bool = False) -> pws.Array | tuple[pws.Array, pws.Array]:
        """With ``return_std``, also the deviation of a new observation."""
        points = self._checked(X)
        means = self.form_(points)[:, 0]
        if not return_std:
            return means
        leverage = np.sum(((points - self.center_) @ self.spread_) ** 2, axis=1)
        return means, self.noise_ * np.sqrt(1 + 1 / self.n_samples_ + leverage)
