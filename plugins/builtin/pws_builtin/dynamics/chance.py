"""Models of the lags whose modes take turns by chance."""

from functools import partial

import attrs
import numpy as np

import pwsframework as pws

from ..algebra.mixture.fit import Mixture
from ..algebra.mixture.search import drawn_rows
from ..switching.chance import Arbitrary, has_kernel
from .arx import ARX, asks_nothing
from .mixed import Mixed, Rows

WORSE = 1.25, 1.1  # times the linear model's errors in a run and a step, which a true mixture need not beat
EXPLAINED = 0.3  # of the outputs' deviation: a free run so close leaves nothing to chance


@attrs.frozen(eq=False)
class Found(pws.Entry):
    mixture: Mixture = attrs.field(kw_only=True)


@attrs.frozen
class Chance:
    """The family behind ``switching="markov"`` and ``"arbitrary"``. It competes where the laws overlap."""

    def identify(self, task: pws.Task) -> pws.Identification | None:
        search, held_out = task.search, task.held_out
        given = search.switching.chances if isinstance(search.switching, Arbitrary) else None
        forced = bool(given or task.is_alone)
        is_open = asks_nothing(task) and task.rival > np.log(EXPLAINED)
        if not (forced or is_open) or not (found := Mixed.of(task, given, forced)):
            return None
        lags, mixture, rows = found.lags, found.mixture, found.rows
        machine = _machine(lags, mixture, rows)
        errors = held_out.errors(machine, partial(_without, lags, mixture, rows))
        entry = Found(machine, "mixture", errors, mixture=mixture)
        baseline = ARX(linear=True).identify(task).winner
        if not forced and (errors.rmse.T > WORSE * baseline.errors.rmse.T).any():
            return None
        return pws.Identification(
            entry, [entry], held_out, baseline, "skipped, as chance decides the modes", True
        )

    def refit(self, entry: Found, task: pws.Task) -> pws.Machine:
        lags = entry.machine.lags
        rows = Rows(task.held_out, task.search, lags.span, task.held_out.size)
        return _machine(
            lags, entry.mixture.on(rows.like(lags, entry.mixture.table)).likeliest().ordered(), rows
        )


def _without(lags: pws.Lags, mixture: Mixture, rows: Rows, fold: int) -> pws.MarkovARX:
    spans, places = rows.held_out.folds[fold], rows.chosen[0]
    kept = np.flatnonzero((places < spans[0, 0]) | (places >= spans[-1, 1]))
    return _machine(
        lags, mixture.on(mixture.table.take(kept, pws.Steps.of(places[kept]))).settled(5), rows, kept
    )


def _machine(
    lags: pws.Lags, mixture: Mixture, rows: Rows, kept: pws.Indices | slice = slice(None)
) -> pws.MarkovARX:
    """A regressor that has no kernel is fitted to rows drawn for each mode."""
    laws: list[tuple] = mixture.forms()
    search, sizes, records = rows.search, mixture.deviations, rows.held_out.records
    if not has_kernel(search):
        places = rows.chosen[0][kept]
        X, Y = lags.regressors(records.signals, places), records.outputs[places]
        own = [drawn_rows(shares, 5) for shares in mixture.shares.T]
        laws = [tuple(pws.fitted(search.regressor, X[some], y[some]) for y in Y.T) for some in own]
    return pws.MarkovARX(lags, tuple(laws), mixture.chain, sizes, search.loss, rows.held_out.bounds)
