"""Batches of boxes. A NumPy call costs as much as a thousand tests of a pair, so boxes are handled many at a time."""

import math
from functools import lru_cache

import numpy as np

from rast_ref.points import Complexes, Floats, Integers
from rast_ref.search.ragged import spans, starts_of

Ways = tuple[int, ...]
"""Into how many equal pieces each side of a box is cut."""


class Boxes:
    """Boxes of one size, with their matchlists."""

    def __init__(
        self,
        centre: Floats,
        half: Floats,
        bound: Floats,
        length: Integers,
        pair: Integers,
        settled: Floats | None = None,
        anchor: Complexes | None = None,
    ) -> None:
        self.centre = centre  # (parameters, boxes)
        self.half = half  # (parameters,) half of each side
        self.bound = bound  # (boxes,) no transformation in the box scores more
        self.length = length  # (boxes,) of each matchlist; never 0
        self.pair = pair  # (entries,) the matchlists end to end, as indices of pairs; each is ascending
        self.settled = np.zeros(len(bound)) if settled is None else settled  # (boxes,) see settled.py
        self.anchor = anchor  # (boxes,) the source point that each turns about, if not the centroid: see space.py
        self.start = starts_of(length)  # (boxes,) where each matchlist starts

    def __len__(self) -> int:
        return len(self.bound)

    @property
    def nbytes(self) -> int:
        return self.centre.nbytes + 4 * self.bound.nbytes + self.pair.nbytes

    @staticmethod
    def join(batches: list["Boxes"]) -> "Boxes":
        if len(batches) == 1:
            return batches[0]
        fields = zip(*((b.centre, b.bound, b.length, b.pair, b.settled) for b in batches), strict=True)
        centre, bound, length, pair, settled = (np.concatenate(field, axis=-1) for field in fields)
        anchors = [b.anchor for b in batches if b.anchor is not None]  # one search has them in all its boxes or in none
        anchor = np.concatenate(anchors) if anchors else None
        return Boxes(centre, batches[0].half, bound, length, pair, settled, anchor)

    def select(self, which: Integers) -> "Boxes":
        length = self.length[which]
        pair = self.pair.take(spans(self.start[which], length))
        centre, anchor = self.centre.take(which, axis=1), None if self.anchor is None else self.anchor[which]
        return Boxes(centre, self.half, self.bound[which], length, pair, self.settled[which], anchor)


@lru_cache(maxsize=64)
def child_centres(ways: Ways) -> Floats:
    """Cut the box [-1, 1]^n, and give the centres of the pieces as (n, children)."""
    index = np.indices(ways).reshape(len(ways), math.prod(ways))
    centres: Floats = (2 * index + 1) / np.array(ways)[:, None] - 1
    centres.flags.writeable = False
    return centres


def ascending(bound: Floats) -> Integers:
    """Order positive bounds to 16 bits, which NumPy sorts in linear time."""
    order: Integers = (bound * (65535 / bound.max())).astype(np.uint16).argsort(kind="stable")
    return order
