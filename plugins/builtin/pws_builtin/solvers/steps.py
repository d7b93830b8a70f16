"""Four ways to take the coefficient step of ADMM, which minimises over Θ

    ½ Σ_i τ_i (t_i − φ_iᵀθ_i)² + ½ shift ‖Θ‖² + ½ Σ_e ρ_e ‖θ_i − θ_j‖² − ⟨R, Θ⟩

Each has ``factor(rho, tau, shift)`` and ``solve(R, t)``, which may overwrite R.
"""

import numpy as np
from scipy.linalg import lapack

import pwsframework as pws

from .laplacian import Laplacian, SymmetricSystem, degrees


class DenseStep:
    """With M = (shift·I + L_ρ)⁻¹, one N×N system: (1/τ + K∘M) b = t − rowsum(Φ∘MR), Θ = M(R + diag(b)Φ)."""

    damping = 1e-6

    def __init__(self, problem: pws.Problem) -> None:
        self._features = problem.features
        self._gram = problem.features @ problem.features.T
        self._laplacian = Laplacian(problem.edges, len(problem.y))

    def factor(self, rho: pws.Array, tau: pws.Array, shift: float) -> None:
        self._laplacian.factor(rho, shift)
        matrix = self._laplacian.solve(np.eye(len(tau)))
        matrix *= self._gram
        matrix.flat[:: len(tau) + 1] += 1 / tau
        self._cholesky, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)

    def solve(self, pull: pws.Array, targets: pws.Array) -> pws.Array:
        coef = self._laplacian.solve(pull)
        b, _ = lapack.dpotrs(self._cholesky, targets - np.vecdot(self._features, coef), lower=True)
        coef += self._laplacian.solve(b[:, None] * self._features)
        return coef


class IterativeStep:
    """The system of ``DenseStep`` by conjugate gradients from the last b, with no N×N array."""

    damping = 5e-3

    def __init__(self, problem: pws.Problem) -> None:
        self._features = problem.features
        self._laplacian = Laplacian(problem.edges, len(problem.y))
        self._b = np.zeros(len(problem.y))

    def factor(self, rho: pws.Array, tau: pws.Array, shift: float) -> None:
        self._laplacian.factor(rho, shift)
        self._tau = tau

    def solve(self, pull: pws.Array, targets: pws.Array) -> pws.Array:
        # Written out, because each product M·diag(direction)·Φ also updates Θ.
        features, tau = self._features, self._tau
        pull += self._b[:, None] * features
        coef = self._laplacian.solve(pull)
        residual = targets - np.vecdot(features, coef) - self._b / tau
        direction = tau * residual
        size, progress = residual @ direction, 0.0
        for _ in range(500):
            if size <= 0.2 * progress:  # `size` bounds the error, which need only be small beside the move
                break
            response = self._laplacian.solve(direction[:, None] * features)
            image = np.vecdot(features, response) + direction / tau
            length = size / (direction @ image)
            progress += length * size
            self._b += length * direction
            response *= length
            coef += response
            residual -= length * image
            size, before = residual @ (tau * residual), size
            direction = tau * residual + size / before * direction
        return coef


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

    def solve(self, pull: pws.Array, targets: pws.Array) -> pws.Array:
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

    def solve(self, pull: pws.Array, targets: pws.Array) -> pws.Array:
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
        balanced = size > 1_000 and np.linalg.cond(problem.features.T @ problem.features) < 1e3
        return "iterative" if balanced or size * rank**2 > 4e5 else "block"
    # Conjugate gradients need few steps where the ridge outweighs the fit.
    well_conditioned = problem.gamma * size >= 0.05 * np.vdot(problem.features, problem.features)
    return "dense" if size <= (400 if well_conditioned else 2_000) else "iterative"
