"""Natural coordinates and sizes for the regressors of a record."""

from typing import Self

import attrs
import numpy as np

from ..contracts.data import Array, Indices
from ..contracts.parametric import Expansion
from ..numerics import Scaling
from .lags import Lags


@attrs.frozen(eq=False)
class Frame:
    """The coordinates z = (x − origin) @ axes, in which a short vector is a plausible direction.

    Fast sampling makes the lags nearly collinear, with all that matters in their differences. So a direction
    is short if it is a small combination of the lags and of each signal's latest difference, all of unit
    deviation; whitening would favour pure noise as much. ``likely`` (d, n) holds the most recent of those.

    The level of an integrating output has no coordinate, and ``levels`` (d, signals) carries it forward.
    ``unit`` is each output's one-step error under a linear model: the size of what remains to explain.
    """

    origin: Array
    axes: Array
    inverse: Array
    likely: Array
    levels: Array
    unit: Array

    @classmethod
    def of(cls, lags: Lags, X: Array, Y: Array, integrating: tuple[int, ...] = ()) -> Self:
        identity, latest = np.eye(len(lags)), lags.channels.searchsorted(lags.channels)
        age, relative = np.arange(len(lags)) - latest, np.isin(lags.channels, integrating)
        changes = identity[latest] - identity
        chosen = np.r_[~relative, (age == 1) | (relative & (age > 0))]
        directions = np.vstack([identity, changes])[chosen].T
        directions = directions / Scaling.standard(X @ directions).scale
        spread = Scaling.standard(X).scale[:, None]  # so that the signals' units cost no accuracy
        left, sizes, _ = np.linalg.svd(directions * spread, full_matrices=False)
        left = left[:, : len(lags) - np.count_nonzero(relative & (age == 0))]
        levels = np.eye(len(lags.ny + lags.nu))[lags.channels] * (relative & (age == 0))[:, None]
        frame = cls(
            origin=Scaling.standard(X).shift,
            axes=left * sizes[: left.shape[1]] / spread,
            inverse=(left / sizes[: left.shape[1]] * spread).T,
            likely=directions[:, np.tile(age < 2, 2)[chosen]],
            levels=levels,
            unit=np.ones(Y.shape[1]),
        )
        errors = Y - frame.least_squares(X, Y, np.arange(Y.shape[1]))(X)
        return attrs.evolve(frame, unit=np.hypot(errors.std(axis=0), 1e-9 * Scaling.standard(Y).scale))

    def __call__(self, X: Array) -> Array:
        """The coordinates, after a column of ones."""
        return np.column_stack([np.ones(len(X)), (X - self.origin) @ self.axes])

    def least_squares(self, X: Array, Y: Array, channels: Indices | list[int]) -> Expansion:
        """The affine fit to each column of Y, which holds values of the signals ``channels``."""
        carried = self.levels[:, channels]
        coef = np.linalg.lstsq(self(X), Y - (X - self.origin) @ carried, rcond=1e-10)[0]
        return Expansion(self.origin, coef[0], carried + self.axes @ coef[1:])
