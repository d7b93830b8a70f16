"""The orders and delays to try."""

from collections.abc import Iterator
from typing import Any, Self

import attrs
import numpy as np

from .. import limits
from ..local.step_one import is_auto
from ..numerics import Scaling
from .lags import Lags, per_channel
from .records import Records
from .study import Study

LADDER = (1, 2, 3, 4, 6, 8, 12)
MAX_NY, MAX_NU, MAX_COLUMNS = 12, 32, 64  # for the search; the user may set more
MAX_SAMPLES = 5_000_000


@attrs.frozen
class Orders:
    """The ``least`` lags that agree with the user's settings, and the fields that are ``free`` to change."""

    least: Lags
    free: tuple[str, ...]

    @classmethod
    def of(cls, records: Records, **settings: Any) -> Self:
        free = tuple(name for name, value in settings.items() if is_auto(value))
        least = Lags.of(records, **settings | {name: int(name != "delay") for name in free})
        if not len(least):
            raise ValueError("ny and nu leave no regressor: one of them must be 1 or more")
        limits.require("the number of regressors", len(least), limits.MAX_COLUMNS, "lower ny or nu")
        limits.require("the number of samples", len(records), MAX_SAMPLES, "fit part of the record")
        limits.require("the delay", max(least.delay, default=0), len(records), "it outlasts the record")
        return cls(least, free)

    def nearest(self, **wishes: Any) -> Lags:
        """The lags that grant those wishes that concern free fields."""
        granted = {
            name: per_channel(wishes[name], len(getattr(self.least, name)), name) for name in self.free
        }
        return attrs.evolve(self.least, **granted)

    def fit(self, lags: Lags, study: Study) -> bool:
        """Whether the record can bear these lags."""
        return lags == self.least or (
            lags.span <= study.warm_up
            and 0 < len(lags) <= max(len(self.least) + 2, min(MAX_COLUMNS, study.size // 10))
        )

    def ladder(self, study: Study) -> list[Lags]:
        """Rising orders, each at the likely delays."""
        delays = [self._delays(study), 1, 0]
        found = [self.nearest(ny=n, nu=n, delay=delay) for n in LADDER for delay in delays]
        return [lags for lags in dict.fromkeys(found) if self.fit(lags, study)] or [self.least]

    def _delays(self, study: Study) -> tuple[int, ...]:
        """For each input in turn, the delay at which it best explains the next outputs."""
        delays = list(self.least.delay)
        longest = study.warm_up - max((2, *self.least.nu)) + 1
        if "delay" not in self.free or longest < 1:
            return tuple(delays)
        windows = study.windows(Lags((study.warm_up,), (), ()), 256, rows=4096)
        Y = study.scaling(windows.signals[windows.rows, : study.records.n_outputs])

        def error(channel: int, delay: int) -> float:
            trial = [*delays[:channel], delay, *delays[channel + 1 :]]
            X = self.nearest(ny=min(2, study.warm_up), nu=1, delay=trial).regressors(
                windows.signals, windows.rows
            )
            X = Scaling.standard(X)(X)
            errors = Y - X @ np.linalg.lstsq(X, Y)[0]
            return np.log(errors.var(axis=0) + 1e-20).sum() + delay / len(Y)

        for channel in [*range(len(delays))] * min(2, len(delays)):
            delays[channel] = int(np.argmin([error(channel, delay) for delay in range(longest + 1)]))
        return tuple(delays)

    def neighbours(self, lags: Lags, study: Study, longer: bool) -> list[Lags]:
        """The lags that differ a little from these, in one signal or in all."""
        found = dict.fromkeys(self._changes(lags, longer))
        return [
            other
            for other in found
            if other != lags
            and min(other.ny + other.nu + other.delay) >= 0
            and ("ny" not in self.free or max(other.ny) <= MAX_NY)
            and ("nu" not in self.free or max(other.nu, default=0) <= MAX_NU)
            and self.fit(other, study)
        ]

    def _changes(self, lags: Lags, longer: bool) -> Iterator[Lags]:
        def changed(channel: Any, **steps: Any) -> Lags:
            fields = {name: np.array(getattr(lags, name), dtype=int) for name in steps if name in self.free}
            for name, values in fields.items():
                values[channel] += steps[name]
            return attrs.evolve(lags, **{name: tuple(values.tolist()) for name, values in fields.items()})

        sign = 1 if longer else -1
        for output in range(len(lags.ny)):
            yield changed(output, ny=sign)
        for channel, order in enumerate(lags.nu):
            yield changed(channel, nu=sign)
            yield changed(channel, nu=sign, delay=-sign)
            if longer:
                yield changed(channel, nu=order + 1)
        if longer:
            yield changed(slice(None), ny=2, nu=2)
