"""What a pipeline can do once it is fitted."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from ..contracts.data import Array, Indices
from ..contracts.state import FittedState
from ..local.models import LocalModels
from ..numerics import in_blocks, single_threaded
from ..registry.lookup import display_name
from . import prediction
from .final import unwrapped
from .summary import as_text, mode_entries


class FittedPipeline(FittedState):
    """The half of ``PWSPipeline`` that reads its fitted attributes, which that class describes."""

    n_features_in_: int
    n_modes_: int
    labels_: Indices
    local_models_: LocalModels
    search_rows_: Indices
    classifier_: Any
    mode_columns_: Indices
    regressors_: list[Any]
    proposal_: str
    scores_: dict[int, float]
    settings_: dict[str, Any]

    def _columns(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)]))

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "regressors_")
        return validate_data(self, X, dtype=float, reset=False)

    def _modes(self, X: Array) -> Indices:
        return np.asarray(self.classifier_.predict(X[:, self.mode_columns_]), dtype=np.intp)

    def _probabilities(self, X: Array) -> Array:
        if prediction.has_probabilities(self.classifier_):
            return self.classifier_.predict_proba(X[:, self.mode_columns_])
        return np.eye(self.n_modes_)[self._modes(X)]

    def _means(self, X: Array) -> Array:
        return prediction.means(self.regressors_, X, self._modes(X))

    def _deviations(self, X: Array) -> Array:
        return prediction.deviations(self.regressors_, X, self._means(X), self._probabilities(X))

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The model of each row's mode; with ``return_std``, also a new observation's deviation from it."""
        points = self._checked(X)
        with single_threaded():
            means = in_blocks(self._means, points, 2)
            return (means, in_blocks(self._deviations, points, 2)) if return_std else means

    def predict_mode(self, X: ArrayLike) -> Indices:
        """The mode of each row, in 0 to ``n_modes_`` − 1."""
        return in_blocks(self._modes, self._checked(X), 2)

    def predict_mode_proba(self, X: ArrayLike) -> Array:
        """The probability of each mode, (len(X), ``n_modes_``)."""
        points = self._checked(X)
        if not prediction.has_probabilities(self.classifier_):
            name = display_name("classifier", unwrapped(self.classifier_))
            raise ValueError(
                f"classifier {name!r} gives no probabilities; 'logistic' and 'kernel-logistic' do"
            )
        return in_blocks(self._probabilities, points, 2)

    def with_stages(self, classifier: Any, regressors: list[Any], labels: Indices, source: str) -> Self:
        """A fitted copy with other fitted final stages, whose summary credits ``source``."""
        other = copy(self)
        other.classifier_, other.regressors_, other.n_modes_ = classifier, regressors, len(regressors)
        other.labels_, other.proposal_ = labels, source
        return other

    @property
    def summary_(self) -> dict[str, Any]:
        check_is_fitted(self, "regressors_")
        scores, local = self.scores_, self.local_models_
        return {
            "n_modes": self.n_modes_,
            "n_samples": len(self.labels_),
            "modes": mode_entries(self.labels_, self.regressors_, self._columns()),
            "proposal": self.proposal_,
            "scores": scores,
            "evidence_over_smooth": scores[self.n_modes_] - scores[1]
            if {1, self.n_modes_} <= set(scores)
            else None,
            "step_one": {
                "samples": len(self.search_rows_),
                "rank": local.coef.shape[1],
                "kernel_error": local.kernel_error,
                "gap": local.gap,
            },
            "settings": self.settings_,
        }

    def summary(self) -> str:
        """What the fit found and chose, as text."""
        return as_text(self.summary_)
