"""Conformance checks for the authors of stages. Each raises ``AssertionError``, saying what is wrong."""

from typing import Any

from ..registry.lookup import resolve
from .convex import check_distance, check_kernel, check_loss, check_reweighter, check_solver
from .estimators import check_classifier, check_regressor
from .labels import check_clusterer, check_proposer, check_refiner

__all__ = [
    "check_classifier",
    "check_clusterer",
    "check_distance",
    "check_kernel",
    "check_loss",
    "check_proposer",
    "check_refiner",
    "check_regressor",
    "check_reweighter",
    "check_solver",
    "check_stage",
]


def check_stage(kind: str, stage: Any, **options: Any) -> None:
    """Run the check of this kind on a stage, given by name or as an instance."""
    stage = resolve(kind, stage)
    globals()[f"check_{kind}"](stage, **options)
