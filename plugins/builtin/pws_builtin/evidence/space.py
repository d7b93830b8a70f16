"""Building labellings of some samples, and improving them point by point."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

import pwsframework as pws

from .boundaries import Boundaries, Shape
from .labelling import Labelling
from .mode import Mask, Mode, outlier_density
from .process import cold_starts, revived
from .softmax import certain

LEAST = 4  # points in a region
AMBIGUITY = 5.0  # the most nats that a boundary gains where its pieces meet, so that either label would do
STRAYS = 0.1  # the share of a region that may lie across its boundary


def log_density(errors: pws.Array, variances: pws.Array) -> pws.Array:
    """Student's t with 6 degrees of freedom, which forgives a model that is still wrong; or an outlier."""
    inlier = -0.96 - 0.5 * np.log(variances) - 3.5 * np.log1p(errors**2 / (6 * variances))
    return np.logaddexp(inlier, outlier_density(errors))


def assign(scores: pws.Array, likelihoods: pws.Array) -> pws.Indices:
    """Each point's most probable region. Modes that overlap are no partition: then the boundary decides."""
    regions, inside = (scores + likelihoods).argmax(axis=0), scores.argmax(axis=0)
    strays = np.bincount(regions[regions != inside], minlength=len(scores))
    return inside if (strays > 2 + STRAYS * np.bincount(regions, minlength=len(scores))).any() else regions


@attrs.frozen(eq=False)
class Space:
    """Standardised samples. The columns ``Z`` decide the region, through boundaries of these ``families``."""

    X: pws.Array
    y: pws.Array
    Z: pws.Array
    families: Sequence[str]
    _fitted: dict[bytes, Mode] = attrs.field(factory=dict, init=False)
    _priors: dict[bytes, float] = attrs.field(factory=dict, init=False)
    _polished: dict[bytes, Labelling] = attrs.field(factory=dict, init=False)

    def whole(self) -> Labelling:
        if (key := np.ones(len(self.y), dtype=bool).tobytes()) not in self._fitted:
            self._fitted[key] = Mode.fit_afresh(self.X, self.y)
        return Labelling.single(self._fitted[key])

    def mode(self, rows: Mask, near: Labelling, fresh: bool) -> Mode:
        """The model of some points, started from that of the mode which holds most of them in ``near``."""
        if (key := rows.tobytes()) not in self._fitted:
            parent = near.modes[np.bincount(near.labels[rows] + 1, minlength=2)[1:].argmax()]
            logs = parent.process.covariance.logs
            starts = [revived(logs), *cold_starts(self.X[rows])] if fresh else [logs]
            if len(self._fitted) * len(self.y) ** 2 > 1e8:  # each holds a Cholesky factor
                del self._fitted[list(self._fitted)[1]]
            self._fitted[key] = Mode.fit(self.X[rows], self.y[rows], starts, near.inliers[rows], tol=0.2)
        return self._fitted[key]

    def draft(
        self, regions: pws.Indices, owners: pws.Indices, near: Labelling, source: str, fresh: bool = True
    ) -> Labelling:
        """Models without boundaries. The points of regions that are too small become unassigned."""
        kept = np.flatnonzero(np.bincount(regions + 1, minlength=len(owners) + 1)[1:] >= LEAST)
        if len(np.unique(owners[kept])) < 2:
            return self.whole()
        numbers = np.full(len(owners) + 1, -1)
        numbers[kept] = np.arange(len(kept))
        regions, owners = numbers[regions], pws.by_first_appearance(owners[kept])
        labels = np.append(owners, -1)[regions]
        modes = [self.mode(labels == label, near, fresh) for label in range(owners.max() + 1)]
        return Labelling(regions, owners, modes, source)

    def likelihoods(self, labelling: Labelling) -> pws.Array:
        """log p(y_i | region, the other points), (regions, N)."""
        errors, variances = np.empty((2, len(labelling.modes), len(self.y)))
        for label, mode in enumerate(labelling.modes):
            own = labelling.labels == label
            errors[label, own], variances[label, own] = mode.errors, mode.variances
            errors[label, ~own], variances[label, ~own] = mode.surprises(self.X[~own], self.y[~own])
        likelihoods = log_density(errors, variances)[labelling.owners]
        # Regions of one mode explain its points equally well, so these stay where they are.
        siblings = labelling.owners[:, None] == labelling.labels
        likelihoods[siblings & (np.arange(len(siblings))[:, None] != labelling.regions)] -= 5
        return likelihoods

    def polish(self, current: Labelling, rounds: int = 8) -> Labelling:
        """Move each point to the region that explains it best, given boundaries fitted to that."""
        shape, settled, turn = None, False, 0
        while len(current.modes) > 1:
            likelihoods = self.likelihoods(current)
            reshaped = shape is None or settled or turn == 2
            if shape is None or reshaped:
                boundaries = Boundaries.choose(self.Z, likelihoods, self.families)
            else:
                boundaries = Boundaries.fit(shape, self.Z, likelihoods)
            shape, regions = boundaries.shape, assign(boundaries.scores(self.Z), likelihoods)
            settled = np.sum(regions != current.regions) <= 1
            current = self.draft(regions, current.owners, current, current.source, fresh=turn < 2)
            turn += 1
            key = (
                pws.by_first_appearance(current.regions).tobytes()
                + pws.by_first_appearance(current.labels).tobytes()
            )
            if key in self._polished:
                return self._polished[key]
            if (
                len(current.modes) > 1
                and current.regions.min() >= 0
                and (turn >= rounds or (settled and reshaped))
            ):
                summed = boundaries.evidence - likelihoods[regions, np.arange(len(regions))].sum()
                self._polished[key] = self._bounded(current, shape, summed)
                return self._polished[key]
        return current

    def touching(self, labelling: Labelling) -> list[tuple[int, int]]:
        """The pairs of modes that share more than a corner: each is often the other's nearest neighbour."""
        assert labelling.boundaries is not None
        Z, labels, count = (
            self.Z[:, labelling.boundaries.shape.columns],
            labelling.labels,
            len(labelling.modes),
        )
        nearest = np.where(labels[:, None] == labels, np.inf, cdist(Z, Z)).argmin(axis=1)
        facing = np.bincount(labels * count + labels[nearest], minlength=count**2).reshape(count, count)
        shares = facing / facing.sum(axis=1, keepdims=True)
        close = (np.maximum(shares, shares.T) > 0.15) & (np.minimum(facing, facing.T) > 1)
        return [(first, second) for first, second in np.argwhere(np.triu(close)).tolist()]

    def _bounded(self, draft: Labelling, shape: Shape, summed: float) -> Labelling:
        """Finish a draft. ``summed`` is its prior with the labels of ambiguous points summed out."""
        boundaries = Boundaries.fit(shape, self.Z, certain(draft.regions))
        prior = np.clip(
            summed, boundaries.evidence, boundaries.evidence + AMBIGUITY * (len(draft.owners) - 1)
        )
        islands = draft.regions.copy()
        if boundaries.shape.family != "linear":  # straight boundaries enclose convex regions
            for region in range(len(draft.owners)):
                parts = _connected_parts(self.Z[draft.regions == region], region, boundaries)
                islands[draft.regions == region] = region + len(draft.owners) * parts
        islands = pws.by_first_appearance(islands)
        # The same islands have the same prior, however they are grouped and whichever shape found them.
        prior = self._priors[islands.tobytes()] = max(prior, self._priors.get(islands.tobytes(), -np.inf))
        return attrs.evolve(draft, boundaries=attrs.evolve(boundaries, evidence=prior), islands=islands)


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
