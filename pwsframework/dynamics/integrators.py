"""Plants that integrate. Another record takes them to other levels, so no curve may depend on the level."""

import attrs
import numpy as np

from .candidates import Candidate, refined, run_on
from .forms import is_affine
from .lags import Lags
from .study import Study
from .system import System
from .windows import Windows

LEVEL_PRICE = 1.0


def integrating_outputs(study: Study, lags: Lags) -> tuple[int, ...]:
    """The outputs that a linear model with exact integrators can follow."""
    outputs = tuple(np.flatnonzero(lags.ny).tolist())
    while outputs and sum(lags.nu) and study.horizon >= 64:
        study = attrs.evolve(study, integrating=outputs)
        start = refined(study, study.linear(lags), "linear")
        plausible = (start.score.rmse < 0.5 * study.scaling.scale) & _remembers(study, start.system)
        if plausible[list(outputs)].all():
            return outputs
        outputs = tuple(output for output in outputs if plausible[output])
    return ()


def _remembers(study: Study, system: System) -> np.ndarray:
    """Whether each output keeps the effect of a pulse, which it does not if its unit root cancels."""
    lead, system = system.lags.span, attrs.evolve(system, bounds=system.bounds + np.array([-np.inf, np.inf]))
    signals = np.zeros((lead + study.horizon, study.records.signals.shape[1]))
    calm, pulsed = (Windows.of(signals, np.array([[lead, len(signals)]]), lead) for _ in range(2))
    pulsed.signals[lead, len(system.laws) :] = np.nanstd(study.records.inputs, axis=0)
    effect = np.abs(run_on(system, pulsed) - run_on(system, calm))
    return effect[-1] > 0.3 * effect.max(axis=0)


def charged(candidate: Candidate, outputs: tuple[int, ...]) -> Candidate:
    """At a higher price, if one of these integrating outputs has a mode that may curve with its level."""
    curved = any(not is_affine(form) for output in outputs for form in candidate.system.laws[output].modes)
    return attrs.evolve(
        candidate, price=candidate.price + LEVEL_PRICE * (curved and not candidate.integrating)
    )
