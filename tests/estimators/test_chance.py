"""Modes that take turns by chance, in tables and in records."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.neighbors import KNeighborsRegressor

import pwsframework as pws
from tests.benchmarks.mixtures import ARBITRARY, autoregression, given, planes, static
from tests.benchmarks.plants import record

LAWS = [lambda a, b, u: 0.8 * a + u, lambda a, b, u: -0.3 * a - 0.5 * u + 1]


def draw(make, seed=0):
    return make(np.random.default_rng(seed))


def excess(data, labels):
    return pws.metrics.mode_error(data.modes[-len(labels) :], labels) - data.floor()


@pytest.fixture(scope="module")
def curves():
    data = draw(static(200, 1, given(lambda x: np.sin(2 * x), lambda x: np.cos(2 * x)), 0.1))
    return data, pws.PWSPipeline(switching="arbitrary").fit(data.X, data.y)


def test_curves_that_cross_are_followed_through(curves):
    data, model = curves
    assert model.n_modes_ == 2
    assert excess(data, model.labels_) < 0.02
    np.testing.assert_array_equal(model.infer_modes(data.X, data.y).path, model.labels_)


@pytest.mark.parametrize("name", ["sine and cosine", "2 surfaces"])
def test_laws_that_first_bounce_off_each_other_trade_their_rows(name):
    data = draw(ARBITRARY[name], seed=1_001)
    assert excess(data, pws.PWSPipeline(2, switching="arbitrary").fit(data.X, data.y).labels_) < 0.02


def test_predictions_and_deviations_mix_over_the_modes(curves, tmp_path):
    data, model = curves
    means, deviations = model.predict(data.X, return_std=True)
    assert pws.metrics.rmse(data.values.mean(axis=1), means) < 0.1
    assert pws.metrics.rmse(np.hypot(np.diff(data.values)[:, 0] / 2, 0.1), deviations) < 0.05
    pws.save(model, tmp_path / "model.pws")
    placed = pws.load(tmp_path / "model.pws").predict(data.X, index=np.arange(200))
    assert pws.metrics.rmse(data.y, placed) < 0.11  # a known row has told its mode


def test_units_change_no_label(curves):
    data, model = curves
    other = pws.PWSPipeline(switching="arbitrary").fit(1e-3 * data.X + 5, -1e6 * data.y)
    assert pws.metrics.mode_error(model.labels_, other.labels_) < 0.01


def test_step_one_of_the_users_own_only_adds_a_proposal():
    data = draw(static(700, 1, planes(2, 1), 0.1, stay=0.9))
    own, usual = (pws.PWSPipeline(switching="markov", regressor="ridge", **more) for more in ({"lam": 1}, {}))
    np.testing.assert_allclose(*(each.fit(data.X, data.y).transitions_ for each in (own, usual)), atol=1e-4)
    assert len(own.search_rows_) == 700


def test_any_regressor_can_be_a_law(curves):
    data = curves[0]
    model = pws.PWSPipeline(2, switching="arbitrary", regressor=KNeighborsRegressor(4)).fit(data.X, data.y)
    assert excess(data, model.labels_) < 0.06
    assert isinstance(model.regressors_[0].estimator_, KNeighborsRegressor)


def test_a_loss_and_a_kernel_that_suit_give_better_laws():
    def error(data, **stages):
        model = pws.PWSPipeline(2, switching="arbitrary", **stages).fit(data.X, data.y)
        return np.mean((np.sort(model.model_.values(data.X)) - np.sort(data.values)) ** 2)

    rng, lines = (
        np.random.default_rng(0),
        draw(static(300, 1, given(lambda x: x + 3, lambda x: -x - 3), 1e-9)),
    )
    lines.y[:] += rng.exponential(0.3, 300)  # the laws are the lower edges
    assert error(lines, regressor="ridge", loss=pws.stage("loss", "pinball", quantile=0.1)) < 0.3 * error(
        lines, regressor="ridge"
    )
    waves = draw(static(100, 1, given(lambda x: np.sin(25 * x) + 3, lambda x: np.cos(25 * x)), 0.05))
    periodic = {"kernel": lambda X, Z: np.cos(25 * (X - Z.T)), "standardize": False}
    assert error(waves, **periodic) < 0.1 * error(waves)


def test_affine_laws_reach_the_maximum_of_the_likelihood():
    data = draw(static(150, 1, planes(2, 1), [0.4, 0.8], stay=0.8), seed=3)
    model = pws.PWSPipeline(2, switching="markov", regressor="ridge").fit(data.X, data.y)

    def misfit(theta):
        (stay, back), total = expit(theta[6:]), 0.0
        moves, shares = np.array([[stay, 1 - stay], [back, 1 - back]]), np.array([back, 1 - stay])
        shares = shares / shares.sum()
        for heights in norm.pdf(data.y[:, None], theta[:2] + data.X * theta[2:4], np.exp(theta[4:6])):
            total -= np.log(shares @ heights)
            shares = shares * heights / (shares @ heights) @ moves
        return total

    laws = np.transpose([(each.intercept_, each.coef_[0], np.log(each.noise_)) for each in model.regressors_])
    ours = np.r_[laws.ravel(), logit(model.transitions_[:, 0])]
    assert model.infer_modes(data.X, data.y).log_likelihood == pytest.approx(-misfit(ours))
    assert minimize(misfit, ours, options={"maxiter": 8}).fun > misfit(ours) - 1e-4


@pytest.mark.parametrize(("stay", "name"), [(0, "arbitrary"), (0.8, "markov")])
def test_the_default_names_the_switching_and_draws_no_regions(stay, name):
    data = draw(static(150, 1, given(lambda x: x, lambda x: 0.5 - x), 0.1, stay=stay))
    model = pws.PWSPipeline().fit(data.X, data.y)
    assert (model.n_modes_, model.overlap_["n_modes"]) == (1, 2)
    assert f"switching='{name}'" in model.summary()


def test_skewed_noise_is_no_overlap():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(200, 2))
    assert not pws.PWSPipeline().fit(X, X[:, 0] ** 2 + rng.exponential(0.3, 200)).overlap_


def test_settings_that_cannot_take_effect_are_refused(curves):
    data = curves[0]
    with pytest.raises(ValueError, match="classifier or mode_columns cannot take effect"):
        pws.PWSPipeline(switching="markov", classifier="logistic").fit(data.X, data.y)
    with pytest.raises(ValueError, match="needs a record in time"):
        pws.PWSPipeline(switching="automaton").fit(data.X, data.y)


def test_a_record_whose_laws_overlap_gets_its_chain(tmp_path):
    data = draw(autoregression(500, LAWS, 0.1, stay=0.9))
    y, u = data.y[:-1], data.X[1:, 2]
    pws.save(pws.identify(y, u), tmp_path / "model.pws")
    model = pws.load(tmp_path / "model.pws")
    assert (model.summary_["model"]["family"], model.lags_) == ("markov", pws.Lags((1,), (1,), (1,)))
    np.testing.assert_allclose(model.transitions_, data.transitions, atol=0.03)
    assert pws.metrics.mode_error(data.modes[:-1], model.infer_modes(y, u).path) < 0.01
    assert sorted(each.gain[0, 0] for each in model.linear_systems()) == pytest.approx(
        [-0.5 / 1.3, 5], rel=0.05
    )
    fresh = draw(autoregression(2_000, LAWS, 0.1, stay=0.9), seed=1)
    lower, upper = model.simulate_band(fresh.X[1:, 2], fresh.y[:5], n_draws=60)
    assert 0.82 < np.mean((lower < fresh.y[:-1]) & (fresh.y[:-1] < upper)) < 0.97


def test_small_units_do_not_pass_for_a_close_fit():
    data = draw(autoregression(300, LAWS, 0.1, stay=0.9))
    first, small = (
        pws.identify(unit * data.y[:-1], data.X[1:, 2], dynamics=["state-space", "chance"])
        for unit in (1, 1e-4)
    )
    assert first.summary_["model"]["family"] == small.summary_["model"]["family"] == "markov"


def test_a_model_of_regions_says_when_chance_picks_the_modes():
    data = draw(autoregression(250, LAWS, 0.1, stay=0))
    model = pws.PiecewiseARX().fit(data.y[:-1], data.X[1:, 2])
    assert model.n_modes_ == 1
    assert "switching='arbitrary', 2 modes" in model.summary()


@pytest.mark.parametrize("name", ["impact", "friction", "servo", "tanks"])
def test_a_plant_that_chance_does_not_switch_gets_no_chain(name):
    class Probe:
        def identify(self, task):
            raise LookupError("chance stood aside")

    with pytest.raises(LookupError):
        pws.identify(*record(name, n=1_500), dynamics=["chance", Probe()])


def test_one_row_is_one_mode():
    assert pws.PWSPipeline(switching="markov").fit([[1.0]], [2.0]).predict([[1.0]]) == pytest.approx(2)
