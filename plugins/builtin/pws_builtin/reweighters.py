"""The two schemes of the paper's Remark 1, which leave fewer distinct local models."""

import attrs
import numpy as np

import pwsframework as pws

from .parameters import count, positive


@attrs.frozen
class Log:
    """w ← w⁰ / (distance + ε), after Candès, Wakin and Boyd."""

    epsilon: float = attrs.field(default=0.1, validator=positive)
    rounds: int = attrs.field(default=1, validator=count)

    def reweight(self, initial: pws.Array, current: pws.Array, distances: pws.Array) -> pws.Array:
        return initial / (distances + self.epsilon)


@attrs.frozen
class Selective:
    """Each round frees the edge with the largest weighted distance."""

    rounds: int = attrs.field(default=5, validator=count)

    def reweight(self, initial: pws.Array, current: pws.Array, distances: pws.Array) -> pws.Array:
        weights = current.copy()
        weights[np.argmax(current * distances)] = 0
        return weights
