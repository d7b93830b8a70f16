"""Guarding against a lucky winner, where the record is short for the models that it tempts.

Good candidates agree on the record and differ on other inputs. There their trimmed mean simulates better
than any one of them, so straying from it counts as an error, and one model is taught to follow it.
"""

from functools import partial
from typing import Self

import attrs
import numpy as np
from scipy.stats import trim_mean

from ..contracts.data import Array
from .candidates import Candidate, cheapest, judged, refined, run_on
from .growth import Growth
from .lags import Lags
from .records import Records
from .study import Study
from .system import System
from .windows import Windows, after, cut, thinned

MEMBERS = 16
ROWS = 2500  # of each variation of the inputs
WEIGHT = 2.0  # of straying, against held-out error, which selection has made optimistic


def _variations(study: Study) -> list[Windows]:
    """Part of the record; then its inputs reversed in time, upside down, or both, some made larger."""
    spans = thinned(cut(after(study.clean, study.warm_up), ROWS), ROWS)
    record, p = Windows.of(study.records.signals, spans, study.warm_up), study.records.n_outputs
    u = record.signals[:, p:]
    flipped = np.column_stack(
        [np.interp(-each, np.sort(-each), np.sort(each)) for each in u.T]
    )  # keeps the levels
    inputs = [
        u,
        u[::-1],
        flipped,
        *(each + 0.15 * (each - u.mean(axis=0)) for each in (u[::-1], flipped[::-1])),
    ]
    return [attrs.evolve(record, signals=np.hstack([record.signals[:, :p], each])) for each in inputs]


@attrs.frozen(eq=False)
class Committee:
    """``consensus`` (variations, rows, outputs) is what the ``members`` make of the ``variations``."""

    study: Study
    members: list[Candidate]
    variations: list[Windows]
    consensus: Array

    @classmethod
    def of(cls, study: Study, candidates: list[Candidate]) -> Self:
        """The best of each structure, if not far behind the best of all. Linear models count as one."""
        least = cheapest(candidates).cost
        best: dict[object, Candidate] = {}
        for each in sorted(candidates, key=lambda candidate: candidate.cost):
            parts = tuple((len(law.modes), law.n_parts) for law in each.system.laws)
            if each.cost < least + 1:
                best.setdefault((parts, each.system.lags if any(n for _, n in parts) else None), each)
        members, variations = list(best.values())[:MEMBERS], _variations(study)
        return cls(study, members, variations, _consensus(study, [m.system for m in members], variations))

    def doubted(self, candidate: Candidate) -> Candidate:
        """With the doubt of how much further it strays on other inputs than on the record's."""
        strays = np.mean(
            (_outputs(self.study, candidate.system, self.variations) - self.consensus) ** 2, axis=1
        )
        return attrs.evolve(candidate, doubt=WEIGHT * np.sqrt((strays[1:].mean(axis=0) - strays[0]).clip(0)))

    def pupil(self, growth: Growth) -> Candidate:
        """A model grown on the record together with the consensus."""
        school = self._school(self.consensus, None)
        nearest = sorted(map(self.doubted, self.members), key=lambda member: np.sum(member.doubt))[:2]
        starts = [recentred(member.system, school) for member in [*nearest, self.members[0]]]
        best = cheapest(school.map(partial(refined, school, source="consensus"), starts))
        growth = attrs.evolve(growth, study=school, note=list)
        best = growth.best_from(best, "bend", patience=0)

        def refit(fold: int) -> System:
            """The members' own fits without the fold teach it, so that it stays held out."""
            teachers = [member.score.systems[fold] for member in self.members]
            other = self._school(_consensus(self.study, teachers, self.variations), fold)
            other._frames = school._frames
            windows = other.windows(best.system.lags, other.horizon)
            return (
                other.refinement(best.system, windows, other.noise(best.system), best.prior).advance(6).result
            )

        candidate = judged(self.study, best.system, refit, "consensus", best.prior)
        return self.doubted(
            attrs.evolve(candidate, price=best.price)
        )  # it had the school's rows to learn from

    def _school(self, consensus: Array, fold: int | None) -> Study:
        """A study of the record, less a fold, and of the consensus as if it had been measured."""
        records, system = self.study.records, self.members[0].system
        outputs = records.outputs.copy()
        if fold is not None:
            outputs[self.study.folds[fold][0, 0] : self.study.folds[fold][-1, 1]] = np.nan
        noise = np.random.default_rng(0).normal(size=consensus.shape) * self.study.noise(system).measurement
        ys, us = records.split(outputs), records.split(records.inputs)
        for windows, y in zip(
            self.variations[1:], (consensus + noise).clip(*system.limits.T)[1:], strict=True
        ):
            breaks = np.diff(windows.spans).cumsum()[:-1]
            ys += np.split(y, breaks)
            us += np.split(windows.signals[windows.rows, records.n_outputs :], breaks)
        school = Study.of(Records.of(ys, us), Lags((self.study.warm_up,), (), ()), n_jobs=self.study.n_jobs)
        return attrs.evolve(school, horizon=self.study.horizon)


def recentred(system: System, study: Study) -> System:
    origin = study.frame(system.lags).origin
    return attrs.evolve(
        system, laws=tuple(law.composed(origin, np.eye(len(origin)), origin) for law in system.laws)
    )


def _outputs(study: Study, system: System, variations: list[Windows]) -> Array:
    """What a system simulates for each variation, clipped so that a divergence is merely far off."""
    return np.clip(
        [run_on(system, windows) for windows in variations], *study.scaling.undo(np.array([[-30], [30]]))
    )


def _consensus(study: Study, systems: list[System], variations: list[Windows]) -> Array:
    return trim_mean([_outputs(study, system, variations) for system in systems], 0.25)
