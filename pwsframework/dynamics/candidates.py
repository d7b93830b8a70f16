"""Fitting a system to the simulation error, and judging it on held-out stretches."""

from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from ..contracts.data import Array
from .lags import Lags
from .objective import ONE_STEP
from .prior import Prior
from .refine import Refinement
from .study import Score, Study
from .system import DivergenceError, System
from .windows import Windows

SCREEN_ROWS = 3000
TIE = 0.05  # a stronger penalty is kept unless it adds more than this to the cost
OVERDRIVE = 1.3
PART_PRICE = 0.05


@attrs.frozen(eq=False)
class Candidate:
    """A system fitted to the whole record, and how it fared on the held-out stretches.

    ``price`` is the charge for its size, and ``doubt`` an error added for what it does on other inputs.
    ``prior`` and ``integrating`` are the terms of its refinement, if it had one.
    """

    system: System
    source: str
    score: Score
    price: float
    doubt: Array | float = 0.0
    prior: Prior | None = None
    integrating: tuple[int, ...] = ()

    @property
    def cost(self) -> float:
        """The lowest wins. Averaging the stretches' RMSE keeps one rare event from deciding alone."""
        simulation = np.hypot(np.sqrt(self.score.simulation).mean(axis=0), self.doubt)
        return float(np.mean(np.log(simulation) + ONE_STEP * np.log(self.score.one_step_rmse)) + self.price)


def cheapest(candidates: list[Candidate]) -> Candidate:
    return min(candidates, key=lambda candidate: candidate.cost)


def judged(
    study: Study, system: System, refit: Callable[[int], System], source: str, prior: Prior | None = None
) -> Candidate:
    """``refit(fold)`` must fit the system again without that fold."""
    price = (
        _price(study, system, study.size if prior is None else prior.size)
        if _is_sound(study, system)
        else np.inf
    )
    return Candidate(
        system, source, study.score(system, refit), price, prior=prior, integrating=study.integrating
    )


def _price(study: Study, system: System, independent: float) -> float:
    """A mode or a curve must gain more than chance does, with this many ``independent`` errors."""
    size = np.mean([min(law.n_parameters, 2 * study.capacity) for law in system.laws])
    parts = np.mean([law.n_parts for law in system.laws]) * max(PART_PRICE, 0.6 / independent**0.5)
    limits = 2 * PART_PRICE * np.isfinite(system.limits).any(axis=1).mean()
    return float(parts + limits + 0.03 * np.log(size) + size / study.size)


def _is_sound(study: Study, system: System) -> bool:
    """Whether every mode has samples, and the system stays sane when driven harder than in the record."""
    X, Y = study.regression(system.lags, size=8000)
    if [len(np.unique(modes)) for modes in system.step(X)[1].T] != system.n_modes:
        return False
    windows = study.windows(system.lags, max(study.horizon, 200), rows=8000)
    inputs = windows.signals[:, len(system.laws) :]
    inputs += (OVERDRIVE - 1) * (inputs - inputs.mean(axis=0))
    outputs = [run_on(system, windows), run_on(study.linear(system.lags, size=8000), windows), Y]
    reach, *usual = (np.abs(study.scaling(each)).max(axis=0) for each in outputs)
    return bool((reach <= 3 * np.maximum(*usual)).all())


def run_on(system: System, windows: Windows) -> Array:
    """The simulated outputs at the windows' rows, or infinity if they diverge."""
    signals = windows.signals.copy()
    try:
        system.run(signals, windows)
    except DivergenceError:
        signals[:] = np.inf
    return signals[windows.rows, : len(system.laws)]


def linear(study: Study, lags: Lags) -> Candidate:
    return judged(study, study.linear(lags), partial(study.linear, lags), "linear")


def full_fit(study: Study, system: System, prior: Prior | None = None) -> Refinement:
    return study.refinement(system, study.windows(system.lags, study.horizon), study.noise(system), prior)


def learnt(study: Study, fit: Refinement, steps: int) -> Refinement:
    """Go on with the initial states and the penalty that the fit so far suggests."""
    return full_fit(study, fit.result, fit.learnt_prior()).advance(steps)


def refined(study: Study, system: System, source: str) -> Candidate:
    """Refine on the full horizon, if that helps by way of a short one, which has fewer local minima."""
    fits = [full_fit(study, system)]
    if study.horizon >= 128:
        short = study.windows(system.lags, max(study.horizon // 8, 48), rows=4 * SCREEN_ROWS)
        fits.append(full_fit(study, study.refinement(system, short).advance(12).result, fits[0].prior))
    fit = learnt(study, min((fit.advance(2) for fit in fits), key=lambda fit: fit.loss).advance(5), 8)
    prior = fit.learnt_prior()
    best = settled(study, fit.result, prior, source)
    # Where few errors are independent the evidence is too bold, so stronger penalties get their chance.
    for _ in range(2 * prior.is_stretched):
        prior = prior.tightened()
        calmer = settled(study, best.system, prior, source)
        if not calmer.cost < best.cost + TIE:
            break
        best = calmer
    return best


def settled(study: Study, system: System, prior: Prior | None, source: str, steps: int = 14) -> Candidate:
    """Refine under a given prior, and judge the result."""
    noise = study.noise(system)

    def fitted(system: System, steps: int, fold: int | None) -> System:
        windows = study.windows(system.lags, study.horizon, fold)
        return study.refinement(system, windows, noise, prior).advance(steps).result

    system = fitted(system, steps, None)
    return judged(study, system, partial(fitted, system, 6), source, prior)


def screening(study: Study, system: System) -> Refinement:
    """A quick fit, on part of the record."""
    horizon = min(max(study.horizon // 8, 64), study.horizon, 384)
    return study.refinement(system, study.windows(system.lags, horizon, rows=SCREEN_ROWS))


def most_promising(study: Study, systems: list[System]) -> System:
    """The winner of a knock-out between quick fits."""
    fits = [screening(study, system) for system in systems]
    for steps, keep in ((2, 4), (4, 2), (8, 1)):
        fits = sorted((fit.advance(steps) for fit in fits), key=lambda fit: fit.loss)[:keep]
    return fits[0].result
