"""The whole search: choose each signal's model, find its changes, share them, and label the segments."""

from collections.abc import Sequence
from itertools import pairwise

import attrs
import numpy as np

import pwsframework as pws

from ..patterns.contest import RESONANCE, repeating
from ..patterns.track import PatternTrack
from ..series.track import Found, SignalTrack
from ..series.transients import BRIEFEST
from .correlation import Correlation
from .faint import FaintSearch
from .labels import SegmentLabeller
from .timeline import Timeline
from .track import Track

SOURCE = "scan"


@attrs.frozen
class Limits:
    """``n_segments`` is 0 where the search chooses, and ``is_set`` tells whether the user set the length."""

    n_segments: int
    min_length: int
    is_set: bool
    patterns: bool


def segment(
    records: pws.Records, searches: Sequence[pws.Search], offers: dict[str, list[int]], limits: Limits
) -> pws.Segmentation:
    """``searches`` has an entry for each signal, and ``offers`` holds the cuts that each source proposes."""
    search, openings = searches[0], np.flatnonzero(records.index == 0).tolist()
    spans = [range(*ends) for ends in pairwise([*openings, len(records)])]
    fewest = limits.n_segments or -(-(search.n_modes or 1) // len(spans))
    if fewest * limits.min_length > min(map(len, spans)):
        raise ValueError(
            f"the series has no room for {fewest} segments of at least {limits.min_length} samples"
        )
    signals = [
        SignalTrack.of(j, each, spans, limits.min_length, len(searches)) for j, each in enumerate(searches)
    ]
    patterns = (
        repeating(records, signals, fewest)
        if limits.patterns and not signals[0].scorer.family.is_affine
        else []
    )
    found = _own_changes(signals, patterns, spans, offers, not limits.is_set)
    signals = [each for each in signals if each in found]
    search.progress("change points")

    correlation = _correlation(signals, [found[track] for track in signals], spans)
    tracks: list[Track] = [*found, *filter(None, [correlation])]
    shares = correlation.shares() if correlation else np.ones(1)
    # A season's errors differ along its cycle, which would pass for faint changes.
    seasonal = {number for group in patterns if group.is_strict for number in group.signals}
    faint = FaintSearch(signals, correlation, shares, len(records), limits.min_length)
    shortest = limits.min_length if limits.is_set or fewest > 1 else min(limits.min_length, BRIEFEST)
    timelines = [Timeline(span, tracks, shortest) for span in spans]
    for timeline in timelines:
        for track, own in found.items():
            timeline.add(track, [cut for cut in own.cuts if cut in timeline.record], limits.min_length)
        timeline.settle(cut for cut, owners in timeline.owners.items() if len(owners) > 1)
        if any(each.number not in seasonal for each in signals):
            timeline.add_faint(faint)
        timeline.reach(limits.n_segments or max(len(timeline.segments), fewest))

    segments = [each for timeline in timelines for each in timeline.segments]
    labels = SegmentLabeller(tracks, segments, set(openings)).labels(search.n_modes)
    if limits.n_segments and len(spans) == 1 and not np.diff(labels).all():
        labels = np.arange(len(labels)) % (labels.max() + 1)  # so few modes leave no choice but to take turns
    # With the number of modes given, two neighbours may have had to share one.
    starts = [each.start for each in segments]
    kept = np.isin(starts, openings) | (np.diff(labels, prepend=-1) != 0)
    idle = set(np.compress(~kept, starts).tolist())
    changes = [
        timeline.described(cut, number)
        for number, timeline in enumerate(timelines)
        for cut in sorted(timeline.owners.keys() - idle)
    ]
    proposals = {name: sum(own.proposals.get(name, 0.0) for own in found.values()) for name in offers}
    cuts = {cut for timeline in timelines for cut in timeline.owners}
    source = next((name for name, offer in offers.items() if cuts <= set(offer)), SOURCE)
    proposals[SOURCE] = sum(own.evidence for own in found.values())
    return pws.Segmentation(changes, labels[kept], source, proposals)


def _own_changes(
    signals: list[SignalTrack],
    patterns: list[PatternTrack],
    spans: list[range],
    offers: dict[str, list[int]],
    free_length: bool,
) -> dict[Track, Found]:
    """What each track finds alone. A pattern also replaces regressions that chop its cycles."""
    found: dict[Track, Found] = {}
    grouped = {number for group in patterns for number in group.signals}
    for group in patterns:
        # In a few cycles of several signals, windows alone are slow to tell where to look.
        wants_hints = len(group.signals) > 1 and group.is_brief(max(spans, key=len))
        members = [signals[number] for number in group.signals] * (wants_hints or not group.stands_alone)
        for track in members:  # a long cycle is better followed by windows than by nonlinear terms
            track.may_curve &= group.cycle <= RESONANCE or wants_hints
        own: dict[Track, Found] = {track: track.search(spans, offers, free_length) for track in members}
        group = group if group.stands_alone else group.beside([each.cuts for each in own.values()])
        if not group.stands_alone:
            found |= own
        if group.stands_alone or group.is_clear:
            hints = {SOURCE: [cut for each in own.values() for cut in each.cuts]} if wants_hints else {}
            found[group] = group.search(spans, offers | hints)
    return found | {
        each: each.search(spans, offers, free_length) for each in signals if each.number not in grouped
    }


def _correlation(signals: list[SignalTrack], found: list[Found], spans: list[range]) -> Correlation | None:
    if len(signals) < 2:
        return None
    edges = [*(span.start for span in spans), spans[-1].stop]
    errors = [track.errors(sorted([*edges, *own.cuts])) for track, own in zip(signals, found, strict=True)]
    return Correlation(np.column_stack(errors), [track.number for track in signals])
