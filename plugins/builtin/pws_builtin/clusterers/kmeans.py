"""k-means in the RKHS (section III-B of the paper)."""

import attrs
import numpy as np
from sklearn import cluster
from sklearn.metrics import silhouette_score

import pwsframework as pws

from ..parameters import count
from .equality import equal_groups


@attrs.frozen
class KMeans:
    """Equal functions stay together. Without a count, the best silhouette picks one from 2 to 8."""

    n_init: int = attrs.field(default=10, validator=count)
    random_state: int = 0

    def cluster(self, local: pws.LocalModels, samples: pws.Samples, n_modes: int | None) -> pws.Indices:
        groups = equal_groups(local)
        if n_modes is not None:
            return self.join(n_modes, local.coef, groups)
        rows = pws.spread_rows(len(groups), 2_000)
        options = [
            self.join(size, local.coef, groups) for size in range(2, min(groups.max() + 2, len(rows), 9))
        ]
        options = [labels for labels in options if np.ptp(labels[rows])]
        return max(
            options, key=lambda labels: silhouette_score(local.coef[rows], labels[rows]), default=groups * 0
        )

    def join(self, size: int, coef: pws.Array, groups: pws.Indices) -> pws.Indices:
        """Join groups of equal functions until there are at most ``size``."""
        if groups.max() < size:
            return groups
        _, leaders, members = np.unique(groups, return_index=True, return_counts=True)
        machine = cluster.KMeans(size, n_init=self.n_init, random_state=self.random_state)
        return pws.by_first_appearance(machine.fit_predict(coef[leaders], sample_weight=members)[groups])
