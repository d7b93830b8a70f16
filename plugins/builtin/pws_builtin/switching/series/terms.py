"""The terms from which each segment builds its model, and the price of each in nats."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from .features import Features
from .readings import error_floor, without_pile
from .seasons import seasonal_profile

CONSTANT, TREND, FIRST_ROW, SECOND_ROW = range(4)
LONGEST = 20_000  # rows that are fitted at once, which bounds the memory
SHAPES = 6  # nonlinear terms of one regressor


@attrs.frozen(eq=False)
class Series:
    """Standardised rows in time order; ``X`` is (d, n) and ``season`` is (0, n) or (3, n).

    ``floor`` is the variance below which errors don't count, and ``noise`` the usual variance.
    ``sources`` (d,) is 0 for a lag of y, and else the number of an input.
    ``curved`` lists the regressors with nonlinear terms, and ``features`` span a kernel over them.
    ``shapes`` (k, n) are further nonlinear terms, from a user's kernel.
    """

    time: pws.Array
    X: pws.Array
    y: pws.Array
    season: pws.Array
    floor: float
    noise: float
    density: pws.Density
    sources: pws.Indices
    curved: pws.Indices = attrs.field(factory=lambda: np.zeros(0, np.intp))
    features: Features | None = None
    shapes: pws.Array = attrs.field(factory=lambda: np.zeros((0, 0)))

    @classmethod
    def of(
        cls, samples: pws.Samples, openings: pws.Indices, sources: pws.Indices, density: pws.Density
    ) -> Self:
        """The samples' rows are [time, lags], and each record's first sample is among ``openings``."""
        time, y = (openings[samples.experiment] + samples.index).astype(float), without_pile(samples.y)
        y, X = (pws.Scaling.standard(values)(values) for values in (y, samples.X[:, 1:]))
        clock = pws.Scaling.standard(time)(time)
        informative = X.any(axis=0) & (np.abs(clock @ X) < (1 - 1e-12) * len(y))
        parts = [
            part
            for rows in np.split(np.arange(len(y)), time.searchsorted(openings[1:]))
            for part in np.array_split(rows, len(rows) // LONGEST + 1)
        ]
        season = np.hstack([seasonal_profile(time[rows], y[rows]) for rows in parts])
        season = season / season[0].std() if season.any() else season[:0].copy()
        floor = error_floor(y)
        noise = float(np.median(np.diff(y, prepend=y[0]) ** 2)) + floor
        X = np.ascontiguousarray(X.T[informative])
        return cls(time, X, y, season, floor, noise, density, sources[informative])

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_linear(self) -> int:
        """How many terms precede the nonlinear ones."""
        return 4 + len(self.season) + bool(len(self.season)) + len(self.X)

    @property
    def dynamic(self) -> range:
        """The terms of the lags, linear and then nonlinear."""
        return range(self.n_linear - len(self.X), len(self.prices))

    @cached_property
    def first_lags(self) -> pws.Indices:
        """The terms of the latest two lags of each signal."""
        is_early = np.append([True, True], self.sources[2:] != self.sources[:-2])[: len(self.X)]
        return self.dynamic.start + np.flatnonzero(is_early | (np.diff(self.sources, prepend=-1) > 0))

    @cached_property
    def prices(self) -> pws.Array:
        count = len(self.curved)
        nonlinear = SHAPES * count + count * (count - 1) // 2 + len(self.shapes)
        prices = np.full(self.n_linear + nonlinear, 1 + np.log1p(nonlinear))
        prices[: self.n_linear] = 1 + np.log1p(len(self.X)) / 2
        prices[CONSTANT] = 0
        return prices

    def units(self, rows: pws.Indices) -> pws.Array:
        """The centre and spread of the time, of each regressor and of y on some rows, (d + 2, 2)."""
        return _units(self.time, self.X, self.y, rows)

    def table(self, rows: pws.Indices, units: pws.Array) -> pws.Array:
        """Each term and then y on some rows, (terms + 1, len(rows)), in some ``units``."""
        table = _table(self.time, self.X, self.y, self.season, self.curved, rows, units, len(self.prices))
        if len(self.shapes):
            table[-1 - len(self.shapes) : -1] = self.shapes[:, rows]
        return table


@pws.compiled
def _units(time: pws.Array, X: pws.Array, y: pws.Array, rows: pws.Indices) -> pws.Array:
    units = np.empty((len(X) + 2, 2))
    for j in range(len(units)):
        values = time if j == 0 else y if j > len(X) else X[j - 1]
        mean = square = 0.0
        for row in rows:
            mean += values[row] / len(rows)
        for row in rows:
            square += (values[row] - mean) ** 2 / len(rows)
        units[j, 0], units[j, 1] = mean, np.sqrt(square) + 1e-9
    return units


@pws.compiled
def _table(
    time: pws.Array,
    X: pws.Array,
    y: pws.Array,
    season: pws.Array,
    curved: pws.Indices,
    rows: pws.Indices,
    units: pws.Array,
    width: int,
) -> pws.Array:
    table, count = np.zeros((width + 1, len(rows))), len(rows)
    for i, row in enumerate(rows):
        table[CONSTANT, i], table[TREND, i] = 1, (time[row] - units[0, 0]) / units[0, 1]
        table[width, i] = y[row] - units[-1, 0]
    # The lags of a segment's first rows belong to the one before, so those rows may jump.
    table[FIRST_ROW, 0], table[SECOND_ROW, min(1, count - 1)] = 1, 1
    k = 4
    for j in range(len(season) + (len(season) > 0)):  # the last lets the season grow
        for i, row in enumerate(rows):
            table[k, i] = season[j, row] if j < len(season) else season[0, row] * table[TREND, i]
        k += 1
    linear = k
    for j in range(len(X)):
        for i, row in enumerate(rows):
            table[k, i] = (X[j, row] - units[j + 1, 0]) / units[j + 1, 1]
        k += 1
    for place, j in enumerate(curved):
        for i in range(count):
            z = table[linear + j, i]
            bump = 1 / (1 + z * z)
            table[k, i], table[k + 1, i], table[k + 2, i] = z * z / 2, z * z * z / 4, 2 * abs(z)
            table[k + 3, i], table[k + 4, i], table[k + 5, i] = 4 * z * bump, 4 * bump**2, 8 * z * bump**4
        k += SHAPES
        for other in curved[:place]:
            for i in range(count):
                table[k, i] = table[linear + j, i] * table[linear + other, i]
            k += 1
    return table
