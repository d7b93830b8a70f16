"""A training record, cut into stretches that are held out in turn, and the means to fit and score on them."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import attrs
import numpy as np

from ..contracts.data import Array, Indices
from ..metrics.signals import rmse
from ..numerics import Scaling, parallel_map
from .forecasts import free_run, started
from .frame import Frame
from .lags import Lags
from .laws import Law
from .noise import Noise
from .objective import Objective
from .prior import Prior
from .records import Records
from .refine import Refinement
from .system import DivergenceError, System
from .windows import Windows, after, clean_runs, cut, expanded, runs, thinned

FOLDS = 4
SEARCH_ROWS = 12_000  # the search sees at most about this many rows; the final fit sees all
LONGEST = 4096  # horizon
UNFORCED = 24  # horizon without an input, where the far future is mere noise
WARM_UP = 50
EXACT = 1e-8  # an error below this share of the output's deviation is mere rounding


@attrs.frozen(eq=False)
class Score:
    """Held-out mean squared errors, (folds, outputs): of the simulation, and one step ahead."""

    simulation: Array
    one_step: Array
    systems: list[System]  # as fitted without each fold

    @property
    def rmse(self) -> Array:
        return np.sqrt(self.simulation.mean(axis=0))

    @property
    def one_step_rmse(self) -> Array:
        return np.sqrt(self.one_step.mean(axis=0))


@attrs.define(eq=False)
class Study:
    """``clean`` holds the (start, stop) of the runs without a gap. A held-out stretch is simulated for
    ``horizon`` steps, from a state estimated on the ``warm_up`` samples before it, which bound the lags too.
    """

    records: Records
    clean: Indices
    warm_up: int
    horizon: int
    folds: list[Indices]
    scaling: Scaling
    integrating: tuple[int, ...] = ()
    free_gate: bool = True
    n_jobs: int | None = None
    _frames: dict[Lags, Frame] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, records: Records, least: Lags, **settings: Any) -> Self:
        """``least`` are the shortest lags that will be tried."""
        clean = clean_runs(records)
        lengths = np.diff(clean).ravel()
        typical = int(np.median(np.repeat(lengths, lengths))) if len(clean) else 0
        warm_up = max(least.span, min(WARM_UP, typical // 10), min(4, typical // 4))
        scored = after(clean, warm_up)
        if (count := np.diff(scored).sum()) < 3 * FOLDS:
            raise ValueError(
                f"the record is too short: {count} samples have {warm_up} before them without a gap, "
                f"and {3 * FOLDS} are needed"
            )
        folds = [runs(part) for part in np.array_split(expanded(scored), FOLDS)]
        horizon = min(LONGEST if records.n_inputs else UNFORCED, max(np.diff(f).max() for f in folds))
        return cls(
            records,
            clean,
            warm_up,
            int(horizon),
            folds,
            Scaling.standard(records.outputs[expanded(clean)]),
            **settings,
        )

    @property
    def size(self) -> int:
        return int(np.diff(self.clean).sum())

    @property
    def capacity(self) -> int:
        """The most parameters that a law may grow to."""
        return min(160, self.size // 6)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return parallel_map(function, items, self.n_jobs)

    def spans(self, lags: Lags, fold: int | None = None) -> Indices:
        """The runs of rows to fit to, without a held-out ``fold``."""
        spans = after(self.clean, lags.span)
        if fold is None:
            return spans
        start, stop = self.folds[fold][0, 0], self.folds[fold][-1, 1]
        return after(np.vstack([spans.clip(max=start), spans.clip(min=stop)]), 0)

    def windows(self, lags: Lags, horizon: int, fold: int | None = None, rows: int = SEARCH_ROWS) -> Windows:
        return Windows.of(
            self.records.signals, thinned(cut(self.spans(lags, fold), horizon), rows), lags.span
        )

    def regression(self, lags: Lags, fold: int | None = None, size: int = SEARCH_ROWS) -> tuple[Array, Array]:
        rows = expanded(thinned(cut(self.spans(lags, fold), 64), size))
        return lags.regressors(self.records.signals, rows), self.records.outputs[rows]

    def frame(self, lags: Lags) -> Frame:
        if lags not in self._frames:
            self._frames[lags] = Frame.of(lags, *self.regression(lags), self.integrating)
        return self._frames[lags]

    def system(self, lags: Lags, laws: tuple) -> System:
        limits = np.tile([-np.inf, np.inf], (len(laws), 1))
        return System(lags, laws, limits, self.scaling.undo(np.array([[-1e6], [1e6]])).T)

    def linear(self, lags: Lags, fold: int | None = None, size: int = SEARCH_ROWS) -> System:
        """Linear ARX by least squares."""
        X, Y = self.regression(lags, fold, size)
        frame = self.frame(lags)
        return self.system(
            lags, tuple(Law.single(frame.least_squares(X, Y[:, [o]], [o])) for o in range(Y.shape[1]))
        )

    def refinement(
        self, system: System, windows: Windows, noise: Noise | None = None, prior: Prior | None = None
    ) -> Refinement:
        """The initial states are estimated under ``noise``; without it, they are fitted too."""
        start: Array | None = windows.signals  # as measured, where process noise alone drives the record
        if self.records.n_inputs:
            start = None if noise is None else noise.with_states(system, windows)
        return Refinement(Objective(system, self.frame(system.lags), windows, start, self.free_gate), prior)

    def noise(self, system: System) -> Noise:
        return Noise.estimate(system, self.windows(system.lags, 256, rows=2048), 1e-12 * self.scaling.scale)

    def score(self, system: System, refit: Callable[[int], System]) -> Score:
        """Score, on each fold, the system that ``refit`` makes without it."""
        noise, systems = self.noise(system), [refit(fold) for fold in range(FOLDS)]
        errors = np.array([self.errors(each, noise, fold) for fold, each in enumerate(systems)])
        errors += (EXACT * self.scaling.scale) ** 2
        return Score(errors[:, 0], errors[:, 1], systems)

    def errors(self, system: System, noise: Noise, fold: int) -> Array:
        """Mean squared errors on a fold: of the simulation, and one step ahead."""
        signals, spans = self.records.signals, self.held_out(fold)
        measured = self.records.outputs[expanded(spans)]
        predicted, _ = system.step(system.lags.regressors(signals, expanded(spans)))
        try:
            simulated = free_run(system, noise, signals, spans, self.warm_up)
        except DivergenceError:
            simulated = np.full_like(measured, np.inf)
        return np.mean((np.array([simulated, predicted]) - measured) ** 2, axis=1)

    def held_out(self, fold: int) -> Indices:
        """The spans to simulate. Without an input much depends on the start, so they overlap."""
        offsets = [0] if self.records.n_inputs else range(0, self.horizon // 2 + 1, 3)
        spans = np.vstack([after(self.folds[fold], offset) for offset in offsets])
        return thinned(cut(spans, self.horizon), SEARCH_ROWS // 2)

    def disturbance(self, system: System, score: Score) -> Array:
        """The process noise under which sampled trajectories spread as widely as the held-out errors did."""
        noise = self.noise(system)
        spans = np.vstack([self.held_out(fold) for fold in range(FOLDS)])
        windows, p = started(system, noise, self.records.signals, spans, self.warm_up), len(system.laws)
        wanted = np.sqrt((score.rmse**2 - noise.measurement**2).clip(0))
        shocks, process = np.random.default_rng(0).normal(size=(len(windows.signals), p)), noise.process
        calm, shaken = windows.signals.copy(), windows.signals.copy()
        try:
            system.run(calm, windows)
            for _ in range(3 * np.isfinite(wanted).all()):
                system.run(shaken, windows, shocks * process)
                spread = rmse(calm[windows.rows, :p], shaken[windows.rows, :p])
                process = process * np.divide(wanted, spread, out=np.ones(p), where=spread > 0)
        except DivergenceError:
            process = noise.process
        return process
