"""Modes that last until a guard fires."""

import re

import attrs
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import pwsframework as pws
from pwsframework.cli import main
from tests.benchmarks.automata import DEVELOPMENT, LATER, free_run_error, records, threshold_error
from tests.benchmarks.plants import record


def fitted(name, noise=0.0, size=None, seed=0, **settings):
    system = (DEVELOPMENT | LATER)[name]
    system = attrs.evolve(system, size=size or system.size)
    return system, pws.identify(*records(system, noise, seed), dt=system.dt, **settings)


@pytest.fixture(scope="module")
def thermostat():
    return fitted("thermostat", size=900)


def test_a_thermostat_is_written_as_an_engineer_would(thermostat):
    system, model = thermostat
    guards = re.findall(r"mode (\d) → (\d) when y (.) ([\d.]+)", model.summary())
    assert [(*words, round(float(level), 1)) for *words, level in guards] == [
        ("0", "1", "≥", 25),
        ("1", "0", "≤", 20),
    ]
    assert [each.time_constants[0] for each in model.linear_systems()] == pytest.approx(
        [1 / 0.3, 1 / 0.2], rel=0.02
    )
    assert r"\to " in model.equations(latex=True)
    assert free_run_error(system, model, 0.0, seed=1) < 0.02


def test_it_is_saved_whole_and_labels_its_samples(thermostat, tmp_path):
    system, model = thermostat
    pws.save(model, tmp_path / "model.pws")
    y, _, modes = system.record(np.random.default_rng(5))
    other = pws.load(tmp_path / "model.pws")
    np.testing.assert_array_equal(other.simulate(None, y[:9], 400), model.simulate(None, y[:9], 400))
    assert np.mean(other.predict(y, return_modes=True)[1][3:, 0] != modes[3:]) < 0.01


def test_units_change_nothing_but_the_numbers(thermostat):
    system, model = thermostat
    (y,), _ = records(system, 0.0, seed=0)
    other = pws.identify(3e4 - 1e3 * y)
    np.testing.assert_array_equal(other.labels_, model.labels_)
    np.testing.assert_allclose(
        (3e4 - other.simulate(None, 3e4 - 1e3 * y[:9], 500)) / 1e3,
        model.simulate(None, y[:9], 500),
        atol=0.01,
    )


@pytest.mark.parametrize(
    ("name", "noise", "words"),
    [
        ("bouncing ball", 0.01, r"y ≤ -?0.*y' := -0\.(89|9)\d* y'"),
        ("timed heater", 0.01, r"the time in the mode ≥ 1\.(49|5)"),
        ("buck converter", 0.0, r"y1 ≤ -?0"),
        ("Schmitt trigger", 0.0, r"u\[k-1\] ≥ 0\.(49|5)"),
        ("tank with a valve", 0.01, "smooth"),
        ("integrate and fire", 0.0, "y := 0.1"),
    ],
)
def test_guards_resets_and_curved_flows_are_found(name, noise, words):
    system, model = fitted(name, noise)
    assert model.machine_.n_modes[0] == len(system.flows)
    assert re.search(words, model.summary())
    assert threshold_error(system, model) < 0.01
    assert free_run_error(system, model, noise, seed=1) < 0.05


def test_a_limit_cycle_makes_no_dead_time():
    model = fitted("freezer and kitchen", seed=1_000)[1]
    assert (model.n_modes_, model.machine_.lags.delay) == (2, (0,))


@pytest.mark.parametrize(
    ("name", "seed", "size"),
    [("dead zone", 0, 600), ("rectifier", 0, 600), ("linear", 0, 600), ("servo", 2_000, None)],
)
def test_a_plant_without_memory_goes_on_to_the_other_families(name, seed, size):
    class Probe:
        def identify(self, task):
            raise LookupError("the automaton stood aside")

    with pytest.raises(LookupError):
        pws.identify(*record(name, seed, n=size), dynamics=["automaton", Probe()])


class Tree(DecisionTreeClassifier):
    def predict(self, X):
        """Without the checks, which take most of the time of a run that asks at every sample."""
        return self.classes_[self.tree_.predict(X.astype(np.float32)).argmax(axis=1)]


def test_the_users_classifier_is_the_guard_and_the_kernel_the_flow():
    stages = {"classifier": Tree(max_depth=2), "kernel": "polynomial"}
    system, model = fitted("thermostat", size=400, switching="automaton", **stages)
    assert {type(each.classifier.estimator_) for each in model.machine_.transitions} == {Tree}
    assert free_run_error(system, model, 0.0, seed=1) < 0.1
    with pytest.raises(ValueError, match="the user's classifier"):
        model.to_c("rig")


def test_a_count_that_the_record_does_not_show_is_refused():
    with pytest.raises(ValueError, match="shows 2 that last, not 4"):
        fitted("thermostat", size=500, switching="automaton", n_modes=4, ny=1, regressor="ridge")


def test_the_command_draws_the_automaton(thermostat, tmp_path, capsys):
    (y,), _ = records(thermostat[0], 0.01, seed=0)
    pd.DataFrame({"<T> $x$": y[:, 0]}).to_csv(path := tmp_path / "room.csv", index=False)
    assert (
        main(
            [
                "identify",
                str(path),
                "--output",
                "1",
                "--switching",
                "automaton",
                "--report",
                str(tmp_path / "r.html"),
            ]
        )
        == 0
    )
    assert "mode 0 → 1 when <T> $x$ ≥ 2" in capsys.readouterr().out
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Transitions" in page and "<T>" not in page
