"""Changes of level or slope alone.

A new segment must pay again for its seasons, lags and noise, which hides a change that keeps them all.
So within each segment such changes are tried as further terms of its one model.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

import pwsframework as pws

from .backgrounds import Surface
from .fitting import Extra, Fit, full_fit, residuals
from .terms import CONSTANT, Series

STEP_PRICE = 2.0  # nats, beyond those that name a row
LURE = 3.0  # the discount while looking for a start
LONGEST = 1000  # rows tried at once
PLACES, SURPRISES = 50, 20
RISES = 1.0, 3.0, 6.0, np.inf


class Shift(NamedTuple):
    """A move that takes ``rise`` samples about a ``row``. One that never ends is a bend."""

    row: int
    rise: float


def _all_kinds(rows: Iterable[int]) -> list[Shift]:
    return [Shift(row, rise) for row in rows for rise in RISES]


class _ShiftSearch:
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
        prices = np.where(bends, np.log(len(self.series) / 3 + 120), np.log(len(self.series)) + STEP_PRICE)
        return Extra(terms - terms.mean(axis=1, keepdims=True), prices[:, 0] - discount)

    def fit(
        self, kept: Sequence[Shift], tried: Sequence[Shift], discount: float = 0.0, **options: Any
    ) -> tuple[Fit, list[Shift]]:
        """The best model that starts from the ``kept`` shifts and may take any ``tried``, and its shifts."""
        shifts, first = [*kept, *tried], len(self.series.prices)
        hint = [CONSTANT, *range(first, first + len(kept))]
        fit = full_fit(self.series, self.rows, hint=hint, extra=self._terms(shifts, discount), **options)
        return fit, [shifts[term - first] for term in fit.terms if term >= first]

    def refined(self, shifts: list[Shift]) -> tuple[Fit, list[Shift]]:
        """Move or drop one shift at a time while that helps."""
        fit, shifts = self.fit(shifts, [])
        for _ in range(3):
            before = fit.evidence
            for shift in list(shifts):
                near = [row for row in self.places if abs(row - shift.row) <= self.stride + 6]
                trial, moved = self.fit([other for other in shifts if other != shift], _all_kinds(near))
                if trial.evidence > fit.evidence:
                    fit, shifts = trial, moved
            if fit.evidence < before + 0.5:
                break
        return fit, shifts

    def best(self) -> list[Shift]:
        plain = full_fit(self.series, self.rows)
        if plain.terms.max() >= self.series.n_linear or isinstance(plain.background, Surface):
            return []
        # A step shows only at its own row, which a grid would miss, and there it is a surprise.
        surprises = self.rows[np.argsort(-residuals(self.series, self.rows))[:SURPRISES]].tolist()
        grid = _all_kinds(
            sorted({*self.places[:: self.stride], *(row for row in surprises if row in self.places)})
        )
        starts = [self.fit([], grid, LURE)]
        # Lags or a curve follow a bend so well that no single shift pays beside them.
        lags = range(self.series.n_linear - len(self.series.X), len(self.series.prices))
        starts.append(self.fit([], grid, LURE, banned=lags, smooth=False))
        hopeful = [
            shifts for fit, shifts in starts if shifts and fit.evidence > plain.evidence - 5 * len(shifts)
        ]
        fit, shifts = max(
            map(self.refined, hopeful), key=lambda found: found[0].evidence, default=(plain, [])
        )
        return shifts if fit.evidence > plain.evidence + plain.benefit_of_doubt else []


def find_shifts(series: Series, start: int, stop: int, room: range) -> list[int]:
    """The rows of ``room`` where the level or the slope of a segment changes."""
    found = []
    for rows in np.array_split(np.arange(start, stop), (stop - start) // LONGEST + 1):
        places = range(max(room.start, rows[0] + 3), min(room.stop, rows[-1] - 2))
        if len(places) and len(rows) > 8:
            found += [shift.row for shift in _ShiftSearch(series, rows, places).best()]
    return found
