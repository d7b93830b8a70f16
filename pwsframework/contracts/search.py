"""What proposers and refiners exchange while they look for the modes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from ..numerics import parallel_map
from .data import Indices

if TYPE_CHECKING:
    from ..local.step_one import StepOne
    from .stages import Proposer


@attrs.frozen(eq=False)
class Candidate:
    """A labelling (N,) of the samples, and the name of what proposed it. −1 leaves a sample open."""

    labels: Indices
    source: str


@attrs.frozen(eq=False)
class Partition:
    """A refiner's answer.

    ``scores`` maps each number of modes tried to its best log evidence. ``regions`` may cut the modes
    further, into pieces with simple boundaries. ``state`` is the refiner's own, for its ``extend``.
    """

    labels: Indices
    source: str
    scores: Mapping[int, float] = attrs.field(factory=dict)
    regions: Indices | None = None
    state: Any = None


@attrs.frozen(eq=False)
class Search:
    """What the user asked of the search, and the stages that it may call.

    ``n_modes`` is None where the search chooses. Only ``mode_columns`` of X may decide the mode.
    ``classifier`` is the unfitted estimator of step 2. ``progress`` takes a few words on each step done.
    """

    step_one: StepOne
    mode_columns: Indices
    proposers: tuple[Proposer, ...] = ()
    classifier: Any = None
    n_modes: int | None = None
    max_modes: int = 12
    random_state: int = 0
    n_jobs: int | None = None
    progress: Callable[[str], None] = lambda _: None

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """Run independent jobs through joblib."""
        return parallel_map(function, items, self.n_jobs)
