"""Cuts in two, which find boundaries across which the pieces nearly meet."""

from collections.abc import Callable, Sequence
from itertools import product

import attrs
import numpy as np

import pwsframework as pws

from ..evidence.mode import Mode
from ..kernels.gaussian import Gaussian
from ..parameters import count
from .survey import survey
from .sweep import best_cut

LEAST = 5  # points on either side of a cut
CLIMB = (0.5, 0.3, 0.2, 0.1, 0.05)


@attrs.frozen
class Hyperplane:
    """Tries the axes and ``n_directions`` more normals, half as many ``spheres``, and climbs from the best.

    Each side of a cut gets an affine trend and, in turn, each number of kernel features in ``ranks``.
    """

    n_directions: int = attrs.field(default=40, validator=count)
    ranks: Sequence[int] = (0, 30)
    spheres: bool = True

    def propose(self, samples: pws.Samples, search: pws.Search) -> Sequence[pws.Candidate]:
        X, y, whole = survey(samples)
        if whole.inliers.sum() < 2 * LEAST:
            return []
        Z, rng = X[:, search.mode_columns], np.random.default_rng(search.random_state)
        relevance = whole.relevance()[search.mode_columns]
        relevance = relevance / relevance.max() + 0.05
        normals = np.vstack([np.eye(len(relevance)), _sparse_directions(relevance, self.n_directions, rng)])
        # Each family turns its parameters into a key for every point; a cut is a threshold on the key.
        families = [("hyperplane", lambda normal: Z @ normal, np.unique(normals, axis=0))]
        if self.spheres:
            metric = np.minimum(2 * relevance, 1) * (relevance > 0.15)
            centers = rng.permutation(Z)[: (self.n_directions + 1) // 2]
            families.append(("sphere", lambda center: (Z - center) ** 2 @ metric, centers))
        models = [_features(whole, X[whole.inliers], rank) for rank in self.ranks]
        candidates = []
        for features, (source, keys, starts) in product(models, families):
            steps = _sparse_directions(relevance, 3 * len(CLIMB), rng) * np.repeat(CLIMB, 3)[:, None]
            labels = _climb(features, y, whole, keys, starts, steps)
            candidates.append(pws.Candidate(labels, source))
        return candidates


def _features(whole: Mode, X: pws.Array, rank: int) -> pws.Array:
    """One model strains to cover a boundary, so the pieces get a smoother kernel and a stronger signal."""
    parts = [np.ones((len(X), 1)), X]
    if rank:
        parts.append(pws.Basis.fit(Gaussian(1.5 / whole.process.covariance.rates), X, rank, tol=1e-5)[1])
    return np.hstack(parts) * np.sqrt(min(10 / whole.process.noise, 1e6))


def _sparse_directions(relevance: pws.Array, size: int, rng: np.random.Generator) -> pws.Array:
    """Random unit vectors in a few columns each, the relevant columns most often."""
    ranks = np.argsort(np.argsort(rng.exponential(size=(size, len(relevance))) / relevance))
    directions = rng.normal(size=ranks.shape) * (ranks < rng.choice([2, 2, 3, 5], (size, 1)))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def _climb(
    features: pws.Array,
    y: pws.Array,
    whole: Mode,
    keys: Callable[[pws.Array], pws.Array],
    starts: pws.Array,
    steps: pws.Array,
) -> pws.Indices:
    """The labels of the best cut that these steps, forwards or backwards, reach from the best start."""

    def cut(parameters: pws.Array) -> tuple[float, float, pws.Array]:
        return *best_cut(features, y[whole.inliers], keys(parameters)[whole.inliers], LEAST), parameters

    evidence, threshold, best = max(map(cut, starts), key=lambda result: result[0])
    for step in steps:
        for sign in (1, -1):
            if (trial := cut(best + sign * step))[0] > evidence:
                evidence, threshold, best = trial
                break
    return (keys(best) > threshold).astype(np.intp)
