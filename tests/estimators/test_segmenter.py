import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

import pwsframework as pws
from tests.benchmarks.series import OTHER_CHANGES, SMOOTH, STATIONARY, SWITCHING, ar
from tests.benchmarks.signals import READINGS

EXAMPLE = pws.datasets.switching_series()
QUICK = pws.PWSPipeline(regressor="ridge")


def segmenter(*arguments, **parameters):
    return pws.Segmenter(*arguments, pipeline=QUICK, **parameters)


def steps(*levels, size=100, seed=0):
    return np.repeat(levels, size) + np.random.default_rng(seed).normal(size=size * len(levels))


@pytest.fixture(scope="module")
def fitted():
    return pws.Segmenter().fit(EXAMPLE.y, EXAMPLE.u)


def test_finds_the_changes_the_returning_mode_and_a_model_of_each(fitted):
    np.testing.assert_allclose(fitted.change_points_, EXAMPLE.change_points, atol=5)
    assert fitted.segments_[:, 2].tolist() == [0, 1, 2, 0]
    assert pws.metrics.mode_error(EXAMPLE.modes, fitted.labels_) < 0.02
    assert len(fitted.models_) == fitted.n_modes_ == 3
    for mode in range(3):
        assert np.nanstd((fitted.fitted_ - EXAMPLE.y)[fitted.labels_ == mode]) < 0.36
    assert json.loads(json.dumps(fitted.summary_))["change_points"] == fitted.change_points_.tolist()


def test_survives_saving(fitted, tmp_path):
    pws.save(fitted, tmp_path / "segments.pws")
    loaded = pws.load(tmp_path / "segments.pws")
    assert loaded.summary_ == fitted.summary_
    np.testing.assert_array_equal(loaded.fitted_, fitted.fitted_)


def mean_f1(makers, seeds):
    series = [make(np.random.default_rng(seed)) for make in makers.values() for seed in seeds]
    found = [pws.Segmenter().fit(y, u).change_points_ for y, u, _ in series]
    return np.mean(
        [pws.metrics.change_point_f1(s[2], points, 10) for s, points in zip(series, found, strict=True)]
    )


@pytest.mark.parametrize(
    "makers",
    [SWITCHING, STATIONARY, SMOOTH, OTHER_CHANGES],
    ids=["switching", "stationary", "smooth", "other"],
)
def test_families_of_series(makers):
    assert mean_f1(makers, [500, 501]) > 0.9


def test_growth_in_proportion_to_the_level_is_no_change():
    assert mean_f1({"climb": SMOOTH["climb with seasons"]}, range(10, 22)) > 0.9


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (-1e12, 0), (1, 1e8)])
def test_units_do_not_matter(fitted, scale, shift):
    other = pws.Segmenter().fit(scale * EXAMPLE.y + shift, EXAMPLE.u / scale)
    np.testing.assert_array_equal(other.segments_, fitted.segments_)


@pytest.mark.parametrize(
    "gap",
    [
        slice(0, 20),
        slice(50, 80),
        slice(90, 98),
        slice(99, 100),
        slice(101, 110),
        slice(1, None, 2),
        slice(280, None),
    ],
)
def test_gaps_shift_no_index(gap):
    y = steps(0, 9, 0)
    y[gap] = np.nan
    model = segmenter().fit(y)
    assert model.segments_.tolist() == [[0, 100, 0], [100, 200, 1], [200, 300, 0]]
    assert np.isnan(model.fitted_[gap]).all()


def test_a_change_within_a_gap_is_reported_at_the_first_sample_after_it():
    y = steps(0, 9)
    y[90:110] = np.nan
    assert segmenter().fit(y).change_points_.tolist() == [110]


def test_gaps_in_a_trend_or_an_input_invent_nothing():
    rng = np.random.default_rng(0)
    u = rng.normal(size=600)
    y = 0.3 * np.arange(600) + np.roll(u, 1) + 0.2 * ar(rng, 600, 0.8)
    y[200:300] = u[400:450] = np.nan
    assert segmenter().fit(y, u).n_segments_ == 1


def test_lone_outliers_are_set_aside():
    y = steps(0, 5)
    y[[30, 150, 151, 199]] = 1e6, -40, -45, 30
    model = segmenter().fit(y)
    assert model.change_points_.tolist() == [100]
    assert model.outliers_.tolist() == [30, 150, 151, 199]


@pytest.mark.parametrize(
    ("make", "seed"),
    [
        pytest.param(STATIONARY["short, AR(1)"], 32, id="a narrow lead for one cut"),
        pytest.param(SMOOTH["climb with seasons"], 0, id="a season that grows"),
        pytest.param(SMOOTH["climb with seasons"], 16, id="noise that grows"),
        pytest.param(SMOOTH["random walk in noise"], 26, id="a walk in noise"),
        pytest.param(READINGS["random walk, Student 2"], 5, id="one huge step of a heavy tail"),
    ],
)
def test_what_only_resembles_a_change_is_none(make, seed):
    assert pws.Segmenter().fit(make(np.random.default_rng(seed))[0]).n_segments_ == 1


