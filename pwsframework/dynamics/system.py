"""A law for each output, closed in a loop through the lags."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ..contracts.data import Array, Indices
from . import loops
from .lags import Lags
from .laws import Law, StageLaw, by_mode
from .windows import Windows


class DivergenceError(RuntimeError):
    """A simulation ran away, at sample ``step``."""

    def __init__(self, step: int) -> None:
        super().__init__(step)
        self.step = step

    def __str__(self) -> str:
        return f"the simulation diverged at step {self.step}: the model is unstable for this input and start"


@attrs.frozen(eq=False, slots=False)
class System:
    """Outputs saturate at ``limits`` (outputs, 2), and have diverged beyond ``bounds`` (outputs, 2)."""

    lags: Lags
    laws: tuple[Any, ...]  # each a Law or a StageLaw
    limits: Array
    bounds: Array

    @property
    def is_parametric(self) -> bool:
        return all(isinstance(law, Law) for law in self.laws)

    @property
    def n_modes(self) -> list[int]:
        return [len(law.modes) for law in self.laws]

    def with_law(self, output: int, law: Law | StageLaw) -> "System":
        return attrs.evolve(self, laws=(*self.laws[:output], law, *self.laws[output + 1 :]))

    def step(self, X: Array) -> tuple[Array, Indices]:
        """The next outputs and their modes, each (len(X), outputs)."""
        modes = [law.decide(X) for law in self.laws]
        values = [by_mode(law.value, X, mode) for law, mode in zip(self.laws, modes, strict=True)]
        return np.column_stack(values).clip(*self.limits.T), np.column_stack(modes)

    def slopes(self, X: Array, values: Array, modes: Indices) -> Array:
        """The derivatives of ``step``, given its result, within its modes, (len(X), outputs, d)."""
        slopes = [by_mode(law.slope, X, modes[:, o], X.shape[1:]) for o, law in enumerate(self.laws)]
        return np.stack(slopes, axis=1) * self.unsaturated(values)[:, :, None]

    def unsaturated(self, values: Array) -> NDArray[np.bool_]:
        return (self.limits[:, 0] < values) & (values < self.limits[:, 1])

    def run(self, signals: Array, windows: Windows, noise: Array | None = None) -> Indices:
        """Simulate in place in ``signals``, which is laid out as ``windows``. Returns the modes.

        ``noise`` (len(signals), outputs) is added to each step and fed back.
        """
        modes = np.full((len(signals), len(self.laws)), -1, dtype=np.intp)
        noise = np.empty((0, len(self.laws))) if noise is None else noise
        if not self.is_parametric:
            self._run_stages(signals, modes, windows, noise)
        elif (row := loops.simulate(signals, modes, windows.rows, noise, *self._packed)) >= 0:
            raise DivergenceError(windows.sample_number(row))
        return modes

    @cached_property
    def _packed(self) -> tuple[Any, ...]:
        forms = [form for law in self.laws for form in (law.gate.scores, *law.modes)]
        gates = np.cumsum([0] + [1 + len(law.modes) for law in self.laws[:-1]])
        owners = np.zeros((len(self.laws), max(len(law.gate.owners) for law in self.laws)), np.intp)
        for row, law in zip(owners, self.laws, strict=True):
            row[: len(law.gate.owners)] = law.gate.owners
        levels = np.hstack([self.limits, self.bounds])
        return self.lags.channels, self.lags.shifts, *loops.pack(forms), gates, owners, levels

    def _run_stages(self, signals: Array, modes: Indices, windows: Windows, noise: Array) -> None:
        """Step all windows together, so that a stage is called once for each step."""
        starts, stops = windows.spans.T
        for step in range((stops - starts).max()):
            rows = starts[starts + step < stops] + step
            values, modes[rows] = self.step(self.lags.regressors(signals, rows))
            if len(noise):
                values = (values + noise[rows]).clip(*self.limits.T)
            sane = ((self.bounds[:, 0] <= values) & (values <= self.bounds[:, 1])).all(axis=1)
            if not sane.all():
                raise DivergenceError(windows.sample_number(rows[sane.argmin()]))
            signals[rows, : len(self.laws)] = values
