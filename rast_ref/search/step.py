"""Examine boxes: the step that both loops share."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from rast_ref.points import Booleans, Floats, Integers
from rast_ref.search.bounds import Errors
from rast_ref.search.boxes import Boxes
from rast_ref.search.record import Record
from rast_ref.search.smooth import Planes, planes_above
from rast_ref.search.space import Space

SAMPLE = 200  # entries that are enough to choose the sides to cut


class Examined:
    """Boxes whose centres have been tried. `bound` is the one they came with, until `tighten` is called."""

    def __init__(self, space: Space, boxes: Boxes, record: Record) -> None:
        self.space, self.boxes, self.record = space, boxes, record
        self.errors = Errors(space, boxes)
        self.bound = boxes.bound
        self.planes: Planes | None = None
        self._anchor_moves: Floats | None = None
        inside: Booleans | bool = True
        if space.may_stray(boxes):
            possible, inside, moves = space.limits(boxes)
            self.bound = np.where(possible, self.bound, -np.inf)
            # A box across the limits is decided only when the anchor holds still too.
            self._anchor_moves = moves * (possible & ~inside)
        if record.score <= 0 or min(boxes.half[0], boxes.half[1]) < space.reach:  # a wide box's centre is a poor guess
            best, score = self.errors.best_centre(inside, record.score)
            if score > max(record.score, 0):
                record.keep(space.parameters(boxes.centre[:, best]), score)

    def tighten(self) -> None:
        """Bound each box by its own regions."""
        self.bound = np.minimum(self.bound, self.errors.upper_bounds())
        if envelope := getattr(self.space.problem.quality, "envelope", None):
            self.planes = planes_above(self.errors, envelope)
            self.bound = np.minimum(self.bound, self.planes.bounds((1,) * len(self.boxes.half))[0])
        self.record.count(len(self.boxes), len(self.boxes.pair))

    @cached_property
    def sway(self) -> list[float]:
        """How far each side of the boxes moves a typical listed point.

        A far stray would have the shapes cut finely while the translation is still coarse, so it waits for the others.
        """
        entries, is_stray = len(self.boxes.pair), self.space.is_stray
        if is_stray is not None and len(others := (~is_stray.take(self.boxes.pair)).nonzero()[0]):
            sway = self._sway(others[:: len(others) // SAMPLE + 1], _mean)
            if max(sway) > self.space.reach / 4:
                return sway
        return self._sway(slice(None, None, entries // SAMPLE + 1), _mean)

    @cached_property
    def greatest_sway(self) -> list[float]:
        """How far each side of the boxes moves any listed point."""
        return self._sway(slice(None), lambda lengths: lengths.max(axis=-1))

    @property
    def size(self) -> float:
        return 2 * max(self.greatest_sway)

    def _sway(self, some: slice | Integers, summary: Callable[[Floats], Floats]) -> list[float]:
        errors, half = self.errors, self.boxes.half
        moves = summary(np.hypot(errors.x[1:, some], errors.y[1:, some]))
        if self._anchor_moves is not None:
            moves = np.maximum(moves, summary(self._anchor_moves))
        sway: list[float] = half[:2].tolist() + moves.tolist()
        # The slack belongs to no one parameter. Where it dominates, blame those that have been cut least.
        if (slack := float(summary(errors.slack[some])) - 1.01 * errors.rounding) > max(sway):
            uncut = half[2:] / np.maximum(self.space.shape_half, 1e-300)
            sway[2:] = np.maximum(moves, slack * (uncut / uncut.max(initial=1e-300))).tolist()
        return sway


def _mean(lengths: Floats) -> Floats:
    mean: Floats = np.add.reduce(lengths, axis=-1) / lengths.shape[-1]  # a third of the cost of lengths.mean()
    return mean
