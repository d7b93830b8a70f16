"""The modes of a record's rates, and the moments at which one gives way to the next."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from ...algebra.covariance import Family
from ...algebra.mixture.chains import ChainPrior
from ...algebra.mixture.fit import Mixture
from ...algebra.mixture.search import MixtureSearch
from ...algebra.mixture.table import Table
from ...switching.chance import table_of
from .rates import Rates

LASTING = ChainPrior(persistent=True, most_strays=0.4)
FINEST, COARSE = 2e-3, 0.03  # of a rate's size: flows that differ by less are one; and at first sight
FIRST_MODES = 3
SEARCH_ROWS, BLOCK = 1_200, 40
IMPULSE = 6.0  # deviations beyond both flows, from where the state seems to jump
LEAP, SLIGHT = 4.0, 0.05  # a flow jumps by more than so many deviations, and this share of its size


def rate_table(rates: Rates, search: pws.Search) -> Table:
    prior = attrs.evolve(LASTING, briefest=rates.blur + 1.0)
    table, scaling = (
        table_of(list(map(rates.samples, range(len(rates.orders)))), search, prior),
        rates.scaling,
    )
    floors = FINEST**2 + 0.5 * (rates.noise / scaling.scale) ** 2
    return attrs.evolve(table, Y=scaling(rates.Y), outputs=scaling, floors=floors)


def _searched_rows(table: Table, size: int) -> pws.Indices:
    """Half of them are where the rates change most, so that no brief mode is missed."""
    if len(table) <= size:
        return np.arange(len(table))
    blocks, count = np.array_split(np.arange(len(table)), len(table) // BLOCK), size // BLOCK // 2
    ranges = [np.ptp(table.Y[block], axis=0).max() for block in blocks]
    lively = np.sort(np.argsort(ranges)[::-1][: max(len(blocks) // 5, count)])
    chosen = np.union1d(pws.spread_rows(len(blocks), count), lively[pws.spread_rows(len(lively), count)])
    return np.concatenate([blocks[each] for each in chosen])


@attrs.frozen(eq=False, slots=False)
class Glance:
    """A first look at some rates: a few coarse affine flows, searched on ``some`` rows of their ``table``."""

    rates: Rates
    search: pws.Search
    table: Table
    some: Table
    mixture: Mixture

    @classmethod
    def of(cls, rates: Rates, search: pws.Search) -> Self:
        table = rate_table(rates, search)
        rows = _searched_rows(table, SEARCH_ROWS)
        some = table.take(rows, pws.Steps.of(rows, rates.runs[rows]))
        coarse = attrs.evolve(some, family=Family.affine(table.X.shape[1]), floors=table.floors + COARSE**2)
        few = MixtureSearch(coarse, attrs.evolve(search, n_modes=None, max_modes=FIRST_MODES))
        return cls(rates, search, table, some, few.run(_chain_cuts(rates, rows, search), patience=0))

    @cached_property
    def visits(self) -> "Visits":
        return self._everywhere(self.mixture)

    @property
    def misfit(self) -> float:
        """The logarithm of how far the flows' errors exceed the noise."""
        mixture = self.visits.mixture
        expected = mixture.table.floors + 0.5 * (self.rates.noise / self.table.outputs.scale) ** 2
        excess = np.log(mixture.noises / expected)
        return float(mixture.chain.stationary @ excess.mean(axis=1)) / 2

    def _everywhere(self, mixture: Mixture) -> "Visits":
        table = attrs.evolve(self.table, floors=mixture.table.floors)
        return Visits.of(self.rates, mixture.on(table).settled(3).ordered())

    def closer(self) -> Iterator["Visits"]:
        """Under as many such flows as it takes, and then under the user's regressor."""
        found, search = self.mixture, self.search
        if len(found.modes) == FIRST_MODES and self.misfit > 0.1:
            more = attrs.evolve(search, n_modes=None, max_modes=min(search.max_modes, 2 * FIRST_MODES))
            found = MixtureSearch(found.table, more).run(patience=0, start=found)
        yield self._everywhere(found)
        yield self._everywhere(MixtureSearch(self.some, search).run(patience=0, start=found))


def _chain_cuts(rates: Rates, rows: pws.Indices, search: pws.Search) -> list[pws.Candidate]:
    """Step 1 along time, as in the paper's Remark 2, where the user's switching asks for it."""
    if not search.switching_is_set:
        return []
    samples = rates.samples(int(np.argmin(rates.noise / rates.scaling.scale))).take(rows)
    return [pws.Candidate(pws.by_first_appearance(search.step_one.run(samples, search.n_modes)[1]), "step 1")]


@attrs.frozen(eq=False)
class Event:
    """A transition, ``time`` samples into the record. Its flows may ``leap``, and some states ``jump``.

    ``rows`` are the last sample before it that a mode explains, and the first after.
    """

    time: float
    source: int
    target: int
    leap: bool
    jump: pws.Mask
    rows: pws.Indices

    @property
    def is_abrupt(self) -> bool:
        return self.leap or bool(self.jump.any())


@attrs.frozen(eq=False)
class Stretch:
    """Samples that the modes explain, which begin in ``mode``."""

    start: int
    stop: int
    mode: int
    events: tuple[Event, ...]


