"""The default model of a mode."""

from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

import pwsframework as pws

from ..evidence.mode import Mode, robust_scaling
from .expanded import ExpandedRegressor
from .posterior import Posterior

NOISE_FLOOR = 1e-12


class GaussianProcess(ExpandedRegressor):
    """An affine trend plus a Gaussian kernel with a scale for each column. Gross outliers are set aside.

    The hyperparameters maximise the evidence on ``tuning_size`` evenly spread rows. The posterior then uses
    all rows, through at most ``max_rank`` kernel features, so that time and memory are linear in N.

    Attributes
    ----------
    noise_ : the standard deviation of the noise.
    length_scales_ : (d,), in the units of X; a column that does not matter has a very long one.
    outliers_ : the rows that were set aside.
    """

    def __init__(self, tuning_size: int = 500, max_rank: int = 400) -> None:
        self.tuning_size, self.max_rank = tuning_size, max_rank

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = self._training_data(X, y)
        if min(self.tuning_size, self.max_rank) < 1:
            raise ValueError("tuning_size and max_rank must be at least 1")
        inputs, outputs = pws.Scaling.standard(X), robust_scaling(y)
        Z, targets = inputs(X), outputs(y)
        rows = pws.spread_rows(len(y), self.tuning_size)
        mode = Mode.fit_afresh(Z[rows], targets[rows], NOISE_FLOOR, tol=0.02)
        covariance, inliers = mode.process.covariance, mode.inliers
        if len(rows) < len(y):
            inliers = mode.explains(Z, targets)
        posterior = Posterior.fit(covariance, Z[inliers], targets[inliers], self.max_rank)
        self.form_ = posterior.mean.in_units(inputs, outputs)
        self.noise_ = float(np.sqrt(posterior.noise) * outputs.scale)
        self.length_scales_ = inputs.scale / covariance.rates
        self.outliers_ = np.flatnonzero(~inliers)
        self.inputs_ = inputs
        self.posterior_ = attrs.asdict(posterior, recurse=False)  # plain data, for saving
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> pws.Array | tuple[pws.Array, pws.Array]:
        """With ``return_std``, also the deviation of a new observation."""
        points = self._checked(X)
        means = self.form_(points)[:, 0]
        if not return_std:
            return means
        posterior = Posterior(**self.posterior_)
        return means, self.noise_ * np.sqrt(posterior.variance(self.inputs_(points)) / posterior.noise)

    def with_parametric(self, form: pws.Expansion) -> Self:
        other = super().with_parametric(form)
        for stale in ("outliers_", "length_scales_"):
            other.__dict__.pop(stale, None)
        return other
