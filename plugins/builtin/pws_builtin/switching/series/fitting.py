"""The evidence that some rows follow one model."""

from collections.abc import Sequence

import attrs
import numpy as np

import pwsframework as pws

from ...algebra.evidence import log_evidence
from ...algebra.running import innovations, running_evidence
from ...algebra.selection import select
from .backgrounds import MEMORIES, Background, Curve, Surface, curves
from .noise import best_noise
from .seasons import vertex
from .terms import CONSTANT, FIRST_ROW, SECOND_ROW, TREND, Series

REWEIGHTINGS = 4
FAR = 50.0  # nats, from which a model is not refined any further
CALIBRATION_BLOCK = 60
BLOCK_STEP, FEWEST_BLOCKS = 4, 4


@attrs.frozen(eq=False)
class Fit:
    """Chosen ``terms`` in some ``units``, over white noise or a ``background``."""

    evidence: float
    terms: pws.Indices
    units: pws.Array
    variance: float
    background: Background | None = None


@attrs.frozen(eq=False)
class Extra:
    """Further ``terms`` (k, rows) for one fit, numbered after the series' own."""

    terms: pws.Array
    prices: pws.Array


@attrs.frozen(eq=False)
class Residuals:
    """A fit's ``table`` of terms and its ``errors``, both without the background, and the errors' weights."""

    table: pws.Array
    errors: pws.Array
    weights: pws.Array

    @staticmethod
    def of(series: Series, rows: pws.Indices, fit: Fit, extra: Extra | None = None) -> "Residuals":
        banned = [] if TREND in fit.terms else [TREND]
        regression, gaussian = _regression(series, rows, banned, fit.terms, extra).over(fit.background)
        regression.robust(gaussian)
        return regression.residuals


@pws.compiled
def _ridge(width: int, units: pws.Array, variance: float) -> pws.Array:
    """A term may be as large as y varies here; a level or a jump as large as it varies anywhere."""
    ridge = np.full(width, variance / max(units[-1, 1] ** 2, variance))
    ridge[CONSTANT] = ridge[FIRST_ROW] = ridge[SECOND_ROW] = variance / max(1, variance)
    return ridge


@attrs.define
class _Regression:
    """A table of terms, which may have been freed of a background at some ``cost`` in nats."""

    series: Series
    rows: pws.Indices
    table: pws.Array
    units: pws.Array
    prices: pws.Array
    variance: float
    hint: pws.Indices
    background: Background | None = None
    cost: float = 0.0
    errors: pws.Array = attrs.field(init=False)
    residuals: Residuals = attrs.field(init=False)

    def gaussian(self, weights: pws.Array | None = None) -> Fit:
        """Fit with Gaussian noise, and keep the residuals."""
        count, prior = self.table.shape[1], self.series.noise
        weights = np.ones(count) if weights is None else weights
        floor = self.series.floor * count
        for _ in range(3):  # the prior is in units of the noise, which is known only after a fit
            ridge = _ridge(len(self.prices), self.units, self.variance)
            terms, log_det, misfit, self.errors = select(
                self.table, weights, ridge, self.prices, floor + prior, self.hint
            )
            assumed, self.variance = self.variance, (misfit + floor + prior) / (count + 1)
            if 0.5 < assumed / self.variance < 2:
                break
        evidence = log_evidence(float(count), log_det, misfit + floor, 1.0, prior)
        evidence -= self.cost + self.prices[terms].sum()
        return Fit(evidence, terms, self.units, self.variance, self.background)

    def robust(self, fit: Fit, bar: float = -np.inf) -> Fit:
        """From the Gaussian ``fit``, swap the likelihood for the best one and keep the Occam factor.

        The reweighting stops once gains like the last could not reach the ``bar``.
        """
        count, density = len(self.errors), self.series.density
        best, weights = fit if density.is_gaussian else attrs.evolve(fit, evidence=-np.inf), np.ones(count)
        self.residuals = Residuals(self.table, self.errors, weights)
        for _ in range(REWEIGHTINGS):
            squares = self.errors**2 + self.series.floor
            likelihood, better = best_noise(squares) if density.is_gaussian else self._under_loss()
            gaussian = -count * (1 + np.log(2 * np.pi * (weights @ squares) / count)) / 2
            gain = (evidence := fit.evidence + likelihood - gaussian) - best.evidence
            if gain > 0:
                best = attrs.evolve(fit, evidence=evidence)
                self.residuals = Residuals(self.table, self.errors, better / better.mean())
            if gain < 0.3 or evidence + 2 * gain < bar:
                break
            weights = better / better.mean()
            fit = self.gaussian(weights)
        return best

    def _under_loss(self) -> tuple[float, pws.Array]:
        """The log-likelihood under the user's loss, and weights that are bounded at the size of the noise."""
        density = self.series.density
        errors = self.errors if density.is_symmetric else self.errors - density.shift(self.errors)
        variance = density.variance(errors, self.series.floor)
        sizes = np.maximum(np.abs(self.errors), np.median(np.abs(self.errors)) + np.sqrt(self.series.floor))
        weights = density.weights(sizes, variance) + density.weights(-sizes, variance)
        return density.log(errors, variance).sum(), weights + 1e-9

    def over(self, background: Background | None) -> tuple["_Regression", Fit]:
        if background is None:
            return self, self.gaussian()
        table, variances = background.whiten(self.table, self.series, self.rows)
        cost = background.price + np.log(variances).sum() / 2
        common = self.units, self.prices, self.variance, self.hint
        whitened = _Regression(self.series, self.rows, table, *common, background, cost)
        return whitened, whitened.gaussian()


