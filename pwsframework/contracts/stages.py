"""One protocol for each kind of stage. Classifiers and regressors follow scikit-learn's instead."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from .data import Array, Edges, Indices, Samples

if TYPE_CHECKING:
    from ..local.models import LocalModels
    from .problem import Problem, Solution
    from .search import Candidate, Partition, Search


class Kernel(Protocol):
    """A positive semidefinite function. Optional: ``diag(X)``, ``features(X)`` and ``adapted_to(X)``."""

    def __call__(self, X: Array, Z: Array, /) -> Array:
        """The matrix k(x_i, z_j), of shape (len(X), len(Z))."""


class Loss(Protocol):
    """A convex function of the residual, elementwise. Optional: ``cvxpy(residuals)``, its sum."""

    def value(self, residuals: Array, /) -> Array: ...

    def prox(self, points: Array, steps: Array, /) -> Array:
        """The e that minimises loss(e) + (e − point)² / (2 step)."""

    def conjugate(self, slopes: Array, /) -> Array:
        """The supremum over e of slope·e − loss(e), which may be infinite."""


class Distance(Protocol):
    def edges(self, samples: Samples, /) -> Edges:
        """The pairs of samples whose local models should agree, and how strongly."""


class Solver(Protocol):
    def solve(self, problem: Problem, tol: float, warm: Solution | None = None) -> Solution:
        """Solve to the relative gap ``tol``. ``warm`` solved the same samples with other penalties."""

    def unsupported(self, problem: Problem, /) -> str | None:
        """Why this solver cannot take the problem, or None if it can."""


class Reweighter(Protocol):
    """Optional: ``rounds``, the number of reweighted solves (1 if absent)."""

    def reweight(self, initial: Array, current: Array, distances: Array, /) -> Array:
        """New edge weights, from the first and latest weights and the distances between local models."""


class Clusterer(Protocol):
    def cluster(self, local: LocalModels, samples: Samples, n_modes: int | None, /) -> Indices:
        """A label for each sample. The clusterer chooses the count where ``n_modes`` is None."""


class Proposer(Protocol):
    def propose(self, samples: Samples, search: Search, /) -> Sequence[Candidate]:
        """Labellings worth refining. The samples may be those of one mode, to be split further."""


class Refiner(Protocol):
    """Optional: ``extend(partition, rows, samples, search)``, from the subsample ``rows`` to all samples."""

    def refine(self, samples: Samples, candidates: Sequence[Candidate], search: Search, /) -> Partition:
        """The best labelling that can be reached from the candidates and from ``search.proposers``."""
