"""The search over the orders of the outputs, and over how far the record is smoothed."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from .learning import guarded, planned
from .rates import Rates, noise_of
from .shooting import EXACT, Fit
from .visits import FIRST_MODES, Glance, Visits

WIDTHS = (1, 3, 5, 7, 9, 13, 17, 25, 35, 49, 69, 99, 141, 201)
LOUDNESS = (0.09, 0.025, 0.2)  # the shares of a rate that may be noise, in the order of trial
HIGHEST = 4  # order
DEAD = 2  # samples of delay, up to which the usual lags cover it
SAMPLES = 60_000
FITS, SECOND_LOOKS = 0.4, 3  # a glance's misfit; and how many that fit worse are followed up
HOPELESS = 1.0  # a misfit at which flows only tile something else, unless the rates plainly break
TILED = 0.2  # of an output's deviation: if affine pieces leave more, curves will not help
FLOWS, GUARDS = 0.015, 0.1  # of an output's deviation: errors that are close
FEW_CUTS = 4
HINT = 0.07  # the share of abrupt transitions among affine flows, from which curved ones are worth a search
PART, STATE = 10.0, 4  # nats for a mode or a transition; and how many of those a state is worth


@attrs.frozen(eq=False, slots=False)
class Draft:
    """A fit under the record's own transitions, and under its guards. ``noise`` (p,) is relative."""

    visits: Visits
    planned: Fit
    fit: Fit
    noise: pws.Array

    @property
    def is_exact(self) -> pws.Mask:
        """For each output, whether the flows leave only noise, and the guards little more."""
        close = (self.planned.sizes < 1.08 * self.noise + 1e-3) & (self.fit.sizes < 1.3 * self.noise + 0.02)
        return close & (self.visits.explained > 0.95)

    @property
    def is_close(self) -> bool:
        """A stiff spring passes for a bounce, but then the flows leave more than noise."""
        flows, guards = np.hypot(1.3 * self.noise, FLOWS), np.hypot(2 * self.noise, GUARDS)
        return bool(np.all((self.planned.sizes < flows) & (self.fit.sizes < guards)))

    @cached_property
    def cost(self) -> float:
        """For each independent error. The guards' own errors count once they exceed a sample's worth."""
        blueprint, automaton = self.fit.blueprint, self.fit.automaton
        curves = sum(law.shape.bumps is not None for law in blueprint.laws)
        slopes = np.count_nonzero(blueprint.free[blueprint.slope_places])
        parts = len(automaton.flows) + len(automaton.transitions) + curves + 3 * self.visits.has_seams
        price = PART * (parts + STATE * len(automaton.spreads)) + 3 * slopes
        errors = np.log(self.planned.sizes + 5 * EXACT) + np.log(np.hypot(self.fit.sizes, 0.02))
        return float(errors.mean() + price / self.planned.count + 3 * (1 - self.visits.explained))


