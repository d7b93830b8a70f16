"""The tuned solver: ADMM with a penalty for each edge and each residual, stopped by a certificate."""

from collections.abc import Iterator
from itertools import chain, cycle

import attrs
import numpy as np

import pwsframework as pws

from ..parameters import count
from .splitting import EdgeSplit, ResidualSplit
from .steps import STEPS, cheapest_step, is_chain

# Differences below these shares of the typical ‖θ‖ count as fused. No one share suits every
# problem, so a long run cycles through several.
FIRST_FLOORS = (0.03, 0.01, 0.005, 0.005, 0.005)
LATER_FLOORS = (0.05, 0.005, 0.0005, 0.005)
RESIDUAL_FLOOR = 0.05
GROWTH = 1.5
FIRST = 3.0


def _phases() -> Iterator[tuple[int, float]]:
    """(iterations, floor) between retunings. The phases lengthen, so ADMM's convergence holds."""
    length = FIRST
    for floor in chain(FIRST_FLOORS, cycle(LATER_FLOORS)):
        yield int(length), floor
        length *= GROWTH if length < 15 else 1.1


def _typical(values: pws.Array) -> float:
    return float(np.sqrt(np.vdot(values, values) / len(values)))


@attrs.frozen
class ADMM:
    """For any loss, graph and γ ≥ 0. ``step`` is "dense", "block", "banded" or "iterative"; by default the cheapest."""

    step: str = attrs.field(default="auto", validator=attrs.validators.in_(["auto", *STEPS]))
    max_iter: int = attrs.field(default=20_000, validator=count)

    def unsupported(self, problem: pws.Problem) -> str | None:
        if self.step == "dense" and len(problem.y) > 10_000:
            return "its dense step takes at most 10,000 samples"
        if self.step == "banded" and not is_chain(problem):
            return "its banded step needs a chain, with the samples in order"
        if self.step in ("block", "banded") and problem.features.size * problem.features.shape[1] > 2e8:
            return f"its {self.step} step takes samples × rank² up to 2e8"
        return None

    def solve(self, problem: pws.Problem, tol: float, warm: pws.Solution | None = None) -> pws.Solution:
        y_size, feature_size = _typical(problem.y), _typical(problem.features)
        if y_size == 0 or feature_size == 0:
            return pws.Solution(np.zeros(problem.features.shape), "optimal", 0.0)
        step = STEPS[cheapest_step(problem) if self.step == "auto" else self.step](problem)
        coef = np.zeros(problem.features.shape) if warm is None else warm.coef
        edges, residuals = EdgeSplit(problem, coef), ResidualSplit(problem)
        if warm is not None:
            residuals.start_from(coef, RESIDUAL_FLOOR * y_size)
        done, check, gap = 0, 6, np.inf
        for length, floor in _phases():
            edges.retune(floor * (_typical(coef) or y_size / feature_size))
            residuals.retune(RESIDUAL_FLOOR * y_size)
            # Where γ is too small to keep the step well posed, a proximal term makes up the rest.
            damping = max(step.damping * residuals.tau.mean() * feature_size**2 - 2 * problem.gamma, 0.0)
            step.factor(edges.rho, residuals.tau, 2 * problem.gamma + damping)
            pull = edges.pull()
            for _ in range(length):
                coef = step.solve(pull + damping * coef if damping else pull, residuals.targets())
                pull = edges.update(coef)
                residuals.update(coef)
                done += 1
                if done >= check or done == self.max_iter:
                    objective = problem.objective(coef, edges.distances)
                    gap = problem.gap(coef, objective, residuals.slopes, edges.divergence())
                    if gap <= tol:
                        return pws.Solution(coef, "optimal", gap, state=done)
                    if done == self.max_iter:
                        return pws.Solution(coef, f"stopped after {done} iterations", gap, state=done)
                    check = done + int(np.clip(np.log10(gap / tol) * 2, 1, 10)) + done // 20
        raise AssertionError("the phases never end")
