"""``Segmenter``."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..contracts.data import Indices
from ..contracts.state import FittedState
from ..dynamics.records import Records
from ..local.step_one import is_auto
from ..pipeline.estimator import PWSPipeline
from ..pipeline.parameters import StagedEstimator
from .cleaning import find_spikes, without
from .orders import choose_lags
from .rows import Rows
from .stages import time_pipeline


class Segmenter(FittedState, StagedEstimator):
    """Finds where a series' level, trend, noise or dynamics change. There is no penalty to choose.

    Parameters
    ----------
    n_segments, min_length
        The number of segments, and the fewest samples in one.
    ny, nu, delay
        The lags on offer to each segment, as for ``PiecewiseARX``.
    pipeline
        A ``PWSPipeline`` with stages of your own. What it leaves at the default is set to suit time.

    Attributes
    ----------
    change_points_ : the index of each new segment's first sample.
    segments_ : (n_segments_, 3), each segment's first index, the index after its last, and its label.
    labels_ : (N,), the same for segments that behave alike; there are ``n_modes_`` labels.
    models_ : a regressor for each label, of the columns [index, lags] that ``lags_`` describes.
    fitted_ : (N,), the predictions one step ahead; NaN in gaps, at ``outliers_`` and before the first lags.
    pipeline_ : the fitted pipeline.
    """

    def __init__(
        self,
        n_segments: int | str = "auto",
        *,
        min_length: int | str = "auto",
        ny: Any = "auto",
        nu: Any = "auto",
        delay: Any = "auto",
        pipeline: PWSPipeline | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_segments = n_segments
        self.min_length = min_length
        self.ny = ny
        self.nu = nu
        self.delay = delay
        self.pipeline = pipeline
        self.random_state = random_state

    def fit(self, y: Any, u: Any = None) -> Self:
        """Segment ``y`` (N,), driven by the inputs ``u`` (N,) or (N, m). NaN marks a gap."""
        options = {
            name: value for name in ("n_segments", "min_length") if not is_auto(value := getattr(self, name))
        }
        pipeline = time_pipeline(self.pipeline, options, self.random_state)
        records = _one_series(y, u)
        min_length = options.get("min_length", 1)
        # Whoever allows segments of one or two samples means the spikes.
        spikes = np.zeros(0, np.intp) if self.min_length in (1, 2) else find_spikes(records.outputs[:, 0])
        records = without(records, spikes)
        lags = choose_lags(records, self.ny, self.nu, self.delay)
        rows = Rows.of(records, lags)
        X = pd.DataFrame(rows.X[rows.trusted], columns=["k", *lags.names(records.names)])
        pipeline.fit(X, rows.y[rows.trusted], index=rows.index[rows.trusted])
        points = rows.change_points(pipeline.labels_, pipeline.regressors_, min_length)
        edges = np.concatenate([[0], points, [len(records)]])
        labels = pipeline.labels_[np.diff(pipeline.labels_, prepend=-1) != 0]
        self.segments_ = np.column_stack([edges[:-1], edges[1:], labels])
        self.pipeline_, self.lags_, self.outliers_ = pipeline, lags, spikes
        self.fitted_ = rows.predictions(self.labels_, self.models_)
        return self

    def fit_predict(self, y: Any, u: Any = None) -> Indices:
        """The label of each sample."""
        return self.fit(y, u).labels_

    @property
    def change_points_(self) -> Indices:
        return self.segments_[1:, 0]

    @property
    def n_segments_(self) -> int:
        return len(self.segments_)

    @property
    def labels_(self) -> Indices:
        start, stop, label = self.segments_.T
        return label.repeat(stop - start)

    @property
    def n_modes_(self) -> int:
        return self.pipeline_.n_modes_

    @property
    def models_(self) -> list[Any]:
        return self.pipeline_.regressors_

    @property
    def summary_(self) -> dict[str, Any]:
        check_is_fitted(self, "segments_")
        inner = self.pipeline_.summary_
        return {
            "n_samples": int(self.segments_[-1, 1]),
            "n_segments": self.n_segments_,
            "n_modes": self.n_modes_,
            "change_points": self.change_points_.tolist(),
            "segments": [
                dict(zip(("start", "stop", "label"), row, strict=True)) for row in self.segments_.tolist()
            ],
            "outliers": len(self.outliers_),
            "regressors": self.pipeline_.feature_names_in_.tolist(),
        } | {name: inner[name] for name in ("modes", "proposal", "settings")}

    def summary(self) -> str:
        """The segments, as text."""
        summary = self.summary_
        lines = [
            "Samples: {n_samples}, segments: {n_segments}, modes: {n_modes}, outliers: {outliers}".format(
                **summary
            )
        ]
        lines += [
            "  from {start} to before {stop}: mode {label}".format(**row) for row in summary["segments"]
        ]
        return "\n".join([*lines, "Regressors: " + ", ".join(summary["regressors"])])


def _one_series(y: Any, u: Any) -> Records:
    records = Records.of(y, u)
    if records.n_outputs > 1 or records.experiment.any():
        raise ValueError("y must be one series of shape (samples,); segment each output or record by itself")
    for name, signal in zip(records.names, records.signals.T, strict=True):
        if np.isnan(signal).all():
            raise ValueError(f"{name} is NaN throughout")
    return records
