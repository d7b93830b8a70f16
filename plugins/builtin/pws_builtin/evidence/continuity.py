"""Telling a boundary from a smooth change.

Two stationary processes beat one on a smooth function that is merely uneven, such as a lone peak. So each
boundary must also beat a smooth rival: the same two processes, blended across it.
"""

from itertools import product, starmap

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtr

import pwsframework as pws

from .labelling import Labelling
from .score import log_evidence
from .space import Space

# The width and offset of a blend, as shares of the median depth of the thinner side.
ABRUPT = ((0.0, 0.0), (0.2, 0.0))
GRADUAL = tuple(product((0.8, 1.3), (-0.7, 0.0, 0.7)))
HANDICAP = 8.0  # nats granted to the blend, since the processes were tuned to be abrupt


def smooth_advantage(space: Space, labelling: Labelling, scores: pws.Array, first: int, second: int) -> float:
    """By how many nats a gradual change between two modes beats an abrupt one."""
    rows = labelling.inliers & np.isin(labelling.labels, (first, second))
    X, y, in_first = space.X[rows], space.y[rows], labelling.labels[rows] == first
    depth = scores[labelling.owners == first].max(axis=0) - scores[labelling.owners == second].max(axis=0)
    depth = np.where(in_first, 1, -1) * np.abs(depth[rows])
    unit = min(np.median(np.abs(depth[in_first])), np.median(np.abs(depth[~in_first])))
    processes = [labelling.modes[label].process for label in (first, second)]
    covariances = [process.noise * process.covariance(X, X) for process in processes]

    def evidence(width: float, offset: float) -> float:
        share = ndtr((depth + offset * unit) / (width * unit + 1e-12))
        matrix = np.outer(share, share) * covariances[0] + np.outer(1 - share, 1 - share) * covariances[1]
        matrix.flat[:: len(y) + 1] += processes[0].noise ** share * processes[1].noise ** (1 - share)
        cholesky, failed = lapack.dpotrf(matrix, lower=True)
        if failed:
            return -np.inf
        whitened, _ = lapack.dtrtrs(cholesky, y, lower=True)
        log_det = 2 * np.log(cholesky.diagonal()).sum()
        # The processes carry their noise levels, so the prior holds the common scale at 1.
        return log_evidence(float(len(y)), log_det, whitened @ whitened, 1e3, 1.0)

    return HANDICAP + max(starmap(evidence, GRADUAL)) - max(starmap(evidence, ABRUPT))
