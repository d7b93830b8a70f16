"""The model of one mode: a Gaussian process, beside a few gross outliers."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

import pwsframework as pws

from .process import Process, cold_starts

Mask = NDArray[np.bool_]

OUTLIER_SHARE = 0.01
SEARCH_FLOOR = 1e-6  # while looking for modes, errors under a thousandth of y's spread mean nothing


def robust_scaling(y: pws.Array) -> pws.Scaling:
    """Standardise y so that a few wild values don't set the scale."""
    tame = np.clip(y, *np.quantile(y, [0.03, 0.97]))
    return pws.Scaling.standard(tame if np.ptp(tame) > 1e-9 * np.ptp(y) else y)


def outlier_density(errors: pws.Array) -> pws.Array:
    """The log density of being an outlier with these errors: Cauchy, as wide as y itself."""
    return np.log(OUTLIER_SHARE / np.pi) - np.log1p(errors**2)


def inlier_density(errors: pws.Array, variances: pws.Array) -> pws.Array:
    return -0.5 * (errors**2 / variances + np.log(2 * np.pi * variances))


def is_inlier(errors: pws.Array, variances: pws.Array) -> Mask:
    return (inlier_density(errors, variances) > outlier_density(errors)) | (errors**2 < 9 * variances)


@attrs.frozen(eq=False)
class Mode:
    """``errors`` and ``variances`` belong to the prediction of each point from the other inliers."""

    process: Process
    inliers: Mask
    errors: pws.Array
    variances: pws.Array

    @property
    def evidence(self) -> float:
        return self.process.evidence + outlier_density(self.errors[~self.inliers]).sum()

    def relevance(self) -> pws.Array:
        """How much the function varies along each standardised column, the most being 1."""
        covariance = self.process.covariance
        variation = np.hypot(np.sqrt(covariance.signal) * covariance.rates, covariance.trend_scales[1:])
        return variation / variation.max()

    def surprises(self, X: pws.Array, y: pws.Array) -> tuple[pws.Array, pws.Array]:
        """The errors of its predictions at other points, and their variances."""
        width = len(self.inliers) // 4
        means, variances = pws.in_blocks(
            lambda block: np.column_stack(self.process.predict(block)), X, width
        ).T
        return y - means, variances

    def explains(self, X: pws.Array, y: pws.Array) -> Mask:
        """Which of many other points are inliers. Only a large error needs its costly variance."""
        inliers = (y - pws.in_blocks(self.process.mean, X, len(self.inliers))) ** 2 < 9 * self.process.noise
        inliers[~inliers] = is_inlier(*self.surprises(X[~inliers], y[~inliers]))
        return inliers

    @classmethod
    def fit(
        cls,
        X: pws.Array,
        y: pws.Array,
        starts: Sequence[pws.Array],
        inliers: Mask | None = None,
        floor: float = SEARCH_FLOOR,
        tol: float = 0.1,
    ) -> Self:
        """Alternate between tuning the process and setting outliers aside."""
        if inliers is None or inliers.mean() < 0.5:
            inliers = np.ones(len(y), dtype=bool)
        tried = []
        for _ in range(5):
            process = Process.tuned(X[inliers], y[inliers], starts, floor, tol)
            errors, variances = np.empty((2, len(y)))
            errors[inliers], variances[inliers] = process.left_out()
            if not inliers.all():
                means, variances[~inliers] = process.predict(X[~inliers])
                errors[~inliers] = y[~inliers] - means
            tried.append(cls(process, inliers, errors, variances))
            inliers = is_inlier(errors, variances)
            if inliers.mean() < 0.7 or any((inliers == mode.inliers).all() for mode in tried):
                break
            # An outlier can switch every term off, so a much cleaner sample also starts afresh.
            cleaner = np.mean(errors[inliers] ** 2) < 0.3 * np.mean(errors[tried[-1].inliers] ** 2)
            starts = [process.covariance.logs, *(cold_starts(X) if cleaner else [])]
        return max(tried, key=lambda mode: mode.evidence)

    @classmethod
    def fit_afresh(cls, X: pws.Array, y: pws.Array, floor: float = SEARCH_FLOOR, tol: float = 0.1) -> Self:
        """The best over all cold starts."""
        best, *others = cold_starts(X)
        mode = cls.fit(X, y, [best], None, floor, tol)
        for start in others:
            mode = max(mode, cls.fit(X, y, [start], mode.inliers, floor, tol), key=lambda mode: mode.evidence)
        return mode
