"""A labelling in space with its models and evidence, and how to improve it point by point."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

import pwsframework as pws

from .boundaries import Boundaries
from .mode import Mask, Mode, outlier_density
from .process import cold_starts, revived
from .softmax import certain

LEAST = 4  # points in a region
STRAYS = 0.1  # the share of a region that may lie across its boundary


def log_density(errors: pws.Array, variances: pws.Array) -> pws.Array:
    """Student's t with 6 degrees of freedom, which forgives a model that is still wrong, or an outlier."""
    inlier = -0.96 - 0.5 * np.log(variances) - 3.5 * np.log1p(errors**2 / (6 * variances))
    return np.logaddexp(inlier, outlier_density(errors))


@attrs.frozen(eq=False)
class Labelling:
    """Each point has a region, and each region belongs to the mode ``owners[region]``."""

    regions: pws.Indices
    owners: pws.Indices
    modes: list[Mode]
    boundaries: Boundaries | None
    source: str

    @cached_property
    def labels(self) -> pws.Indices:
        return np.where(self.regions < 0, -1, self.owners[self.regions])

    @cached_property
    def evidence(self) -> float:
        return sum(mode.evidence for mode in self.modes) + (
            self.boundaries.evidence if self.boundaries else 0.0
        )

    @cached_property
    def inliers(self) -> Mask:
        inliers = np.ones(len(self.regions), dtype=bool)
        for label, mode in enumerate(self.modes):
            inliers[self.labels == label] = mode.inliers
        return inliers


@attrs.frozen(eq=False)
class Space:
    """Standardised samples, of which the columns ``Z`` decide the region, with boundaries from ``families``."""

    X: pws.Array
    y: pws.Array
    Z: pws.Array
    families: Sequence[str]
    _fitted: dict[bytes, Mode] = attrs.field(factory=dict)
    _polished: dict[bytes, Labelling] = attrs.field(factory=dict)

    def mode(self, rows: Mask, near: Labelling, fresh: bool = True) -> Mode:
        """The model of some points, started from that of the mode which holds most of them in ``near``."""
        if (key := rows.tobytes()) not in self._fitted:
            logs = near.modes[
                np.bincount(near.labels[rows] + 1, minlength=2)[1:].argmax()
            ].process.covariance.logs
            starts = [revived(logs), *cold_starts(self.X[rows])] if fresh else [logs]
            self._fitted[key] = Mode.fit(self.X[rows], self.y[rows], starts, near.inliers[rows], tol=0.2)
        return self._fitted[key]

    def draft(
        self, regions: pws.Indices, owners: pws.Indices, near: Labelling, source: str, fresh: bool = True
    ) -> Labelling:
        """Models without boundaries. Points of region −1, and of regions too small, are left unassigned."""
        kept = np.flatnonzero(np.bincount(regions + 1, minlength=len(owners) + 1)[1:] >= LEAST)
        if not len(kept):
            return near
        numbers = np.full(len(owners) + 1, -1)
        numbers[kept] = np.arange(len(kept))
        regions, owners = numbers[regions], pws.by_first_appearance(owners[kept])
        labels = np.append(owners, -1)[regions]
        modes = [self.mode(labels == label, near, fresh) for label in range(owners.max() + 1)]
        return Labelling(regions, owners, modes, None, source)

    def likelihoods(self, labelling: Labelling) -> pws.Array:
        """log p(y_i | region, the other points), (regions, N)."""
        errors, variances = np.empty((2, len(labelling.modes), len(self.y)))
        for label, mode in enumerate(labelling.modes):
            own = labelling.labels == label
            errors[label, own], variances[label, own] = mode.errors, mode.variances
            errors[label, ~own], variances[label, ~own] = mode.surprises(self.X[~own], self.y[~own])
        return log_density(errors, variances)[labelling.owners]

    def polish(self, current: Labelling, rounds: int = 8) -> Labelling:
        """Move each point to the region that explains it best, given boundaries fitted to those explanations."""
        boundaries, settled, seen = None, False, []
        for turn in range(rounds):
            if len(current.modes) == 1:
                everything = np.ones(len(self.y), dtype=bool)
                return Labelling(
                    np.zeros(len(self.y), np.intp),
                    np.zeros(1, np.intp),
                    [self.mode(everything, current)],
                    None,
                    current.source,
                )
            likelihoods = self.likelihoods(current)
            reshape = boundaries is None or settled or turn == 2
            if reshape:
                boundaries = Boundaries.choose(self.Z, likelihoods, self.families)
            else:
                boundaries = Boundaries.fit(boundaries.shape, self.Z, likelihoods)
            regions = assign(boundaries.scores(self.Z), likelihoods)
            settled = np.sum(regions != current.regions) <= 1
            current = self.draft(regions, current.owners, current, current.source, fresh=turn < 2)
            if (key := current.labels.tobytes() + current.regions.tobytes()) in self._polished:
                return self._polished[key]
            if settled and reshape:
                break
        if len(current.modes) == 1 or (current.regions < 0).any():
            return self.polish(current, 2)
        done = attrs.evolve(
            current, boundaries=Boundaries.fit(boundaries.shape, self.Z, certain(current.regions))
        )
        self._polished[key] = done
        return done


def assign(scores: pws.Array, likelihoods: pws.Array) -> pws.Indices:
    """The most probable region of each point. Modes that overlap are no partition: the boundary then decides."""
    regions, inside = (scores + likelihoods).argmax(axis=0), scores.argmax(axis=0)
    strays = np.bincount(regions[regions != inside], minlength=len(scores))
    return inside if (strays > 2 + STRAYS * np.bincount(regions, minlength=len(scores))).any() else regions
