"""What changed: the terms that a change needs when both its sides share one model."""

import numpy as np

import pwsframework as pws

from .fitting import Extra, Fit, Residuals, refit
from .noise import log_sizes
from .scores import ONE_TERM, log_factor
from .terms import SECOND_ROW, TREND, Series

KIND_PRICE = 2.0  # nats for each term that changes
NEEDED = 3.0  # nats more, for a second kind of change to be named
ORDER = "level", "trend", "season", "dynamics", "response", "noise"


def _kind(series: Series, term: int) -> str:
    lag = term - series.dynamic.start
    if lag < 0:
        return "season"
    is_input = series.sources[lag] if lag < len(series.X) else series.sources.all()
    return "response" if is_input else "dynamics"


def what_changed(series: Series, rows: pws.Indices, cut: int, left: Fit, right: Fit) -> tuple[float, str]:
    """The evidence for a change at the row ``cut`` that keeps all else, and the kinds of change."""
    after, units = rows >= cut, series.units(rows)
    terms = np.union1d(np.union1d(left.terms, right.terms), series.first_lags)
    terms = terms[terms > SECOND_ROW]
    table = series.table(rows, units)
    ramp = (table[TREND] - table[TREND, cut - rows[0] - 1]) * after
    # Under lags, a step in level is also a surprise in the first rows after it.
    shocks = [(rows == cut + k) / units[-1, 1] for k in range(2)]
    moves = np.vstack([after, *shocks, ramp * np.sqrt(len(rows) / after.sum()), table[terms] * after])
    kinds = ["level", "level", "", "trend", *(_kind(series, term) for term in terms)]
    extra = Extra(moves - moves.mean(axis=1, keepdims=True), np.full(len(moves), KIND_PRICE))
    # A level or a trend is described over the simpler of the two backgrounds.
    backgrounds = {None, left.background, right.background}
    # Lags that neither side needs would only follow the change, and take its name.
    banned = () if max(*left.terms, *right.terms) in series.dynamic else series.dynamic
    plain, changed = (
        max((refit(series, rows, each, *options) for each in backgrounds), key=lambda fit: fit.evidence)
        for options in ((None, ()), (extra, banned))
    )
    taken = np.array([term - len(series.prices) for term in changed.terms if term >= len(series.prices)], int)
    found = sorted({kinds[term] for term in taken} - {""})

    def need(kind: str) -> float:
        """What the model loses without this kind of change."""
        others = Extra(extra.terms, np.where(np.array(kinds) == kind, np.inf, extra.prices))
        return changed.evidence - refit(series, rows, changed.background, others, banned).evidence

    squares = Residuals.of(series, rows, changed, extra).errors ** 2 + series.floor
    noise = _noise_evidence(squares, after) - KIND_PRICE
    needs = {kind: need(kind) for kind in found} | {"noise": noise}
    named = [kind for kind in ORDER if needs.get(kind, 0) > NEEDED]
    likeliest = max(needs, key=lambda kind: needs[kind]) if found or noise > -KIND_PRICE else "dynamics"
    return changed.evidence - plain.evidence + max(noise, 0), ", ".join(named) or likeliest


def _noise_evidence(squares: pws.Array, after: pws.Mask) -> float:
    """For two sizes of noise over one."""
    logs = log_sizes(squares)
    difference = logs[after].mean() - logs[~after].mean()
    variance = np.var(logs - difference * after) * len(logs) / (after.sum() * np.sum(~after))
    return float(log_factor(difference**2 / (variance + 1e-3 / len(logs)), ONE_TERM))
