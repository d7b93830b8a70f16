"""Scoring every cut of an ordering of the samples, in two passes."""

import numpy as np

import pwsframework as pws

from ..evidence.mode import SEARCH_FLOOR
from ..evidence.score import mode_evidence


@pws.compiled
def _prefix_evidence(features: pws.Array, y: pws.Array, order: pws.Indices) -> pws.Array:
    """The evidence of the first 0, 1, 2, … points, by recursive least squares."""
    rank = features.shape[1]
    covariance, weights, gain = np.eye(rank), np.zeros(rank), np.zeros(rank)
    evidence, log_det, misfit = np.zeros(len(order) + 1), 0.0, 0.0
    for count in range(len(order)):
        row, error, variance = features[order[count]], y[order[count]], 1.0
        for j in range(rank):
            total = 0.0
            for k in range(rank):
                total += covariance[j, k] * row[k]
            gain[j] = total
            variance += total * row[j]
            error -= weights[j] * row[j]
        for j in range(rank):
            share = gain[j] / variance
            weights[j] += share * error
            for k in range(rank):
                covariance[j, k] -= share * gain[k]
        log_det += np.log(variance)
        misfit += error * error / variance
        evidence[count + 1] = mode_evidence(count + 1.0, log_det, misfit, SEARCH_FLOOR)
    return evidence


def best_cut(features: pws.Array, y: pws.Array, keys: pws.Array, least: int) -> tuple[float, float]:
    """The best evidence of two linear models, with unit priors, on either side of a threshold on ``keys``."""
    order = np.argsort(keys)
    evidence = _prefix_evidence(features, y, order) + _prefix_evidence(features, y, order[::-1].copy())[::-1]
    ranked = keys[order]
    evidence[1:-1][np.diff(ranked) < 1e-9] = -np.inf  # no threshold parts equal keys
    cut = least + int(np.argmax(evidence[least:-least]))
    return evidence[cut], (ranked[cut - 1] + ranked[cut]) / 2
