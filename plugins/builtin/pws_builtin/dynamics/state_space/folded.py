"""A start for a sensor that reads a magnitude, such as a speed without its direction.

No linear model explains such an output, so none can be grown into it. Once the lost signs are found, one can.
"""

from itertools import pairwise, product

import attrs
import numpy as np
from scipy.signal import lfilter

import pwsframework as pws

from .fit import Fit, Stretches
from .subspace import anchored, subspace_starts
from .workshop import Workshop

POLES = (0.0, 0.4, 0.65, 0.8, 0.9, 0.96)
FILTERS, ROWS = 12, 2_000  # over all inputs, whose products must stay well below the rows
ROUNDS, ORDERS = 15, 4
GAIN = 0.8  # of the linear model's error, which a magnitude must get below
WIDTH = 0.1  # of the fold, in deviations of the signal before it


def folded(workshop: Workshop, linear: Fit) -> Fit | None:
    """A linear model whose output is folded at its lowest or its highest level, if that explains far more."""
    data = linear.data
    if data.outputs.shape[1] > 1 or data.feedback or not 0 < data.inputs.shape[1] - 1 <= FILTERS // 3:
        return None
    y, bases = data.outputs[:, 0], [_laguerre(data, pole) for pole in POLES]
    levels = {side: side * np.quantile(side * y, 0.005) for side in (1, -1)}
    options = [
        (side, basis @ _retrieved(basis, side * (y - levels[side]))) for side, basis in product(levels, bases)
    ]
    errors = [np.std(y - side * np.abs(signal)) for side, signal in options]
    side, signal = options[np.argmin(errors)]
    if min(errors) > GAIN * linear.run_errors.std() or np.sign(signal).std() < 0.5:
        return None
    unfolded = attrs.evolve(data, outputs=(np.sign(signal) * side * (y - levels[side]))[:, None])
    most = workshop.order or min(ORDERS, workshop.most_states)
    starts = subspace_starts(unfolded, workshop.units.lags, most, linear.draft.feedthrough, False)
    plain = [Fit(each, unfolded).advance(12) for each in starts[-1 if workshop.order else 0 :]]
    fits = [_with_fold(anchored(each), linear, side, levels[side]) for each in plain if each.loss < np.inf]
    return min(fits, key=lambda fit: fit.point.misfit + 0.1 * fit.point.form.order, default=None)


def _laguerre(data: Stretches, pole: float) -> pws.Array:
    """A constant, and each input through a lag and then through one all-pass filter after another."""

    def filtered(numerator: list[float], signals: pws.Array) -> pws.Array:
        return np.vstack(
            [lfilter(numerator, [1, -pole], signals[a:b], axis=0) for a, b in pairwise(data.edges)]
        )

    columns = [filtered([np.sqrt(1 - pole**2)], data.inputs[:, :-1])]
    for _ in range(min(FILTERS, int((len(data.inputs) / 2) ** 0.5)) // columns[0].shape[1] - 1):
        columns.append(filtered([-pole, 1], columns[-1]))
    return np.hstack([data.inputs[:, -1:], *columns])


def _retrieved(basis: pws.Array, sizes: pws.Array) -> pws.Array:
    """Weights w for which |basis · w| is near the ``sizes``. Their squares are linear in w wᵀ."""
    rows, (left, right) = pws.spread_rows(len(basis), ROWS), np.triu_indices(basis.shape[1])
    (white, back), sizes = np.linalg.qr(basis[rows]), sizes[rows]
    terms, outer = white[:, left] * white[:, right], np.zeros((len(back), len(back)))
    gram = terms.T @ terms
    outer[left, right] = np.linalg.solve(
        gram + 1e-3 * gram.diagonal().mean() * np.eye(len(gram)), sizes**2 @ terms
    )
    weights = np.linalg.eigh(outer + outer.T)[1][:, -1]
    for _ in range(ROUNDS):
        weights = (np.sign(white @ weights) * sizes) @ white
    return np.linalg.lstsq(back, weights)[0]


def _with_fold(plain: Fit, linear: Fit, side: int, level: float) -> Fit:
    """y = level + side · |s|, where s is the ``plain`` model's output, and |s| = 2 kink(s) − s."""
    draft, spread = plain.draft, plain.data.outputs.std()
    weights, constant = draft.form.weights.copy(), np.eye(draft.anchor.shape[1])[-1]
    signal = weights[-1].copy()
    weights[-1] = level * constant - side * signal
    form = attrs.evolve(draft.form, weights=weights, limits=linear.point.form.limits)
    draft = attrs.evolve(draft, form=form, anchor=weights)
    draft = draft.with_bend(signal / spread, constant, WIDTH, jump=False, sensor=True)
    draft.form.weights[-1, -1] = 2 * side * spread
    return Fit(draft, linear.data, None, plain.point.starts).advance(25)
