"""The prior over partitions in time: a few changes, anywhere."""

from collections.abc import Sequence
from itertools import pairwise

import attrs
import numpy as np

import pwsframework as pws

from ..parameters import count
from .timeline.counting import with_count
from .timeline.curvature import with_curvature
from .timeline.jumps import find_jumps
from .timeline.labels import Labeller
from .timeline.search import CutSearch
from .timeline.shifts import find_shifts
from .timeline.terms import Series


@attrs.frozen
class ChangePoints:
    """Cut the rows, in their order, into the segments of highest evidence, and label those that agree.

    ``n_segments`` and ``min_length`` (in steps of the samples' index) are chosen where they are None.
    The partition's ``regions`` are the segments, and its ``scores`` go by the number of segments.
    """

    n_segments: int | None = attrs.field(default=None, validator=attrs.validators.optional(count))
    min_length: int | None = attrs.field(default=None, validator=attrs.validators.optional(count))

    def best_partition(
        self, samples: pws.Samples, candidates: Sequence[pws.Candidate], search: pws.Search
    ) -> pws.Partition:
        if self.n_segments and search.n_modes and search.n_modes > self.n_segments:
            raise ValueError(f"{self.n_segments} segments cannot hold {search.n_modes} modes")
        offers = {c.source: set((np.flatnonzero(np.diff(c.labels)) + 1).tolist()) for c in candidates}
        cutter, cuts = self._cut(Series.of(samples), set().union(*offers.values()), search.n_modes or 1)
        search.progress("change points")
        labels, lengths = Labeller(cutter.series, cuts).labels(search.n_modes), np.diff(cuts)
        return pws.Partition(
            labels=labels.repeat(lengths),
            source=next((name for name, offer in offers.items() if offer.issuperset(cuts[1:-1])), "scan"),
            scores={1: cutter.score([0, len(samples)]), len(lengths): cutter.score(cuts)},
            regions=np.arange(len(lengths)).repeat(lengths),
        )

    def _cut(self, series: Series, offered: set[int], fewest: int) -> tuple[CutSearch, list[int]]:
        min_length = self.min_length or min(8, max(len(series) // max(6, 2 * (self.n_segments or fewest)), 1))
        cutter = CutSearch(series, min_length)
        cuts = cutter.improve(offered.union(cutter.scan()))
        if curved := with_curvature(series, cuts):
            cutter = CutSearch(curved, min_length)
            cuts = cutter.improve(offered.union(cuts, cutter.scan()))
        for start, stop in pairwise(list(cuts)):
            for row in find_jumps(cutter.series, start, stop):
                cuts = cutter.inserted(cuts, row)
        for start, stop in pairwise(list(cuts)):
            for row in find_shifts(cutter.series, start, stop, cutter.room(start, stop)):
                cuts = cutter.inserted(cuts, row)
        wanted = self.n_segments or max(len(cuts) - 1, fewest)
        if wanted != len(cuts) - 1:
            cuts = with_count(cutter, cuts, wanted, sorted(set(cutter.scan())))
        return cutter, cuts
