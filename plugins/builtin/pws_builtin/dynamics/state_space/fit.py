"""Levenberg-Marquardt on a state-space model's prediction error, which without a gain is its simulation's."""

from functools import cached_property
from itertools import pairwise
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from ..misfit import Whitener, effective_size, log_size, roots
from .draft import Draft
from .equations import START, Equations
from .sensitivities import Effects, effects_of, jacobian, terms_of

EXACT, ASTRAY = 1e-8, 1e6  # of a standardised output: an error that is rounding, and one that is divergence
PROBE, BENT = 0.1, 0.75  # the share of a step at which its path's curvature is read, and the most it may add
CONVERGED = 3e-4  # a fall in loss


@attrs.frozen(eq=False)
class Stretches:
    """Standardised windows. ``rows`` are the record's numbers, and ``inputs`` ends in a column of ones."""

    rows: pws.Indices
    inputs: pws.Array
    outputs: pws.Array
    edges: pws.Indices
    density: pws.Density
    feedback: bool = False

    def early(self, share: float) -> pws.Mask:
        """The rows in the first ``share`` of their window."""
        lengths = np.diff(self.edges)
        return np.arange(len(self.rows)) < np.repeat(self.edges[:-1] + share * lengths, lengths)

    def part(self, kept: pws.Mask) -> "Stretches":
        own = np.flatnonzero(kept)
        firsts = np.flatnonzero((np.diff(own, prepend=-2) > 1) | np.isin(own, self.edges))
        signals = self.rows[own], self.inputs[own], self.outputs[own]
        return Stretches(*signals, np.r_[firsts, len(own)], self.density, self.feedback)


