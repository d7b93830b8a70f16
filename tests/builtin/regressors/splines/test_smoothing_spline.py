import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

import pwsframework as pws

DATA = pws.datasets.damped_sine()
GRID = np.linspace(-0.2, 1.2, 29)[:, None]
KERNELS = [
    pws.stage("kernel", "cubic-spline"),
    pws.stage("kernel", "clamped-spline"),
    *(pws.stage("kernel", "matern", sigma=0.3, nu=nu) for nu in (0.5, 1.5, 2.5, 1.2)),
]
each_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=repr)


def spline(lam=None, **parameters):
    return pws.stage("regressor", "smoothing-spline", lam=lam, **parameters)


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def kriging(kernel, X, weights, lam, new):
    """The textbook bordered system: the map from y to f(new), and the variance of f(new) for unit noise."""
    trend = with_ones(X)
    corner = np.zeros((trend.shape[1],) * 2)
    system = np.block([[kernel(X, X) + np.diag(lam / weights), trend], [trend.T, corner]])
    rows = np.hstack([kernel(new, X), with_ones(new)])
    solved = np.linalg.solve(system, rows.T).T
    return solved[:, : len(X)], (kernel.diag(new) - np.vecdot(solved, rows)) / lam


@each_kernel
def test_values_freedom_noise_and_deviations_match_the_dense_formulas(kernel):
    weights = np.random.default_rng(0).uniform(0.3, 4, 50)
    model = spline(1e-4, kernel=kernel).fit(DATA.X, DATA.y, weights)
    hat, _ = kriging(kernel, DATA.X, weights, 1e-4, DATA.X)
    mapping, variance = kriging(kernel, DATA.X, weights, 1e-4, GRID)
    left = np.eye(50) - hat
    freedom = np.interp(hat.trace(), [25, 37.5], [left.trace(), (left @ left).trace()])
    noise = weights @ (left @ DATA.y) ** 2 / freedom
    values, deviations = model.predict(GRID, return_std=True)
    np.testing.assert_allclose(values, mapping @ DATA.y, atol=1e-6)
    np.testing.assert_allclose(deviations**2, noise * (variance + 1 / weights.mean()), rtol=1e-3)
    assert model.edf_ == pytest.approx(hat.trace())


@each_kernel
@pytest.mark.parametrize("criterion", ["reml", "gcv"])
def test_the_chosen_lam_minimises_the_dense_criterion(kernel, criterion):
    X, y = np.round(DATA.X, 2), DATA.y  # with repeats

    def score(lam):
        rest = np.eye(50) - kriging(kernel, X, np.ones(50), lam, X)[0]
        if criterion == "gcv":
            return np.sum((rest @ y) ** 2) / rest.trace() ** 2
        return np.log(y @ rest @ y) - np.log(np.linalg.eigvalsh(rest)[2:]).mean()

    lam = spline(kernel=kernel, criterion=criterion).fit(X, y).lam_
    assert all(score(lam) < score(lam * factor) for factor in (0.01, 0.97, 1.03, 100))


@each_kernel
def test_the_limits_of_lam_are_the_line_and_an_interpolant(kernel):
    line = np.polyval(np.polyfit(DATA.X[:, 0], DATA.y, 1), GRID[:, 0])
    for lam in (1e12, np.inf):
        np.testing.assert_allclose(
            spline(lam, kernel=kernel).fit(DATA.X, DATA.y).predict(GRID), line, atol=1e-7
        )
    X = np.linspace(0.02, 0.98, 50)[:, None]
    for lam in (1e-16, 0):
        np.testing.assert_allclose(spline(lam, kernel=kernel).fit(X, DATA.y).predict(X), DATA.y, atol=1e-6)


@each_kernel
@given(st.integers(0, 1000))
def test_representer_theorem_more_centres_do_not_help(kernel, seed):
    rng = np.random.default_rng(seed)
    X, y, extra = rng.uniform(size=(10, 1)), rng.normal(size=10), rng.uniform(size=(8, 1))
    centres = np.vstack([X, extra])
    sizes, axes = np.linalg.eigh(kernel(centres, centres))
    root = np.sqrt(1e-3 * np.maximum(sizes, 0))[:, None] * axes.T
    design = np.block([[with_ones(X), kernel(X, centres)], [np.zeros((18, 2)), root]])
    best = np.linalg.lstsq(design, np.append(y, np.zeros(18)))[0]
    expected = np.hstack([with_ones(extra), kernel(extra, centres)]) @ best
    np.testing.assert_allclose(spline(1e-3, kernel=kernel).fit(X, y).predict(extra), expected, atol=1e-4)


