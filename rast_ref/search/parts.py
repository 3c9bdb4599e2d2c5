"""Cut boxes into many parts at once, and bound them all.

Within its box an entry's error is `position + sum(u[k] * moves[k]) + t`, give or take the slack. A part is a
smaller range of u and t, so its region follows from the parent's without asking the family again.
"""

from functools import cache

import numpy as np

from rast_ref.interfaces import longest_sum
from rast_ref.points import Floats, Integers
from rast_ref.search.bounds import Errors
from rast_ref.search.boxes import Boxes, part_centres
from rast_ref.search.ragged import spans, starts_of

Ways = tuple[int, ...]
NEARLY = 0.55  # a side is cut if it moves points at least this share as far as the widest side


class Parts:
    """The parts of boxes whose side k is cut into ways[k]. Most die, so matchlists are copied only on request.

    bound: what is known already, as (boxes,) or (parts, boxes).
    """

    def __init__(self, errors: Errors, bound: Floats, ways: Ways) -> None:
        self.parents, self.half = errors.boxes, errors.boxes.half / ways
        self._offsets, shapes, shrink = _offsets(ways, errors.x.dtype)
        radius = longest_sum(*errors.xy[:, 1:] * shrink) + errors.slack
        x, y = shapes @ errors.xy  # (shapes, entries) each: the errors at the centres of the shape's parts
        x = _squared_gaps(x, float(self.half[0]), ways[0])[:, None]
        y = _squared_gaps(y, float(self.half[1]), ways[1])[None]
        space = errors.space
        self._reached = (x <= np.square(radius + space.reach) - y).reshape(-1, len(radius))  # (parts, entries)
        self._settled = errors.boxes.settled
        if space.problem.is_flat:
            if _worth_settling(errors):
                self._settled, unsettled = errors.settle()
                self._reached &= unsettled
            sums = errors.sums(self._reached)
        else:
            least = np.maximum(np.sqrt((x + y).reshape(self._reached.shape)) - radius, np.zeros_like(radius))
            sums = errors.sums(space.problem.quality(least) * self._reached)
        self.bound: Floats = np.minimum(sums + self._settled, bound).ravel()  # (parts x boxes,)

    def above(self, floor: float) -> Integers:
        return (self.bound > max(floor, 0)).nonzero()[0]

    def boxes(self, which: Integers) -> Boxes:
        """Give some parts as boxes, each with the entries of its parent that it can reach."""
        parents = self.parents
        part, parent = np.divmod(which, len(parents))
        inherited = parents.length.take(parent)
        entry = spans(parents.start.take(parent), inherited)
        kept = self._reached.take(entry + (part * len(parents.pair)).repeat(inherited))
        length = np.add.reduceat(
            kept.view(np.uint8), starts_of(inherited), dtype=np.min_scalar_type(parents.length.max())
        ).astype(np.intp)
        centre = parents.centre.take(parent, axis=1) + (self._offsets * parents.half[:, None]).take(part, axis=1)
        pair = parents.pair.take(entry.compress(kept))
        return Boxes(centre, self.half, self.bound.take(which), length, pair, self._settled.take(parent))


def ways_to_cut(sway: list[float], most: int = 4) -> Ways:
    """Halve the sides that move points nearly as far as the widest does, again and again, up to `most` cuts."""
    ways, sway, cuts = [1] * len(sway), list(sway), 0
    while True:
        least = NEARLY * max(sway)
        widest = sorted((side for side, moved in enumerate(sway) if moved > least), key=sway.__getitem__)[-most:]
        cuts += len(widest)
        if not widest or cuts > most:
            return tuple(ways)
        for side in widest:
            ways[side], sway[side] = 2 * ways[side], sway[side] / 2


def _worth_settling(errors: Errors) -> bool:
    """Only small boxes hold a point within reach throughout, and only a large batch repays the look."""
    boxes, space = errors.boxes, errors.space
    return space.problem.count == "reference" and len(boxes.pair) > 2000 and boxes.half[:2].max() < space.reach / 4


def _squared_gaps(error: Floats, half: float, ways: int) -> Floats:
    """Square what is left of (shapes, entries) errors after the best shift in each part: (ways, shapes, entries)."""
    gap = np.empty((ways, *error.shape), error.dtype)
    for k in range(ways):
        error.clip((ways - 2 * k - 2) * half, (ways - 2 * k) * half, out=gap[k])  # the errors that part k can cancel
    gap -= error
    return np.square(gap, out=gap)


@cache
def _offsets(ways: Ways, real: np.dtype[np.floating]) -> tuple[Floats, Floats, Floats]:
    """Give the parts' centres in [-1, 1]; those of the shape alone as rows, each led by a 1; and 1 / its ways."""
    shapes = part_centres(ways[2:])
    rows = np.vstack([np.ones(shapes.shape[1]), shapes]).T
    return part_centres(ways), rows.astype(real, order="C"), (1 / np.array(ways)[2:, None]).astype(real)
