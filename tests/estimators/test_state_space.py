import json

import attrs
import numpy as np
import pytest
from scipy import signal

import pwsframework as pws
from tests.benchmarks import plants


def rectified(seed, n=300):
    """A lag, a diode and another lag: the output's lags cannot tell the first lag's state."""
    rng = np.random.default_rng(seed)
    u = plants.steps(rng, n, 3)
    hidden = signal.lfilter([0, 0.2], [1, -0.8], u)
    return signal.lfilter([0, 0.4], [1, -0.6], hidden.clip(0)) + 0.003 * rng.normal(size=n), u


def error(model, y, u):
    return pws.metrics.rmse(y[30:], model.simulate(u, y[:30])[30:])


@pytest.fixture(scope="module")
def diode():
    return pws.identify(*rectified(0), search_size=40, max_modes=2, dt=0.5), *rectified(1)


def test_a_hidden_kink_wins_the_contest_and_is_named(diode):
    model, y, u = diode
    assert isinstance(model, pws.PiecewiseStateSpace) and (model.order_, model.n_modes_) == (2, 2)
    assert error(model, y, u) < 0.005 < 0.1 * error(model.linear_, y, u)
    assert model.summary().count("(kink)") == 2 and json.dumps(model.summary_, allow_nan=False)
    modes, hidden = model.simulate(u, y[:30], return_modes=True)[1], signal.lfilter([0, 0.2], [1, -0.8], u)
    assert pws.metrics.mode_error(hidden[30:] > 0, modes[30:]) < 0.03


def test_its_band_and_its_reported_error_are_honest(diode):
    model, y, u = diode
    lower, upper = model.simulate_band(u, y[:30])
    assert 0.8 < np.mean(((lower < y) & (y < upper))[30:]) < 0.99
    assert 0.5 < model.summary_["model"]["simulation_rmse"][0] / error(model, y, u) < 2


def test_the_inequalities_and_linearisations_describe_the_modes(diode):
    model, y, u = diode
    X, _ = model.regressors(y, u)
    for region, mode in zip(model.inequalities(), model.linearize(), strict=True):
        inside = (region.b >= X @ region.A.T).all(axis=1)
        assert np.array_equal(inside, model.model_.decide(X) == region.mode)
        assert np.sort(np.linalg.eigvals(mode.A)) == pytest.approx([0.6, 0.8], abs=0.03)
        assert X[inside] @ np.c_[mode.C, mode.D][0] + mode.c == pytest.approx(model.model_.predict(X[inside]))


def test_it_is_saved_and_exported_whole(diode, tmp_path):
    model, y, u = diode
    pws.save(model, tmp_path / "model.pws")
    loaded = pws.load(tmp_path / "model.pws")
    assert np.array_equal(loaded.sample(u, y[:30], n_draws=3), model.sample(u, y[:30], n_draws=3))
    assert loaded.summary(loaded.validate(y, u)) == model.summary(model.validate(y, u))
    control = pytest.importorskip("control")
    response = control.input_output_response(
        model.to_control(), 0.5 * np.arange(50), u[30:80], model.initial_state(y[:30], u)
    )
    assert response.outputs == pytest.approx(model.simulate(u, y[:30])[30:80])


def test_coupled_outputs_with_feedthrough_from_several_experiments_with_gaps():
    rng = np.random.default_rng(0)
    plant = ([[0.7, 0.2], [-0.3, 0.6]], np.eye(2), [[1, 0], [500, 1000]], [[0.5, 0], [0, 0]], 1)
    us = [rng.normal(size=(n, 2)) for n in (150, 120, 80)]
    ys = [signal.dlsim(plant, u, x0=rng.normal(size=2))[1] + np.array([20, 0]) for u in us]
    ys[0][50, 1] = us[1][70, 0] = np.nan
    model = pws.PiecewiseStateSpace().fit(ys[:2], us[:2])
    assert (model.order_, model.n_modes_) == (2, [1, 1])
    assert model.simulate(us[2], ys[2][:5]) == pytest.approx(ys[2], rel=1e-4, abs=1e-3)
    assert np.isfinite(model.predict(ys, us)[0][51]).all()  # the state bridges a missing output


