"""Guarding against a lucky winner, where the record is short for the models that it tempts.

Many models fit such a record closely, and they differ on other inputs. There their trimmed mean simulates far
better than any one of them. So straying from it counts as an error, and one model is taught to follow it.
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

GROWN, CHOSEN, QUORUM = 24, 4, 8  # members grown at random, taken from the search, and needed
ROWS = 2500  # of each variation of the inputs
WEIGHT = 2.0  # of straying, against held-out error, which selection has made optimistic


def _variations(study: Study) -> list[Windows]:
    """Part of the record; then its inputs reversed in time, upside down, or both, some made larger."""
    spans = thinned(cut(after(study.clean, study.warm_up), ROWS), ROWS)
    record, p = Windows.of(study.records.signals, spans, study.warm_up), study.records.n_outputs
    u = record.signals[:, p:]
    flipped = np.column_stack(
        [np.interp(-each, np.sort(-each), np.sort(each)) for each in u.T]
    )  # same levels
    larger = [each + 0.15 * (each - u.mean(axis=0)) for each in (u, u[::-1], flipped[::-1])]
    return [
        attrs.evolve(record, signals=np.hstack([record.signals[:, :p], inputs]))
        for inputs in (u, u[::-1], flipped, *larger)
    ]


@attrs.frozen(eq=False)
class Committee:
    """``consensus`` (variations, rows, outputs) is what the ``members`` make of the ``variations``."""

    study: Study
    members: list[Candidate]
    variations: list[Windows]
    consensus: Array

    @classmethod
    def of(cls, growth: Growth, starts: list[Candidate], ranked: list[Candidate]) -> Self | None:
        """The first of the ``ranked`` candidates, and others grown from ``starts``; None if too few are good.

        A member must fit the record as closely as the best candidate simulates what is held out.
        """
        study, variations = growth.study, _variations(growth.study)
        jobs = [(starts[number % len(starts)], number) for number in range(GROWN)]
        measured = variations[0].signals[variations[0].rows, : study.records.n_outputs]
        members = [
            each
            for each in ranked[:CHOSEN] + study.map(growth.at_random, jobs)
            if each.price < np.inf
            and (
                np.std(_outputs(study, each.system, variations[:1])[0] - measured, axis=0)
                < 1.2 * ranked[0].score.rmse
            ).all()
        ]
        if len(members) < QUORUM:
            return None
        return cls(study, members, variations, _consensus(study, [m.system for m in members], variations))

    def doubted(self, candidate: Candidate) -> Candidate:
        """With the doubt of how much further it strays on other inputs than on the record's."""
        outputs = _outputs(self.study, candidate.system, self.variations)
        strays = np.mean((outputs - self.consensus) ** 2, axis=1)
        return attrs.evolve(candidate, doubt=WEIGHT * np.sqrt((strays[1:].mean(axis=0) - strays[0]).clip(0)))

    def pupil(self, growth: Growth) -> Candidate:
        """A model grown on the record together with the consensus."""
        school = self._school(self.consensus, None)
        nearest = sorted(map(self.doubted, self.members), key=lambda member: np.sum(member.doubt))[:3]
        starts = [_recentred(member.system, school) for member in nearest]
        best = cheapest(school.map(partial(refined, school, source="consensus"), starts))
        best = attrs.evolve(growth, study=school, note=list).best_from(best, "bend", patience=0)

        def refit(fold: int) -> System:
            """The members' own fits without the fold teach it, so that the fold stays held out."""
            teachers = [member.score.systems[fold] for member in self.members]
            other = self._school(_consensus(self.study, teachers, self.variations), fold)
            system = _recentred(best.system, other)
            windows = other.windows(system.lags, other.horizon)
            return other.refinement(system, windows, other.noise(system), best.prior).advance(6).result

        candidate = judged(self.study, best.system, refit, "consensus", best.prior)
        price = self.members[0].price if candidate.price < np.inf else np.inf  # its size buys only fidelity
        return self.doubted(attrs.evolve(candidate, price=price))

    def _school(self, consensus: Array, fold: int | None) -> Study:
        """A study of the record, less a fold, and of the consensus as if it had been measured."""
        study, records, system = self.study, self.study.records, self.members[0].system
        outputs = records.outputs.copy()
        if fold is not None:
            outputs[study.folds[fold][0, 0] : study.folds[fold][-1, 1]] = np.nan
        noise = np.random.default_rng(0).normal(size=consensus.shape) * study.noise(system).measurement
        ys, us = records.split(outputs), records.split(records.inputs)
        for windows, y in zip(
            self.variations[1:], (consensus + noise * system.unsaturated(consensus))[1:], strict=True
        ):
            breaks = np.diff(windows.spans).cumsum()[:-1]
            ys += np.split(y, breaks)
            us += np.split(windows.signals[windows.rows, records.n_outputs :], breaks)
        school = Study.of(Records.of(ys, us), Lags((study.warm_up,), (), ()), n_jobs=study.n_jobs)
        return attrs.evolve(school, horizon=study.horizon)


def _recentred(system: System, study: Study) -> System:
    origin = study.frame(system.lags).origin
    laws = tuple(law.composed(origin, np.eye(len(origin)), origin) for law in system.laws)
    return attrs.evolve(system, laws=laws)


def _outputs(study: Study, system: System, variations: list[Windows]) -> Array:
    """What a system simulates for each variation, clipped so that a divergence is merely far off."""
    bounds = study.scaling.undo(np.array([[-30], [30]]))
    return np.clip([run_on(system, windows) for windows in variations], *bounds)


def _consensus(study: Study, systems: list[System], variations: list[Windows]) -> Array:
    return trim_mean([_outputs(study, system, variations) for system in systems], 0.25)
