"""Between fitted pipelines and systems: reading laws out of the stages, and writing refined ones back."""

from functools import partial
from typing import Any

import attrs
import numpy as np
from sklearn.base import clone

from ..contracts.data import Array, Samples
from ..contracts.parametric import Gate
from ..local.step_one import is_auto
from ..metrics.signals import rmse
from ..numerics import Scaling, spread_rows
from ..registry.lookup import stage
from . import moves
from .candidates import Candidate, judged
from .forms import composed, is_affine, projection
from .lags import Lags
from .laws import Law, StageLaw
from .records import Records
from .study import Study
from .system import System

FEW_BUMPS = 30


def stage_law(pipeline: Any, spread: Array) -> StageLaw:
    return StageLaw(pipeline.classifier_, tuple(pipeline.regressors_), pipeline.mode_columns_, spread)


def fitted(records: Records, lags: Lags, pipeline: Any, output: int) -> Any:
    """The pipeline, fitted one step ahead to the whole record."""
    samples, pipeline = lags.samples(records, output), clone(pipeline)
    if pipeline.mode_columns is not None:
        places = {name: column for column, name in enumerate(lags.names(records.names))}
        pipeline.mode_columns = [
            places.get(name, name) for name in np.array(pipeline.mode_columns, object, ndmin=1)
        ]
    return pipeline.fit(samples.X, samples.y, index=samples.index, experiment=samples.experiment)


def step_one_alone(pipeline: Any) -> Any:
    """A pipeline that runs step 1 as the user set it, roughly where they did not, and little else."""
    rough = {"search_size": 300, "tol": 1e-2, "max_rank": 40}
    unset = {name: value for name, value in rough.items() if is_auto(getattr(pipeline, name))}
    return clone(pipeline).set_params(n_modes=1, refiner=None, regressor="ridge", **unset)


def as_candidate(study: Study, lags: Lags, pipelines: list[Any]) -> Candidate:
    """The pipelines as they are. For each fold the partition stays, and the modes are fitted again."""
    spread = Scaling.standard(study.regression(lags)[0]).scale
    laws = [stage_law(pipeline, spread) for pipeline in pipelines]
    system = study.system(lags, tuple(law.fastest() for law in laws))
    return judged(study, system, partial(_without, study, lags, laws), "pipeline")


def _without(study: Study, lags: Lags, laws: list[StageLaw], fold: int) -> System:
    X, Y = study.regression(lags, fold, size=4000)
    refitted = []
    for law, y in zip(laws, Y.T, strict=True):
        labels = law.decide(X)
        regressors = tuple(
            clone(old).fit(X[labels == mode], y[labels == mode])
            if np.sum(labels == mode) > len(lags) + 2
            else old
            for mode, old in enumerate(law.modes)
        )
        refitted.append(attrs.evolve(law, modes=regressors).fastest())
    return study.system(lags, tuple(refitted))


def compact(study: Study, system: System, affine: bool) -> System:
    """The same partition with small modes, ready for refinement: ``affine``, or with a few bumps."""
    (X, _), frame = study.regression(system.lags), study.frame(system.lags)
    laws = []
    for law in system.laws:
        labels, forms = law.decide(X), []
        for mode, form in enumerate(law.modes):
            own = X[labels == mode] if np.any(labels == mode) else X
            rates = _main_directions(projection(form), own)[:, : 0 if affine else None]
            forms.append(moves.resembling(form, frame, own, rates, min(FEW_BUMPS, len(own) // 10)))
        scores = composed(law.gate.scores, frame.origin, np.eye(len(frame.origin)), frame.origin)
        laws.append(Law(Gate(scores, law.gate.owners), tuple(forms)))
    return attrs.evolve(system, laws=tuple(laws))


def _main_directions(rates: Array, X: Array) -> Array:
    """The same metric, without the directions in which X hardly spans a bump."""
    _, sizes, axes = np.linalg.svd((X - X.mean(axis=0)) @ rates / np.sqrt(len(X)), full_matrices=False)
    return rates @ axes[sizes > 0.05][: len(moves.BUMPS)].T


def is_refinable(pipeline: Any) -> bool:
    return all(hasattr(each, "with_parametric") for each in (pipeline.classifier_, *pipeline.regressors_))


def holding(pipeline: Any, law: Law, samples: Samples, source: str, own_regressor: bool) -> Any:
    """A copy of a fitted pipeline whose stages predict by ``law``.

    Unless the user chose the regressor, an affine mode becomes a "ridge", whose coefficients can be read.
    """
    labels, regressors = law.decide(samples.X), []
    for mode, form in enumerate(law.modes):
        rows = np.flatnonzero(labels == mode)
        few = samples.take(rows[spread_rows(len(rows), 100)] if len(rows) else np.arange(len(samples))[:100])
        blank = (
            pipeline.regressors_[0]
            if own_regressor
            else stage("regressor", "ridge" if is_affine(form) else "gp")
        )
        regressor = clone(blank).fit(few.X, few.y).with_parametric(form)
        if hasattr(regressor, "noise_") and len(rows):
            regressor.noise_ = float(rmse(samples.y[rows], law.value(mode, samples.X[rows])))
        regressors.append(regressor)
    select, scores = np.eye(samples.X.shape[1])[pipeline.mode_columns_], law.gate.scores
    gate = Gate(composed(scores, select @ scores.origin, select, scores.origin), law.gate.owners)
    return pipeline.with_stages(pipeline.classifier_.with_parametric(gate), regressors, labels, source)


def typical_rows(law: Any, X: Array) -> Array:
    """For each mode, its row nearest to its mean, which unlike the mean is sure to lie in the mode."""
    labels, Z, typical = law.decide(X), Scaling.standard(X)(X), []
    for mode in range(len(law.modes)):
        rows = np.flatnonzero((labels == mode) | (mode not in labels))
        typical.append(rows[np.linalg.norm(Z[rows] - Z[rows].mean(axis=0), axis=1).argmin()])
    return X[typical]
