"""The moves of the search for modes: split a region, merge two modes, or part a mode's islands."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from operator import attrgetter

import attrs
import numpy as np

import pwsframework as pws

from .labellings import Labeller, Labelling, island_cost

REACH = 25.0  # nats below the best within which a draft is worth polishing, or a detour worth following
TRIES = 3  # drafts polished at each step
PROGRESS = 1.0  # nats that a split must gain
SAME_REGION, SAME_CUT = 0.03, 0.01  # shares of points by which these may differ

evidence = attrgetter("evidence")


@attrs.frozen(eq=False)
class Move:
    """A draft, the gain in evidence that it promises, and the proposal behind it."""

    gain: float
    draft: Labelling
    candidate: pws.Candidate | None = None


class ModeSearch:
    """``best`` maps each number of modes reached to its best labelling, and ``proposals`` each source."""

    def __init__(self, samples: pws.Samples, search: pws.Search) -> None:
        self._labeller, self._search = Labeller(samples, search), search
        self._boundary_cost = 1.5 * np.log(len(samples))  # a guess, until the prior is asked
        self._limit = max(search.max_modes, search.n_modes or 0)
        self._untried: list[tuple[pws.Mask, list[pws.Candidate]]] = []
        self.best = {1: self._labeller.whole}
        self.proposals: dict[str, Labelling] = {}

    @property
    def top(self) -> Labelling:
        return max(self.best.values(), key=evidence)

    def run(self, candidates: Sequence[pws.Candidate]) -> None:
        """Grow while the evidence does. Two boundaries may pay where one does not, so allow one setback."""
        whole, limit = self.best[1], self._limit
        self._cuts_of([whole.regions == 0], whole)[0].extend(candidates)
        self._score_proposals(candidates)

        def grown(current: Labelling, setbacks: int) -> list[Labelling]:
            if len(current.modes) >= limit or (setbacks and current.evidence < self.top.evidence - REACH):
                return []
            found = self._split(current, REACH if current.evidence > -np.inf else np.inf)
            return [found, pws.climb(found, self._simpler, evidence, margin=0.1)] if found else []

        pws.climb(whole, grown, evidence, rounds=2 * limit, margin=PROGRESS, patience=1)
        for labelling in self.proposals.values():
            self._keep(labelling)

    def reach(self, count: int) -> None:
        """Look for a labelling with ``count`` modes, whatever the evidence thinks of it."""
        current = self.top
        while len(current.modes) > count:
            current = self._polished(max(self._merges(current), key=attrgetter("gain")).draft)
        for _ in range(2 * count):
            if count not in self.best:
                self._split(self.best[max(size for size in self.best if size < count)], np.inf, most_added=1)

    def _score_proposals(self, candidates: Sequence[pws.Candidate]) -> None:
        """The most promising labelling of each source, as it was proposed."""
        whole = self.best[1]
        drafts = {
            move.draft.source: move.draft for move in sorted(self._splits(whole), key=attrgetter("gain"))
        }
        drafts = dict.fromkeys((candidate.source for candidate in candidates), whole) | drafts
        self.proposals = {source: self._labeller.as_proposed(draft) for source, draft in drafts.items()}

    def _keep(self, labelling: Labelling) -> Labelling:
        count = len(labelling.modes)
        self.best[count] = max(self.best.get(count, labelling), labelling, key=evidence)
        return labelling

    def _polished(self, draft: Labelling) -> Labelling:
        done = self._keep(self._labeller.polished(draft))
        self._search.progress(f"{len(self.top.modes)} modes so far")
        return done

    def _known(self, rows: pws.Mask) -> list[pws.Candidate] | None:
        """The untried cuts of a region, if it is one met before or has barely changed since."""
        near = (
            cuts for earlier, cuts in self._untried if np.sum(earlier != rows) <= SAME_REGION * rows.sum()
        )
        return next(near, None)

    def _cuts_of(self, regions: Sequence[pws.Mask], current: Labelling) -> list[list[pws.Candidate]]:
        """The untried cuts of each region, as labels of all samples."""
        new = [rows for rows in regions if self._known(rows) is None]
        jobs = [(rows, self._labeller.mode(rows, current)) for rows in new]
        search = attrs.evolve(self._search, progress=lambda _: None)
        self._untried += zip(
            new, search.map(partial(_cuts, self._labeller.samples, search), jobs), strict=True
        )
        return [cuts for rows in regions if (cuts := self._known(rows)) is not None]

    def _splits(self, current: Labelling) -> Iterator[Move]:
        masks = [current.regions == region for region in range(len(current.owners))]
        for rows, candidates in zip(masks, self._cuts_of(masks, current), strict=True):
            for candidate in candidates:
                if (pieces := np.where(rows, candidate.labels, -1)).max() < 1:
                    continue
                regions = np.where(rows, np.where(pieces < 0, -1, len(masks) + pieces), current.regions)
                owners = np.append(current.owners, len(current.modes) + np.arange(pieces.max() + 1))
                sources = [*current.source.split(" + ") * (len(current.modes) > 1), candidate.source]
                draft = self._labeller.draft(regions, owners, current, " + ".join(dict.fromkeys(sources)))
                if (added := len(draft.modes) - len(current.modes)) > 0:
                    cost = 2.0 * np.sum(draft.regions < 0) + self._boundary_cost * added
                    yield Move(draft.fit - current.fit - cost, draft, candidate)

    def _split(self, current: Labelling, reach: float, most_added: float = np.inf) -> Labelling | None:
        """The best result of polishing the most promising splits."""
        moves = [
            move for move in self._splits(current) if len(move.draft.modes) <= len(current.modes) + most_added
        ]
        results: list[Labelling] = []
        for move in sorted(moves, key=lambda move: -move.gain):
            reached = max(map(evidence, results), default=-np.inf) - current.fit - _log_prior(current)
            promising = move.gain > REACH and reached < 0
            if move.gain < max(-reach, reached - REACH) or len(results) >= TRIES * (1 + promising):
                break
            results.append(self._polished(move.draft))
            # A cut that paid off is gone with its region; one that did not is not tried again.
            if results[-1].evidence <= current.evidence + PROGRESS:
                for _, cuts in self._untried:
                    cuts[:] = [other for other in cuts if other is not move.candidate]
        better = (
            r
            for r in results
            if len(r.modes) > len(current.modes) or r.evidence > current.evidence + PROGRESS
        )
        return max(better, key=evidence, default=None)

    def _merges(self, current: Labelling) -> Iterator[Move]:
        """Join two modes, as one region, or where the classifier can follow that as separate ones."""
        layout = current.layout if current.layout and current.layout.can_tie else None
        touching = layout.touching(current.labels) if layout else []
        for first, second in combinations(range(len(current.modes)), 2):
            owners = np.where(current.owners == second, first, current.owners)
            tied = self._labeller.draft(current.regions, owners, current, current.source)
            if layout and len(tied.modes) > 1:
                yield Move(tied.fit - current.fit - island_cost(len(tied.modes)), tied)
            if not layout or (first, second) in touching or len(tied.modes) == 1:
                merged = self._labeller.draft(tied.labels, np.arange(len(tied.modes)), tied, current.source)
                yield Move(tied.fit - current.fit + self._boundary_cost, merged)

    def _partings(self, current: Labelling) -> Iterator[Move]:
        """Make each island of a mode a mode of its own, if there is room for so many."""
        islands = current.layout.islands if current.layout else current.labels
        owners = current.labels[np.unique(islands, return_index=True)[1]]
        added = np.bincount(owners) - 1
        for label in np.flatnonzero((added > 0) & (len(current.modes) + added <= self._limit)):
            apart = np.where(owners == label, len(owners) + np.arange(len(owners)), owners)
            draft = self._labeller.draft(islands, apart, current, current.source)
            saved = island_cost(len(current.modes)) * added[label]
            yield Move(draft.fit - current.fit + saved, draft)

    def _simpler(self, current: Labelling, _: int) -> list[Labelling]:
        """The first of the most promising merges and partings that pays."""
        moves = sorted([*self._merges(current), *self._partings(current)], key=lambda move: -move.gain)
        results = (self._polished(move.draft) for move in moves[:TRIES] if move.gain > -REACH / 2)
        return next(([result] for result in results if result.evidence > current.evidence + 0.1), [])


def _log_prior(labelling: Labelling) -> float:
    """Zero for a labelling that the prior rules out, so that others can still be measured against it."""
    return float(np.nan_to_num(labelling.evidence - labelling.fit, neginf=0))


def _cuts(samples: pws.Samples, search: pws.Search, job: tuple[pws.Mask, pws.ModeFit]) -> list[pws.Candidate]:
    """What the proposers make of some rows, without near repeats."""
    (rows, mode), found = job, list[pws.Candidate]()
    for proposer in search.proposers:
        for candidate in proposer.propose(samples.take(rows), attrs.evolve(search, current=mode)):
            labels, numbered = np.full(len(rows), -1), pws.by_first_appearance(candidate.labels)
            labels[rows] = candidate.labels
            if all(np.mean(numbered != pws.by_first_appearance(c.labels[rows])) > SAME_CUT for c in found):
                found.append(pws.Candidate(labels, candidate.source))
    return found
