"""The forms that compete for a mode whose kernel is left open."""

import attrs
import numpy as np
from scipy.special import softmax

import pwsframework as pws

from ..algebra.covariance import Family, hyperparameters
from ..algebra.joint.fit import Joint
from ..algebra.joint.rows import Rows
from ..algebra.joint.tuning import (
    ROUGH,
    ROUGH_PRICE,
    enriched,
    like,
    patterned,
    rescaled,
    reviewed,
)
from ..algebra.process import Process
from ..kernels.gaussian import Gaussian
from .details import details_of
from .scorer import EXACT, ProcessFit, ProcessScorer

CHOICE_ROWS = 3_000
HOPELESS = 5.0  # nats behind at the Gaussian's scales, from where the rough kernel is not tuned
PLAINER = 1.0  # nats granted to the plainer of two forms
SHARED_ROWS = 40  # for each column, below which one scale for all competes
DOUBTFUL_ROWS = 12  # for each column, beyond which the evidence is trusted more and more
TEMPER = 5.0  # nats; the evidence of many tuned scales is too rough to choose by, so close calls are mixed


def best_kernel(tuned: ProcessFit, samples: pws.Samples) -> ProcessFit:
    """The ``tuned`` Gaussian process, one with a rough kernel, or on few rows a blend with plainer ones."""
    scorer, process, width = tuned.scorer, tuned.process, samples.X.shape[1]
    if width > 1 and len(samples) < SHARED_ROWS * width:
        shared = _with_one_scale(scorer, samples, tuned)
        plane = attrs.evolve(scorer, family=Family.affine(width), tol=0.2).fit(samples, None, tuned.inliers)
        fits = tuned, shared, plane
        temper = TEMPER * min(DOUBTFUL_ROWS * width / len(samples), 1) ** 2
        shares = dict(zip(fits, softmax([each.evidence / temper for each in fits]), strict=True))
        if shares[shared] > 0.9:
            return shared
        if likely := {each: shares[each] for each in (shared, plane) if shares[each] > 0.1}:
            return _mixed(samples, {tuned: shares[tuned], **likely})
    family = Family.of(width, ROUGH)
    covariance = family.covariance(process.covariance.logs, process.X)
    if (
        Process(process.X, process.y, covariance, scorer.floor, process.variances).fit
        < process.fit - HOPELESS
    ):
        return tuned
    rough = attrs.evolve(scorer, family=family, tol=0.5).fit(samples, tuned, tuned.inliers, fresh=False)
    return rough if rough.evidence > tuned.evidence + ROUGH_PRICE else tuned


def _with_one_scale(scorer: ProcessScorer, samples: pws.Samples, tuned: ProcessFit) -> ProcessFit:
    """On few rows, a scale for each column fits noise. Here all share one; a long one is ridge regression."""
    width, fits = samples.X.shape[1], list[ProcessFit]()
    for rate in np.geomspace(0.02, 2.5, 8) / np.sqrt(width):
        family = Family.of(width, rates=np.full(width, rate), trend=False)
        start = hyperparameters(3 / (width * rate**2), np.full(width, rate))
        fits.append(attrs.evolve(scorer, family=family, tol=0.2).fit_from([start], samples, tuned.inliers))
        if fits[-1].evidence < max(each.evidence for each in fits) - 2:
            break
    return max(fits, key=lambda fit: fit.evidence)


def _mixed(samples: pws.Samples, shares: dict[ProcessFit, float]) -> ProcessFit:
    """The process whose covariance is the average of several. It reports the scales of the first."""
    noise = sum(share * fit.process.noise for fit, share in shares.items())
    parts = {fit.process.covariance: share * fit.process.noise / noise for fit, share in shares.items()}
    signal = sum(weight * each.signal for each, weight in parts.items())
    rates = next(iter(parts)).rates
    first, *others = (
        Gaussian(rates / each.rates) * (weight * each.signal / signal)
        for each, weight in parts.items()
        if each.signal
    )
    trend = sum(weight * each.trend_scales**2 for each, weight in parts.items())
    logs, tuned = np.log(np.concatenate([[signal], rates, trend])), next(iter(shares))
    return attrs.evolve(tuned.scorer, family=Family(sum(others, first), logs, logs)).fit_from(
        [logs], samples, tuned.inliers
    )


def richer(mode: ProcessFit, samples: pws.Samples, rows: Rows) -> Joint | None:
    """A plane, or the process with a warp, a shape of the noise or a finer scale; None if none helps."""
    some, is_whole = rows.thinned(CHOICE_ROWS), len(mode.rows) == len(rows)
    kept = mode.inliers if is_whole else mode.explains(samples.take(pws.spread_rows(len(rows), len(some))))
    plane = Joint.affine(some, kept)
    start = best = like(plane, mode.process)
    if mode.process.noise > EXACT:
        best = enriched(rescaled(best, step=1.4) if len(some) > 2 * len(mode.rows) else best)
    plane = patterned(reviewed(plane)) if plane.evidence > start.evidence - len(some) / 4 else plane
    # On few rows the evidence may prefer a plane that predicts clearly worse.
    theirs = 1.2 * np.mean(mode.errors[mode.inliers] ** 2) + some.floor
    fits_too = plane.scatter.pole or np.mean((some.y - plane.means)[kept] ** 2) < theirs
    if fits_too and plane.evidence > best.evidence - PLAINER:
        return plane
    needs_more = len(some) < len(rows) or mode.growth or details_of(some, some.y - best.means)
    return best if needs_more or best.evidence > start.evidence + PLAINER else None