def test_an_integrator_works_at_another_level_and_a_sensor_saturates():
    def run(seed, level):
        u = plants.steps(rng := np.random.default_rng(seed), 400, 5)
        return level + signal.lfilter([0, 0.1], [1, -1.6, 0.6], u) + 0.02 * rng.normal(size=400), u

    model = pws.PiecewiseStateSpace(order=2, n_bends=0).fit(*run(0, 0))
    assert np.linalg.eigvals(model.linearize()[0].A).max() == pytest.approx(1, abs=1e-9)
    assert error(model, *run(1, 100)) < 0.1
    model = pws.PiecewiseStateSpace(2, 0).fit(*plants.record("saturation", n=400))
    assert error(model, *plants.record("saturation", 1, 1.2)) < 1e-4 and "y at 0.8" in model.summary()


def test_friction_is_found_in_an_axis_under_control_though_its_errors_add_up():
    model = pws.PiecewiseStateSpace(order=2).fit(*plants.axis(3, n=3_000, dt=0.004))
    y, u = plants.axis(3, kick=1, n=3_000, dt=0.004)
    assert model.summary_["feedback"] and error(model, y, u) < 0.02 * y.std()
    swings = np.resize([20.0] * 5 + [-20.0] * 5, 1_000)  # whose effects on the position cancel
    with pytest.warns(UserWarning, match="training range"):
        lower, upper = model.simulate_band(swings, y[:5])
    assert (upper - lower)[-1] > y.std()


@pytest.mark.filterwarnings("ignore:.*training range")
def test_a_winner_that_fails_its_test_gives_way_to_the_linear_model():
    class Flattered:
        """It claims no error at all, for a model that ignores the input."""

        def identify(self, task):
            entry = pws.stage("dynamics", "arx", linear=True).identify(task).winner
            deaf = pws.StateSpace.linear(pws.Lags((0,), (1,), (0,)), np.array([[0.5, 0, 0], [1.0, 0, 0]]))
            errors = attrs.evolve(entry.errors, sizes=1e-4 * entry.errors.sizes)
            return pws.Identification(own := pws.Entry(deaf, "deaf", errors), [own], task.held_out)

    model = pws.identify(
        *plants.first_order(), dynamics=[Flattered(), pws.stage("dynamics", "arx", linear=True)]
    )
    assert "withdrawn" in model.summary() and error(model, *plants.first_order(1)) < 0.06


@pytest.mark.parametrize("side", [1, -1])
def test_a_sensor_that_reads_a_magnitude_is_unfolded(side):
    (y, u), (later, inputs) = (plants.record("drive", seed, n=300) for seed in (0, 1))
    model = pws.PiecewiseStateSpace(order=3, n_bends=1).fit(5 + side * y, u)
    assert error(model, 5 + side * later, inputs) < 0.07 * later.std()


def test_close_resonances_are_found_though_few_of_them_explain_little():
    u = plants.band_limited(rng := np.random.default_rng(0), 3_000, 0.12)
    y = plants.wing(u, clearance=0) + 1e-4 * rng.normal(size=len(u))
    model = pws.PiecewiseStateSpace(n_bends=0).fit(y[:2_000], u[:2_000])
    assert model.order_ >= 8 and error(model, y, u) < 0.1 * y.std()


def test_more_resonances_than_the_lags_can_hold_are_found():
    (y, u), (later, inputs) = (plants.record("airframe", seed, n=3_000) for seed in (0, 1))
    model = pws.PiecewiseStateSpace(n_bends=0).fit(y, u)
    assert 18 <= model.order_ <= 24 and error(model, later, inputs) < 0.05 * later.std()


def test_two_tanks_under_a_smooth_input_get_two_slow_poles():
    model = pws.PiecewiseStateSpace(2, 0, delay=1).fit(*plants.record("tanks"))
    assert np.linalg.eigvals(model.linearize()[0].A).real.min() > 0.8


def test_a_series_needs_no_input():
    y = signal.lfilter([1, 0.5], [1, -1.5, 0.7], np.random.default_rng(0).normal(size=600))
    model = pws.PiecewiseStateSpace(n_bends=0).fit(y[:400])
    assert pws.metrics.rmse(y[400:], model.predict(y)[400:]) < 1.1
    assert model.simulate(y0=y[:20], n_samples=30).shape == (30,)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"order": 0}, "order must be"),
        ({"n_bends": -1}, "n_bends"),
        ({"loss": pws.stage("loss", "pinball", quantile=0.9)}, "cannot honour"),
        ({"order": 40}, "cannot honour"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        pws.PiecewiseStateSpace(**settings).fit(*plants.first_order(n=100))
