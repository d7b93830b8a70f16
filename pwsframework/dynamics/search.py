"""The choice of a model: linear ARX, the pipeline's, and those grown from them on the simulation error."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np

from ..local.step_one import is_auto
from . import moves, stages
from .candidates import Candidate, cheapest, linear, refined
from .committee import Committee
from .growth import Growth
from .integrators import charged, integrating_outputs
from .lags import Lags
from .orders import Orders
from .study import SEARCH_ROWS, Score, Study
from .system import System

SHORT = 2500  # samples, up to which a committee checks the winner
MARGIN = 0.92  # of the linear model's error, which a winner must get below
# A pipeline with one of these changed says what its modes must look like, so only its own are candidates.
FINAL_SETTINGS = ("proposers", "refiner", "classifier", "regressor", "mode_columns")


@attrs.frozen(eq=False)
class Outcome:
    """``pipelines`` were fitted on the winner's lags. ``refinement`` says in words what became of it."""

    winner: Candidate
    linear: Candidate
    candidates: list[Candidate]
    pipelines: list[Any]
    refinement: str

    def of_linear(self) -> "Outcome":
        return Outcome(self.linear, self.linear, [self.linear], [], "skipped for the linear model")


@attrs.define(eq=False)
class Search:
    """``refine`` is True, False or "auto". ``progress`` is told of each batch of candidates."""

    study: Study
    orders: Orders
    pipeline: Any
    refine: bool | str
    progress: Callable[[int], Any]
    found: list[Candidate] = attrs.field(factory=list, init=False)
    _starts: list[Candidate] = attrs.field(factory=list, init=False)
    _pipelines: dict[Lags, list[Any]] = attrs.field(factory=dict, init=False)

    @property
    def is_open(self) -> bool:
        """Whether the user left the form of the model to the search."""
        default = type(self.pipeline)()
        return all(
            repr(getattr(self.pipeline, name)) == repr(getattr(default, name)) for name in FINAL_SETTINGS
        )

    @property
    def modes(self) -> tuple[int, int]:
        count = self.pipeline.n_modes
        return (1, self.pipeline.max_modes) if is_auto(count) else (count, count)

    def run(self) -> Outcome:
        linears, grows = self._linears(), self.is_open and self.refine
        lags = cheapest(_of_order(linears, 2)).system.lags
        if integrating := integrating_outputs(self.study, lags) if grows else ():
            # Over a long horizon the error is slow drift, too correlated to tell models apart.
            self.study.horizon = max(self.study.horizon // 8, 64)
            linears = self._linears()
        baseline = cheapest(self._note(linears))
        if grows:
            self._grow(linears, integrating)
        else:
            simplest = [cheapest(_of_order(linears, order)) for order in (1, 2)]
            for lags in dict.fromkeys(each.system.lags for each in [*simplest, baseline]):
                self._from_pipeline(lags)
        winner = cheapest(self._finalists())
        if baseline in self._allowed(self.found) and not _clearly_beats(winner.score, baseline.score):
            winner = baseline
        lags = winner.system.lags
        # Lags that only growth has tried still need their step 1, but no search for modes.
        pipelines = self._pipelines.get(lags) or self._fitted(lags, stages.step_one_alone(self.pipeline))
        verdict = self._verdict(winner, pipelines)
        return Outcome(self._finished(winner), self._finished(baseline), self.found, pipelines, verdict)

    def _note(self, candidates: list[Candidate]) -> list[Candidate]:
        self.found += candidates
        self.progress(len(candidates))
        return candidates

    def _allowed(self, candidates: list[Candidate]) -> list[Candidate]:
        """Those that agree with the user's settings, as the pipeline's always do."""
        least, most = self.modes
        allowed = [
            each
            for each in candidates
            if each.source == "pipeline"
            or (self.is_open and least <= min(each.system.n_modes) and max(each.system.n_modes) <= most)
        ]
        return [each for each in allowed if each.prior is not None and self.refine is True] or allowed

    def _linears(self) -> list[Candidate]:
        """Least-squares models. The horizon shrinks for an unstable plant, which no model can follow far."""
        study, ladder = self.study, self.orders.ladder(self.study)
        while True:
            linears = study.map(partial(linear, study), ladder)
            sharpest = min(linears, key=lambda each: np.log(each.score.one_step_rmse).sum())
            best, its = (each.score.rmse / study.scaling.scale for each in (cheapest(linears), sharpest))
            if study.horizon == 1 or ((best < 0.5) | (its < 3)).all():
                return linears
            study.horizon = max(1, study.horizon // 4)

    def _fitted(self, lags: Lags, pipeline: Any) -> list[Any]:
        records = self.study.records
        return self.study.map(partial(stages.fitted, records, lags, pipeline), range(records.n_outputs))

    def _from_pipeline(self, lags: Lags) -> list[Candidate]:
        pipelines = self._pipelines[lags] = self._fitted(lags, self.pipeline)
        plain = stages.as_candidate(self.study, lags, pipelines)
        if not (self.refine and all(map(stages.is_refinable, pipelines))):
            return self._note([plain])
        starts = [
            stages.compact(self.study, plain.system, affine) for affine in (False, True)[: 1 + self.is_open]
        ]
        return self._note([plain, *self._refined(self.study, starts, "pipeline")])

    def _refined(self, study: Study, systems: list[System], source: str) -> list[Candidate]:
        """Each system refined, under each saturation that the record suggests."""
        options = moves.saturations(study.records)
        systems = [attrs.evolve(system, limits=limits) for limits in options for system in systems]
        return study.map(partial(refined, study, source=source), systems)

    def _grow(self, linears: list[Candidate], integrating: tuple[int, ...]) -> None:
        """From a linear model, modes and then curves, and the reverse. Then from the pipeline's modes."""
        study = self.study
        systems = dict.fromkeys(each.system for order in (2, 3, 4) for each in _of_order(linears, order))
        better = self._note(self._refined(study, list(systems), "linear"))
        self._starts = _of_order(better, 2) + _of_order(better, 3)
        start = cheapest(_of_order(better, 2))
        proposed = [each for each in self._from_pipeline(start.system.lags) if each.prior is not None]
        if integrating:
            self._lineage(study, start, "split")
            study = attrs.evolve(study, integrating=integrating)
            (start,) = self._note([refined(study, study.linear(start.system.lags), "linear")])
            self.found = [charged(each, study.integrating) for each in self.found]
        self._lineage(study, start, "split", "bend")
        self._lineage(study, start, "bend", "split")
        if proposed and not integrating and cheapest(proposed).cost < cheapest(self.found).cost + 0.3:
            self._lineage(study, cheapest(proposed), "bend", patience=0)

    def _growth(self, study: Study) -> Growth:
        return Growth(study, self.orders, self.modes, self.pipeline.random_state, self._note)

    def _lineage(self, study: Study, start: Candidate, *kinds: str, patience: int = 1) -> None:
        for kind in kinds:
            start, patience = self._growth(study).best_from(start, kind, patience), 0

    def _finalists(self) -> list[Candidate]:
        """The allowed candidates; for a short record, as their committee sees them."""
        allowed, study = self._allowed(self.found), self.study
        if not (self.is_open and self.refine and study.records.n_inputs and study.size <= SHORT):
            return allowed
        best = cheapest(allowed)
        prior = best.prior or cheapest(self._starts).prior
        if best.cost == np.inf or prior is None or prior.size > study.size / 3:
            return allowed  # its errors are nearly independent, so the record pins it down
        if any(each.integrating for each in self.found):
            return allowed  # other inputs would drive it far from the record
        wide = self.orders.nearest(ny=2, nu=8, delay=1)  # past inputs stand in for a state that y hides
        starts = self._starts + self._refined(
            study, [study.linear(wide)] * self.orders.fit(wide, study), "linear"
        )
        starts = [each for each in starts[::-1] if each.cost <= cheapest(starts).cost + 0.3]
        ranked = sorted(allowed, key=lambda each: each.cost)[:16]
        if (committee := Committee.of(self._growth(study), starts, ranked)) is None:
            return allowed
        finalists = [committee.doubted(each) for each in ranked]
        if finalists[0].cost > best.cost + 0.1:
            finalists += self._allowed(self._note([committee.pupil(self._growth(study))]))
        return finalists

    def _finished(self, winner: Candidate) -> Candidate:
        """The winner, fitted to all the rows if the search saw only some."""
        study, system = self.study, winner.system
        if study.size <= SEARCH_ROWS or (winner.prior is None and winner.source == "pipeline"):
            return winner
        if winner.prior is None:
            return attrs.evolve(winner, system=study.linear(system.lags, size=study.size))
        study = attrs.evolve(study, integrating=winner.integrating)
        windows = study.windows(system.lags, study.horizon, rows=study.size)
        prior = attrs.evolve(winner.prior, size=winner.prior.size * study.size / SEARCH_ROWS)
        fit = study.refinement(system, windows, study.noise(system), prior)
        return attrs.evolve(winner, system=fit.advance(6).result)

    def _verdict(self, winner: Candidate, pipelines: list[Any]) -> str:
        if winner.prior is not None:
            return "applied"
        if not self.refine:
            return "skipped, as refine=False"
        if not all(map(stages.is_refinable, pipelines)):
            return "skipped, as the classifier or the regressor has no parametric form"
        return "tried, and left out as it did not help on the held-out stretches"


def _clearly_beats(score: Score, other: Score) -> bool:
    """Whether a gain is large and holds on most stretches; one step ahead, if simulation is no worse."""
    if not np.isfinite(other.rmse).all():
        return True
    simulation, one_step = (
        np.exp(np.log(mine / theirs).mean(axis=1) / 2)
        for mine, theirs in [(score.simulation, other.simulation), (score.one_step, other.one_step)]
    )
    gains = [np.mean(ratios) < MARGIN and np.mean(ratios < 1) > 0.5 for ratios in (simulation, one_step)]
    return bool(gains[0] or (gains[1] and np.mean(simulation) <= 1))


def _of_order(candidates: list[Candidate], order: int) -> list[Candidate]:
    """Those whose number of lags is nearest to ``order`` for each signal."""
    gaps = [abs(len(c.system.lags) - order * len(c.system.lags.ny + c.system.lags.nu)) for c in candidates]
    return [each for each, gap in zip(candidates, gaps, strict=True) if gap == min(gaps)]
