"""The search for modes in space: split a region, polish, merge what the evidence does not keep apart."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import attrs
import numpy as np

import pwsframework as pws

from .labelling import Labelling, island_cost
from .mode import Mask
from .space import Space

HOPE = 25.0  # nats below the best within which a draft is worth polishing, or a detour worth following
TRIES = 3  # drafts polished at each step


class Climb:
    """``best`` maps each number of modes reached to its best labelling."""

    def __init__(self, space: Space, samples: pws.Samples, search: pws.Search) -> None:
        self._space, self._samples, self._search = space, samples, search
        self._boundary_cost = 1.5 * np.log(len(samples))  # a guess, until a boundary is fitted
        self._proposed: list[tuple[Mask, list[pws.Candidate]]] = []
        self.best = {1: space.whole()}

    @property
    def top(self) -> Labelling:
        return max(self.best.values(), key=lambda labelling: labelling.evidence)

    def run(self, candidates: Sequence[pws.Candidate]) -> None:
        """Grow while the evidence does. Two boundaries may pay where one does not, so allow one setback."""
        current, setbacks = self.best[1], 0
        limit = max(self._search.max_modes, self._search.n_modes or 0)
        self._proposals([current.regions == 0])[0].extend(candidates)
        for _ in range(2 * limit):
            record = self.top.evidence
            grown = self._grow(current, HOPE) if len(current.modes) < limit else None
            if grown is None:
                break
            self._simplify(grown)
            setbacks = 0 if self.top.evidence > record + 1 else setbacks + 1
            if setbacks > 1 or (setbacks and grown.evidence < record - HOPE):
                break
            current = grown if setbacks else self.top

    def reach(self, count: int) -> None:
        """Look for a labelling with ``count`` modes, whatever the evidence thinks of it."""
        current = self.top
        while len(current.modes) > count:
            _, draft = max(self._merges(current), key=lambda move: move[0])
            current = self._polish(draft)
        for _ in range(2 * count):
            if count not in self.best:
                self._grow(self.best[max(size for size in self.best if size < count)], np.inf, pieces=2)

    def _keep(self, labelling: Labelling) -> Labelling:
        count = len(labelling.modes)
        if count not in self.best or labelling.evidence > self.best[count].evidence:
            self.best[count] = labelling
        return labelling

    def _polish(self, draft: Labelling) -> Labelling:
        done = self._keep(self._space.polish(draft))
        self._search.progress(f"{len(self.top.modes)} modes so far")
        return done

    def _known(self, rows: Mask) -> list[pws.Candidate] | None:
        """The untried cuts of a region, if it is one met before or has barely changed since."""
        return next(
            (found for earlier, found in self._proposed if np.sum(earlier != rows) <= 0.03 * rows.sum()), None
        )

    def _proposals(self, regions: Sequence[Mask]) -> list[list[pws.Candidate]]:
        """The untried cuts of each region, as labels of all samples."""
        new = [rows for rows in regions if self._known(rows) is None]
        search = attrs.evolve(self._search, progress=lambda _: None)
        cuts = search.map(partial(_cuts, self._samples, search), new)
        self._proposed += zip(new, cuts, strict=True)
        return [found for rows in regions if (found := self._known(rows)) is not None]

    def _splits(self, current: Labelling) -> Iterator[tuple[float, Labelling, pws.Candidate]]:
        """(the likely gain, the draft, its candidate) for each untried way to split a region."""
        masks = [current.regions == region for region in range(len(current.owners))]
        for rows, candidates in zip(masks, self._proposals(masks), strict=True):
            for candidate in candidates:
                pieces = np.where(rows, candidate.labels, -1)
                if pieces.max() < 1:
                    continue
                regions = np.where(
                    rows, np.where(pieces < 0, -1, len(current.owners) + pieces), current.regions
                )
                owners = np.append(current.owners, len(current.modes) + np.arange(pieces.max() + 1))
                source = (
                    candidate.source if len(current.modes) == 1 else _joined(current.source, candidate.source)
                )
                draft = self._space.draft(regions, owners, current, source)
                if (added := len(draft.modes) - len(current.modes)) > 0:
                    unexplained = 2.0 * np.sum(draft.regions < 0)
                    yield (
                        draft.fit - unexplained - current.fit - self._boundary_cost * added,
                        draft,
                        candidate,
                    )

    def _grow(self, current: Labelling, hope: float, pieces: float = np.inf) -> Labelling | None:
        """The best result of polishing the most promising splits."""
        moves = [move for move in self._splits(current) if len(move[1].modes) - len(current.modes) < pieces]
        moves.sort(key=lambda move: -move[0])
        results: list[Labelling] = []
        for gain, draft, candidate in moves:
            reached = max((result.evidence for result in results), default=-np.inf) - current.evidence
            promising = gain > HOPE and reached < 0
            if gain < -hope or gain < reached - HOPE or len(results) >= TRIES * (1 + promising):
                break
            results.append(self._polish(draft))
            # A cut that paid off is gone with its region; one that did not is not tried again.
            if results[-1].evidence <= current.evidence + 1:
                for _, found in self._proposed:
                    found[:] = [other for other in found if other is not candidate]
        better = [
            r for r in results if len(r.modes) > len(current.modes) or r.evidence > current.evidence + 1
        ]
        return max(better, key=lambda result: result.evidence, default=None)

    def _merges(self, current: Labelling) -> Iterator[tuple[float, Labelling]]:
        """(the likely gain, the draft) for joining two modes, as islands or as one region."""
        neighbours = self._space.touching(current)
        for first, second in combinations(range(len(current.modes)), 2):
            owners = np.where(current.owners == second, first, current.owners)
            tied = self._space.draft(current.regions, owners, current, current.source)
            if len(tied.modes) > 1:
                yield tied.fit - current.fit - island_cost(len(tied.modes)), tied
            if (first, second) in neighbours or len(tied.modes) == 1:
                merged = self._space.draft(tied.labels, np.arange(len(tied.modes)), tied, current.source)
                yield tied.fit - current.fit + self._boundary_cost, merged

    def _parted(self, current: Labelling) -> Iterator[tuple[float, Labelling]]:
        """(the likely gain, the draft) for making each island of a mode a mode of its own."""
        assert current.islands is not None
        owners = current.labels[np.unique(current.islands, return_index=True)[1]]
        for label in np.flatnonzero(np.bincount(owners) > 1):
            apart = np.where(owners == label, len(owners) + np.arange(len(owners)), owners)
            draft = self._space.draft(current.islands, apart, current, current.source)
            yield (
                draft.fit - current.fit + island_cost(len(current.modes)) * (np.sum(owners == label) - 1),
                draft,
            )

    def _simplify(self, current: Labelling) -> None:
        """Merge, tie and part modes for as long as that helps."""
        while len(current.modes) > 1:
            moves = sorted([*self._merges(current), *self._parted(current)], key=lambda move: -move[0])
            results = (self._polish(draft) for gain, draft in moves[:TRIES] if gain > -HOPE / 2)
            better = next((result for result in results if result.evidence > current.evidence + 0.1), None)
            if better is None:
                return
            current = better


def _cuts(samples: pws.Samples, search: pws.Search, rows: Mask) -> list[pws.Candidate]:
    """What the proposers make of some rows, without near repeats."""
    found: list[pws.Candidate] = []
    for proposer in search.proposers:
        for candidate in proposer.propose(samples.take(rows), search):
            labels = np.full(len(rows), -1)
            labels[rows] = candidate.labels
            if all(_disagreement(labels[rows], other.labels[rows]) > 0.01 for other in found):
                found.append(pws.Candidate(labels, candidate.source))
    return found


def _disagreement(labels: pws.Indices, others: pws.Indices) -> float:
    return float(np.mean(pws.by_first_appearance(labels) != pws.by_first_appearance(others)))


def _joined(sources: str, source: str) -> str:
    return " + ".join(dict.fromkeys([*sources.split(" + "), source]))
