"""Guarding against a lucky model, where the record is short for the models that it tempts.

Many fit such a record closely, and they differ on other inputs. There their median simulates far better than
any one of them, so one model is taught to follow it.
"""

from contextlib import suppress
from functools import partial

import numpy as np

import pwsframework as pws

from .fit import Fit, Stretches
from .growth import FEWEST, extended
from .workshop import Workshop

MEMBERS, PUPILS = 12, 2
GAIN = 0.15  # in the log error on unseen folds, by which the members' median must beat the linear model
ROUNDS, TRIED = (
    4,
    2,
)  # the first changes that a member makes, and those it chooses from; few keep the members apart
SURROGATES, LOUDER = 4, 1.1  # records of other inputs, and how much larger those are
FAR = 10.0  # deviations of an output, at which a divergence is clipped


def _surrogates(data: Stretches, rng: np.random.Generator) -> pws.Array:
    """Inputs with the record's spectrum and levels, but other phases."""
    inputs = data.inputs[:, :-1]
    spectrum, levels, parts = np.fft.rfft(inputs, axis=0), np.sort(inputs, axis=0), []
    for _ in range(SURROGATES):
        turned = np.fft.irfft(
            spectrum * np.exp(2j * np.pi * rng.random((len(spectrum), 1))), len(inputs), axis=0
        )
        parts.append(LOUDER * np.take_along_axis(levels, turned.argsort(axis=0).argsort(axis=0), axis=0))
    return np.c_[np.vstack(parts), np.ones(SURROGATES * len(inputs))]


def _means(fit: Fit) -> pws.Array:
    return np.tile(fit.point.Z[:, : fit.point.form.order].mean(axis=0), (SURROGATES, 1))


@np.errstate(all="ignore")
def _outputs(fit: Fit, inputs: pws.Array) -> pws.Array:
    """From the mean state."""
    form, edges = fit.point.form, np.arange(SURROGATES + 1) * len(fit.data.rows)
    values = form.track(np.c_[np.zeros((len(inputs), form.order)), inputs], edges, _means(fit)).values
    return np.nan_to_num(values, nan=FAR).clip(-FAR, FAR).clip(*form.limits.T)


def _changed(workshop: Workshop, fit: Fit, rng: np.random.Generator) -> Fit:
    """By a change that need not pay."""
    return workshop.changed(fit, rng, np.inf if fit.draft.predicts else FEWEST, TRIED) or fit


def _running(fit: Fit) -> Fit:
    return fit.running(FEWEST, 6)


def _member(workshop: Workshop, seed: int, job: tuple[int, int, Fit]) -> Fit:
    number, fold, root = job
    fit, rng = workshop.outside(root, fold), np.random.default_rng([seed, number, 1])
    for _ in range(ROUNDS):
        fit = _changed(workshop, fit, rng)
    return fit


def _widened(workshop: Workshop, seed: int, data: Stretches, job: tuple[int, Fit]) -> Fit:
    fit = extended(workshop, job[1], data, np.inf if job[1].draft.predicts else FEWEST).advance(10)
    return (
        _changed(workshop, fit, np.random.default_rng([seed, job[0], len(data.rows)]))
        if fit.loss < np.inf
        else fit
    )


def widened(workshop: Workshop, members: list[Fit], data: Stretches, search: pws.Search) -> list[Fit]:
    """The members on more rows, each with one more change for what is new in them."""
    fits = search.map(partial(_widened, workshop, search.random_state, data), list(enumerate(members)))
    return [fit for fit in fits if fit.loss < np.inf]


def _run(workshop: Workshop, fit: Fit, spans: pws.Indices) -> pws.Array:
    held_out = workshop.held_out
    with suppress(pws.DivergenceError):
        if fit.loss < np.inf:
            errors = held_out.run_errors(held_out.with_noise(workshop.published(fit)), spans)
            return (errors / held_out.scaling.scale).clip(-FAR, FAR)
    return np.full((np.diff(spans).sum(), len(workshop.limits)), FAR)


def members_of(workshop: Workshop, roots: tuple[Fit, ...], search: pws.Search) -> list[Fit]:
    """Models grown each without one fold; none, unless on those folds they beat the first root."""
    held_out, count = workshop.held_out, len(workshop.held_out.folds)
    jobs = [
        (number, number % count, roots[(number + number // count) % len(roots)]) for number in range(MEMBERS)
    ]
    members, gains = search.map(partial(_member, workshop, search.random_state), jobs), []
    for fold, spans in enumerate(map(held_out.tested, held_out.folds)):
        median = np.median([_run(workshop, _running(each), spans) for each in members[fold::count]], axis=0)
        linear = _run(workshop, workshop.outside(roots[0], fold).advance(8), spans)
        gains.append(np.log((linear**2).mean(axis=0) / (median**2).mean(axis=0)).mean() / 2)
    # A fold with an event of its own is lost on every model, so the worst one does not count.
    return widened(workshop, members, roots[0].data, search) if np.mean(np.sort(gains)[1:]) > GAIN else []


def taught(workshop: Workshop, members: list[Fit], seed: int) -> Fit | None:
    """A model that follows the record, and the members' median on other inputs, in rows numbered −1."""
    members = [each for each in map(_running, members) if each.loss < np.inf]
    if not members:
        return None
    members = sorted(members, key=lambda each: each.point.misfit)[: 1 + 3 * len(members) // 4]
    data, held_out = members[0].data, workshop.held_out
    inputs = _surrogates(data, np.random.default_rng(seed))
    outputs = np.array([_outputs(member, inputs) for member in members])
    median, edges = (
        np.median(outputs, axis=0),
        np.r_[data.edges, len(data.rows) * (2 + np.arange(SURROGATES))],
    )
    signals = np.vstack([data.inputs, inputs]), np.vstack([data.outputs, median])
    lesson = Stretches(np.r_[data.rows, np.full(len(inputs), -1)], *signals, edges, data.density)
    nearest = [members[i] for i in np.mean((outputs - median) ** 2, axis=(1, 2)).argsort()[:PUPILS]]
    pupils = [Fit(each.draft, lesson, None, np.vstack([each.point.starts, _means(each)])) for each in nearest]
    spans = held_out.tested(np.vstack(held_out.folds))

    def straying(pupil: Fit) -> float:
        """From the lesson; and from the record, with states that are estimated as in use."""
        return float(np.mean(pupil.point.errors**2) + np.mean(_run(workshop, pupil, spans) ** 2))

    return min((each for each in pupils if each.advance(16).loss < np.inf), key=straying, default=None)
