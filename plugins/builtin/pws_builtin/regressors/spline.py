"""The smoothing spline, as a scikit-learn regressor."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import ClassVar, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

import pwsframework as pws

from ..algebra.evidence import rounding_floor
from ..algebra.growth import Growth
from ..kernels.splines import CubicSpline
from .splines.automatic import Automatic, best_warp
from .splines.kernel import KernelCurve, KernelSmoother, Trend
from .splines.natural import NaturalCurve, NaturalSmoother
from .splines.scale import with_best_scale
from .splines.selection import CRITERIA, Smoother, best_lam, with_floor
from .splines.warped import WarpedCurve, warp

MOST_KNOTS = 5_000
GROWTH_ROWS = 1_000


@attrs.define(slots=False, eq=False, repr=False)
class SmoothingSpline(RegressorMixin, pws.CheckedEstimator):
    """Minimise Σ w_i (y_i − f(x_i))² + λ‖g‖² over f(x) = a + bᵀx + g(x), in the data's own units.

    For the two spline kernels ‖g‖² is ∫(f″)².

    Parameters
    ----------
    lam : λ, from 0 to infinity. None chooses it by ``criterion``.
    kernel : "auto" is the natural cubic spline for one column and "matern" for more. A kernel given by
        name gets its ``sigma`` from the data; an instance keeps its own.
    criterion : "reml" or "gcv".
    max_knots : the most kernel terms. The natural spline has a knot at every x regardless.
    warp : (end, bend), to measure the roughness of a natural spline along asinh(bend·(x − end)) / bend.
        "auto" chooses one with λ, for points that crowd towards one end. None is no warp.

    Attributes
    ----------
    lam_, kernel_, warp_ : those in use.
    correlation_ : of consecutive errors, where an automatic λ allowed for one; else 0.
    edf_ : the effective degrees of freedom, the trace of the smoother matrix.
    noise_ : the standard deviation of an observation of average weight.
    """

    lam: float | None = None
    kernel: pws.Kernel | str = attrs.field(default="auto", kw_only=True)
    criterion: str = attrs.field(default="reml", kw_only=True)
    max_knots: int = attrs.field(default=1000, kw_only=True)
    warp: tuple[float, float] | str | None = attrs.field(default="auto", kw_only=True)

    state_classes: ClassVar = {
        "natural-curve": NaturalCurve,
        "kernel-curve": KernelCurve,
        "trend": Trend,
        "warped-curve": WarpedCurve,
        "growth": Growth,
    }

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """``sample_weight`` is proportional to each observation's precision."""
        self._check_parameters()
        points, values = self.training_data(X, y)
        weights = pws.checked_weights(sample_weight, len(values))
        if self.lam is None:  # a copy of a row adds to its weight, as it would under a given λ
            weights = np.bincount(pws.originals(points, values), weights, len(values)).astype(float)
        if not weights.all():
            points, values, weights = points[weights > 0], values[weights > 0], weights[weights > 0]
        unit, self.kernel_ = float(weights.mean()), self._kernel(points, values, weights)
        smoother, lam = self._smoother(points, values, weights / unit)
        self.lam_, self.n_samples_ = float(unit * lam if self.lam is None else self.lam), len(values)
        self.curve_, squares, freedom = smoother.solve(self.lam_ / unit)
        self.edf_ = float(len(values) - freedom)
        if self.lam_ and (nearness := min(4 * self.edf_ / len(values) - 2, 1)) > 0:
            # Near interpolation the curve takes noise for signal. Its errors then have tr (I − S)² degrees.
            rise = (smoother.residual_terms(1.0001 * self.lam_ / unit)[1] - freedom) / 1e-4
            freedom -= nearness * np.clip(rise, 0, freedom - freedom**2 / len(values))
        freedom = max(freedom - self.edf_ * (self._stretch - 1), freedom / 2)
        self.noise_ = float(np.sqrt(squares / freedom) if smoother.count > 0 else values.std())
        if self.warp_:
            self.curve_ = WarpedCurve(self.curve_, *self.warp_)
        self.growth_ = self._growth(points, values, weights) if self.lam is None else None
        return self

    def _growth(self, X: pws.Array, y: pws.Array, weights: pws.Array) -> Growth | None:
        """How the noise's variance changes along the curve, averaging 1. Only the bands use it."""
        some = pws.spread_rows(len(y), GROWTH_ROWS)
        means = self.curve_.derivative(X[some], 0, 0)
        growth = Growth.fit(X[some], means, weights[some] * (y[some] - means) ** 2 + rounding_floor(y))
        return growth.normalised(X[some], means) if growth else None

    @property
    def _stretch(self) -> float:
        """How many correlated errors are worth one independent error."""
        return (1 + self.correlation_) / (1 - self.correlation_)

    def _noises(self, X: pws.Array, values: pws.Array) -> pws.Array | float:
        return self.noise_ * np.sqrt(self.growth_(X, values)) if self.growth_ else self.noise_

    def predict(self, X: ArrayLike, return_std: bool = False) -> pws.Array | tuple[pws.Array, pws.Array]:
        """The curve, and with ``return_std`` the deviation of a new observation of average weight."""
        points = self.new_rows(X)
        values = self.curve_.derivative(points, 0, 0)
        if not return_std:
            return values
        return values, self._noises(points, values) * np.sqrt(
            1 + self._stretch * self.curve_.variance(points)
        )

    def formula(self, x: "Sequence[pws.terms.Term]") -> "pws.terms.Term":
        """The curve in ``pws.terms``, for export."""
        return self.curve_.formula(x)

    def derivative(self, X: ArrayLike, order: int = 1, column: int = 0) -> pws.Array:
        """A derivative of the curve, up to the third, along one column."""
        points = self.new_rows(X)
        if order not in range(4):
            raise ValueError(f"order must be 0, 1, 2 or 3, not {order!r}")
        if column not in range(points.shape[1]):
            raise ValueError(f"column must be below {points.shape[1]} and not negative, not {column!r}")
        return self.curve_.derivative(points, int(order), int(column))

    def confidence_band(self, X: ArrayLike, level: float = 0.95) -> tuple[pws.Array, pws.Array]:
        """The lower and upper ends of Wahba's Bayesian interval for the curve itself at each row."""
        points = self.new_rows(X)
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, not {level!r}")
        quantile = stdtrit(
            max(self.n_samples_ / self._stretch - self.edf_, 4 if self.correlation_ else 1), (1 + level) / 2
        )
        values = self.curve_.derivative(points, 0, 0)
        half_width = (
            quantile * self._noises(points, values) * np.sqrt(self._stretch * self.curve_.variance(points))
        )
        return values - half_width, values + half_width

    @property
    def summary_(self) -> pws.Data:
        check_is_fitted(self)
        return {
            "n_samples": self.n_samples_,
            "kernel": "natural cubic spline" if self.kernel_ == CubicSpline() else repr(self.kernel_),
            "lam": self.lam_,
            "lam_source": self.criterion if self.lam is None else "given",
            "edf": self.edf_,
            "noise": self.noise_,
            "warp": self.warp_ and list(self.warp_),
            "correlation": self.correlation_,
            "uneven_noise": bool(self.growth_),
        }

    def summary(self) -> str:
        text = (
            "Smoothing spline of {n_samples} points: {kernel}\n"
            "lam = {lam!r} ({lam_source})\n"
            "effective degrees of freedom {edf:.2f}, noise standard deviation {noise:.4g}"
        ).format(**self.summary_)
        text += ", which varies along the curve" * bool(self.growth_)
        text += f"\nconsecutive errors have a correlation of {self.correlation_:.2f}" * bool(
            self.correlation_
        )
        return text + ("\nx is on a log scale: warp = {!r},{!r}".format(*self.warp_) if self.warp_ else "")

    def _check_parameters(self) -> None:
        if self.lam is not None and not (isinstance(self.lam, Real) and self.lam >= 0):
            raise ValueError(f"lam must be None or a number that is not negative, not {self.lam!r}")
        if not (
            self.warp is None
            or pws.is_auto(self.warp)
            or (np.shape(self.warp) == (2,) and np.ravel(self.warp)[1] > 0)
        ):
            raise ValueError(f"warp must be 'auto', None, or an end and a positive bend, not {self.warp!r}")
        if self.criterion not in CRITERIA:
            raise ValueError(f"criterion must be one of {', '.join(CRITERIA)}, not {self.criterion!r}")
        if not (isinstance(self.max_knots, Integral) and 1 <= self.max_knots <= MOST_KNOTS):
            raise ValueError(
                f"max_knots must be a whole number from 1 to {MOST_KNOTS}, not {self.max_knots!r}"
            )

    def _kernel(self, X: pws.Array, y: pws.Array, weights: pws.Array) -> pws.Kernel:
        automatic = "cubic-spline" if _is_one_curve(X) else "matern"
        kernel = pws.resolve("kernel", automatic if self.kernel == "auto" else self.kernel)
        if _is_one_curve(X) and isinstance(kernel, CubicSpline):
            return CubicSpline()
        if (
            isinstance(self.kernel, str)
            and attrs.has(type(kernel))
            and "sigma" in attrs.fields_dict(type(kernel))
        ):
            kernel = with_best_scale(kernel, X, y, weights)
        return kernel.adapted_to(X) if isinstance(kernel, pws.abilities.Adapts) else kernel

    def _smoother(self, X: pws.Array, y: pws.Array, weights: pws.Array) -> tuple[Smoother, float]:
        """The smoother, and its best λ if none is given. Sets ``warp_`` and ``correlation_``."""
        floor = rounding_floor(y) if self.lam is None else 0.0
        criterion, self.warp_, self.correlation_ = with_floor(CRITERIA[self.criterion], floor), None, 0.0
        if not (_is_one_curve(X) and isinstance(self.kernel_, CubicSpline)):
            if not (pws.is_auto(self.warp) or self.warp is None):
                raise ValueError("only the natural spline of one column takes a warp")
            smoother = KernelSmoother(self.kernel_, X, y, weights, self.max_knots)
            return smoother, best_lam(smoother, criterion) if self.lam is None else 0.0
        x = X[:, 0]
        if not pws.is_auto(self.warp):
            self.warp_ = self.warp  # type: ignore[assignment]
        elif self.lam is None:
            self.warp_ = best_warp(x, y, weights)
        x = warp(x, *self.warp_) if self.warp_ else x
        if self.lam is not None:
            return NaturalSmoother(x, y, weights), 0.0
        chosen = Automatic.of(x, y, weights, criterion, floor)
        self.correlation_ = chosen.pole
        return chosen.smoother, chosen.lam


def _is_one_curve(X: pws.Array) -> bool:
    return X.shape[1] == 1 and X.min() < X.max()
