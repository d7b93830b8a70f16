"""The search for change points. ``cuts`` lists the first row of each segment, then the number of rows."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import attrs
import numpy as np
from scipy.special import betaln

import pwsframework as pws

from .fitting import Fit, full_fit, prefix_evidence, quick_fit
from .screen import suspects
from .terms import LONGEST, Series

CHANGE_PRICE = 2.0  # nats, beyond those that say where the change is
DOUBT = 2.5  # nats
SHORTEST_WINDOW = 32
UNSCREENED = 16  # the most windows of one length that are all searched
PROMISING = 3.0  # nats that a cut must gain in some window to be considered
DECISIVE = 50.0  # nats that a cut gains, past which no longer segment is tried across it
REACH = 4  # pieces that one pass may join
ROUNDS = 4


def doubt(changes: int) -> float:
    """The nats by which some changes must beat none.

    Several searches each have a go at a steady series, whose model is never quite right. What they find by
    luck is a narrow lead for one change, and seldom for several.
    """
    return DOUBT / changes if changes else 0.0


@attrs.define(eq=False)
class CutSearch:
    """Segments have ``min_length`` samples and stay within ``records``. A change costs ``surcharge`` more."""

    series: Series
    records: Sequence[range]
    min_length: int
    surcharge: float = 0.0
    edges: pws.Array = attrs.field(init=False)
    _fits: dict[tuple[int, int, bool], Fit] = attrs.field(factory=dict, init=False)
    _splits: dict[tuple[int, int], dict[int, float]] = attrs.field(factory=dict, init=False)

    def __attrs_post_init__(self) -> None:
        self.edges = np.append(self.series.time, self.records[-1].stop)
        openings = [record.start for record in self.records]
        self.edges[self.series.time.searchsorted(openings)] = openings

    def fit(self, start: int, stop: int, quick: bool = False) -> Fit:
        if (key := (start, stop, quick)) not in self._fits:
            self._fits[key] = (quick_fit if quick else full_fit)(self.series, np.arange(start, stop))
        return self._fits[key]

    def evidence(self, cuts: Iterable[int]) -> float:
        return sum(self.fit(start, stop).evidence for start, stop in pairwise(cuts))

    def worth(self, start: int, cut: int, stop: int) -> float:
        return self.evidence([start, cut, stop]) - self.evidence([start, stop])

    def log_prior(self, changes: int) -> float:
        """Each row starts a segment with the same unknown probability."""
        return (
            betaln(changes + 1, len(self.series) - changes + 1)
            + np.log1p(len(self.series))
            - (CHANGE_PRICE + self.surcharge) * changes
        )

    def score(self, cuts: list[int]) -> float:
        return self.evidence(cuts) + self.log_prior(len(cuts) - 2) - doubt(len(cuts) - 2)

    def gain(self, cuts: list[int]) -> float:
        """The score of these cuts, over that of none between the first and the last."""
        return self.score(cuts) - self.score([cuts[0], cuts[-1]])

    def price(self, cuts: list[int]) -> float:
        """What the last of these changes cost."""
        changes = min(max(len(cuts) - 2, 1), len(self.series) // 20 + 1)
        return self.log_prior(changes - 1) - self.log_prior(changes)

    def room(self, start: int, stop: int) -> range:
        """The cuts that leave both sides long enough."""
        first = np.searchsorted(self.edges, self.edges[start] + self.min_length)
        last = np.searchsorted(self.edges, self.edges[stop] - self.min_length, side="right")
        return range(max(first, start + 1), min(last, stop))

    def long_enough(self, start: int, stop: int) -> bool:
        return self.edges[stop] - self.edges[start] >= self.min_length

    def inserted(self, cuts: list[int], cut: int) -> list[int]:
        """With one more cut, if there is room for it."""
        k = bisect_right(cuts, cut)
        return [*cuts[:k], cut, *cuts[k:]] if cut in self.room(cuts[k - 1], cuts[k]) else cuts

    def spaced(self, start: int, end: int, points: Iterable[int]) -> list[int]:
        """The cuts at some ordered points, without those that leave no room."""
        cuts = [start]
        for point in points:
            cuts += [int(point)] * (point in self.room(cuts[-1], end))
        return [*cuts, end]

    def profile(self, start: int, stop: int, left: Fit, right: Fit, free: bool = False) -> pws.Array:
        """For each cut from start to stop, the evidence that the terms of ``left`` give way to ``right``."""
        rows = np.arange(start, stop)
        forward = prefix_evidence(self.series, rows, left, free)
        backward = prefix_evidence(self.series, rows[::-1].copy(), right, free)[::-1]
        return forward + backward

    def best_cut(self, start: int, stop: int, left: Fit, right: Fit) -> tuple[int, float]:
        room = self.room(start, stop)
        profile = self.profile(start, stop, left, right)[room.start - start : room.stop - start]
        return room[profile.argmax()], profile.max()

    def bisect(self, start: int, stop: int) -> tuple[int, float]:
        """A cut found without knowing either side, and what it gains."""
        middle = (start + stop) // 2
        cut, evidence = self.best_cut(
            start, stop, self.fit(start, middle, True), self.fit(middle, stop, True)
        )
        return cut, evidence - self.fit(start, stop, True).evidence

    def scan(self, first: int, end: int) -> Iterator[int]:
        """The promising cuts in half-overlapping windows of every length."""
        parts = 2
        while parts == 2 or 2 * (end - first) / parts >= SHORTEST_WINDOW * 0.7:
            marks = first + np.arange(parts + 1) * (end - first) // parts
            for k in range(parts - 1) if parts <= UNSCREENED else suspects(self.series, marks):
                if self.room(start := int(marks[k]), stop := int(marks[k + 2])):
                    cut, gain = self.bisect(start, stop)
                    if gain > PROMISING:
                        yield cut
            parts *= 2

    def prune(self, cuts: list[int], quick: bool = False) -> list[int]:
        """The best subset of the cuts, by dynamic programming over a few neighbours until none goes."""
        while True:
            price = PROMISING if quick else self.price(cuts)
            totals, before = np.append(0.0, np.full(len(cuts) - 1, -np.inf)), [0] * len(cuts)
            for j in range(1, len(cuts)):
                starts = (
                    i
                    for i in reversed(range(j))
                    if totals[i] > -np.inf and self.long_enough(cuts[i], cuts[j])
                )
                for _, i in zip(range(REACH), starts, strict=False):
                    total = totals[i] + self.fit(cuts[i], cuts[j], quick).evidence - price
                    if total > totals[j]:
                        totals[j], before[j] = total, i
                    elif total < totals[j] - DECISIVE:
                        break
            kept = [len(cuts) - 1]
            while kept[-1]:
                kept.append(before[kept[-1]])
            if len(kept) == len(cuts):
                return cuts
            cuts = [cuts[i] for i in reversed(kept)]

    def settle(self, cuts: list[int]) -> list[int]:
        """Move each change to its best sample between its neighbours."""
        cuts = list(cuts)
        for k in range(1, len(cuts) - 1):
            start, cut, stop = cuts[k - 1 : k + 2]
            found, _ = self.best_cut(start, stop, self.fit(start, cut), self.fit(cut, stop))
            # The running evidence knows nothing of jumps in the first rows, so it may be late.
            options = [cut, *(c for c in (found, found - 1, found - 2) if c in self.room(start, stop))]
            if found != cut:
                cuts[k] = max(options, key=lambda c: self.evidence([start, c, stop]))
        return cuts

    def splits(self, start: int, stop: int) -> dict[int, float]:
        """Cuts to try within one segment, and roughly what each gains."""
        if not self.room(start, stop):
            return {}
        if (start, stop) not in self._splits:
            whole = self.fit(start, stop)
            cut, evidence = self.best_cut(start, stop, whole, whole)
            gain = evidence - prefix_evidence(self.series, np.arange(start, stop), whole)[-1]
            self._splits[start, stop] = dict([self.bisect(start, stop), (cut, gain)])
        return self._splits[start, stop]

    def rough(self, start: int, end: int, proposed: set[int]) -> set[int]:
        """The cuts of a record that pay by the quick fits, from a scan and from those proposed."""
        found = set()
        for first in range(start, max(end - LONGEST // 8, start + 1), LONGEST * 7 // 8):
            stop = min(first + LONGEST, end)
            cuts = {first, stop, *self.scan(first, stop), *(cut for cut in proposed if first < cut < stop)}
            found.update(self.prune(sorted(cuts), quick=True)[1:-1])
        return found

    def improve(self, start: int, stop: int, proposed: Iterable[int]) -> list[int]:
        """The best segmentation that can be reached from proposed cuts."""
        whole = [start, stop]
        cuts = self.settle(self.prune([start, *sorted(cut for cut in proposed if start < cut < stop), stop]))
        return max(whole, pws.climb(cuts, self._split_further, self.score, rounds=ROUNDS), key=self.score)

    def _split_further(self, cuts: list[int], _: int) -> list[list[int]]:
        more = [cut for ends in pairwise(cuts) for cut, gain in self.splits(*ends).items() if gain > 0]
        return [self.prune(self.settle(self.prune(sorted({*cuts, *more}))))]

    def pieces(self, start: int, end: int, proposed: set[int]) -> Iterator[tuple[list[int], bool]]:
        """The cuts of a record, a bounded piece at a time, and whether each piece ends in a change."""
        while end - start > LONGEST:
            # What lies near the end is searched again, with the rows that follow it.
            limit = start + LONGEST * 7 // 8
            cuts = [cut for cut in self.improve(start, start + LONGEST, proposed) if cut < limit]
            ends_in_change = cuts[-1] > start + LONGEST // 2
            cuts += [] if ends_in_change else [start + LONGEST * 3 // 4]
            yield cuts, ends_in_change
            start = cuts[-1]
        yield self.improve(start, end, proposed), False
