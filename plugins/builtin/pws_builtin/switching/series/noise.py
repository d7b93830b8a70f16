"""Noise with heavy tails or a size that drifts or grows, none of which is a change."""

import math

import numpy as np

import pwsframework as pws

TAILS = (300.0, 40.0, 12.0, 6.0, 3.5, 2.0, 1.0)  # Student's degrees of freedom
DRIFTS = (0.008, 0.03, 0.1)  # the share of the variance that each sample renews
TAIL_PRICE, GROWTH_PRICE, DRIFT_PRICE = 1.0, 3.0, 6.0


@pws.compiled
def _student(squares: pws.Array, tail: float, drift: float, variance: float, weights: pws.Array) -> float:
    """The log-likelihood from a starting ``variance``. Fills in the weights for least squares."""
    total = len(squares) * (
        math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2) - math.log(math.pi * tail) / 2
    )
    excess = scale = 1.0
    for i, square in enumerate(squares):
        weights[i] = (tail + 1) / (tail * variance + square)
        excess, scale = excess * (1 + square / (tail * variance)), scale * variance
        if i % 8 == 7 or i == len(squares) - 1:  # logarithms are the main cost
            total -= ((tail + 1) * math.log(excess) + math.log(scale)) / 2
            excess = scale = 1.0
        if drift:
            variance *= 1 + drift * (1 + 3 / tail) * (weights[i] * square - 1)
    return total


@pws.compiled
def _steady_variance(squares: pws.Array, tail: float, variance: float) -> float:
    for _ in range(30):
        ratio = 0.0
        for square in squares:
            ratio += (tail + 1) * square / (tail * variance + square) / len(squares)
        variance *= ratio ** (1 + 2 / tail)
        if abs(ratio - 1) * math.sqrt(len(squares)) < 0.1:
            break
    return variance


@pws.compiled
def _best_tail(squares: pws.Array, kinds: int) -> tuple[float, pws.Array]:
    """As ``best_noise``, among so many ``kinds`` of size: a steady one, and then each of the drifts."""
    count = len(squares)
    best = -count * (1 + math.log(2 * math.pi * squares.mean())) / 2
    weights, trial = np.ones(count), np.empty(count)
    for kind in range(kinds):
        drift = DRIFTS[kind - 1] if kind else 0.0
        if drift and drift * count < 2:
            continue
        opening = squares[: int(1 / drift)] if drift else squares
        variance, previous = opening.mean(), -np.inf
        for tail in TAILS:
            variance = _steady_variance(opening, tail, variance)
            value = _student(squares, tail, drift, variance, trial) - (DRIFT_PRICE if drift else TAIL_PRICE)
            if value > best:
                best, weights, trial = value, trial, weights
            if value < previous:
                break
            previous = value
    return best, weights


@pws.compiled
def level_noise(squares: pws.Array) -> tuple[float, pws.Array]:
    """As ``best_noise``, of a size that does not grow steadily."""
    return _best_tail(squares, 1 + len(DRIFTS))


@pws.compiled
def best_noise(squares: pws.Array) -> tuple[float, pws.Array]:
    """The log-likelihood of squared residuals under their best noise model, less its price, and weights."""
    best, weights = level_noise(squares)
    # Roots of the errors show a steady growth nearly as well as squares, and heavy tails barely move them.
    time, roots = np.linspace(-1, 1, len(squares)), np.sqrt(np.sqrt(squares))
    rate = 4 * np.sum(time * roots) / (np.sum(time**2) * roots.mean())  # of the log variance
    if rate**2 * len(squares) / 12 > GROWTH_PRICE:  # about the nats that it would gain
        calming = np.exp(-rate * time)
        value, trial = _best_tail(squares * calming, 1)
        if value - GROWTH_PRICE > best:
            return value - GROWTH_PRICE, trial * calming
    return best, weights


def log_sizes(squares: pws.Array) -> pws.Array:
    """Logarithms of squared errors, which heavy tails barely move, and nor do errors near zero."""
    return np.log(squares + 0.1 * np.median(squares))
