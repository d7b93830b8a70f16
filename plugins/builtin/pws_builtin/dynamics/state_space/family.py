"""The contest of state-space models: linear ones, and those grown from them."""

from collections.abc import Callable
from functools import partial
from itertools import product

import attrs
import numpy as np
from numpy.typing import ArrayLike

import pwsframework as pws

from ..arx import asks_nothing
from ..misfit import effective_size
from ..moves import saturations
from ..prices import cheapest, is_meagre, price
from .consensus import members_of, taught, widened
from .fit import Fit
from .folded import folded
from .growth import extended, grown
from .linear import SOURCE, ladder
from .units import Units
from .workshop import LENGTH, MAX_ORDER, PART_PRICE, Grown, Workshop

SHORT = 3_000  # samples, up to which a record with correlated errors tempts a search into luck
SCARCE = 100  # independent errors, too few for any search to improve on a consensus but by luck
FLATTERED = 2.5  # the held-out error over the fitted one, beyond which even white errors prove little
SLIGHT = 0.01  # of the outputs' deviation: models that fit so closely hardly differ
FINAL_NUMBERS = 10**7  # in the Jacobian of the final fit
LEAN = 0.25  # in cost, which each state of a root must earn, since growth can add any but a resonance
TOO_LEAN = 0.7  # in the log error over the best linear model's: such a root lacks what bends cannot supply
RINGING = 200  # samples that tell the state of many resonances; after fewer, its error hides every bend
HINT = 0.97  # of the error without them, which dead times or feedthrough must get below


def _count(least: int) -> Callable[[object, attrs.Attribute, object], None]:
    def check(_: object, field: attrs.Attribute, value: object) -> None:
        if not (pws.is_auto(value) or (isinstance(value, int | np.integer) and value >= least)):
            raise ValueError(
                f"{field.name} must be 'auto' or a whole number of at least {least}, not {value!r}"
            )

    return check


