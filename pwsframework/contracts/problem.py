"""The convex problem of step 1, and the stages that pose and solve it."""

from functools import cached_property
from typing import Any, Protocol

import attrs
import numpy as np
from scipy import sparse

from .arrays import Array, Indices
from .data import Edges, Samples
from .functions import Loss
from .runtime import compiled

INSIDE = 1 - 1e-12  # draws a slope that rounding put beyond the conjugate's domain back into it


@attrs.frozen(eq=False)
class Problem:
    """Minimise Σ_i loss(y_i − φ_iᵀθ_i) + γ Σ_i ‖θ_i‖² + Σ_e c_e ‖θ_i − θ_j‖ over the rows θ_i of ``coef``.

    Attributes
    ----------
    features : (N, r)
        The φ_i.
    y : (N,)
    edges : (E, 2)
        Each pair (i, j) once.
    weights : (E,)
        The c_e > 0, with λ folded in.

    Examples
    --------
    >>> loss, edges = pws.stage("loss", "squared"), np.array([[0, 1]])
    >>> problem = pws.Problem(np.ones((2, 1)), np.array([1.0, 3.0]), edges, np.ones(1), 0.0, loss)
    >>> problem.objective(np.array([[1.0], [3.0]]))
    2.0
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
        """y_i − φ_iᵀθ_i for each sample."""
        return self.y - np.vecdot(self.features, coef)

    def distances(self, coef: Array) -> Array:
        """‖θ_i − θ_j‖ along each edge."""
        if np.shape(coef)[0] != len(self.y):
            raise ValueError(f"coef must have a row for each of the {len(self.y)} samples")
        return _distances(np.ascontiguousarray(self.edges, np.intp), np.ascontiguousarray(coef, float))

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
        slopes = slopes * INSIDE
        imbalance = slopes[:, None] * self.features - divergence
        bound = slopes @ self.y - self.loss.conjugate(slopes).sum()
        if self.gamma > 0:
            excess = objective - bound + np.vdot(imbalance, imbalance) / (4 * self.gamma)
        else:
            excess = abs(objective - bound) + np.abs(imbalance * coef).sum()
        return self.relative(excess, objective)

    def relative(self, excess: float, objective: float) -> float:
        """An excess as a share of the objective, or of a floor, since an exact fit has objective 0."""
        floor = 1e-7 * self.loss.value(self.y).sum() + np.finfo(float).tiny
        return float(np.clip(excess, 0.0, objective) / max(objective, floor))


@compiled
def _distances(edges: Indices, coef: Array) -> Array:
    """Without the array (E, r) of differences, which would be the largest of a solve."""
    squares = np.empty(len(edges))
    for e in range(len(edges)):
        first, second, total = coef[edges[e, 0]], coef[edges[e, 1]], 0.0
        for k in range(len(first)):
            total += (first[k] - second[k]) ** 2
        squares[e] = total
    return np.sqrt(squares)


@attrs.frozen(eq=False)
class Solution:
    """A solver's answer.

    Attributes
    ----------
    coef : (N, r)
    status, gap
        "optimal" or the reason why not, and the relative gap that the solver reached.
    state
        The solver's own, for a warm start.
    dual : (N,) and (E, r), optional
        The loss's slopes and the edges' flows. With them the framework certifies ``coef`` in one pass.
        Without them it solves the problem again to check.

    Examples
    --------
    >>> pws.Solution(np.zeros((2, 1)), "iteration limit", gap=0.3).status
    'iteration limit'
    """

    coef: Array
    status: str
    gap: float
    state: Any = None
    dual: tuple[Array, Array] | None = None


class Solver(Protocol):
    """A back end for the convex problem.

    Examples
    --------
    >>> pws.testing.check_stage("solver", "admm")
    """

    def solve(self, problem: Problem, tol: float, warm: Solution | None = None) -> Solution:
        """Solve to the relative gap ``tol``. ``warm`` solved the same samples with other penalties."""

    def unsupported(self, problem: Problem, /) -> str | None:
        """Why this solver cannot take the problem, or None if it can."""


class Distance(Protocol):
    """Says which samples belong together.

    It may set ``geometric = True`` if its edges follow from X alone, and ``switching`` to name the stage that
    ``switching="auto"`` then means. Without that name it is "regions" if geometric, and else "graph".

    Examples
    --------
    >>> pws.stage("distance", "chain").edges(pws.Samples.of([[0], [0], [0]], [1, 2, 3])).pairs.tolist()
    [[0, 1], [1, 2]]
    """

    def edges(self, samples: Samples, /) -> Edges:
        """The pairs of samples whose local models should agree, and how strongly."""


class Reweighter(Protocol):
    """Changes the edges' weights between solves. It may set ``rounds``, the number of further solves.

    Examples
    --------
    >>> pws.stage("reweighter", "log", epsilon=1).reweight(np.ones(2), np.ones(2), np.array([0, 3]))
    array([1.  , 0.25])
    """

    def reweight(self, initial: Array, current: Array, distances: Array, /) -> Array:
        """New weights (E,), from the first and the latest, and the distances between local models."""


def is_geometric(distance: Distance) -> bool:
    """Whether a distance's edges follow from X, so that a subsample has its own.

    Examples
    --------
    >>> pws.is_geometric(pws.stage("distance", "knn"))
    True
    """
    return getattr(distance, "geometric", False)
