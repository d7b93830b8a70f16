"""A state-space model of standardised signals, with what a fit may change in it."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

USUAL_WIDTH, WIDTH_RANGE = 0.3, 2.0  # the prior on a bend's width: its median, and its deviation in logs
EFFECT = 0.5  # the prior deviation of what a bend adds to a state, in that state's usual steps


@attrs.frozen(eq=False, slots=False)
class Draft:
    """The ``form``, and a Gaussian prior on its parameters. One whose prior has no width is fixed.

    Attributes
    ----------
    anchor, steps : (n + p, d), (n + p,)
        The linear model that it grew from, and the usual change in each of its results.
    products, sensors, driven : (H,)
        Which bends have a factor that varies, which act on the outputs alone, and which read the inputs.
    feedthrough, predicts : bool
        Whether the outputs read the inputs of their own instant, and whether the gain is fitted.
    integrators : int
        So many first states are exact sums. Another record takes them to other levels, so only the outputs
        read them. A sum keeps every mistake for good, so bends then read no more than they were drawn with.
    blocks
        The first states may be resonances, numbered here. None reads another, which spares parameters.
    """

    form: pws.StateSpace
    anchor: pws.Array
    steps: pws.Array
    products: pws.Mask = attrs.Factory(lambda: np.zeros(0, bool))
    sensors: pws.Mask = attrs.Factory(lambda: np.zeros(0, bool))
    driven: pws.Mask = attrs.Factory(lambda: np.zeros(0, bool))
    feedthrough: bool = False
    predicts: bool = False
    integrators: int = 0
    blocks: pws.Indices = attrs.Factory(lambda: np.zeros(0, np.intp))

    @property
    def couplings(self) -> pws.Mask:
        """Which states (n, n) each state's linear part may read."""
        count, couplings = len(self.blocks), np.ones((self.form.order,) * 2, bool)
        couplings[:count, :count] = self.blocks[:, None] == self.blocks
        return couplings & self.reads(False)[: self.form.order]

    def reads(self, sensor: bool) -> pws.Mask:
        """The columns of z that the outputs, or else the states, may read."""
        n, column = self.form.order, np.arange(self.anchor.shape[1])
        if sensor:
            return self.feedthrough | (column < n) | (column == column[-1])
        return column >= self.integrators

    def bend_reads(self, sensor: bool) -> pws.Mask:
        """The same for a bend. Outputs that bend with a sum's rate would only hide its drift."""
        column = np.arange(self.anchor.shape[1])
        if sensor and self.integrators:
            return (column < self.integrators) | (column == column[-1])
        return self.reads(sensor)

    def acts(self, sensor: bool) -> pws.Array:
        """The prior deviation of a bend's effect on each state and output."""
        is_state = np.arange(len(self.steps)) < self.form.order
        return EFFECT * self.steps * (~is_state if sensor else is_state | self.feedthrough)

    @property
    def theta(self) -> pws.Array:
        """Every parameter, fixed or not."""
        form = self.form
        return _flat(form.weights, form.normals, form.factors, np.log(form.widths), form.gain)

    @cached_property
    def prior(self) -> tuple[pws.Array, pws.Array]:
        """The mean and the deviation of ``theta``."""
        (n, p), sensor = self.form.gain.shape, self.sensors[:, None]
        linear = self.steps[:, None] * np.repeat([self.reads(False), self.reads(True)], [n, p], axis=0)
        linear[:n, :n] *= self.couplings
        effects = np.where(sensor, self.acts(True), self.acts(False)).T
        reads, widths = np.where(sensor, self.bend_reads(True), self.bend_reads(False)), np.ones(len(sensor))
        reads[:, n:-1] &= self.driven[:, None]
        gain = np.full(
            (n, p), self.predicts / self.steps.min()
        )  # so that a slow output's error can tell its rate
        means = (
            np.hstack([self.anchor, 0 * effects]),
            0 * reads,
            0 * reads,
            widths * np.log(USUAL_WIDTH),
            0 * gain,
        )
        deviations = np.hstack([linear, effects]), reads, reads * self.products[:, None], widths * WIDTH_RANGE
        return _flat(*means), _flat(*deviations, gain)

    @property
    def size(self) -> int:
        """The free parameters, less those that a change of basis or of a bend's scale takes up."""
        n, scales = self.form.order, len(self.sensors) + self.products.sum()
        return int(np.count_nonzero(self.prior[1]) - self.couplings.sum() - n - scales)

    @property
    def parts(self) -> int:
        """The bends, the resonances and the other states."""
        return len(self.sensors) + len(set(self.blocks)) + self.form.order - len(self.blocks)

    def form_at(self, theta: pws.Array) -> pws.StateSpace:
        form = self.form
        first, (count, d) = form.weights.size, form.normals.shape
        last = first + 2 * count * d
        normals, factors = theta[first:last].reshape(2, count, d)
        return attrs.evolve(
            form,
            weights=theta[:first].reshape(form.weights.shape),
            normals=normals,
            factors=factors,
            widths=np.exp(theta[last : last + count]),
            gain=theta[last + count :].reshape(form.gain.shape),
        )

    def with_bend(self, normal: pws.Array, factor: pws.Array, width: float, jump: bool, sensor: bool) -> Self:
        """With one more bend, as yet of no effect."""
        form = self.form
        grown = attrs.evolve(
            form,
            weights=np.column_stack([form.weights, np.zeros(len(form.weights))]),
            normals=np.vstack([form.normals, normal]),
            factors=np.vstack([form.factors, factor]),
            widths=np.r_[form.widths, width],
            jumps=np.r_[form.jumps, jump],
        )
        products, sensors = np.r_[self.products, factor[:-1].any()], np.r_[self.sensors, sensor]
        driven = np.r_[self.driven, not self.integrators or np.c_[normal, factor][form.order : -1].any()]
        return attrs.evolve(self, form=grown, products=products, sensors=sensors, driven=driven)

    def with_state(self, source: pws.Array, pole: float, step: float) -> Self:
        """With one more state, x ← pole · x + source · z, as yet of no effect."""
        form, n = self.form, self.form.order

        def widened(table: pws.Array) -> pws.Array:
            row = np.pad(np.insert(source, n, pole), (0, table.shape[1] - len(source)))
            return np.insert(np.insert(table, n, 0, axis=1), n, row, axis=0)

        grown = attrs.evolve(
            form,
            weights=widened(form.weights),
            normals=np.insert(form.normals, n, 0, axis=1),
            factors=np.insert(form.factors, n, 0, axis=1),
            gain=np.insert(form.gain, n, 0, axis=0),
            rest=np.zeros(n + 1),
            spread=np.eye(n + 1),
        )
        return attrs.evolve(
            self, form=grown, anchor=widened(self.anchor), steps=np.insert(self.steps, n, step)
        )


def _flat(*parts: pws.Array) -> pws.Array:
    return np.concatenate([part.ravel() for part in parts], dtype=float)


def spread_of(states: pws.Array) -> pws.Array:
    """Their covariance, kept positive definite."""
    covariance = np.atleast_2d(np.cov(states.T))
    return covariance + 1e-8 * (1 + covariance.trace()) * np.eye(len(covariance))


def in_basis(form: pws.StateSpace, basis: pws.Array, origin: pws.Array) -> pws.StateSpace:
    """The same model in the states s, where x = origin + basis @ s."""
    n, d = form.order, form.normals.shape[1]
    matrix, inverse = np.eye(d), np.linalg.inv(basis)
    matrix[:n, :n], matrix[:n, -1] = basis, origin
    form = form.substituted(matrix)
    form.weights[:n, d - 1] -= origin
    form.weights[:n] = inverse @ form.weights[:n]
    return attrs.evolve(form, gain=inverse @ form.gain, rest=inverse @ (form.rest - origin))