@attrs.frozen(eq=False, slots=False)
class Drafter:
    """``search`` has stages whose flows can be refined. Unless ``forced``, changes must be abrupt."""

    task: pws.Task
    search: pws.Search
    forced: bool
    leads: bool
    waits: bool = False  # whether the inputs act after the dead times that the examination found

    @cached_property
    def runs(self) -> pws.Indices:
        """Some of the record's runs, or their first parts."""
        runs = self.task.held_out.clean
        runs = runs[pws.spread_rows(len(runs), max(len(runs) * SAMPLES // self.task.held_out.size, 4))]
        return np.column_stack(
            [runs[:, 0], np.minimum(runs[:, 1], runs[:, 0] + max(SAMPLES // len(runs), SAMPLES // 4))]
        )

    @cached_property
    def noise(self) -> pws.Array:
        records = self.task.held_out.records
        return noise_of(records.signals, self.runs, records.n_outputs)

    def on(self, task: pws.Task) -> Self:
        return attrs.evolve(self, task=task)

    def lags(self, orders: Sequence[int]) -> pws.Lags:
        """Each input over the span of the highest rate. One that acts only on guards may seem idle."""
        task, least = self.task, self.task.least
        nu = (max(orders) + 1,) * len(least.nu) if "nu" in task.free else least.nu
        late = tuple(delay - 1 if self.waits and delay > DEAD else 0 for delay in task.delays)
        return pws.Lags((0,) * len(orders), nu, late if "delay" in task.free else least.delay)

    def rates(self, orders: tuple[int, ...], width: int) -> Rates | None:
        return Rates.of(
            self.task.held_out.records.signals, self.runs, self.noise, orders, self.lags(orders), width
        )

    def smoothings(self, orders: tuple[int, ...]) -> Iterator[Rates]:
        ladder: list[Rates] = []
        for width in WIDTHS:
            if (ladder and ladder[-1].loudness < min(LOUDNESS)) or not (rates := self.rates(orders, width)):
                break
            ladder.append(rates)
        chosen = (
            next((each for each in ladder if each.loudness < most), None)
            for most in LOUDNESS[: 2 + self.forced]
        )
        yield from filter(None, dict.fromkeys([*chosen, *ladder[-1:] * self.forced]))

    def draft(self, visits: Visits) -> Draft:
        fit = planned(visits, self.task.held_out, self.leads)
        self.search.progress(f"an automaton of {len(visits.modes)} modes")
        return Draft(visits, fit, guarded(fit), self.noise / self.task.held_out.scaling.scale)

    def drafts(self, glance: Glance) -> Iterator[Draft]:
        last = None
        for visits in glance.closer():
            if (
                visits.stretches
                and (self.forced or visits.is_abrupt())
                and not (last and visits.is_like(last))
            ):
                yield (draft := self.draft(last := visits))
                is_spent = len(visits.modes) == 2 * FIRST_MODES or draft.planned.sizes.max() > TILED / 4
                is_tiled = is_spent and draft.fit.sizes.max() > TILED
                if (draft.is_exact.all() and not visits.has_seams) or (is_tiled and not self.forced):
                    return
            elif not (self.forced or visits.is_abrupt(HINT) or visits.explained <= 0.5):
                # Curves would only join these flows better.
                return

    def glances(self) -> Iterator[Glance]:
        """By rising order. Where the first flows fit badly the order may be too low, so those come last."""
        least, later = self.task.least, []
        highest = HIGHEST - (not self.forced) if "ny" in self.task.free else 1
        for order in range(1, highest + 1):
            for rates in self.smoothings(tuple(max(each, order) for each in least.ny)):
                if self.forced or rates.may_switch:
                    glance = Glance.of(rates, self.search)
                    is_plain = self.forced or len(rates.cuts) >= FEW_CUTS
                    if is_plain or (glance.visits.is_abrupt() and glance.misfit < HOPELESS):
                        yield from [glance] * (glance.misfit < FITS)
                        later += [glance] * (glance.misfit >= FITS)
        yield from sorted(later, key=lambda each: each.misfit + FITS * max(each.rates.orders))[:SECOND_LOOKS]

    def best(self) -> Draft | None:
        """The first that explains the record, or else the best of all. Then each output's order may fall."""
        found: list[Draft] = []
        for glance in self.glances():
            found += self.drafts(glance)
            if (best := self.chosen(found)) and best.is_exact.all():
                break
        if (best := self.chosen(found)) and "ny" in self.task.free:
            eye = np.eye(len(self.noise), dtype=np.intp)
            for fall in np.unique([*eye, eye.sum(axis=0)], axis=0)[::-1]:
                best = self.chosen([best, *self.lowered(best, fall)]) or best
        return best

    def best_of_delays(self) -> tuple[Self, Draft | None]:
        """A limit cycle fools the linear test for a dead time, so the inputs first act at once."""
        prompt, late = self.best(), attrs.evolve(self, waits=True)
        may_wait = "delay" in self.task.free and max(self.task.delays, default=0) > DEAD
        if not may_wait or (prompt and prompt.is_close):
            return self, prompt
        best = self.chosen([each for each in (prompt, late.best()) if each])
        return self if best is prompt else late, best

    def lowered(self, draft: Draft, fall: pws.Indices) -> Iterator[Draft]:
        """A jump in a rate may be a change of flow one order down."""
        orders, width = tuple((draft.visits.rates.orders - fall).tolist()), draft.visits.rates.width
        rates = self.rates(orders, width) if min(orders) and (len(orders) > 1 or draft.visits.jumps) else None
        if rates and (glance := Glance.of(rates, self.search)).misfit < 2 * FITS:
            yield from self.drafts(glance)

    def chosen(self, drafts: list[Draft]) -> Draft | None:
        wanted, most = self.search.n_modes, self.search.max_modes
        return min(
            (each for each in drafts if len(each.visits.modes) <= max(most, wanted or 0)),
            key=lambda each: (abs(len(each.visits.modes) - wanted) if wanted else 0, each.cost),
            default=None,
        )
