"""Whether some signals repeat a pattern, and how long its cycle is."""

from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from .windows import Windows, nearest, shapes, widths

FEWEST_CYCLES = 7  # a level that comes and goes less often is a series of changes
QUERIES, POOL = 240, 1200  # windows that are asked about in all, and among which each is looked up
PLACES = 4  # stretches of a long series that are looked at
SIGNIFICANT, MEMBER = 3.5, 2.0  # standard errors, for the signals together and for each
SURE = 5.0  # standard errors, which a few changes of level do not reach by chance
LEAST_SKILL = 0.12  # a correlation


@attrs.frozen(eq=False)
class Cycle:
    """What the windows of one ``width`` tell: the usual ``length`` after which one recurs.

    ``skills`` (windows, m) holds the correlation between what follows a window and what follows its likest.
    """

    width: int
    length: int
    skills: pws.Array
    independent: float

    @classmethod
    def of(cls, signals: pws.Array, width: int, kernel: pws.Kernel | None) -> Self:
        windows, size = Windows(signals, width), len(signals)
        span = min(POOL * max(windows.pooled // 2, 1), size)
        places = np.linspace(0, size - span, min(-(-size // span), PLACES)).astype(int)
        looks = [_look(windows, start, start + span, QUERIES // len(places), kernel) for start in places]
        skills, returns = map(np.concatenate, zip(*looks, strict=True))
        length = int(np.median(returns)) if len(returns) else size
        return cls(width, length, skills, min(len(skills), 2 * size / width))

    def sureness(self, skills: pws.Array) -> pws.Array:
        """The mean of some skills, in standard errors."""
        return skills.mean(axis=0) * np.sqrt(self.independent) / (skills.std(axis=0) + 1e-9)

    @property
    def members(self) -> pws.Mask:
        """Which signals follow the pattern."""
        return self.sureness(self.skills) > MEMBER

    @property
    def is_sure(self) -> bool:
        return bool(self.sureness(self.skills.mean(axis=1)) > SURE)

    @property
    def skill(self) -> float:
        """The members' mean skill if it is beyond chance, else 0."""
        if self.sureness(self.skills.mean(axis=1)) < SIGNIFICANT or not self.members.any():
            return 0.0
        return float(self.skills[:, self.members].mean())


def _look(
    windows: Windows, start: int, stop: int, count: int, kernel: pws.Kernel | None
) -> tuple[pws.Array, pws.Indices]:
    """For some windows of a stretch: their skills, and the time until each is next seen, if it is."""
    width = windows.width
    own, starts = (
        windows.starts(start, stop - width, count, width // 4),
        windows.starts(start, stop - width, POOL),
    )
    queries, pool = shapes(windows.at(own)), shapes(windows.at(starts))
    found = nearest(queries, pool, (own, starts), width, kernel)

    def sequels(starts: pws.Indices) -> pws.Array:
        """Without their level and slope, which even a smooth curve carries on."""
        after = windows.at(starts + width)
        after = after[..., : max(after.shape[2] // 2, 6)]
        return shapes(after.reshape(-1, 1, after.shape[2]), 1).reshape(after.shape)

    echo = sum(sequels(starts[column]) for column in found.T)
    skills = np.vecdot(sequels(own), echo) / (np.linalg.norm(echo, axis=2) + 1e-9)
    # A window is seen again where its correlation, having fallen, is nearly that of its likest.
    correlations, lags = queries @ pool.T, starts - own[:, None]
    best = np.take_along_axis(correlations, found, 1).max(axis=1, keepdims=True)
    is_back = np.logical_or.accumulate((correlations < 0.3 * best) & (lags > 0), axis=1) & (
        correlations > 0.7 * best
    )
    return skills, lags[np.arange(len(own)), is_back.argmax(axis=1)][is_back.any(axis=1)]


def find_cycles(signals: pws.Array, record_length: float, kernel: pws.Kernel | None) -> list[Cycle]:
    """The cycles that foretell ``signals`` (N, m) about as well as any: the basic one, then wider ones."""
    longest = record_length / FEWEST_CYCLES
    # The narrowest windows of one signal show no more than its lags.
    cycles = [Cycle.of(signals, width, kernel) for width in widths(longest)[signals.shape[1] == 1 :]]
    cycles = [each for each in cycles if each.length <= longest]
    least = max([LEAST_SKILL, *(0.5 * each.skill for each in cycles)])
    cycles = [each for each in cycles if each.skill >= least]
    # Narrower windows see only the parts of a cycle, and wider ones are too coarse to show one.
    whole = [k for k, each in enumerate(cycles) if each.width >= 0.75 * each.length]
    steady = [k for k in whole if k + 1 < len(cycles) and cycles[k + 1].length < 1.3 * cycles[k].length]
    basic = min(steady or whole, default=len(cycles) - 1)
    return cycles[basic:]
