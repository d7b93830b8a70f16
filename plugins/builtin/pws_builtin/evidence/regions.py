"""The prior in space: modes are regions that a simple classifier tells apart."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy.spatial import KDTree

import pwsframework as pws

from .boundaries import FAMILIES, Boundaries
from .climb import Climb
from .continuity import smooth_advantage
from .labelling import Labelling
from .mode import Mask, robust_scaling
from .space import Space, assign, log_density

MAX_ROWS = 5_000
CHECKED_ROWS = 20_000  # looked at for a mode that the subsample missed
RARE_ROWS = 80  # of such a mode, added to a second search


@attrs.frozen
class Regions:
    """Boundaries may take the shapes that the pipeline's classifier lists in ``families``; else any."""

    def check_size(self, size: int) -> None:
        pws.limits.require("the number of rows to search", size, MAX_ROWS, "lower search_size")

    def best_partition(
        self, samples: pws.Samples, candidates: Sequence[pws.Candidate], search: pws.Search
    ) -> pws.Partition:
        if search.n_modes == 1:
            return pws.Partition(np.zeros(len(samples), np.intp), "one smooth model")
        space = _space(samples, samples, search)
        climb = Climb(space, samples, search)
        climb.run(candidates)
        limit = search.n_modes or search.max_modes
        if search.n_modes or len(climb.top.modes) > limit:
            climb.reach(limit)
        allowed = {count: labelling for count, labelling in climb.best.items() if count <= limit}
        scores = {
            count: labelling.evidence
            for count, labelling in climb.best.items()
            if search.n_modes or count <= limit
        }
        if search.n_modes:
            best = allowed[max(allowed)]
            return pws.Partition(best.labels, best.source, scores, best.regions, best)
        best = max(allowed.values(), key=lambda labelling: labelling.evidence)
        owners, advantage = _joined_where_smooth(space, best)
        scores[owners.max() + 1] = best.evidence + advantage
        source = best.source if owners.any() else "one smooth model"
        return pws.Partition(owners[best.regions], source, scores, best.regions, best)

    def extend(
        self, partition: pws.Partition, rows: pws.Indices, samples: pws.Samples, search: pws.Search
    ) -> pws.Partition | None:
        """Label all samples. Where the subsample missed a rare mode, search again with more of its points."""
        if partition.state is None:
            return None
        extended, unexplained = _label_all(partition, _space(samples, samples.take(rows), search), rows)
        rare = _huddled(pws.Scaling.standard(samples.X)(samples.X)[:, search.mode_columns], unexplained)
        if len(rare) < RARE_ROWS // 4:
            return extended
        rare = rare[pws.spread_rows(len(rare), RARE_ROWS)]
        rows = np.union1d(rows[pws.spread_rows(len(rows), MAX_ROWS - RARE_ROWS)], rare)
        labels = np.where(np.isin(rows, rare), extended.labels.max() + 1, extended.labels[rows])
        partition = self.best_partition(
            samples.take(rows), [pws.Candidate(labels, "unexplained rows")], search
        )
        if partition.state is None:
            return extended
        return _label_all(partition, _space(samples, samples.take(rows), search), rows)[0]


def _label_all(partition: pws.Partition, space: Space, rows: pws.Indices) -> tuple[pws.Partition, Mask]:
    """The partition of all samples by the models of the subsample ``rows``, and the samples they miss."""
    best: Labelling = partition.state
    regions = np.zeros(len(space.y), np.intp)
    if best.boundaries is not None:
        near = best.boundaries.doubtful(space.Z)
        densities = [log_density(*mode.surprises(space.X[near], space.y[near])) for mode in best.modes]
        likelihoods = np.array(densities)[best.owners]
        scores = Boundaries.fit(best.boundaries.shape, space.Z[near], likelihoods).scores(space.Z)
        regions = scores.argmax(axis=0)
        regions[near] = assign(scores[:, near], likelihoods)
        if len(np.unique(regions)) < len(best.owners):
            regions[rows] = best.regions
    checked, unexplained = pws.spread_rows(len(regions), CHECKED_ROWS), np.zeros(len(regions), dtype=bool)
    for label, mode in enumerate(best.modes):
        own = checked[best.owners[regions[checked]] == label]
        unexplained[own] = ~mode.explains(space.X[own], space.y[own])
    owners = partition.labels[np.unique(best.regions, return_index=True)[1]]
    return attrs.evolve(partition, labels=owners[regions], regions=regions), unexplained


def _huddled(Z: pws.Array, unexplained: Mask) -> pws.Indices:
    """The unexplained rows whose neighbours mostly are too. Outliers are scattered; a mode is not."""
    checked = pws.spread_rows(len(Z), CHECKED_ROWS)
    suspects = np.flatnonzero(unexplained)
    _, neighbours = KDTree(Z[checked]).query(Z[suspects], range(1, min(7, len(checked) + 1)))
    return suspects[unexplained[checked][neighbours].mean(axis=1) > 0.6]


def _space(samples: pws.Samples, reference: pws.Samples, search: pws.Search) -> Space:
    X, y = pws.Scaling.standard(reference.X)(samples.X), robust_scaling(reference.y)(samples.y)
    return Space(X, y, X[:, search.mode_columns], getattr(search.classifier, "families", FAMILIES))


def _joined_where_smooth(space: Space, labelling: Labelling) -> tuple[pws.Indices, float]:
    """Each region's mode once those that blend into each other are one, and the evidence that this gains."""
    if labelling.boundaries is None:
        return labelling.owners, 0.0
    scores, joined, total = labelling.boundaries.scores(space.Z), np.arange(len(labelling.modes)), 0.0
    for first, second in space.touching(labelling):
        if (advantage := smooth_advantage(space, labelling, scores, first, second)) > 0:
            joined[joined == joined[second]] = joined[first]
            total += advantage
    return pws.by_first_appearance(joined[labelling.owners]), total
