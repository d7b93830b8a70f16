"""From samples to a label for each: step 1, the proposals and their refinement."""

from typing import Any

import attrs
import numpy as np

from ..contracts.data import Array, Indices, Samples
from ..contracts.search import Candidate, Partition, Search
from ..local.models import LocalModels
from ..local.step_one import checked_labels
from ..numerics import Scaling, by_first_appearance, spread_rows
from .final import fit_classifier

STEP_ONE = "step 1"


def find_modes(
    samples: Samples, size: int, refiner: Any, search: Search
) -> tuple[LocalModels, Indices, Partition]:
    """Search among ``size`` rows, then label the others. Also gives step 1's result, and its rows."""
    rows = spread_rows(len(samples), size)
    if hasattr(refiner, "check_size"):
        refiner.check_size(len(rows))
    # A subsample would cut nearly every edge of a chain or of a user's graph.
    distance = search.step_one.settings(samples)["distance"]
    local_rows = rows if getattr(distance, "geometric", False) else np.arange(len(samples))
    local, labels = search.step_one.run(samples.take(local_rows), search.n_modes)
    search.progress("local models")
    if refiner is None:
        rows, partition = local_rows, Partition(labels, STEP_ONE)
    else:
        candidate = Candidate(by_first_appearance(labels[np.searchsorted(local_rows, rows)]), STEP_ONE)
        partition = _numbered(refiner.refine(samples.take(rows), [candidate], search), len(rows), refiner)
    if len(rows) < len(samples):
        extended = refiner.extend(partition, rows, samples, search) if hasattr(refiner, "extend") else None
        partition = extended or _classify_the_rest(partition, rows, samples, search)
        partition = _numbered(partition, len(samples), refiner)
        search.progress("all rows labelled")
    if search.n_modes and partition.labels.max() + 1 < search.n_modes:
        partition = _halved(partition, samples.X[:, search.mode_columns], search.n_modes)
    return local, local_rows, partition


def _numbered(partition: Partition, size: int, refiner: Any) -> Partition:
    regions = None if partition.regions is None else by_first_appearance(partition.regions)
    return attrs.evolve(
        partition, labels=checked_labels(partition.labels, size, "refiner", refiner), regions=regions
    )


def _classify_the_rest(partition: Partition, rows: Indices, samples: Samples, search: Search) -> Partition:
    X = samples.X[:, search.mode_columns]
    labels = np.array(fit_classifier(search.classifier, X[rows], partition).predict(X), dtype=np.intp)
    labels[rows] = partition.labels
    return attrs.evolve(partition, labels=labels, regions=None)


def _halved(partition: Partition, X: Array, count: int) -> Partition:
    """Where the stages find fewer modes than the user set, halve the largest along its widest column."""
    labels, Z = partition.labels.copy(), Scaling.standard(X)(X)
    source = f"{partition.source}, which gave {labels.max() + 1}; halved to the {count} asked for"
    for new in range(labels.max() + 1, count):
        rows = np.flatnonzero(labels == np.bincount(labels).argmax())
        order = np.argsort(Z[rows, Z[rows].std(axis=0).round(6).argmax()], kind="stable")
        labels[rows[order[len(rows) // 2 :]]] = new
    return Partition(by_first_appearance(labels), source, partition.scores)
