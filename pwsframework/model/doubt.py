"""How far a free run may be off: by noise, by the model's parameters, and beyond its training range."""

from contextlib import suppress
from typing import Self

import attrs
import numpy as np

from ..contracts.arrays import Array, Data, Indices
from ..contracts.errors import DivergenceError
from ..metrics.signals import rmse
from ..signals.records import Records
from ..signals.windows import Windows
from .forecasts import draws, outputs_of, shocks, start, started
from .machine import Machine

UNTESTED = 0.6  # of the response to an excursion: a 90% band then reaches from none of it to twice as much
REPEATS = 8  # noisy runs, by which a rare change of mode is met
NAMED = 0.1  # of a signal's range: a smaller excursion is usual for another record
NOISE_AT_LEAST = 0.6  # of the reported error, however much the doubt about the parameters explains


@attrs.frozen(eq=False)
class Doubt:
    """``refits`` were each fitted without a part of the record, and ``ranges`` (signals, 2) are its extremes.

    ``disturbance`` is the size of the shocks that drive the noise model, and ``measurement`` that of white
    noise beside them. Both are (outputs,).
    """

    refits: tuple[Machine, ...]
    ranges: Array
    disturbance: Array
    measurement: Array

    @classmethod
    def matching(
        cls,
        errors: Array,
        machine: Machine,
        refits: tuple[Machine, ...],
        measurement: Array,
        records: Records,
        spans: Indices,
        warm_up: int,
    ) -> Self:
        """Under which runs over these spans spread by the ``errors`` (2, outputs) of a run and of a step."""
        signals, size = records.signals[:, : len(records.names)], errors[1]
        with suppress(DivergenceError):
            windows = started(machine, records.signals, spans, warm_up)
            calm = outputs_of(machine, windows)
            runs = [_tried(each, started(each, records.signals, spans, warm_up)) for each in refits]
            known = np.mean(_deviations(runs, calm) ** 2, axis=1).sum(axis=0)
            total = np.maximum(errors[0] ** 2 - known, (NOISE_AT_LEAST * errors[0]) ** 2)
            wanted = np.sqrt((total - measurement**2).clip(0))
            noise = shocks(machine, np.random.default_rng(0), 1, len(windows.signals))
            for _ in range(3 * np.isfinite(wanted).all()):
                spread = rmse(calm, outputs_of(machine, windows, noise * size))
                size = size * np.divide(wanted, spread, out=np.ones(len(size)), where=spread > 0)
        return cls(refits, np.c_[np.nanmin(signals, axis=0), np.nanmax(signals, axis=0)], size, measurement)

    def draws(
        self,
        machine: Machine,
        linear: Machine,
        y0: Array,
        u: Array,
        rest: Array,
        count: int,
        seed: int | None,
    ) -> Array:
        """Trajectories (count, samples, outputs) after ``y0``. The arguments are those of ``start``."""
        rng = np.random.default_rng(seed)
        calm = outputs_of(machine, window := start(machine, y0, u, rest))
        runs = [_tried(each, start(each, y0, u, rest)) for each in self.refits]
        # Each end of the range has its own doubt, as in a sum their effects would cancel.
        beyond = [self._beyond(end, calm, (machine, linear), y0, u, rest) for end in (0, 1)]
        directions = np.concatenate([_deviations(runs, calm), UNTESTED * np.array(beyond)])
        drawn = draws(machine, window, count, self.disturbance, rng)
        drawn += np.tensordot(rng.normal(size=(count, len(directions))), directions, 1)
        return (drawn + rng.normal(size=drawn.shape) * self.measurement).clip(*machine.limits.T)

    def _beyond(
        self, end: int, calm: Array, machines: tuple[Machine, Machine], y0: Array, u: Array, rest: Array
    ) -> Array:
        """The size of what a run owes to signals below their ranges, or for ``end=1`` above them."""
        p, held, within = len(rest), np.minimum if end else np.maximum, u.copy()
        inputs, size = len(self.ranges) - p, np.abs(calm - held(calm, self.ranges[:p, end]))
        within[:, :inputs] = held(u[:, :inputs], self.ranges[p:, end])
        if np.array_equal(within, u, equal_nan=True):
            return size
        # A model that flattens out shows no response to an excursion, so the linear model's counts too.
        for each, columns in zip(machines, (None, inputs), strict=True):
            far, near = (_tried(each, start(each, y0, given[:, :columns], rest)) for given in (u, within))
            size = size if far is None or near is None else np.maximum(size, np.abs(far - near))
        return size

    def excursions(self, signals: Array, names: tuple[str, ...]) -> list[Data]:
        """Each of the signals (T, channels) that goes well beyond its training range."""
        found = []
        for name, values, (low, high) in zip(names, signals.T, self.ranges.tolist(), strict=False):
            margin = NAMED * (high - low) + 1e-9 * abs(high)
            if (outside := (values < low - margin) | (values > high + margin)).any():
                excess = np.nan_to_num(np.abs(values - values.clip(low, high)))
                furthest = float(values[excess.argmax()])
                found.append(
                    {
                        "signal": name,
                        "first": int(outside.argmax()),
                        "furthest": furthest,
                        "range": [low, high],
                    }
                )
        return found


def spread_by_noise(machine: Machine, windows: Windows, size: Array) -> Array:
    """The RMS (outputs,) by which shocks of this size move the runs over some windows; 0 if they diverge."""
    noises = shocks(machine, np.random.default_rng(0), REPEATS, len(windows.signals)) * size
    with suppress(DivergenceError):
        calm = outputs_of(machine, windows)
        errors = [outputs_of(machine, windows, noise) - calm for noise in np.split(noises, REPEATS)]
        return np.sqrt(np.mean(np.square(errors), axis=(0, 1)))
    return 0 * size


def _tried(machine: Machine, windows: Windows) -> Array | None:
    with suppress(DivergenceError):
        return outputs_of(machine, windows)
    return None


def _deviations(runs: list[Array | None], calm: Array) -> Array:
    """The jackknife's: their squares sum to the variance. A divergence counts as the run's span."""
    if not runs:
        return np.zeros((0, *calm.shape))
    span = np.ptp(calm, axis=0) if len(calm) else 0
    changes = np.array(
        [np.broadcast_to(span, calm.shape) if run is None else (run - calm).clip(-span, span) for run in runs]
    )
    return (changes - changes.mean(axis=0)) * np.sqrt(1 - 1 / len(runs))


def excursion_text(excursion: Data) -> str:
    low, high = excursion["range"]
    return (
        f"{excursion['signal']} leaves its training range of {low:.4g} to {high:.4g} at sample "
        f"{excursion['first']}, and reaches {excursion['furthest']:.4g}"
    )
