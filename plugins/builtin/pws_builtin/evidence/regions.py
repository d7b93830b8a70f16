"""The prior in space: modes are regions that a simple classifier tells apart. The search splits and merges."""

from collections.abc import Sequence
from itertools import combinations

import attrs
import numpy as np

import pwsframework as pws

from .boundaries import FAMILIES
from .labelling import Labelling, Space
from .mode import Mode, robust_scaling

DEBUG = False


@attrs.frozen
class Regions:
    def best_partition(
        self, samples: pws.Samples, candidates: Sequence[pws.Candidate], search: pws.Search
    ) -> pws.Partition:
        climb = Climb(samples, search)
        best = climb.run(candidates)
        return pws.Partition(
            best.labels, best.source, {k: l.evidence for k, l in climb.best.items()}, best.regions, best
        )


class Climb:
    def __init__(self, samples: pws.Samples, search: pws.Search) -> None:
        X, y = pws.Scaling.standard(samples.X)(samples.X), robust_scaling(samples.y)(samples.y)
        self.samples, self.search = samples, search
        self.space = Space(X, y, X[:, search.mode_columns], getattr(search.classifier, "families", FAMILIES))
        whole = Mode.fit_afresh(X, y)
        self.best = {
            1: Labelling(np.zeros(len(y), np.intp), np.zeros(1, np.intp), [whole], None, "one smooth model")
        }
        self.cost = 1.5 * np.log(len(y))
        self.proposed = []
        self.tried = set()

    def polish(self, draft):
        done = self.space.polish(draft)
        count = len(done.modes)
        if DEBUG:
            print(
                "   polish",
                draft.source,
                len(draft.modes),
                round(draft.evidence),
                "->",
                count,
                round(done.evidence, 1),
                done.boundaries
                and (
                    done.boundaries.shape.family,
                    done.boundaries.shape.columns,
                    round(done.boundaries.evidence),
                ),
                np.bincount(done.regions),
                (~done.inliers).sum(),
            )
        if count not in self.best or done.evidence > self.best[count].evidence:
            self.best[count] = done
        self.search.progress(f"{count} modes")
        return done

    def proposals(self, rows):
        for old, found in self.proposed:
            if np.sum(old != rows) <= 0.03 * rows.sum():
                return found
        part = self.samples.take(rows)
        found = []
        for proposer in self.search.proposers:
            for candidate in proposer.propose(part, self.search):
                labels = np.full(len(rows), -1)
                labels[rows] = candidate.labels
                found.append(pws.Candidate(labels, candidate.source))
        self.proposed.append((rows, found))
        return found

    def splits(self, current, extra=()):
        for region in range(len(current.owners)):
            rows = current.regions == region
            for candidate in [*extra, *self.proposals(rows)]:
                pieces = np.where(rows, candidate.labels, -1)
                if pieces.max() < 1 or id(candidate) in self.tried:
                    continue
                regions = np.where(
                    rows, np.where(pieces < 0, -1, len(current.owners) + pieces), current.regions
                )
                owners = np.append(current.owners, len(current.modes) + np.arange(pieces.max() + 1))
                draft = self.space.draft(regions, owners, current, candidate.source)
                if len(draft.modes) > len(current.modes):
                    unassigned = -2.0 * np.sum(draft.regions < 0)
                    gain = (
                        draft.evidence
                        + unassigned
                        - sum(m.evidence for m in current.modes)
                        - self.cost * (len(draft.modes) - len(current.modes))
                    )
                    yield gain, draft, candidate

    def merges(self, current):
        for a, b in combinations(range(len(current.modes)), 2):
            if not self.touch(current, a, b):
                continue
            labels = np.where(current.labels == b, a, current.labels)
            draft = self.space.draft(labels, np.arange(len(current.modes)), current, current.source)
            yield draft.evidence - sum(m.evidence for m in current.modes) + self.cost, draft

    def touch(self, current, a, b):
        scores = current.boundaries.scores(self.space.Z)
        top = current.owners[np.argsort(scores, axis=0)[-2:]]
        return (np.sort(top, axis=0).T == [a, b]).all(axis=1).any()

    def simplify(self, current):
        while len(current.modes) > 1:
            for gain, draft in sorted(self.merges(current), key=lambda m: -m[0])[:2]:
                if gain > -15 and (done := self.polish(draft)).evidence > current.evidence:
                    current = done
                    break
            else:
                break
        return current

    def run(self, candidates):
        current, patience = self.best[1], 1
        for _ in range(20):
            options = sorted(
                self.splits(current, candidates if len(current.modes) == 1 else ()), key=lambda m: -m[0]
            )
            if DEBUG:
                print(
                    "at",
                    len(current.modes),
                    round(current.evidence, 1),
                    [(round(g), d.source, len(d.modes)) for g, d, _ in options],
                )
            results = []
            for gain, draft, candidate in options[:4]:
                if gain < -30 or (
                    results
                    and gain < options[0][0] - 30
                    and max(r.evidence for r in results) > current.evidence + 20
                ):
                    break
                self.tried.add(id(candidate))
                results.append(self.polish(draft))
            results = [r for r in results if len(r.modes) > 1]
            if not results:
                break
            top = self.simplify(max(results, key=lambda r: r.evidence))
            if top.evidence <= current.evidence + 1:
                break
            current = top
        return max(self.best.values(), key=lambda l: l.evidence)