def test_both_ends_of_a_brief_slump_are_found():
    assert mean_f1({"slumps": OTHER_CHANGES["slumps in a climb"]}, range(4)) > 0.9


def test_a_violent_start_of_a_segment_is_one_change():
    y = steps(0, 20)
    y[100:110] += 15 * (-1) ** np.arange(10)
    assert segmenter().fit(y).change_points_.tolist() == pytest.approx([100], abs=2)


def test_a_late_input_is_found_and_given_orders_are_kept():
    rng = np.random.default_rng(0)
    u = rng.normal(size=(600, 2))
    y = np.repeat([1, -1], 300) * np.roll(u[:, 1], 7) + 0.3 * rng.normal(size=600)
    np.testing.assert_allclose(segmenter().fit(y, u).change_points_, [300], atol=2)
    model = segmenter(ny=0, nu=[0, 1], delay=7).fit(pd.Series(y), pd.DataFrame(u, columns=["a", "b"]))
    assert model.summary_["regressors"] == ["k", "b[k-7]"]


@given(st.integers(1, 9), st.integers(1, 60), st.integers(0, 99))
def test_a_count_and_a_length_are_obeyed(count, length, seed):
    y, length = steps(0, 6, 2, size=60, seed=seed), min(length, 180 // count)
    lengths = np.diff(segmenter(count, min_length=length).fit(y).segments_[:, :2])
    assert len(lengths) == count
    assert lengths.min() >= length


def test_fewer_segments_keep_the_largest_change_and_a_short_length_finds_a_short_segment():
    assert segmenter(2).fit(steps(0, 3, 30)).change_points_.tolist() == [200]
    y = steps(0, 0)
    y[100:104] += 30
    assert segmenter(min_length=3).fit(y).change_points_.tolist() == [100, 104]


@pytest.mark.parametrize("n_modes", [2, 3, 4, 5])
def test_the_pipelines_number_of_modes_is_obeyed(n_modes):
    model = pws.Segmenter(pipeline=clone(QUICK).set_params(n_modes=n_modes)).fit(steps(0, 9, 0, 20))
    assert model.n_modes_ == len(set(model.labels_)) == n_modes


def test_step_one_runs_with_the_users_stages_and_can_decide_alone():
    y = steps(0, 12, size=40)
    own = pws.PWSPipeline(
        2, kernel="gaussian", solver="scs", lam=20.0, max_rank=5, refiner=None, regressor="ridge"
    )
    model = pws.Segmenter(ny=0, pipeline=own).fit(y)
    assert model.change_points_.tolist() == [40]
    assert model.summary_["proposal"] == "step 1"
    assert model.pipeline_.settings_["solver"].startswith("scs")
    assert own.distance == "auto"


@pytest.mark.parametrize(
    ("y", "expected"),
    [([5.0] * 50, []), ([0] * 40 + [1] * 40, [40]), (range(100), []), ([1, 2], []), ([3, 1, 4, 1, 5], []),
     ([0, 1] * 50, []), ([0] * 50 + [9] + [0] * 50, []), ([*range(50), *range(50, 0, -1)], [51])],
)  # fmt: skip
def test_series_without_noise(y, expected):
    np.testing.assert_allclose(pws.Segmenter().fit(list(y)).change_points_, expected, atol=len(y) // 100)


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({}, [1.0], "too short"),
        ({}, [np.nan] * 20, "NaN throughout"),
        ({}, [1, np.inf, 2], "infinity"),
        ({}, np.ones((3, 101)), "is y transposed"),
        ({}, np.broadcast_to(0.0, 20_000_000), "above the limit"),
        ({"patterns": "no"}, np.ones(20), "patterns"),
        ({"pipeline": pws.PWSPipeline(refiner=None)}, np.ones((20, 2)), "several signals need"),
        ({"ny": 30}, np.ones(20), "too short"),
        ({"n_segments": 0}, np.ones(20), "n_segments must be"),
        ({"min_length": 2.5}, np.ones(20), "min_length must be"),
        ({"min_length": 30}, np.ones(20), "no room"),
        ({"n_segments": 3, "min_length": 10}, np.ones(20), "no room"),
        ({"n_segments": 2, "pipeline": pws.PWSPipeline(refiner=None)}, np.ones(20), "only by the 'evidence'"),
    ],
)
def test_bad_input_is_named(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        pws.Segmenter(**parameters).fit(y)


def test_a_stage_that_is_given_is_used_though_it_is_another_estimators_default():
    model = pws.Segmenter(pipeline=pws.PWSPipeline(classifier="kernel-logistic")).fit(steps(0, 9))
    assert type(model.pipeline_.classifier_) is type(pws.stage("classifier", "kernel-logistic"))
    assert model.summary_["settings"]["classifier"] == "kernel-logistic"


def test_a_foreign_regressor_obeys_the_count_and_the_length():
    model = pws.Segmenter(3, min_length=50, ny=1).set_params(regressor=LinearRegression())
    assert model.fit(steps(0, 9, 0, 9, size=60)[:200]).n_segments_ == 3
    assert np.diff(model.segments_[:, :2]).min() >= 50
