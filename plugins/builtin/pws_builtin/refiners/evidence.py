"""The default refiner."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import attrs

import pwsframework as pws

PRIORS = {
    "classifier": "pws_builtin.evidence.regions:Regions",
    "change-points": "pws_builtin.evidence.change_points:ChangePoints",
}


@attrs.frozen
class Evidence:
    """Keeps the labelling of best evidence: how well the modes explain y, plus a prior over partitions.

    ``prior`` is "classifier" (regions in space), "change-points" (stretches in time), or an object with
    ``best_partition(samples, candidates, search)``. ``prior_options`` go to a named prior's constructor.
    """

    prior: Any = attrs.field(default="classifier")
    prior_options: dict[str, Any] = attrs.field(factory=dict)

    @prior.validator
    def _known(self, _: object, prior: Any) -> None:
        if not hasattr(prior, "best_partition") and prior not in PRIORS:
            raise ValueError(f"unknown prior {prior!r}; the known ones are {', '.join(PRIORS)}")

    def _prior(self) -> Any:
        return (
            resolve_name(PRIORS[self.prior])(**self.prior_options)
            if isinstance(self.prior, str)
            else self.prior
        )

    def refine(
        self, samples: pws.Samples, candidates: Sequence[pws.Candidate], search: pws.Search
    ) -> pws.Partition:
        return self._prior().best_partition(samples, candidates, search)

    def extend(
        self, partition: pws.Partition, rows: pws.Indices, samples: pws.Samples, search: pws.Search
    ) -> pws.Partition | None:
        prior = self._prior()
        return prior.extend(partition, rows, samples, search) if hasattr(prior, "extend") else None

    def check_size(self, size: int) -> None:
        if hasattr(prior := self._prior(), "check_size"):
            prior.check_size(size)
