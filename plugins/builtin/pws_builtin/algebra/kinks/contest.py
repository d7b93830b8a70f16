"""The contest of joint models: one smooth function, straight pieces, and a smooth function with breaks."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

import pwsframework as pws

from ..joint.breaks import Jump
from ..joint.fit import Joint, evidence
from ..joint.rows import Rows
from ..joint.scatter import Scatter
from ..joint.tuning import (
    by_column,
    enriched,
    like,
    on_rows,
    patterned,
    reviewed,
    roughened,
    smoothed,
    warped,
)
from ..process import Process
from .rounding import bends, gain_of
from .scan import creases
from .search import BreakSearch

MANY = 2_000  # rows, past which only the cheap or the promising is tried
FAINT, MOST_CREDIT = 40.0, 5.0  # nats: of the breaks over a plane, and for each break

Seed = tuple[pws.Indices, pws.Indices]  # labels, and the monomials of a crease between them


@attrs.define
class Contest:
    """Without ``curves`` every mode is affine. ``scores`` holds the evidence for each number of cells."""

    search: BreakSearch
    curves: bool
    smooth: Joint
    line: Joint
    winner: Joint
    scores: dict[int, float] = attrs.field(factory=dict)

    @classmethod
    def of(cls, rows: Rows, search: BreakSearch, curves: bool, whole: Process | None = None) -> Self:
        """Straight pieces against one smooth function, which starts from the ``whole`` process if given."""
        smooth = plain = Joint.affine(rows)
        if curves:
            smooth = like(plain, whole) if whole and rows.X.shape[1] > 1 else smoothed(plain)
            smooth = search.keep(enriched(smooth))
        is_curved = (
            curves and len(rows) > MANY and smooth.freedom > 4 * rows.X.shape[1] + 8 and rows.X.shape[1] > 1
        )
        line = plain if is_curved else search.grown(plain, smooth if curves else None)
        return cls(search, curves, smooth, line, line)

    def with_curves(self, seeds: Sequence[Seed] = ()) -> Self:
        """Also try breaks on a smooth function, and creases between the modes that another search found."""
        search = self.search
        for base in {Joint.affine(self.line.rows), self.smooth} if seeds else ():
            kinks = (kink for labels, pairs in seeds for kink in creases(base, labels, pairs))
            if (
                best := max((search.fitted(base, [], [kink]) for kink in kinks), key=evidence)
            ).evidence > -np.inf:
                search.grown(
                    search.simplified(search.keep(smoothed(best) if best.bumps else best)), self.smooth
                )
        if self.curves:
            if (curved := search.grown(self.smooth)).breaks:
                search.simplified(search.keep(curved.with_bumps(None)))
            if jumps := [each for each in self.line.breaks if isinstance(each, Jump)]:
                # A smooth function may have hidden a jump, among its bumps and its outliers.
                base = self.smooth.with_scatter(Scatter.plain(self.line.rows)).with_breaks(jumps)
                if base.evidence > self.smooth.evidence - len(base.rows) / 20:
                    search.keep(reviewed(search.simplified(smoothed(base))))
            if self.line.breaks and self.line.evidence > search.top.evidence - 10:
                search.grown(search.simplified(search.keep(smoothed(self.line))))
        return self

    def on(self, start: Joint) -> Self:
        """Go on from the winner, once that is fitted to more rows."""
        search, rows = attrs.evolve(self.search, best={}, bar=-np.inf), start.rows
        search.keep(start)
        if not self.curves:
            return type(self)(search, False, start, search.grown(search.simplified(start)), start)
        smooth = search.keep(
            patterned(smoothed(start if self.winner is self.smooth else on_rows(self.smooth, rows)))
        )
        line = on_rows(self.line, rows) if start.bumps else search.simplified(start)
        line = line if start.bumps and rows.X.shape[1] > 1 else search.grown(line, smooth)
        if start.bumps and start.breaks:
            search.grown(search.simplified(search.keep(smoothed(start))))
        return type(self)(search, True, smooth, line, start).with_curves()

    def decided(self, count: int | None) -> Self:
        """Choose the ``winner``, with ``count`` cells if that is set and can be had."""
        search = self.search
        search.keep(search.simplified(search.top))
        if search.top.breaks and search.top.bumps:
            # The break may only have led the tuning to better scales, so the smooth rival gets them too.
            rival = by_column(Joint(search.top.background).with_scatter(search.top.scatter))
            self.smooth = max(self.smooth, search.keep(rival), key=evidence)
        if search.top.breaks and search.top.bumps and len(search.top.rows) <= MANY:
            search.keep(roughened(search.top))
            self.smooth = search.keep(roughened(self.smooth))
        if count:
            search.reach(count)
        elif self.curves and self.line.rows.X.shape[1] > 1 and search.top.breaks:
            self.smooth = search.keep(warped(self.smooth))  # costly in several columns, so it waited
        self.scores = {size: each.evidence for size, each in search.best.items()}
        self.winner = search.best.get(count or 0) or search.top
        if count or not self.curves:
            return self
        line = max([self.line, *(each for each in search.best.values() if not each.bumps)], key=evidence)
        if not self.winner.breaks and line.evidence + _credit(line) > self.winner.evidence and line.breaks:
            self.scores[line.n_cells], self.winner = line.evidence + _credit(line), line
        smooth, gain = bends(self.winner)
        if smooth:
            kept = tuple(each for k, each in enumerate(self.winner.breaks) if k not in smooth)
            score = self.score + gain
            rest = smoothed(Joint(self.winner.background, kept)) if kept else None
            # The others may only have made up for the straight pieces.
            pays = rest and rest.evidence > smoothed(Joint(rest.background)).evidence
            self.winner = rest if rest and pays else self.smooth
            self.scores[self.winner.n_cells] = score
        return self

    @property
    def score(self) -> float:
        return self.scores.get(self.winner.n_cells, -np.inf)


def _credit(line: Joint) -> float:
    """Nats granted to straight pieces against one smooth function.

    Any faint bend is fitted about as well by a kink, so there a close call goes to the smooth function. A
    strong bend that is truly smooth leaves straight pieces far behind, so there it goes to the pieces.
    That needs even, white noise, as any other may hide a smooth bend.
    """
    if line.scatter.pole or line.scatter.growth or any(isinstance(each, Jump) for each in line.breaks):
        return 0.0
    strength = max(gain_of(Joint(line.background), line), FAINT)
    return min(len(line.breaks), 3) * MOST_CREDIT * min(np.log(strength / FAINT), 1)
