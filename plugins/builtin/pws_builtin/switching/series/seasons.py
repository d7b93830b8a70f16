"""The part of a series that repeats with a short period."""

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d, median_filter, uniform_filter1d

import pwsframework as pws

from .noise import GROWTH_PRICE

LONGEST_PERIOD = 60  # slower waves are smooth curves, or else alternating levels
FEWEST_CYCLES = 4
MOST_LINES = 16
PADDING = 8
LEVEL_SHARE = 0.1  # of the variance, below which the level is only averaged noise


def _power(signal: pws.Array, size: int) -> pws.Array:
    return np.abs(fft.rfft(signal, size)) ** 2


def seasonal_profile(time: pws.Array, y: pws.Array) -> pws.Array:
    """The sum of the significant spectral lines at each time, and at the two before it."""
    follows = np.diff(time) == 1
    at, steps = (time[1:][follows] - time[:1].sum()).astype(np.intp), np.diff(y)[follows]
    if len(steps) < 24 or at[-1] > 20 * len(at):
        return np.zeros((3, len(time)))
    # Differencing removes trends, and clipping the differences removes the jumps of level.
    # A season that grows would have broad lines, so each difference is taken relative to those nearby.
    steps -= np.median(steps)
    steps /= (
        uniform_filter1d(np.abs(steps), 2 * LONGEST_PERIOD, mode="mirror")
        + 0.1 * np.abs(steps).mean()
        + 1e-12
    )
    limit = 2 * np.quantile(np.abs(steps), 0.95)
    signal = np.zeros(at[-1] + 1)
    signal[at] = steps.clip(-limit, limit) - steps.clip(-limit, limit).mean()
    size = fft.next_fast_len(PADDING * len(signal), real=True)
    slowest = int(size / min(LONGEST_PERIOD, len(signal) / FEWEST_CYCLES))
    profile = np.zeros((3, len(time)))
    for _ in range(MOST_LINES):
        power = _power(signal, size)
        background = median_filter(power[::PADDING], 31, mode="mirror").repeat(PADDING)[: len(power)]
        significant = power > 2 * (np.log(len(at)) + 3) * background + 1e-9 * len(at) * limit**2
        significant[:slowest] = False
        if not significant.any():
            break
        top = int(np.argmax(power * significant))
        rate = 2 * np.pi * (top + (vertex(*power[top - 1 : top + 2]) if top < len(power) - 1 else 0)) / size
        waves = np.column_stack([np.cos(rate * at), np.sin(rate * at)])
        cosine, sine = np.linalg.lstsq(waves, signal[at], rcond=0.05)[0]
        signal[at] -= waves @ [cosine, sine]
        undone = (cosine - 1j * sine) / (1 - np.exp(-1j * rate))  # the wave with those differences
        profile += np.outer(
            undone * np.exp(-1j * rate * np.arange(3)), np.exp(1j * rate * (time - time[0]))
        ).real
    return profile * _size(profile[0], y, follows)


def _size(profile: pws.Array, y: pws.Array, follows: pws.Mask) -> pws.Array | float:
    """The size of the season at each time, if it clearly grows with the level.

    Were the growth a term of its own, the lags would bring in a season that no term takes out again.
    """
    level = gaussian_filter1d(y, min(LONGEST_PERIOD, len(y) // FEWEST_CYCLES) / 3)
    if not profile.any() or level.var() < LEVEL_SHARE * y.var():
        return 1.0
    steps, moves = np.diff(y)[follows], np.diff(profile)[follows]
    design = np.column_stack([np.ones(len(moves)), moves, moves * level[1:][follows]])
    fixed, growing = (np.linalg.lstsq(design[:, :k], steps)[0] for k in (2, 3))
    misfits = [np.sum((steps - design[:, : len(each)] @ each) ** 2) for each in (fixed, growing)]
    grows = misfits[0] > misfits[1] * np.exp(2 * GROWTH_PRICE / len(steps))
    return growing[1] + growing[2] * level if grows else 1.0


def vertex(before: float, here: float, after: float) -> float:
    """Where the parabola through the values at −1, 0 and 1 peaks, within those."""
    return float(np.clip((after - before) / (2 * (2 * here - before - after) + 1e-300), -1, 1))
