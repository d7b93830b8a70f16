"""The ``automaton`` stage."""

from functools import partial
from typing import ClassVar

import attrs
import numpy as np

import pwsframework as pws

from ...regressors.gp import GaussianProcess
from ...regressors.ridge import Ridge
from ...switching.chance import HiddenPrior
from ..arx import ARX, asks_nothing
from .drafts import Draft, Drafter
from .learning import stays
from .memory import NONE, SURE, memory_of
from .shooting import EXACT, Fit
from .visits import LASTING

AHEAD = 0.2, 0.8  # of the linear model's errors, in a run and in a step
CYCLES = 3  # over which a record without an input is simulated
SOURCE = "automaton"


@attrs.frozen(eq=False)
class Found(pws.Entry):
    drafter: Drafter = attrs.field(kw_only=True)
    draft: Draft = attrs.field(kw_only=True)


@attrs.frozen
class Guarded:
    """A mode lasts until a guard on the state, the inputs or the time fires. It needs a record in time.

    As a ``switching`` stage it is the model. As a ``dynamics`` stage it competes, but only if it has memory.
    """

    distance: ClassVar[str] = "chain"
    dynamics: ClassVar[str] = "automaton"

    def prior(self, samples: pws.Samples, search: pws.Search) -> HiddenPrior:
        """Until their guards are known, modes just last."""
        return HiddenPrior(pws.Steps.of(samples.index, samples.experiment), LASTING)

    def identify(self, task: pws.Task) -> pws.Identification | None:
        search, forced = task.search, isinstance(task.search.switching, Guarded) or task.is_alone
        if not (forced or asks_nothing(task)):
            return None
        is_plain = _is_plain(search)
        refinable = search if is_plain else attrs.evolve(search, regressor=GaussianProcess(loss=search.loss))
        drafter, draft = Drafter(task, refinable, forced, leads=is_plain).best_of_delays()
        if forced and (not draft or search.n_modes not in (None, len(draft.visits.modes))):
            found = (
                f"it shows {len(draft.visits.modes)} that last, not {search.n_modes}"
                if draft
                else "it has too few samples in which a mode lasts"
            )
            raise ValueError(f"no automaton fits this record: {found}")
        if not draft or (memory := SURE if forced else memory_of(draft.fit, draft.visits.jumps)) == NONE:
            return None
        machine = _published(draft, draft.fit, task)

        def judged(own: pws.Task) -> Found:
            errors = own.held_out.errors(machine, partial(_without, draft, own))
            return Found(machine, SOURCE, errors, 0.0, True, drafter=drafter, draft=draft)

        if memory == SURE and (forced or draft.is_close):
            own = attrs.evolve(task, held_out=_long_enough(task.held_out, draft))
            entry, baseline = judged(own), ARX(linear=True).identify(own).winner
            if forced or (entry.clearly_beats(baseline) and _is_unrivalled(entry, baseline)):
                return pws.Identification(entry, [entry], own.held_out, baseline, "applied", conclusive=True)
        return pws.Identification(entry := judged(task), [entry], task.held_out, None, "applied")

    def refit(self, entry: Found, task: pws.Task) -> pws.Machine:
        """Its transitions are learnt anew, since a rare one may lie in the stretch that was kept back."""
        drafter, old = entry.drafter.on(task), entry.draft
        rates = drafter.rates(old.visits.rates.orders, old.visits.rates.width)
        new = (
            drafter.draft(visits)
            if rates and len((visits := old.visits.again(rates)).modes) == len(old.visits.modes)
            else old
        )
        best = new if new.cost < old.cost + 0.3 else old
        return _published(best, best.fit, task)


def _is_unrivalled(entry: Found, linear: pws.Entry) -> bool:
    """With an input, other families can follow long runs too. True switches also show one step ahead."""
    own, other = (np.log(each.errors.rmse).mean(axis=1) for each in (entry, linear))
    return not len(entry.machine.lags) or bool((own < other + np.log(AHEAD)).all())


def _is_plain(search: pws.Search) -> bool:
    """Whether the user's regressor is one whose flows are compiled and refined."""
    regressor = search.regressor
    return isinstance(regressor, Ridge) or (
        isinstance(regressor, GaussianProcess) and pws.is_auto(regressor.kernel)
    )


