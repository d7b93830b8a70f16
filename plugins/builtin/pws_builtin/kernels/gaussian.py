"""The paper's kernel."""

import attrs
import numpy as np
from scipy.spatial.distance import cdist

import pwsframework as pws

from ..parameters import one_or_per_column, positive


def in_length_scales(X: pws.Array, sigma: float | tuple[float, ...]) -> pws.Array:
    if isinstance(sigma, tuple) and len(sigma) != X.shape[1]:
        raise ValueError(f"the kernel has {len(sigma)} values of sigma, but X has {X.shape[1]} columns")
    return X / np.asarray(sigma)


@attrs.frozen
class Gaussian(pws.KernelAlgebra):
    """k(x, z) = exp(−‖x − z‖² / 2σ²), with one σ or one for each column."""

    sigma: float | tuple[float, ...] = attrs.field(
        default=1.0, converter=one_or_per_column, validator=positive
    )

    def __call__(self, X: pws.Array, Z: pws.Array) -> pws.Array:
        return np.exp(
            -0.5 * cdist(in_length_scales(X, self.sigma), in_length_scales(Z, self.sigma), "sqeuclidean")
        )

    def diag(self, X: pws.Array) -> pws.Array:
        return np.ones(len(X))
