"""Regions with sharp corners: the cells that a few straight cuts leave, each of one class."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np
from scipy.spatial import KDTree

import pwsframework as pws

from ..algebra.softmax import certain
from .boundaries import Boundaries

MOST_CUTS = 12
ANGLES = np.linspace(0, np.pi, 36, endpoint=False)
STRAY_COST = 6.0  # nats for a row in a cell of another class
NEAR = 0.15  # deviations from a cut, within which a row on its wrong side helps to place it
AXIS_BONUS = 1.25  # a slanted cut must part so many times more neighbours than one along an axis


@attrs.frozen(eq=False, slots=False)
class Corners:
    """Each of the ``cuts`` (k, 1 + d) is a logit in [1, x]. ``evidences`` holds the log prior of each."""

    design: pws.Array
    labels: pws.Indices
    cuts: pws.Array
    evidences: pws.Array

    @classmethod
    def fit(cls, X: pws.Array, labels: pws.Indices, columns: pws.Indices) -> Self | None:
        """Cut between unlike neighbours in these columns, then fit each cut and drop those that don't pay."""
        cuts = _covering_cuts(X, labels, columns)
        if len(cuts) < 2:
            return None
        start = cls(np.column_stack([np.ones(len(X)), X]), labels, cuts, np.full(len(cuts), -np.log(len(X))))
        rough = start._pruned()._refitted()._pruned()
        return rough._refitted()._pruned() if len(rough.cuts) > 1 else None

    @cached_property
    def _cells(self) -> tuple[pws.Indices, pws.Indices, pws.Indices]:
        """The code of each cell, whose bits are its sides; each row's cell; and each cell's class."""
        codes, cells = np.unique(
            (self.design @ self.cuts.T > 0) @ 2 ** np.arange(len(self.cuts)), return_inverse=True
        )
        count = self.labels.max() + 1
        votes = np.bincount(cells * count + self.labels, minlength=len(codes) * count).reshape(-1, count)
        return codes, cells, votes.argmax(axis=1)

    @cached_property
    def evidence(self) -> float:
        _, cells, owners = self._cells
        if len(np.unique(owners)) <= self.labels.max():
            return -np.inf
        strays = np.count_nonzero(owners[cells] != self.labels)
        return self.evidences.sum() - len(owners) * np.log(2) - STRAY_COST * strays

    def _pruned(self) -> Self:
        def without_one(current: Self, _: int) -> list[Self]:
            others = ~np.eye(len(current.cuts), dtype=bool) if len(current.cuts) > 1 else ()
            return [
                attrs.evolve(current, cuts=current.cuts[kept], evidences=current.evidences[kept])
                for kept in others
            ]

        return pws.climb(self, without_one, lambda each: each.evidence)

    def _refitted(self) -> Self:
        """Each cut in turn becomes the classifier of the rows for which its side matters."""
        current = self
        for k in range(len(self.cuts)):
            (codes, cells, owners), table = current._cells, np.full(2 ** len(self.cuts), -1)
            table[codes] = owners
            below, above = table[codes[cells] & ~(1 << k)], table[codes[cells] | 1 << k]
            rows = (
                (below != above)
                & (np.minimum(below, above) >= 0)
                & ((self.labels == below) | (self.labels == above))
            )
            logits = self.design @ current.cuts[k]
            rows &= ((logits > 0) == (self.labels == above)) | (
                np.abs(logits) < NEAR * np.linalg.norm(current.cuts[k, 1:])
            )
            if len(np.unique(sides := (self.labels == above)[rows].astype(np.intp))) < 2:
                continue
            fit = Boundaries.choose(self.design[rows, 1:], certain(sides).clip(-STRAY_COST), ["linear"])
            cuts, evidences = current.cuts.copy(), current.evidences.copy()
            cuts[k], evidences[k] = 0, fit.evidence
            cuts[k, np.append(0, fit.shape.columns + 1)] = np.diff(fit.softmax.weights, axis=0)
            current = attrs.evolve(current, cuts=cuts, evidences=evidences)
        return current

    def gate(self) -> pws.Gate:
        """A cell's score adds up the logits of its sides, so it is highest where each of them is."""
        codes, _, owners = self._cells
        weights = (codes[:, None] >> np.arange(len(self.cuts)) & 1) @ self.cuts
        return pws.Gate(
            pws.Expansion(np.zeros(weights.shape[1] - 1), weights[:, 0], weights[:, 1:].T), owners
        )


def _covering_cuts(X: pws.Array, labels: pws.Indices, columns: pws.Indices) -> pws.Array:
    """Greedily, the planes that part the most neighbours of unlike class, until few are left together."""
    neighbours = KDTree(X[:, columns]).query(X[:, columns], min(6, len(X)))[1]
    pairs = np.column_stack(
        [np.nonzero(unlike := labels[neighbours] != labels[:, None])[0], neighbours[unlike]]
    )
    axes = np.eye(X.shape[1])[columns]
    slants = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]) @ axes[:2] if len(axes) > 1 else axes
    normals, cuts, fewest = np.vstack([axes, slants]), list[pws.Array](), max(len(pairs) // 50, 2)
    ends = np.sort(X[pairs] @ normals.T, axis=1)  # (pairs, 2, normals)
    while len(ends) >= fewest and len(cuts) < MOST_CUTS:
        places = ends.reshape(-1, len(normals))
        order = places.argsort(axis=0, kind="stable")
        parted = np.where(order % 2, -1, 1).cumsum(axis=0) * np.where(
            np.arange(len(normals)) < len(axes), AXIS_BONUS, 1
        )
        row, best = np.unravel_index(parted.argmax(), parted.shape)
        threshold = places[order[row : row + 2, best], best].mean()
        cut = (ends[:, 0, best] <= threshold) & (threshold <= ends[:, 1, best])
        if cut.sum() < fewest:
            break
        cuts.append(np.append(-threshold, normals[best]))
        ends = ends[~cut]
    return np.array(cuts)
