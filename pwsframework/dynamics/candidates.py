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
from .windows import Windows, after, cut, thinned

SCREEN_ROWS = 3000
OVERDRIVE = 1.3
PART_PRICE = 0.05  # a mode, or a direction in which one curves, must cut the error by this share


@attrs.frozen(eq=False)
class Candidate:
    """A system fitted to the whole record, and how it fared.

    ``price`` is the charge for its size. ``stressed`` holds its outputs under larger inputs than the record's,
    and ``doubt`` is an error added for what it does there. ``prior`` is that of its refinement, if it had one.
    """

    system: System
    source: str
    score: Score
    price: float
    stressed: Array
    doubt: Array
    prior: Prior | None = None
    integrating: tuple[int, ...] = ()

    @property
    def cost(self) -> float:
        """The lowest wins: the log of the held-out error, plus the price."""
        simulation = np.log(np.hypot(self.score.rmse, self.doubt)).mean()
        return float(simulation + ONE_STEP * np.log(self.score.one_step_rmse).mean() + self.price)

    def as_child_of(self, parent: "Candidate") -> "Candidate":
        """Doubt a change that matters far more beyond the record than the parent's errors in it explain."""
        with np.errstate(invalid="ignore"):
            drift = np.sqrt(np.mean((self.stressed - parent.stressed) ** 2, axis=0))
            return attrs.evolve(
                self, doubt=np.fmax(np.fmax(self.doubt, parent.doubt), (drift - 3 * parent.score.rmse) / 5)
            )


def cheapest(candidates: list[Candidate]) -> Candidate:
    return min(candidates, key=lambda candidate: candidate.cost)


def judged(study: Study, system: System, refit: Callable[[int], System], source: str) -> Candidate:
    """``refit(fold)`` must fit the system again without that fold."""
    size = np.mean([min(law.n_parameters, 2 * study.capacity) for law in system.laws])
    price = (
        PART_PRICE * np.mean([law.n_parts for law in system.laws]) + 0.03 * np.log(size) + size / study.size
    )
    X, Y = study.regression(system.lags, size=8000)
    stressed, usual = _stressed(study, system), _stressed(study, study.linear(system.lags, size=8000))
    reach, *usual_reach = (np.abs(study.scaling(outputs)).max(axis=0) for outputs in (stressed, usual, Y))
    is_sane = (reach <= 3 * np.maximum(*usual_reach)).all()
    is_used = [len(np.unique(modes)) for modes in system.step(X)[1].T] == system.n_modes
    price = price if is_sane and is_used else np.inf
    return Candidate(system, source, study.score(system, refit), price, stressed, np.zeros(len(system.laws)))


def _stressed(study: Study, system: System) -> Array:
    """The outputs when the record's inputs are made larger, or infinity if they diverge."""
    spans = thinned(cut(after(study.clean, study.warm_up), max(study.horizon, 200)), 12_000)
    windows, p = Windows.of(study.records.signals, spans, study.warm_up), len(system.laws)
    signals = windows.signals
    signals[:, p:] += (OVERDRIVE - 1) * (signals[:, p:] - signals[:, p:].mean(axis=0))
    try:
        system.run(signals, windows)
    except DivergenceError:
        signals[:] = np.inf
    return signals[windows.rows, :p]


def linear(study: Study, lags: Lags) -> Candidate:
    return judged(study, study.linear(lags), partial(study.linear, lags), "linear")


def refined(study: Study, system: System, source: str) -> Candidate:
    """Refine on the full horizon, if that helps by way of a short one, which has fewer local minima."""
    full = study.windows(system.lags, study.horizon)
    fits = [study.refinement(system, full, study.noise(system))]
    if study.horizon >= 128:
        short = study.windows(system.lags, max(study.horizon // 8, 48), rows=4 * SCREEN_ROWS)
        nearer = study.refinement(system, short).advance(12).result
        fits.append(study.refinement(nearer, full, study.noise(nearer), fits[0].prior))
    fit = min((fit.advance(2) for fit in fits), key=lambda fit: fit.loss).advance(5)
    for steps in (8, 14):
        noise = study.noise(fit.result)
        fit = study.refinement(fit.result, full, noise, fit.learnt_prior()).advance(steps)

    def refit(fold: int) -> System:
        windows = study.windows(system.lags, study.horizon, fold)
        return study.refinement(fit.result, windows, noise, fit.prior).advance(6).result

    return attrs.evolve(
        judged(study, fit.result, refit, source), prior=fit.prior, integrating=study.integrating
    )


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
