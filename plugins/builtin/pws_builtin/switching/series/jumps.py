"""Sudden, lasting moves far larger than a series otherwise makes.

One by one, they cost a random walk with heavy tails less than a change costs. Together they may be too many
for the tail that its other steps show.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d
from scipy.special import gammainc, gammaincc, gammaln, softmax, stdtr, stdtrit

import pwsframework as pws

from .cuts import CutSearch
from .fitting import residuals

PLATEAU = 9  # samples for which a move must last
NEARBY = 15 * PLATEAU
MAD = 1.48  # from a median size to a standard deviation
TAILS = np.geomspace(1, 32, 16)  # degrees of freedom
UNLIKELY = 0.01
LONE = 4  # a lone step must be so many times rarer than a run of them, as it is what a heavy tail makes
SUDDEN, LASTING, SURPRISING = 6.0, 4.0, 5.0  # standard deviations


def _moves(y: pws.Array, width: int) -> pws.Array:
    """The median of the ``width`` values from each row on, less that of those before, less the usual."""
    levels = np.pad(median_filter(y, width, mode="mirror"), width, mode="edge")
    moves = levels[width + width // 2 :][: len(y)] - levels[width // 2 :][: len(y)]
    return moves - median_filter(moves, NEARBY, mode="mirror")


def _salient(values: pws.Array, floor: float) -> pws.Array:
    """The size of each sudden, lasting move at its steepest row, and zero elsewhere."""
    steps, sudden, lasting = np.diff(values, prepend=values[0]), _moves(values, 3), _moves(values, PLATEAU)
    least = uniform_filter1d(np.abs(steps), NEARBY) / 2

    def usual(moves: pws.Array) -> pws.Array:
        spread = MAD * median_filter(np.abs(moves), NEARBY, mode="mirror")
        return np.maximum(spread, least) + np.sqrt(floor)

    salient = (np.abs(sudden) > SUDDEN * usual(sudden)) & (np.abs(lasting) > LASTING * usual(lasting))
    salient &= sudden * lasting > 0.5 * np.maximum(sudden**2, lasting**2)
    salient &= sudden * _moves(values, 2 * PLATEAU - 1) > 0.5 * sudden**2  # a large shock fades
    along = np.where(salient, steps * np.sign(lasting), 0)
    return np.abs(lasting) * ((along > 0) & (along == maximum_filter1d(along, PLATEAU)))


def find_jumps(cutter: CutSearch, start: int, stop: int) -> list[int]:
    """The rows where a segment's level or slope jumps and its terms don't say why, the largest first."""
    series, rows = cutter.series, np.arange(start, stop)
    if len(rows) < 4 * PLATEAU:
        return []
    y, steps = series.y[rows], np.diff(series.time[rows])
    slopes = np.pad(np.diff(y) / steps, (1, 0), mode="edge")
    sizes = np.maximum(_salient(y, series.floor), _salient(slopes, series.floor))
    sizes[1:] *= maximum_filter1d(steps, 5) <= 4  # much may happen in a gap
    if not sizes.any():
        return []
    errors = residuals(series, rows)
    shocks = maximum_filter1d(errors, 3)
    found = np.flatnonzero(
        (sizes > 0) & (shocks > np.maximum(sizes / 4, SURPRISING * MAD * np.median(errors)))
    )
    moves = np.abs(slopes - np.median(slopes)) + np.sqrt(series.floor)
    errors, moves = (each / median_filter(each, NEARBY, mode="mirror") for each in (errors, moves))
    return rows[_beyond_the_tail(errors, moves, found)].tolist()


def _beyond_the_tail(errors: pws.Array, moves: pws.Array, found: pws.Indices) -> pws.Indices:
    """The largest of the ``found`` errors, as many as the tail of the others is unlikely to have made.

    The errors and each row's ``moves`` are in units of their median. The tail is Student's, of any weight.
    """
    if not len(found):
        return found
    shocks = maximum_filter1d(errors, 3)[found]
    found, shocks = found[np.argsort(-shocks)], -np.sort(-shocks)
    others = errors[~maximum_filter1d(np.isin(np.arange(len(errors)), found), 5)]
    tails = TAILS[:, None]
    units = stdtrit(tails, 0.75)
    logs = gammaln((tails + 1) / 2) - gammaln(tails / 2) + np.log(units / np.sqrt(tails))
    logs = logs - (tails + 1) / 2 * np.log1p((others * units) ** 2 / tails)
    # A jump that takes a few samples is several large moves in a row, which a heavy tail seldom makes.
    near = np.pad(moves, 2)[found[:, None] + np.arange(1, 5)]
    surprises = -np.log(2 * stdtr(tails[..., None], -near * units[..., None]) + 1e-300).sum(axis=2)
    chance = np.minimum(LONE * 2 * stdtr(tails, -shocks * units), gammaincc(near.shape[1], surprises))
    expected = len(errors) * np.sort(chance, axis=1)
    so_many = gammainc(np.arange(1, len(found) + 1), expected)
    chances = softmax(logs.sum(axis=1)) @ so_many
    return found[: np.flatnonzero(chances < UNLIKELY).max(initial=-1) + 1]
