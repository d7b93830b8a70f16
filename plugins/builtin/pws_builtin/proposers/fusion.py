"""Step 1 again, on the columns that matter: it finds clear jumps along boundaries of any shape."""

from collections.abc import Sequence

import attrs
import numpy as np

import pwsframework as pws

from ..evidence.mode import Mode, robust_scaling
from ..evidence.process import cold_starts
from ..kernels.gaussian import Gaussian


@attrs.frozen
class Fusion:
    """Runs step 1 at each (σ, λ) of ``settings``, where the user left those on "auto"."""

    settings: tuple[tuple[float, float], ...] = ((1.5, 0.003), (4.0, 0.01))

    def propose(self, samples: pws.Samples, search: pws.Search) -> Sequence[pws.Candidate]:
        if len(samples) < 20:
            return []
        inputs = pws.Scaling.standard(samples.X)
        X, y = inputs(samples.X), robust_scaling(samples.y)(samples.y)
        whole = Mode.fit(X, y, cold_starts(X), tol=0.5)
        relevance = whole.relevance()
        matters = relevance >= 0.1 * relevance.max()
        columns = search.mode_columns[matters[search.mode_columns]]
        step_one = search.step_one
        if len(columns) and "distance" not in step_one.chosen:
            step_one = attrs.evolve(step_one, graph_columns=columns)
        widths = np.where(matters, 1.0, 1e3) * (1.0 if step_one.standardize else inputs.scale)
        candidates = []
        for sigma, lam in self.settings:
            labels = np.full(len(samples), -1)
            kernel = Gaussian(sigma * widths)
            labels[whole.inliers] = step_one.run(samples.take(whole.inliers), None, kernel=kernel, lam=lam)[1]
            candidates.append(pws.Candidate(labels, f"fusion"))
        return candidates
