"""Labelling by equal functions."""

import attrs

import pwsframework as pws

from ..parameters import positive
from .equality import equal_groups
from .kmeans import KMeans


@attrs.frozen
class Exact:
    """One mode for each distinct function, allowing for the solver's gap or for a relative ``tol``.

    If that gives more modes than were asked for, k-means joins them, as in the paper.
    """

    tol: float | None = attrs.field(default=None, validator=attrs.validators.optional(positive))

    def cluster(self, local: pws.LocalModels, samples: pws.Samples, n_modes: int | None) -> pws.Indices:
        groups = equal_groups(local, self.tol)
        return groups if n_modes is None else KMeans().join(n_modes, local.coef, groups)
