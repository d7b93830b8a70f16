"""What ordinary tables hold, and must not turn into modes, roughness or false confidence."""

import numpy as np
import pytest

import pwsframework as pws
from tests.benchmarks import tables
from tests.benchmarks.systems import DEVELOPMENT
from tests.benchmarks.tables import correlated, even, family, logarithmic, poisson, rounded, uniform, white

CASES = {
    "counts": (family(200, uniform(), lambda x: np.exp(4 * x), poisson), 1.2, "noise varies"),
    "correlated": (family(250, even(), lambda x: np.cos(4 * x), correlated(0.2, 0.75)), 0.11, "correlated"),
    "quantised": (family(150, uniform(), lambda x: 6 * np.sin(2.5 * x), rounded(1.0)), 0.12, "1 mode"),
    "log-spaced": (
        family(70, logarithmic(1, 1e4), lambda x: np.sin(np.log(x)), white(0.05)),
        0.04,
        "log scale",
    ),
    "sharp peak on a log scale": (
        family(70, logarithmic(1, 1e3), lambda x: np.exp(-np.abs(np.log(x / 20))), white(0.02)),
        0.02,
        "log scale",
    ),
    "fast cycle": (family(240, even(0, 20), lambda t: np.sin(2 * np.pi * t), white(0.1)), 0.08, "1 mode"),
    "root": (tables.SMOOTH["square root"], 0.012, "1 mode"),
}


def spline(**settings):
    return pws.stage("regressor", "smoothing-spline", **settings)


@pytest.mark.parametrize("name", CASES)
def test_a_smooth_system_is_one_accurate_mode(name):
    make, most, words = CASES[name]
    draw = make(np.random.default_rng(0))
    model = pws.PWSPipeline().fit(draw.X, draw.y)
    assert model.n_modes_ == 1
    assert words in model.summary()
    for each in (model, spline().fit(draw.X, draw.y)):
        means, deviations = each.predict(draw.test_X, return_std=True)
        assert pws.metrics.rmse(draw.test_f, means) < most
        assert np.mean(np.abs(draw.test_y - means) < 1.96 * deviations) > 0.85


def test_deviations_follow_growing_noise():
    draw = tables.SMOOTH["growing noise"](np.random.default_rng(0))
    for each in (pws.stage("regressor", "gp"), spline()):
        deviations = each.fit(draw.X, draw.y).predict([[0.1], [0.9]], return_std=True)[1]
        np.testing.assert_allclose(deviations, [0.06, 0.38], rtol=0.3)


@pytest.mark.parametrize("steps", [[1 / 3.3], np.linspace(0.04, 0.1, 4_000)], ids=["short", "uneven"])
def test_a_cycle_too_fine_for_the_kernel_is_not_called_noise(tmp_path, steps):
    rng, t = np.random.default_rng(0), np.arange(4_000)
    X = np.column_stack([t, rng.uniform(-1, 1, len(t))])
    f = np.sin(2 * np.pi * np.resize(steps, len(t)).cumsum()) + X[:, 1] ** 2
    model = pws.stage("regressor", "gp", tuning_size=100).fit(X, f + 0.1 * rng.normal(size=len(t)))
    assert pws.metrics.rmse(f, model.predict(X)) < 0.08
    assert model.noise_ == pytest.approx(0.1, rel=0.25)
    pws.save(model, tmp_path / "model.pws")
    np.testing.assert_array_equal(pws.load(tmp_path / "model.pws").predict(X, True), model.predict(X, True))


def test_copies_and_a_wild_cell_change_nothing():
    data = pws.datasets.example_a(70)
    X, y = np.vstack([data.X, data.X[:40], [[-9999]]]), np.concatenate([data.y, data.y[:40], [0.3]])
    model, clean = pws.PWSPipeline().fit(X, y), pws.PWSPipeline().fit(data.X, data.y)
    np.testing.assert_array_equal(model.predict(data.X), clean.predict(data.X))
    assert (model.left_out_, len(model.labels_)) == ({"repeated": 40, "with a wild cell": 1}, 111)
    twice, once = spline().fit(np.tile(data.X, (2, 1)), np.tile(data.y, 2)), spline().fit(data.X, data.y)
    np.testing.assert_allclose(twice.predict(data.X), once.predict(data.X), atol=1e-9)


