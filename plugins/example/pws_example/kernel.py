"""A kernel for functions that vary on several scales at once."""

import attrs
from scipy.spatial.distance import cdist

import pwsframework as pws


@attrs.frozen
class RationalQuadratic(pws.KernelAlgebra):
    """k(x, z) = (1 + ‖x − z‖² / 2ασ²)^−α, which tends to the Gaussian kernel as α grows."""

    sigma: float = attrs.field(default=1.0, validator=attrs.validators.gt(0))
    alpha: float = attrs.field(default=2.0, validator=attrs.validators.gt(0))

    def __call__(self, X: pws.Array, Z: pws.Array) -> pws.Array:
        return (1 + cdist(X, Z, "sqeuclidean") / (2 * self.alpha * self.sigma**2)) ** -self.alpha
