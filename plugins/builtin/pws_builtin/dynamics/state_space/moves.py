"""Changes to a state-space model's structure: many are drawn, and a linearised error picks a few."""

from collections.abc import Callable, Iterator
from functools import partial

import attrs
import numpy as np
from scipy.signal import lfilter

import pwsframework as pws

from .draft import Draft
from .fit import Fit

# How many are drawn of each kind of bend: whether it jumps, has a factor that varies, acts on outputs alone.
BENDS = {
    (False, False, False): 24,
    (False, True, False): 20,
    (True, False, False): 10,
    (True, True, False): 6,
    (False, False, True): 10,
    (False, True, True): 4,
}
STATES = 10
MIXED, CENTRED = 0.4, 0.3  # the shares of directions that mix three, and of bends at the mean, as friction is
WIDTHS = (0.1, 0.3, 1.0)
TYPICAL_ROWS = 400


@attrs.frozen(eq=False)
class Change:
    """It adds ``signal`` (T,), whose effects on the states and outputs have these prior ``deviations``."""

    kind: object
    signal: pws.Array
    deviations: pws.Array
    made: Callable[[], Draft]


class _Directions:
    """Where a nonlinearity is likely: an input, an output or its rate, a state, one pole's state, a bend."""

    def __init__(self, fit: Fit, reads: pws.Mask, rng: np.random.Generator) -> None:
        form, self.rng = fit.point.form, rng
        self.Z = fit.point.Z[pws.spread_rows(len(fit.point.Z), TYPICAL_ROWS)]
        n, d = form.order, len(reads)
        moves, outputs = np.split(form.slopes(self.Z), [n])
        rates, poles = outputs[:, :n] @ (moves - np.eye(n, d)), np.linalg.eig(moves[:, :n].T)[1].T
        poles = np.where(poles.imag.sum(axis=1, keepdims=True) > 0, poles.imag, poles.real) @ np.eye(n, d)
        twice = [np.eye(d)[n:-1], outputs, form.normals] * 2
        pool = np.vstack([np.eye(n, d), poles, rates, rates * (np.arange(d) < n), *twice]) * reads
        if fit.draft.integrators:  # of the states or of the inputs, as friction and valves are
            pool = pool[~(pool[:, :n].any(axis=1) & pool[:, n:-1].any(axis=1))]
        spreads = (self.Z @ pool.T).std(axis=0)
        self.pool = pool[spreads > 1e-9] / spreads[spreads > 1e-9, None]

    def drawn(self) -> pws.Array:
        """One of them or a mixture, along which z has zero mean and unit spread."""
        first, *others = self.pool[self.rng.integers(len(self.pool), size=3)]
        direction = first + (self.rng.random() < MIXED) * 0.7 * self.rng.normal(size=2) @ np.array(others)
        values = self.Z @ direction
        direction[-1] -= values.mean()
        return direction / max(values.std(), 1e-3)


def bends(fit: Fit, rng: np.random.Generator) -> Iterator[Change]:
    draft = fit.draft
    pools = {sensor: _Directions(fit, draft.bend_reads(sensor), rng) for sensor in (False, True)}
    for (jump, product, sensor), count in BENDS.items():
        for _ in range(count * bool(len(pools[sensor].pool))):
            normal, share = pools[sensor].drawn(), rng.uniform(0.03, 0.97)
            if rng.random() > CENTRED:
                normal[-1] -= np.sort(pools[sensor].Z @ normal)[int(share * len(pools[sensor].Z))]
            normal *= np.sign(share - 0.5)  # the linear model stays where most rows are
            factor = pools[sensor].drawn() if product else np.eye(len(normal))[-1]
            width = WIDTHS[0 if jump else rng.integers(len(WIDTHS))]
            signal = draft.form.bend(fit.point.Z @ normal, width, float(jump))[0] * (fit.point.Z @ factor)
            made = partial(draft.with_bend, normal, factor, width, jump, sensor)
            yield Change((jump, product, sensor), signal, draft.acts(sensor), made)


def states(fit: Fit, rng: np.random.Generator) -> Iterator[Change]:
    """Each is a first-order lag, from slower than the slowest state to faster than a sample."""
    draft = fit.draft
    directions = _Directions(fit, draft.reads(False), rng)
    for _ in range(STATES * bool(len(directions.pool))):
        pole, source = 1 - np.exp(rng.uniform(np.log(draft.steps.min() / 4), 0.2)), directions.drawn()
        windows = np.split(fit.point.Z @ source, fit.data.edges[1:-1])
        state = np.concatenate([lfilter([0, 1], [1, -pole], each) for each in windows])
        spread = state.std() + 1e-9
        made = partial(draft.with_state, source / spread, pole, min(np.diff(state).std() / spread + 1e-4, 1))
        yield Change("state", state / spread, draft.steps, made)


def feedthroughs(fit: Fit, _: np.random.Generator) -> Iterator[Change]:
    draft = fit.draft
    for signal in () if draft.feedthrough else fit.data.inputs.T[:-1]:
        yield Change("feedthrough", signal, draft.acts(True), partial(attrs.evolve, draft, feedthrough=True))


Move = Callable[[Fit, np.random.Generator], Iterator[Change]]


def promising(fit: Fit, moves: list[Move], rng: np.random.Generator) -> list[Draft]:
    """Of each kind of change the one that promises most, the best first."""
    if not (changes := [change for move in moves for change in move(fit, rng)]):
        return []
    signals = np.column_stack([change.signal for change in changes])
    ranked = np.argsort(-fit.promises(signals, np.array([change.deviations for change in changes])))
    best: dict[object, Change] = {}
    for change in (changes[i] for i in ranked):
        best.setdefault(change.kind, change)
    return [change.made() for change in best.values()]
