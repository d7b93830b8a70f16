"""Cuts in two, which find boundaries across which the pieces nearly meet."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

import pwsframework as pws

from ..evidence.mode import Mode, robust_scaling
from ..evidence.process import cold_starts
from ..kernels.gaussian import Gaussian
from ..parameters import count
from .sweep import best_cut

LEAST = 5  # points on either side of a cut
CLIMB = (0.5, 0.3, 0.2, 0.1, 0.05)


@attrs.frozen
class Hyperplane:
    """Tries ``n_directions`` hyperplanes, and as many spheres if ``spheres``, and climbs from the best.

    Each side of a cut gets an affine trend and, in turn, each number of kernel features in ``ranks``.
    """

    n_directions: int = attrs.field(default=40, validator=count)
    ranks: tuple[int, ...] = attrs.field(default=(0, 30), converter=tuple)
    spheres: bool = True

    def propose(self, samples: pws.Samples, search: pws.Search) -> Sequence[pws.Candidate]:
        if len(samples) < 2 * LEAST:
            return []
        X, y = pws.Scaling.standard(samples.X)(samples.X), robust_scaling(samples.y)(samples.y)
        whole = Mode.fit(X, y, cold_starts(X), tol=0.5)
        relevance = whole.relevance()[search.mode_columns]
        relevance = relevance / relevance.max() + 0.05
        Z, rng = X[:, search.mode_columns], np.random.default_rng(search.random_state)
        normals = _sparse_directions(relevance, self.n_directions, rng)
        centers = Z[rng.permutation(len(Z))[: self.n_directions // 2]]
        metric = np.minimum(2 * relevance, 1) * (relevance > 0.15)
        families: list[tuple[Callable[[pws.Array], pws.Array], pws.Array]] = [
            (lambda normal: Z @ normal, normals)
        ]
        if self.spheres:
            families.append((lambda center: (Z - center) ** 2 @ metric, centers))
        candidates = []
        for rank in self.ranks:
            features = _features(whole, X[whole.inliers], rank)
            for (keys, starts), source in zip(families, ("hyperplane", "sphere"), strict=False):

                def cut(parameters: pws.Array, keys=keys, features=features) -> tuple[float, float]:
                    return best_cut(features, y[whole.inliers], keys(parameters)[whole.inliers], LEAST)

                best = _climb(lambda parameters: cut(parameters)[0], starts, relevance, rng)
                evidence, threshold = cut(best)
                if np.isfinite(evidence):
                    candidates.append(pws.Candidate((keys(best) > threshold).astype(np.intp), source))
        return candidates


def _features(whole: Mode, X: pws.Array, rank: int) -> pws.Array:
    """One model strains to cover a boundary, so the pieces get a smoother kernel and a stronger signal."""
    signal = 10 / whole.process.noise
    parts = [np.ones((len(X), 1)), X]
    if rank:
        parts.append(pws.Basis.fit(Gaussian(1.5 / whole.process.covariance.rates), X, rank, tol=1e-5)[1])
    return np.hstack(parts) * np.sqrt(min(signal, 1e6))


def _sparse_directions(relevance: pws.Array, size: int, rng: np.random.Generator) -> pws.Array:
    """The axes, then random directions in a few columns each, the relevant ones most often."""
    directions = np.zeros((size if len(relevance) > 1 else 0, len(relevance)))
    for direction in directions:
        width = min(rng.choice([2, 2, 3, 5]), len(relevance))
        columns = rng.choice(len(relevance), width, replace=False, p=relevance / relevance.sum())
        direction[columns] = rng.normal(size=width)
        direction /= np.linalg.norm(direction)
    return np.vstack([np.eye(len(relevance)), directions])


def _climb(
    score: Callable[[pws.Array], float], starts: pws.Array, relevance: pws.Array, rng: np.random.Generator
) -> pws.Array:
    """Random steps of shrinking length from the best of ``starts``."""
    best, top = max(((start, score(start)) for start in starts), key=lambda pair: pair[1])
    for length in CLIMB:
        for step in _sparse_directions(relevance, 3, rng)[-3:]:
            for trial in (best + length * step, best - length * step):
                if (value := score(trial)) > top:
                    best, top = trial, value
                    break
    return best
