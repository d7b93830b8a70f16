"""Step 1.a: from samples to local models."""

from numbers import Real
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from .. import limits
from ..contracts.data import Array, Edges, Indices, Samples
from ..contracts.problem import Problem, Solution
from ..contracts.stages import Distance, Kernel, Loss, Reweighter, Solver
from ..errors import ConvergenceError, PluginError
from ..numerics import Scaling, single_threaded
from ..registry.hooks import KINDS
from ..registry.lookup import display_name, resolve
from .features import Basis
from .kernel_algebra import adapted
from .models import LocalModels


def _not_negative(_: object, field: attrs.Attribute, value: float) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{field.name} must be a finite number, 0 or more, not {value!r}")


@attrs.frozen(kw_only=True)
class Learner:
    """The stages and penalties of the convex problem; ``learn_local_models`` describes them."""

    kernel: Kernel
    loss: Loss
    distance: Distance
    solver: Solver
    reweighter: Reweighter | None
    lam: float = attrs.field(validator=_not_negative)
    gamma: float = attrs.field(validator=_not_negative)
    tol: float = attrs.field(validator=[_not_negative, attrs.validators.gt(0)])
    max_rank: int | None = None
    standardize: bool = False
    graph_columns: Indices | None = None

    @classmethod
    def of(cls, **settings: Any) -> Self:
        """From settings in which stages may be names."""
        kinds = [
            kind for kind in settings if kind in KINDS and (kind, settings[kind]) != ("reweighter", None)
        ]
        return cls(**settings | {kind: resolve(kind, settings[kind]) for kind in kinds})

    def __attrs_post_init__(self) -> None:
        if self.max_rank is not None:
            limits.count("max_rank", self.max_rank)
        # A toy problem finds a loss and a solver that don't fit before any work is done.
        self._check(
            Problem(np.ones((2, 1)), np.zeros(2), np.array([[0, 1]]), np.ones(1), self.gamma, self.loss)
        )

    def learn(self, samples: Samples, warm: LocalModels | None = None) -> LocalModels:
        scaling = Scaling.standard if self.standardize else Scaling.identity
        inputs, outputs = scaling(samples.X), scaling(samples.y)
        samples = attrs.evolve(samples, X=inputs(samples.X), y=outputs(samples.y))
        with single_threaded():
            edges = self._edges(samples)
            basis, features = self._features(samples.X, len(edges.pairs))
            problem, solution = self._solve_and_reweight(features, samples.y, edges, warm)
        left_out = basis.shortfall(samples.X, features) if len(basis.pivots) else np.zeros(1)
        return LocalModels(
            basis=basis,
            features=features,
            coef=solution.coef,
            edges=Edges(problem.edges, problem.weights),
            objective=problem.objective(solution.coef),
            gap=float(solution.gap),
            kernel_error=float(
                max(left_out.max(), 0) / (np.vecdot(features, features) + left_out + 1e-300).max()
            ),
            inputs=inputs,
            outputs=outputs,
        )

    def _edges(self, samples: Samples) -> Edges:
        if self.graph_columns is not None:
            samples = attrs.evolve(samples, X=samples.X[:, self.graph_columns])
        edges = self.distance.edges(samples)
        edges = Edges.of(edges.pairs, self.lam * edges.weights)
        if edges.pairs.max(initial=0) >= len(samples):
            raise PluginError(
                f"distance {display_name('distance', self.distance)!r} names a row past the last"
            )
        return edges

    def _features(self, X: Array, n_edges: int) -> tuple[Basis, Array]:
        rank = min(len(X), self.max_rank or max(32, 4_000_000 // len(X)))
        if hasattr(self.kernel, "features"):
            rank = self.kernel.features(X[:1]).shape[1]
        limits.require("the rank", rank, limits.MAX_RANK, "lower max_rank")
        limits.require(
            "(samples + edges) × rank",
            (len(X) + n_edges) * rank,
            limits.MAX_UNKNOWNS,
            "lower max_rank or n_neighbors, or use fewer samples",
        )
        basis, features = Basis.fit(adapted(self.kernel, X), X, rank)
        if self.gamma == 0 and features.shape[1] >= len(X) and np.linalg.matrix_rank(features) == len(X):
            raise ValueError(
                "with gamma = 0 this kernel fits all of the samples with one function, so nothing can be "
                "learnt; set gamma above 0, or use a kernel of lower rank such as 'affine'"
            )
        return basis, features

    def _solve_and_reweight(
        self, features: Array, y: Array, edges: Edges, warm: LocalModels | None
    ) -> tuple[Problem, Solution]:
        problem = first = Problem(features, y, edges.pairs, edges.weights, float(self.gamma), self.loss)
        if warm is not None and warm.coef.shape != features.shape:
            raise ValueError("warm must come from the same samples and kernel")
        solution = self._solve(problem, None if warm is None else Solution(warm.coef, "optimal", warm.gap))
        weights = edges.weights
        if self.reweighter is not None and len(weights):
            for _ in range(getattr(self.reweighter, "rounds", 1)):
                weights = self.reweighter.reweight(edges.weights, weights, first.distances(solution.coef))
                problem = attrs.evolve(first, edges=edges.pairs[weights > 0], weights=weights[weights > 0])
                solution = self._solve(problem, solution)
        return problem, solution

    def _check(self, problem: Problem) -> None:
        if reason := self.solver.unsupported(problem):
            raise ValueError(
                f"solver {display_name('solver', self.solver)!r} cannot solve this problem "
                f"with loss {display_name('loss', self.loss)!r}: {reason}"
            )

    def _solve(self, problem: Problem, warm: Solution | None) -> Solution:
        self._check(problem)
        solution = self.solver.solve(problem, self.tol, warm)
        name = display_name("solver", self.solver)
        if solution.status != "optimal":
            raise ConvergenceError(
                f"solver {name!r} did not converge ({solution.status}): "
                f"gap {solution.gap:.1e}, tol {self.tol:.1e}; "
                "standardise the data, raise gamma or tol, or allow more iterations"
            )
        if np.shape(solution.coef) != problem.features.shape or not np.isfinite(solution.coef).all():
            raise PluginError(f"solver {name!r} must give finite coef of shape {problem.features.shape}")
        return solution


def learn_local_models(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: Kernel | str = "gaussian",
    loss: Loss | str = "squared",
    distance: Distance | str = "knn",
    lam: float = 1.0,
    gamma: float = 0.5,
    solver: Solver | str = "auto",
    tol: float = 1e-6,
    reweighter: Reweighter | str | None = None,
    max_rank: int | None = None,
    warm: LocalModels | None = None,
) -> LocalModels:
    """Solve the paper's problem (3) on the data as they are, unscaled:

        minimise  Σ_i loss(y_i − f_i(x_i)) + γ Σ_i ‖f_i‖² + λ Σ_i Σ_j w_ij ‖f_i − f_j‖

    Parameters
    ----------
    X : (N, d)
    y : (N,)
    kernel, loss, distance, solver, reweighter
        Stages, by name or as instances. The distance gives the weights w_ij.
    lam, gamma
        λ and γ. Problem (2) is ``gamma=0``, with a kernel of low rank.
    tol
        The relative gap at which the solver may stop. One that cannot raises ``ConvergenceError``.
    max_rank
        A cap on the number of features. By default there is none up to N = 2,000, then max(32, 4e6 / N).
    warm
        An earlier result on the same samples and kernel, to start from.
    """
    learner = Learner.of(
        kernel=kernel,
        loss=loss,
        distance=distance,
        solver=solver,
        reweighter=reweighter,
        lam=lam,
        gamma=gamma,
        tol=tol,
        max_rank=max_rank,
    )
    return learner.learn(Samples.of(X, y), warm)
