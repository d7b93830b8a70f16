"""``PWSPipeline``."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import validate_data
from tqdm import tqdm

from .. import limits
from ..contracts.data import Indices, Samples
from ..contracts.search import Search
from ..local.step_one import StepOne, is_auto, resolved
from ..numerics import single_threaded
from ..registry.lookup import resolve
from .final import fit_classifier, fit_regressors, prepared
from .fitted import FittedPipeline
from .modes import find_modes
from .parameters import StagedEstimator
from .startup import as_seed, progress_bar
from .summary import describe

STEP_ONE_SETTINGS = (
    "kernel",
    "loss",
    "distance",
    "lam",
    "gamma",
    "solver",
    "tol",
    "reweighter",
    "max_rank",
    "clusterer",
)
LATER_STAGES = {"refiner": "evidence", "classifier": "kernel-logistic", "regressor": "gp"}
SEARCH_SIZE = 600
STEP_ONE_ALONE_SIZE = 2_000


class PWSPipeline(FittedPipeline, RegressorMixin, StagedEstimator):
    """Piecewise smooth regression: the modes, their boundaries and a model of each.

    Every stage is a name or an instance. A value other than "auto" is never changed by the search.

    Parameters
    ----------
    n_modes, max_modes
        The number of modes, or "auto" to choose from 1 to ``max_modes``.
    kernel, loss, distance, lam, gamma, solver, tol, reweighter, max_rank
        The convex problem of step 1; see ``learn_local_models``.
    clusterer
        Turns step 1's local models into labels.
    proposers, refiner
        More labellings to start from, and the search for the best. With ``refiner=None`` step 1 decides.
    classifier, regressor
        Steps 2 and 3. Any scikit-learn estimator fits.
    mode_columns
        The columns of X, by name or position, that may decide the mode; None for all.
    standardize
        Whether step 1, and a classifier or regressor that does not scale its own data, see standardised data.
    search_size
        The most rows on which to search for the modes; None for all. The final models use every row.
    random_state, n_jobs
        The seed, and joblib's number of workers, which never changes the result.
    progress
        Whether a fit that lasts shows progress on stderr; None means at a terminal only.

    Attributes
    ----------
    n_modes_, labels_ : the number of modes, and the mode (N,) of each training sample.
    local_models_, search_rows_ : the result of step 1, and the rows to which it belongs.
    classifier_, mode_columns_ : the fitted classifier, and the columns that it takes.
    regressors_ : one fitted regressor for each mode. They and the classifier work in the data's units.
    summary_ : what was chosen, as plain data; ``summary()`` gives it as text.
    """

    def __init__(
        self,
        n_modes: int | str = "auto",
        *,
        max_modes: int = 12,
        kernel: Any = "auto",
        loss: Any = "squared",
        distance: Any = "auto",
        lam: float | str = "auto",
        gamma: float | str = "auto",
        solver: Any = "auto",
        tol: float | str = "auto",
        reweighter: Any = "auto",
        max_rank: int | str | None = "auto",
        clusterer: Any = "auto",
        proposers: Sequence[Any] = ("hyperplane",),
        refiner: Any = "evidence",
        classifier: Any = "kernel-logistic",
        regressor: Any = "gp",
        mode_columns: Sequence[int | str] | None = None,
        standardize: bool = True,
        search_size: int | str | None = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_modes = n_modes
        self.max_modes = max_modes
        self.kernel = kernel
        self.loss = loss
        self.distance = distance
        self.lam = lam
        self.gamma = gamma
        self.solver = solver
        self.tol = tol
        self.reweighter = reweighter
        self.max_rank = max_rank
        self.clusterer = clusterer
        self.proposers = proposers
        self.refiner = refiner
        self.classifier = classifier
        self.regressor = regressor
        self.mode_columns = mode_columns
        self.standardize = standardize
        self.search_size = search_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @classmethod
    def paper(cls, n_modes: int | str = 2, **changes: Any) -> Self:
        """The stages of Lauer and Bloch, on unscaled data and the tuned solver, with any ``changes``."""
        recipe: dict[str, Any] = {
            "kernel": "gaussian",
            "distance": "knn",
            "lam": 1.0,
            "gamma": 0.5,
            "reweighter": None,
            "clusterer": "kmeans",
            "refiner": None,
            "classifier": "linear-svc",
            "regressor": "svr",
            "standardize": False,
        }
        return cls(n_modes, **recipe | changes)

    def fit(
        self, X: ArrayLike, y: ArrayLike, index: ArrayLike | None = None, experiment: ArrayLike | None = None
    ) -> Self:
        """Fit to ``X`` (N, d) and ``y`` (N,).

        ``index`` and ``experiment`` (N,) give each row's place in time, for a chain or a graph of your own.
        """
        limits.require_table(X)
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        samples = Samples.of(X, y, index, experiment)
        with (
            progress_bar("Fitting", "steps", self.progress) as bar,
            single_threaded(),
        ):
            self._fit(samples, self._search(len(samples), lambda step: _advance(bar, step)))
        return self

    def _fit(self, samples: Samples, search: Search) -> None:
        refiner = self._stage("refiner")
        regressor = prepared("regressor", self._stage("regressor"), self.standardize, search.random_state)
        local, rows, partition = find_modes(samples, self._search_size(len(samples)), refiner, search)
        classifier = fit_classifier(search.classifier, samples.X[:, search.mode_columns], partition)
        search.progress("boundaries")
        self.regressors_ = fit_regressors(regressor, samples, partition.labels, search)
        self.classifier_, self.mode_columns_ = classifier, search.mode_columns
        self.labels_, self.n_modes_ = partition.labels, len(self.regressors_)
        self.local_models_, self.search_rows_ = local, rows
        self.proposal_ = partition.source
        self.scores_ = {int(count): float(score) for count, score in sorted(partition.scores.items())}
        stages = search.step_one.settings(samples) | {kind: self._stage(kind) for kind in LATER_STAGES}
        self.settings_ = {name: describe(name, value) for name, value in stages.items()}

    def _stage(self, kind: str) -> Any:
        value = getattr(self, kind)
        value = LATER_STAGES[kind] if is_auto(value) else value
        return None if value is None and kind == "refiner" else resolve(kind, value)

    def _search(self, n_samples: int, progress: Callable[[str], None]) -> Search:
        n_modes = (
            None if self.n_modes is None or is_auto(self.n_modes) else limits.count("n_modes", self.n_modes)
        )
        if n_modes and n_modes > n_samples:
            raise ValueError(f"n_modes={n_modes} needs at least as many samples, but n_samples={n_samples}")
        seed = as_seed(self.random_state)
        chosen = {name: getattr(self, name) for name in STEP_ONE_SETTINGS if not is_auto(getattr(self, name))}
        columns = self._mode_columns()
        proposers = self.proposers if isinstance(self.proposers, list | tuple) else [self.proposers]
        return Search(
            step_one=StepOne(
                resolved(chosen, seed), self.standardize, self.refiner is not None, columns, seed
            ),
            mode_columns=columns,
            proposers=tuple(resolve("proposer", proposer) for proposer in proposers if proposer is not None),
            classifier=prepared("classifier", self._stage("classifier"), self.standardize, seed),
            n_modes=n_modes,
            max_modes=limits.count("max_modes", self.max_modes),
            random_state=seed,
            n_jobs=self.n_jobs,
            progress=progress,
        )

    def _search_size(self, n_samples: int) -> int:
        if is_auto(self.search_size):
            return STEP_ONE_ALONE_SIZE if self.refiner is None else SEARCH_SIZE
        return n_samples if self.search_size is None else limits.count("search_size", self.search_size)

    def _mode_columns(self) -> Indices:
        names = self._columns()
        if self.mode_columns is None:
            return np.arange(len(names))
        places = {key: j for j, name in enumerate(names) for key in (name, j, j - len(names))}
        wanted = (
            [self.mode_columns] if isinstance(self.mode_columns, str | Integral) else list(self.mode_columns)
        )
        if not wanted or any(
            column not in places or isinstance(column, bool | np.bool_) for column in wanted
        ):
            raise ValueError(
                f"mode_columns={self.mode_columns!r} must name or number some of {', '.join(names)}"
            )
        return np.unique([places[column] for column in wanted])


def _advance(bar: tqdm, step: str) -> None:
    bar.set_postfix_str(step, refresh=False)
    bar.update()
