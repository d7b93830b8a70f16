"""One signal whose modes are regressions, as the search of several signals sees it: by sample number."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from ...regressors.scorer import ProcessScorer
from .corners import find_corners
from .curvature import with_curvature, with_kernel
from .cuts import CutSearch
from .fitting import Residuals, calibrated, full_fit, refit
from .jumps import find_jumps
from .proportion import in_best_units
from .scores import departures
from .shifts import find_shifts
from .terms import LONGEST, TREND, Series
from .transients import BRIEFEST, with_pulses, without_transients
from .volume import find_noise_steps
from .words import what_changed

FEWEST = 3  # rows on each side, for a change to be judged
CLOSE = 10.0  # nats
HASTY = 5000  # rows
NEARBY = 400  # rows on each side that describe a change
COMPARED = 1500  # rows of a segment that are compared with another's


@attrs.frozen
class Found:
    """A track's own changes, their ``evidence`` over none, and that of each source's ``proposals``."""

    cuts: list[int]
    evidence: float
    proposals: dict[str, float] = attrs.Factory(dict)


@attrs.define(eq=False)
class SignalTrack:
    """Signal ``number``. The ``scorer`` holds the user's kernel and loss."""

    number: int
    cutter: CutSearch
    scorer: ProcessScorer
    may_curve: bool

    @classmethod
    def of(
        cls, number: int, search: pws.Search, records: Sequence[range], min_length: int, signals: int
    ) -> Self:
        assert search.data is not None and search.series is not None
        scorer, openings = search.scorer(search.data), np.array([each.start for each in records])
        assert isinstance(scorer, ProcessScorer)
        sources = search.series.channels
        make = partial(Series.of, openings=openings, sources=sources, density=scorer.density)
        series = in_best_units(make, search.data, sources)
        if not scorer.family.has_trend:
            series = with_kernel(series, search.data, scorer)
        cutter = CutSearch(calibrated(series), records, min_length, np.log(signals))
        return cls(number, cutter, scorer, scorer.family.has_trend and not scorer.family.is_affine)

    series = property(lambda self: self.cutter.series)

    def _rows(self, times: Iterable[int] | pws.Indices) -> list[int]:
        """The first row from each time on."""
        return self.series.time.searchsorted(list(times)).tolist()

    def _near(self, stretch: range, cut: int, reach: int = LONGEST // 2) -> tuple[int, int, int] | None:
        """The rows where a stretch starts, is cut and stops, if both sides have enough."""
        start, row, stop = self._rows([stretch.start, cut, stretch.stop])
        enough = min(row - start, stop - row) >= min(FEWEST, self.cutter.min_length)
        return (max(start, row - reach), row, min(stop, row + reach)) if enough else None

    def search(self, records: Sequence[range], offers: dict[str, list[int]], free_length: bool) -> Found:
        """The changes that this signal shows alone. If ``free_length``, a brief stretch may be no segment."""
        spans = (self._rows([each.start, each.stop]) for each in records)
        ends = [(start, stop) for start, stop in spans if start < stop]
        offered = {name: self._rows(offer) for name, offer in offers.items()}
        proposed = set().union(*offered.values())
        rough = set().union(*(self.cutter.rough(*each, proposed) for each in ends))
        if self.may_curve and (curved := with_curvature(self.series, self._likely(ends, rough))):
            self.cutter = attrs.evolve(self.cutter, series=calibrated(curved))
            rough = set().union(*(self.cutter.rough(*each, proposed | rough) for each in ends))
        pieces = [piece for each in ends for piece in self.cutter.pieces(*each, rough)]
        cutter, rows, evidence, proposals = self.cutter, [], 0.0, dict.fromkeys(offers, 0.0)
        brief = attrs.evolve(cutter, min_length=min(BRIEFEST, cutter.min_length)) if free_length else cutter
        for piece, ends_in_change in pieces:
            rivals = {name: cutter.spaced(piece[0], piece[-1], offer) for name, offer in offered.items()}
            cuts = max([piece, *rivals.values()], key=cutter.score)
            cuts = with_pulses(cutter, cuts) if free_length else cuts
            evidence += cutter.gain(cuts)
            proposals = {name: total + cutter.gain(rivals[name]) for name, total in proposals.items()}
            # These changes are terms of their segment's model, so they leave the score standing.
            for find in (find_jumps, find_corners, find_shifts, find_noise_steps):
                spacer = brief if find is find_shifts else cutter
                for row in [row for each in pairwise(cuts) for row in find(cutter, *each)]:
                    cuts = spacer.inserted(cuts, row)
            cuts = without_transients(cutter, cuts) if free_length else cuts
            rows += cuts[1:] if ends_in_change else cuts[1:-1]
        return Found(self.series.time[rows].astype(int).tolist(), evidence, proposals)

    def _likely(self, ends: list[tuple[int, int]], rough: set[int]) -> list[int]:
        """Cuts between which to look for curvature. A long series has enough rows without the best ones."""
        if len(self.series) > HASTY:
            return sorted(rough.union(*ends, range(0, len(self.series), LONGEST)))
        return sorted(set().union(*(self.cutter.improve(*each, rough) for each in ends)))

    def errors(self, edges: list[int]) -> pws.Array:
        """The standardised errors at every sample, of a model between each two edges; NaN where unknown."""
        errors = np.full(edges[-1], np.nan)
        for start, stop in pairwise(sorted({*self._rows(edges), *range(0, len(self.series), LONGEST)})):
            left = Residuals.of(self.series, rows := np.arange(start, stop), self.cutter.fit(start, stop))
            tamed = left.errors * np.sqrt(left.weights)
            errors[self.series.time[rows].astype(int)] = tamed / np.sqrt(
                np.mean(tamed**2) + self.series.floor
            )
        return errors

    def departures(self, knots: pws.Indices, first: pws.Indices, last: pws.Indices) -> pws.Array:
        start, *_, stop = rows = self._rows(knots)
        if stop - start < len(knots):
            return np.zeros(len(first))
        own, fits = np.arange(start, stop), [self.cutter.fit(start, stop)]
        if TREND in fits[0].terms or fits[0].background:  # either may be there only to follow a faint step
            fits.append(refit(self.series, own, None, banned=[TREND]))
        factors = [
            departures(self.series, own, fit, np.array(rows) - start, first, last) - behind
            for fit in fits
            if (behind := max(fits[0].evidence - fit.evidence, 0)) < CLOSE
        ]
        return np.max(factors, axis=0)

    def splits(self, stretch: range) -> set[int]:
        start, stop = self._rows([stretch.start, stretch.stop])
        ends = np.linspace(start, stop, (stop - start) // LONGEST + 2).astype(int).tolist()
        rows = [
            row for each in pairwise(ends) for row in (*self.cutter.splits(*each), *self.cutter.scan(*each))
        ]
        return set(self.series.time[rows].astype(int).tolist())

    def worth(self, stretch: range, cut: int) -> float:
        return self.cutter.worth(*near) if (near := self._near(stretch, cut)) else -np.inf

    def profile(self, stretch: range, cut: int) -> pws.Array:
        if not (near := self._near(stretch, cut)):
            return np.zeros(len(stretch))
        start, row, stop = near
        # That there is a change is settled, so a short side earns nothing by sparing its coefficients.
        by_row = self.cutter.profile(
            start, stop, self.cutter.fit(start, row), self.cutter.fit(row, stop), free=True
        )
        # The running evidence knows nothing of shocks in the first rows, so it may be late.
        by_row[row - start] = by_row[row - start : row - start + 3].max() + 1e-6
        rows = self.series.time[start:stop].searchsorted(np.arange(stretch.start, stretch.stop))
        return by_row[rows]

    def explain(self, stretch: range, cut: int) -> tuple[float, dict[tuple[int, ...], str]]:
        if not (near := self._near(stretch, cut)):
            return 0.0, {(self.number,): "level"}
        start, row, stop = near
        rows = np.arange(max(start, row - NEARBY), min(stop, row + NEARBY))
        evidence, words = what_changed(
            self.series, rows, row, self.cutter.fit(start, row), self.cutter.fit(row, stop)
        )
        return max(evidence, self.cutter.worth(*near)), {(self.number,): words}

    def _compared(self, stretch: range) -> tuple[int, int]:
        """The first rows of a segment are left out, as they still have lags from the one before."""
        start, stop = self._rows([stretch.start, stretch.stop])
        start = min(start + min(2, (stop - start) // 4), len(self.series) - 1)
        return start, max(min(stop, start + COMPARED), start + 1)

    def traits(self, stretch: range) -> pws.Array:
        """The mean, the spread, the noise, and the correlation with each regressor."""
        series, fit = self.series, self.cutter.fit(*(ends := self._compared(stretch)))
        table, (mean, spread) = series.table(np.arange(*ends), fit.units), fit.units[-1]
        correlations = table[series.dynamic.start : series.n_linear] @ table[-1]
        sizes = np.log([spread**2 + series.floor, fit.variance]) / 2
        return np.concatenate(
            [[mean / np.sqrt(series.noise)], sizes, correlations / (table.shape[1] * spread)]
        )

    def contrast(self, first: range, second: range) -> float:
        ends = [self._compared(each) for each in (first, second)]
        fits = [self.cutter.fit(*each) for each in ends]
        # A slope could join two levels that lie far apart in time.
        banned = [] if all(TREND in fit.terms for fit in fits) else [TREND]
        rows = np.concatenate([np.arange(*each) for each in ends])
        return sum(fit.evidence for fit in fits) - full_fit(self.series, rows, banned, smooth=False).evidence
