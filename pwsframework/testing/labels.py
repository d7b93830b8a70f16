"""Checks for the stages that label samples."""

from typing import Any

import attrs
import numpy as np

from ..contracts.search import Candidate, Search
from ..local.step_one import StepOne
from ..metrics import mode_error
from ..registry.lookup import stage
from .common import check, require, two_pieces


def _require_labels(labels: Any, size: int) -> None:
    require(np.shape(labels) == (size,), "it must give one label for each sample")
    require(np.asarray(labels).dtype.kind in "iu", "labels must be integers")


def _search() -> Search:
    return Search(StepOne(), np.arange(1), classifier=stage("classifier", "logistic"))


@check
def check_clusterer(clusterer: Any) -> None:
    """A repeatable partition that obeys the count, and tells two distinct functions apart."""
    samples, truth = two_pieces()
    local, _ = StepOne({"distance": "chain", "kernel": "affine"}).run(samples, 2)
    local = attrs.evolve(local, coef=np.eye(2)[truth], gap=0.0)
    for count in (None, 1, 2):
        labels = clusterer.cluster(local, samples, count)
        _require_labels(labels, len(samples))
        require(
            len(np.unique(labels)) <= (count or len(samples)), "it must not give more modes than asked for"
        )
        require(labels == clusterer.cluster(local, samples, count), "it must give the same labels each time")
    require(mode_error(truth, labels) == 0, "it must keep equal functions together and distinct ones apart")


@check
def check_proposer(proposer: Any) -> None:
    """Named, repeatable labellings, also of a part of the samples that is too small to split."""
    samples, _ = two_pieces()
    for part in (samples, samples.take(np.arange(4))):
        candidates, again = (list(proposer.propose(part, _search())) for _ in range(2))
        require(len(candidates) == len(again), "it must give the same candidates each time")
        require(len(candidates) > 0 or part is not samples, "it must propose something for a clear jump")
        for candidate, repeated in zip(candidates, again, strict=True):
            _require_labels(candidate.labels, len(part))
            require(isinstance(candidate.source, str), "a candidate must name its source")
            require(candidate.labels == repeated.labels, "it must give the same candidates each time")


@check
def check_refiner(refiner: Any) -> None:
    """It keeps the true labelling of a clear jump over a useless one, and obeys the count."""
    samples, truth = two_pieces()
    candidates = [Candidate(np.arange(len(samples)) % 2, "alternating"), Candidate(truth, "truth")]
    for count in (None, 2):
        partition = refiner.refine(samples, candidates, attrs.evolve(_search(), n_modes=count))
        _require_labels(partition.labels, len(samples))
        require(
            mode_error(truth, partition.labels) <= 0.05, "it must not lose a labelling that is plainly right"
        )
        require(np.isfinite(list(partition.scores.values())), "scores must be finite")
    require(len(np.unique(partition.labels)) == 2, "it must give the number of modes asked for")
