"""Labelling along a chain."""

import attrs
import numpy as np
from scipy.signal import find_peaks

import pwsframework as pws

from ..parameters import count, positive


@attrs.frozen
class Runs:
    """Cut the rows, in their order, where consecutive local models differ most, ``min_length`` rows apart.

    Without a number of modes it cuts at every step above ``tol`` of the typical norm of a model.
    """

    min_length: int = attrs.field(default=8, validator=count)
    tol: float = attrs.field(default=0.05, validator=positive)

    def cluster(self, local: pws.LocalModels, samples: pws.Samples, n_modes: int | None) -> pws.Indices:
        steps = np.linalg.norm(np.diff(local.coef, axis=0, prepend=local.coef[:1]), axis=1)
        rows = np.arange(len(steps))
        inside = (rows >= self.min_length) & (rows <= len(rows) - self.min_length)
        peaks = find_peaks(np.append(np.where(inside, steps, 0), 0), distance=self.min_length)[0]
        if n_modes is None:
            cuts = peaks[steps[peaks] > self.tol * np.linalg.norm(local.coef) / np.sqrt(len(rows))]
        else:  # too few peaks are made up by the largest other steps
            cuts = np.lexsort((-steps, ~np.isin(rows, peaks), rows == 0))[: n_modes - 1]
        return np.isin(rows, cuts).cumsum()
