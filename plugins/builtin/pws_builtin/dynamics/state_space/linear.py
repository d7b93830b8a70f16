"""Linear state-space models of rising order."""

import attrs
import numpy as np

from ..misfit import effective_size
from ..prices import cheapest, is_meagre
from .fit import Fit
from .moves import promising, states
from .subspace import PAST, anchored, subspace_starts
from .workshop import LENGTH, ROWS, Grown, Workshop

SLOW = 100  # independent outputs: with fewer, a window's free initial state would explain too much of it
LONG_PAST = 96  # lags, which tell close resonances apart where they are finely sampled
LEAP = 0.4  # in the log squared error, which a far higher order must gain even before it is fitted
SOURCE = "linear state space"


def ladder(workshop: Workshop, feedthrough: bool) -> list[Grown]:
    """Each order starts from the subspace estimate, and from the order below with one more state."""
    units, held_out, rng = workshop.units, workshop.held_out, np.random.default_rng(0)
    data = units.stretches(held_out, LENGTH, ROWS)
    if effective_size(data.outputs) < SLOW:
        data = units.stretches(held_out, 4 * LENGTH, 2 * ROWS)
    limits = units.outputs(workshop.limits.T).T
    predicts = held_out.feedback or not len(units.lags)  # a free run would mislead, or tell nothing
    # A longer past needs rows to spare, and an output that makes only a handful of moves has no resonance.
    is_rich = len(data.rows) > 8 * PAST * (data.inputs.shape[1] - 1 + len(limits)) and not is_meagre(held_out)
    starts = [
        subspace_starts(data, units.lags, workshop.most_states, feedthrough, predicts, past)
        for past in (PAST, LONG_PAST)[: 1 + is_rich]
    ]
    entries: list[Grown] = []
    fit = None
    for order in range(1, workshop.most_states + 1):
        drafts = (each for some in starts for each in some[order - 1 : order])
        fits = [Fit(attrs.evolve(each, form=attrs.evolve(each.form, limits=limits)), data) for each in drafts]
        fits = sorted(fits, key=lambda each: each.point.misfit)[:1]
        if fit and entries and order > max(cheapest(entries).machine.order, len(limits)) + 2:
            # Several resonances may each explain little until all are there.
            if not (fits and fits[0].point.misfit < fit.point.misfit - LEAP * len(limits)):
                continue
        elif fit and fit.point.form.order == order - 1:
            fits += [fit.of(each) for each in promising(fit, [states], rng)]
        fits = [each for each in fits if each.advance(12).loss < np.inf]
        if not fits or (fit and not (workshop.order or workshop.holds(fits[0].draft))):
            break
        if (fit := anchored(min(fits, key=lambda each: each.point.misfit)).advance(10)).loss == np.inf:
            break
        if workshop.order in (None, order):
            entries += [workshop.judged(each, SOURCE) for each in (fit, *_integrating(fit, held_out.horizon))]
    return entries


def _integrating(fit: Fit, horizon: int) -> list[Fit]:
    """With exact integrators for the poles that the record can hardly tell from 1."""
    n, fits = fit.point.form.order, [fit]
    poles = np.linalg.eigvals(fit.point.form.weights[:n, :n])
    for _ in range(min(int(np.sum(np.abs(poles - 1) * horizon < 2)), len(fit.point.form.limits))):
        if (each := anchored(fits[-1], integrate=True).advance(20)).loss < np.inf:
            fits.append(each)
    return fits[1:]
