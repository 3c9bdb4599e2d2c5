"""Anchor pairs: bound all the matches that hold one given pair, as pose clustering and guaranteed outlier removal do.

Call one pair of a match its *anchor*. If another pair matches too, the translation cancels between the two, and leaves
a condition on the shape alone:

    |warp(source - anchor's source) - (target - anchor's target)|  <=  2 reach.

The family's `shapes_taking` gives a small rectangle of shapes outside which that fails, and anchor_votes.py counts the
rectangles over each cell. Only the few cells above the threshold become boxes. Every match has a first reference
point, so only the later ones need vote for an anchor, and the cost is at most half the square of the number of pairs.
"""

from collections.abc import Iterator

import numpy as np

from rast_ref.points import Floats, Integers
from rast_ref.search.fast import strategy
from rast_ref.search.fast.anchor_votes import ShapeGrid, Votes
from rast_ref.search.fast.beam import beam_search
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.loop import descend
from rast_ref.search.fast.space import Space
from rast_ref.search.incumbent import Incumbent


def search_anchor_pairs(space: Space, incumbent: Incumbent) -> bool:
    """Bound every anchor, and then search those that may still win, the best first.

    Give up, and say False, once the incumbent is so good that branching from the root is quicker.
    """
    anchors = Anchors(ShapeGrid(space), incumbent)
    if not (anchors.screen_in_groups() if anchors.grid.is_oriented else anchors.bound_in_turn()):
        return False
    descend(space, anchors.live_boxes(), incumbent, first=anchors.undecided)
    incumbent.abandon(anchors.bound.max())  # above the threshold only if a limit cut a loop short
    return True


class Anchors:
    """Each match that beats the threshold has an anchor whose `bound` does too, or lies in a box of `undecided`."""

    def __init__(self, grid: ShapeGrid, incumbent: Incumbent) -> None:
        self.grid, self.incumbent, self.pairs = grid, incumbent, len(grid.source)
        self.bound: Floats = grid.potential.copy()  # (pairs,)
        self.undecided: list[Boxes] = []
        self._highest = 0.0  # of the peaks that a beam search has tried

    def bound_in_turn(self) -> bool:
        """Bound each pair as the first of a match, by the votes of its own and all later reference points."""
        for batch in self._batches(np.arange(self.pairs), self.pairs):
            if self._is_slower_than_branching(batch[0]):
                return False
            votes = self._votes(batch)
            self._try_peak(votes)
            self.bound[batch] = np.minimum(self.bound[batch], votes.bound.max(axis=1))
        return True

    def screen_in_groups(self) -> bool:
        """Rule out most anchors by the pigeonhole principle. This needs directions, which make chance votes rare.

        Divide the reference points into groups, and the threshold into as many equal shares. A match that beats the
        threshold beats its share in some group. So it is enough to try each pair as the first of a match within its
        own group, which asks few points. The anchors that pass go on to ask them all.
        """
        if self._is_slower_than_branching(0):
            return False
        grid, incumbent, peaks, tried = self.grid, self.incumbent, np.zeros(self.pairs), 0.0
        count = strategy.groups(grid.space, incumbent.threshold)
        for anchors, end in grid.groups(count, share=incumbent.threshold / count):
            for batch in self._batches(anchors, end - anchors[0]):
                peaks[batch] = self._peaks(batch, end, incumbent.threshold / count)
                if (peak := peaks[batch].max()) > max(incumbent.threshold / count, tried):
                    tried = peak
                    self._try_peak(self._votes(batch[[peaks[batch].argmax()]]))
                if strategy.groups(grid.space, incumbent.threshold) > count:  # more groups ask fewer points
                    return self.screen_in_groups()
        if not incumbent.is_stopped:
            self.bound *= peaks > incumbent.threshold / count
        return True

    def live_boxes(self) -> Iterator[Boxes]:
        """Give the cells that may still win as boxes, and clear the bounds of their anchors."""
        for batch in self._batches((-self.bound).argsort(kind="stable"), self.pairs):
            votes = self._votes(batch)
            yield from votes.boxes(votes.above(self.incumbent.threshold))
            self.bound[batch] = 0

    def _peaks(self, batch: Integers, end: int, share: float) -> Floats:
        """Bound what each anchor can score among the pairs before `end`, closely only if that may beat `share`.

        The anchors of the batch's first reference point add its weight themselves, so its pairs need not vote.
        """
        i, weights = self.grid.space.problem.i, self.grid.space.weights
        later = min(int(i.searchsorted(i[batch[0]], "right")), end - 1)
        own: Floats = weights[batch] * (i[batch] == i[batch[0]])
        own += self._votes(batch, slice(later, end)).peaks(needed=share - own)
        return own

    def _votes(self, batch: Integers, asked: slice | None = None) -> Votes:
        first = 0 if self.grid.is_oriented else self.grid.first[batch].min()
        votes = Votes(self.grid, batch, asked or slice(first, None))
        self.incumbent.count(len(batch), votes.tests)
        return votes

    def _batches(self, anchors: Integers, asked: int) -> Iterator[Integers]:
        """Give the anchors that may still win, a step's worth at a time, until a limit is reached."""
        step = strategy.ANCHOR_VOTES * (1 + self.grid.is_oriented) // max(asked, 1) + 1
        for batch in (anchors[at : at + step] for at in range(0, len(anchors), step)):
            live = batch[self.bound[batch] > max(self.incumbent.threshold, 0)]
            if not len(live) or self.incumbent.must_stop():
                return
            yield live

    def _try_peak(self, votes: Votes) -> None:
        """Run a beam search from the cells with the highest bounds, if those stand out from all before them.

        The boxes that it leaves undecided cover all that may still win in those cells. If they are few, keep them, and
        clear the cells' bounds so that they are not searched twice.
        """
        peak, threshold = votes.bound.max(), self.incumbent.threshold
        if peak <= max(strategy.NEW_PEAK * self._highest, threshold, 0):
            return
        self._highest = peak
        if len(cells := votes.best(max(strategy.NEAR_PEAK * peak, threshold))):
            undecided = beam_search(self.grid.space, Boxes.join(list(votes.boxes(cells))), self.incumbent)
            if sum(len(boxes.pair) for boxes in undecided) <= strategy.BATCH:
                self.undecided += undecided
                votes.bound.put(cells, 0)

    def _is_slower_than_branching(self, anchor: int) -> bool:
        """Compare the votes that this anchor and the later ones need with the work of branching from the root."""
        threshold, pairs = self.incumbent.threshold, self.pairs
        end = pairs - int(self.grid.remaining[::-1].searchsorted(threshold, "right"))
        votes = (end - anchor) * (pairs - (end + anchor) / 2)
        return bool(votes * threshold > strategy.BRANCHING_COST * pairs * self.grid.space.weights.sum())
