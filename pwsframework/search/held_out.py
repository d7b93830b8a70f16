"""The second score: a dynamic model's error on stretches of the record that it was not fitted to."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, Self

import attrs
import numpy as np
import scipy  # it imports `signal`, which is slow, on first use

from ..contracts.arrays import Array, Indices
from ..contracts.errors import DivergenceError
from ..contracts.functions import Loss
from ..contracts.scaling import Scaling
from ..model.density import Density
from ..model.forecasts import free_run
from ..model.machine import Machine
from ..model.noise import AnyMachine, with_noise
from ..model.simulator import Output, Simulator
from ..model.smoother import Smoother
from ..signals.lags import Lags
from ..signals.records import Records
from ..signals.windows import Windows, after, clean_runs, cut, expanded, runs, thinned

FOLDS = 4
LONGEST = 4096  # horizon
UNFORCED = 24  # horizon without an input, where the far future is mere noise
WARM_UP = 50
FEWEST = 60  # samples, of which a fifth can be spared for a test
FORECAST = 64  # steps, over which a noise model is judged
ROWS = 12_000  # the search sees at most about this many; the final fit sees all
STRAYING = 0.25  # the weight of a run's log error under feedback, beside that of a step
EXACT = 1e-8  # an error below this share of the output's deviation is mere rounding


@attrs.frozen(eq=False)
class HeldOutErrors(Generic[AnyMachine]):
    """Arrays (2, folds, outputs), for the simulation and for one step ahead.

    ``squares`` are the mean squared errors, and ``sizes`` their counterparts under the user's loss, as shares
    of each output's variance. Where a simulation would mislead, its ``sizes`` lean on those of one step.
    """

    squares: Array
    sizes: Array
    refits: list[AnyMachine]  # without each fold

    @property
    def rmse(self) -> Array:
        """(2, outputs)."""
        return np.sqrt(self.squares.mean(axis=1))


@attrs.frozen(eq=False)
class HeldOut:
    """A training record, cut into ``folds`` that are held out in turn.

    Attributes
    ----------
    clean : (runs, 2)
        The start and stop of each run without a gap.
    horizon, warm_up : int
        A held-out stretch is simulated for this many steps, from a state estimated on so many samples before
        it. Those bound the lags too.
    scaling : Scaling
        Of the outputs.
    feedback : bool
        Whether the inputs carry the outputs' noise. A fit to the simulation error is then biased, and so is
        one that reads an input of the same instant. Models are judged mostly one step ahead.

    Examples
    --------
    >>> series, lags = pws.datasets.switching_series(), pws.Lags((1,), (1,), (1,))
    >>> held_out = pws.HeldOut.of(pws.Records.of(series.y, series.u), lags, pws.stage("loss", "squared"))
    >>> held_out.horizon, [each.shape for each in held_out.regression(lags, fold=0)]
    (188, [(611, 2), (611, 1)])
    """

    records: Records
    clean: Indices
    warm_up: int
    horizon: int
    folds: list[Indices]
    scaling: Scaling
    density: Density
    feedback: bool = False

    @classmethod
    def of(cls, records: Records, least: Lags, loss: Loss, dead_time: int = 0) -> Self:
        """``least`` are the shortest lags that will be tried. An input may act after a ``dead_time``."""
        clean = clean_runs(records)
        lengths = np.diff(clean).ravel()
        typical = int(np.median(np.repeat(lengths, lengths))) if len(clean) else 0
        warm_up = max(least.span, min(WARM_UP, typical // 10), min(4, typical // 4))
        warm_up = max(warm_up, (dead_time + 6) * (dead_time > warm_up // 2))
        return cls._cut(records, warm_up, Density(loss))

    @classmethod
    def _cut(cls, records: Records, warm_up: int, density: Density) -> Self:
        scored = after(clean := clean_runs(records), warm_up)
        if (count := np.diff(scored).sum()) < 3 * FOLDS:
            raise ValueError(
                f"the record is too short: {count} samples have {warm_up} before them without a gap, "
                f"and {3 * FOLDS} are needed"
            )
        folds = [runs(part) for part in np.array_split(expanded(scored), FOLDS)]
        horizon = min(LONGEST if records.n_inputs else UNFORCED, max(np.diff(f).max() for f in folds))
        scaling = Scaling.standard(records.outputs[expanded(clean)])
        return cls(records, clean, warm_up, int(horizon), folds, scaling, density)

    def lengthened(self, warm_up: int, horizon: int) -> Self:
        """With at least this warm-up and this horizon, as far as the folds allow."""
        other = self._cut(self.records, warm_up, self.density) if warm_up > self.warm_up else self
        longest = min(horizon, LONGEST, max(np.diff(fold).max() for fold in other.folds))
        return attrs.evolve(
            other, horizon=max(min(self.horizon, other.horizon), int(longest)), feedback=self.feedback
        )

    def reserving(self) -> tuple[Self, Indices]:
        """Without a fifth of the record, and the spans of that fifth; none if the record is too short.

        It is the fifth that is neither the calmest nor the wildest, but the middle one.
        """
        rows, signals = expanded(np.vstack(self.folds)), self.records.signals.copy()
        if len(rows) < FEWEST + 2 * self.warm_up:
            return self, self.clean[:0]
        parts, scaling = np.array_split(rows, FOLDS + 1), Scaling.standard(signals[rows])
        kept = parts[np.argsort([np.mean(scaling(signals[part]) ** 2) for part in parts])[FOLDS // 2]]
        signals[kept, : self.records.n_outputs] = np.nan
        rest = self._cut(attrs.evolve(self.records, signals=signals), self.warm_up, self.density)
        return attrs.evolve(rest, feedback=self.feedback), runs(kept)

    @property
    def size(self) -> int:
        """The samples without a gap."""
        return int(np.diff(self.clean).sum())

    @property
    def share_seen(self) -> float:
        """The share of them that the search sees."""
        return min(ROWS / self.size, 1)

    def spans(self, lead: int, length: int, fold: int | None = None, rows: int = ROWS) -> Indices:
        """Evenly spread (start, stop) to fit to, outside a ``fold``, each with ``lead`` samples before it."""
        spans = after(self.clean, lead)
        if fold is not None:
            start, stop = self.folds[fold][0, 0], self.folds[fold][-1, 1]
            spans = after(np.vstack([spans.clip(max=start), spans.clip(min=stop)]), 0)
        return thinned(cut(spans, length), rows)

    def windows(self, lead: int, length: int, fold: int | None = None, rows: int = ROWS) -> Windows:
        """Those ``spans``, copied."""
        return Windows.of(self.records.signals, self.spans(lead, length, fold, rows), lead)

    def regression(self, lags: Lags, fold: int | None = None, rows: int = ROWS) -> tuple[Array, Array]:
        """The regressors (n, d) and the outputs (n, outputs) to fit to."""
        chosen = expanded(self.spans(lags.span, 64, fold, rows))
        return lags.regressors(self.records.signals, chosen), self.records.outputs[chosen]

    @property
    def bounds(self) -> Array:
        """The levels (outputs, 2) beyond which a simulation has diverged: a million deviations away."""
        return self.scaling.undo(np.c_[[-1e6, 1e6]]).T

    def simulator(self, lags: Lags, outputs: tuple[Output, ...]) -> Simulator[Output]:
        """With no saturation."""
        limits = np.tile([-np.inf, np.inf], (len(outputs), 1))
        return Simulator(lags, outputs, limits, self.bounds, self.records.dictates_modes)

    def smoother(self, simulator: Simulator) -> Smoother:
        """The likeliest split of a model's errors into process and measurement noise."""
        windows = self.windows(simulator.span, 256, rows=2048)
        return Smoother.estimate(simulator, windows, 1e-12 * self.scaling.scale)

    def with_noise(self, machine: AnyMachine, rows: int = 2048) -> AnyMachine:
        """With the gain and colour that forecast best. Under feedback only one step can be trusted."""
        spans = self.spans(self.warm_up, 512, rows=rows) - np.array([self.warm_up - machine.span, 0])
        steps = 1 if self.feedback else min(FORECAST, self.horizon)
        windows, floor = Windows.of(self.records.signals, spans, machine.span), EXACT * self.scaling.scale
        return with_noise(machine, windows, self.warm_up, steps, floor)

    def errors(self, machine: AnyMachine, refit: Callable[[int], AnyMachine]) -> HeldOutErrors[AnyMachine]:
        """On each fold, those of the model that ``refit(fold)`` makes without it."""
        refits: list[Any] = [refit(fold) for fold in range(FOLDS)]
        if isinstance(machine, Simulator) and not self.feedback:  # its lags serve as they are, which is quick
            smoother = self.smoother(machine)
            refits = [attrs.evolve(each, smoother=smoother) for each in refits]
        else:
            refits = list(map(self.with_noise, refits))
        scores = [self.scores(each, self.tested(fold)) for each, fold in zip(refits, self.folds, strict=True)]
        squares, sizes = np.stack(scores, axis=2)
        return HeldOutErrors(squares, np.array([self.judging(sizes), sizes[1]]), refits)

    def judging(self, sizes: Array) -> Array:
        """The size by which to judge a run, from ``sizes`` (2, …, outputs) of the run and of a step."""
        if not self.density.is_symmetric:  # a quantile, fed back, is none of the simulation
            return sizes[1]
        if self.feedback:  # a run is biased, yet of two sharp predictors the one that strays is the worse
            return sizes[1] ** (1 - STRAYING) * np.minimum(sizes[0], 1) ** STRAYING
        return sizes[0]

    def tested(self, spans: Indices) -> Indices:
        """The pieces of some spans to simulate. Without an input the start counts much, so they overlap."""
        offsets = [0] if self.records.n_inputs else range(0, self.horizon // 2 + 1, 3)
        return thinned(cut(np.vstack([after(spans, offset) for offset in offsets]), self.horizon), ROWS // 2)

    def run_errors(self, machine: Machine, spans: Indices) -> Array:
        """The errors (rows, outputs) of a free run over each span. Raises ``DivergenceError``."""
        return self.records.outputs[expanded(spans)] - free_run(
            machine, self.records.signals, spans, self.warm_up
        )

    @np.errstate(all="ignore")
    def scores(self, machine: Machine, spans: Indices) -> Array:
        """A model's ``squares`` and ``sizes`` on these spans, in simulation and one step ahead: (2, 2, p)."""
        windows = Windows.of(self.records.signals, spans, self.warm_up)
        innovations = np.nan_to_num(machine.filtered(attrs.evolve(windows, lead=machine.span))[1])
        pairs = zip(machine.colour, innovations.T, strict=True)
        errors = {
            1: np.array(
                [scipy.signal.lfilter(np.r_[1, -colour], 1, each)[windows.rows] for colour, each in pairs]
            )
        }
        with suppress(DivergenceError):
            errors[0] = self.run_errors(machine, spans).T
        scores = np.full((2, 2, len(errors[1])), np.inf)
        for kind, values in errors.items():
            scores[:, kind] = np.mean(values**2, 1), list(map(self.density.size, values))
        scores += (EXACT * self.scaling.scale) ** 2
        scores[1] /= self.scaling.scale**2
        return scores