def _regression(
    series: Series,
    rows: pws.Indices,
    banned: Sequence[int] = (),
    hint: Sequence[int] | pws.Indices = (),
    extra: Extra | None = None,
) -> _Regression:
    units, prices = series.units(rows), series.prices.copy()
    table, prices[list(banned)] = series.table(rows, units), np.inf
    if extra:
        table, prices = np.vstack([table[:-1], extra.terms, table[-1]]), np.append(prices, extra.prices)
    return _Regression(series, rows, table, units, prices, series.noise, np.array(hint, np.intp))


def refit(
    series: Series,
    rows: pws.Indices,
    background: Background | None,
    extra: Extra | None = None,
    banned: Sequence[int] = (),
) -> Fit:
    """The best model over one background."""
    regression, fit = _regression(series, rows, banned, extra=extra).over(background)
    return regression.robust(fit)


def quick_fit(series: Series, rows: pws.Indices) -> Fit:
    """With Gaussian noise and no smooth curve."""
    return _regression(series, rows).gaussian()


def calibrated(series: Series) -> Series:
    """With the usual noise measured in short blocks, most of which hold no change."""
    blocks = np.array_split(np.arange(len(series)), len(series) // CALIBRATION_BLOCK + 1)
    unbiased = attrs.evolve(series, noise=series.floor)
    variances = [quick_fit(unbiased, blocks[k]).variance for k in pws.spread_rows(len(blocks), 100)]
    return attrs.evolve(series, noise=min(float(np.median(variances)), series.noise))


def residuals(series: Series, rows: pws.Indices) -> pws.Array:
    """The sizes of the errors of a ``quick_fit``."""
    regression = _regression(series, rows)
    regression.gaussian()
    return np.sqrt(regression.errors**2 + series.floor)


def wanders(values: pws.Array, length: int) -> bool:
    """Whether the means of blocks, of this ``length`` or more, may vary more than white noise's would."""
    sums, variance = np.cumsum(values - values.mean()), values.var()
    if len(values) < FEWEST_BLOCKS * length:
        return True
    while (blocks := len(values) // length) >= FEWEST_BLOCKS:
        squares = np.diff(sums[length - 1 :: length], prepend=0) ** 2
        if squares.mean() > variance * length * (1.2 + 2 * np.sqrt(2 / blocks)):
            return True
        length *= BLOCK_STEP
    return False


def _best_curve(plain: _Regression) -> list[tuple[_Regression, Fit]]:
    """Try bandwidths an octave apart, then the top of the parabola through the best three."""
    grid = curves(np.ptp(plain.series.time[plain.rows]) + 1)
    evidences = [plain.over(curve)[1].evidence for curve in grid]
    if not grid:
        return []
    top, shift = int(np.argmax(evidences)), 0.0
    if 0 < top < len(grid) - 1:
        shift = vertex(*evidences[top - 1 : top + 2])
    return [plain.over(Curve(grid[top].bandwidth / 2**shift))]


def curve_evidence(series: Series, rows: pws.Indices) -> float:
    """Of a smooth curve in white noise, with no lag."""
    plain = _regression(series, rows, banned=series.dynamic)
    return max((fit.evidence for _, fit in _best_curve(plain)), default=-np.inf)


def full_fit(
    series: Series,
    rows: pws.Indices,
    banned: Sequence[int] = (),
    hint: Sequence[int] = (),
    smooth: bool = True,
    extra: Extra | None = None,
) -> Fit:
    """The best of all models that leave out the ``banned`` terms and start with those of ``hint``."""
    plain = _regression(series, rows, banned, hint, extra)
    trials = [plain.over(None)]
    surface = [plain.over(Surface.of(series, rows, plain.table[-1]))] if series.features else []
    if wanders(plain.table[-1], 4 * BLOCK_STEP) or wanders(plain.errors, BLOCK_STEP):
        trials.append(max(map(plain.over, MEMORIES), key=_gaussian_evidence))
        # Lags or a memory follow a curve fairly well, so there is none if a surface is far ahead of both.
        if smooth and not (surface and surface[0][1].evidence > max(map(_gaussian_evidence, trials)) + FAR):
            trials += _best_curve(plain)
    first, *rest = sorted(trials + surface, key=_gaussian_evidence, reverse=True)
    best = first[0].robust(first[1])
    for regression, fit in rest:
        best = max(best, regression.robust(fit, best.evidence - FAR), key=lambda fit: fit.evidence)
    return best


def _gaussian_evidence(trial: tuple[_Regression, Fit]) -> float:
    return trial[1].evidence


def prefix_evidence(series: Series, rows: pws.Indices, fit: Fit, free: bool = False) -> pws.Array:
    """The Gaussian evidence of the first 0, 1, …, n of ``rows``, with the terms of a fit nearby.

    If the coefficients are ``free`` of charge, it is their likelihood at its highest.
    """
    terms = fit.terms[(fit.terms != FIRST_ROW) & (fit.terms != SECOND_ROW)]
    table, variances = series.table(rows, fit.units)[np.append(terms, -1)], np.ones(len(rows))
    if fit.background:
        table, variances = fit.background.whiten(table, series, rows)
    errors, doubt = innovations(table, _ridge(len(series.prices), fit.units, fit.variance)[terms])
    evidences = running_evidence(
        errors[0], variances if free else variances * doubt, series.floor, 1.0, series.noise
    )
    return evidences - series.prices[terms].sum()
