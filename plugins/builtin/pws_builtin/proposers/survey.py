"""A first look at the samples to be split: which columns matter, and which points are outliers."""

from functools import lru_cache

import numpy as np

import pwsframework as pws

from ..evidence.mode import Mode, robust_scaling
from ..evidence.process import cold_starts


def survey(samples: pws.Samples) -> tuple[pws.Array, pws.Array, Mode]:
    """The standardised X and y, and one model of them all."""
    X, y = pws.Scaling.standard(samples.X)(samples.X), robust_scaling(samples.y)(samples.y)
    return X, y, _model(X.tobytes(), y.tobytes())


@lru_cache(maxsize=1)  # each proposer asks in turn about the same samples
def _model(X: bytes, y: bytes) -> Mode:
    outputs = np.frombuffer(y)
    points = np.frombuffer(X).reshape(len(outputs), -1)
    return Mode.fit(points, outputs, cold_starts(points), tol=0.5)
