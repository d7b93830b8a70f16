"""Solving with shift·I + L, for a weighted graph Laplacian L and many right-hand sides."""

import numpy as np
import qdldl
from scipy import sparse

import pwsframework as pws

LINE = 8  # numbers in a cache line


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

    def __init__(self, edges: pws.Indices, size: int) -> None:
        self._edges, self._size = edges, size
        nodes = np.arange(size)
        self._system = SymmetricSystem(np.append(nodes, edges[:, 0]), np.append(nodes, edges[:, 1]), size)

    def factor(self, weights: pws.Array, shift: pws.Array | float) -> None:
        self._system.factor(np.append(shift + degrees(self._edges, weights, self._size), -weights))
        lower, pivots, order = self._system.factors.factors()
        across, order = lower.tocsr(), order.astype(np.uintp)  # unsigned indices spare numba a check
        self._sweeps: tuple[tuple, tuple] = (
            (across.indptr, order[across.indices], across.data, np.ones(len(order)), order, True),
            (lower.indptr, order[lower.indices], lower.data, 1 / pivots, order, False),
        )

    def solve(self, rows: pws.Array) -> pws.Array:
        """Overwrite ``rows`` (N, r) with the solution."""
        width = -(-rows.shape[1] // LINE) * LINE
        space = np.empty((len(rows) + 1) * width + LINE)
        work = space[-(space.ctypes.data // space.itemsize) % LINE :]
        for sweep in self._sweeps:
            _substitute(rows, work, np.uintp(width), *sweep)
        return rows


@pws.compiled
def _substitute(
    rows: pws.Array,
    work: pws.Array,
    width: np.uintp,
    starts: np.ndarray,
    others: np.ndarray,
    values: pws.Array,
    scales: pws.Array,
    order: np.ndarray,
    forward: bool,
) -> None:
    """``work`` repeats the finished rows, each on whole cache lines. Taking four at once spares stores."""
    row = work[len(rows) * np.intp(width) :]
    row[:width] = 0
    for step in range(len(rows)):
        place = step if forward else len(rows) - 1 - step
        own, rest = order[place], starts[place] + (starts[place + 1] - starts[place]) % 4
        for k in range(rows.shape[1]):
            row[k] = scales[place] * rows[own, k]
        for entry in range(starts[place], rest):
            a, p = others[entry] * width, values[entry]
            for k in range(width):
                row[k] -= p * work[a + k]
        for entry in range(rest, starts[place + 1], 4):
            a, b, c, d = others[entry : entry + 4]
            p, q, r, s = values[entry : entry + 4]
            for k in range(width):
                first = p * work[a * width + k] + q * work[b * width + k]
                row[k] -= first + r * work[c * width + k] + s * work[d * width + k]
        for k in range(width):
            work[own * width + k] = row[k]
        for k in range(rows.shape[1]):
            rows[own, k] = row[k]
