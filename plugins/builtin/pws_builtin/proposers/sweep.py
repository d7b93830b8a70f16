"""Scoring every cut of an ordering of the samples, in two passes."""

import numpy as np

import pwsframework as pws

from ..evidence.mode import SEARCH_FLOOR
from ..evidence.running import running_terms
from ..evidence.score import mode_evidence


@pws.compiled
def _prefix_evidence(table: pws.Array) -> pws.Array:
    log_dets, misfits = running_terms(table, np.ones(len(table) - 1))
    for count in range(len(misfits)):
        misfits[count] = mode_evidence(float(count), log_dets[count], misfits[count], SEARCH_FLOOR)
    return misfits


def best_cut(features: pws.Array, y: pws.Array, keys: pws.Array, least: int) -> tuple[float, float]:
    """The best evidence of two linear models, with unit priors, on either side of a threshold on ``keys``."""
    order = np.argsort(keys)
    table = np.vstack([features.T, y])
    forwards, backwards = (_prefix_evidence(table.take(rows, axis=1)) for rows in (order, order[::-1]))
    evidence = forwards + backwards[::-1]
    ranked = keys[order]
    evidence[1:-1][np.diff(ranked) < 1e-9] = -np.inf  # no threshold parts equal keys
    cut = least + int(np.argmax(evidence[least:-least]))
    return evidence[cut], (ranked[cut - 1] + ranked[cut]) / 2
