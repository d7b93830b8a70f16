"""What may run under a segment's terms without being a change: correlated noise, a curve or a surface.

Each background whitens a table. It gives the standardised errors of predicting each column from those
before it, and their variances in units of the noise. Time is the samples' own, so gaps do no harm.
"""

import math
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from ...algebra.kalman import whiten
from ...algebra.ridge import RidgePath
from ...algebra.running import innovations
from .terms import Series

NARROWEST = 1.5  # bandwidth, in samples
PENALTIES = np.logspace(1, -4, 21)  # variances of the noise, over that of a surface


@pws.compiled
def _steps(time: pws.Array, rows: pws.Indices, first: float) -> pws.Array:
    steps = np.full(len(rows), first)
    for i in range(1, len(rows)):
        steps[i] = abs(time[rows[i]] - time[rows[i - 1]])
    return steps


@attrs.frozen
class Memory:
    """Noise that keeps a ``share`` of its last value. At 1 it is a random walk.

    It is seen through white noise of ``blur`` times the variance of its own shocks.
    """

    share: float
    blur: float = 0.0

    @property
    def price(self) -> float:
        """A slow level that is seen through noise can pass for any faint step, so it must prove itself."""
        return 5.0 if self.blur else 1.5

    def whiten(self, table: pws.Array, series: Series, rows: pws.Indices) -> tuple[pws.Array, pws.Array]:
        steps, shock = _steps(series.time, rows, 1.0 if self.share == 1 else 1e4), 1 / (1 + self.blur)
        return whiten(table, steps, (0,), self.share, shock, 1 - shock)


@attrs.frozen
class Curve:
    """White noise on a curve whose third derivative is white too. A corner costs it more than a bend."""

    bandwidth: float
    price = 3.5

    def whiten(self, table: pws.Array, series: Series, rows: pws.Indices) -> tuple[pws.Array, pws.Array]:
        steps = _steps(series.time, rows, 1.0) / self.bandwidth
        # The curve has been running before the first row. After a long gap it is unknown anyway.
        steps[0] = min(steps.sum() / 2, 20.0)
        return whiten(table, np.minimum(steps, 50.0), (0, 0, 0), 1.0, 1 / self.bandwidth, 1.0)


@attrs.frozen
class Surface:
    """White noise on a Gaussian process of the regressors, whose variance is the noise's over ``penalty``."""

    penalty: float
    price = 2.0

    @classmethod
    def of(cls, series: Series, rows: pws.Indices, y: pws.Array) -> Self:
        """With the likeliest penalty."""
        assert series.features
        table = np.column_stack([series.features.at(rows), y])
        log_dets, misfits = RidgePath.of_moments(table.T @ table).likelihood_terms(PENALTIES)
        return cls(PENALTIES[np.argmin(len(y) * np.log(misfits.clip(0) + len(y) * series.floor) + log_dets)])

    def whiten(self, table: pws.Array, series: Series, rows: pws.Indices) -> tuple[pws.Array, pws.Array]:
        assert series.features
        features = series.features.at(rows).T
        return innovations(
            np.asfortranarray(np.vstack([features, table])), np.full(len(features), self.penalty)
        )


Background = Memory | Curve | Surface
MEMORIES = (
    Memory(0.5),
    Memory(0.75),
    Memory(0.9),
    Memory(1.0),
    Memory(0.99, blur=2.0),
    Memory(0.995, blur=15.0),
)


def curves(duration: float) -> list[Curve]:
    count = int(math.log2(max(duration / NARROWEST, 1)))
    return [Curve(duration / 2**k) for k in range(2, count + 1)]
