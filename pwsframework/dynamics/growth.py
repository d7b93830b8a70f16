"""Growing a model one change at a time, for as long as its held-out simulation improves."""

from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from ..numerics import Scaling
from . import moves
from .candidates import Candidate, cheapest, full_fit, learnt, most_promising, refined, screening, settled
from .orders import Orders
from .splits import ranked_splits
from .study import EXACT, Study
from .system import System

ROUNDS = 6  # for each output
SPLITS = 8  # quickly fitted in each round
OBLIQUE = 8  # random directions of a cut
PROGRESS = 0.03  # the least fall in cost that counts


def _best_of(study: Study, parent: Candidate, systems: list[System]) -> Candidate:
    source = parent.source.removesuffix(", grown") + ", grown"
    return refined(study, most_promising(study, systems), source)


@attrs.frozen(eq=False)
class Growth:
    """Each output must end with between ``modes[0]`` and ``modes[1]`` modes."""

    study: Study
    orders: Orders
    modes: tuple[int, int]
    seed: int
    note: Callable[[list[Candidate]], list[Candidate]]  # is shown every candidate

    def best_from(self, start: Candidate, kind: str, patience: int) -> Candidate:
        """The best candidate met in changing the lags, and in changes of one ``kind``: "split" or "bend".

        A change may pay only together with the next, so ``patience`` rounds in a row may fail.
        """
        rng = np.random.default_rng(self.seed)
        while min(start.system.n_modes) < self.modes[0] and (splits := self._splits(start.system, rng)):
            (start,) = self.note([_best_of(self.study, start, splits)])
        current, best, failures = start, start, 0
        for _ in range(ROUNDS * len(start.system.laws)):
            if failures > patience or (current.score.rmse < 2 * EXACT * self.study.scaling.scale).all():
                break
            names = [kind] if failures else [kind, "longer", "shorter"]
            changes = [systems for name in names if (systems := self._changes(name, current.system, rng))]
            if not changes:
                break
            tried = self.note(self.study.map(partial(_best_of, self.study, current), changes))
            failures = 0 if cheapest(tried).cost < best.cost - PROGRESS else failures + 1
            current, best = tried[0] if failures else cheapest(tried), cheapest([best, *tried])
        return best

    def at_random(self, job: tuple[Candidate, int]) -> Candidate:
        """A candidate grown by three changes, each the best of a random few, whether they pay or not."""
        (start, number), study = job, self.study
        rng, system = np.random.default_rng([self.seed, number]), start.system
        kinds, prior = rng.permutation(["split", "bend"])[[0, 1, 0]], start.prior
        for kind in ["split"] * (self.modes[0] - 2) + kinds.tolist() * len(system.laws):
            changes = self._changes(kind, system, rng)
            if fits := [screening(study, changes[i]).advance(3) for i in rng.permutation(len(changes))[:4]]:
                fit = learnt(
                    study, full_fit(study, min(fits, key=lambda fit: fit.loss).result).advance(6), 12
                )
                system, prior = fit.result, fit.prior
        return settled(study, system, prior, "grown at random", steps=0)

    def _changes(self, name: str, system: System, rng: np.random.Generator) -> list[System]:
        if name == "split":
            changed = self._splits(system, rng)
        elif name == "bend":
            changed = self._bends(system)
        else:
            lags = self.orders.neighbours(system.lags, self.study, longer=name == "longer")
            changed = [moves.relagged(system, each, self.study) for each in lags]
        return [each for each in changed if max(law.n_parameters for law in each.laws) <= self.study.capacity]

    def _bends(self, system: System) -> list[System]:
        X, frame = self.study.regression(system.lags)[0], self.study.frame(system.lags)
        return [
            system.with_law(output, bent)
            for output, law in enumerate(system.laws)
            for bent in moves.bends(law, frame, X, moves.directions(system, frame, output, X))
        ]

    def _splits(self, system: System, rng: np.random.Generator) -> list[System]:
        fit = screening(self.study, system).advance(1)
        most, X, ranked = self.modes[min(system.n_modes) >= self.modes[0]], fit.objective.X, []
        for output in np.flatnonzero(np.less(system.n_modes, most)).tolist():
            likely = moves.directions(system, fit.objective.frame, output, X)
            if fit.point is None or not len(likely):
                continue
            oblique = np.array(
                [rng.normal(size=2) @ rng.permutation(likely)[[0, -1]] for _ in range(OBLIQUE)]
            )
            oblique /= Scaling.standard(X @ oblique.T).scale[:, None]
            splits = ranked_splits(fit.objective, fit.point, output, np.vstack([likely, oblique]))
            ranked += [(gain, system.with_law(output, law)) for gain, law in splits]
        return [split for _, split in sorted(ranked, key=lambda pair: -pair[0])[:SPLITS]]
