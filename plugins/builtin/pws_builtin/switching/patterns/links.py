"""Links from windows to their likest, and the evidence that they stay on their own side of a cut.

Under one mode a window's likest lie anywhere in the stretch. Under two they lie mostly on its own side.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from .windows import Windows, nearest, shapes

QUERIES, POOL = 400, 900  # windows that are linked, and among which they choose
CELLS = 96  # into which a stretch is divided
BLOCK = CELLS // 8  # cells that are long enough for two blocks' links to be independent
DRIFT_REACHES = 0.04, 0.1, 0.2, 0.4  # of a stretch
ONE_VIEW = 1.5  # standard deviations that a single view must gain over all together

_DISTANCES = np.abs(np.subtract.outer(np.arange(CELLS), np.arange(CELLS)))
_BEFORE = np.tri(CELLS + 1, CELLS, -1)
# Each row is a block less the one before it.
_NEIGHBOURING = (_BEFORE[2 * BLOCK :] - 2 * _BEFORE[BLOCK:-BLOCK] + _BEFORE[: -2 * BLOCK])[::2]
_APART = np.triu_indices(len(_NEIGHBOURING), BLOCK)  # two such differences that share no cell


def levels(windows: pws.Array) -> pws.Array:
    return windows.reshape(len(windows), -1)


def steps(windows: pws.Array) -> pws.Array:
    """Shows fine detail, which a slow swing would hide."""
    return shapes(np.diff(windows))


View = Callable[[pws.Array], pws.Array]


@attrs.frozen(eq=False)
class Links:
    """The centres of windows and of their likest, in samples, under one ``view`` of some ``columns``."""

    sources: pws.Indices
    targets: pws.Indices
    gap: int
    view: View
    columns: list[int]

    @classmethod
    def of(
        cls, windows: Windows, view: View, columns: list[int], gap: int, kernel: pws.Kernel | None
    ) -> Self:
        size, width = len(windows.signals), windows.width
        own, starts = windows.starts(0, size, QUERIES, width // 4), windows.starts(0, size, POOL)
        queries, pool = (view(windows.at(each)[:, columns]) for each in (own, starts))
        found = nearest(queries, pool, (own, starts), gap := max(gap, width), kernel)
        sources, targets = own[np.nonzero(found >= 0)[0]], starts[found[found >= 0]]
        return cls(sources + width // 2, targets + width // 2, gap, view, columns)

    def excess(self, size: int) -> pws.Array:
        """The links between each two cells, beyond those expected from how many each sends and gets."""
        cells = self.sources * CELLS // size * CELLS + self.targets * CELLS // size
        counts = np.bincount(cells, minlength=CELLS**2).reshape(CELLS, CELLS)
        return _excess(counts, self.gap * CELLS / size)


def _excess(counts: pws.Array | pws.Indices, gap: float) -> pws.Array:
    expected = np.clip(_DISTANCES - gap + 0.5, 0, 1)
    for axis in (0, 1, 0):
        expected *= counts.sum(axis, keepdims=True) / (expected.sum(axis, keepdims=True) + 1e-9)
    return counts + counts.T - expected - expected.T


@cache
def _drifts(gap: int) -> pws.Array:
    """The excesses, of unit size, where a pattern drifts: its links thin out with the distance."""
    beyond = (_DISTANCES - gap) / CELLS
    decays = [np.exp(-((beyond / reach) ** 2)) * (beyond >= 0) for reach in DRIFT_REACHES]
    excess = np.array([_excess(each / each.sum(axis=1, keepdims=True), gap - 0.5) for each in decays])
    return excess / np.linalg.norm(excess, axis=(1, 2), keepdims=True)


@pws.compiled
def _totals(excess: pws.Array) -> pws.Array:
    """The sum over the first i and the first j cells."""
    totals = np.zeros((len(excess), CELLS + 1, CELLS + 1))
    for view in range(len(excess)):
        for i in range(CELLS):
            row = 0.0
            for j in range(CELLS):
                row += excess[view, i, j]
                totals[view, i + 1, j + 1] = totals[view, i, j + 1] + row
    return totals


def _standardised(excess: pws.Array) -> pws.Array:
    """In units of its own scatter, since the windows of one cycle choose alike and so count for fewer.

    The scatter is that of differences between neighbouring blocks, which a change leaves nearly alone. It
    is taken from their mean size, as the few that a change does reach would swamp their squares.
    """
    differences = (_NEIGHBOURING @ excess @ _NEIGHBOURING.T)[:, *_APART]
    measured = np.count_nonzero(differences, axis=1).clip(1)  # cells in a gap have no links
    variances = np.pi / 4 * (np.abs(differences).sum(axis=1) / (BLOCK * measured)) ** 2
    return excess / np.sqrt(variances + 1e-3 * np.mean(excess**2, axis=(1, 2)) + 1e-12)[:, None, None]


def _contrasts(totals: pws.Array, start: int, stop: int) -> pws.Array:
    """How much more the two sides of each cut link within than across, in standard deviations."""
    cuts = np.arange(start + 1, stop)
    left, right, corner = cuts - start, stop - cuts, totals[:, cuts, cuts]
    first = corner - 2 * totals[:, start, cuts] + totals[:, start, start, None]
    second = corner - 2 * totals[:, stop, cuts] + totals[:, stop, stop, None]
    across = totals[:, stop, cuts] - corner - totals[:, start, stop, None] + totals[:, start, cuts]
    return (first / left**2 + second / right**2 - 2 * across / (left * right)) / (1 / left + 1 / right)


@attrs.frozen(eq=False)
class Graph:
    """The ``links`` of a stretch of some ``size`` under several views, and their standardised ``excess``."""

    links: Sequence[Links]
    size: int
    excess: pws.Array

    @classmethod
    def of(cls, links: Sequence[Links], size: int) -> Self:
        return cls(links, size, _standardised(np.array([each.excess(size) for each in links])))

    def by_view(self) -> pws.Array:
        """The contrast (views, CELLS − 1) at each cut between cells."""
        return _contrasts(_totals(self.excess), 0, CELLS)

    def without_drift(self) -> Self:
        """Without the views that a drift explains better than any cut does."""
        gaps = (min(round(each.gap * CELLS / self.size), CELLS // 3) for each in self.links)
        drifts = [np.tensordot(_drifts(gap), own).max() for gap, own in zip(gaps, self.excess, strict=True)]
        return attrs.evolve(self, excess=self.excess * (drifts < self.by_view().max(axis=1))[:, None, None])

    def contrasts(self, parts: Sequence[tuple[int, int]] = ((0, CELLS),)) -> list[pws.Array]:
        """The contrast at each cut of some ranges of cells: of all views, or of one by far the best."""
        totals = _totals(np.concatenate([_standardised(self.excess.sum(axis=0, keepdims=True)), self.excess]))
        handicaps = np.append(0, np.full(len(self.excess), ONE_VIEW))[:, None]
        return [(_contrasts(totals, *part) - handicaps).max(axis=0) for part in parts]

    def profile(self, cut: int, cycle: int) -> pws.Array:
        """The log-likelihood that the change near ``cut`` lies at each sample. Each link votes for a side."""
        votes = np.zeros(self.size)
        for links in self.links:
            pairs = np.column_stack([links.sources, links.targets])
            own, other = (pairs >= cut).T
            counts = np.bincount(2 * own + other, minlength=4).reshape(2, 2) + 0.05 * len(own) + 1
            shares = counts / counts.sum(axis=1, keepdims=True)
            if shares[0, 0] > shares[1, 0]:
                votes += np.bincount(
                    links.sources, np.log(shares[0] / shares[1])[other.astype(int)], self.size
                )
        # The votes of one cycle agree, so their weight follows from how whole cycles scatter.
        sides = [votes[:cut], votes[cut:]]
        sums = np.concatenate(
            [np.add.reduceat(side - side.mean(), np.arange(0, len(side), cycle)) for side in sides]
        )
        weight = (sides[0].mean() - sides[1].mean()) * self.size / (sums @ sums + 1e-9)
        return np.clip(weight, 0, 1) * (np.cumsum(votes) - votes)
