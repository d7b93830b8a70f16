"""Linear models to start from, by predictor-based subspace identification, which holds under feedback too."""

import attrs
import numpy as np

import pwsframework as pws

from .draft import Draft, in_basis, spread_of
from .fit import Fit, Stretches

PAST = 24  # lags of the predictor
WEIGHT = 0.1  # the prior deviation of a lag's weight
STABLE = 0.9995  # the largest pole of a start


def subspace_starts(
    data: Stretches, blank: pws.Lags, most: int, feedthrough: bool, predicts: bool
) -> list[Draft]:
    """For each order up to ``most``. The states are what a long ARX predictor's past says of its future."""
    (count, p), lengths = data.outputs.shape, np.diff(data.edges)
    signals = np.hstack([data.outputs, data.inputs[:, :-1]])
    width = signals.shape[1]
    past = max(1, min(PAST, count // (8 * width), lengths.max() // 3))
    rows = np.flatnonzero(np.arange(count) - np.repeat(data.edges[:-1], lengths) >= past)
    lagged = signals[rows[:, None] - np.arange(1, past + 1)].reshape(len(rows), -1)
    direct = data.inputs[rows] if feedthrough else data.inputs[rows, -1:]
    table, measured = np.hstack([lagged, direct]), data.outputs[rows]
    weights = _ridge(table, measured)
    # The lags of a smooth input get huge weights that cancel, and then pass for the main states.
    # Under feedback, though, shrinking them would mix the controller into the plant.
    if not predicts:
        weights = _ridge(table, measured, np.mean((measured - table @ weights.T) ** 2) / WEIGHT**2)
    markov = weights[:, : past * width]
    future = np.vstack([np.pad(markov[:, k * width :], [(0, 0), (0, k * width)]) for k in range(past)])
    effects = lagged @ future.T
    states = np.linalg.svd(effects - effects.mean(axis=0), full_matrices=False)[0] * np.sqrt(len(rows))
    follows, starts = np.flatnonzero(np.diff(rows) == 1), []
    for n in range(1, min(most, states.shape[1]) + 1):
        X, outputs = states[:, :n], np.zeros((p, n + data.inputs.shape[1]))
        read = np.r_[:n, outputs.shape[1] - direct.shape[1] : outputs.shape[1]]
        outputs[:, read] = _ridge(np.hstack([X, direct]), data.outputs[rows])
        Z = np.hstack([X, data.inputs[rows]])
        errors = data.outputs[rows] - Z @ outputs.T
        moves, gain = np.hsplit(_ridge(np.hstack([Z, errors])[follows], X[follows + 1]), [Z.shape[1]])
        loop = moves[:, :n] - predicts * gain @ outputs[:, :n]
        moves[:, :n] += loop * (STABLE / np.abs(np.linalg.eigvals(loop)).max(initial=STABLE) - 1)
        form = attrs.evolve(pws.StateSpace.linear(blank, np.vstack([moves, outputs])), gain=gain * predicts)
        starts.append(Draft(form, form.weights, _steps(Z, form), feedthrough=feedthrough, predicts=predicts))
    return starts


def _ridge(X: pws.Array, Y: pws.Array, penalty: float = 0.0) -> pws.Array:
    return np.linalg.solve(X.T @ X + (penalty + 1e-11 * len(X)) * np.eye(X.shape[1]), X.T @ Y).T.astype(float)


def _steps(Z: pws.Array, form: pws.StateSpace) -> pws.Array:
    """The usual change in each state, and in each output."""
    changes = form.step(Z)[:, : form.order] - Z[:, : form.order]
    return np.r_[np.sqrt(np.mean(changes**2, axis=0)).clip(1e-4, 1), np.ones(len(form.limits))]


def anchored(fit: Fit, integrate: bool = False) -> Fit:
    """The linear model in states of unit spread, as the anchor of its own prior.

    With ``integrate`` its slowest pole becomes an exact integrator.
    """
    draft, n = fit.draft, fit.point.form.order
    X, fixed = fit.point.Z[:, :n], draft.integrators
    basis, origin = np.eye(n), X.mean(axis=0)
    if integrate:
        A = draft.form.weights[:n, :n]
        slow = np.linalg.svd((A - np.eye(n))[fixed:, fixed:])[2][::-1].T
        basis[fixed:, fixed:], fixed = slow, fixed + 1
    # Triangular, so that an integrator still drives no other state.
    spread = spread_of(X @ basis)  # as yet the basis is orthogonal
    basis = basis @ np.linalg.cholesky(spread[::-1, ::-1])[::-1, ::-1]
    changes = np.linalg.solve(basis, (draft.form.step(fit.point.Z)[:, :n] - X).T)[fixed:]
    basis[:, fixed:] = basis[:, fixed:] @ np.linalg.eigh(changes @ changes.T)[1]  # from slow to fast
    form, Z = in_basis(draft.form, basis, origin), fit.point.Z.copy()
    form.weights[:n, :fixed] = np.eye(n, fixed)
    Z[:, :n] = np.linalg.solve(basis, (X - origin).T).T
    draft = attrs.evolve(draft, form=form, anchor=form.weights, steps=_steps(Z, form), integrators=fixed)
    return Fit(draft, fit.data, None, Z[fit.data.edges[:-1], :n])
