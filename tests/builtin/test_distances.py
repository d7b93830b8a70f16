import numpy as np
from scipy import sparse

import pwsframework as pws


def test_a_chain_crosses_no_gap_and_no_experiment():
    samples = pws.Samples.of(
        np.zeros((6, 1)), np.zeros(6), index=[0, 1, 3, 4, 5, 6], experiment=[0, 0, 0, 0, 1, 1]
    )
    edges = pws.stage("distance", "chain").edges(samples)
    assert edges.pairs.tolist() == [[0, 1], [2, 3], [4, 5]]
    assert edges.weights.tolist() == [1, 1, 1]


def test_mutual_neighbours_count_twice():
    edges = pws.stage("distance", "knn", n_neighbors=1).edges(pws.Samples.of([[0], [1], [5]], np.zeros(3)))
    assert edges.pairs.tolist() == [[0, 1], [1, 2]]
    assert edges.weights.tolist() == [2, 0.25]


def test_a_users_graph_survives_subsampling():
    weights = sparse.coo_array(([2.0, 3.0, 5.0], ([0, 3, 4], [1, 4, 1])), shape=(5, 5))
    samples = pws.Samples.of(np.zeros((5, 1)), np.zeros(5)).take(np.array([1, 3, 4]))
    edges = pws.stage("distance", "graph", weights=weights).edges(samples)
    assert edges.pairs.tolist() == [[0, 2], [1, 2]]
    assert edges.weights.tolist() == [5, 3]
