"""The contract of a family of dynamic models, and what it exchanges."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, Protocol, runtime_checkable

import attrs
import numpy as np

from ..contracts.arrays import Data, Indices
from ..model.machine import Machine
from ..model.model import Model
from ..model.noise import AnyMachine
from ..model.simulator import Simulator
from ..model.standardized import fitted
from ..model.switch import Places
from ..signals.lags import Lags
from ..signals.windows import expanded
from .held_out import HeldOut, HeldOutErrors
from .stages import Search

PIPELINE = "pipeline"
REFIT_ROWS = 4_000
MARGIN = 0.92  # of another model's error, which a clear winner gets below


@attrs.frozen(eq=False)
class Entry(Generic[AnyMachine]):
    """A dynamic model that was fitted to the whole record, and how it fared on the held-out stretches.

    Attributes
    ----------
    source : str
        What proposed it.
    price : float
        The charge for its size, on the logarithm of its error.
    refined : bool
        Whether it was fitted to the simulation error.

    Examples
    --------
    >>> pws.identify(np.sin(np.arange(99)), ny=2, refine=False).summary_["model"]["source"]
    'linear'
    """

    ONE_STEP: ClassVar = 0.1  # the weight of the log one-step error, beside that of the simulation
    LUCK: ClassVar = 0.5  # in cost: the most by which chance favours one simulation over another

    machine: AnyMachine
    source: str
    errors: HeldOutErrors[AnyMachine]
    price: float = 0.0
    refined: bool = False

    @property
    def run_cost(self) -> float:
        """By which families compare: the price, and the log of the error over the outputs' deviation.

        Averaging the stretches' RMSE keeps one rare event from deciding.
        """
        return float(np.log(np.sqrt(self.errors.sizes[0]).mean(axis=0)).mean() + self.price)

    @property
    def cost(self) -> float:
        """Within a family the lowest wins."""
        return self.run_cost + self.ONE_STEP * float(np.log(self.errors.sizes[1].mean(axis=0)).mean() / 2)

    def clearly_beats(self, other: "Entry", kind: int = 0) -> bool:
        """Whether it gains much, and on most stretches: in simulation, or for ``kind=1`` one step ahead."""
        if not np.isfinite(other.errors.sizes[kind]).all():
            return True
        ratios = np.exp(np.log(self.errors.sizes[kind] / other.errors.sizes[kind]).mean(axis=1) / 2)
        return bool(ratios.mean() < MARGIN and np.mean(ratios < 1) > 0.5)


@attrs.frozen(eq=False)
class Task:
    """What the user asked of a dynamic model.

    Attributes
    ----------
    least, free
        The shortest lags that the user's orders allow, and which of "ny", "nu" and "delay" may change.
        An input with ``nu`` of 0 is to be left out.
    delays
        For each input, the delay at which it seems to act.
    refine : bool or "auto"
    search : Search
        The user's stages, counts and seed.
    fit_rows
        Gives, for some lags, each output's ``Model`` as the user's pipeline finds it one step ahead.
    rival : float
        The lowest ``run_cost`` of the families that have answered.
    is_alone : bool
        Whether no other family competes, so that this one was asked for.

    Examples
    --------
    >>> class OneStep:
    ...     def identify(self, task):
    ...         entry = task.pipeline_entry(task.least)
    ...         return pws.Identification(entry, [entry], task.held_out)
    >>> pws.PiecewiseARX(2, dynamics=OneStep()).fit(np.sin(np.arange(99))).summary_["n_candidates"]
    1
    """

    held_out: HeldOut
    least: Lags
    free: tuple[str, ...]
    delays: tuple[int, ...]
    refine: bool | str
    search: Search
    fit_rows: Callable[[Lags], Sequence[Model]]
    rival: float = np.inf
    is_alone: bool = False

    def pipeline_model(self, lags: Lags) -> Simulator:
        """The pipeline's models as they are."""
        held_out = self.held_out_for(models := self.fit_rows(lags))
        return held_out.simulator(
            lags, tuple(each.fastest(held_out.records.dictates_modes) for each in models)
        )

    def pipeline_entry(self, lags: Lags) -> Entry:
        """That model, judged. For each fold only the modes are fitted again."""
        held_out, simulator = self.held_out_for(models := self.fit_rows(lags)), self.pipeline_model(lags)
        return Entry(
            simulator, PIPELINE, held_out.errors(simulator, partial(_without, held_out, simulator, models))
        )

    def held_out_for(self, models: Sequence[Model]) -> HeldOut:
        """With each sample's mode dictated, if the switching places samples by their index."""
        if not isinstance(self.search.switching, Places):
            return self.held_out
        records = self.held_out.records
        return attrs.evolve(
            self.held_out, records=records.in_modes(placed(models, records.index, records.experiment))
        )


