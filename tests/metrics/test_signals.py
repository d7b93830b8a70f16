import numpy as np
import pytest

from pwsframework import metrics


def test_rmse_and_fit_skip_gaps_column_by_column():
    y = np.array([[0.0, 1.0], [2.0, np.nan], [4.0, 3.0]])
    predicted = np.array([[1.0, 1.0], [np.nan, 9.0], [3.0, 3.0]])
    assert metrics.rmse(y, predicted) == pytest.approx([1, 0])
    assert metrics.fit_percent(y, predicted) == pytest.approx([50, 100])


def test_the_mean_has_a_fit_of_zero_and_a_constant_has_none():
    y = np.arange(9.0)
    assert metrics.fit_percent(y, np.full(9, y.mean())) == pytest.approx(0)
    assert np.isnan(metrics.fit_percent(np.ones(9), y))


def test_cross_correlation_peaks_at_the_delay():
    u = np.random.default_rng(0).normal(size=2000)
    correlation = metrics.cross_correlation(np.roll(u, 3), u, max_lag=5)
    assert correlation.argmax() - 5 == 3
    assert correlation.max() == pytest.approx(1, abs=0.01)


def test_autocorrelation_follows_its_definition():
    e = np.random.default_rng(0).normal(size=50).cumsum()
    c = e - e.mean()
    assert metrics.autocorrelation(e, 4) == pytest.approx([c[k:] @ c[: 50 - k] / (c @ c) for k in range(5)])


@pytest.mark.parametrize(("other", "cause"), [(np.ones((3, 1)), "mismatched"), ([np.nan] * 3, "no sample")])
def test_signals_that_cannot_be_compared_are_refused(other, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.rmse(np.ones(3), other)
