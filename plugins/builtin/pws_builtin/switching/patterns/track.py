"""A group of signals that repeat a pattern, and the search for where that pattern changes."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise

import attrs
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

import pwsframework as pws

from ..series.track import Found
from .links import CELLS, Graph, Links, View, levels, steps
from .period import FEWEST_CYCLES
from .windows import NARROWEST, Windows, shapes, widths

# The first change needs 4.5 standard deviations, which the best cut of a steady pattern seldom reaches.
# Once the pattern is known to change, another change is less of a surprise.
FIRST_PRICE, CHANGE_PRICE = 10.0, 6.5  # nats
PROMISING, UNLIKE = 4.0, 5.0  # nats: for a cut to be considered, and for two segments not to share a mode
BRIEF, SCANNED = 40, 6  # cycles in a record that is scanned, and in each window of the scan
MOST_CYCLES = 128  # in a stretch whose cells are fine enough to show every change
PARTS = [
    (start, start + size)
    for size in (CELLS, CELLS // 2, CELLS // 4)
    for start in range(0, CELLS - size + 1, size // 4)
]
CHOPPED, LONG_CHOPPED = 5, 2  # cycles and long cycles between changes that are parts of them
GAP = 0.6  # cycles: a window's likest must be of another cycle
FEW_LINKS = 10  # added to each count, so that a handful shows nothing
REDUNDANCY_POWER = 1.5  # above 1, as the cycles further on take after it too
GRAPHS_HELD = 32
BLUR = 0.15  # cycles
SHOWS = 2.5  # standard deviations by which a view shows a change that is known


def _evidence(contrast: float) -> float:
    return contrast * abs(contrast) / 2


@attrs.define(eq=False, slots=False)
class PatternTrack:
    """The ``values`` (N, m) of these ``signals`` repeat about every ``cycle`` samples, outside the ``gaps``.

    Unless it ``stands_alone``, each signal's regression follows its level, and this track the shape.
    If it ``has_trend``, the cycle rides on a level that moves, whose changes windows cannot see.
    The cycle may be part of a ``long_cycle``, as a ringing is of the blows that cause it.
    """

    signals: list[int]
    values: pws.Array
    gaps: pws.Mask
    cycle: int
    long_cycle: int
    kernel: pws.Kernel | None
    min_length: int
    stands_alone: bool
    has_season: bool
    has_trend: bool
    is_clear: bool
    _graphs: dict[range, Graph] = attrs.field(factory=dict, init=False)

    @cached_property
    def shortest(self) -> int:
        return max(self.cycle, 2 * NARROWEST, self.min_length)

    @cached_property
    def _redundancy(self) -> float:
        """How many times over a cut's evidence is counted, where each cycle takes after the one before.

        It shows in how many more windows find their likest in the next cycle than in one a little further on.
        Several signals are searched for bouts of two or three cycles, which would pass for the same.
        """
        if len(self.signals) > 1:
            return 1.0
        links = self._graph(range(min(len(self.values), MOST_CYCLES * self.cycle))).links
        spans = [np.abs(each.sources - each.targets) / self.cycle for each in links if each.gap <= self.cycle]
        counts = FEW_LINKS + np.histogram(np.hstack([[], *spans]), np.arange(0.5, 5))[0]
        return max(counts[0] / counts[1:].mean(), 1.0) ** REDUNDANCY_POWER

    @property
    def is_strict(self) -> bool:
        return self.has_season and not self.has_trend

    def is_brief(self, record: range) -> bool:
        return len(record) <= BRIEF * self.cycle

    def _graph_of(self, samples: pws.Indices) -> Graph:
        values, gaps = self.values[samples], self.gaps[samples]
        views: list[View] = [shapes, steps, levels] if self.stands_alone else [shapes, steps]
        every, gap = list(range(len(self.signals))), int(GAP * self.cycle)
        windows = [Windows(values, width, gaps) for width in widths(min(2 * self.cycle, len(values) / 6))]
        links = [Links.of(each, view, every, gap, self.kernel) for each in windows for view in views]
        if len(every) > 1:  # a change in one signal would be lost among the others
            links += [
                Links.of(windows[-1], levels if self.stands_alone else shapes, [j], gap, self.kernel)
                for j in every
            ]
        return Graph.of(links, len(values))

    def _graph(self, stretch: range) -> Graph:
        if stretch not in self._graphs:
            if len(self._graphs) >= GRAPHS_HELD:
                del self._graphs[next(iter(self._graphs))]
            self._graphs[stretch] = self._graph_of(np.arange(stretch.start, stretch.stop))
        return self._graphs[stretch]

    def _near(self, stretch: range, cut: int) -> range:
        reach = MOST_CYCLES * self.cycle // 2
        return range(max(stretch.start, cut - reach), min(stretch.stop, cut + reach))

    def _clearest(self, stretch: range) -> list[tuple[float, int]]:
        """The evidence and the place of the clearest cut of the whole stretch, and of any part."""
        margin = max(-(-self.shortest * CELLS // len(stretch)), 3)
        parts, found = [(start, stop) for start, stop in PARTS if stop - start >= 2 * margin], []
        for (start, stop), contrasts in zip(
            parts, self._graph(stretch).contrasts(parts) if parts else (), strict=True
        ):
            inside = contrasts[margin - 1 : stop - start - margin]
            cut = stretch[(start + margin + inside.argmax()) * len(stretch) // CELLS]
            found.append((_evidence(inside.max()), cut))
        return found[:1] + sorted(found[1:])[-1:]

    def _promising(self, stretch: range) -> list[int]:
        """The clearest cut of the stretch if it is clear, or else that of a part, or none."""
        return [cut for evidence, cut in self._clearest(stretch) if evidence > PROMISING][:1]

    def _proposed(self, stretch: range) -> Iterator[int]:
        """Split at a clear cut, and look again on each side."""
        pending = [stretch]
        while pending:
            if found := self._promising(stretch := pending.pop()):
                yield found[0]
                pending += [range(stretch.start, found[0]), range(found[0], stretch.stop)]
            elif len(stretch) > MOST_CYCLES * self.cycle:
                pending += [stretch[: len(stretch) * 9 // 16], stretch[len(stretch) * 7 // 16 :]]

    def _scanned(self, record: range) -> Iterator[int]:
        """The clear cuts of half-overlapping windows, in which brief segments cannot hide each other."""
        length = min(SCANNED * self.cycle, len(record))
        for start in np.linspace(0, len(record) - length, 2 * len(record) // length).astype(int).tolist():
            yield from self._promising(record[start : start + length])

    def _settled(self, start: int, cut: int, stop: int) -> int:
        """The clearest cut near this one."""
        near = self._near(range(start, stop), cut)
        places = near.start + np.arange(1, CELLS) * len(near) // CELLS
        room = np.minimum(places - start, stop - places)
        allowed = (room >= self.shortest) & (np.abs(places - cut) <= room / 2)
        return (
            int(places[allowed][self._graph(near).contrasts()[0][allowed].argmax()]) if allowed.any() else cut
        )

    def _price(self, stretch: range) -> float:
        """A short stretch is one of many, and both its ends were chosen too."""
        return CHANGE_PRICE + 2 * np.log(len(self.values) / min(len(stretch), len(self.values)))

    def _pruned(self, cuts: list[int], may_drift: bool) -> tuple[list[int], float]:
        """Drop the weakest cut until each pays, and give their evidence."""

        def worth(k: int) -> float:
            cuts[k], stretch = self._settled(*cuts[k - 1 : k + 2]), range(cuts[k - 1], cuts[k + 1])
            return self.worth(stretch, cuts[k], may_drift) - self._price(stretch)

        cuts = list(cuts)
        worths = [worth(k) for k in range(1, len(cuts) - 1)]
        while worths and min(worths) < 0:
            k = int(np.argmin(worths))
            del cuts[k + 1], worths[k]
            for near in range(max(k, 1), min(k + 2, len(cuts) - 1)):
                worths[near - 1] = worth(near)
        if max(worths, default=0) < FIRST_PRICE - CHANGE_PRICE:
            return [cuts[0], cuts[-1]], 0.0
        return cuts, sum(worths) - FIRST_PRICE + CHANGE_PRICE

    def _with(self, cuts: list[int], proposed: Iterable[int]) -> list[int]:
        """With those of the proposed cuts that have room."""
        cuts = list(cuts)
        for cut in proposed:
            if (
                0 < (k := bisect(cuts, cut)) < len(cuts)
                and min(cut - cuts[k - 1], cuts[k] - cut) >= self.shortest
            ):
                cuts.insert(k, cut)
        return cuts

    def _cuts(self, record: range, offered: Iterable[int]) -> tuple[list[int], float]:
        """The cuts of a record, with its two ends, and their evidence."""
        is_brief = self.is_brief(record)
        proposed = chain(self._proposed(record), self._scanned(record) if is_brief else (), offered)
        # In so few cycles, a change that is still missing passes for a drift, which would then explain all.
        cuts, evidence = self._pruned(self._with([record.start, record.stop], proposed), not is_brief)
        if len(
            more := self._with(cuts, chain(*(self._promising(range(*ends)) for ends in pairwise(cuts))))
        ) > len(cuts):
            cuts, evidence = self._pruned(more, not is_brief)
        stretches = [range(start, stop) for start, stop in zip(cuts, cuts[2:], strict=False)]
        drifts = [
            self.worth(each, cut) < self._price(each) for each, cut in zip(stretches, cuts[1:], strict=False)
        ]
        return self._pruned(cuts, may_drift=True) if 2 * sum(drifts) >= len(drifts) else (cuts, evidence)

    def _placed(self, start: int, cut: int, stop: int) -> int:
        """The likeliest sample near a cut between cells."""
        reach = max(self.cycle, 2 * len(self._near(range(start, stop), cut)) // CELLS)
        places = np.arange(
            max(cut - reach, start + self.min_length), min(cut + reach, stop - self.min_length) + 1
        )
        return int(places[self.profile(range(start, stop), cut)[places - start].argmax()])

    def search(self, records: Sequence[range], offers: dict[str, list[int]]) -> Found:
        """The changes of the pattern. Cuts that are offered join those of its own search."""
        found, total = [], 0.0
        for record in records:
            cuts, evidence = self._cuts(record, chain(*offers.values()))
            found += [self._placed(*each) for each in zip(cuts, cuts[1:], cuts[2:], strict=False)]
            total += evidence
        return Found(found, total)

    def beside(self, by_signal: list[list[int]]) -> "PatternTrack":
        """Itself, and standing alone if the regressions' changes are only parts of its cycles."""
        every = np.unique(np.concatenate(by_signal)).astype(int)
        cuts = every[np.diff(every, prepend=-np.inf) > self.min_length].tolist()
        spacing = len(self.values) / len(cuts) if len(cuts) >= FEWEST_CYCLES else np.inf
        alone = attrs.evolve(self, stands_alone=True)
        if spacing < CHOPPED * self.cycle:
            return alone
        if spacing < LONG_CHOPPED * self.long_cycle:
            return attrs.evolve(alone, cycle=self.long_cycle)
        # In a strict cycle it is enough that the windows show nothing at one change, and in a clear cycle of
        # one signal without a trend, at most of them.
        edges = [0, *cuts, len(self.values)]
        triples = zip(edges, edges[1:], edges[2:], strict=False)
        unseen = (alone.worth(range(start, stop), cut) < _evidence(SHOWS) for start, cut, stop in triples)
        if self.is_strict:
            return alone if any(unseen) else self
        is_plain = self.is_clear and not self.has_trend and len(by_signal) == 1
        return alone if is_plain and 2 * sum(unseen) > len(cuts) else self

    def splits(self, stretch: range) -> set[int]:
        return {cut for _, cut in self._clearest(stretch)}

    def _cells(self, size: int, cut: int) -> slice:
        """The cuts between cells that are as good as this one."""
        cell = int(np.clip(round(cut * CELLS / size), 2, CELLS - 2))
        return slice(cell - 2, cell + 1)

    def _worth_in(self, graph: Graph, cut: int) -> float:
        return _evidence(graph.contrasts()[0][self._cells(graph.size, cut)].max())

    def _has_room(self, stretch: range, cut: int) -> bool:
        return min(cut - stretch.start, stretch.stop - cut) >= 2 * NARROWEST

    def worth(self, stretch: range, cut: int, may_drift: bool = True) -> float:
        if not self._has_room(near := self._near(stretch, cut), cut):
            return 0.0
        graph = self._graph(near)
        return (
            self._worth_in(graph.without_drift() if may_drift else graph, cut - near.start) / self._redundancy
        )

    def profile(self, stretch: range, cut: int) -> pws.Array:
        if not self._has_room(near := self._near(stretch, cut), cut):
            return np.zeros(len(stretch))
        profile = self._graph(near).profile(cut - near.start, self.cycle)
        # Two patterns may agree for a part of a cycle, within which no window can place the change.
        blurred = gaussian_filter1d(softmax(profile), BLUR * self.cycle)
        profile = np.logaddexp(np.log(blurred + 1e-300), profile - profile.max() - np.log(self.cycle))
        return np.pad(
            profile, (near.start - stretch.start, stretch.stop - near.stop), constant_values=profile.min()
        )

    def explain(self, stretch: range, cut: int) -> tuple[float, dict[tuple[int, ...], str]]:
        if not self._has_room(near := self._near(stretch, cut), cut):
            return 0.0, {(signal,): "pattern" for signal in self.signals}
        graph = self._graph(near)
        contrasts = graph.by_view()[:, self._cells(len(near), cut - near.start)].max(axis=1)
        shown = [
            each for each, z in zip(graph.links, contrasts, strict=True) if z >= min(SHOWS, contrasts.max())
        ]
        columns = sorted({each.columns[0] for each in shown if len(each.columns) == 1}) or shown[0].columns
        is_shape = any(each.view is not levels for each in shown)
        before, after = self.values[near.start : cut], self.values[cut : near.stop]
        moves = np.abs(after.mean(axis=0) - before.mean(axis=0)) > np.abs(
            after.std(axis=0) - before.std(axis=0)
        )
        words: dict[tuple[int, ...], str] = {
            (self.signals[j],): "pattern" if is_shape else "level" if moves[j] else "amplitude"
            for j in columns
        }
        return self.worth(stretch, cut, may_drift=False), words

    def traits(self, stretch: range) -> pws.Array:
        """Each signal's mean and spread, and the spread of its steps."""
        values = self.values[stretch.start : stretch.stop]
        steps = np.diff(values, axis=0, prepend=values[:1])
        return np.concatenate(
            [values.mean(axis=0), *(np.log(each.std(axis=0) + 0.01) for each in (values, steps))]
        )

    def contrast(self, first: range, second: range) -> float:
        sides = [np.array(each[: MOST_CYCLES * self.cycle // 2]) for each in (first, second)]
        if min(map(len, sides)) < 2 * NARROWEST:
            return 0.0
        return self._worth_in(self._graph_of(np.concatenate(sides)), len(sides[0])) - UNLIKE
