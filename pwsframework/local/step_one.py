"""Step 1 as the user set it: local models, then labels. What was left on "auto" is filled in here."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from ..contracts.data import Indices, Samples
from ..errors import PluginError
from ..numerics import Scaling, by_first_appearance, single_threaded
from ..registry.hooks import KINDS
from ..registry.lookup import display_name, resolve, stage
from .learn import Learner
from .models import LocalModels


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def resolved(chosen: Mapping[str, Any], random_state: int) -> dict[str, Any]:
    """Names become stages, so that a wrong one fails early and workers need no registry."""
    stages = {}
    for kind, value in chosen.items():
        if kind in KINDS and value is not None:
            stages[kind] = resolve(kind, value)
            if (
                isinstance(value, str)
                and attrs.has(type(stages[kind]))
                and hasattr(stages[kind], "random_state")
            ):
                stages[kind] = attrs.evolve(stages[kind], random_state=random_state)
    return dict(chosen) | stages


def checked_labels(labels: Any, size: int, kind: str, source: object) -> Indices:
    """Trust no stage: its labels must cover the samples, and are numbered from 0 here."""
    if np.shape(labels) != (size,):
        raise PluginError(
            f"{kind} {display_name(kind, source)!r} gave labels of shape {np.shape(labels)}, not ({size},)"
        )
    return by_first_appearance(labels)


@attrs.frozen(eq=False)
class StepOne:
    """``chosen`` holds the user's values: the arguments of ``learn_local_models``, and ``clusterer``.

    A ``rough`` step only feeds a refiner, so it may stop early and cap the rank of its own kernel.
    """

    chosen: Mapping[str, Any] = attrs.field(factory=dict)
    standardize: bool = True
    rough: bool = True
    graph_columns: Indices | None = None
    random_state: int = 0

    def settings(self, samples: Samples, **suggested: Any) -> dict[str, Any]:
        """The user's values; else the ``suggested`` ones; else wide kernels and small penalties."""
        spread = np.ones(samples.X.shape[1]) if self.standardize else Scaling.standard(samples.X).scale
        sigma = np.sqrt(len(spread)) * (1.0 if self.standardize else spread)
        defaults = {
            "kernel": stage("kernel", "gaussian", sigma=sigma),
            "loss": "squared",
            "distance": stage("distance", "knn", n_neighbors=10),
            "lam": 0.005,
            "gamma": 0.001,
            "solver": "auto",
            "tol": 1e-2 if self.rough else 1e-6,
            "reweighter": "log",
            "max_rank": 40 if self.rough and "kernel" not in self.chosen else None,
            "clusterer": stage("clusterer", "merge", random_state=self.random_state),
        }
        return defaults | suggested | dict(self.chosen)

    def run(self, samples: Samples, n_modes: int | None, **suggested: Any) -> tuple[LocalModels, Indices]:
        settings = self.settings(samples, **suggested)
        clusterer = resolve("clusterer", settings.pop("clusterer"))
        learner = Learner.of(**settings, standardize=self.standardize, graph_columns=self.graph_columns)
        local = learner.learn(samples)
        with single_threaded():
            labels = clusterer.cluster(local, samples, n_modes)
        return local, checked_labels(labels, len(samples), "clusterer", clusterer)
