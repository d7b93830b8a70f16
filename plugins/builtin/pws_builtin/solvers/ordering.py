"""Renumbering a large problem so that neighbours in the graph are neighbours in memory."""

import attrs
import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

import pwsframework as pws


class Ordering:
    """``problem`` is the same problem with its samples and edges in a new order, and its features turned.

    Along their principal axes the features' scatter is diagonal, as multigrid's coarsest level assumes.
    """

    def __init__(self, problem: pws.Problem) -> None:
        graph = pws.Edges(problem.edges, problem.weights).matrix(len(problem.y))
        self._rows = rows = reverse_cuthill_mckee(graph, symmetric_mode=True)
        pairs = _inverse(rows)[problem.edges]
        self._edges = edges = np.argsort(pairs.min(axis=1))
        self._axes = np.linalg.eigh(np.atleast_2d(np.cov(problem.features.T)))[1]
        self.problem = attrs.evolve(
            problem,
            features=problem.features[rows] @ self._axes,
            y=problem.y[rows],
            edges=pairs[edges],
            weights=problem.weights[edges],
        )

    def applied(self, solution: pws.Solution) -> pws.Solution:
        return _taken(solution, self._rows, self._edges, self._axes)

    def undone(self, solution: pws.Solution) -> pws.Solution:
        return _taken(solution, _inverse(self._rows), _inverse(self._edges), self._axes.T)


def _inverse(order: pws.Indices) -> pws.Indices:
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order))
    return places


def _taken(solution: pws.Solution, rows: pws.Indices, edges: pws.Indices, turn: pws.Array) -> pws.Solution:
    dual = solution.dual  # a warm start's may be of a graph that had more edges
    dual = (dual[0][rows], dual[1][edges] @ turn) if dual and len(dual[1]) == len(edges) else None
    return attrs.evolve(solution, coef=solution.coef[rows] @ turn, dual=dual)