@pytest.mark.parametrize("kernel", ["auto", "clamped-spline", "matern"])
def test_the_reported_lam_reproduces_the_fit_and_slopes_match_differences(kernel):
    X, grid, weights = 40 * DATA.X + 7, 40 * GRID + 7, np.linspace(1, 9, 50)
    chosen = spline(kernel=kernel).fit(X, DATA.y, weights)
    again = spline(chosen.summary_["lam"], kernel=kernel).fit(X, DATA.y, weights)
    np.testing.assert_array_equal(again.predict(grid), chosen.predict(grid))
    assert repr(chosen.lam_) in chosen.summary()
    differences = (chosen.predict(grid + 1e-3) - chosen.predict(grid - 1e-3)) / 2e-3
    np.testing.assert_allclose(chosen.derivative(grid), differences, atol=1e-4)


def test_the_band_covers_the_curve_about_as_often_as_it_says():
    covered = []
    for seed in range(30):
        data, truth = (pws.datasets.damped_sine(200, noise=noise, random_state=seed) for noise in (1, 0))
        low, high = spline().fit(data.X, data.y).confidence_band(data.X, level=0.8)
        covered.append((low < truth.y) & (truth.y < high))
    assert 0.77 < np.mean(covered) < 0.9


@pytest.mark.parametrize("max_knots", [1000, 60])
def test_a_surface_in_mixed_units(max_knots):
    rng = np.random.default_rng(0)
    unit = rng.uniform(-1, 1, (500, 2))
    X, truth = unit * [1e-3, 1e4] + [0, 1e6], np.sin(3 * unit[:, 0]) * unit[:, 1]
    model = spline(max_knots=max_knots).fit(X[:400], truth[:400] + rng.normal(0, 0.1, 400))
    assert np.std(model.predict(X[400:]) - truth[400:]) < 0.05
    assert np.std(1e4 * model.derivative(X[400:], column=1) - np.sin(3 * unit[400:, 0])) < 0.25
    assert len(model.curve_.beta) <= max_knots


@pytest.mark.parametrize("criterion", ["reml", "gcv"])
@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [([2], [5], 5), ([2, 2, 2], [1, 2, 6], 3), ([0, 1], [1, 2], 3), ([0, 1, 3, 4], [7] * 4, 7),
     ([0, 0, 1, 1], [0, 2, 1, 3], 3), ([0, 1, 3, 4, 5], [0, 2, 6, 8, 10], 4)],
)  # fmt: skip
def test_degenerate_data(x, y, expected, criterion):
    value, deviation = spline(criterion=criterion).fit(np.c_[x], y).predict([[2]], return_std=True)
    assert value == pytest.approx(expected)
    assert np.isfinite(deviation)


@pytest.mark.parametrize(
    ("parameters", "weights", "message"),
    [({"lam": -1}, None, "lam must"), ({"lam": np.nan}, None, "lam must"),
     ({"criterion": "aic"}, None, "criterion"), ({"max_knots": 10**6}, None, "max_knots"),
     ({}, -np.ones(50), "Negative"), ({}, np.zeros(50), "zero")],
)  # fmt: skip
def test_bad_input_is_named(parameters, weights, message):
    with pytest.raises(ValueError, match=message):
        spline(**parameters).fit(DATA.X, DATA.y, weights)


@pytest.mark.parametrize("kernel", ["auto", "clamped-spline", "matern"])
def test_survives_saving(kernel, tmp_path):
    model = spline(kernel=kernel).fit(DATA.X, DATA.y)
    pws.save(model, tmp_path / "spline.pws")
    loaded = pws.load(tmp_path / "spline.pws")
    np.testing.assert_allclose(loaded.confidence_band(GRID), model.confidence_band(GRID), rtol=1e-9)


def test_is_a_scikit_learn_regressor():
    check_estimator(spline(0.01, kernel=pws.stage("kernel", "matern", sigma=3), max_knots=100), on_skip=None)