@attrs.frozen
class HiddenState:
    """Piecewise smooth state-space models. A set ``order`` or ``n_bends`` stands."""

    order: int | str = attrs.field(default="auto", validator=_count(1))
    n_bends: int | str = attrs.field(default="auto", validator=_count(0))

    def identify(self, task: pws.Task) -> pws.Identification | None:
        if not asks_nothing(task) or not (linears := self._linears(task)):
            return None
        if _rings(best := cheapest(linears)):
            warm_up = min(RINGING, task.held_out.horizon // 8)
            task = attrs.evolve(task, held_out=task.held_out.lengthened(warm_up, 0))
            linears = [attrs.evolve(best.workshop, held_out=task.held_out).judged(best.fit, SOURCE)]
        workshop, roots = linears[0].workshop, _roots(linears)
        if self.n_bends != 0 and (fold := folded(workshop, cheapest(linears).fit)):
            roots = fold, roots[0]
        linears += [
            workshop.judged(root, "folded state space" if len(root.draft.sensors) else SOURCE)
            for root in dict.fromkeys(roots)
            if all(root is not each.fit for each in linears)
        ]
        jobs = list(enumerate(roots * (2 // len(roots) or 1))) * (self.n_bends != 0)
        paths = task.search.map(partial(grown, workshop, task.search.random_state), jobs)
        fits = [fit for fit, gain in paths if (gain or workshop.n_bends) and fit.loss < np.inf]
        entries = [workshop.judged(fit, "state space, grown") for fit in fits]
        # Those errors flatter a grown model, since it has seen every fold. Its gain on its own fold does not.
        pays = sum(gain for _, gain in paths) > len(jobs) * 0.6 / roots[0].size ** 0.5
        allowed = entries if workshop.n_bends else linears + entries * bool(pays)
        task.search.progress(f"{len(allowed)} state-space models")
        if in_doubt := bool(allowed) and _is_in_doubt(cheapest(allowed)):
            allowed += _consensus(workshop, roots[:2], task.search)
        if not allowed:
            return None
        best = cheapest(allowed)
        # Lags would follow an integrating plant by its level, which another record does not repeat.
        integrates = bool(best.fit.draft.integrators and len(best.machine.widths))
        is_scarce = in_doubt and (roots[0].size < SCARCE if best.members else is_meagre(task.held_out))
        conclusive = integrates or _rings(best) or is_scarce
        return pws.Identification(best, allowed, task.held_out, None, "applied", conclusive)

    def refit(self, entry: Grown, task: pws.Task) -> pws.StateSpace:
        held_out, old = task.held_out, entry.fit
        workshop = attrs.evolve(entry.workshop, held_out=held_out)
        rows = FINAL_NUMBERS // (len(old.point.offsets) * len(workshop.limits) + 50)
        # A state that outlasts the windows sums its errors, as an integrator does.
        outlasts = np.diff(held_out.clean).max() > 4 * LENGTH and (
            old.point.radius_under(0 * old.point.form.gain) > 1 - 1 / LENGTH
        )
        sums = bool(old.draft.integrators or outlasts) and not held_out.feedback
        data = workshop.units.stretches(held_out, rows if sums else 4 * LENGTH, rows)
        steps, seed = int(np.clip(800_000 // len(data.rows), 10, 40)), task.search.random_state
        if entry.members:
            fit = taught(workshop, widened(workshop, entry.members, data, task.search), seed)
        else:
            fit = extended(workshop, old, data, old.size * len(data.rows) / len(old.data.rows)).advance(steps)
        if not fit or fit.loss == np.inf:
            return entry.machine
        # A bias that a gain hides adds up over a long free run.
        fits = dict.fromkeys([fit, fit.running(fit.size, steps) if sums else fit])
        machines = [workshop.published(each.on(each.data.rows >= 0)) for each in fits if each.loss < np.inf]
        if not sums:
            return machines[0]
        # A long fit can lean on its first state, which in use is only estimated from a few samples.
        spans = held_out.spans(held_out.warm_up, rows, rows=rows)
        return min(
            [*machines, entry.machine],
            key=lambda each: np.log(held_out.scores(held_out.with_noise(each), spans)[1, 0]).sum(),
        )

    def _linears(self, task: pws.Task) -> list[Grown]:
        """Without dead times, feedthrough or a doubtful saturation, unless the record's hints prove right."""
        held_out, least, best = task.held_out, task.least, list[Grown]()
        order, n_bends = (None if pws.is_auto(each) else int(each) for each in (self.order, self.n_bends))
        inputs = dict.fromkeys(_reading(least, each) for each in (np.maximum(least.delay, 1), task.delays))
        for (lags, direct), limits in product(inputs, saturations(held_out.records)):
            if lags.span + (order or 1) <= held_out.warm_up:
                may_feed_through, most = direct or not (any(least.delay) or lags.span), task.search.max_modes
                workshop = Workshop(
                    held_out, Units.of(held_out, lags), limits, may_feed_through, most, order, n_bends
                )
                own = ladder(workshop, direct)
                best = own if own and (not best or _error(own) < _error(best) + np.log(HINT)) else best
        return best


def _reading(least: pws.Lags, delays: ArrayLike) -> tuple[pws.Lags, bool]:
    """The inputs' lags under these delays, and whether there is feedthrough. If not, the state adds one."""
    read = np.array(least.nu, bool)
    direct = bool((np.equal(delays, 0) & read).any())
    shifts = np.subtract(delays, not direct).clip(0).astype(int)
    return pws.Lags((0,) * len(least.ny), tuple(read.astype(int).tolist()), tuple(shifts.tolist())), direct


def _error(entries: list[Grown]) -> float:
    best = cheapest(entries)
    return best.run_cost - best.price


def _rings(entry: Grown) -> bool:
    """Whether it has more resonances than any model of the lags can hold."""
    return len(entry.fit.draft.blocks) > MAX_ORDER


def _lean_cost(entry: Grown) -> float:
    draft = entry.fit.draft
    return entry.run_cost + LEAN * (draft.form.order - len(draft.blocks) - draft.integrators / 2)


def _roots(entries: list[Grown]) -> tuple[Fit, ...]:
    """A lean model, with an integrator if that costs little; its twin with a gain; and the best model."""
    worst = _error(entries) + TOO_LEAN
    lean = min((each for each in entries if not _error([each]) > worst), key=_lean_cost).fit
    workshop, best = entries[0].workshop, cheapest(entries).fit
    others = [best] * (best is not lean)
    if lean.draft.predicts:
        return lean, *others
    first = workshop.leaking(lean) if lean.draft.integrators else lean
    # Friction hides an integrator from a linear model, and one path from it is much at the mercy of luck.
    # On a short record, though, any slow pole would pass for an integrator.
    twin = [each.fit for each in entries if each.machine.order == lean.draft.form.order][-1]
    if twin.draft.integrators and workshop.held_out.size > SHORT:
        others = [first if twin is lean else workshop.leaking(twin)]
    return tuple(each for each in (first, workshop.predicting(lean), *others) if each.loss < np.inf)


def _is_in_doubt(entry: Grown) -> bool:
    """Whether the record has too few independent errors to pin a model down, and allows a consensus."""
    workshop, held_out, errors = entry.workshop, entry.workshop.held_out, entry.fit.run_errors
    if held_out.feedback or workshop.n_bends is not None or not len(entry.machine.lags):
        return False
    held = np.mean(entry.errors.rmse[0] / held_out.scaling.scale)
    is_loose = effective_size(errors) < held_out.size / 4 or held > FLATTERED * errors.std()
    return bool(held_out.size <= SHORT and is_loose and held > SLIGHT)


def _consensus(workshop: Workshop, roots: tuple[Fit, ...], search: pws.Search) -> list[Grown]:
    """It was not picked from many by its error, so it pays nothing for luck."""
    members = members_of(workshop, roots, search)
    if not (pupil := taught(workshop, members, search.random_state)):
        return []
    entry, held_out = workshop.judged(pupil, "state space, consensus"), workshop.held_out
    charge = price(held_out, pupil.draft.size / len(workshop.limits), 1, roots[0].size, PART_PRICE)
    return [attrs.evolve(entry, price=charge if entry.price < np.inf else np.inf, members=members)]
