"""Whether the inputs answer the outputs, and whether anything else moves them. Signals are standardised."""

import attrs
import numpy as np

from ..contracts.arrays import Array, Indices
from .lags import Lags
from .records import Records
from .regression import ROUNDING, coefficients, gain, lagged, residuals, rows_with, usual_order

SURE, CLEAR = 1e-5, 0.95  # past outputs must leave less than this share of an input's surprise, so rarely
MATERIAL = 0.005  # of an input's variance: less noise than this in it biases no fit
SMOOTH = 1e-4  # of an output's deviation: a smaller error of one step tells of the encoder, not the plant
NO_MOVES = 0.01  # of an input's surprise, which is left to the set point
DISTANT = 8  # times the usual order
MEMORY = 30  # samples for which the noise is traced in an input


@attrs.frozen
class Loop:
    """``closed`` if feedback was found; ``noisy`` if it carries enough noise to bias a simulation's fit."""

    closed: bool = False
    noisy: bool = False
    excited: bool = True


def loop_of(records: Records, may_feed_through: bool) -> Loop:
    """``may_feed_through`` is the user's word that an output can answer an input of the same instant."""
    order, loops = usual_order(records), []
    rows = rows_with(records, Lags.of(records, 3 * order, 3 * order + 1, 0))
    if len(rows) < 12 * order * records.signals.shape[1]:
        return Loop()
    own, past = (
        lagged(signals, rows, range(1, count + 1))
        for signals, count in ((records.inputs, 2 * order), (records.outputs, order))
    )
    is_rough = bool(residuals(np.c_[own, past], records.outputs[rows]).std(axis=0).max() > SMOOTH)
    for u in records.inputs.T:
        surprise = residuals(own, u[rows])
        if surprise.var() < 1e-9 or _foretells_itself(records, u, order):
            continue
        calm = _calm(np.c_[own, past], u[rows])
        # Jumps among its lags hide an input's slow course, which a slow output would then seem to foretell.
        course = lagged(u[rows[calm]] - u[rows[calm] - 1], np.arange(len(calm)), range(1, order + 1))
        share, chance = gain(np.c_[own[calm], course], past[calm], u[rows[calm], None])
        switches = gain(own, past, u[rows, None])  # a relay says all in its jumps
        closed = (share < CLEAR and chance < SURE) or (switches[0] < CLEAR**2 and switches[1] < SURE**2)
        closed = closed or _answers_at_once(np.c_[own, past], np.c_[u[rows], records.outputs[rows]], calm)
        noise = _share_of_noise(records, rows, u, order)
        unmoved = (
            residuals(np.c_[own, past, records.outputs[rows]], u[rows]).var() < NO_MOVES * surprise.var()
        )
        if unmoved and noise > 0.5 and (closed or (not may_feed_through and _controls(records, rows, u))):
            return Loop(True, True, False)
        loops.append(Loop(closed, closed and is_rough and bool(max(noise, surprise[calm].var()) > MATERIAL)))
    return Loop(any(loop.closed for loop in loops), any(loop.noisy for loop in loops))


def _foretells_itself(records: Records, u: Array, order: int) -> bool:
    """Whether an input's distant past tells its course, as in a multisine, and the outputs then add little.

    A plant remembers that past, so its outputs would seem to steer the input.
    """
    rows = rows_with(records, Lags.of(records, order, DISTANT * order + 1, 0))
    if len(rows) < 4 * DISTANT * order:
        return False
    near, far = np.hsplit(lagged(u, rows, range(1, DISTANT * order + 1)), [2 * order])
    share, chance = gain(near, far, u[rows, None])
    rest = gain(np.c_[near, far], lagged(records.outputs, rows, range(order + 1)), u[rows, None])[0]
    return share < CLEAR**2 and chance < SURE and rest > max(share, CLEAR**4)


def _calm(X: Array, u: Array) -> Indices:
    """The rows at which the input does not jump, as it does when the set point moves."""
    calm = np.arange(len(u))
    for _ in range(4):
        sizes = np.abs(u - np.c_[X, np.ones(len(X))] @ coefficients(X[calm], u[calm]))
        calm = np.flatnonzero(sizes <= 4 * np.median(sizes) + 1e-9)
    return calm


def _answers_at_once(X: Array, signals: Array, calm: Indices) -> bool:
    """Whether an input, the first signal, moves with an output while calm, but not when it jumps.

    A plant with feedthrough would answer the jumps too.
    """
    surprises = signals - np.c_[X, np.ones(len(X))] @ coefficients(X[calm], signals[calm])
    quiet, jumps = surprises[calm], np.delete(surprises, calm, axis=0)
    if len(jumps) < 3 or not 1e-9 < quiet[:, 0].var() < np.mean(jumps[:, 0] ** 2) / 25:
        return False
    usual, sudden = (each[:, 0] @ each[:, 1:] / (each[:, 0] @ each[:, 0]) for each in (quiet, jumps))
    tied = usual**2 * quiet[:, 0].var() > 0.3 * quiet[:, 1:].var(axis=0)
    return bool((tied & (np.abs(sudden) < 0.3 * np.abs(usual))).any())


def _share_of_noise(records: Records, rows: Indices, u: Array, order: int) -> float:
    """How much of an input's variance the outputs' latest surprises explain, beyond chance."""
    past, memory = range(1, order + 1), min(MEMORY, len(rows) // 20, 2 * order + 1)
    weights = coefficients(lagged(records.signals, rows, past), records.outputs[rows])
    surprises = [
        records.outputs[rows - k] - lagged(records.signals, rows - k, past) @ weights[:-1]
        for k in range(memory)
    ]
    X = np.hstack(surprises)
    return float(1 - residuals(X, u[rows]).var() / u[rows].var() * len(X) / max(len(X) - X.shape[1] - 1, 1))


def _controls(records: Records, rows: Indices, u: Array) -> bool:
    """Whether an input that the outputs fix at once is rather a controller's answer than a plant's cause.

    No test can tell for sure. A designed input is held or white, and a controller opposes, sums or is static.
    """
    if (
        np.mean(u[rows] == u[rows - 1]) > 0.3
        or abs(np.corrcoef(u[rows], u[rows - 1])[0, 1]) < 3 / len(rows) ** 0.5
    ):
        return False
    now, X = records.outputs[rows], lagged(records.outputs, rows, range(3))
    if residuals(now, u[rows]).var() < 1e6 * ROUNDING:
        return True
    errors = [residuals(X, u[rows] - kept * u[rows - 1]).var() for kept in (0, 1)]
    weights = coefficients(X, u[rows])[: now.shape[1]]
    bound = NO_MOVES * np.var(u[rows] - u[rows - 1])
    return bool(
        (errors[0] < bound and weights[np.abs(weights).argmax()] < 0) or errors[1] < bound < errors[0]
    )
