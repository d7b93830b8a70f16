"""The mathematics of the convex problem, against closed forms and the paper's own formulation."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import kneighbors_graph

import pwsframework as pws
from tests.strategies import data, kernels, losses, penalties, seeds


def problem_on(features, y, local, gamma, loss):
    return pws.Problem(features, y, local.edges.pairs, local.edges.weights, gamma, pws.stage("loss", loss))


@given(data(), kernels)
def test_kernels_are_symmetric_and_positive_semidefinite(sample, kernel):
    pws.testing.check_kernel(kernel, n_columns=sample[0].shape[1])


@given(data(), kernels, penalties)
def test_feature_distances_are_rkhs_distances(sample, kernel, lam):
    X, y = sample
    local, gram = pws.learn_local_models(X, y, kernel=kernel, lam=lam), kernel(X, X)
    np.testing.assert_allclose(local.features @ local.features.T, gram, atol=1e-9 * gram.max())
    differences = local.alpha[:, None] - local.alpha
    squared = np.einsum("ijk,kl,ijl->ij", differences, gram, differences)
    np.testing.assert_allclose(cdist(local.coef, local.coef, "sqeuclidean"), squared, atol=1e-5)
    np.testing.assert_allclose(local.evaluate(X), local.alpha @ gram, atol=1e-6)


@given(data(), kernels, losses, penalties, seeds)
def test_representer_theorem(sample, kernel, loss, lam, seed):
    (X, y), rng = sample, np.random.default_rng(seed)
    local = pws.learn_local_models(X, y, kernel=kernel, loss=loss, lam=lam, gamma=0.2, tol=1e-9)
    points = np.vstack([X, rng.uniform(-1, 1, (6, X.shape[1]))])
    values, vectors = np.linalg.eigh(kernel(points, points))
    features = vectors * np.sqrt(np.maximum(values, 0))
    enlarged = problem_on(features[: len(X)], y, local, 0.2, loss)
    coef = pws.stage("solver", "auto").solve(enlarged, 1e-9).coef
    np.testing.assert_allclose(coef @ features.T, local.evaluate(points), atol=5e-3)

    outside = np.linalg.svd(enlarged.features)[2][len(X) :]
    moved = coef + 0.1 * rng.normal(size=(len(X), 6)) @ outside
    np.testing.assert_allclose(enlarged.residuals(moved), enlarged.residuals(coef), atol=1e-9)
    assert enlarged.objective(moved) > enlarged.objective(coef)


@given(data(), kernels, losses, penalties, seeds)
def test_permuting_points_and_graph_permutes_the_solution(sample, kernel, loss, lam, seed):
    (X, y), rng = sample, np.random.default_rng(seed)
    weights, order = (
        rng.random((len(y), len(y))) * (rng.random((len(y), len(y))) < 0.2),
        rng.permutation(len(y)),
    )

    def solve(rows):
        graph = pws.stage("distance", "graph", weights=weights[np.ix_(rows, rows)])
        settings = {"kernel": kernel, "loss": loss, "distance": graph, "lam": lam, "tol": 1e-9}
        return pws.learn_local_models(X[rows], y[rows], **settings).evaluate(X)

    np.testing.assert_allclose(solve(order), solve(np.arange(len(y)))[order], atol=2e-3)


@given(data(), kernels, penalties)
def test_no_fusion_gives_the_closed_form(sample, kernel, gamma):
    X, y = sample
    local, gram = pws.learn_local_models(X, y, kernel=kernel, lam=0, gamma=gamma, tol=1e-12), kernel(X, X)
    np.testing.assert_allclose(local.evaluate(X), (y / (gram.diagonal() + gamma))[:, None] * gram, atol=1e-4)


@given(data(), kernels, penalties)
def test_full_fusion_gives_kernel_ridge_regression(sample, kernel, gamma):
    X, y = sample
    local = pws.learn_local_models(X, y, kernel=kernel, distance="chain", lam=1e3, gamma=gamma, tol=1e-9)
    ridge = KernelRidge(alpha=len(y) * gamma, kernel="precomputed").fit(kernel(X, X), y).predict(kernel(X, X))
    np.testing.assert_allclose(local.evaluate(X), np.tile(ridge, (len(y), 1)), atol=1e-3)


def test_objective_is_that_of_the_papers_problem_4():
    sample, kernel = pws.datasets.example_b(15), pws.stage("kernel", "gaussian", sigma=0.5)
    gram, graph = kernel(sample.X, sample.X), kneighbors_graph(sample.X, 5, mode="distance").tocoo()
    root, alpha = np.linalg.cholesky(gram), cp.Variable((15, 15))
    cost = cp.sum_squares(sample.y - cp.diag(alpha @ gram)) + 0.5 * cp.sum_squares(alpha @ root)
    cost += 0.02 * (1 / graph.data) @ cp.norm((alpha[graph.row] - alpha[graph.col]) @ root, axis=1)
    optimum = cp.Problem(cp.Minimize(cost)).solve(solver="CLARABEL")
    local = pws.learn_local_models(sample.X, sample.y, kernel=kernel, lam=0.02, gamma=0.5, tol=1e-9)
    assert local.objective == pytest.approx(optimum, rel=1e-6)
    np.testing.assert_allclose(local.alpha @ gram, alpha.value @ gram, atol=1e-3)
