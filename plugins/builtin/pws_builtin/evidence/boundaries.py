"""Boundaries between regions: straight, quadratic or free-form, on few columns, chosen by evidence."""

from collections.abc import Iterator, Sequence
from math import comb, lgamma, log
from typing import Self

import attrs
import numpy as np
from scipy.linalg import solve_triangular
from sklearn.tree import DecisionTreeClassifier

import pwsframework as pws

from ..kernels.gaussian import Gaussian
from .softmax import Softmax

FAMILIES = ("linear", "quadratic", "gaussian")
WIDTHS = (1.4, 0.7, 0.35)
MAX_WEIGHTS = 160  # a curved boundary with more is slow to fit, and seldom has the evidence


@attrs.frozen(eq=False)
class Shape:
    """A family of boundaries on some columns of standardised data, as features for a softmax."""

    family: str
    columns: pws.Indices
    basis: pws.Basis | None = None

    @classmethod
    def free_form(cls, X: pws.Array, columns: pws.Indices, width: float, rank: int) -> Self:
        return cls("gaussian", columns, pws.Basis.fit(Gaussian(width), X[:, columns], rank, tol=1e-3)[0])

    def features(self, X: pws.Array) -> pws.Array:
        Z = X[:, self.columns]
        parts = [np.ones((len(Z), 1)), Z]
        if self.family == "quadratic":
            left, right = np.triu_indices(Z.shape[1])
            parts.append(Z[:, left] * Z[:, right])
        if self.basis is not None:
            parts.append(self.basis(Z))
        return np.hstack(parts)

    def log_prior(self, n_columns: int) -> float:
        return -log(comb(n_columns, len(self.columns))) - FAMILIES.index(self.family)

    def expansion(self, weights: pws.Array, n_columns: int) -> pws.Expansion:
        """The scores ``features @ weights.T``, as a function of all columns."""
        embed = np.eye(n_columns)[self.columns]
        intercept, linear, rest = np.split(weights.T, [1, len(self.columns) + 1])
        form = pws.Expansion(np.zeros(n_columns), intercept[0], embed.T @ linear)
        if self.family == "quadratic":
            left, right = np.triu_indices(len(self.columns))
            form.quadratic[self.columns[left], self.columns[right]] = rest
        if self.basis is not None:
            return attrs.evolve(
                form,
                centers=self.basis.anchors @ embed,
                rates=embed.sum(axis=0) / self.basis.kernel.sigma,  # type: ignore[attr-defined]
                weights=solve_triangular(self.basis.factor, rest, lower=True, trans="T"),
            )
        return form


@attrs.frozen(eq=False)
class Boundaries:
    """A fitted shape. Its ``evidence`` is the prior probability of the labels, which the search adds up."""

    shape: Shape
    softmax: Softmax
    evidence: float

    @classmethod
    def fit(cls, shape: Shape, X: pws.Array, likelihoods: pws.Array, give_up: float = -np.inf) -> Self:
        softmax = Softmax.fit(shape.features(X), likelihoods, give_up)
        namings = lgamma(len(likelihoods) + 1)  # any order of the regions gives the same partition
        return cls(shape, softmax, softmax.evidence + shape.log_prior(X.shape[1]) + namings)

    @classmethod
    def choose(cls, X: pws.Array, likelihoods: pws.Array, families: Sequence[str] = FAMILIES) -> Self:
        """The shape of best evidence for log ``likelihoods`` (regions, N); see ``Softmax.fit``."""
        best = cls.fit(Shape("linear", np.arange(X.shape[1])), X, likelihoods)
        ranked = np.argsort(-np.linalg.norm(best.softmax.weights[:, 1:], axis=0), kind="stable")
        best = best._or_better(
            (Shape("linear", ranked[:size]) for size in range(1, len(ranked))), X, likelihoods
        )
        ranked, n_free = _by_importance(X, likelihoods), len(likelihoods) - 1
        subsets = [ranked[:size] for size in range(1, len(ranked) + 1)]
        if "quadratic" in families and best._misses(X, likelihoods) > 0:
            fitting = (columns for columns in subsets if comb(len(columns) + 2, 2) * n_free <= MAX_WEIGHTS)
            best = best._or_better((Shape("quadratic", columns) for columns in fitting), X, likelihoods)
        rank = min(MAX_WEIGHTS // n_free, 60)
        if "gaussian" in families and rank >= 20 and best._misses(X, likelihoods) > 1:
            for columns in subsets[:3]:
                shapes = (Shape.free_form(X, columns, width, rank) for width in WIDTHS)
                best = best._or_better(shapes, X, likelihoods)
        return best

    def _or_better(self, shapes: Iterator[Shape], X: pws.Array, likelihoods: pws.Array) -> Self:
        """Try shapes of growing complexity until the evidence falls."""
        best, last = self, -np.inf
        for tried, shape in enumerate(shapes):
            trial = self.fit(shape, X, likelihoods, give_up=best.evidence)
            best = trial if trial.evidence > best.evidence else best
            if trial.evidence < last and (tried > 1 or shape.basis is not None):
                break
            last = trial.evidence
        return best

    def _misses(self, X: pws.Array, likelihoods: pws.Array) -> int:
        """How many points lie in a region that explains them far worse than another does."""
        chosen = likelihoods[self.scores(X).argmax(axis=0), np.arange(len(X))]
        return int(np.sum(likelihoods.max(axis=0) - chosen > 3))

    def scores(self, X: pws.Array) -> pws.Array:
        """(regions, N), up to a constant for each point."""
        return pws.in_blocks(lambda block: self.shape.features(block) @ self.softmax.weights.T, X, 60).T

    def doubtful(self, X: pws.Array, labels: pws.Indices | None = None) -> pws.Indices:
        """Of many points, those with something to add: near a boundary, or across it from their label."""
        scores = self.scores(X)
        runner_up, top = np.sort(scores, axis=0)[-2:]
        margins = top - runner_up if labels is None else scores[labels, np.arange(len(X))] - runner_up
        nearest = np.argsort(margins, kind="stable")[: max(5_000, len(X) // 20)]
        return np.union1d(nearest, pws.spread_rows(len(X), 3_000))


def _by_importance(X: pws.Array, likelihoods: pws.Array) -> pws.Indices:
    """Columns in the order in which a decision tree needs them to tell the regions apart."""
    runner_up, top = np.sort(likelihoods, axis=0)[-2:]
    tree = DecisionTreeClassifier(random_state=0, min_samples_leaf=3)
    tree.fit(X, likelihoods.argmax(axis=0), sample_weight=np.clip(top - runner_up, 0.01, 3))
    return np.argsort(-tree.feature_importances_, kind="stable")
