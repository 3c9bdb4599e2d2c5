"""Multisection: cut each box into many children at once, and bound them all from the parent's enclosure.

In the parent, a residual is `position + sum(u[k] * moves[k])` plus a translation, give or take the slack. A child is
a smaller range of u and of the translation, so the family need not be asked again. With side k cut into ways[k],

    |residual|  >=  distance from the child's rectangle to the residual at its centre
                    - |longest sum of +-moves[k] / ways[k]| - slack.

The x part of that distance does not depend on how ty is cut, nor the y part on tx, so the children share most of the
arithmetic. Most children are dropped, so their matchlists are marks on the parent's until they are asked for.
"""

from functools import cache

import numpy as np

from rast_ref.interfaces import longest_sum
from rast_ref.points import Floats, Integers
from rast_ref.search.fast.boxes import Boxes, Ways, child_centres
from rast_ref.search.fast.residuals import Residuals
from rast_ref.search.fast.settled import is_worth_settling, settle
from rast_ref.search.ragged import spans, starts_of


class Children:
    """The children of a batch of boxes. `at_most` is what is known already, as (boxes,) or (children, boxes)."""

    def __init__(self, residuals: Residuals, at_most: Floats, ways: Ways) -> None:
        self.parents, self.half, self._counter = residuals.boxes, residuals.boxes.half / ways, residuals.counter
        self._offsets, shapes, shrink = _layout(ways, residuals.x.dtype)
        radius = longest_sum(*residuals.xy[:, 1:] * shrink) + residuals.slack
        x, y = shapes @ residuals.xy  # (shapes, entries) each: the residuals at the middle of each child's shapes
        x = _squared_gaps(x, float(self.half[0]), ways[0])[:, None]
        y = _squared_gaps(y, float(self.half[1]), ways[1])[None]
        may_match = x <= np.square(radius + residuals.reach) - y  # (ways of tx, ways of ty, shapes, entries)
        if residuals.directions:
            may_match &= residuals.directions.may_agree(ways[2:])
        self._may_match, self._settled = may_match.reshape(-1, len(radius)), self.parents.settled
        if is_worth_settling(residuals):
            self._settled, unsettled = settle(residuals)
            self._may_match &= unsettled
        qualities = self._may_match
        if not residuals.space.problem.is_flat:
            least = np.maximum(np.sqrt((x + y).reshape(qualities.shape)) - radius, np.zeros_like(radius))
            qualities = residuals.qualities(least, qualities)
        self.bound: Floats = np.minimum(residuals.sums(qualities) + self._settled, at_most).ravel()

    def above(self, threshold: float) -> Integers:
        """List the children that may still win, as indices into `bound`."""
        return (self.bound > max(threshold, 0)).nonzero()[0]

    def boxes(self, which: Integers) -> Boxes:
        """Give some children as boxes, each with the entries of its parent that it may match."""
        parents = self.parents
        child, parent = np.divmod(which, len(parents))
        inherited, row_start = parents.length.take(parent), child * len(parents.pair)
        mark = spans(row_start + parents.start.take(parent), inherited)  # flat indices into (children, entries)
        kept = self._may_match.take(mark)
        length = np.add.reduceat(kept.view(np.uint8), starts_of(inherited), dtype=self._counter).astype(np.intp)
        pair = parents.pair.take(mark.compress(kept) - row_start.repeat(length))
        centre = parents.centre.take(parent, axis=1) + (self._offsets * parents.half[:, None]).take(child, axis=1)
        anchor = None if parents.anchor is None else parents.anchor.take(parent)
        return Boxes(centre, self.half, self.bound.take(which), length, pair, self._settled.take(parent), anchor)


def _squared_gaps(residual: Floats, half: float, ways: int) -> Floats:
    """Square what is left of (shapes, entries) residuals after each child's best shift: (ways, shapes, entries)."""
    ends = (np.arange(ways, -ways - 1, -2) * half).astype(residual.dtype)[:, None, None]
    gap: Floats = residual.clip(ends[1:], ends[:-1])  # what each child's shifts can cancel
    gap -= residual
    return np.square(gap, out=gap)


@cache
def _layout(ways: Ways, real: np.dtype[np.floating]) -> tuple[Floats, Floats, Floats]:
    """Give the u of each child's centre; those of the shape alone as rows, each led by a 1; and 1 / its ways."""
    shapes = child_centres(ways[2:])
    rows = np.vstack([np.ones(shapes.shape[1]), shapes]).T
    return child_centres(ways), rows.astype(real, order="C"), (1 / np.array(ways)[2:, None]).astype(real)