@attrs.frozen(eq=False, slots=False)
class Point:
    """``offsets`` are the free parameters, in prior deviations from the prior mean.

    The ``errors`` are the ``innovations``, or under feedback what their ``whitener`` leaves of them.
    """

    offsets: pws.Array
    starts: pws.Array
    form: pws.StateSpace
    Z: pws.Array
    innovations: pws.Array
    whitener: Whitener | None
    errors: pws.Array
    misfit: float

    @cached_property
    def radius(self) -> float:
        """The largest pole of the predictor."""
        return self.radius_under(self.form.gain)

    def radius_under(self, gain: pws.Array) -> float:
        """The largest pole of the mean slopes, with another gain."""
        n, slopes = self.form.order, self.form.slopes(self.Z[:: 1 + len(self.Z) // 256])
        return float(np.abs(np.linalg.eigvals(slopes[:n, :n] - gain @ slopes[n:, :n])).max())


class Fit:
    """A minimisation that can be resumed. Its loss is infinite if the model diverges from the start.

    The errors count as ``size`` independent ones against the prior; by default, as many as they are worth.
    """

    def __init__(
        self, draft: Draft, data: Stretches, size: float | None = None, starts: pws.Array | None = None
    ) -> None:
        self._draft, self.data, self._theta, n = draft, data, draft.theta, draft.form.order
        self._means, self._deviations = draft.prior
        self._free, self._damping, self._stalls = np.flatnonzero(self._deviations), 1e-3, 0
        self._Z = np.hstack([np.zeros((len(data.inputs), n)), data.inputs])
        self._floors, self.size = np.full(data.outputs.shape[1], EXACT**2), size or len(data.inputs)
        offsets = (self._theta - self._means)[self._free] / self._deviations[self._free]
        self.point = self._at(offsets, np.zeros((len(data.edges) - 1, n)) if starts is None else starts)
        if size is None and self.loss < np.inf:
            self._settle_starts()
            self.size = effective_size(self.point.errors)

    @property
    def draft(self) -> Draft:
        """With the best parameters so far."""
        return attrs.evolve(self._draft, form=self.point.form)

    @property
    def loss(self) -> float:
        return self._loss(self.point)

    @property
    @np.errstate(all="ignore")
    def run_errors(self) -> pws.Array:
        """Those of a free run, whatever the gain."""
        values = self.point.form.track(self._Z, self.data.edges, self.point.starts).values
        return np.nan_to_num(self.data.outputs - values.clip(*self.point.form.limits.T), nan=ASTRAY).clip(
            -ASTRAY, ASTRAY
        )

    def with_gain(self, gain: pws.Array) -> "Fit":
        """A fit of the same model whose gain starts so. A gain of zero stays."""
        form = attrs.evolve(self.point.form, gain=gain)
        return self.of(attrs.evolve(self._draft, form=form, predicts=bool(gain.any())))

    def running(self, size: float, steps: int) -> "Fit":
        """Fitted to its free run, if it has a gain. Its errors then count as ``size``."""
        if not self.point.form.gain.any():
            return self
        fit = self.with_gain(0 * self.point.form.gain)
        fit.size = size
        return fit.advance(steps)

    def of(self, draft: Draft, size: float | None = None) -> "Fit":
        """A fit of a related model to the same data. Its further states, if any, start at zero."""
        extra = draft.form.order - self.point.form.order
        return Fit(draft, self.data, size, np.pad(self.point.starts, [(0, 0), (0, extra)]))

    def on(self, kept: pws.Mask) -> "Fit":
        """A fit to some of the rows, each window of which starts in the state that it has here."""
        part = self.data.part(kept)
        starts = self.point.Z[kept][part.edges[:-1], : self.point.form.order]
        return Fit(self.draft, part, self.size * kept.mean(), starts)

    @np.errstate(all="ignore")  # an unstable model overflows, and its steps fail
    def advance(self, steps: int) -> Self:
        for _ in range(steps):
            if self._stalls > 2 or (before := self.loss) == np.inf:
                break
            self._step()
            self._stalls = 3 if before == self.loss else (self._stalls + 1) * (before - self.loss < CONVERGED)
        return self

    @np.errstate(all="ignore")
    def promises(self, signals: pws.Array, deviations: pws.Array) -> pws.Array:
        """The fall in loss that each of the signals (T, M) promises, if it acted on the states and outputs.

        Its effects on them have the prior ``deviations`` (M, n + p).
        """
        point, (signal, row), old = self.point, np.nonzero(deviations), len(self._free)
        terms, own = (
            terms_of(point.form, point.Z, point.innovations),
            effects_of(point.form, self._deviations),
        )
        effects = Effects(
            np.hstack([own.directions, np.eye(deviations.shape[1])[:, row] * deviations[signal, row]]),
            np.r_[own.firsts, terms.shape[1] + signal],
            np.r_[own.seconds, np.full(len(row), self._Z.shape[1] - 1)],
        )
        equations, weights = self._linearised(np.hstack([terms, signals]), effects)
        if not any(map(equations.damp, (0.0, 1e-3, 1.0))):
            return np.zeros(len(deviations))
        errors, matrix = weights * point.errors.ravel(), equations.matrix
        pull = equations.pulls(errors, np.pad(point.offsets, (0, len(row))), point.starts)[0]
        shares = np.linalg.solve(matrix[:old, :old], matrix[:old, old:])
        matrix, pull = matrix[old:, old:] - matrix[old:, :old] @ shares, pull[old:] - pull[:old] @ shares
        blocks = [slice(*pair) for pair in pairwise(signal.searchsorted(np.arange(len(deviations) + 1)))]
        return np.array([pull[each] @ np.linalg.solve(matrix[each, each], pull[each]) for each in blocks])

    @np.errstate(all="ignore")
    def _at(self, offsets: pws.Array, starts: pws.Array) -> Point:
        theta, data = self._theta.copy(), self.data
        theta[self._free] = self._means[self._free] + offsets * self._deviations[self._free]
        form = self._draft.form_at(theta)
        path = form.track(self._Z, data.edges, starts, data.outputs)
        sane = np.abs(path.values).max() < ASTRAY and np.abs(path.after).max() < ASTRAY
        spans = np.c_[data.edges[:-1], data.edges[1:]] if sane and data.feedback else None
        whitener = None if spans is None else Whitener.of(path.errors, spans)
        errors = whitener.whitened if whitener else path.errors
        misfit = log_size(data.density, errors, self._floors) if sane else np.inf
        return Point(offsets, starts, form, path.Z, path.errors, whitener, errors, misfit)

    def _loss(self, point: Point) -> float:
        if point.misfit == np.inf:
            return np.inf
        return point.misfit + float(np.sum(point.offsets**2) + np.sum(point.starts**2) / START**2) / self.size

    def _linearised(self, terms: pws.Array, effects: Effects) -> tuple[Equations, pws.Array]:
        """The equations, and the weight of each error in them."""
        point, data, (n, p) = self.point, self.data, self.point.form.gain.shape
        weights = roots(data.density, point.errors, self._floors)
        weights[(point.innovations == 0) & (data.outputs[..., None] == point.form.limits).any(axis=2)] = 0
        columns = jacobian(point.form, terms, effects, data.edges, weights)
        if point.whitener and np.isfinite(columns).all():
            columns = point.whitener(columns.reshape(*weights.shape, -1), n).reshape(columns.shape)
        return Equations(columns, data.edges * p, n, self.size), weights.ravel()

    @np.errstate(all="ignore")
    def _settle_starts(self) -> None:
        """Gauss-Newton on the initial states alone."""
        none = effects_of(self.point.form, 0 * self._deviations)
        for _ in range(4):
            point = self.point
            equations, weights = self._linearised(terms_of(point.form, point.Z, point.innovations), none)
            if equations.damp(0.0):
                moves = equations.solve(weights * point.errors.ravel(), np.zeros(0), point.starts)[1]
                trials = (self._at(point.offsets, point.starts + share * moves) for share in (1, 0.3))
                self.point = next((each for each in trials if self._loss(each) < self.loss), point)
            if self._loss(point) - self.loss < 0.01:
                return

    def _step(self) -> None:
        """It follows the valley's curve (geodesic acceleration), as the parameters multiply each other."""
        point, effects = self.point, effects_of(self.point.form, self._deviations)
        equations, weights = self._linearised(terms_of(point.form, point.Z, point.innovations), effects)
        # An unstable model can follow anything by way of its initial state, and then fails on another record.
        stable = 1 + 0.1 / np.diff(self.data.edges).max()
        for attempt in range(8):
            if equations.damp(self._damping):
                step, moves = equations.solve(weights * point.errors.ravel(), point.offsets, point.starts)
                near = self._at(point.offsets + PROBE * step, point.starts + PROBE * moves)
                change = weights * (near.errors - point.errors).ravel() / PROBE + equations.effect(
                    step, moves
                )
                turn, turns = equations.solve(change / PROBE, 0 * step, 0 * moves)
                if np.linalg.norm(turn) < BENT * np.linalg.norm(step):
                    step, moves = step + turn, moves + turns
                trial = self._at(point.offsets + step, point.starts + moves)
                if self._loss(trial) < self.loss and (trial.radius < stable or trial.radius <= point.radius):
                    self.point, self._damping = trial, self._damping / (2 if attempt else 5)
                    return
            self._damping = max(self._damping, 1e-2 / self.size) * 3 * 2**attempt
