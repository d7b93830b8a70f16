"""A Gaussian process whose hyperparameters maximise the evidence.

Its covariance is s·(I + a·G + Σ_j b_j t_j t_jᵀ), where G is a Gaussian kernel with a rate (1/σ) for each
column, and the t_j are the constant and the centred columns. The noise variance s is integrated out.
The hyperparameters are one vector of logarithms: a, the d rates, and the d + 1 values of b.
"""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from scipy.linalg import lapack, solve_triangular

import pwsframework as pws

from .score import NOISE_PRIOR, mode_evidence

RATE_COST = 0.3  # nats for each unit of rate: an exponential prior that favours smooth functions
HYPER_VARIANCE = 4.0  # the prior variance of each logarithm, which sets the price of tuning it


def hyperparameters(signal: float, rates: pws.Array) -> pws.Array:
    return np.log(np.concatenate([[signal], rates, np.full(len(rates) + 1, signal)]))


def cold_starts(X: pws.Array) -> list[pws.Array]:
    """From nearly affine to wiggly."""
    rates = 1 / np.maximum(X.std(axis=0), 0.05) / np.sqrt(X.shape[1])
    return [hyperparameters(signal, factor * rates) for signal, factor in ((100, 0.4), (30, 1.3), (10, 5))]


def revived(logs: pws.Array) -> pws.Array:
    """A start near ``logs`` in which the terms that were switched off can grow again."""
    return np.maximum(logs, hyperparameters(1.0, np.full(len(logs) // 2 - 1, 0.05)))


@attrs.frozen(eq=False)
class Covariance:
    """The prior covariance of the function, in units of the noise variance."""

    logs: pws.Array
    center: pws.Array

    @property
    def signal(self) -> float:
        return float(np.exp(self.logs[0]))

    @property
    def rates(self) -> pws.Array:
        return np.exp(self.logs[1 : len(self.center) + 1])

    @property
    def trend_scales(self) -> pws.Array:
        return np.exp(self.logs[len(self.center) + 1 :] / 2)

    def trend(self, X: pws.Array) -> pws.Array:
        """The features of the affine part."""
        return np.column_stack([np.ones(len(X)), X - self.center]) * self.trend_scales

    def bumps(self, X: pws.Array, Z: pws.Array) -> pws.Array:
        """The Gaussian part."""
        left, right = (X - self.center) * self.rates, (Z - self.center) * self.rates
        exponent = left @ right.T
        exponent -= 0.5 * np.vecdot(left, left)[:, None]
        exponent += self.logs[0] - 0.5 * np.vecdot(right, right)
        # Far smaller values would slow the factorisation with denormal numbers.
        return np.exp(np.maximum(exponent, -60.0, out=exponent), out=exponent)

    def __call__(self, X: pws.Array, Z: pws.Array) -> pws.Array:
        return self.bumps(X, Z) + self.trend(X) @ self.trend(Z).T


class Process:
    """The posterior given ``X`` and ``y`` of order 1. Noise below the variance ``floor`` earns nothing."""

    evidence: float  # once tuned: the fit, less the price of the hyperparameters by Laplace's approximation

    def __init__(self, X: pws.Array, y: pws.Array, logs: pws.Array, floor: float) -> None:
        self.X, self.y, self.floor = X, y, floor
        self.covariance = Covariance(logs, X.mean(axis=0))
        self._bumps, self._trend = self.covariance.bumps(X, X), self.covariance.trend(X)
        matrix = self._trend @ self._trend.T.copy()
        matrix += self._bumps
        matrix.flat[:: len(y) + 1] += 1
        self._cholesky, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        self.fit = -np.inf
        if not failed:
            self._alpha, _ = lapack.dpotrs(self._cholesky, y, lower=True)
            misfit, log_det = y @ self._alpha, 2 * np.log(self._cholesky.diagonal()).sum()
            self.noise = (misfit + floor * (len(y) + np.prod(NOISE_PRIOR))) / (len(y) + NOISE_PRIOR[0])
            self.fit = mode_evidence(float(len(y)), log_det, misfit, floor)
            self.fit -= RATE_COST * self.covariance.rates.sum()

    @classmethod
    def tuned(
        cls, X: pws.Array, y: pws.Array, starts: Sequence[pws.Array], floor: float, tol: float = 0.1
    ) -> Self:
        """Climb from the best of ``starts`` by damped Newton steps, until one gains under ``tol`` nats."""
        columns = X.shape[1]
        lowest, highest = (
            hyperparameters(1e-4, np.full(columns, 1e-4)),
            hyperparameters(1e9, np.full(columns, 50.0)),
        )
        reach = np.repeat([2.0, 1.0, 3.0], [1, columns, columns + 1])
        process = max((cls(X, y, logs, floor) for logs in starts), key=lambda start: start.fit)
        damping, gain = 0.1, np.inf
        for steps_left in range(30, -1, -1):
            gradient, information = process.derivatives()
            logs = process.covariance.logs
            free = np.where(gradient > 0, logs < highest, logs > lowest)
            if gain < tol or not steps_left:
                break
            for _ in range(4):
                # Damping each term by its own gradient bounds the step, yet lets a fading term go fast.
                matrix = information + np.diag((1 + damping) * np.abs(gradient) / reach + 0.01 * damping)
                step = np.zeros_like(logs)
                step[free] = np.linalg.solve(matrix[np.ix_(free, free)], gradient[free])
                step = np.clip(step, -reach, reach) / max(1, damping)
                trial = cls(X, y, np.clip(logs + step, lowest, highest), floor)
                if trial.fit > process.fit or gradient @ step < tol:
                    break
                damping = max(4 * damping, 2.0)
            if trial.fit <= process.fit:
                break
            process, gain, damping = (
                trial,
                (trial.fit - process.fit) * max(1, damping),
                max(damping / 3, 0.01),
            )
        process.evidence = (
            process.fit - np.linalg.slogdet(np.eye(len(logs)) + HYPER_VARIANCE * information)[1] / 2
        )
        del process._bumps
        return process

    def derivatives(self) -> tuple[pws.Array, pws.Array]:
        """The gradient of ``fit`` in the logarithms, and their average information (as in REML)."""
        alpha, bumps, trend, rates = self._alpha, self._bumps, self._trend, self.covariance.rates
        Z, columns = (self.X - self.covariance.center) * rates, len(rates)
        inverse, _ = lapack.dpotri(self._cholesky, lower=True)
        self._precisions = inverse.diagonal().copy()
        # Column k of `moved` is (∂C/∂log_k)·α, and `traces` holds tr(C⁻¹ ∂C/∂log_k).
        smooth = bumps @ (alpha[:, None] * np.column_stack([np.ones(len(Z)), Z, Z**2]))
        plain, first, second = smooth[:, :1], smooth[:, 1 : columns + 1], smooth[:, columns + 1 :]
        moved = np.column_stack([plain, 2 * Z * first - Z**2 * plain - second, trend * (alpha @ trend)])
        inverse *= bumps.T  # one triangle only
        sums = inverse.sum(axis=0) + inverse.sum(axis=1)
        whitened, _ = lapack.dtrtrs(self._cholesky, np.column_stack([trend, moved]), lower=True)
        trend, whitened = whitened[:, : columns + 1], whitened[:, columns + 1 :]
        traces = np.concatenate(
            [
                [sums.sum() - inverse.trace()],
                4 * np.vecdot(Z.T, (inverse @ Z).T) - 2 * sums @ Z**2,
                np.vecdot(trend.T, trend.T),
            ]
        )
        explained = alpha @ moved / self.noise
        gradient = (explained - traces) / 2
        gradient[1 : columns + 1] -= RATE_COST * rates
        information = whitened.T @ whitened / self.noise - np.outer(explained, explained) / (
            len(Z) + NOISE_PRIOR[0]
        )
        return gradient, information / 2

    def left_out(self) -> tuple[pws.Array, pws.Array]:
        """The error and its variance at each of the process's own points, predicted from the others."""
        return self._alpha / self._precisions, self.noise / self._precisions

    def mean(self, X: pws.Array) -> pws.Array:
        trend = self.covariance.trend(X) @ (self._alpha @ self._trend)
        return self.covariance.bumps(X, self.X) @ self._alpha + trend

    def predict(self, X: pws.Array) -> tuple[pws.Array, pws.Array]:
        """The mean and variance of new observations."""
        cross, trend = self.covariance(X, self.X), self.covariance.trend(X)
        known = solve_triangular(self._cholesky, cross.T, lower=True, check_finite=False)
        unknown = self.covariance.signal + np.vecdot(trend, trend) - np.vecdot(known.T, known.T)
        return cross @ self._alpha, self.noise * (1 + np.maximum(unknown, 0))
