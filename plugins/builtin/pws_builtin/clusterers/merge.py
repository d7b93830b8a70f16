"""Cut the local models into many pieces, then merge the pieces that one function explains."""

from itertools import combinations

import attrs
import numpy as np

import pwsframework as pws

from ..evidence.mode import SEARCH_FLOOR, robust_scaling
from ..evidence.score import mode_evidence
from ..parameters import count
from .kmeans import KMeans

MAX_FEATURES = 40
SIGNALS = 10.0 ** np.arange(0, 7)  # variances of the function, over that of the noise
BOUNDARY_COST = 2.0  # nats for each mode, times log N


def _evidence(moments: pws.Array, size: float) -> float:
    """Of a piece whose features, with y last, have the Gram matrix ``moments``."""
    values, vectors = np.linalg.eigh(moments[:-1, :-1])
    stretch = 1 + SIGNALS[:, None] * np.maximum(values, 0)
    misfits = moments[-1, -1] - SIGNALS * ((moments[-1, :-1] @ vectors) ** 2 / stretch).sum(axis=1)
    return max(
        mode_evidence(size, log_det, misfit, SEARCH_FLOOR)
        for log_det, misfit in zip(np.log(stretch).sum(axis=1), misfits, strict=True)
    )


@attrs.frozen
class Merge:
    """k-means makes ``pieces``, which merge pair by pair on their evidence under step 1's kernel."""

    pieces: int = attrs.field(default=16, validator=count)
    random_state: int = 0

    def cluster(self, local: pws.LocalModels, samples: pws.Samples, n_modes: int | None) -> pws.Indices:
        labels = KMeans(1, self.random_state).cluster(local, samples, max(self.pieces, n_modes or 0))
        _, axes = np.linalg.eigh(local.features.T @ local.features)
        features = local.features @ axes[:, -MAX_FEATURES:]
        features /= np.sqrt(np.mean(np.vecdot(features, features)))
        terms = np.column_stack([features, np.ones(len(labels)), robust_scaling(samples.y)(samples.y)])
        moments = [terms[labels == piece].T @ terms[labels == piece] for piece in range(labels.max() + 1)]
        known: dict[frozenset[int], float] = {}

        def evidence(group: frozenset[int]) -> float:
            if group not in known:
                total = np.sum([moments[piece] for piece in sorted(group)], axis=0)
                known[group] = _evidence(total, total[-2, -2])
            return known[group]

        def gain(pair: tuple[frozenset[int], ...]) -> float:
            return evidence(pair[0] | pair[1]) - evidence(pair[0]) - evidence(pair[1])

        groups = [frozenset([piece]) for piece in range(len(moments))]
        while len(groups) > (n_modes or 1):
            pair = max(combinations(groups, 2), key=gain)
            if n_modes is None and gain(pair) < -BOUNDARY_COST * np.log(len(labels)):
                break
            groups = [group for group in groups if group not in pair] + [pair[0] | pair[1]]
        owner = {piece: number for number, group in enumerate(groups) for piece in group}
        return pws.by_first_appearance(np.array([owner[piece] for piece in range(len(moments))])[labels])
