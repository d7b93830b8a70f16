"""A labelling in space, with its models and its evidence."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from .boundaries import Boundaries
from .mode import Mask, Mode


def fluke_cost(mode: Mode) -> float:
    """The nats charged to a mode with under two points for each column, some of which fit it by chance."""
    size, columns = mode.process.X.shape
    return 0.5 * max(2 * (columns + 1) - size, 0)


def island_cost(n_modes: int) -> float:
    """The nats charged for each further separate place that a mode covers.

    One process can join unrelated pieces across a gap, and so save a set of hyperparameters; the more modes,
    the more pairs fit by chance. Net of this cost, places share a mode only if they predict each other.
    """
    return 5.0 + 3.0 * float(np.log(n_modes))


@attrs.frozen(eq=False)
class Labelling:
    """Each point has a region, and each region belongs to the mode ``owners[region]``.

    ``islands`` numbers the connected parts of the regions. A draft has none, nor boundaries, and its
    points of region −1 are yet to be assigned.
    """

    regions: pws.Indices
    owners: pws.Indices
    modes: list[Mode]
    source: str
    boundaries: Boundaries | None = None
    islands: pws.Indices | None = None

    @classmethod
    def single(cls, mode: Mode) -> Self:
        regions = np.zeros(len(mode.inliers), np.intp)
        return cls(regions, np.zeros(1, np.intp), [mode], "one smooth model", islands=regions)

    @cached_property
    def labels(self) -> pws.Indices:
        return np.where(self.regions < 0, -1, self.owners[self.regions])

    @cached_property
    def fit(self) -> float:
        """The modes' part of the evidence."""
        return sum(mode.evidence - fluke_cost(mode) for mode in self.modes)

    @cached_property
    def evidence(self) -> float:
        if self.boundaries is None or self.islands is None:
            return self.fit
        return (
            self.fit
            + self.boundaries.evidence
            - island_cost(len(self.modes)) * (self.islands.max() + 1 - len(self.modes))
        )

    @cached_property
    def inliers(self) -> Mask:
        inliers = np.ones(len(self.regions), dtype=bool)
        for label, mode in enumerate(self.modes):
            inliers[self.labels == label] = mode.inliers
        return inliers
