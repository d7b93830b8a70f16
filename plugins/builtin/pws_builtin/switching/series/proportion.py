"""Whether a signal is better followed by its logarithm, as prices and sales are."""

from collections.abc import Callable

import attrs
import numpy as np
from scipy.ndimage import uniform_filter1d

import pwsframework as pws

from .fitting import calibrated, full_fit
from .terms import LONGEST, Series

PARTS = 12  # of the record, over which the level is averaged
RANGE = 1.2  # the highest level over the lowest, below which a logarithm is nearly a line
PRICE = 1.0  # nats


def in_best_units(
    make: Callable[[pws.Samples], Series], samples: pws.Samples, sources: pws.Indices
) -> Series:
    """The series of the samples; or of their logarithms, if drift, season and noise grow with the level."""
    y, X, lags, plain = samples.y, samples.X.copy(), 1 + np.flatnonzero(sources == 0), make(samples)
    level = uniform_filter1d(y, len(y) // PARTS + 1)
    if X[:, lags].min(initial=y.min()) <= 0 or level.max() < RANGE * level.min() or level.var() < y.var() / 2:
        return plain
    X[:, lags], logs, rows = np.log(X[:, lags]), np.log(y), np.arange(min(len(y), LONGEST))
    other = make(attrs.evolve(samples, X=X, y=logs))
    own, logged = (full_fit(calibrated(each), rows).evidence for each in (plain, other))
    jacobian = np.sum(np.log(y.std() / logs.std()) - logs[rows])
    return other if logged + jacobian > own + PRICE else plain
