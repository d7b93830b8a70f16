"""Automata, and modes that take turns by chance. ``PWS_FAMILIES`` is as in the benchmark of rows."""

import sys
import warnings
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import pwsframework as pws
from pws_builtin.dynamics.automaton.stage import Guarded
from pws_builtin.dynamics.chance import Chance
from pwsframework.metrics import mode_error
from tests.benchmarks import automata, mixtures, plants
from tests.benchmarks.harness import run_parts, run_python, spent, table
from tests.benchmarks.rows import halves

SEED = 2_000  # draws that development never used


def _automata(noise, tolerance):
    def row(name, system):
        model, seconds = spent(pws.identify, *automata.records(system, noise, SEED), dt=system.dt)
        family, count = model.summary_["model"]["family"], model.summary_["n_modes"][0]
        run = automata.free_run_error(system, model, noise, SEED + 1)
        level = automata.threshold_error(system, model)
        is_right = family == "automaton" and count == len(system.flows) and run < 0.05 and level < tolerance
        return name, family, f"{count} of {len(system.flows)}", 100 * run, 100 * level, seconds, is_right

    for half, systems in halves(automata.DEVELOPMENT, automata.LATER):
        header = [half, "Family", "Modes", "Free run %", "Threshold %", "CPU s", "Right"]
        table(header, map(row, systems, systems.values()))


def clean():
    _automata(0.0, 0.01)


def noisy():
    _automata(0.01, 0.03)


def memoryless():
    """Hysteresis and backlash have memory, though no automaton's."""

    def row(name):
        searches = []

        def clocked(family):
            def identify(self, task, plain=family.identify):
                answer, seconds = spent(plain, self, task)
                searches.append(seconds)
                return answer

            return patch.object(family, "identify", identify)

        with clocked(Guarded), clocked(Chance):
            model, seconds = spent(pws.identify, *plants.record(name, SEED))
        return name, model.summary_["model"]["family"], seconds, seconds / (seconds - sum(searches))

    table(["Plant", "Family", "CPU s", "Over the time without automata and chance"], map(row, plants.PLANTS))


def arbitrary(draws=5):
    def draw(make, seed):
        data = make(np.random.default_rng(seed))
        model, seconds = spent(pws.PWSPipeline(switching="arbitrary").fit, data.X, data.y)
        excess = mode_error(data.modes, model.labels_) - data.floor()
        return 100 * (model.n_modes_ == len(data.noise)), 100 * excess, seconds

    table(
        ["Laws", "Right count %", "Mislabelled beyond the true model, points", "CPU s"],
        (
            [name, *np.mean([draw(make, SEED + k) for k in range(draws)], axis=0)]
            for name, make in mixtures.ARBITRARY.items()
        ),
    )


def hamilton():
    """The growth of US GNP from 1951 to 1984, and whether the NBER dates a recession in each quarter."""
    from statsmodels.tsa.regime_switching.tests import test_markov_autoregression as source

    return np.array(source.rgnp), np.array(source.rec, bool)


def linear_markov(draws=3):
    """Both are given the count, and each mode has its own level, slopes and variance."""
    from statsmodels.api import tsa

    def race(X, y, count):
        model = pws.PWSPipeline(count, switching="markov", regressor="ridge")
        ours = spent(model.fit, X, y)[1]
        peer, theirs = spent(
            tsa.MarkovRegression(y, count, exog=X if X.any() else None, switching_variance=True).fit
        )
        return model.infer_modes(X, y).log_likelihood - peer.llf, ours, theirs

    def row(name, cases):
        leads, ours, theirs = np.transpose([race(*case) for case in cases])
        return name, leads.min(), leads.max(), 1e3 * ours.mean(), 1e3 * theirs.mean()

    y = hamilton()[0]
    cases = {"GNP, a level": [(0 * y[:, None], y, 2)], "GNP, one lag": [(y[:-1, None], y[1:], 2)]}
    for name, make in mixtures.LINEAR_MARKOV.items():
        some = (make(np.random.default_rng(SEED + k)) for k in range(draws))
        cases[name] = [(data.X, data.y, len(data.noise)) for data in some]
    race(*cases["GNP, a level"][0])  # loads the compiled code
    header = ["Data", "Log likelihood over statsmodels', least", "most", "CPU ms", "statsmodels"]
    table(header, map(row, cases, cases.values()))


def recessions(path=None):
    y, dated = hamilton()
    X, years = np.zeros((len(y), 1)), 1951.25 + np.arange(len(y)) / 4
    model = pws.PWSPipeline(2, switching="markov").fit(X, y)
    low = model.infer_modes(X, y).smoothed[:, np.argmin(model.model_.values(X[:1]))]
    table(["Quarters", "Dated as recession", "Agreed"], [[len(y), dated.sum(), np.sum((low > 0.5) == dated)]])
    if path:
        from matplotlib import pyplot

        figure, (top, bottom) = pyplot.subplots(2, sharex=True, figsize=(8, 4), layout="constrained")
        for ax, values, label in [(top, y, "growth, %"), (bottom, low, "P(low growth)")]:
            ax.fill_between(years, 0, 1, dated, step="mid", color="0.85", transform=ax.get_xaxis_transform())
            ax.plot(years, values)
            ax.set_ylabel(label)
        figure.savefig(path, dpi=90)


def nonlinear_markov(draws=3):
    """The linear model is ours with affine laws and the true count, as in the race with statsmodels."""

    def draw(make, seed):
        data = make(np.random.default_rng(seed))
        model, seconds = spent(pws.PWSPipeline(switching="markov").fit, data.X, data.y)
        linear = pws.PWSPipeline(len(data.noise), switching="markov", regressor="ridge").fit(data.X, data.y)
        errors = [mode_error(data.modes, each.labels_) for each in (model, linear)]
        return *np.multiply(100, [model.n_modes_ == len(data.noise), *errors, data.floor()]), seconds

    table(
        ["Laws", "Right count %", "Mislabelled %", "by linear laws", "by the true model", "CPU s"],
        (
            [name, *np.mean([draw(make, SEED + k) for k in range(draws)], axis=0)]
            for name, make in mixtures.NONLINEAR_MARKOV.items()
        ),
    )


def fit_long(kind, size):
    rng = np.random.default_rng(SEED)
    if kind == "automaton":
        y, u, _ = automata.DEVELOPMENT["room and weather"].record(rng, size)
        print(spent(pws.identify, y + 0.01 * rng.normal(size=y.shape), u)[1])
    else:
        data = mixtures.static(size, 2, mixtures.waves(2, 2), 0.1, stay=0.9 * (kind == "markov"))(rng)
        print(spent(pws.PWSPipeline(switching=kind).fit, data.X, data.y)[1])


def growth():
    def row(kind, size):
        code = f"from tests.benchmarks.switching import fit_long; fit_long({kind!r}, {size})"
        _, memory, seconds = run_python(code, OMP_NUM_THREADS="1")
        return kind, size, float(seconds), memory

    kinds = ("automaton", "markov", "arbitrary")
    table(["Switching", "Samples", "CPU s", "Peak MB"], (row(k, n) for k in kinds for n in (10_000, 100_000)))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        parts = [clean, noisy, memoryless, arbitrary, nonlinear_markov, linear_markov, recessions, growth]
        run_parts(parts, sys.argv[1:])