@attrs.frozen(eq=False)
class Visits:
    """``modes`` are those of the ``mixture`` that last, and the events number them in that order."""

    rates: Rates
    mixture: Mixture
    modes: pws.Indices
    stretches: list[Stretch]

    @classmethod
    def of(cls, rates: Rates, mixture: Mixture) -> Self:
        labels = np.where(mixture.shares.sum(axis=1) > 0.5, mixture.inference.path, -1)
        edges = np.flatnonzero(
            np.diff(labels, prepend=-2, append=-2) | np.diff(rates.runs, prepend=-1, append=-1)
        )
        lengths, owners = np.diff(edges), labels[edges[:-1]]
        # The rows that straddle a transition may pass for a mode, but never for long.
        lasting = [
            own[own > rates.blur].sum() / max(own.sum(), 1)
            for own in (lengths[owners == mode] for mode in range(len(mixture.modes)))
        ]
        modes = np.flatnonzero(np.greater(lasting, 0.5))
        real = np.isin(owners, modes) & (lengths > (max(rates.orders) if rates.width == 1 else 1))
        visits = np.column_stack([edges[:-1], edges[1:] - 1, modes.searchsorted(owners)])[real]
        # Smoothing blends the flows near a transition, so each is fitted again to the middles of its visits.
        cores, margin = np.zeros_like(mixture.shares), (rates.blur - 1) // 2 * (rates.width > 1)
        for first, last, mode in visits:
            cut = min(margin, (last - first) // 2)
            cores[first + cut : last + 1 - cut, modes[mode]] = 1
        cores[:, np.setdiff1d(np.arange(len(mixture.modes)), modes)] = 1
        found = cls(rates, mixture.refitted(cores).refitted(cores), modes, [])
        apart = (visits[1:, 0] - visits[:-1, 1] > 3 * rates.blur + 3) | (
            np.diff(rates.runs[visits[:, 0]]) > 0
        )
        for some in np.split(visits, np.flatnonzero(apart) + 1) if len(visits) else ():
            events = (found._event(before, after) for before, after in pairwise(some.tolist()))
            real_events = tuple(each for each in events if each.source != each.target or each.jump.any())
            found.stretches.append(
                Stretch(rates.rows[some[0, 0]], rates.rows[some[-1, 1]] + 1, some[0, 2], real_events)
            )
        return found

    def again(self, rates: Rates) -> Self:
        """Under the same flows, in other rates of the same kind."""
        old, steps = self.mixture.table, pws.Steps.of(np.arange(len(rates.X)), rates.runs)
        table = attrs.evolve(
            old, X=old.inputs(rates.X), Y=old.outputs(rates.Y), weights=np.ones(len(rates.X)), steps=steps
        )
        return self.of(rates, self.mixture.on(table).settled(3))

    def _event(self, before: list[int], after: list[int]) -> Event:
        last, first, ends = before[1], after[0], self.modes[[before[2], after[2]]]
        pair = [self.mixture.modes[mode] for mode in ends]
        errors = np.array([[law.errors[last : first + 1] for law in mode] for mode in pair])
        noise = np.sqrt([[law.noise for law in mode] for mode in pair]).max(axis=0)[:, None]
        gaps = np.abs(errors[0] - errors[1])
        leap = bool((gaps.min(axis=1, keepdims=True) > np.maximum(LEAP * noise, SLIGHT)).any())
        # A blend of the two flows lies between them, and an impulse beyond both.
        beyond = np.abs(errors).min(axis=0) * (errors[0] * errors[1] > 0)
        jump = (beyond > IMPULSE * noise + 0.5 * gaps + SLIGHT).any(axis=1)
        time = (self.rates.rows[last] + self.rates.rows[first] + 2 - max(self.rates.orders)) / 2
        return Event(float(time), before[2], after[2], leap, jump, self.rates.rows[[last, first]])

    @property
    def events(self) -> list[Event]:
        return [event for stretch in self.stretches for event in stretch.events]

    @property
    def explained(self) -> float:
        """The share of the rows that lie in the stretches."""
        rows = self.rates.rows
        return sum(np.diff(rows.searchsorted([each.start, each.stop]))[0] for each in self.stretches) / len(
            rows
        )

    def is_like(self, other: Self) -> bool:
        """Whether both have the same transitions, and only affine flows."""
        laws = (law for each in (self, other) for mode in each.modes for law in each.mixture.modes[mode])
        ends = [[(event.source, event.target) for event in each.events] for each in (self, other)]
        return ends[0] == ends[1] and not any(law.shape.bumps for law in laws)

    @property
    def jumps(self) -> bool:
        """Whether the record itself shows the state jump, more than once."""
        return sum(bool(each.jump.any()) for each in self.events) > 1

    @property
    def has_seams(self) -> bool:
        """Whether two modes mostly pass into each other smoothly, as pieces of one curved flow would."""
        leaps = dict[frozenset[int], list[bool]]()
        for event in self.events:
            leaps.setdefault(frozenset((event.source, event.target)), []).append(event.is_abrupt)
        return any(np.mean(each) < 0.6 for each in leaps.values())

    def is_abrupt(self, share: float = 0.2) -> bool:
        """Whether flow or state jump at a ``share`` of the transitions. A continuous flow has no memory."""
        count = sum(each.is_abrupt for each in self.events)
        return count >= max(2, share * len(self.events)) and self.explained > 0.5
