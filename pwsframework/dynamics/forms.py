"""Calculus on the parametric form of a fitted stage."""

import numpy as np

from ..contracts.data import Array
from ..contracts.parametric import Expansion


def projection(form: Expansion) -> Array:
    """The bumps' rates as a matrix (d, q)."""
    if not len(form.centers):
        return np.zeros((len(form.origin), 0))
    return np.diag(form.rates) if form.rates.ndim == 1 else form.rates


def bump_gradient(form: Expansion, X: Array, bumps: Array) -> Array:
    """The gradient of the bumps' sum in their own coordinates, (len(X), k, q)."""
    rates = projection(form)
    points, centers = (X - form.origin) @ rates, form.centers @ rates
    return np.stack(
        [bumps @ (w[:, None] * centers) - (bumps @ w)[:, None] * points for w in form.weights.T], axis=1
    )


def trend_gradient(form: Expansion, X: Array) -> Array:
    """The gradient of the affine and quadratic parts, (len(X), k, d)."""
    slopes = np.broadcast_to(form.linear.T, (len(X), *form.linear.T.shape))
    if not form.quadratic.any():
        return slopes
    return slopes + np.tensordot(X - form.origin, form.quadratic + form.quadratic.swapaxes(0, 1), 1).mT


def gradient(form: Expansion, X: Array) -> Array:
    """The gradient of each function at each row, (len(X), k, d)."""
    if not len(form.centers):
        return trend_gradient(form, X)
    return trend_gradient(form, X) + bump_gradient(form, X, form.bumps(X)) @ projection(form).T


def is_affine(form: Expansion) -> bool:
    return not (form.quadratic.any() or form.weights.any())


def composed(form: Expansion, origin: Array, matrix: Array, image: Array) -> Expansion:
    """The functions x ↦ form(image + (x − origin) @ matrix)."""
    shift = image - form.origin
    bend = np.tensordot(shift, form.quadratic + form.quadratic.swapaxes(0, 1), 1)
    rates = matrix @ projection(form)
    return Expansion(
        origin=origin,
        intercept=form.intercept + shift @ (form.linear + bend / 2),
        linear=matrix @ (form.linear + bend),
        quadratic=np.einsum("ai,ijk,bj->abk", matrix, form.quadratic, matrix, optimize=True),
        centers=(form.centers - shift) @ projection(form) @ np.linalg.pinv(rates),
        rates=rates,
        weights=form.weights,
    )
