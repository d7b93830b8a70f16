"""Kinks and jumps, and the numbers that describe them."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

import pwsframework as pws
from pws_builtin.refiners.kinks.stage import Kinks
from tests.benchmarks import later_tables, tables


def hinge(x):
    return np.maximum(x, 0)


def rows(size, columns, noise=0.05):
    rng = np.random.default_rng(0)
    return rng.uniform(-1, 1, (size, columns)), noise * rng.normal(size=size)


def largest_step(model, start, stop):
    """Between the predictions at close points on a line."""
    return np.abs(np.diff(model.predict(np.linspace(start, stop, 20_001)))).max()


def test_an_exact_kink_between_samples_is_exact():
    x = np.arange(14.0)
    model = pws.PWSPipeline().fit(x[:, None], 2 + x + 4 * hinge(x - 5.3))
    assert model.equations() == "y = 2 + x0  if x0 < 5.3\ny = -19.2 + 5 x0  if x0 >= 5.3"
    np.testing.assert_allclose(model.predict([[5.2], [5.45]]), [7.2, 8.05], atol=1e-5)


@pytest.mark.parametrize("name", tables.BROKEN)
def test_a_broken_line_has_its_breaks_and_no_jump(name):
    draw = tables.BROKEN[name](np.random.default_rng(2))
    model = pws.PWSPipeline().fit(draw.X, draw.y)
    found, span = model.breakpoints(level=0.999), np.ptp(draw.X)
    assert ((found.lower <= list(draw.breaks)) & (list(draw.breaks) <= found.upper)).all()
    assert not found.jump.any()
    assert largest_step(model, draw.X.min(axis=0), draw.X.max(axis=0)) < 1e-3 * np.ptp(draw.y)
    assert (found.upper - found.lower).max() < 0.3 * span


@pytest.mark.parametrize(("name", "seed"), [("rare counts", 4), ("noise in a hump", 8), ("arctangent", 9)])
def test_no_break_only_makes_up_for_uneven_noise_or_for_straight_pieces(name, seed):
    draw = later_tables.SMOOTH[name](np.random.default_rng(seed))
    assert pws.PWSPipeline().fit(draw.X, draw.y).n_modes_ == 1


def test_estimates_and_errors_are_those_of_nonlinear_least_squares():
    X, noise = rows(400, 1)
    y = 1 - X[:, 0] + 3 * hinge(X[:, 0] - 0.2) + noise
    best, covariance = curve_fit(
        lambda x, a, b, c, t: a + b * x + (c - b) * hinge(x - t), X[:, 0], y, [1, -1, 2, 0.2]
    )
    model, errors = pws.PWSPipeline().fit(X, y), np.sqrt(covariance.diagonal())
    ours, (found,) = model.coefficients().iloc[[0, 1, 3]], model.breakpoints().itertuples()
    assert (np.abs([*ours.estimate, found.position] - best) < 0.5 * errors).all()
    np.testing.assert_allclose([*ours.standard_error, (found.upper - found.lower) / 3.92], errors, rtol=0.15)


def test_intervals_cover_the_break_about_as_often_as_they_say():
    def covers(seed):
        draw = tables.BROKEN["hockey stick"](np.random.default_rng(seed))
        (found,) = pws.PWSPipeline(2).fit(draw.X, draw.y).breakpoints(level=0.6).itertuples()
        return found.lower < draw.breaks[0] < found.upper

    assert 0.4 < np.mean([covers(seed) for seed in range(30)]) < 0.8


@pytest.mark.parametrize("regressor", ["auto", "ridge"])
def test_a_kink_and_a_jump_are_told_apart(regressor):
    X, noise = rows(200, 1)
    x = X[:, 0]
    found = (
        pws.PWSPipeline(regressor=regressor)
        .fit(X, 2 * hinge(x + 0.4) - 1.5 * (x > 0.4) + noise)
        .breakpoints()
    )
    np.testing.assert_allclose(found.position, [-0.4, 0.4], atol=0.03)
    assert found.jump.tolist() == [0, pytest.approx(-1.5, abs=0.05)]
    assert (found.lower[1], found.upper[1]) == pytest.approx((x[x < 0.4].max(), x[x > 0.4].min()), abs=2e-3)


def test_a_line_meets_a_curve():
    X, noise = rows(250, 1, 0.02)
    model = pws.PWSPipeline().fit(X, np.where(X[:, 0] < 0, -X[:, 0], np.sin(7 * X[:, 0])) + noise)
    assert model.coefficients().estimate.tolist() == pytest.approx([0, -1], abs=0.02)
    assert model.breakpoints().position.tolist() == pytest.approx([0], abs=0.01)
    assert largest_step(model, [-0.1], [0.1]) < 1e-4


def test_a_slanted_kink_on_a_plane_is_stated_and_continuous():
    X, noise = rows(200, 3, 0.02)
    a, b, c = X.T
    model = pws.PWSPipeline().fit(X, c + 2 * hinge(a + 0.5 * b - 0.1) + noise)
    words = model.equations().splitlines()[0].split("if ")[1].split()
    assert words[:2] + words[3:5] == ["x0", "+", "x1", "<"]
    assert [float(words[2]), float(words[5])] == pytest.approx([0.5, 0.1], abs=0.02)
    assert largest_step(model, [-1, -0.5, 0], [1, 0.7, 1]) < 1e-3
    with pytest.raises(ValueError, match="equations"):
        model.breakpoints()


def test_three_planes_meet():
    X, noise = rows(200, 2)
    model = pws.PWSPipeline().fit(X, np.max([2 * X[:, 0], 2 * X[:, 1], -1.5 * X.sum(axis=1)], axis=0) + noise)
    assert (model.n_modes_, len(model.coefficients())) == (3, 9)
    assert max(largest_step(model, [-1, b], [1, b]) for b in (-0.5, 0.5)) < 1e-3


def test_a_faint_kink_on_a_smooth_surface():
    X, noise = rows(300, 2)
    model = pws.PWSPipeline().fit(X, np.sin(2 * X[:, 1]) + 0.8 * hinge(X[:, 0]) + noise)
    assert model.breakpoints().position.tolist() == pytest.approx([0], abs=0.06)
    assert largest_step(model, [-1, 0], [1, 0.5]) < 1e-3


def test_more_rows_reveal_more():
    X, noise = rows(5_000, 1, 0.3)
    y = np.sin(2 * X[:, 0]) + 0.3 * (X[:, 0] > 0.3) + noise
    assert pws.PWSPipeline().fit(X[:100], y[:100]).breakpoints().empty
    assert pws.PWSPipeline().fit(X, y).breakpoints().position.tolist() == pytest.approx([0.3], abs=0.01)


def test_step_one_waits_until_it_is_asked_for(tmp_path):
    draw = tables.BROKEN["V"](np.random.default_rng(2))
    model = pws.PWSPipeline().fit(draw.X, draw.y)
    assert "solver" not in model.settings_
    assert "solver" in pws.PWSPipeline(solver="admm").fit(draw.X, draw.y).settings_
    pws.save(model, tmp_path / "model.pws")
    loaded = pws.load(tmp_path / "model.pws")
    assert (loaded.summary(), len(loaded.local_models_.coef)) == (model.summary(), len(draw.y))
    assert loaded.breakpoints(0.5).equals(model.breakpoints(0.5))


def test_weights_are_precisions():
    X, noise = rows(200, 1, 1.0)
    weights = np.tile([1e4, 1, 0, 1], 50)
    y = np.abs(X[:, 0] - 0.2) + noise / np.sqrt(weights + 1e-9)
    model = pws.PWSPipeline().fit(X, y, sample_weight=weights)
    assert model.coefficients().estimate.tolist() == pytest.approx([0.2, -1, -0.2, 1], abs=0.02)
    assert (model.left_out_, len(model.labels_)) == ({"of weight zero": 50}, 200)
    scaled = pws.PWSPipeline().fit(X, y, sample_weight=7 * weights)
    np.testing.assert_allclose(scaled.predict(X), model.predict(X), atol=1e-6)


def test_the_rows_beyond_the_search_are_checked_for_breaks_in_their_own_modes_scales(monkeypatch):
    """Another mode's scales leave errors that look like a break, and start a long search for it."""
    errors, data = [], pws.datasets.example_b(900)
    monkeypatch.setattr(
        Kinks, "_hides_more", lambda _, joint: errors.append(np.std(joint.rows.y - joint.means))
    )
    pws.PWSPipeline(search_size=200).fit(data.X, data.y)
    assert len(errors) == 2
    assert max(errors) < 0.14
