"""Which local models are the same function, allowing for the solver's tolerance."""

import numpy as np

import pwsframework as pws


def equal_groups(local: pws.LocalModels, tol: float | None = None) -> pws.Indices:
    """Number the distinct functions. Two are equal within ``tol`` of the typical norm, by default √gap."""
    coef = local.coef
    tol = np.sqrt(np.clip(local.gap, 1e-12, 1e-4)) if tol is None else tol
    radius = tol * np.sqrt(np.vdot(coef, coef) / len(coef))
    # Equal functions are also close along any one direction, which spares comparing every pair.
    centred = coef - coef.mean(axis=0)
    along = centred @ centred[np.argmax(np.vecdot(centred, centred))]
    along /= np.sqrt(along.max()) or 1.0
    order = np.argsort(along, kind="stable")
    ends = np.searchsorted(along[order], along[order] + radius, side="right")
    groups = np.full(len(coef), -1)
    for start, leader in enumerate(order):
        if groups[leader] < 0:
            near = order[start : ends[start]]
            near = near[groups[near] < 0]
            groups[near[np.linalg.norm(coef[near] - coef[leader], axis=1) <= radius]] = leader
    return pws.by_first_appearance(groups)
