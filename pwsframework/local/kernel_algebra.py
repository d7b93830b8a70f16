"""Sums, products and multiples of any kernels."""

import attrs
import numpy as np

from ..contracts.data import Array
from ..contracts.stages import Kernel


def diagonal(kernel: Kernel, X: Array) -> Array:
    """k(x_i, x_i), from the kernel's own ``diag`` if it has one."""
    if hasattr(kernel, "diag"):
        return kernel.diag(X)
    return np.concatenate([np.diag(kernel(block, block)) for block in np.array_split(X, len(X) // 64 + 1)])


def adapted(kernel: Kernel, X: Array) -> Kernel:
    """The kernel with its unset parameters, such as an interval, fixed for these points."""
    if isinstance(kernel, KernelSum | KernelProduct):
        return type(kernel)(adapted(kernel.left, X), adapted(kernel.right, X))
    if isinstance(kernel, KernelMultiple):
        return KernelMultiple(adapted(kernel.kernel, X), kernel.factor)
    return kernel.adapted_to(X) if hasattr(kernel, "adapted_to") else kernel


class KernelAlgebra:
    """Gives a kernel ``+`` and ``*``. The other operand may be any kernel, or for ``*`` a positive number."""

    __slots__ = ()

    def __add__(self: Kernel, other: Kernel) -> "KernelSum":
        return KernelSum(self, other)

    def __mul__(self: Kernel, other: Kernel | float) -> "KernelProduct | KernelMultiple":
        return KernelProduct(self, other) if callable(other) else KernelMultiple(self, other)

    __radd__ = __add__
    __rmul__ = __mul__


@attrs.frozen
class KernelSum(KernelAlgebra):
    """k(x, z) = left(x, z) + right(x, z)."""

    left: Kernel = attrs.field(validator=attrs.validators.is_callable())
    right: Kernel = attrs.field(validator=attrs.validators.is_callable())

    def __call__(self, X: Array, Z: Array) -> Array:
        return self.left(X, Z) + self.right(X, Z)

    def diag(self, X: Array) -> Array:
        return diagonal(self.left, X) + diagonal(self.right, X)


@attrs.frozen
class KernelProduct(KernelAlgebra):
    """k(x, z) = left(x, z) · right(x, z)."""

    left: Kernel = attrs.field(validator=attrs.validators.is_callable())
    right: Kernel = attrs.field(validator=attrs.validators.is_callable())

    def __call__(self, X: Array, Z: Array) -> Array:
        return self.left(X, Z) * self.right(X, Z)

    def diag(self, X: Array) -> Array:
        return diagonal(self.left, X) * diagonal(self.right, X)


@attrs.frozen
class KernelMultiple(KernelAlgebra):
    """k(x, z) = factor · kernel(x, z)."""

    kernel: Kernel = attrs.field(validator=attrs.validators.is_callable())
    factor: float = attrs.field()

    @factor.validator
    def _positive(self, _: object, value: float) -> None:
        if not 0 < value < np.inf:
            raise ValueError(f"a kernel's factor must be a positive number, not {value!r}")

    def __call__(self, X: Array, Z: Array) -> Array:
        return self.factor * self.kernel(X, Z)

    def diag(self, X: Array) -> Array:
        return self.factor * diagonal(self.kernel, X)
