"""The estimator a + bᵀx + Σ_j β_j k(x_j, x) with an unpenalised trend, for any kernel."""

import attrs
import numpy as np
from scipy.linalg import lapack, solve_triangular, svd

import pwsframework as pws


@attrs.frozen(eq=False)
class Trend:
    """The affine functions that the data tell apart: 1, and (x − origin)·axes."""

    origin: pws.Array
    axes: pws.Array

    @classmethod
    def of(cls, X: pws.Array) -> "Trend":
        box = pws.Scaling.standard(np.array([X.min(axis=0), X.max(axis=0)]))
        scaling = pws.Scaling(X[0], box.scale)
        _, sizes, directions = svd(scaling(X), full_matrices=False)
        return cls(scaling.shift, (directions[sizes > 1e-9 * sizes[0]] / scaling.scale).T)

    def __call__(self, X: pws.Array) -> pws.Array:
        return np.column_stack([np.ones(len(X)), (X - self.origin) @ self.axes])


@attrs.frozen(eq=False)
class KernelCurve:
    """f(x) = [trend(x), basis(x)]·coef. For unit noise, coef has the covariance spread·spreadᵀ."""

    trend: Trend
    basis: pws.Basis
    coef: pws.Array
    spread: pws.Array
    lam: float

    @property
    def beta(self) -> pws.Array:
        """The weight of k(x_j, ·) for each x_j of ``basis.anchors``."""
        return solve_triangular(
            self.basis.factor, self.coef[-len(self.basis.factor) :], lower=True, trans="T"
        )

    def derivative(self, X: pws.Array, order: int, column: int) -> pws.Array:
        if order == 0:
            return pws.in_blocks(lambda rows: self._design(rows) @ self.coef, X, len(self.coef))
        kernel, anchors, axes = self.basis.kernel, self.basis.anchors, self.trend.axes
        if not hasattr(kernel, "derivative"):
            raise ValueError(f"the kernel {kernel!r} has no `derivative` method")
        slope, beta = axes[column] @ self.coef[1 : 1 + axes.shape[1]], self.beta
        bends = pws.in_blocks(
            lambda rows: kernel.derivative(rows, anchors, order, column) @ beta, X, len(beta)
        )
        return bends + slope * (order == 1)

    def variance(self, X: pws.Array) -> pws.Array:
        return pws.in_blocks(self._variance, X, len(self.coef))

    def _variance(self, X: pws.Array) -> pws.Array:
        design = self._design(X)
        deviations = design @ self.spread
        beyond_basis = self.basis.shortfall(X, design[:, 1 + self.trend.axes.shape[1] :])
        return np.vecdot(deviations, deviations) + np.maximum(beyond_basis, 0) / self.lam

    def _design(self, X: pws.Array) -> pws.Array:
        return np.hstack([self.trend(X), self.basis(X)])


class KernelSmoother:
    """Ridge regression on the kernel's features, made diagonal once for all λ."""

    def __init__(
        self, kernel: pws.Kernel, X: pws.Array, y: pws.Array, weights: pws.Array, max_knots: int
    ) -> None:
        self.trend = Trend.of(X)
        pool = np.random.default_rng(0).permutation(len(X))[: 4 * max_knots]
        self.basis, _ = pws.Basis.fit(kernel, X[np.sort(pool)], max_knots, tol=1e-15)
        self.mean = weights @ y / len(y)
        triangle = self._triangle(X, y - self.mean, weights)
        size = 1 + self.trend.axes.shape[1]
        self.trend_rows = triangle[:size]
        left, self.sizes, self.directions = svd(triangle[size:-1, size:-1])
        self.targets, self.unexplained = left.T @ triangle[size:-1, -1], triangle[-1, -1] ** 2
        self.count, self.total = len(y) - size, float(weights @ (y - self.mean) ** 2)
        largest = max(self.sizes[0] ** 2, 1e-12 * np.square(triangle[:, size:-1]).sum())
        self.lam_range = 1e-15 * largest, 1e6 * largest

    def _triangle(self, X: pws.Array, y: pws.Array, weights: pws.Array) -> pws.Array:
        """R in the QR factorisation of √w·[trend, features, y], taking a block of rows at a time."""
        triangle = None
        for rows in np.array_split(np.arange(len(y)), len(y) // 2000 + 1):
            block = np.column_stack([self.trend(X[rows]), self.basis(X[rows]), y[rows]])
            width = block.shape[1]
            triangle = np.zeros((width, width)) if triangle is None else triangle
            triangle = lapack.dtpqrt(0, min(width, 32), triangle, np.sqrt(weights[rows, None]) * block)[0]
        return np.asarray(triangle)

    def likelihood_terms(self, lam: float) -> tuple[float, float]:
        ratios = self.sizes**2 / lam
        return np.log1p(ratios).sum(), self.unexplained + (self.targets**2 / (1 + ratios)).sum()

    def residual_terms(self, lam: float) -> tuple[float, float]:
        left_over = 1 / (1 + self.sizes**2 / lam)
        kept = min(self.count, len(left_over))  # beyond it the sizes are rounding errors
        squares = self.unexplained + np.square(left_over * self.targets).sum()
        return squares, self.count - kept + left_over[:kept].sum()

    def solve(self, lam: float) -> tuple[KernelCurve, float, float]:
        lam = max(lam, 1e-5 * self.lam_range[0])  # any smaller would fit rounding errors
        size = len(self.trend_rows)
        inverse = solve_triangular(self.trend_rows[:, :size], np.eye(size))
        # Each singular direction of the features, with the trend that makes up for it.
        directions = np.vstack(
            [-inverse @ self.trend_rows[:, size:-1] @ self.directions.T, self.directions.T]
        )
        trend = np.pad(inverse, [(0, len(self.sizes)), (0, 0)])
        precisions = self.sizes**2 + lam
        coef = trend @ self.trend_rows[:, -1] + directions @ (self.sizes * self.targets / precisions)
        coef[0] += self.mean
        spread = np.hstack([trend, directions / np.sqrt(precisions)])
        return KernelCurve(self.trend, self.basis, coef, spread, lam), *self.residual_terms(lam)
