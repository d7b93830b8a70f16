"""Small numerical tools that the framework and its stages share."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from functools import cache
from typing import Any, Self, TypeVar, cast

import attrs
import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from .contracts.data import Array, Indices

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile with numba, caching the machine code on disk. Sums may be reordered; NaN keeps its meaning."""
    import numba

    dispatcher = numba.njit(fastmath={"reassoc", "contract", "arcp"}, error_model="numpy", nogil=True)(
        function
    )
    with suppress(RuntimeError):  # numba found no writable folder: compile in each process instead
        dispatcher.enable_caching()
    return cast(F, dispatcher)


@cache
def _thread_pools() -> ThreadpoolController:
    import sklearn.cluster  # noqa: F401  (the controller sees only the BLAS and OpenMP already loaded)

    return ThreadpoolController()


def single_threaded() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: faster on small matrices, and the same sums at any ``n_jobs``."""
    return _thread_pools().limit(limits=1)


def _alone(function: Callable[[Any], Any], item: Any) -> Any:
    with single_threaded():
        return function(item)


def parallel_map(function: Callable[[Any], Any], items: Iterable[Any], n_jobs: int | None) -> list[Any]:
    """Run independent jobs through joblib, each on one thread."""
    return Parallel(n_jobs=n_jobs)(delayed(_alone)(function, item) for item in items)


def in_blocks(function: Callable[[Array], Any], X: Array, width: int) -> Any:
    """Apply a row-wise function whose scratch space is ``width`` numbers a row, in bounded memory."""
    rows = max(64, 2**17 // max(width, 1))
    if len(X) <= rows:
        return function(X)
    return np.concatenate([function(X[start : start + rows]) for start in range(0, len(X), rows)])


@attrs.frozen(eq=False)
class Scaling:
    """The change of units ``(values - shift) / scale``, column by column."""

    shift: Array
    scale: Array

    @classmethod
    def standard(cls, values: Array) -> Self:
        """To zero mean and unit variance. A column that is constant up to rounding stays so."""
        shift, spread = values.mean(axis=0), values.std(axis=0)
        constant = np.ptp(values, axis=0) <= 1e-14 * np.abs(shift)
        shift = np.where(constant, values[0], shift)
        return cls(shift, np.where(constant, np.where(shift == 0, 1.0, np.abs(shift)), spread))

    @classmethod
    def identity(cls, values: Array) -> Self:
        return cls(np.zeros(values.shape[1:]), np.ones(values.shape[1:]))

    def __call__(self, values: Array) -> Array:
        return (values - self.shift) / self.scale

    def undo(self, values: Array) -> Array:
        return values * self.scale + self.shift


def spread_rows(count: int, size: int) -> Indices:
    """At most ``size`` sorted rows of ``count``, evenly spread; the golden ratio keeps off any period."""
    if count <= size:
        return np.arange(count)
    starts = np.arange(size + 1) * count // size
    return starts[:-1] + (np.arange(size) * 0.6180339887498949 % 1 * np.diff(starts)).astype(np.intp)


def by_first_appearance(labels: Any) -> Indices:
    """Renumber labels 0, 1, 2, … in the order in which they first occur."""
    _, first, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers]
