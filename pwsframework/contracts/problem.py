"""The convex problem that a solver gets, and what it gives back."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from scipy import sparse

from .data import Array, Indices

if TYPE_CHECKING:
    from .stages import Loss


@attrs.frozen(eq=False)
class Problem:
    """Minimise Σ_i loss(y_i − φ_iᵀθ_i) + γ Σ_i ‖θ_i‖² + Σ_e c_e ‖θ_i − θ_j‖ over the rows θ_i of ``coef``.

    ``features`` (N, r) holds the φ_i, ``edges`` (E, 2) each pair (i, j) once, and ``weights`` (E,)
    the c_e > 0, with λ folded in.
    """

    features: Array
    y: Array
    edges: Indices
    weights: Array
    gamma: float
    loss: Loss

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """D (E, N): row e of ``D @ coef`` is θ_i − θ_j."""
        count = len(self.edges)
        entries = np.tile([1.0, -1.0], count), self.edges.flatten(), 2 * np.arange(count + 1)
        return sparse.csr_array(entries, shape=(count, len(self.y)))

    def residuals(self, coef: Array) -> Array:
        return self.y - np.vecdot(self.features, coef)

    def distances(self, coef: Array) -> Array:
        """‖θ_i − θ_j‖ along each edge."""
        differences = self.incidence @ coef
        return np.sqrt(np.vecdot(differences, differences))

    def objective(self, coef: Array, distances: Array | None = None) -> float:
        """The cost at ``coef``; pass its ``distances`` if they are at hand."""
        distances = self.distances(coef) if distances is None else distances
        fit = self.loss.value(self.residuals(coef)).sum()
        return float(fit + self.gamma * np.vdot(coef, coef) + self.weights @ distances)

    def gap(self, coef: Array, objective: float, slopes: Array, divergence: Array) -> float:
        """Certify ``coef``: how far, relatively, its ``objective`` can be above the optimum.

        The dual point is ``slopes`` a (N,) and ``divergence`` DᵀZ (N, r), with every ‖z_e‖ ≤ c_e.
        For γ > 0 this is the duality gap. At γ = 0 the dual needs diag(a)Φ = DᵀZ, and the
        residual of that equation counts at the size of ``coef``.
        """
        imbalance = slopes[:, None] * self.features - divergence
        bound = slopes @ self.y - self.loss.conjugate(slopes).sum()
        if self.gamma > 0:
            excess = objective - bound + np.vdot(imbalance, imbalance) / (4 * self.gamma)
        else:
            excess = abs(objective - bound) + np.abs(imbalance * coef).sum()
        # An exact fit has objective 0, against which no error is small.
        floor = 1e-7 * self.loss.value(self.y).sum() + np.finfo(float).tiny
        return float(np.clip(excess, 0.0, objective) / max(objective, floor))


@attrs.frozen(eq=False)
class Solution:
    """``coef`` is (N, r). ``status`` is "optimal" or says why not. ``state`` serves a warm start."""

    coef: Array
    status: str
    gap: float
    state: Any = None
