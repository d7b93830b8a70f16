"""Corners of a noisy trend, by the contest between a continuous broken line and a smooth curve."""

import numpy as np
from scipy.ndimage import uniform_filter1d

import pwsframework as pws

from ...algebra.joint.breaks import Kink
from ...algebra.joint.rows import Rows
from ...algebra.kinks.contest import Contest
from ...algebra.kinks.search import BreakSearch
from .backgrounds import Curve
from .cuts import CutSearch
from .fitting import Fit, curve_evidence
from .terms import Series

MOST_PIECES, MOST_ROWS, FEWEST_ROWS = 12, 1000, 20
SLOW_SHARE = 0.3  # of the variance
CLOSE = 8.0  # nats


def _corner_times(time: pws.Array, y: pws.Array, floor: float) -> pws.Array:
    """Where the broken line bends, if it wins."""
    clock, level = pws.Scaling.standard(time), pws.Scaling.standard(y)
    rows = Rows(clock(time)[:, None], level(y), np.ones(len(y)), floor / float(level.scale) ** 2)
    search = BreakSearch(np.zeros(1, np.intp), MOST_PIECES, seed=0, may_curve=False)
    line = Contest.of(rows.thinned(MOST_ROWS), search, curves=True).decided(None).winner
    is_broken = not line.bumps and all(isinstance(each, Kink) for each in line.breaks)
    return clock.undo(np.array([-each.faces[0, 0] / each.faces[0, 1] for each in line.breaks if is_broken]))


def _is_trend(series: Series, rows: pws.Indices, fit: Fit) -> bool:
    """Whether much of y is slow, and a curve of the time explains it about as well as anything."""
    y = series.y[rows]
    if (
        len(y) < FEWEST_ROWS
        or uniform_filter1d(y, max(len(y) // MOST_PIECES, 4)).var() < SLOW_SHARE * y.var()
    ):
        return False
    return isinstance(fit.background, Curve) or curve_evidence(series, rows) > fit.evidence - CLOSE


def find_corners(cutter: CutSearch, start: int, stop: int) -> list[int]:
    """The rows where a segment's trend bends sharply."""
    series, rows = cutter.series, np.arange(start, stop)
    if not _is_trend(series, rows, cutter.fit(start, stop)):
        return []
    times = _corner_times(series.time[rows], series.y[rows], series.floor)
    return np.unique(series.time.searchsorted(times + 0.5).clip(start + 1, stop - 1)).tolist()
