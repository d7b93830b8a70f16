"""Which signals are better explained as a repeating pattern than by their lags, trend and season.

The pattern predicts a sample by its echoes: what followed the likest windows elsewhere. Those enter the
signal's regression as terms, and must raise its evidence.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import binary_opening, uniform_filter1d

import pwsframework as pws

from ..series.fitting import Extra, calibrated, full_fit
from ..series.seasons import LONGEST_PERIOD
from ..series.terms import Series
from ..series.track import SignalTrack
from .period import POOL, Cycle, find_cycles
from .track import PatternTrack
from .windows import Windows, nearest, shapes

BLOCK, BLOCKS = 120, 8  # rows on which the two models meet; so few mostly hold no change
ROWS_A_CYCLE = 10  # finer detail is as well foretold by the last few samples
LONG_GAP = 4  # samples, from which a straight line across a gap would be a shape of its own
ECHO_WIDTHS = 8, 16
TRIFLE = 1e-3  # of a signal's spread
LAGS = 4
ECHO_PRICE = 1.0  # nats for each term
CONVINCING = 10.0  # nats
MOVES_WITH = 0.25  # a correlation
CLEAR = 0.55  # the skill above which a cycle has a shape of its own, and is no mere resonance
RESONANCE = 16  # samples: the longest cycle that a few lags describe as well as windows do
TREND_MARGIN = 0.15  # nats a row
TREND_SHARE = 0.1  # of the variance


def _averaged(series: Series, signal: pws.Array, pooled: int) -> Series:
    """The series with each ``pooled`` samples averaged, as they are in the ``signal``."""
    index = np.arange(LAGS, len(signal))
    rows = series.time.searchsorted(index[:, None] * pooled + np.arange(pooled)).clip(max=len(series) - 1)
    is_input = series.sources > 0
    X = np.vstack(
        [*(signal[index - lag] for lag in range(1, LAGS + 1)), series.X[is_input][:, rows].mean(axis=2)]
    )
    sources, season = np.append(np.zeros(LAGS, np.intp), series.sources[is_input]), series.season
    if season.size:  # the season now, and at the two times before
        now = season[0, rows].mean(axis=1)
        season = np.array([now, np.roll(now, 1), np.roll(now, 2)])
    noise = float(np.median(np.diff(signal) ** 2)) + series.floor
    time, curved = index.astype(float), np.arange(LAGS)
    return calibrated(
        Series(time, X, signal[index], season, series.floor, noise, series.density, sources, curved)
    )


def _echoes(signals: pws.Array, times: pws.Indices, kernel: pws.Kernel | None) -> pws.Array:
    """Terms (m, k, len(times)): how each signal moved on after windows like those before these times."""
    terms = []
    for width in ECHO_WIDTHS:
        windows, first = Windows(signals, width), max(min(times[0] - POOL // 2, len(signals) - POOL), 0)
        own, starts = (
            (times - width).clip(0),
            windows.starts(first, min(first + POOL, len(signals)) - 1, POOL),
        )
        found = nearest(shapes(windows.at(own)), shapes(windows.at(starts)), (own, starts), width + 1, kernel)
        now, *before = (signals[starts[found] + width - lag].mean(axis=1) for lag in (0, 1, 2, 4))
        terms.append([(now - each) * (times >= width)[:, None] for each in before])
    return np.mean(terms, axis=0).transpose(2, 0, 1)


def _echoes_pay(
    signals: pws.Array, tracks: Sequence[SignalTrack], cycle: int, kernel: pws.Kernel | None, margin: float
) -> bool:
    """Whether echoes gain a ``margin`` of nats a row, and in most blocks, as they also help at a change."""
    pooled = max(cycle // ROWS_A_CYCLE, 1)
    signals = signals[: len(signals) // pooled * pooled].reshape(-1, pooled, len(tracks)).mean(axis=1)
    rivals = [
        _averaged(track.series, signal, pooled) for track, signal in zip(tracks, signals.T, strict=True)
    ]

    def gain(times: pws.Indices) -> float:
        total, rows = 0.0, times - LAGS
        for series, echoes in zip(rivals, _echoes(signals, times, kernel), strict=True):
            extra = Extra(pws.Scaling.standard(echoes.T)(echoes.T).T, np.full(len(echoes), ECHO_PRICE))
            total += full_fit(series, rows, extra=extra).evidence - full_fit(series, rows).evidence
        return total - margin * len(rows) * len(rivals)

    blocks = np.array_split(np.arange(LAGS, len(signals)), len(signals) // BLOCK + 1)
    gains = [gain(blocks[k]) for k in pws.spread_rows(len(blocks), BLOCKS)]
    return bool(sum(gains) > CONVINCING and np.median(gains) > ECHO_PRICE)


def _track(
    group: list[int],
    signals: pws.Array,
    gaps: pws.Mask,
    tracks: Sequence[SignalTrack],
    cycles: list[Cycle],
    kernel: pws.Kernel | None,
) -> PatternTrack:
    found, cycle = cycles[0], cycles[0].length
    has_season = cycle <= LONGEST_PERIOD and all(track.series.season.size for track in tracks)
    has_trend = uniform_filter1d(signals, cycle, axis=0).var() > TREND_SHARE * signals.var()
    if cycle > LONGEST_PERIOD and not any(track.series.sources.any() for track in tracks):
        wins = found.is_sure  # no term of a regression reaches so far back
    else:  # a season may ride on a trend, whose changes windows cannot see
        wins = _echoes_pay(signals, tracks, cycle, kernel, TREND_MARGIN * (has_season and has_trend))
    return PatternTrack(
        group,
        signals,
        gaps,
        cycle,
        max([cycle, *(each.length for each in cycles if each.is_sure)]),
        kernel,
        tracks[0].cutter.min_length,
        wins,
        has_season,
        has_trend,
        found.skill > CLEAR or cycle > RESONANCE,
    )


def _followers(signals: pws.Array, members: pws.Mask) -> pws.Mask:
    """The members of a pattern, and the signals that move with any of them."""
    steps = np.diff(signals, axis=0)
    steps = pws.Scaling.standard(steps)(steps)
    return members | (np.abs(steps.T @ steps[:, members]).max(axis=1) > MOVES_WITH * len(steps))


def repeating(records: pws.Records, tracks: Sequence[SignalTrack], fewest: int) -> list[PatternTrack]:
    """The groups of signals that repeat a pattern: first all together, then each of the rest alone."""
    outputs = pd.DataFrame(records.outputs).interpolate(limit_direction="both").to_numpy()
    outputs, sizes = pws.Scaling.standard(outputs)(outputs), np.bincount(records.experiment)
    # Of equal windows the first would always be chosen, so they are made to differ by a trifle.
    outputs += TRIFLE * np.random.default_rng(0).normal(size=outputs.shape)
    kernel, found = tracks[0].scorer.family.kernel, list[PatternTrack]()
    for group in [list(range(len(tracks)))] * (len(tracks) > 1) + [[j] for j in range(len(tracks))]:
        if any(group[0] in each.signals for each in found):
            continue
        cycles = find_cycles(outputs[:, group], sizes.mean(), kernel)
        if cycles and 2 * cycles[0].length * fewest <= sizes.max():
            group = np.compress(_followers(outputs[:, group], cycles[0].members), group).tolist()
            gaps = binary_opening(np.isnan(records.outputs[:, group]), np.ones((LONG_GAP, 1))).any(axis=1)
            track = _track(group, outputs[:, group], gaps, [tracks[j] for j in group], cycles, kernel)
            # Where it loses it still shows a change of shape, unless an input may have made that.
            found += [track] * (track.stands_alone or not records.n_inputs)
    return found
