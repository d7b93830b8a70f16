import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group

import pwsframework as pws
from pwsframework.metrics import mode_error
from tests.strategies import seeds


@pytest.mark.parametrize("name", ["exact", "kmeans", "merge"])
@given(seeds, st.integers(2, 4))
def test_partitions_survive_reordering_and_isometries(name, seed, count):
    rng = np.random.default_rng(seed)
    functions = rng.permutation(np.arange(48) % (2 * count))  # two close functions in each mode
    X = rng.uniform(-1, 1, (48, 3))
    y = 5.0 * (functions // 2) + X[:, 0] + rng.normal(0, 0.01, 48)
    coef = (10 * np.eye(4)[np.arange(2 * count) // 2] + rng.normal(0, 0.1, (2 * count, 4)))[functions]
    local = attrs.evolve(pws.learn_local_models(X, y, kernel="affine"), coef=coef)
    samples, clusterer = pws.Samples.of(X, y), pws.stage("clusterer", name)
    labels = clusterer.cluster(local, samples, count)
    assert sorted(set(labels)) == list(range(count))
    assert all(np.ptp(labels[functions == function]) == 0 for function in set(functions))

    order, rotation = rng.permutation(48), ortho_group.rvs(4, random_state=seed)
    moved = attrs.evolve(local, coef=coef[order] @ rotation + 1, features=local.features[order] @ rotation)
    assert mode_error(labels[order], clusterer.cluster(moved, samples.take(order), count)) == 0


@pytest.mark.parametrize(("solver", "tol"), [("auto", 1e-5), ("auto", 1e-9), ("scs", 1e-6), ("cvxpy", 1e-6)])
def test_equal_functions_survive_the_solvers_tolerance(solver, tol):
    x = np.concatenate([np.linspace(0, 1, 15), np.linspace(5, 6, 15)])
    y = np.where(x < 3, x, -x)
    local = pws.learn_local_models(x[:, None], y, lam=5, gamma=0.01, solver=solver, tol=tol)
    labels = pws.stage("clusterer", "exact").cluster(local, pws.Samples.of(x[:, None], y), None)
    np.testing.assert_array_equal(labels, x > 3)
