"""Growing a model without one fold of the record, for as long as it does better on that fold."""

import attrs
import numpy as np

import pwsframework as pws

from .fit import EXACT, Fit, Stretches
from .workshop import Workshop

ROUNDS, TRIED, PROGRESS, PATIENCE = 16, 4, 0.01, 2
UNSEEN = 0.5  # of a price, on a fold that has not flattered the model
FEWEST = 30  # independent errors: against fewer, the prior would hold every bend at zero


@attrs.frozen(eq=False)
class Step:
    """A fit with its ``cost`` on the fold, and the most that its errors are worth in view of that fold's."""

    fit: Fit
    cost: float
    size: float


def _scored(workshop: Workshop, fit: Fit, fold: int) -> Step:
    held_out, machine = workshop.held_out, workshop.published(fit)
    squares, sizes = held_out.scores(held_out.with_noise(machine), held_out.tested(held_out.folds[fold]))
    cost = np.log(held_out.judging(sizes)).mean() / 2 + UNSEEN * workshop.price(fit)
    own = (fit.point.errors**2).mean(axis=0) + EXACT**2
    optimism = np.mean(own / (squares[int(fit.draft.predicts)] / held_out.scaling.scale**2))
    return Step(
        fit,
        cost if workshop.is_sound(fit, machine) and cost < np.inf else np.inf,
        max(FEWEST, 2 * fit.size * optimism),
    )


def grown(workshop: Workshop, seed: int, job: tuple[int, Fit]) -> tuple[Fit, float]:
    """The best model on the way from a root, fitted to the fold too, and its gain there over the root."""
    (number, root), folds = job, len(workshop.held_out.folds)
    rng, fold = np.random.default_rng([seed, number]), -1 - number % folds
    first = fit = workshop.outside(root, fold).advance(8)
    while len(fit.draft.sensors) < (workshop.n_bends or 0) and (
        longer := workshop.changed(fit, rng, np.inf, TRIED)
    ):
        fit = longer

    def changed(current: Step, _: int) -> list[Step]:
        if current.fit.point.errors.std() < 3 * EXACT or not (
            new := workshop.changed(current.fit, rng, current.size, TRIED)
        ):
            return []
        return [_scored(workshop, new, fold)]

    start = _scored(workshop, fit, fold)
    best = pws.climb(
        start, changed, lambda step: -step.cost, rounds=ROUNDS, margin=PROGRESS, patience=PATIENCE
    )
    if best.fit is first:
        return root, 0.0
    return extended(workshop, best.fit, root.data, best.size).advance(25), min(start.cost - best.cost, 1)


def extended(workshop: Workshop, fit: Fit, data: Stretches, size: float = np.inf) -> Fit:
    """The fit on more rows. Where a window's first state is not known from the fit, a filter gives it."""
    held_out, records, n = workshop.held_out, workshop.held_out.records, fit.point.form.order
    plain = workshop.in_own_states(fit)
    whole = pws.Windows.whole(records, plain.span)
    states, firsts = held_out.with_noise(plain).followed(whole).Z[:, :n], data.rows[data.edges[:-1]]
    states[fit.data.rows] = fit.point.Z[:, :n]
    result = Fit(fit.draft, data, None, states[firsts])
    result.size = min(result.size, size)
    return result
