"""Four ways to take the coefficient step of ADMM, which minimises over Θ

    ½ Σ_i τ_i (t_i − φ_iᵀθ_i)² + ½ shift ‖Θ‖² + ½ Σ_e ρ_e ‖θ_i − θ_j‖² − ⟨R, Θ⟩

Each has ``factor(rho, tau, shift)`` and ``solve(R, t, last Θ)``, which may overwrite R and Θ.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.linalg.blas import daxpy, dtrsv

import pwsframework as pws

from ..algebra.unrolling import width_of
from .laplacian import Laplacian, SymmetricSystem, degrees
from .multigrid import Level, Multigrid

ENOUGH = 0.15  # conjugate gradients stop at a step that gains less than this share of all so far
MOST_GRADIENTS = 50
SMALL = 600  # samples, up to which an exact step is about as fast, and spares compiling multigrid


class DenseStep:
    """With M = (shift·I + L_ρ)⁻¹, one N×N system: (1/τ + K∘M) b = t − rowsum(Φ∘MR), Θ = M(R + diag(b)Φ)."""

    damping = 1e-6

    def __init__(self, problem: pws.Problem) -> None:
        self._features = problem.features
        self._gram = problem.features @ problem.features.T
        self._laplacian = Laplacian(problem.edges, len(problem.y), max(problem.features.shape))
        self._ones = np.ones(len(problem.y))

    def factor(self, rho: pws.Array, tau: pws.Array, shift: float) -> None:
        self._laplacian.factor(rho, shift)
        matrix = self._laplacian.add_solution(np.zeros_like(self._gram), self._ones, np.eye(len(tau)))
        matrix *= self._gram
        matrix.flat[:: len(tau) + 1] += 1 / tau
        self._cholesky, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)

    def solve(self, pull: pws.Array, targets: pws.Array, last: pws.Array) -> pws.Array:
        last.fill(0)
        coef = self._laplacian.add_solution(last, self._ones, pull)
        half = dtrsv(self._cholesky, targets - np.vecdot(self._features, coef), lower=True)
        b = dtrsv(self._cholesky, half, lower=True, trans=True)
        return self._laplacian.add_solution(coef, b, self._features)


class IterativeStep:
    """A few conjugate gradients from the last Θ, preconditioned by multigrid. Nothing fills in."""

    damping = 1e-7

    def __init__(self, problem: pws.Problem) -> None:
        self._features, size = np.ascontiguousarray(problem.features, dtype=float), len(problem.y)
        ends = problem.edges.ravel(), problem.edges[:, ::-1].ravel()
        graph = sparse.csr_array((np.arange(len(ends[0])) // 2, ends), (size, size))
        self._graph = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
        self._edge_of = graph.data

    def factor(self, rho: pws.Array, tau: pws.Array, shift: float) -> None:
        shifts = np.full(self._features.shape, shift)
        level = Level(*self._graph, rho[self._edge_of], shifts, tau, self._features)
        self._grid, self._tau = Multigrid(level, width_of(self._features)), tau
        self._image: pws.Array | None = None  # the matrix times the last Θ

    def solve(self, pull: pws.Array, targets: pws.Array, last: pws.Array) -> pws.Array:
        pull += (self._tau * targets)[:, None] * self._features
        residual = self._grid.times(last) if self._image is None else self._image
        np.subtract(pull, residual, out=residual)
        direction, size, progress = residual, np.inf, 0.0
        for _ in range(MOST_GRADIENTS):
            guess = self._grid.cycle(residual)
            size, before = float(np.vdot(guess, residual)), size
            if not size > 0:
                break
            direction = _add(guess, size / before, direction)
            image = self._grid.times(direction)
            length = size / np.vdot(direction, image)
            last, residual = _add(last, length, direction), _add(residual, -length, image)
            progress += length * size
            if length * size <= ENOUGH * progress:
                break
        self._image = np.subtract(pull, residual, out=residual)
        return last


def _add(total: pws.Array, factor: float, rows: pws.Array) -> pws.Array:
    """total + factor·rows, in the place of ``total``."""
    return daxpy(rows.ravel(), total.ravel(), a=factor).reshape(total.shape)


class BlockStep:
    """All N·r unknowns in one sparse system, for a small rank."""

    damping = 1e-9

    def __init__(self, problem: pws.Problem) -> None:
        self._features, self._edges = problem.features, problem.edges
        unknowns = np.arange(problem.features.size).reshape(problem.features.shape)
        self._within = np.triu_indices(problem.features.shape[1])
        rows, columns = (
            np.append(unknowns[:, self._within[end]], unknowns[problem.edges[:, end]]) for end in (0, 1)
        )
        self._system = SymmetricSystem(rows, columns, unknowns.size)

    def factor(self, rho: pws.Array, tau: pws.Array, shift: float) -> None:
        rows, columns = self._within
        self._weighted = tau[:, None] * self._features
        blocks = self._weighted[:, rows] * self._features[:, columns]
        blocks[:, rows == columns] += (shift + degrees(self._edges, rho, len(tau)))[:, None]
        self._system.factor(np.append(blocks, -np.repeat(rho, self._features.shape[1])))

    def solve(self, pull: pws.Array, targets: pws.Array, last: pws.Array) -> pws.Array:
        pull += targets[:, None] * self._weighted
        return self._system.factors.solve(pull.ravel()).reshape(pull.shape)


class BandedStep:
    """The system of ``BlockStep`` on a chain, where it has bandwidth r: time and memory are linear in N."""

    damping = 1e-9

    def __init__(self, problem: pws.Problem) -> None:
        self._features, self._edges = problem.features, problem.edges
        self._band = np.empty((*problem.features.shape, problem.features.shape[1] + 1))

    def factor(self, rho: pws.Array, tau: pws.Array, shift: float) -> None:
        band, rank = self._band, self._features.shape[1]
        self._weighted = tau[:, None] * self._features
        band.fill(0)
        for k in range(rank):
            band[:, : rank - k, k] = self._weighted[:, k:] * self._features[:, : rank - k]
        band[:, :, 0] += (shift + degrees(self._edges, rho, len(tau)))[:, None]
        band[self._edges[:, 0], :, rank] = -rho[:, None]
        self._cholesky, _ = lapack.dpbtrf(band.reshape(-1, rank + 1).T, lower=True, overwrite_ab=True)

    def solve(self, pull: pws.Array, targets: pws.Array, last: pws.Array) -> pws.Array:
        pull += targets[:, None] * self._weighted
        return lapack.dpbtrs(self._cholesky, pull.ravel(), lower=True, overwrite_b=True)[0].reshape(
            pull.shape
        )


def is_chain(problem: pws.Problem) -> bool:
    return bool((np.diff(problem.edges) == 1).all())


Step = DenseStep | IterativeStep | BlockStep | BandedStep
STEPS: dict[str, type[Step]] = {
    "dense": DenseStep,
    "iterative": IterativeStep,
    "block": BlockStep,
    "banded": BandedStep,
}


def cheapest_step(problem: pws.Problem) -> str:
    size, rank = problem.features.shape
    if is_chain(problem) and rank**2 <= 2 * size and size * rank**2 <= 1e8:
        return "banded"
    if rank <= 8:
        # Conjugate gradients spare the blocks' fill, but stall on features of very unequal size.
        balanced = size > SMALL and np.linalg.cond(problem.features.T @ problem.features) < 1e3
        return "iterative" if balanced or size * rank**2 > 4e5 else "block"
    # The dense step's N×N system pays where the features are nearly as large.
    return "dense" if size <= min(SMALL + 4 * rank, 2_000) else "iterative"
