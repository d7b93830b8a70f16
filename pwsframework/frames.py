"""Rows for a model that may have been fitted on named columns."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def as_fitted(model: Any, X: ArrayLike) -> Any:
    """The columns of X, in their order, under the names that the model knows, if it knows any."""
    names, rows = getattr(model, "feature_names_in_", None), np.asarray(X)
    return rows if names is None else pd.DataFrame(rows, columns=names)
