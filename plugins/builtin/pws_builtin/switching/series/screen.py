"""A quick look at very many windows, to tell in which a change is worth looking for."""

import numpy as np
from scipy.special import chdtri

import pwsframework as pws

from .terms import Series

SUSPECT = 0.03  # the share of windows without a change that are looked at anyway


def suspects(series: Series, marks: pws.Indices) -> list[int]:
    """The windows, from ``marks[k]`` to ``marks[k + 2]``, whose halves differ in some term or in noise."""
    rows, length = np.arange(marks[0], marks[-1]), np.diff(marks).min()
    table = series.table(rows, series.units(rows))
    # The lags of a short window are few, lest they fit it exactly.
    lags = series.first_lags if 4 * len(table) > length else np.arange(4, len(table) - 1)
    terms = np.union1d(lags, np.arange(4, series.dynamic.start))
    parts = table[[0, *terms, -1]].T[marks[:-1, None] - marks[0] + np.arange(length)]
    moments, width = parts.mT @ parts, len(terms) + 1
    if width > length - 4:
        return list(range(len(marks) - 2))

    def misfit(moments: pws.Array, count: int) -> pws.Array:
        """The logarithm of the mean squared residual."""
        factor = np.linalg.cholesky(moments + 1e-9 * count * np.eye(width + 1))
        return np.log(factor[:, -1, -1] ** 2 / count + series.floor)

    halves, both = misfit(moments, length), misfit(moments[:-1] + moments[1:], 2 * length)
    ratios = (length - 0.75 * width - 1) * (2 * both - halves[:-1] - halves[1:])
    return np.flatnonzero(ratios > chdtri(width + 1, SUSPECT)).tolist()
