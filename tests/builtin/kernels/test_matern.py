import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern

import pwsframework as pws

X, Z = np.random.default_rng(0).normal(size=(2, 12, 2))


@pytest.mark.parametrize("nu", [0.2, 0.5, 1, 1.5, 2, 2.5, 3.5, 4, 7.3])
def test_agrees_with_scikit_learn(nu):
    kernel = pws.stage("kernel", "matern", sigma=(0.7, 2), nu=nu)
    np.testing.assert_allclose(kernel(X, Z), Matern([0.7, 2], nu=nu)(X, Z), rtol=1e-9)
    np.testing.assert_allclose(np.diag(kernel(X, X)), kernel.diag(X), rtol=1e-14)


def test_tends_to_the_gaussian_without_overflow():
    near = np.vstack([Z, X + 1e-9, X + 1e4])
    matern, gaussian = pws.stage("kernel", "matern", nu=900), pws.stage("kernel", "gaussian")
    np.testing.assert_allclose(matern(X, near), gaussian(X, near), atol=1e-3)


@pytest.mark.parametrize(("nu", "order"), [(1.5, 1), (2.5, 1), (2.5, 2), (4.2, 2)])
def test_derivatives_match_differences(nu, order):
    kernel, step = pws.stage("kernel", "matern", sigma=(0.7, 2), nu=nu), np.array([0, 1e-4])
    before, here, after = (kernel(X + k * step, Z) for k in (-1, 0, 1))
    expected = (after - before) / 2e-4 if order == 1 else (after - 2 * here + before) / 1e-8
    np.testing.assert_allclose(kernel.derivative(X, Z, order, 1), expected, atol=1e-6)


def test_refuses_a_derivative_that_it_lacks_and_a_bad_order():
    with pytest.raises(ValueError, match="below nu"):
        pws.stage("kernel", "matern", nu=0.5).derivative(X, Z, 1, 0)
    with pytest.raises(ValueError, match="nu must be positive"):
        pws.stage("kernel", "matern", nu=0)
