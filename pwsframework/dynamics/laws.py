"""The law of one output: a partition of the regressors, and a function for each mode."""

from typing import Any, Self

import attrs
import numpy as np

from ..contracts.data import Array, Indices
from ..contracts.parametric import Expansion, Gate
from .forms import composed, gradient, projection


@attrs.frozen(eq=False)
class Law:
    """A law in parametric form, which can be compiled and refined."""

    gate: Gate
    modes: tuple[Expansion, ...]

    @classmethod
    def single(cls, form: Expansion) -> Self:
        whole = Gate.whole(len(form.origin))
        return cls(Gate(attrs.evolve(whole.scores, origin=form.origin), whole.owners), (form,))

    @property
    def n_parameters(self) -> int:
        forms = (self.gate.scores, *self.modes)
        sizes = [
            f.intercept.size + f.linear.size + f.weights.size + np.count_nonzero(projection(f)) for f in forms
        ]
        return int(sum(sizes)) - len(self.gate.scores.origin) - 1  # one region's score is arbitrary

    @property
    def n_parts(self) -> int:
        """The boundaries, and the directions in which the modes curve."""
        return len(self.modes) - 1 + sum(min(projection(form).shape[1], 3) for form in self.modes)

    def decide(self, X: Array) -> Indices:
        return self.gate.decide(X) if len(self.modes) > 1 else np.zeros(len(X), np.intp)

    def value(self, mode: int, X: Array) -> Array:
        return self.modes[mode](X)[:, 0]

    def slope(self, mode: int, X: Array) -> Array:
        return gradient(self.modes[mode], X)[:, 0]

    def composed(self, origin: Array, matrix: Array, image: Array) -> Self:
        """The law x ↦ self(image + (x − origin) @ matrix)."""
        scores, *modes = (composed(form, origin, matrix, image) for form in (self.gate.scores, *self.modes))
        return type(self)(Gate(scores, self.gate.owners), tuple(modes))


@attrs.frozen(eq=False)
class StageLaw:
    """A law that asks any fitted classifier, which sees ``columns``, and any regressors (``modes``)."""

    classifier: Any
    modes: tuple[Any, ...]
    columns: Indices
    spread: Array  # (d,), the regressors' deviations

    def decide(self, X: Array) -> Indices:
        return np.asarray(self.classifier.predict(X[:, self.columns]), dtype=np.intp)

    def value(self, mode: int, X: Array) -> Array:
        return np.ravel(self.modes[mode].predict(X))

    def slope(self, mode: int, X: Array) -> Array:
        steps = np.diag(1e-5 * self.spread)
        rises = [self.value(mode, X + step) - self.value(mode, X - step) for step in steps]
        return np.column_stack(rises) / (2 * steps.diagonal())

    @property
    def n_parameters(self) -> float:
        return np.inf  # unknown

    @property
    def n_parts(self) -> int:
        return len(self.modes) - 1

    @property
    def gate(self) -> Gate | None:
        """The classifier's parametric form, on all the columns."""
        if not hasattr(self.classifier, "parametric"):
            return None
        gate, select = self.classifier.parametric(), np.eye(len(self.spread))[:, self.columns]
        if len(self.columns) == len(self.spread):
            return gate
        return Gate(
            composed(gate.scores, select @ gate.scores.origin, select, gate.scores.origin), gate.owners
        )

    def fastest(self) -> Law | Self:
        """The same law in parametric form, if every stage has one."""
        if (gate := self.gate) is None or not all(hasattr(mode, "parametric") for mode in self.modes):
            return self
        return Law(gate, tuple(mode.parametric() for mode in self.modes))


def by_mode(function: Any, X: Array, modes: Indices, shape: tuple[int, ...] = ()) -> Array:
    """Apply ``function(mode, rows of X)`` to each mode's rows."""
    result = np.empty((len(X), *shape))
    for mode in np.flatnonzero(np.bincount(modes)):
        rows = np.flatnonzero(modes == mode)
        result[rows] = function(mode, X[rows])
    return result
