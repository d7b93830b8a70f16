"""The search for the number of a mixture's modes, and for the best laws."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter

import attrs
import numpy as np
from scipy.constants import golden

import pwsframework as pws

from . import seeds
from .fit import Mixture
from .law import Law
from .table import Table

HEATS = ((3, 6), (8, 3), (30, 1))  # rounds of a knock-out, and how many starts stay after each
ADDITIONS = 6
REACH = 30.0  # nats behind, within which a start is worth tuning or a detour worth following

evidence = attrgetter("evidence")


def winners(starts: Iterable[Mixture], heats: int = len(HEATS)) -> list[Mixture]:
    """Those that are left after so many heats of a knock-out; after all, the one that wins."""
    current = list(starts)
    for rounds, kept in HEATS[:heats]:
        current = sorted((each.settled(rounds) for each in current), key=evidence, reverse=True)[:kept]
    return current


def drawn_rows(shares: pws.Array, fewest: int = 1) -> pws.Indices:
    """Rows for a mode, drawn by their ``shares`` (N,). The surest ones alone would hide part of the noise."""
    draws = np.arange(len(shares)) * golden % 1
    return np.flatnonzero((shares > draws) | (shares >= np.sort(shares)[-fewest:][0]))


def reshaped(current: Mixture, given: pws.Array | None = None) -> Mixture:
    """With each law affine, or in a kernel tuned to its own rows, as the evidence has it.

    If the rows' shares (N, modes) are ``given``, they stand until every law has its shape.
    """
    table = current.table
    for number, output in np.ndindex(len(current.modes), table.Y.shape[1] * (not table.family.is_affine)):
        shares, law = (current.shares if given is None else given)[:, number], current.modes[number][output]
        rows = drawn_rows(shares)
        if len(rows) < table.X.shape[1] + 6:
            continue
        options = [current]
        for shape in (table.affine, table.tuned(rows, output)):
            other, modes = law.reshaped(shape), [list(mode) for mode in current.modes]
            for _ in range(3):
                other = other.refitted(table, output, shares)
            modes[number][output] = other
            options.append(attrs.evolve(current, modes=tuple(map(tuple, modes))).settled(2 * (given is None)))
        current = max(
            options, key=evidence if given is None else partial(_own_evidence, number, output, shares)
        )
    return max(current, current.settled(20), key=evidence)


def _own_evidence(mode: int, output: int, shares: pws.Array, mixture: Mixture) -> float:
    law = mixture.modes[mode][output]
    return float(shares @ law.densities(mixture.table) - law.price)


@attrs.frozen(eq=False)
class MixtureSearch:
    """``best`` maps each number of modes reached to its best mixture."""

    table: Table
    search: pws.Search
    rng: np.random.Generator = attrs.Factory(
        lambda self: np.random.default_rng(self.search.random_state), takes_self=True
    )
    best: dict[int, Mixture] = attrs.field(factory=dict)

    @property
    def top(self) -> Mixture:
        """The best that the user's count allows."""
        return self.best.get(self.search.n_modes or 0) or max(self.best.values(), key=evidence)

    def run(
        self, candidates: Sequence[pws.Candidate] = (), patience: int = 1, start: Mixture | None = None
    ) -> Mixture:
        """Grow while the evidence does. Of many laws, the first few may gain little, hence the patience.

        A ``start`` is first bent and merged, as far as that pays.
        """
        table, wanted = self.table, self.search.n_modes
        limit = wanted or self.search.max_modes
        alone = seeds.from_labels(table, np.zeros(len(table), np.intp), table.affine, "one smooth model")
        whole = self._kept(reshaped(alone.settled(4)))
        if start:
            whole = pws.climb(
                self._kept(reshaped(attrs.evolve(start, table=table))), self._simpler, evidence, patience=1
            )

        def grown(current: Mixture, setbacks: int) -> list[Mixture]:
            if len(current.modes) >= limit or (not wanted and current.evidence < self.top.evidence - REACH):
                return []
            found = self._grown(current)
            return [found, pws.climb(found, self._simpler, evidence, margin=0.1)]

        pws.climb(
            whole, grown, evidence, rounds=2 * limit, margin=1.0, patience=limit if wanted else patience
        )
        # These come last, or a good one with a spare mode would end the growth before it began.
        for each in candidates:
            if 0 < each.labels.max() < limit:
                starts = (
                    seeds.from_labels(table, each.labels, shape, each.source)
                    for shape in dict.fromkeys([table.affine, table.curved])
                )
                pws.climb(self._kept(reshaped(winners(starts)[0])), self._simpler, evidence)
        while wanted and wanted not in self.best:
            self._grown(self.best[max(self.best)])
        return self.top

    def _kept(self, mixture: Mixture) -> Mixture:
        count = len(mixture.modes)
        self.best[count] = max(self.best.get(count, mixture), mixture, key=evidence)
        self.search.progress(f"{len(self.top.modes)} modes so far")
        return mixture

    def _grown(self, current: Mixture) -> Mixture:
        starts = chain(seeds.splits(current, self.rng), seeds.additions(current, ADDITIONS, self.rng))
        found = reshaped(winners(starts)[0])
        self._kept(pws.climb(found, self._traded, evidence, margin=1.0))
        return self.best[len(found.modes)]

    def _traded(self, current: Mixture, _: int) -> list[Mixture]:
        """Several are tuned, since a trade is first judged in the kernel that suited the old laws."""
        finalists = winners(seeds.trades(current), len(HEATS) - (not self.table.prior.persistent))
        return [reshaped(each) for each in finalists if each.evidence > current.evidence - REACH]

    def _simpler(self, current: Mixture, _: int) -> list[Mixture]:
        if len(current.modes) < 3:
            return []
        found = winners(seeds.removals(current))[0]
        known = self.best.get(len(found.modes))
        options = [found if known and found.evidence < known.evidence + 1 else reshaped(found)]
        # Where the noise is slight, only a kernel tuned to both shows that two laws are one.
        if self.table.prior.persistent and not self.table.family.is_affine:
            options += [_merged(current, *pair) for pair in seeds.continuations(current)]
        return [self._kept(max(options, key=evidence))]


def _merged(current: Mixture, first: int, second: int) -> Mixture:
    table, shares, modes = current.table, current.shares.copy(), list(current.modes)
    shares[:, first] += shares[:, second]
    rows = np.flatnonzero(shares[:, first] > 0.5)
    modes[first] = tuple(
        Law.blank(table, table.tuned(rows, output), table.floors[output])
        for output in range(len(table.floors))
    )
    del modes[second]
    return Mixture.started(table, modes, np.delete(shares, second, 1), current.source).settled(8)
