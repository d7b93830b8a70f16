"""The evidence of every prefix of some rows, in one pass. Cuts in space and in time both use it."""

import math

import numpy as np

import pwsframework as pws


@pws.compiled
def running_terms(table: pws.Array, ridge: pws.Array) -> tuple[pws.Array, pws.Array]:
    """The log-determinant and the misfit of the first 0, 1, …, n rows, by Givens rotations without roots.

    ``table`` holds one term a row, then y; ``ridge`` holds the terms' prior precisions.
    """
    width, count = len(ridge), table.shape[1]
    log_dets, misfits = np.zeros(count + 1), np.zeros(count + 1)
    pivots, triangle, row = ridge.copy(), np.zeros((width, width + 1)), np.empty(width + 1)
    for i in range(count):
        for j in range(width + 1):
            row[j] = table[j, i]
        weight = 1.0
        for j in range(width):
            grown = pivots[j] + weight * row[j] ** 2
            share = weight * row[j] / grown
            weight, pivots[j] = weight * pivots[j] / grown, grown
            for later in range(j + 1, width + 1):
                row[later] -= row[j] * triangle[j, later]
                triangle[j, later] += share * row[later]
        log_dets[i + 1], misfits[i + 1] = (
            log_dets[i] - math.log(weight),
            misfits[i] + weight * row[width] ** 2,
        )
    return log_dets, misfits