def _long_enough(held_out: pws.HeldOut, draft: Draft) -> pws.HeldOut:
    """A run must begin after a timer was seen to start, and go on through several transitions."""
    automaton, stay = draft.fit.automaton, draft.fit.blueprint.columns.scale[-1]
    timers = [-row[-1] / row[-2] for each in automaton.transitions for row in each.guard if row[-2] > 0]
    warm_up = min(int(1.1 * max(timers, default=0)) + automaton.span + 2, np.diff(held_out.clean).max() // 3)
    return attrs.evolve(
        held_out.lengthened(int(warm_up), int(CYCLES * len(automaton.flows) * stay)), feedback=False
    )


def _without(draft: Draft, task: pws.Task, fold: int) -> pws.Automaton:
    """The numbers fitted again, to the windows that lie mostly outside the fold."""
    fit, spans = draft.fit, task.held_out.folds[fold]
    inside = np.diff(fit.shots.spans.clip(spans[0, 0], spans[-1, 1])) > np.diff(fit.shots.spans) / 2
    shots = attrs.evolve(fit.shots, own=fit.own).take(~inside[:, 0])
    return _published(
        draft,
        Fit(fit.blueprint, shots, shots.own).improved(3) if 0 < inside.sum() < len(inside) else fit,
        task,
    )


def _published(draft: Draft, fit: Fit, task: pws.Task) -> pws.Automaton:
    """With its noise and its start, and in the user's own regressor and classifier."""
    held_out, search, automaton, first = task.held_out, task.search, fit.automaton, draft.fit
    noise = (np.maximum(draft.planned.sizes, EXACT) * held_out.scaling.scale) ** 2
    automaton = attrs.evolve(
        automaton,
        transitions=tuple(map(_landing, automaton.transitions))
        if automaton.timing == "between"
        else automaton.transitions,
        rest=np.append(first.own[0], first.shots.modes[0]),
        noises=np.array([noise, 0 * noise]),
        bounds=held_out.bounds,
    )
    if not _is_plain(search):
        automaton = attrs.evolve(automaton, flows=_own_flows(draft, search), sketch=automaton)
    if search.classifier_is_set:
        guards = _own_guards(draft, search.classifier)
        automaton = attrs.evolve(
            automaton, transitions=guards, timing="after", sketch=automaton.sketch or automaton
        )
    return automaton


def _landing(transition: pws.Transition) -> pws.Transition:
    """A state that has met its guard has a known level. A bounce keeps it there, lest it sink through."""
    rule, reset = transition.guard[0], transition.reset.copy()
    (columns,), rows = np.nonzero(rule[:-1]), (reset != np.eye(*reset.shape)).any(axis=1)
    if len(columns) == 1 and (state := columns[0]) < len(reset):
        rows[state] |= transition.source == transition.target
        reset[rows, -1] -= reset[rows, state] * rule[-1] / rule[state]
        reset[rows, state] = 0
    return attrs.evolve(transition, reset=reset)


def _own_flows(draft: Draft, search: pws.Search) -> tuple[tuple[pws.Estimator, ...], ...]:
    rates, shares = draft.visits.rates, draft.visits.mixture.shares
    rows = [np.flatnonzero(shares[:, mode] > 0.5) for mode in draft.visits.modes]
    rows = [own[pws.spread_rows(len(own), 1_000)] for own in rows]
    return tuple(tuple(pws.fitted(search.regressor, rates.X[own], y[own]) for y in rates.Y.T) for own in rows)


def _own_guards(draft: Draft, classifier: pws.Estimator) -> tuple[pws.Transition, ...]:
    """For each transition, the classifier tells the rows from its exit on from those of the stay."""
    plan, seen, found = draft.planned, list(stays(draft.planned)), []
    for number, each in enumerate(plan.automaton.transitions):
        own = [stay for mode, stay in seen if mode == each.source]
        Z, times = np.vstack([stay.Z for stay in own]), np.concatenate([stay.times for stay in own])
        fires = np.concatenate([(stay.times >= 0) & (stay.exit == number) for stay in own])
        near = np.flatnonzero(np.abs(times) < 5)
        rows = np.union1d(near[pws.spread_rows(len(near), 400)], pws.spread_rows(len(Z), 400))
        rows = rows[fires[rows] | (times[rows] < 0)]
        if (each.source != each.target or each.resets_state) and 0 < fires[rows].sum() < len(rows):
            fitted = pws.fitted(classifier, plan.blueprint.columns.undo(Z[rows]), fires[rows].astype(np.intp))
            found.append(attrs.evolve(each, classifier=fitted))
    return tuple(found)
