"""Changes of level or slope alone.

A new segment must pay again for its seasons, lags and noise, which hides a change that keeps them all.
So within each segment such changes are tried as further terms of its one model.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

import pwsframework as pws

from .backgrounds import Memory, Surface
from .cuts import CutSearch, doubt
from .fitting import Extra, Fit, Residuals, full_fit, refit, residuals, wanders
from .terms import CONSTANT, Series

SPARE_PLACES = 30  # a short series pays as if it had so many more, as its noise is barely known
START_DISCOUNT = 3.0  # nats off each shift while looking for a start, as several may pay only together
LONGEST = 1000  # rows tried at once
PENALTIES = 4, 8, 16, 32  # for each bend of a walk, in variances of its steps
PLACES, SURPRISES = 50, 20
RISES = 1.0, 3.0, 6.0, np.inf


class Shift(NamedTuple):
    """A move that takes ``rise`` samples about a ``row``. One that never ends is a bend."""

    row: int
    rise: float


def _all_kinds(rows: Iterable[int]) -> list[Shift]:
    return [Shift(row, rise) for row in rows for rise in RISES]


def _evidence(found: tuple[Fit, list[Shift]]) -> float:
    return found[0].evidence


@pws.compiled
def _mean_changes(values: pws.Array, penalty: float) -> list[int]:
    """Where the best piecewise constant changes, if each piece adds a ``penalty`` to the squared errors."""
    sums, count = np.append(0.0, values.cumsum()), len(values)
    gains, starts = np.full(count + 1, -np.inf), np.zeros(count + 1, np.intp)
    gains[0] = 0
    for stop in range(1, count + 1):
        for start in range(stop - 3):
            gain = gains[start] + (sums[stop] - sums[start]) ** 2 / (stop - start) - penalty
            if gain > gains[stop]:
                gains[stop], starts[stop] = gain, start
    found = [starts[count]]
    while found[-1]:
        found.append(starts[found[-1]])
    return found[:-1]


class ShiftSearch:
    def __init__(self, series: Series, rows: pws.Indices, places: range) -> None:
        self.series, self.rows, self.places = series, rows, places
        self.stride = len(places) // PLACES + 1
        self.time, y = series.time[rows], series.y[rows]
        slopes = (y[4:] - y[:-4]) / (self.time[4:] - self.time[:-4])
        self.slope_unit = 2 * np.sqrt(np.mean(slopes**2)) / (y.std() + 1e-9)

    def _terms(self, shifts: list[Shift], discount: float) -> Extra:
        rows, rises = np.array(shifts).reshape(-1, 2).T[:, :, None]
        bends, since = np.isinf(rises), self.time - self.series.time[rows.astype(np.intp) - 1]
        widths = np.where(bends, 1, rises)
        terms = np.where(
            bends, self.slope_unit * since.clip(min=0), ((since + widths // 2) / widths).clip(0, 1)
        )
        # Several rows serve a bend about equally well, so there are fewer places to choose from.
        prices = np.log(len(self.series) / np.where(bends, 3, 1) + SPARE_PLACES)
        return Extra(terms - terms.mean(axis=1, keepdims=True), prices[:, 0] - discount)

    def fit(
        self, kept: Sequence[Shift], tried: Sequence[Shift], discount: float = 0.0, bare: bool = False
    ) -> tuple[Fit, list[Shift]]:
        """The best model that starts from the ``kept`` shifts and may take any ``tried``, and its shifts.

        A ``bare`` one has no lags and no curve.
        """
        shifts, first = [*kept, *tried], len(self.series.prices)
        hint = [CONSTANT, *range(first, first + len(kept))]
        banned = self.series.dynamic if bare else ()
        fit = full_fit(self.series, self.rows, banned, hint, not bare, self._terms(shifts, discount))
        taken = [shifts[term - first] for term in fit.terms if term >= first]
        # Each paid to name its row, but their order is no choice.
        return attrs.evolve(fit, evidence=fit.evidence + math.lgamma(len(taken) + 1)), taken

    def refined(self, shifts: list[Shift]) -> tuple[Fit, list[Shift]]:
        """Move or drop one shift at a time while that helps."""
        return pws.climb(self.fit(shifts, []), self._moved, _evidence, rounds=3, margin=0.5)

    def _moved(self, best: tuple[Fit, list[Shift]], _: int) -> list[tuple[Fit, list[Shift]]]:
        for shift in best[1]:
            near = [row for row in self.places if abs(row - shift.row) <= self.stride + 6]
            trial = self.fit([other for other in best[1] if other != shift], _all_kinds(near))
            best = max(best, trial, key=_evidence)
        return [best]

    def _walked(self) -> tuple[Fit, list[Shift]]:
        """The best bends of a walk, placed all at once, as neither end of a brief slump pays alone."""
        walk = refit(self.series, self.rows, Memory(1.0), banned=self.series.dynamic)
        steps = Residuals.of(self.series, self.rows, walk).errors
        options = {tuple(self.rows[_mean_changes(steps, each * steps.var())].tolist()) for each in PENALTIES}
        bends = [[Shift(row, np.inf) for row in rows if row in self.places] for rows in sorted(options)]
        fits = [self.fit(each, []) for each in bends if each]
        return max(fits, key=_evidence, default=(walk, []))

    def best(self) -> list[Shift]:
        plain = full_fit(self.series, self.rows)
        if plain.terms.max() >= self.series.n_linear or isinstance(plain.background, Surface):
            return []
        # A step shows only at its own row, which a grid would miss, and there it is a surprise.
        surprises = self.rows[np.argsort(-residuals(self.series, self.rows))[:SURPRISES]].tolist()
        grid = _all_kinds(
            sorted({*self.places[:: self.stride], *(row for row in surprises if row in self.places)})
        )
        # Lags or a curve follow a bend so well that no single shift pays beside them.
        starts = [*(self.fit([], grid, START_DISCOUNT, bare) for bare in (False, True)), self._walked()]
        hopeful = [
            shifts for fit, shifts in starts if shifts and fit.evidence > plain.evidence - 5 * len(shifts)
        ]
        fit, shifts = max(map(self.refined, hopeful), key=_evidence, default=(plain, []))
        return shifts if fit.evidence > plain.evidence + doubt(len(shifts)) else []


def find_shifts(cutter: CutSearch, start: int, stop: int) -> list[int]:
    """The rows where the level or the slope of a segment changes."""
    series, room, found = cutter.series, cutter.room(start, stop), []
    for rows in np.array_split(np.arange(start, stop), (stop - start) // LONGEST + 1):
        places = range(max(room.start, rows[0] + 3), min(room.stop, rows[-1] - 2))
        if len(places) and len(rows) > 8 and wanders(series.y[rows], 16):
            found += [shift.row for shift in ShiftSearch(series, rows, places).best()]
    return found
