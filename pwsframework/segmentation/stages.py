"""The pipeline, set to run along time."""

from typing import Any

import attrs
from sklearn.base import clone

from ..pipeline.estimator import PWSPipeline
from ..registry.lookup import registered_name, resolve, stage


def _along_time() -> dict[str, Any]:
    return {
        "kernel": "affine",
        "distance": "chain",
        "lam": 5.0,
        "gamma": 1e-3,
        "reweighter": None,
        "clusterer": "runs",
        "classifier": "nearest",
        "regressor": stage("regressor", "gp", tuning_size=200, max_rank=150),  # there may be many modes
        "mode_columns": [0],
        "search_size": None,
    }


def _refiner(chosen: Any, options: dict[str, int]) -> Any:
    refiner: Any = None if chosen is None else resolve("refiner", chosen)
    if registered_name("refiner", refiner) == "evidence" and isinstance(refiner.prior, str):
        return attrs.evolve(refiner, prior="change-points", prior_options=refiner.prior_options | options)
    if options:
        raise ValueError(f"{' and '.join(options)} can be obeyed only by the 'evidence' refiner")
    return chosen


def time_pipeline(template: PWSPipeline | None, options: dict[str, int], random_state: Any) -> PWSPipeline:
    """A copy of ``template`` in which what is left at its default suits time. ``options`` go to the prior."""
    if template is not None and not isinstance(template, PWSPipeline):
        raise ValueError(f"pipeline must be a PWSPipeline or None, not {template!r}")
    usual = PWSPipeline()
    pipeline = usual if template is None else clone(template)
    changes = {
        name: value
        for name, value in (_along_time() | {"random_state": random_state}).items()
        if getattr(pipeline, name) == getattr(usual, name)
    }
    return pipeline.set_params(**changes, refiner=_refiner(pipeline.refiner, options))
