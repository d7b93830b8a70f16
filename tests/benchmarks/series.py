"""Synthetic series. Each maker takes a random generator and gives (y, u, change points)."""

import numpy as np
from scipy.signal import lfilter


def lengths(rng, low=100, high=300):
    return rng.integers(low, high, rng.integers(2, 6))


def ar(rng, count, *coefficients, tail=None):
    shocks = rng.normal(size=count + 200) if tail is None else rng.standard_t(tail, count + 200)
    return lfilter([1], [1, *(-c for c in coefficients)], shocks)[200:]


def simulate(rng, laws, sizes, noise, with_input=False):
    """Cycle through ``laws`` of (y_{k−1}, y_{k−2}, u_{k−1}), one a segment."""
    which = np.repeat(np.arange(len(sizes)) % len(laws), sizes)
    y = rng.normal(size=len(which)) * np.broadcast_to(noise, len(laws))[which]
    u = rng.uniform(-1, 1, len(y))
    for k in range(2, len(y)):
        y[k] += laws[which[k]](y[k - 1], y[k - 2], u[k - 1])
    return y, u if with_input else None, np.cumsum(sizes)[:-1]


def switching(laws, noise=1.0, with_input=False):
    return lambda rng: simulate(rng, laws, lengths(rng), noise, with_input)


def steady(law, noise=1.0, with_input=False):
    return lambda rng: simulate(rng, [law], [rng.integers(200, 1500)], noise, with_input)


def unchanged(make):
    """``make(rng, t)`` gives the series at the times t = 0, 1, …"""
    return lambda rng: (make(rng, np.arange(rng.integers(100, 1500))), None, [])


def levels(noise, jump=3.0, low=40, high=200):
    def make(rng):
        sizes = lengths(rng, low, high)
        steps = jump * rng.uniform(1, 2, len(sizes)) * rng.choice([-1, 1], len(sizes))
        return (
            np.repeat(steps.cumsum(), sizes) + noise(rng, np.arange(sizes.sum())),
            None,
            sizes.cumsum()[:-1],
        )

    return make


def white(rng, t):
    return rng.normal(size=len(t))


def spiky(rng, t):
    return white(rng, t) + (rng.random(len(t)) < 0.01) * rng.normal(0, 30, len(t))


def seasonal(rng, t):
    period = rng.choice([4, 7, 12, 24])
    return white(rng, t) + rng.normal(0, 3, period)[t % period]


def kinks(rng):
    sizes = lengths(rng, 40, 150)
    turns = rng.uniform(0.3, 0.8, len(sizes)) * rng.choice([-1, 1], len(sizes))
    return np.repeat(turns.cumsum(), sizes).cumsum() + rng.normal(size=sizes.sum()), None, sizes.cumsum()[:-1]


def drifts(rng):
    sizes = lengths(rng, 15, 60)
    turns = rng.uniform(1.5, 3, len(sizes)) * rng.choice([-1, 1], len(sizes))
    return (
        (np.repeat(turns.cumsum(), sizes) + rng.normal(size=sizes.sum())).cumsum(),
        None,
        sizes.cumsum()[:-1],
    )


def climb(rng, drift, season=0.0):
    """A walk whose steps have momentum. With a ``season``, that and the noise grow with the level."""
    t, period = np.arange(len(drift)), rng.choice([4, 7, 12])
    y = (drift + 0.87 * ar(rng, len(t), 0.5)).cumsum()
    return np.exp((y + rng.normal(0, season, period)[t % period]) / len(t)) if season else y


def slumps(season):
    def make(rng):
        sizes = rng.integers([60, 10, 60, 10, 60], [130, 30, 130, 30, 130])[: rng.choice([3, 5])]
        drift = np.where(np.arange(len(sizes)) % 2, -rng.uniform(2, 4, len(sizes)), 1)
        return climb(rng, drift.repeat(sizes), season), None, sizes.cumsum()[:-1]

    return make


def smeared(rng):
    y, _, changes = levels(lambda rng, t: ar(rng, len(t), 0.9, tail=3), 20.0, 25, 80)(rng)
    return lfilter([0.5, 0.3, 0.2], 1, y - y[0]), None, changes


def on_and_off(rng):
    sizes = rng.integers(18, 60, rng.integers(4, 10))
    y = np.repeat(np.arange(len(sizes)) % 2, sizes) * rng.uniform(20, 40) + ar(rng, sizes.sum(), 0.85, tail=3)
    return lfilter([0.5, 0.3, 0.2], 1, y), None, sizes.cumsum()[:-1]


