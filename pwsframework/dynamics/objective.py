"""What refinement minimises: log(simulation error) + ONE_STEP · log(one-step error), which has no units.

Simulation errors are so correlated that they pin down few parameters; the one-step term holds the rest.
"""

from collections.abc import Iterator
from itertools import pairwise

import attrs
import numpy as np

from ..contracts.data import Array, Indices
from . import loops
from .frame import Frame
from .parameters import Parameters
from .system import DivergenceError, System
from .windows import Windows

ONE_STEP = 0.1
BLOCK = 2**14  # rows whose derivatives are held at once


@attrs.frozen(eq=False)
class Point:
    """Parameters and initial states, with what they simulate and what they predict one step ahead."""

    theta: Array
    states: Array  # (windows, n): corrections to the measured lags, in the frame's units
    system: System
    misfit: float
    signals: Array
    modes: Indices
    errors: Array
    step_modes: Indices
    step_values: Array
    step_errors: Array


class Objective:
    """The errors of a system on some windows, as its parameters change.

    The initial states are read from ``start``, laid out as the windows; if that is None, they are fitted.
    """

    def __init__(
        self, system: System, frame: Frame, windows: Windows, start: Array | None, free_gate: bool
    ) -> None:
        self.system, self.frame, self.windows = system, frame, windows
        self.parts = [
            Parameters(law, frame, unit, free_gate) for law, unit in zip(system.laws, frame.unit, strict=True)
        ]
        self.places = [slice(*pair) for pair in pairwise(np.cumsum([0] + [len(p.start) for p in self.parts]))]
        lags, self.outputs = system.lags, len(system.laws)
        self.start, n = (windows.signals, sum(lags.ny)) if start is None else (start, 0)
        self.channels, self.shifts = lags.channels[:n], lags.shifts[:n]
        self.X = lags.regressors(windows.signals, windows.rows)
        self.Y = windows.signals[windows.rows, : self.outputs]
        self.theta = np.concatenate([part.start for part in self.parts])

    def groups(self) -> Array:
        """Each output's ``Parameters.groups``, among all the parameters."""
        margins = [[(0, 0)] + [(own.start, len(self.theta) - own.stop)] * 2 for own in self.places]
        return np.concatenate([np.pad(part.groups(), m) for part, m in zip(self.parts, margins, strict=True)])

    def __call__(self, theta: Array, states: Array) -> Point | None:
        """None if the simulation diverges."""
        if not np.abs(theta).max() < 1e30:
            return None
        laws = tuple(part(theta[own]) for part, own in zip(self.parts, self.places, strict=True))
        system, signals = attrs.evolve(self.system, laws=laws), self.start.copy()
        signals[self.windows.spans[:, :1] - self.shifts, self.channels] += (
            states * self.frame.unit[self.channels]
        )
        try:
            modes = system.run(signals, self.windows)
        except DivergenceError:
            return None
        errors = self.windows.signals[:, : self.outputs] - signals[:, : self.outputs]
        values, step_modes = system.step(self.X)
        misfit = np.log(self._squares(errors)).sum() + ONE_STEP * np.log(self._squares(self.Y - values)).sum()
        return Point(
            theta, states, system, misfit, signals, modes, errors, step_modes, values, self.Y - values
        )

    def _squares(self, errors: Array) -> Array:
        return np.einsum("no,no->o", errors, errors) + len(self.Y) * (1e-6 * self.frame.unit) ** 2

    def normal_equations(self, point: Point, blur: float) -> tuple[Array, Array]:
        """[J e]ᵀ[J e] for the parameters; and for each window, its state's columns S times [S J e]."""
        n, size, edges = len(self.channels), len(point.theta) + 1, self.windows.edges
        gram, coupling = np.zeros((size, size)), np.empty((len(self.windows), n, n + size))
        firsts = np.flatnonzero(np.diff(edges[:-1] // BLOCK, prepend=-1))
        for first, last in pairwise([*firsts, len(self.windows)]):
            jacobian = self._jacobian(point, first, last, blur).reshape(-1, n + size)
            gram += (jacobian.T @ jacobian)[n:, n:]
            if n:
                own = np.split(jacobian, (edges[first + 1 : last] - edges[first]) * self.outputs)
                coupling[first:last] = [rows[:, :n].T @ rows for rows in own]
        weights = ONE_STEP / self._squares(point.step_errors)
        for start in range(0, len(self.X), BLOCK):
            rows = slice(start, start + BLOCK)
            errors, modes = point.step_errors[rows], point.step_modes[rows]
            for o, place, effects, _ in self._derivatives(
                point, self.X[rows], modes, point.step_values[rows], blur
            ):
                gram[place, place] += weights[o] * (effects.T @ effects)
                gram[place, -1] += weights[o] * (errors[:, o] @ effects)
        return gram, coupling

    def _jacobian(self, point: Point, first: int, last: int, blur: float) -> Array:
        """The weighted columns [S J e] over windows ``first`` to ``last``, (T, outputs, n + P + 1)."""
        lags, n = self.system.lags, len(self.channels)
        start, stop = self.windows.edges[[first, last]]
        rows = self.windows.rows[slice(*self.windows.rows.searchsorted([start, stop]))]
        jacobian = np.zeros((stop - start, self.outputs, n + len(point.theta) + 1))
        initial = self.windows.spans[first:last, :1] - start - self.shifts
        jacobian[initial, self.channels, np.arange(n)] = self.frame.unit[self.channels]
        feedback = np.empty((len(rows), self.outputs, sum(lags.ny)))
        X, values = lags.regressors(point.signals, rows), point.signals[rows, : self.outputs]
        for o, place, effects, slopes in self._derivatives(point, X, point.modes[rows], values, blur):
            jacobian[rows - start, o, n + place.start : n + place.stop] = effects
            feedback[:, o] = slopes[:, : sum(lags.ny)]
        loops.propagate(jacobian, feedback, rows - start, lags.channels, lags.shifts)
        jacobian[:, :, -1] = point.errors[start:stop]
        jacobian *= self._squares(point.errors)[:, None] ** -0.5
        return jacobian

    def _derivatives(
        self, point: Point, X: Array, modes: Indices, values: Array, blur: float
    ) -> Iterator[tuple[int, slice, Array, Array]]:
        """Each output, its parameters' place, and its derivatives by them and by X."""
        saturated = ~point.system.unsaturated(values)
        for o, law in enumerate(point.system.laws):
            effects, slopes = self.parts[o].derivatives(law, X, modes[:, o], blur)
            effects[saturated[:, o]] = slopes[saturated[:, o]] = 0
            yield o, self.places[o], effects, slopes
