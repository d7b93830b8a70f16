"""Sudden, lasting moves far larger than a series otherwise makes.

Evidence cannot tell them from a random walk with heavy tails, but they are what is meant by a change.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

import pwsframework as pws

from .fitting import residuals
from .terms import Series

PLATEAU = 9  # samples for which a move must last
NEARBY = 15 * PLATEAU
SALIENT = 5.0  # standard deviations


def _moves(y: pws.Array, width: int) -> pws.Array:
    """The median of the ``width`` values from each row on, less that of those before, less the usual."""
    levels = np.pad(median_filter(y, width, mode="mirror"), width, mode="edge")
    moves = levels[width + width // 2 :][: len(y)] - levels[width // 2 :][: len(y)]
    return moves - median_filter(moves, NEARBY, mode="mirror")


def find_jumps(series: Series, start: int, stop: int) -> list[int]:
    """The rows of a segment where it jumps and its terms don't say why, the largest jump first."""
    rows = np.arange(start, stop)
    if len(rows) < 4 * PLATEAU:
        return []
    y, time = series.y[rows], series.time[rows]
    steps, lasting = np.diff(y, prepend=y[0]), _moves(y, PLATEAU)
    usual = np.maximum(
        1.48 * median_filter(np.abs(lasting), NEARBY, mode="mirror"),
        uniform_filter1d(np.abs(steps), NEARBY) / 2,
    )
    salient = np.abs(lasting) > SALIENT * (usual + np.sqrt(series.floor))
    salient &= _moves(y, 3) * lasting > 0.6 * lasting**2
    salient &= maximum_filter1d(np.diff(time, prepend=time[0]), 5) <= 4  # much may happen in a gap
    if salient.any():
        errors = residuals(series, rows)
        salient &= maximum_filter1d(errors, 3) > np.maximum(
            np.abs(lasting) / 4, SALIENT * 1.48 * np.median(errors)
        )
    along = np.where(salient, steps * np.sign(lasting), 0)
    found = np.flatnonzero((along > 0) & (along == maximum_filter1d(along, PLATEAU)))
    return rows[found[np.argsort(-np.abs(lasting[found]))]].tolist()
