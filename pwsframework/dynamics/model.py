"""What can be done with a fitted ``PiecewiseARX``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..contracts.data import Array, Indices
from ..contracts.state import FittedState
from ..limits import count
from . import control, forecasts, stages, summary
from .lags import Lags
from .noise import Noise
from .records import Records, as_columns, is_several
from .system import System
from .validation import validation
from .windows import Windows

MAX_DRAWN = 10**8  # numbers in all the sampled trajectories


def _of_pipelines(name: str) -> Any:
    return property(lambda self: self._per_output([getattr(pipeline, name) for pipeline in self.pipelines_]))


class FittedARX(FittedState):
    """Every method reads the model from ``pipelines_``, so what is saved and shown is what simulates."""

    dt: float | None
    lags_: Lags
    names_: tuple[str, ...]
    flat_: bool  # whether y was one-dimensional
    pipelines_: list[Any]
    limits_: Array
    bounds_: Array  # beyond them a simulation has diverged
    n_initial_: int
    process_noise_: Array
    noise_ratio_: float
    disturbance_: Array
    spread_: Array
    first_outputs_: Array
    operating_points_: list[Array]
    linear_: Any
    summary_: dict[str, Any]

    n_modes_ = _of_pipelines("n_modes_")
    labels_ = _of_pipelines("labels_")
    classifier_ = _of_pipelines("classifier_")
    regressors_ = _of_pipelines("regressors_")
    local_models_ = _of_pipelines("local_models_")

    @property
    def n_outputs_(self) -> int:
        return len(self.lags_.ny)

    @property
    def n_inputs_(self) -> int:
        return len(self.lags_.nu)

    @property
    def regressor_names_(self) -> list[str]:
        return self.lags_.names(self.names_)

    def predict(self, y: Any, u: Any = None, steps: int = 1, return_modes: bool = False) -> Any:
        """Each output from the outputs measured up to ``steps`` samples before it, and the inputs up to it.

        The result is shaped as ``y``. It is NaN (mode −1) where lags are missing: at the start, after a gap.
        """
        system, records = self._system(), self._records(y, u)
        values, modes = (
            records.split(each[:, 0] if records.flat else each)
            for each in forecasts.ahead(system, records, count("steps", steps))
        )
        result = (values, modes) if is_several(y) else (values[0], modes[0])
        return result if return_modes else result[0]

    def simulate(
        self, u: Any = None, y0: Any = None, n_samples: int | None = None, return_modes: bool = False
    ) -> Any:
        """A free run of len(u) samples, or ``n_samples`` without an input. The first are ``y0`` (mode −1).

        The state is estimated from all of ``y0``. Without it, the run starts at rest, at the level where
        the training record began. Raises ``DivergenceError`` if it runs away.
        """
        system = self._system()
        given, window = self._start(system, u, y0, n_samples)
        modes = system.run(window.signals, window)[system.lags.span :]
        values = np.vstack([given, window.signals[window.rows, : self.n_outputs_]])
        return (self._shaped(values), self._shaped(modes)) if return_modes else self._shaped(values)

    def sample(
        self,
        u: Any = None,
        y0: Any = None,
        n_samples: int | None = None,
        n_draws: int = 200,
        random_state: Any = 0,
    ) -> Array:
        """Noisy trajectories (n_draws, samples[, outputs]), which spread as the held-out errors did."""
        system = self._system()
        given, window = self._start(system, u, y0, n_samples)
        if count("n_draws", n_draws) * len(window.signals) * self.n_outputs_ > MAX_DRAWN:
            raise ValueError(f"the trajectories would hold over {MAX_DRAWN:,} numbers; lower n_draws")
        drawn = forecasts.draws(
            system, window, n_draws, self.disturbance_, self._noise().measurement, random_state
        )
        return self._shaped(np.concatenate([np.broadcast_to(given, (n_draws, *given.shape)), drawn], axis=1))

    def simulate_band(
        self,
        u: Any = None,
        y0: Any = None,
        n_samples: int | None = None,
        level: float = 0.9,
        n_draws: int = 200,
        random_state: Any = 0,
    ) -> tuple[Array, Array]:
        """The lower and upper edges of the band that holds a share ``level`` of the sampled trajectories."""
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, not {level!r}")
        drawn = self.sample(u, y0, n_samples, n_draws, random_state)
        lower, upper = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=0, overwrite_input=True)
        return lower, upper

    def validate(self, y: Any, u: Any = None, n_initial: int | None = None) -> dict[str, Any]:
        """Errors and residual tests on another record, beside the linear model's, as plain data.

        The first ``n_initial`` samples of each experiment, and after each gap, set the simulation's state.
        """
        models = {"": self, "linear_": getattr(self, "linear_", self)}
        systems = {prefix: (model._system(), model._noise()) for prefix, model in models.items()}
        return validation(systems, self._records(y, u), self.n_initial_ if n_initial is None else n_initial)

    def summary(self, validation: dict[str, Any] | None = None) -> str:
        """What the fit chose, as text; with the result of ``validate``, also how it fares there."""
        check_is_fitted(self, "pipelines_")
        return summary.text(self.summary_, validation)

    def regressors(self, y: Any, u: Any = None) -> tuple[Array, Indices]:
        """The regressors of a record's complete rows, and their numbers, with experiments end to end."""
        records = self._records(y, u)
        rows = self.lags_.complete(records)
        return self.lags_.regressors(records.signals, rows), rows

    def linearize(self, at: ArrayLike | None = None) -> list[Any]:
        """An ``AffineMode`` for each mode: about the regressor ``at``, or a typical sample of that mode."""
        laws = self._system().laws
        if at is not None and np.shape(at) != (len(self.lags_),):
            raise ValueError(f"at must hold one value for each of {', '.join(self.regressor_names_)}")
        return self._per_output(
            [
                [
                    control.linearized(law, mode, np.array(own if at is None else at, float))
                    for mode, own in enumerate(points)
                ]
                for law, points in zip(laws, self.operating_points_, strict=True)
            ]
        )

    def inequalities(self) -> list[Any]:
        """A ``Polyhedron`` for each region of a partition with linear boundaries. A mode may have several."""
        return self._per_output([control.polyhedra(law) for law in self._system().laws])

    def to_control(self) -> Any:
        """A discrete-time ``control.NonlinearIOSystem`` that simulates the same; see ``initial_state``."""
        return control.nlsys(self._system(), self.names_, self.dt)

    def initial_state(self, y0: Any = None, u: Any = None) -> Array:
        """The state of ``to_control()`` at the sample after ``y0``, as ``simulate`` estimates it."""
        _, window = self._start(self._system(), u, y0, None if self.n_inputs_ else np.size(y0))
        return control.memory(self.lags_).regressors(window.signals, window.spans[:, 0])[0]

    def _system(self) -> System:
        check_is_fitted(self, "pipelines_")
        laws = tuple(stages.stage_law(pipeline, self.spread_).fastest() for pipeline in self.pipelines_)
        return System(self.lags_, laws, self.limits_, self.bounds_)

    def _noise(self) -> Noise:
        return Noise(self.process_noise_, self.noise_ratio_)

    def _per_output(self, values: list[Any]) -> Any:
        return values[0] if len(values) == 1 else values

    def _shaped(self, values: Any) -> Any:
        return values[..., 0] if self.flat_ else values

    def _records(self, y: Any, u: Any) -> Records:
        check_is_fitted(self, "pipelines_")
        p = self.n_outputs_
        return Records.of(y, u, self.names_[:p], self.names_[p:])

    def _start(self, system: System, u: Any, y0: Any, n_samples: int | None) -> tuple[Array, Windows]:
        p, needed = self.n_outputs_, max(self.lags_.ny)
        if u is None and not self.n_inputs_:
            inputs = np.empty((count("n_samples", n_samples), 0))
        else:
            inputs = as_columns(u, "u", self.names_[p:])
        given = np.empty((0, p)) if y0 is None else as_columns(y0, "y0", self.names_[:p])
        if n_samples not in (None, len(inputs)):
            raise ValueError(f"mismatched lengths: n_samples={n_samples}, but u has {len(inputs)} samples")
        if y0 is not None and not needed <= len(given) <= len(inputs):
            raise ValueError(
                f"y0 has {len(given)} samples; it needs at least ny={needed}, and at most {len(inputs)}"
            )
        return given, forecasts.start(system, self._noise(), given, inputs, self.first_outputs_)
