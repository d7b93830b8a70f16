"""The finite form of a fitted model, which compiled simulation runs and refines.

A regressor offers it as ``parametric() -> Expansion`` and a classifier as ``parametric() -> Gate``.
``with_parametric(form)`` gives a fitted copy that predicts with another such form.
"""

from typing import Self

import attrs
import numpy as np
from scipy.special import softmax

from ..numerics import Scaling, in_blocks
from .data import Array, Indices


@attrs.frozen(eq=False)
class Expansion:
    """k functions of x (d,): an affine part, a quadratic part and m Gaussian bumps. With z = x − origin,

    f(x) = intercept + z·linear + zᵀ·quadratic·z + Σ_j weights_j exp(−½ ‖(z − centers_j) ∘ rates‖²)
    """

    origin: Array  # (d,)
    intercept: Array  # (k,)
    linear: Array  # (d, k)
    quadratic: Array = attrs.field()  # (d, d, k)
    centers: Array = attrs.field()  # (m, d)
    rates: Array = attrs.field()  # (d,), the reciprocals of the length scales; or (d, q), for oblique bumps
    weights: Array = attrs.field()  # (m, k)

    @quadratic.default
    def _no_quadratic(self) -> Array:
        return np.zeros((len(self.origin), *self.linear.shape))

    @centers.default
    def _no_centers(self) -> Array:
        return np.zeros((0, len(self.origin)))

    @rates.default
    def _no_rates(self) -> Array:
        return np.zeros_like(self.origin)

    @weights.default
    def _no_weights(self) -> Array:
        return np.zeros((len(self.centers), len(self.intercept)))

    def __call__(self, X: Array) -> Array:
        """The values, (len(X), k)."""
        return in_blocks(self._evaluate, X, len(self.centers) + self.linear.size)

    def _evaluate(self, X: Array) -> Array:
        Z = X - self.origin
        values = self.intercept + Z @ self.linear
        if self.quadratic.any():
            values += np.einsum("nj,njk->nk", Z, np.tensordot(Z, self.quadratic, 1))
        if len(self.centers):
            values += self.bumps(X) @ self.weights
        return values

    def project(self, Z: Array) -> Array:
        """Offsets from the origin, in the coordinates in which the bumps are round."""
        return Z * self.rates if self.rates.ndim == 1 else Z @ self.rates

    def bumps(self, X: Array) -> Array:
        """The height of each bump at each row, (len(X), m)."""
        points, centers = self.project(X - self.origin), self.project(self.centers)
        exponent = points @ centers.T
        exponent -= 0.5 * np.vecdot(centers, centers)
        exponent -= 0.5 * np.vecdot(points, points)[:, None]
        return np.exp(exponent, out=exponent)

    def in_units(self, inputs: Scaling, outputs: Scaling | None = None) -> Self:
        """The same functions in the data's own units, where this form was fitted to scaled data."""
        shift, gain = (0.0, 1.0) if outputs is None else (outputs.shift, outputs.scale)
        return type(self)(
            origin=inputs.undo(self.origin),
            intercept=self.intercept * gain + shift,
            linear=self.linear / inputs.scale[:, None] * gain,
            quadratic=self.quadratic / np.outer(inputs.scale, inputs.scale)[:, :, None] * gain,
            centers=self.centers * inputs.scale,
            rates=(self.rates.T / inputs.scale).T,
            weights=self.weights * gain,
        )


@attrs.frozen(eq=False)
class Gate:
    """A partition: x lies in the region j of highest score, which belongs to class number ``owners[j]``."""

    scores: Expansion
    owners: Indices

    @classmethod
    def whole(cls, n_columns: int) -> Self:
        """One region, which covers everything."""
        return cls(
            Expansion(np.zeros(n_columns), np.zeros(1), np.zeros((n_columns, 1))), np.zeros(1, np.intp)
        )

    def in_units(self, inputs: Scaling, outputs: None = None) -> Self:
        return type(self)(self.scores.in_units(inputs), self.owners)

    def decide(self, X: Array) -> Indices:
        return self.owners[self.scores(X).argmax(axis=1)]

    def probabilities(self, X: Array) -> Array:
        """A softmax over the classes, each scoring as its best region does."""
        scores = self.scores(X)
        best = [scores[:, self.owners == owner].max(axis=1) for owner in range(self.owners.max() + 1)]
        return softmax(np.column_stack(best), axis=1)
