"""The contest of the families of dynamic models, and the test of its winner on a stretch that none saw."""

from collections.abc import Sequence

import attrs
import numpy as np

from ..contracts.arrays import Array, Indices
from ..model.machine import Machine
from ..model.simulator import Simulator
from ..signals.windows import expanded, runs
from .dynamics import Dynamics, Entry, Identification, Refits, Task
from .held_out import HeldOut

TIE = 0.03  # in cost: a hidden state must gain more, as lags are simpler to read
FAILED = 2.0  # times the linear model's error in a run: a winner that tests so badly gives way to that model
WITHDRAWN = "withdrawn, as the winner simulated far worse than the linear model when tested"


@attrs.frozen(eq=False)
class Finalist:
    """An entry, its ``machine`` for the whole record, and its RMSE (2, outputs) in a run and in a step."""

    entry: Entry
    machine: Machine
    rmse: Array


@attrs.frozen(eq=False)
class Verdict:
    """``found`` holds every family's entries, and ``reserved`` the spans that the search did not see.

    ``held_out`` is the whole record's, with the horizon and the warm-up of the reported errors.
    """

    found: Identification
    winner: Finalist
    linear: Finalist
    reserved: Indices
    held_out: HeldOut


def contest(
    families: Sequence[Dynamics], linear: Dynamics, task: Task, whole: Task, reserved: Indices
) -> Verdict:
    """``task`` lacks the ``reserved`` spans, which ``whole`` has.

    The first to answer may shorten the horizon, and the others are judged on that one. It is the family
    ``linear``, if several compete. That also gives the linear model, unless a family has one of its own.
    """
    answers, given, task = [], task.held_out, attrs.evolve(task, is_alone=len(families) == 1)
    plain = linear.identify(task) if len(families) > 1 else None
    task = attrs.evolve(task, held_out=plain.held_out) if plain else task
    for family in families:
        if answer := family.identify(task):
            answers.append((family, answer))
            task = attrs.evolve(task, held_out=answer.held_out, rival=min(task.rival, answer.winner.run_cost))
            if answer.conclusive and plain:
                answers += [] if answer.baseline else [(linear, attrs.evolve(plain, baseline=plain.winner))]
                break
    if not answers:
        raise ValueError(f"the settings leave no model to fit: {families[0]!r} cannot honour them")
    first = next((answer for _, answer in answers if answer.baseline), None)
    baseline = (first and first.baseline) or (plain.winner if plain else _winner(linear, task))
    owner = next((family for family, answer in answers if baseline in answer.entries), linear)
    # A family with a linear model has weighed its winner against it. The others must clearly beat it.
    fair = [
        (each, answer)
        for each, answer in answers
        if not first or answer is first or answer.winner.clearly_beats(baseline)
    ]
    family, best = min(fair, key=lambda pair: _cost(pair[1]))
    final, used = whole.held_out.lengthened(task.held_out.warm_up, 0), task.held_out
    if used.horizon != given.horizon:
        final = attrs.evolve(final, horizon=used.horizon)
    whole = attrs.evolve(whole, held_out=attrs.evolve(final, feedback=used.feedback), is_alone=task.is_alone)
    reserved = runs(np.intersect1d(expanded(reserved), expanded(np.vstack(final.folds))))
    finalist = _finished(family, best.winner, task, whole, reserved)
    plainest = finalist if best.winner is baseline else _finished(owner, baseline, task, whole, reserved)
    if len(answers) > 1 and (finalist.rmse[0] / plainest.rmse[0]).min() > FAILED:
        best, finalist = Identification(baseline, [], best.held_out, baseline, WITHDRAWN), plainest
    return Verdict(
        attrs.evolve(best, entries=[entry for _, answer in answers for entry in answer.entries]),
        finalist,
        plainest,
        reserved,
        attrs.evolve(whole.held_out, horizon=used.horizon),
    )


def _cost(answer: Identification) -> float:
    hidden = not isinstance(answer.winner.machine, Simulator)
    return answer.winner.run_cost + TIE * hidden - Entry.LUCK * answer.conclusive


def _winner(family: Dynamics, task: Task) -> Entry:
    answer = family.identify(task)
    assert answer is not None
    return answer.winner


def _finished(family: Dynamics, entry: Entry, task: Task, whole: Task, reserved: Indices) -> Finalist:
    """One stretch may miss a rare error that the held-out ones met, so the larger figure stands."""
    held_out, rmse = whole.held_out, entry.errors.rmse
    if len(reserved):
        tested = held_out.scores(task.held_out.with_noise(entry.machine), held_out.tested(reserved))
        rmse = np.maximum(rmse, np.sqrt(tested[0]))
    if isinstance(family, Refits):
        return Finalist(entry, family.refit(entry, whole), rmse)
    return Finalist(entry, _winner(family, whole).machine if len(reserved) else entry.machine, rmse)
