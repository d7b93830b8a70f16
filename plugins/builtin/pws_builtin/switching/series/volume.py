"""A step in the size of the noise alone, which a drifting size would otherwise follow."""

import numpy as np

import pwsframework as pws

from .backgrounds import Surface
from .cuts import CutSearch
from .fitting import Residuals, wanders
from .noise import GROWTH_PRICE, best_noise, level_noise, log_sizes

SIZE_PRICE = 2.0  # nats, for the second size
SHORTEST = 30  # rows


def _likeliest_step(squares: pws.Array) -> tuple[int, float]:
    """Where two variances fit best, and twice what they gain. The largest errors are clipped."""
    count, sums = len(squares), np.minimum(squares, np.quantile(squares, 0.98)).cumsum()
    cuts = np.arange(SHORTEST, count - SHORTEST + 1)
    before, after = sums[cuts - 1] / cuts, (sums[-1] - sums[cuts - 1]) / (count - cuts)
    gains = count * np.log(sums[-1] / count) - cuts * np.log(before) - (count - cuts) * np.log(after)
    return int(cuts[gains.argmax()]), gains.max()


def _pays(squares: pws.Array, cut: int, price: float) -> bool:
    """Whether the step beats one size by its ``price``. Against a growth, which mimics it, less will do."""
    rival = max(level_noise(squares)[0] + price, best_noise(squares)[0] + GROWTH_PRICE + SIZE_PRICE)
    return best_noise(squares[:cut])[0] + best_noise(squares[cut:])[0] > rival


def find_noise_steps(cutter: CutSearch, start: int, stop: int) -> list[int]:
    """The rows of a segment where two sizes of noise beat one, steady or drifting, under its one model."""
    if isinstance((fit := cutter.fit(start, stop)).background, Surface):  # its errors shrink as it is learnt
        return []
    errors = Residuals.of(cutter.series, np.arange(start, stop), fit).errors
    squares, price = errors**2 + cutter.series.floor, cutter.price([start, stop]) + SIZE_PRICE
    found, pending = [], [(0, len(squares))]
    while pending:
        first, end = pending.pop()
        if len(own := squares[first:end]) >= 2 * SHORTEST:
            cut, gain = _likeliest_step(own)
            if gain > price and _pays(own, cut, price):
                found.append(start + first + cut)
                pending += [(first, first + cut), (first + cut, end)]
    # Where the size still wanders between the steps, they were only its largest moves.
    pieces = np.split(log_sizes(squares), np.sort(found).astype(int) - start)
    return found if found and not wanders(np.hstack([each - each.mean() for each in pieces]), 16) else []
