"""Modes as regions that the classifier tells apart."""

from collections.abc import Callable, Sequence
from typing import Self

import attrs
import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

import pwsframework as pws

from ..algebra.softmax import certain
from ..classifiers.boundaries import Boundaries
from ..classifiers.shapes import LearntShape, Shape
from ..proposers.hyperplane import Hyperplane

LEAST = 4  # points in a region
STRAYS = 0.1  # the share of a region that may lie across its boundary


@attrs.frozen
class Regions:
    """A labelling is as probable as the classifier finds it.

    A classifier that lists its ``families`` of boundaries gets their evidence. Any other is cross-validated.
    """

    def prior(self, samples: pws.Samples, search: pws.Search) -> "RegionPrior":
        X = samples.X[:, search.mode_columns]
        return RegionPrior(pws.Scaling.standard(X)(X), pws.Scaling.standard(X), search.classifier)

    def propose(self, samples: pws.Samples, search: pws.Search) -> Sequence[pws.Candidate]:
        return Hyperplane().propose(samples, search)


@attrs.frozen(eq=False)
class RegionPrior:
    """``Z`` holds the mode columns, in the units ``inputs``."""

    Z: pws.Array
    inputs: pws.Scaling
    classifier: pws.Estimator
    best_priors: dict[bytes, float] = attrs.field(factory=dict)

    def relabel(self, densities: pws.Array, previous: "Layout | None") -> pws.Assignment:
        if len(densities) == 1:
            return pws.Assignment(np.zeros(len(self.Z), np.intp), 0.0)
        if previous is not None:
            boundaries = Boundaries.fit(previous.boundaries.shape, self.Z, densities)
        elif isinstance(self.classifier, pws.abilities.HasShapes):
            boundaries = Boundaries.choose(self.Z, densities, self.classifier.families)
        else:
            shape = LearntShape.fit(self.classifier, self.inputs, self.Z, densities)
            boundaries = Boundaries.fit(shape, self.Z, densities)
        labels = _assign(scores := boundaries.scores(self.Z), densities)
        log_prior = log_softmax(scores, axis=0)[labels, np.arange(len(labels))].sum()
        return Layout(labels, log_prior, boundaries, self, labels)


def _assign(scores: pws.Array, densities: pws.Array) -> pws.Indices:
    """Each point's most probable region. Modes that overlap are no partition: then the boundary decides."""
    regions, inside = (scores + densities).argmax(axis=0), scores.argmax(axis=0)
    strays = np.bincount(regions[regions != inside], minlength=len(scores))
    return inside if (strays > 2 + STRAYS * np.bincount(regions, minlength=len(scores))).any() else regions


@attrs.frozen(eq=False)
class Layout(pws.Assignment):
    """Regions with their ``boundaries``. Once ``finished``, ``islands`` numbers their connected parts."""

    boundaries: Boundaries
    prior: RegionPrior
    islands: pws.Indices

    @property
    def can_tie(self) -> bool:
        """Whether several regions may share a mode, which the built-in classifiers can follow."""
        return isinstance(self.boundaries.shape, Shape)

    def finished(self) -> Self:
        """With boundaries fitted to the labels themselves, and integrated out of the prior."""
        Z, regions = self.prior.Z, np.unique(self.labels, return_inverse=True)[1]
        boundaries, count = Boundaries.fit(self.boundaries.shape, Z, certain(regions)), regions.max() + 1
        islands = regions.copy()
        if boundaries.shape.family != "linear":  # straight boundaries enclose convex regions
            for region in range(count):
                islands[regions == region] += count * _connected_parts(
                    Z[regions == region], region, boundaries
                )
        islands, known = pws.by_first_appearance(islands), self.prior.best_priors
        # The same islands have the same prior, however they are grouped and whichever shape found them.
        log_prior = known[islands.tobytes()] = max(boundaries.evidence, known.get(islands.tobytes(), -np.inf))
        return type(self)(regions, log_prior, boundaries, self.prior, islands)

    def scores(self) -> pws.Array:
        """Smooth scores (regions, N), whose differences say how deep in its region a point lies."""
        Z = self.prior.Z
        return (self.boundaries if self.can_tie else Boundaries.choose(Z, certain(self.labels))).scores(Z)

    def touching(self, modes: pws.Indices) -> list[tuple[int, int]]:
        """The pairs of modes that share more than a corner: each is often the other's nearest neighbour."""
        Z, count = self.prior.Z[:, self.boundaries.shape.columns], modes.max() + 1
        nearest = np.where(modes[:, None] == modes, np.inf, cdist(Z, Z)).argmin(axis=1)
        facing = np.bincount(modes * count + modes[nearest], minlength=count**2).reshape(count, count)
        shares = facing / facing.sum(axis=1, keepdims=True)
        close = (np.maximum(shares, shares.T) > 0.15) & (np.minimum(facing, facing.T) > 1)
        return [(first, second) for first, second in np.argwhere(np.triu(close)).tolist()]

    def extended(
        self, X: pws.Array, densities: Callable[[pws.Indices], pws.Array], owners: pws.Indices
    ) -> pws.Indices:
        """The region of each of many rows. Only those near a boundary need their modes' ``densities``."""
        Z = self.prior.inputs(X)
        old = self.boundaries.scores(Z[near := self.boundaries.doubtful(Z)])
        # No density tells the regions of one mode apart, so there the old boundaries do.
        is_outdone = old < np.array([old[owners == owner].max(axis=0) for owner in owners])
        known = np.where(is_outdone, -np.inf, densities(near)[owners])
        scores = Boundaries.fit(self.boundaries.shape, Z[near], known).scores(Z)
        regions = scores.argmax(axis=0)
        regions[near] = _assign(scores[:, near], known)
        return regions


def _connected_parts(Z: pws.Array, region: int, boundaries: Boundaries) -> pws.Indices:
    """Cut the spanning tree of a region's points where it passes through another region."""
    columns = Z[:, boundaries.shape.columns]
    tree = minimum_spanning_tree(cdist(columns, columns) + 1e-6).tocoo()
    outside = boundaries.scores((Z[tree.row] + Z[tree.col]) / 2).argmax(axis=0) != region
    parts = np.zeros(len(Z), np.intp)
    for edge in sorted(np.flatnonzero(outside), key=lambda edge: -tree.data[edge]):
        trial = tree.copy()
        trial.data[edge] = 0
        trial.eliminate_zeros()
        _, finer = connected_components(trial, directed=False)
        if np.bincount(finer).min() >= LEAST:
            parts, tree.data[edge] = finer, 0
    return parts
