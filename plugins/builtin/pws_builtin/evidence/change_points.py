"""The prior over partitions in time: a few changes, anywhere."""

from collections.abc import Sequence

import attrs
import numpy as np

import pwsframework as pws

from ..parameters import count
from .timeline.counting import packed, with_count
from .timeline.curvature import with_curvature
from .timeline.fitting import calibrated
from .timeline.labels import Labeller
from .timeline.polishing import centred, with_moves, without_bends, without_transients
from .timeline.search import CutSearch
from .timeline.terms import Series


@attrs.frozen
class ChangePoints:
    """Cut the rows, in their order, into the segments of highest evidence, and label those that agree.

    ``n_segments`` and ``min_length`` (in steps of the samples' index) are chosen where they are None.
    The partition's ``regions`` are the segments.
    """

    n_segments: int | None = attrs.field(default=None, validator=attrs.validators.optional(count))
    min_length: int | None = attrs.field(default=None, validator=attrs.validators.optional(count))

    def best_partition(
        self, samples: pws.Samples, candidates: Sequence[pws.Candidate], search: pws.Search
    ) -> pws.Partition:
        segments, modes = self.n_segments, search.n_modes
        if segments and modes and not min(2, segments) <= modes <= segments:
            raise ValueError(f"{segments} segments cannot have {modes} modes")
        offers = {c.source: set((np.flatnonzero(np.diff(c.labels)) + 1).tolist()) for c in candidates}
        cutter, cuts = self._cut(Series.of(samples), set().union(*offers.values()), modes or 1)
        search.progress("change points")
        labels, lengths = Labeller(cutter.series, cuts).labels(modes), np.diff(cuts)
        if segments and not np.diff(labels).all():  # so few modes leave no choice but to take turns
            labels = np.arange(len(lengths)) % (labels.max() + 1)
        return pws.Partition(
            labels=labels.repeat(lengths),
            source=next((name for name, offer in offers.items() if offer.issuperset(cuts[1:-1])), "scan"),
            scores={labels.max() + 1: cutter.score(cuts), 1: cutter.score([0, len(samples)])},
            regions=np.arange(len(lengths)).repeat(lengths),
        )

    def _cut(self, series: Series, offered: set[int], fewest: int) -> tuple[CutSearch, list[int]]:
        min_length = self.min_length or min(8, max(len(series) // max(6, 2 * (self.n_segments or fewest)), 1))
        cutter = CutSearch(calibrated(series), min_length)
        packed(cutter, self.n_segments or fewest)  # refuses what cannot fit, before the search
        cuts = cutter.improve(offered.union(cutter.scan()))
        if curved := with_curvature(cutter.series, cuts):
            cutter = CutSearch(calibrated(curved), min_length)
            cuts = cutter.improve(offered.union(cuts, cutter.scan()))
        cuts = with_moves(cutter, centred(cutter, without_bends(cutter, cuts)))
        if self.min_length is None:
            cuts = without_transients(cutter, cuts)
        wanted = self.n_segments or max(len(cuts) - 1, fewest)
        if wanted != len(cuts) - 1:
            cuts = with_count(cutter, cuts, wanted, sorted(set(cutter.scan())))
        return cutter, cuts
