"""Solving with shift·I + L, for a weighted graph Laplacian L and many right-hand sides."""

import numpy as np
import qdldl
from scipy import sparse

import pwsframework as pws

LINE = 8  # numbers in a cache line

Triangle = tuple[np.ndarray, np.ndarray, pws.Array]  # where each row starts, its samples, and its values


class SymmetricSystem:
    """A sparse positive definite matrix whose values change and whose pattern does not."""

    def __init__(self, rows: pws.Indices, columns: pws.Indices, size: int) -> None:
        """Name each entry of one triangle once."""
        place = (np.minimum(rows, columns), np.maximum(rows, columns))
        self._upper = sparse.csc_matrix((np.arange(1.0, len(rows) + 1), place), shape=(size, size))
        self._order = self._upper.data.astype(np.intp) - 1
        self.factors: qdldl.Solver = None

    def factor(self, values: pws.Array) -> None:
        self._upper.data = values[self._order]
        if self.factors is None:
            self.factors = qdldl.Solver(self._upper, upper=True)
        else:
            self.factors.update(self._upper, upper=True)


def degrees(edges: pws.Indices, weights: pws.Array, size: int) -> pws.Array:
    return np.bincount(edges.ravel(), np.repeat(weights, 2), size).astype(float)


class Laplacian:
    """qdldl solves for one right-hand side at a time. Taking whole rows uses the vector units."""

    def __init__(self, edges: pws.Indices, size: int, columns: int) -> None:
        """A solve may have up to so many ``columns``."""
        self._edges, self._size, nodes = edges, size, np.arange(size)
        self._system = SymmetricSystem(np.append(nodes, edges[:, 0]), np.append(nodes, edges[:, 1]), size)
        space = np.empty((size + 1) * (columns + LINE) + LINE)
        self._work = space[-(space.ctypes.data // space.itemsize) % LINE :]
        self._places: sparse.csr_matrix | None = None  # of the factor's entries, row by row

    def factor(self, weights: pws.Array, shift: pws.Array | float) -> None:
        self._system.factor(np.append(shift + degrees(self._edges, weights, self._size), -weights))
        lower, self._pivots, order = self._system.factors.factors()
        if self._places is None:
            self._places = sparse.csc_matrix(
                (np.arange(lower.nnz), lower.indices, lower.indptr), lower.shape
            ).tocsr()
        self._order = order.astype(np.uintp)  # unsigned indices spare numba a check
        self._forward = self._places.indptr, self._order[self._places.indices], lower.data[self._places.data]
        self._backward = lower.indptr, self._order[lower.indices], lower.data

    def add_solution(self, total: pws.Array, scales: pws.Array, rows: pws.Array) -> pws.Array:
        """Add the solution for ``scales`` (N,) times ``rows`` (N, r) to ``total``."""
        _solve(total, scales, rows, self._work, self._forward, self._backward, self._pivots, self._order)
        return total


@pws.compiled
def _solve(
    total: pws.Array,
    scales: pws.Array,
    rows: pws.Array,
    work: pws.Array,
    forward: Triangle,
    backward: Triangle,
    pivots: pws.Array,
    order: np.ndarray,
) -> None:
    """``work`` holds the finished rows, each on whole cache lines. Taking four at once spares stores."""
    size, rank = rows.shape
    width = np.uintp(-(-rank // LINE) * LINE)
    row = work[size * np.intp(width) :]
    row[:width] = 0
    for step in range(2 * size):
        place = step if step < size else 2 * size - 1 - step
        (starts, others, values), own = forward if step < size else backward, order[place]
        if step < size:
            for k in range(rank):
                row[k] = scales[own] * rows[own, k]
        else:
            for k in range(width):
                row[k] = work[own * width + k] / pivots[place]
        rest = starts[place] + (starts[place + 1] - starts[place]) % 4
        for entry in range(starts[place], rest):
            a, p = others[entry] * width, values[entry]
            for k in range(width):
                row[k] -= p * work[a + k]
        for entry in range(rest, starts[place + 1], 4):
            a, b, c, d = others[entry], others[entry + 1], others[entry + 2], others[entry + 3]
            p, q, r, s = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
            for k in range(width):
                first = p * work[a * width + k] + q * work[b * width + k]
                row[k] -= first + r * work[c * width + k] + s * work[d * width + k]
        for k in range(width):
            work[own * width + k] = row[k]
        for k in range(rank * (step >= size)):
            total[own, k] += row[k]
