"""What every step of the search needs: the record in standard units, the limits on size, and the judge."""

import attrs
import numpy as np

import pwsframework as pws

from ..misfit import effective_size
from ..prices import OVERDRIVE, REACH, price
from .draft import Draft
from .fit import Fit
from .moves import Move, bends, feedthroughs, promising, states
from .units import Units

MAX_ORDER = 12
MOST_PARAMETERS, ROWS_PER_PARAMETER = 200, 6
ROWS, LENGTH = 8_192, 2_048  # that the search fits to, and of each window
SCREEN_ROWS = 3_072  # on which changes are tried
PART_PRICE = 0.015
LEAK = 32  # times within the horizon that an integrator forgets its error while a model grows


@attrs.frozen(eq=False)
class Grown(pws.Entry[pws.StateSpace]):
    """An entry with the fit behind it, and the ``members`` whose median that fit follows, if any."""

    fit: Fit = attrs.field(kw_only=True)
    workshop: "Workshop" = attrs.field(kw_only=True)
    members: list[Fit] = attrs.field(kw_only=True, factory=list)


@attrs.frozen(eq=False)
class Workshop:
    """``limits`` are the outputs' saturations. The user may have set the ``order`` and ``n_bends``."""

    held_out: pws.HeldOut
    units: Units
    limits: pws.Array
    may_feed_through: bool
    max_modes: int
    order: int | None
    n_bends: int | None

    @property
    def most_states(self) -> int:
        return self.order or max(1, min(MAX_ORDER, self.held_out.warm_up - self.units.lags.span))

    def holds(self, draft: Draft) -> bool:
        """Whether the record can bear so many parameters."""
        return draft.size <= min(MOST_PARAMETERS, self.held_out.size * len(self.limits) // ROWS_PER_PARAMETER)

    def published(self, fit: Fit) -> pws.StateSpace:
        return self.units.publisher(fit, self.held_out.bounds, self.limits)(fit.point.form)

    def in_own_states(self, fit: Fit) -> pws.StateSpace:
        return self.units.publisher(fit, self.held_out.bounds, self.limits, tidy=False)(fit.point.form)

    def predicting(self, fit: Fit) -> Fit:
        """The model fitted to its prediction error, from a moderate Kalman gain."""
        machine, scale = self.in_own_states(fit), self.units.outputs.scale
        observers = machine.observers(self.held_out.windows(machine.span, 256, rows=2048), 1e-8 * scale)
        return fit.with_gain(observers[len(observers) // 2].gain * scale).advance(25)

    def leaking(self, fit: Fit) -> Fit:
        """With a slight, fixed gain that pulls its integrators to the outputs.

        A sum keeps every error, so a free run has hardly an independent one, and any bend can explain it.
        """
        form, count = fit.point.form, fit.draft.integrators
        gain = np.zeros_like(form.gain)
        gain[:count] = np.linalg.pinv(form.weights[form.order :, :count]) * min(
            LEAK / self.held_out.horizon, 0.25
        )
        return fit.of(attrs.evolve(fit.draft, form=attrs.evolve(form, gain=gain))).advance(25)

    def outside(self, fit: Fit, fold: int) -> Fit:
        """The fit without a fold's rows."""
        spans = self.held_out.folds[fold]
        kept = (fit.data.rows < spans[0, 0]) | (fit.data.rows >= spans[-1, 1])
        return fit.on(kept | ~kept.any())

    def price(self, fit: Fit) -> float:
        draft, p = fit.draft, len(self.limits)
        independent = fit.size if self.held_out.feedback else effective_size(fit.run_errors)
        return price(
            self.held_out,
            draft.size / p,
            draft.parts / p,
            independent,
            PART_PRICE,
        )

    def is_sound(self, fit: Fit, machine: pws.StateSpace) -> bool:
        """Whether it has few enough modes, and stays sane when driven harder than in the record."""
        form, data, Z = fit.point.form, fit.data, fit.point.Z.copy()
        if not len(form.widths):
            return True
        Z[:, form.order : -1] *= OVERDRIVE
        edges = np.union1d(data.edges, np.arange(0, len(Z), max(self.held_out.horizon, 200)))
        own, linear = (
            np.abs(each.track(Z, edges, Z[edges[:-1], : form.order]).values.clip(*form.limits.T)).max()
            for each in (form, pws.StateSpace.linear(form.lags, fit.draft.anchor))
        )
        return len(machine.sides) <= self.max_modes and own <= REACH * np.fmax(
            linear, np.abs(data.outputs).max()
        )

    def judged(self, fit: Fit, source: str) -> Grown:
        publish = self.units.publisher(fit, self.held_out.bounds, self.limits)
        machine, steps = publish(fit.point.form), 8 if len(fit.data.rows) < SCREEN_ROWS else 3
        errors = self.held_out.errors(
            machine, lambda fold: publish(self.outside(fit, fold).advance(steps).point.form)
        )
        charge = self.price(fit) if self.is_sound(fit, machine) else np.inf
        return Grown(machine, source, errors, charge, True, fit=fit, workshop=self)

    def changed(self, fit: Fit, rng: np.random.Generator, size: float, tried: int) -> Fit | None:
        """With the best of the changes ``tried``, if any is allowed. Its errors count as ``size`` at most."""
        draft, lengths = fit.draft, np.diff(fit.data.edges)
        owed = self.n_bends is not None and len(draft.sensors) < self.n_bends
        moves: list[Move] = [bends] if owed or self.n_bends is None else []
        moves += [states] * (draft.form.order < self.most_states and not owed)
        moves += [feedthroughs] * (self.may_feed_through and not owed)
        # A slow plant shows little in a part.
        small = fit.on(fit.data.early(1 if lengths.max() > LENGTH else SCREEN_ROWS / lengths.sum()))
        drafts = [each for each in promising(small, moves, rng) if owed or self.holds(each)]
        fits = [small.of(each, small.size) for each in drafts[:tried]]
        for steps, keep in ((4, 2), (6, 1)):
            fits = sorted((each.advance(steps) for each in fits), key=_charged)[:keep]
        if not fits or (new := fit.of(fits[0].draft)).loss == np.inf:
            return None
        new.size = min(new.size, size)
        return new.advance(16)


def _charged(fit: Fit) -> float:
    return fit.loss + 2 * fit.draft.size / fit.size
