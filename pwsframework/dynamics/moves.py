"""Small changes to a system's structure, each a starting point for refinement."""

from collections.abc import Iterator

import attrs
import numpy as np

from ..contracts.data import Array
from ..contracts.parametric import Expansion
from .forms import projection
from .frame import Frame
from .lags import Lags
from .laws import Law
from .records import Records
from .study import Study
from .system import System

BUMPS = (5, 10, 18, 30, 48)  # for one direction, two, and so on


def directions(system: System, frame: Frame, output: int, X: Array) -> Array:
    """Where a nonlinearity is likely, (n, d): the ends of each signal's lags, their rates, the prediction."""
    trend = (
        frame.least_squares(X, system.step(X)[0][:, [output]], [output]).linear - frame.levels[:, [output]]
    )
    found = np.hstack([frame.likely, trend])
    spread = (X @ found).std(axis=0)
    varies = spread > 1e-9 * np.abs(X @ found).max(axis=0)
    return (found[:, varies] / spread[varies]).T


def _far_apart(points: Array, count: int) -> list[int]:
    """The most central point, and then each as far as can be from those before."""
    if not (points.size and count):
        return []
    chosen = [int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmin())]
    gaps = np.linalg.norm(points - points[chosen[0]], axis=1)
    while len(chosen) < count and gaps.max() > 0.05:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen


def resembling(form: Expansion, frame: Frame, X: Array, rates: Array, count: int) -> Expansion:
    """An affine part and up to ``count`` bumps, spread over X, that match ``form`` there."""
    X = X[:: 1 + len(X) // 2000]
    chosen = _far_apart((X - frame.origin) @ rates, count)
    shape = Expansion(
        frame.origin, form.intercept, form.linear, centers=X[chosen] - frame.origin, rates=rates
    )
    design, width = np.hstack([frame(X), shape.bumps(X)]), frame.axes.shape[1] + 1
    ridge = 1e-3 * np.sqrt(len(X)) * np.diag(np.r_[np.full(width, 1e-6), np.ones(len(chosen))])
    rest = form(X) - form.intercept - (X - form.origin) @ form.linear
    coef = np.linalg.lstsq(np.vstack([design, ridge]), np.vstack([rest, np.zeros((len(ridge), 1))]))[0]
    return attrs.evolve(
        shape,
        intercept=form.intercept + (frame.origin - form.origin) @ form.linear + coef[0],
        linear=form.linear + frame.axes @ coef[1:width],
        weights=coef[width:],
    )


def bends(law: Law, frame: Frame, X: Array, along: Array) -> Iterator[Law]:
    """Let the modes curve along one more direction."""
    modes = law.decide(X)
    if np.bincount(modes, minlength=len(law.modes)).min() == 0:
        return
    for direction in along:
        forms = []
        for mode, form in enumerate(law.modes):
            own, rates = X[modes == mode], np.column_stack([projection(form), 0.7 * direction])
            spectrum = np.linalg.svd((X[:: 1 + len(X) // 500] - frame.origin) @ rates, compute_uv=False)
            if rates.shape[1] > min(len(BUMPS), len(rates)) or spectrum[-1] < 0.02 * spectrum[0]:
                forms.append(form)
            else:
                forms.append(
                    resembling(form, frame, own, rates, min(BUMPS[rates.shape[1] - 1], len(own) // 20))
                )
        if any(new is not old for new, old in zip(forms, law.modes, strict=True)):
            yield Law(law.gate, tuple(forms))


def relagged(system: System, lags: Lags, study: Study) -> System:
    """The system on other lags. One that is gone is replaced by its regression on the others."""
    both = max(system.lags, lags, key=lambda each: each.span)
    windows, frame = study.windows(both, 256, rows=4096), study.frame(lags)
    old, new = (each.regressors(windows.signals, windows.rows) for each in (system.lags, lags))
    same = (lags.channels[:, None] == system.lags.channels) & (lags.shifts[:, None] == system.lags.shifts)
    fit, kept = frame.least_squares(new, old, system.lags.channels), same.any(axis=0)
    matrix, image = np.where(kept, same, fit.linear), np.where(kept, frame.origin @ same, fit.intercept)
    laws = tuple(law.composed(frame.origin, matrix, image) for law in system.laws)
    return attrs.evolve(system, lags=lags, laws=laws)


def saturations(records: Records) -> list[Array]:
    """The limits (outputs, 2) worth trying: an output's lowest or highest level if it rests there, or ∓∞.

    A rest may be a mere steady state, but not one during which the input keeps changing.
    """
    none = np.tile([-np.inf, np.inf], (records.n_outputs, 1))
    sure, possible = none.copy(), none.copy()
    for output, y in enumerate(records.outputs.T):
        levels, counts = np.unique(y[~np.isnan(y)], return_counts=True)
        for end, inner in ((0, 1), (-1, -2)) if len(levels) > 1 else ():
            if counts[end] >= max(4, len(y) // 200, counts[inner]):
                possible[output, end] = levels[end]
                if len(np.unique(records.inputs[y == levels[end]], axis=0)) > 0.5 * counts[end]:
                    sure[output, end] = levels[end]
    return [sure] if np.array_equal(sure, possible) else [sure, possible]
