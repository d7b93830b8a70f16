import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import pwsframework as pws

NAMES = ["clamped-spline", "cubic-spline"]
seeds = st.integers(0, 2**32 - 1)
intervals = st.tuples(st.floats(-50, 50), st.floats(0.1, 20)).map(lambda pair: (pair[0], sum(pair)))


def at(*values):
    return np.array(values, dtype=float)[:, None]


def bend(kernel, x, Z):
    """k″(x, z) from values alone: a second difference is exact on a cubic."""
    low, high = kernel.interval
    step = min(np.abs(np.append(Z, [low, high]) - x).min(), high - low) / 2
    return np.array([1, -2, 1]) @ kernel(at(x - step, x, x + step), Z) / step**2


def test_the_clamped_kernel_is_the_published_formula():
    x, z = np.random.default_rng(0).uniform(size=(2, 30, 1))
    t = z.T
    formula = (
        np.maximum(x - t, 0) ** 3 / 6
        - x**3 / 6 * (2 * t**3 - 3 * t**2 + 1)
        + x**2 / 2 * (t**3 - 2 * t**2 + t)
    )
    np.testing.assert_allclose(pws.stage("kernel", "clamped-spline")(x, z), formula, atol=1e-15)


@given(intervals, seeds)
def test_the_clamped_kernel_and_its_slope_vanish_at_the_ends_and_beyond(interval, seed):
    kernel, (low, high) = pws.stage("kernel", "clamped-spline", interval=interval), interval
    Z, ends = np.random.default_rng(seed).uniform(low, high, (5, 1)), at(low - 1, low, high, high + 1)
    for order in (0, 1):
        np.testing.assert_allclose(kernel.derivative(ends, Z, order, 0), 0, atol=1e-11)
        np.testing.assert_allclose(kernel.derivative(Z, ends, order, 0), 0, atol=1e-11)
    assert (kernel.diag(Z) > 0).all()


@pytest.mark.parametrize("name", NAMES)
@given(intervals, st.floats(0.05, 0.95))
def test_reproducing_property(name, interval, share):
    kernel, (low, high) = pws.stage("kernel", name, interval=interval), interval
    z, rate = low + share * (high - low), 2 * np.pi / (high - low)

    def integrand(x):  # g = 1 − cos(rate·(x − low)) lies in both spaces
        return rate**2 * np.cos(rate * (x - low)) * bend(kernel, x, at(z))[0]

    assert quad(integrand, low, high, points=[z])[0] == pytest.approx(1 - np.cos(rate * (z - low)), abs=1e-6)


@pytest.mark.parametrize("name", NAMES)
@given(intervals, seeds)
def test_the_quadratic_form_is_the_bending_energy(name, interval, seed):
    kernel, rng, (low, high) = (
        pws.stage("kernel", name, interval=interval),
        np.random.default_rng(seed),
        interval,
    )
    Z, beta = low + (high - low) * at(*rng.permutation(19)[:6] + 1) / 20, rng.normal(size=6)
    energy = quad(lambda x: (bend(kernel, x, Z) @ beta) ** 2, low, high, points=Z[:, 0])[0]
    assert beta @ kernel(Z, Z) @ beta == pytest.approx(energy, rel=1e-6)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("order", [1, 2, 3])
def test_derivatives_match_differences(name, order):
    kernel = pws.stage("kernel", name, interval=((-1, -2), (2, 1)))
    X, Z = np.random.default_rng(1).uniform(-3, 3, (2, 25, 2))
    before, after = (kernel.derivative(X + np.array([0, step]), Z, order - 1, 1) for step in (-1e-6, 1e-6))
    np.testing.assert_allclose(kernel.derivative(X, Z, order, 1), (after - before) / 2e-6, atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_positive_semidefinite_on_either_side_of_the_interval(name):
    kernel = pws.stage("kernel", name)
    X = np.random.default_rng(2).normal(size=(60, 2))
    gram = kernel(X, X)
    np.testing.assert_allclose(gram, gram.T, atol=1e-14)
    np.testing.assert_allclose(np.diag(gram), kernel.diag(X), atol=1e-14)
    assert np.linalg.eigvalsh(gram).min() > -1e-12


@pytest.mark.parametrize("name", NAMES)
def test_an_unset_interval_follows_the_data_and_a_set_one_stays(name):
    X = np.random.default_rng(3).normal(size=(40, 1))
    assert (pws.stage("kernel", name).adapted_to(X).diag(X) > 1e-3).all()
    assert pws.stage("kernel", name, interval=(0, 2)).adapted_to(X).interval == (0, 2)


@pytest.mark.parametrize("interval", [(1, 1), (2, 1), (0, np.inf), 3, (0, 1, 2)])
def test_a_bad_interval_is_refused(interval):
    with pytest.raises(ValueError, match="interval must be"):
        pws.stage("kernel", "clamped-spline", interval=interval)
