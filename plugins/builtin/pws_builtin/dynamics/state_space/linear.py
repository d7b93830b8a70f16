"""Linear state-space models of rising order."""

import attrs
import numpy as np

import pwsframework as pws

from ..misfit import effective_size
from ..prices import cheapest, is_meagre
from .draft import Draft
from .fit import EXACT, Fit, Stretches
from .growth import UNSEEN
from .moves import promising, states
from .resonances import resonant_starts
from .subspace import anchored, subspace_starts
from .workshop import LENGTH, ROWS, Grown, Workshop

SLOW = 100  # independent outputs: with fewer, a window's free initial state would explain too much of it
MOST_RESONANT = 40  # states
EARLY = 0.75  # of each window
LEAP = 0.2  # in the log error, which a model of resonances must gain
SOURCE = "linear state space"


def ladder(workshop: Workshop, feedthrough: bool) -> list[Grown]:
    """Each order starts from the subspace estimate, and from the order below with one more state."""
    units, held_out, rng = workshop.units, workshop.held_out, np.random.default_rng(0)
    data = units.stretches(held_out, LENGTH, ROWS)
    if effective_size(data.outputs) < SLOW:
        data = units.stretches(held_out, 4 * LENGTH, 2 * ROWS)
    limits = units.outputs(workshop.limits.T).T
    predicts = held_out.feedback or not len(units.lags)  # a free run would mislead, or tell nothing
    starts = subspace_starts(data, units.lags, workshop.most_states, feedthrough, predicts)
    resonant = [] if predicts or is_meagre(held_out) else _resonant(workshop, data, limits, feedthrough)
    entries: list[Grown] = []
    fit = None
    for order in range(1, workshop.most_states + 1):
        if entries and order > max(cheapest(entries).machine.order, len(limits)) + 2:
            break
        fits = [_fit(each, data, limits) for each in starts[order - 1 : order]]
        fits += [
            each.of(attrs.evolve(each.draft, blocks=each.draft.blocks[:0]))
            for each in resonant
            if each.point.form.order == order
        ]
        fits = sorted(fits, key=lambda each: each.point.misfit)[:1]
        fits += [fit.of(each) for each in promising(fit, [states], rng)] if fit else []
        fits = [each for each in fits if each.advance(12).loss < np.inf]
        if not fits or (fit and not (workshop.order or workshop.holds(fits[0].draft))):
            break
        if (fit := anchored(min(fits, key=lambda each: each.point.misfit)).advance(10)).loss == np.inf:
            break
        if workshop.order in (None, order):
            entries += [workshop.judged(each, SOURCE) for each in (fit, *_integrating(fit, held_out.horizon))]
    return entries + _leaping(workshop, cheapest(entries).fit, resonant) if entries else []


def _fit(draft: Draft, data: Stretches, limits: pws.Array) -> Fit:
    return Fit(attrs.evolve(draft, form=attrs.evolve(draft.form, limits=limits)), data)


def _resonant(workshop: Workshop, data: Stretches, limits: pws.Array, feedthrough: bool) -> list[Fit]:
    """Models of more and more resonances, which have seen only the early part of each window."""
    lags, part = workshop.units.lags, data.part(data.early(EARLY))
    most = workshop.order or min(MOST_RESONANT, workshop.held_out.warm_up - lags.span)
    fits = (_fit(draft, part, limits) for draft in resonant_starts(part, lags, most, feedthrough))
    return [Fit(each.draft, data, each.size, each.point.starts) for each in fits]


def _leaping(workshop: Workshop, best: Fit, resonant: list[Fit]) -> list[Grown]:
    """Each of several resonances may explain too little for the ladder to go on.

    Enough of them, each free to ring, fit anything. So the part that they have not seen chooses their number.
    """
    early, order = best.data.early(EARLY), workshop.order
    fits = [
        each for each in resonant if (each.point.form.order == order if order else workshop.holds(each.draft))
    ]

    def late_error(fit: Fit) -> float:
        return float(np.log(np.mean(fit.run_errors[~early] ** 2, axis=0) + EXACT**2).mean() / 2)

    fit = min(fits, key=lambda each: late_error(each) + UNSEEN * workshop.price(each), default=best)
    return [workshop.judged(fit.advance(16), SOURCE)] if late_error(fit) < late_error(best) - LEAP else []


def _integrating(fit: Fit, horizon: int) -> list[Fit]:
    """With exact integrators for the poles that the record can hardly tell from 1."""
    n, fits = fit.point.form.order, [fit]
    poles = np.linalg.eigvals(fit.point.form.weights[:n, :n])
    for _ in range(min(int(np.sum(np.abs(poles - 1) * horizon < 2)), len(fit.point.form.limits))):
        if (each := anchored(fits[-1], integrate=True).advance(20)).loss < np.inf:
            fits.append(each)
    return fits[1:]
