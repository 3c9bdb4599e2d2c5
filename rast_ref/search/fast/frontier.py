"""The frontier: the boxes that wait to be searched, in place of the textbook's priority queue.

Boxes are pooled by size, and the largest are served first. That is breadth-first search: it keeps batches full, and
puts off the small boxes until the incumbent may have made them needless. When memory runs short it turns depth first,
serving the smallest boxes that fill a batch, and then holds no more than one step's children of each size.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from rast_ref.search.fast.boxes import Boxes, ascending
from rast_ref.search.ragged import split_by


@dataclass
class Pool:
    depth: float  # grows with each cut
    batches: list[Boxes] = field(default_factory=list)
    entries: int = 0


class Frontier:
    """Serves boxes in batches of about `batch` entries, and tries to hold no more than `room` bytes."""

    def __init__(self, batch: int, room: float) -> None:
        self.batch = batch  # entries
        self.room = room
        self.pools: dict[bytes, Pool] = {}
        self.nbytes = 0

    def add(self, *batches: Boxes) -> None:
        for boxes in batches:
            key = boxes.half.tobytes()
            if key not in self.pools:
                self.pools[key] = Pool(-sum(math.log2(half) for half in boxes.half.tolist() if half))
            self.pools[key].batches.append(boxes)
            self.pools[key].entries += len(boxes.pair)
            self.nbytes += boxes.nbytes

    def take(self, threshold: float) -> Boxes | None:
        """Give about one batch of the boxes with bounds above the threshold, if there are any."""
        while self.pools:
            full = [key for key, pool in self.pools.items() if pool.entries >= self.batch and self.nbytes > self.room]
            key = (max if full else min)(full or self.pools, key=lambda key: self.pools[key].depth)
            if batches := in_batches(self._pop(key), threshold, self.batch):
                self.add(*batches[:-1])
                return batches[-1]
        return None

    @property
    def entries(self) -> int:
        return sum(pool.entries for pool in self.pools.values())

    def bound(self) -> float:
        return max((boxes.bound.max() for pool in self.pools.values() for boxes in pool.batches), default=-np.inf)

    def _pop(self, key: bytes) -> Boxes:
        pool, taken, entries = self.pools[key], [], 0
        while pool.batches and (entries < self.batch or pool.entries < self.batch / 2):
            taken.append(boxes := pool.batches.pop())
            entries += len(boxes.pair)
            pool.entries -= len(boxes.pair)
            self.nbytes -= boxes.nbytes
        if not pool.batches:
            del self.pools[key]
        return Boxes.join(taken)


def in_batches(boxes: Boxes, threshold: float, entries: int) -> list[Boxes]:
    """Divide the boxes above the threshold into equal batches of `entries` to twice that, the most promising last."""
    live = (boxes.bound > threshold).nonzero()[0]
    total = boxes.length[live].sum()
    if total < 2 * entries or len(live) == 1:
        return [boxes] if len(live) == len(boxes) else [boxes.select(live)] if len(live) else []
    live = live[ascending(boxes.bound[live])]
    batch = (boxes.length[live].cumsum() - 1) * (total // entries) // total
    return [boxes.select(which) for which in split_by(batch, live)]
