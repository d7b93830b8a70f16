"""``Segmenter`` on cycles that repeat."""

import numpy as np
import pytest

import pwsframework as pws
from tests.benchmarks.cycles import PHASES, STEADY_CYCLES, bump, joined, played

SHAPES = [np.sin(2 * np.pi * PHASES) + 1.5 * bump(centre, 0.06) for centre in (0.5, 0.85)]


def cycles(*kinds, period=40, count=15):
    """``count`` cycles of each kind, of uneven length and pace."""
    rng = np.random.default_rng(0)
    segments = [
        np.concatenate([played(rng, SHAPES[kind], period * rng.normal(1, 0.08), 0.1) for _ in range(count)])
        for kind in kinds
    ]
    y, _, changes = joined(segments)
    return y + 0.05 * rng.normal(size=len(y)), changes


@pytest.mark.parametrize("period", [25, 300])
def test_a_cycle_is_no_change_and_a_new_shape_is_one(period):
    y, true = cycles(0, 1, 0, period=period)
    model = pws.Segmenter().fit(y)
    np.testing.assert_allclose(model.change_points_, true, atol=period)
    assert model.segments_[:, 2].tolist() == [0, 1, 0]
    assert set(model.changes()["what"]) == {"pattern"}
    assert pws.Segmenter().fit(y[: true[0]]).n_segments_ == 1


def test_blows_that_ring_are_one_mode_though_the_ringing_is_the_clearer_cycle():
    y = STEADY_CYCLES["blows that ring"](np.random.default_rng([11, 7]))[0]
    assert pws.Segmenter().fit(y).n_segments_ == 1


def test_the_strokes_of_a_press_are_segments_only_without_patterns():
    rng = np.random.default_rng(0)
    y = np.resize([0.0, 9.0], 24).repeat(rng.integers(35, 50, 24))
    y += rng.normal(size=len(y))
    assert pws.Segmenter().fit(y).n_segments_ == 1
    assert pws.Segmenter(patterns=False).fit(y).n_segments_ == 24


@pytest.mark.parametrize(("name", "seed"), [("trials that resemble the last", 16), ("blows that ring", 19)])
def test_cycles_that_vary_by_chance_have_no_change(name, seed):
    assert pws.Segmenter().fit(STEADY_CYCLES[name](np.random.default_rng(seed))[0]).n_segments_ == 1


def test_a_gap_among_cycles_is_no_change():
    y, true = cycles(0, 1, count=25)
    y[200:450] = np.nan
    np.testing.assert_allclose(pws.Segmenter().fit(y).change_points_, true, atol=40)


def test_a_count_of_segments_is_obeyed():
    y, true = cycles(0, 1)
    assert pws.Segmenter(1).fit(y).n_segments_ == 1
    found = pws.Segmenter(3).fit(y).change_points_
    assert len(found) == 2
    assert np.abs(found - true).min() < 40


def test_a_plugins_kernel_decides_which_windows_are_alike():
    y, true = cycles(0, 1, period=100, count=10)

    def found(kernel):
        return pws.Segmenter().set_params(kernel=kernel).fit(y).change_points_

    def blind_to_windows(X, Z):
        return 1 + (X @ Z.T) * (X.shape[1] < 8)

    np.testing.assert_allclose(found(lambda X, Z: (1 + X @ Z.T) ** 2), true, atol=100)
    assert found(blind_to_windows).tolist() != pytest.approx(true, abs=100)


def test_planes_cannot_follow_a_pattern():
    with pytest.raises(ValueError, match="patterns need"):
        pws.Segmenter(patterns=True).set_params(regressor="ridge").fit(cycles(0)[0])
