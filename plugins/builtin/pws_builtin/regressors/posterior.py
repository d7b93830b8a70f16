"""A Gaussian process conditioned on any number of rows, through a bounded number of kernel features."""

from typing import Self

import attrs
import numpy as np
from scipy.linalg import solve_triangular

import pwsframework as pws

from ..evidence.process import Covariance
from ..kernels.gaussian import Gaussian


@attrs.frozen(eq=False)
class Posterior:
    """``mean`` is the fitted function. The rest gives the variance, from its terms t = [1, z, bumps]."""

    mean: pws.Expansion
    noise: float  # a variance
    signal: float  # the kernel's prior variance, over the noise
    whitening: pws.Array  # bumps @ whitening are the features of the unit kernel
    spread: pws.Array  # ‖t @ spread‖² is the variance of the features' part, over the noise

    @classmethod
    def fit(cls, covariance: Covariance, X: pws.Array, y: pws.Array, max_rank: int) -> Self:
        # A feature matters while its share of the kernel, over all rows, could show above the noise.
        tol = float(np.clip(0.1 / (covariance.signal * len(y)), 1e-11, 1e-3))
        pool = X[pws.spread_rows(len(X), 10 * max_rank)]
        basis, _ = pws.Basis.fit(Gaussian(1 / covariance.rates), pool, max_rank, tol)
        whitening = solve_triangular(basis.factor, np.eye(len(basis.factor)), lower=True).T
        form = pws.Expansion(
            covariance.center,
            np.zeros(1),
            np.zeros((X.shape[1], 1)),
            centers=basis.anchors - covariance.center,
            rates=covariance.rates,
        )
        scales = np.append(covariance.trend_scales, np.full(len(whitening), np.sqrt(covariance.signal)))
        gram = np.diag(np.append(scales**-2, 1e-12 * len(y)))
        for start in range(0, len(y), 2_000):
            rows = slice(start, start + 2_000)
            block = X[rows]
            terms = np.column_stack(
                [np.ones(len(block)), block - form.origin, form.bumps(block) @ whitening, y[rows]]
            )
            gram += terms.T @ terms
        # With y as a last column, one factorisation gives the weights and the misfit too.
        lower = np.linalg.cholesky(gram + np.diag(1e-13 * gram.diagonal()))
        spread = solve_triangular(lower[:-1, :-1], np.eye(len(scales)), lower=True).T
        spread[X.shape[1] + 1 :] = whitening @ spread[X.shape[1] + 1 :]
        intercept, linear, weights = np.split(spread @ lower[-1, :-1, None], [1, X.shape[1] + 1])
        mean = attrs.evolve(form, intercept=intercept[0], linear=linear, weights=weights)
        return cls(mean, lower[-1, -1] ** 2 / max(len(y) - 2, 1), covariance.signal, whitening, spread)

    def variance(self, X: pws.Array) -> pws.Array:
        """Of a new observation."""
        return pws.in_blocks(self._variance, X, len(self.spread) // 4)

    def _variance(self, X: pws.Array) -> pws.Array:
        bumps = self.mean.bumps(X)
        features = bumps @ self.whitening
        doubt = np.column_stack([np.ones(len(X)), X - self.mean.origin, bumps]) @ self.spread
        left_out = np.maximum(1 - np.vecdot(features, features), 0)
        return self.noise * (1 + np.vecdot(doubt, doubt) + self.signal * left_out)