def pushed(rng):
    """A steady system whose input makes its level jump."""
    u = np.repeat(rng.normal(size=8), rng.integers(30, 150, 8))
    return lfilter([0, 1], [1, -0.4], u + 0.03 * rng.normal(size=len(u))), u, []


def alternating(rng):
    size, count = rng.choice([50, 100, 200]), rng.integers(4, 12)
    t = np.arange(size * count)
    return rng.uniform(2, 8) * (t // size % 2) + white(rng, t), None, size * np.arange(1, count)


def with_gaps(make):
    def gapped(rng):
        y, u, changes = make(rng)
        y[rng.random(len(y)) < 0.05] = np.nan
        start = rng.integers(len(y) - 30)
        if all(not start - 5 < change < start + 35 for change in changes):
            y[start : start + 30] = np.nan
        return y, u, changes

    return gapped


def wave(rng, t):
    return np.sin(2 * np.pi * rng.uniform(0.5, 5) * t / len(t) + rng.uniform(0, 6))


def saturating(a, b, u):
    return a * b * (a + 2.5) / (1 + a * a + b * b) + u


def ringing(a, b, u):
    return 2 * a * np.sinc(a + u) / (1 + b * b * u * u)


def threshold(a, b, u):
    return 0.7 * a - 1 if a > 0 else -0.6 * a + 0.5


RESONANCES = [lambda a, b, u, c=c: c * a - 0.8 * b for c in (1.4, 0.2, -1.0)]


def long_series(size, nonlinear=False):
    """Segments of about a thousand samples."""
    rng = np.random.default_rng(0)
    sizes = rng.multinomial(size, rng.dirichlet([8] * max(size // 1000, 2)))
    return simulate(rng, [saturating, ringing] if nonlinear else RESONANCES, sizes, 0.1, nonlinear)


SWITCHING = {
    "AR(1), same mean and variance": switching([lambda a, b, u: 0.7 * a, lambda a, b, u: -0.7 * a]),
    "AR(1) and white, same variance": switching([lambda a, b, u: 0.9 * a, lambda a, b, u: 0], [0.436, 1]),
    "AR(2), moving resonance": switching(RESONANCES),
    "ARX, gain and pole": switching(
        [lambda a, b, u: 0.6 * a + u, lambda a, b, u: 0.6 * a - u, lambda a, b, u: 0.1 * a - u], 0.2, True
    ),
    "ARX, 5% of gain in little noise": switching(
        [lambda a, b, u, c=c: 0.6 * a + c * u for c in (1, 1.05)], 0.01, True
    ),
    "nonlinear AR, same mean and variance": switching(
        [lambda a, b, u: 1.2 * np.cos(2 * a), lambda a, b, u: -1.2 * np.cos(2 * a)], 0.4
    ),
    "nonlinear AR, three laws": switching(
        [threshold, lambda a, b, u: 2 * np.sin(2 * a), lambda a, b, u: 1.8 * np.tanh(a * b)], 0.4
    ),
    "nonlinear ARX, the paper's two laws": switching([saturating, ringing], 0.1, True),
    "nonlinear ARX, same mean and variance": switching(
        [lambda a, b, u: 2 * u * np.tanh(a), lambda a, b, u: -2 * u * np.tanh(a)], 0.3, True
    ),
}
STATIONARY = {
    "white": unchanged(white),
    "AR(1), 0.9": unchanged(lambda rng, t: ar(rng, len(t), 0.9)),
    "AR(1), 0.99": unchanged(lambda rng, t: ar(rng, len(t), 0.99)),
    "AR(2), resonant": unchanged(lambda rng, t: ar(rng, len(t), 1.6, -0.9)),
    "ARMA": unchanged(lambda rng, t: ar(rng, len(t), 0.95) + 2 * white(rng, t)),
    "moving average": unchanged(lambda rng, t: lfilter(np.ones(10), 1, white(rng, t))),
    "AR(1), Student 3": unchanged(lambda rng, t: ar(rng, len(t), 0.6, tail=3)),
    "AR(1) with outliers": unchanged(lambda rng, t: ar(rng, len(t), 0.8) + spiky(rng, t)),
    "skewed": unchanged(lambda rng, t: rng.lognormal(size=len(t))),
    "counts": unchanged(lambda rng, t: rng.poisson(rng.uniform(0.2, 3), len(t)).astype(float)),
    "volatility clusters": unchanged(lambda rng, t: white(rng, t) * np.exp(0.12 * ar(rng, len(t), 0.97))),
    "seasonal": unchanged(seasonal),
    "ARX": steady(lambda a, b, u: 1.2 * a - 0.5 * b + u, 0.2, True),
    "ARX, input in steps": pushed,
    "short, AR(1)": lambda rng: (ar(rng, rng.integers(15, 100), rng.uniform(0, 0.95)), None, []),
    "nonlinear ARX in little noise": steady(saturating, 0.003, True),
    "logistic map": steady(lambda a, b, u: 3.9 * abs(a) * (1 - abs(a)), 0.001),
    "threshold AR": steady(threshold, 0.5),
    "nonlinear ARX": steady(lambda a, b, u: (saturating if a + b >= 0 else ringing)(a, b, u), 0.1, True),
    "AR(1) with gaps": with_gaps(unchanged(lambda rng, t: ar(rng, len(t), 0.95))),
}
SMOOTH = {
    "line": unchanged(lambda rng, t: 0.05 * t + white(rng, t)),
    "wave": unchanged(lambda rng, t: 10 ** rng.uniform(0, 2) * wave(rng, t) + white(rng, t)),
    "wave without noise": unchanged(wave),
    "wave in AR noise": unchanged(lambda rng, t: 10 * wave(rng, t) + ar(rng, len(t), 0.7)),
    "sigmoid": unchanged(lambda rng, t: 10 * np.tanh(8 * (t / len(t) - 0.5)) + white(rng, t)),
    "growth": unchanged(lambda rng, t: np.exp(3 * t / len(t) + 0.03 * white(rng, t))),
    "growth with seasons": unchanged(lambda rng, t: np.exp(2 * t / len(t) + 0.02 * seasonal(rng, t))),
    "random walk": unchanged(lambda rng, t: white(rng, t).cumsum()),
    "random walk, short": lambda rng: (rng.normal(0.5, 1, rng.integers(20, 100)).cumsum(), None, []),
    "random walk, Student 4": unchanged(lambda rng, t: rng.standard_t(4, len(t)).cumsum()),
    "random walk in noise": unchanged(
        lambda rng, t: rng.uniform(0.1, 1) * white(rng, t).cumsum() + white(rng, t)
    ),
    "climb with seasons": lambda rng: (climb(rng, np.ones(rng.integers(150, 450)), 4.0), None, []),
    "random walk with gaps": with_gaps(unchanged(lambda rng, t: white(rng, t).cumsum())),
}
OTHER_CHANGES = {
    "levels": levels(white),
    "small levels": levels(white, 1.0, 100, 300),
    "short levels": levels(white, 3.0, 12, 40),
    "alternating levels": alternating,
    "levels without noise": levels(lambda rng, t: 0 * t),
    "levels in AR noise": levels(lambda rng, t: ar(rng, len(t), 0.7), 5.0),
    "levels with outliers": levels(spiky),
    "levels, Student 3": levels(lambda rng, t: rng.standard_t(3, len(t))),
    "levels with seasons": levels(seasonal),
    "levels with gaps": with_gaps(levels(white)),
    "jumps on a wave": levels(lambda rng, t: 8 * wave(rng, t) + white(rng, t), 6.0),
    "jumps in a random walk": levels(lambda rng, t: white(rng, t).cumsum(), 15.0),
    "smeared jumps": smeared,
    "on and off": on_and_off,
    "slopes": kinks,
    "drifts of a random walk": drifts,
    "slumps in a climb": slumps(0.0),
    "slumps in a climb with seasons": slumps(4.0),
    "variance": switching([lambda a, b, u: 0] * 2, [1, 3]),
}


def settling(numerator, denominator):
    """Steps in level, seen through a filter that takes some samples to settle."""

    def make(rng):
        y, _, changes = levels(lambda rng, t: 0 * t, 12.0)(rng)
        return lfilter(numerator, denominator, y - y[0]) + rng.normal(size=len(y)), None, changes

    return make


ONSETS = {
    "steps that ring": settling([1.0], [1, -0.7, 0.7]),
    "steps that ramp": settling(np.full(12, 1 / 12), [1]),
    "steps that lag": settling([0.25], [1, -0.75]),
}
