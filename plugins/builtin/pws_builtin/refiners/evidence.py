"""The default refiner."""

from collections.abc import Sequence

import attrs
import numpy as np

import pwsframework as pws

from .blend import joined_where_smooth
from .kinks.stage import Joined, Kinks
from .labellings import Labelling
from .moves import ModeSearch, evidence
from .overlap import overlap_of

MAX_ROWS = 5_000
CHECKED_ROWS = 20_000  # looked at for a mode that the subsample missed
RARE_ROWS = 80  # of such a mode, added to a second search
HUDDLE = 0.6  # the share of a rare mode's neighbours that are unexplained too; outliers are scattered


@attrs.frozen
class Evidence:
    """Keeps the labelling of best evidence: how well the regressor explains y, plus the switching's prior.

    With ``kinks``, modes may also share one function but for kinks and jumps, and so meet continuously.
    With ``overlap``, laws that overlap in X are named as such, and not cut into regions.
    """

    kinks: bool = True
    overlap: bool = True

    def shortcut(self, samples: pws.Samples, search: pws.Search) -> pws.Partition | None:
        if isinstance(switching := search.switching, pws.Partitions) and switching.suits(search):
            return switching.best_partition(samples, [], search)
        kinks = Kinks.of(samples, search) if self.kinks and samples.X.shape[1] == 1 else None
        found = kinks and search.n_modes != 1 and kinks.broken_line(samples)
        return self.finish(found, samples, search) if found else None

    def finish(self, partition: pws.Partition, samples: pws.Samples, search: pws.Search) -> pws.Partition:
        if isinstance(state := partition.state, Joined):
            return state.kinks.finished(partition, state.contest, samples)
        is_more = (
            isinstance(state, Labelling) and len(samples) > 2 * len(state.regions) and not search.n_modes
        )
        if self.kinks and is_more and (kinks := Kinks.of(samples, search)):
            return attrs.evolve(kinks, scorer=state.modes[0].scorer).divided(partition, state, samples)
        return partition

    def check_size(self, size: int) -> None:
        pws.limits.require("the number of rows to search", size, MAX_ROWS, "lower search_size")

    def refine(
        self, samples: pws.Samples, candidates: Sequence[pws.Candidate], search: pws.Search
    ) -> pws.Partition:
        if isinstance(switching := search.switching, pws.Partitions) and switching.suits(search):
            return switching.best_partition(samples, candidates, search)
        if search.n_modes == 1:
            return pws.Partition(np.zeros(len(samples), np.intp), "one smooth model")
        modes, limit = ModeSearch(samples, search), search.n_modes or search.max_modes
        modes.run(candidates)
        if search.n_modes or len(modes.top.modes) > limit:
            modes.reach(limit)
        allowed = {count: labelling for count, labelling in modes.best.items() if count <= limit}
        shown = modes.best if search.n_modes else allowed
        scores = {count: each.evidence for count, each in shown.items() if each.evidence > -np.inf}
        best = allowed[max(allowed)] if search.n_modes else max(allowed.values(), key=evidence)
        if best.evidence == -np.inf:
            raise ValueError(f"the search found no labelling that {search.switching!r} allows")
        owners, advantage = (best.owners, 0.0) if search.n_modes else joined_where_smooth(best)
        scores[owners.max() + 1] = best.evidence + advantage
        source = best.source if owners.any() else "one smooth model"
        proposals = {name: each.evidence for name, each in modes.proposals.items() if each.evidence > -np.inf}
        partition = pws.Partition(owners[best.regions], source, scores, best.regions, best, proposals)
        kinks = Kinks.of(samples, search) if self.kinks else None
        partition = kinks.against(partition, modes.best[1], samples) if kinks else partition
        if self.overlap and (overlap := overlap_of(partition, best, samples, search)):
            return pws.Partition(modes.best[1].labels, "one smooth model", overlap=overlap)
        return partition

    def extend(
        self, partition: pws.Partition, rows: pws.Indices, samples: pws.Samples, search: pws.Search
    ) -> pws.Partition | None:
        """Label all samples. Where the subsample missed a rare mode, search again with more of its points."""
        if partition.state is None:
            return None
        general = _general(partition)
        extended = _extended(general, rows, samples, search)
        if len(rare := _rare(general.state, extended, samples, search)) < RARE_ROWS // 4:
            return extended if general is partition else _unfinished(partition, samples)
        rare = rare[pws.spread_rows(len(rare), RARE_ROWS)]
        rows = np.union1d(rows[pws.spread_rows(len(rows), MAX_ROWS - RARE_ROWS)], rare)
        labels = np.where(np.isin(rows, rare), extended.labels.max() + 1, extended.labels[rows])
        second = self.refine(samples.take(rows), [pws.Candidate(labels, "unexplained rows")], search)
        return (
            _extended(second, rows, samples, search)
            if _general(second) is second
            else _unfinished(second, samples)
        )


def _general(partition: pws.Partition) -> pws.Partition:
    """The answer of the search over labellings, even where a joint model beat it."""
    return partition.state.other if isinstance(partition.state, Joined) else partition


def _unfinished(partition: pws.Partition, samples: pws.Samples) -> pws.Partition:
    """A joint model labels all the rows only when it is finished."""
    return attrs.evolve(partition, labels=np.zeros(len(samples), np.intp), regions=None)


def _extended(
    partition: pws.Partition, rows: pws.Indices, samples: pws.Samples, search: pws.Search
) -> pws.Partition:
    """The partition of all samples by the models of the subsample ``rows``."""
    best: Labelling = partition.state

    def densities(some: pws.Indices) -> pws.Array:
        return np.array([mode.densities(samples.take(some)) for mode in best.modes])

    if len(best.modes) == 1:
        regions = np.zeros(len(samples), np.intp)
    elif best.layout:
        regions = best.layout.extended(samples.X[:, search.mode_columns], densities, best.owners)
    else:
        every = densities(np.arange(len(samples)))[best.owners]
        regions = search.switching.prior(samples, search).relabel(every, None).labels
    if len(np.unique(regions)) < len(best.owners):
        regions[rows] = best.regions
    owners = partition.labels[np.unique(best.regions, return_index=True)[1]]
    return attrs.evolve(partition, labels=owners[regions], regions=regions)


def _rare(best: Labelling, extended: pws.Partition, samples: pws.Samples, search: pws.Search) -> pws.Indices:
    """The rows that no mode explains, and whose neighbours mostly share that fate."""
    assert extended.regions is not None
    thinned = pws.is_geometric(search.step_one.distance)
    checked = samples.take(pws.spread_rows(len(samples), CHECKED_ROWS)) if thinned else samples
    labels, unexplained = best.owners[extended.regions[checked.rows]], np.zeros(len(checked), dtype=bool)
    for label in np.unique(labels):
        unexplained[labels == label] = ~best.modes[label].explains(checked.take(labels == label))
    if unexplained.sum() < RARE_ROWS // 4:
        return checked.rows[:0]
    weights = search.step_one.edges(checked).matrix(len(checked))
    return checked.rows[unexplained & (weights @ unexplained > HUDDLE * weights.sum(axis=1))]
