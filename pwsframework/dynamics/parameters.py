"""A law as a vector of parameters, and its derivatives by them."""

import attrs
import numpy as np

from ..contracts.data import Array, Indices
from ..contracts.parametric import Expansion, Gate
from .forms import bump_gradient, gradient, projection, trend_gradient
from .frame import Frame
from .laws import Law, by_mode


class Parameters:
    """Each mode's affine part, bump weights and bump directions; then the gate's affine part, if it is free.

    All are in the frame's coordinates, and in ``unit`` where they add to the output. The law's forms must
    have the frame's origin.
    """

    def __init__(self, law: Law, frame: Frame, unit: float, free_gate: bool) -> None:
        self.law, self.frame, self.unit = law, frame, unit
        self.free_gate = free_gate and len(law.modes) > 1
        self.width = frame.axes.shape[1] + 1
        blocks = [self._of_mode(form) for form in law.modes]
        blocks.append(self._affine(law.gate.scores).T.ravel() if self.free_gate else np.empty(0))
        self.start = np.concatenate(blocks)
        self.edges = np.cumsum([0] + [len(block) for block in blocks])
        self._centers = [form.centers @ projection(form) for form in law.modes]

    def _affine(self, form: Expansion) -> Array:
        return np.vstack([form.intercept, self.frame.inverse @ form.linear])

    def _of_mode(self, form: Expansion) -> Array:
        additive = np.vstack([self._affine(form), form.weights]) / self.unit
        return np.r_[additive.ravel(), (self.frame.inverse @ projection(form)).ravel()]

    def groups(self) -> Array:
        """Projectors (3, P, P) on what should be small: the modes' differences, bump heights, bump rates."""
        groups, count = np.zeros((3, len(self.start), len(self.start))), len(self.law.modes)
        affine = (self.edges[:-2, None] + np.arange(self.width)).ravel()
        groups[0][np.ix_(affine, affine)] = np.kron(np.eye(count) - 1 / count, np.eye(self.width))
        for centers, start, stop in zip(self._centers, self.edges, self.edges[1:], strict=False):
            heights, rates = np.split(np.arange(start + self.width, stop), [len(centers)])
            groups[1, heights, heights] = groups[2, rates, rates] = 1
        return groups

    def stiffness(self) -> Array:
        """Extra damping (2, P), for what acts nonlinearly: the bumps' directions, and the boundaries.

        Under each row, a step of length 1 changes them by about their own size.
        """
        stiffness = np.zeros((2, len(self.start)))
        for form, stop in zip(self.law.modes, self.edges[1:], strict=False):
            stiffness[0, stop - projection(form).shape[1] * (self.width - 1) : stop] = 1
        if self.free_gate:
            normals = self._affine(self.law.gate.scores)[1:]
            stiffness[1, self.edges[-2] :] = 1 / (4 * normals.var(axis=1).sum() + 1e-12)
        return stiffness

    def __call__(self, theta: Array) -> Law:
        modes, gate, axes = [], self.law.gate, self.frame.axes
        for form, centers, start, stop in zip(
            self.law.modes, self._centers, self.edges, self.edges[1:], strict=False
        ):
            middle = start + self.width + len(centers)
            additive = theta[start:middle, None] * self.unit
            changes = {
                "intercept": additive[0],
                "linear": form.linear + axes @ (additive[1 : self.width] - self.frame.inverse @ form.linear),
            }
            if len(centers):
                rates = axes @ theta[middle:stop].reshape(self.width - 1, -1)
                placed = np.linalg.lstsq(rates.T, centers.T)[0].T  # fixed in the bumps' own coordinates
                changes |= {"weights": additive[self.width :], "rates": rates, "centers": placed}
            modes.append(attrs.evolve(form, **changes))
        if self.free_gate:
            affine = theta[self.edges[-2] :].reshape(-1, self.width).T
            gate = Gate(attrs.evolve(gate.scores, intercept=affine[0], linear=axes @ affine[1:]), gate.owners)
        return Law(gate, tuple(modes))

    def derivatives(self, law: Law, X: Array, modes: Indices, blur: float) -> tuple[Array, Array]:
        """The derivatives of a law of this shape by its parameters, (len(X), P), and by X, (len(X), d)."""
        Z = self.frame(X)
        effects, slopes = np.zeros((len(X), self.edges[-1])), np.empty(X.shape)
        for mode, form in enumerate(law.modes):
            rows = np.flatnonzero(modes == mode) if len(law.modes) > 1 else slice(None)
            x, z, start = X[rows], Z[rows], self.edges[mode]
            effects[rows, start : start + self.width] = z * self.unit
            if not len(form.centers):
                slopes[rows] = gradient(form, x)[:, 0]
            elif len(x):
                bumps, middle = form.bumps(x), start + self.width + len(form.centers)
                pull = bump_gradient(form, x, bumps)[:, 0]
                effects[rows, start + self.width : middle] = bumps * self.unit
                effects[rows, middle : self.edges[mode + 1]] = np.einsum(
                    "ni,nj->nij", z[:, 1:], pull
                ).reshape(len(x), -1)
                slopes[rows] = trend_gradient(form, x)[:, 0] + pull @ projection(form).T
        if blur and len(law.modes) > 1:
            rows, jumps = _jumps(law, X, blur)
            slopes[rows] += np.einsum("nr,nrd->nd", jumps, gradient(law.gate.scores, X[rows]))
            if self.free_gate and len(rows):
                effects[rows, self.edges[-2] :] = np.einsum("nr,ni->nri", jumps, Z[rows]).reshape(
                    len(rows), -1
                )
        return effects, slopes


def _jumps(law: Law, X: Array, blur: float) -> tuple[Indices, Array]:
    """The rows near a boundary, and the derivatives there of the output by the gate's scores.

    A hard gate has none that is of use. So the jump across the nearest boundary is spread over ``blur``
    deviations of the distance to it, in the derivative alone: the simulation itself stays exact.
    """
    scores, owners = law.gate.scores(X), law.gate.owners
    best, each = scores.argmax(axis=1), np.arange(len(X))
    centred = scores - scores.mean(axis=0)
    covariance = centred.T @ centred / len(X)
    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    widths = blur * np.sqrt(variances.clip(1e-18))
    distances = (scores[each, best, None] - scores) / widths[best] + (owners[:, None] == owners)[best]
    rival = distances.argmin(axis=1)
    rows = np.flatnonzero(distances[each, rival] < 1)
    best, rival, near = best[rows], rival[rows], np.arange(len(rows))
    jump = by_mode(law.value, X[rows], owners[best]) - by_mode(law.value, X[rows], owners[rival])
    jumps = np.zeros((len(rows), len(owners)))
    jumps[near, best] = jump * (1 - distances[rows, rival]) / widths[best, rival]
    jumps[near, rival] = -jumps[near, best]
    return rows, jumps