def placed(models: Sequence[Model], index: Indices, experiment: Indices) -> Indices:
    """Each output's mode (T, outputs) at these places, under a switching that places samples."""
    X = np.zeros((len(index), models[0].switching.columns.max() + 1))
    return np.column_stack([np.asarray(model.switching.placed(X, index, experiment)) for model in models])


def _without(held_out: HeldOut, simulator: Simulator, models: Sequence[Model], fold: int) -> Simulator:
    rows, records = expanded(held_out.spans(simulator.lags.span, 64, fold, REFIT_ROWS)), held_out.records
    X, _, modes = simulator.step_at(records.signals, rows)
    for output, (model, y) in enumerate(zip(models, records.outputs[rows].T, strict=True)):
        own = [modes[:, output] == mode for mode in range(len(model.modes))]
        refits = tuple(
            fitted(old, X[some], y[some]) if some.sum() > X.shape[1] + 2 else old
            for old, some in zip(model.modes, own, strict=True)
        )
        simulator = simulator.with_output(
            output, attrs.evolve(model, modes=refits).fastest(simulator.dictated)
        )
    return simulator


@attrs.frozen(eq=False)
class Identification:
    """A family's answer.

    Attributes
    ----------
    winner, entries
        Its best model, and all that it judged.
    held_out : HeldOut
        On which it judged them: the task's, perhaps with another horizon or a longer warm-up.
    baseline : Entry, optional
        The best linear model, if it fitted any.
    note : str
        What became of the refinement on the simulation error.
    conclusive : bool
        Whether another model would beat the winner only by luck. No later family is then asked, and an
        earlier one must gain ``Entry.LUCK``.
    overlap : dict
        As in a ``Partition``.

    Examples
    --------
    >>> pws.PiecewiseARX(2, refine=False).fit(np.sin(np.arange(99))).summary_["refinement"]
    'skipped, as refine=False'
    """

    winner: Entry[Any]
    entries: Sequence[Entry[Any]]
    held_out: HeldOut
    baseline: Entry[Any] | None = None
    note: str = "not offered by this family"
    conclusive: bool = False
    overlap: Data = attrs.field(factory=dict)


class Dynamics(Protocol):
    """A family of dynamic models. Several compete by the ``run_cost`` of their winners.

    The task lacks a stretch that is kept to test the winner. Afterwards the winning family is given the whole
    record: through ``refit(entry, task)``, which gives a ``Machine``, or if it has none through ``identify``.

    Examples
    --------
    >>> pws.resolve("dynamics", "arx")
    ARX(linear=False)
    """

    def identify(self, task: Task, /) -> Identification | None:
        """Fit models, and judge each by ``task.held_out.errors``. None if it cannot honour the settings."""


@runtime_checkable
class Refits(Protocol):
    def refit(self, entry: Any, task: Task, /) -> Machine:
        """One of its entries, fitted to all of the task's record."""


@runtime_checkable
class HasDynamics(Dynamics, Protocol):
    """A ``switching`` stage that is a family of dynamic models, and means nothing for a table."""
