"""What may run under a segment's terms without being a change: correlated noise, a curve or a surface.

Each background whitens a table. It gives the standardised errors of predicting each column from those
before it, and their variances in units of the noise. Time is the samples' own, so gaps do no harm.
"""

import math

import attrs
import numpy as np
from scipy.linalg import lapack

import pwsframework as pws

from .terms import Series

BLOCK = 64
NARROWEST = 1.5  # bandwidth, in samples


def _steps(series: Series, rows: pws.Indices) -> pws.Array:
    time = series.time[rows]
    steps = np.ones(len(rows))
    steps[1:] = np.abs(time[1:] - time[:-1])
    return steps


@attrs.frozen
class Memory:
    """Noise that keeps a ``share`` of its last value. At 1 it is a random walk.

    It is seen through white noise of ``blur`` times the variance of its own shocks.
    """

    share: float
    blur: float = 0.0
    price = 1.5

    def whiten(self, table: pws.Array, series: Series, rows: pws.Indices) -> tuple[pws.Array, pws.Array]:
        return _whiten_memory(table, _steps(series, rows), self.share, self.blur)


@attrs.frozen
class Curve:
    """White noise on a curve whose third derivative is white too. A corner costs it more than a bend."""

    bandwidth: float
    price = 3.5

    def whiten(self, table: pws.Array, series: Series, rows: pws.Indices) -> tuple[pws.Array, pws.Array]:
        return _whiten_curve(table, _steps(series, rows) / self.bandwidth, 1 / self.bandwidth)


@attrs.frozen
class Surface:
    """White noise on a Gaussian process of the regressors, whose variance is ``ratio`` times the noise's."""

    ratio: float
    price = 2.0

    @classmethod
    def of(cls, series: Series, rows: pws.Indices, y: pws.Array) -> "Surface":
        """With the likeliest ratio."""
        features, ratios = series.features[rows], np.logspace(-1, 4, 21)[:, None]
        sizes, axes = np.linalg.eigh(features.T @ features)
        misfits = y @ y - (ratios * (y @ features @ axes) ** 2 / (1 + ratios * sizes)).sum(axis=1)
        costs = len(y) * np.log(misfits + len(y) * series.floor) + np.log1p(ratios * sizes).sum(axis=1)
        return cls(ratios[costs.argmin(), 0])

    def whiten(self, table: pws.Array, series: Series, rows: pws.Indices) -> tuple[pws.Array, pws.Array]:
        """A Kalman filter of the features' weights, a block of rows at a time."""
        errors, variances, width = np.empty_like(table), np.empty(len(rows)), series.features.shape[1]
        covariance, weights = self.ratio * np.eye(width), np.zeros((width, len(table)))
        for start in range(0, len(rows), BLOCK):
            block = slice(start, start + BLOCK)
            features = series.features[rows[block]]
            cross = features @ covariance
            factor, _ = lapack.dpotrf(cross @ features.T + np.eye(len(features)), lower=True)
            inverse, _ = lapack.dtrtri(factor, lower=True)
            gain, surprise = inverse @ cross, inverse @ (table[:, block].T - features @ weights)
            errors[:, block], variances[block] = surprise.T, factor.diagonal() ** 2
            weights += gain.T @ surprise
            covariance -= gain.T @ gain
        return errors, variances


Background = Memory | Curve | Surface
MEMORIES = Memory(0.5), Memory(0.75), Memory(0.9), Memory(1.0), Memory(0.95, blur=3.0)


def curves(duration: float) -> list[Curve]:
    count = int(math.log2(max(duration / NARROWEST, 1)))
    return [Curve(duration / 2**k) for k in range(2, count + 1)]


@pws.compiled
def _whiten_memory(
    table: pws.Array, steps: pws.Array, share: float, blur: float
) -> tuple[pws.Array, pws.Array]:
    """A Kalman filter of one state, in units of the shocks and the blur together."""
    errors, variances, states = np.empty_like(table), np.empty(len(steps)), np.zeros(len(table))
    shock, white, doubt = 1 / (1 + blur), blur / (1 + blur), 0.0
    for i, step in enumerate(steps):
        kept = 0.0 if i == 0 else share if step == 1 else share**step
        doubt = kept**2 * doubt + shock * ((1 - kept**2) / (1 - share**2) if share < 1 else step)
        variances[i] = doubt + white
        gain, scale = doubt / variances[i], 1 / math.sqrt(variances[i])
        for j in range(len(table)):
            error = table[j, i] - kept * states[j]
            errors[j, i], states[j] = scale * error, kept * states[j] + gain * error
        doubt = gain * white
    return errors, variances


@pws.compiled
def _whiten_curve(table: pws.Array, steps: pws.Array, rate: float) -> tuple[pws.Array, pws.Array]:
    """A Kalman filter of the value, slope and bend, with time in bandwidths."""
    errors, variances = np.empty_like(table), np.empty(len(steps))
    value, slope, bend = np.zeros(len(table)), np.zeros(len(table)), np.zeros(len(table))
    vv = vs = vb = ss = sb = bb = 0.0
    for i in range(len(steps)):
        # The curve has been running before the first row. After a long gap it is unknown anyway.
        h = min(steps[i], 50.0) if i else min(steps.sum() / 2, 20.0)
        half = h * h / 2
        vv, vs, vb = vv + h * vs + half * vb, vs + h * ss + half * sb, vb + h * sb + half * bb
        ss, sb = ss + h * sb, sb + h * bb
        vv, vs, ss = vv + h * vs + half * vb, vs + h * vb, ss + h * sb
        q = rate * h
        vv, vs, vb = vv + q * half * half / 5, vs + q * h * half / 4, vb + q * half / 3
        ss, sb, bb = ss + q * h * h / 3, sb + q * h / 2, bb + q
        share = 1 / (1 + vv)
        scale, variances[i] = math.sqrt(share), 1 + vv
        for j in range(len(table)):
            value[j], slope[j] = value[j] + h * slope[j] + half * bend[j], slope[j] + h * bend[j]
            error = table[j, i] - value[j]
            errors[j, i] = scale * error
            value[j] += share * vv * error
            slope[j] += share * vs * error
            bend[j] += share * vb * error
        ss, sb, bb = ss - share * vs * vs, sb - share * vs * vb, bb - share * vb * vb
        vv, vs, vb = share * vv, share * vs, share * vb
    return errors, variances
