"""Reaching a given number of segments."""

from bisect import insort
from itertools import pairwise

import numpy as np

from .search import CutSearch


def _without_weakest(search: CutSearch, cuts: list[int]) -> list[int]:
    """Drop the change that is worth least."""

    def worth(k: int) -> float:
        return search.evidence(cuts[k - 1 : k + 2]) - search.evidence([cuts[k - 1], cuts[k + 1]])

    weakest = min(range(1, len(cuts) - 1), key=worth)
    return cuts[:weakest] + cuts[weakest + 1 :]


def _best_addition(search: CutSearch, cuts: list[int], proposed: list[int]) -> int | None:
    options = [
        (search.evidence([start, cut, stop]) - search.evidence([start, stop]), cut)
        for start, stop in pairwise(cuts)
        for cut in search.splits(start, stop).union(c for c in proposed if c in search.room(start, stop))
    ]
    return max(options)[1] if options else None


def _packed(search: CutSearch, count: int) -> list[int]:
    """The shortest segments allowed, then one for the rest."""
    cuts, end = [0], len(search.series)
    while len(cuts) < count and (room := search.room(cuts[-1], end)):
        cuts.append(room[0])
    if len(cuts) < count:
        raise ValueError(
            f"the series has no room for {count} segments of at least {search.min_length} samples"
        )
    return [*cuts, end]


def with_count(search: CutSearch, cuts: list[int], count: int, proposed: list[int]) -> list[int]:
    """From the best ``cuts`` of any number, add or drop one at a time until there are ``count`` segments."""
    packed, cuts = _packed(search, count), list(cuts)
    while len(cuts) - 1 < count:
        if (cut := _best_addition(search, cuts, proposed)) is None:
            cuts = packed  # the changes so far leave no room
        else:
            insort(cuts, cut)
    while len(cuts) - 1 > count:
        cuts = _without_weakest(search, cuts)
    for _ in range(int(np.log2(count)) + 2):
        cuts = search.settle(cuts)
    return cuts