def test_a_wild_cell_does_not_set_a_splines_scale():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(120, 2))
    f, wild = np.sin(8 * X[:, 0]), np.vstack([[-9999, 0.5], X[1:]])
    assert pws.metrics.rmse(f, spline().fit(wild, f + 0.1 * rng.normal(size=120)).predict(X)) < 0.08


def test_rows_that_are_equal_by_chance_all_count():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (300, 1)).astype(float)
    y = (rng.random(300) < 0.1 + 0.2 * X[:, 0]).astype(float)
    np.testing.assert_array_equal(pws.originals(X, y), np.arange(300))


def test_intervals_hold_at_two_rows_a_column():
    def covered(seed):
        draw = tables.FEW_ROWS["20 rows, 10 columns"](np.random.default_rng(seed))
        means, deviations = pws.stage("regressor", "gp").fit(draw.X, draw.y).predict(draw.test_X, True)
        return np.mean(np.abs(draw.test_y - means) < 1.96 * deviations)

    assert np.mean([covered(seed) for seed in range(8)]) > 0.88


@pytest.mark.parametrize("name", tables.CORRELATED)
def test_the_splines_band_holds_in_correlated_noise(name):
    def covered(seed):
        draw = tables.CORRELATED[name](np.random.default_rng(seed))
        lower, upper = spline().fit(draw.X, draw.y).confidence_band(draw.test_X)
        return np.mean((lower < draw.test_f) & (draw.test_f < upper))

    assert np.mean([covered(seed) for seed in range(20)]) > 0.88


def test_a_warped_spline_has_true_derivatives_and_can_be_repeated():
    draw = CASES["log-spaced"][0](np.random.default_rng(0))
    model, x = spline().fit(draw.X, draw.y), np.array([[2.5], [40.0]])
    for order in (1, 2, 3):
        below, above = (model.derivative(x * factor, order - 1) for factor in (1 - 1e-6, 1 + 1e-6))
        np.testing.assert_allclose(model.derivative(x, order), (above - below) / (2e-6 * x[:, 0]), rtol=1e-4)
    again = spline(lam=model.lam_, warp=model.warp_).fit(draw.X, draw.y)
    np.testing.assert_array_equal(again.predict(x), model.predict(x))


@pytest.mark.parametrize(
    "rule",
    [
        lambda a, b: (a > 0) & (b > -0.3),
        lambda a, b: (2 * a // 1 + 2 * b // 1) % 2,
        lambda a, b: abs(a) + abs(b) < 0.9,
    ],
    ids=["L", "board", "diamond"],
)
def test_corners_stay_sharp(rule):
    X, test = np.random.default_rng(0).uniform(-1, 1, (2, 600, 2))
    model = pws.stage("classifier", "kernel-logistic").fit(X, rule(*X.T))
    assert model.parametric().scores.is_affine
    assert model.score(test, rule(*test.T)) > 0.988


def test_rows_beyond_the_search_keep_their_mode_where_it_has_several_regions():
    draw = tables.CORNERS["3 × 3 board"](np.random.default_rng(2))
    modes = (1.5 * (draw.X + 1) // 1).sum(axis=1) % 2
    assert pws.metrics.mode_error(modes, pws.PWSPipeline().fit(draw.X, draw.y).labels_) < 0.005


def test_a_few_outliers_do_not_pass_for_growing_noise():
    data = DEVELOPMENT["tenth, inside"](400, 1_000)
    assert pws.metrics.mode_error(data.modes, pws.PWSPipeline().fit(data.X, data.y).labels_) < 0.01
