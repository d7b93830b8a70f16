"""``PiecewiseARX``."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from ..local.step_one import is_auto
from ..numerics import Scaling, single_threaded
from ..pipeline.estimator import PWSPipeline
from ..pipeline.startup import as_seed, progress_bar
from . import stages, summary
from .candidates import Candidate
from .model import FittedARX
from .orders import Orders
from .records import Records
from .search import Search
from .study import Study


class PiecewiseARX(FittedARX, BaseEstimator):
    """A piecewise smooth dynamical model, y_k = f_mode(x_k), chosen and refined so that it simulates well.

    The regressor is x_k = [y_{k−1}, …, y_{k−ny}, u_{k−delay}, …, u_{k−delay−nu+1}], signal by signal.

    Parameters
    ----------
    ny, nu, delay
        Whole numbers, one for all signals or one for each; or "auto".
    n_modes
        The number of modes of each output, or "auto".
    pipeline
        An unfitted ``PWSPipeline``. ``set_params`` passes it any name that is not in this list.
    refine
        Whether to refine on the simulation error; "auto" does so where held-out stretches show a gain.
    dt
        The sample time, for export.
    random_state, n_jobs, progress
        As for ``PWSPipeline``.

    Attributes
    ----------
    lags_, names_, regressor_names_ : the orders and delays; the signals, outputs first; the columns of x.
    pipelines_ : for each output, the fitted pipeline whose stages simulate.
    n_modes_, labels_, classifier_, regressors_ : the pipeline's, or a list of them for several outputs.
    limits_ : (outputs, 2), the levels at which the outputs saturate, or ∓∞.
    linear_ : the best linear ARX model, with the same methods.
    n_initial_ : how many samples set the initial state in validation.
    summary_ : what was chosen, as plain data; ``summary()`` gives it as text.
    """

    def __init__(
        self,
        ny: Any = "auto",
        nu: Any = "auto",
        delay: Any = "auto",
        n_modes: int | str = "auto",
        *,
        pipeline: PWSPipeline | None = None,
        refine: bool | str = "auto",
        dt: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.ny = ny
        self.nu = nu
        self.delay = delay
        self.n_modes = n_modes
        self.pipeline = pipeline
        self.refine = refine
        self.dt = dt
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def set_params(self, **params: Any) -> Self:
        own = self.get_params(deep=False)
        super().set_params(**{name: value for name, value in params.items() if name in own})
        if rest := {
            name.removeprefix("pipeline__"): value for name, value in params.items() if name not in own
        }:
            self.pipeline = (PWSPipeline() if self.pipeline is None else clone(self.pipeline)).set_params(
                **rest
            )
        return self

    def fit(self, y: Any, u: Any = None) -> Self:
        """Fit to outputs ``y`` and inputs ``u``, each (N,) or (N, signals), or lists of experiments.

        NaN marks a gap.
        """
        records = Records.of(y, u)
        orders, pipeline = Orders.of(records, ny=self.ny, nu=self.nu, delay=self.delay), self._pipeline()
        if pipeline.mode_columns is not None and {"ny", *["nu", "delay"][: 2 * records.n_inputs]} & {
            *orders.free
        }:
            raise ValueError(
                "mode_columns names columns of the regressor, so ny, nu and delay must be set too"
            )
        if not (is_auto(self.refine) or isinstance(self.refine, bool)):
            raise ValueError(f"refine must be True, False or 'auto', not {self.refine!r}")
        if not (self.dt is None or (isinstance(self.dt, Real) and 0 < float(self.dt) < np.inf)):
            raise ValueError(f"dt must be a positive number or None, not {self.dt!r}")
        study = Study.of(records, orders.least, free_gate=pipeline.mode_columns is None, n_jobs=self.n_jobs)
        with (
            progress_bar("Identifying", "models", self.progress) as bar,
            single_threaded(),
        ):
            search = Search(study, orders, pipeline, self.refine, bar.update)
            outcome = search.run()
            self._adopt(study, outcome.winner, outcome.pipelines, own_regressor=not search.is_open)
            self.linear_ = self._linear(study, outcome.linear)
        self.summary_ = summary.account(study, outcome)
        self.linear_.summary_ = summary.account(study, outcome.of_linear())
        return self

    def _pipeline(self) -> PWSPipeline:
        """The user's pipeline, with this estimator's settings wherever it has its defaults."""
        if not isinstance(self.pipeline, PWSPipeline | None):
            raise ValueError(f"pipeline must be a PWSPipeline or None, not {self.pipeline!r}")
        default = PWSPipeline()
        pipeline = clone(default if self.pipeline is None else self.pipeline).set_params(progress=False)
        if not (is_auto(self.n_modes) or pipeline.n_modes in ("auto", self.n_modes)):
            raise ValueError(f"n_modes={self.n_modes}, but the pipeline has n_modes={pipeline.n_modes}")
        for name in ("n_modes", "random_state", "n_jobs"):
            if getattr(pipeline, name) == getattr(default, name):
                setattr(pipeline, name, getattr(self, name))
        pipeline.random_state = as_seed(pipeline.random_state)
        return pipeline

    def _linear(self, study: Study, candidate: Candidate) -> Self:
        lags = candidate.system.lags
        pipeline = stages.step_one_alone(PWSPipeline(search_size=16, progress=False))
        model = type(self)(lags.ny, lags.nu, lags.delay, pipeline=pipeline, refine=False, dt=self.dt)
        pipelines = [stages.fitted(study.records, lags, pipeline, o) for o in range(study.records.n_outputs)]
        model._adopt(study, candidate, pipelines, own_regressor=True)
        return model

    def _adopt(
        self, study: Study, winner: Candidate, pipelines: list[PWSPipeline], own_regressor: bool
    ) -> None:
        records, system, lags = study.records, winner.system, winner.system.lags
        self.lags_, self.names_, self.flat_ = lags, records.names, records.flat
        self.limits_, self.bounds_, self.n_initial_ = system.limits, system.bounds, study.warm_up
        self.pipelines_ = list(pipelines)
        if winner.source != "pipeline" or winner.prior is not None:
            source = winner.source + ", refined on the simulation error" * (winner.prior is not None)
            for o, law in enumerate(system.laws):
                self.pipelines_[o] = stages.holding(
                    pipelines[o], law, lags.samples(records, o), source, own_regressor
                )
        noise, X = study.noise(system), study.regression(lags)[0]
        self.process_noise_, self.noise_ratio_ = noise.process, noise.ratio
        self.disturbance_ = study.disturbance(system, winner.score)
        self.spread_, self.first_outputs_ = (
            Scaling.standard(X).scale,
            records.outputs[study.clean[0, 0]].copy(),
        )
        self.operating_points_ = [stages.typical_rows(law, X) for law in system.laws]
