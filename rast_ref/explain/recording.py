"""Keep enough of the textbook loop's trace to show it: every box in brief, and some rounds in full."""

import heapq
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rast_ref.interfaces import Family, matrix_of
from rast_ref.points import Floats, transform
from rast_ref.search import Match, Problem
from rast_ref.search.trace import Dropped, Event, Node, Queued, SetAside, Split, Started, Taken

SAMPLE = 200  # rounds kept in full, evenly spaced
ENDS = 25  # and this many of the first, of the last, and of those that raised the best score
HEAD = 7  # boxes noted from the head of the queue


@dataclass(slots=True)
class Leaf:
    """A box in brief. It is a leaf of the search's tree until it is split."""

    number: int
    parent: int  # 0 for the first box
    ends: Floats  # (parameters, 2) low and high
    bound: float
    widest: int
    fate: type[Event]  # Queued, Dropped, SetAside or Split
    taken: int = 0  # the round in which it left the queue; 0 if it never did


@dataclass(frozen=True)
class Moment:
    """An event, with the state of the search just after it."""

    event: Event
    improved: bool  # the event raised the best score
    boxes: int  # bounded so far
    upper_bound: float  # nothing scores more
    waiting: int  # the length of the queue
    head: list[int]  # the numbers of its first boxes


@dataclass
class Round:
    """One pass through steps 3 to 5. Round 0 is steps 1 and 2."""

    number: int
    moments: list[Moment] = field(default_factory=list)


class Recorder:
    """A trace that keeps a bounded number of matchlists, however long the search."""

    def __init__(self) -> None:
        self.boxes: list[Leaf] = []
        self.history: list[tuple[int, float, float]] = []
        self._queue: list[Node] = []  # kept in step with the search's own
        self._round, self._parent, self._aside, self._ceiling = Round(0), 0, 0.0, 0.0
        self._first, self._sample, self._stride = [self._round], [self._round], 1
        self._last: deque[Round] = deque(maxlen=ENDS)
        self._gains: deque[Round] = deque(maxlen=ENDS)

    def __call__(self, event: Event) -> None:
        self._follow(event)
        # Until both halves are bounded, their parent's bound stands for them. Dropped boxes may reach the threshold.
        ends_split = isinstance(event, Queued | Dropped) and event.node.number % 2 == 1
        if ends_split or isinstance(event, Started | SetAside):
            self._ceiling = self._queue[0].bound if self._queue else 0.0
        state = max(self._ceiling, self._aside, event.best, min(event.floor, self.boxes[0].bound)), event.best
        improved = event.best > (self.history[-1][2] if self.history else 0)
        if improved:
            self._gains.append(self._round)
        if not self.history or state != self.history[-1][1:]:
            self.history.append((len(self.boxes), *state))
        moment = Moment(event, improved, len(self.boxes), state[0], len(self._queue), _head(self._queue))
        self._round.moments.append(moment)

    @property
    def rounds(self) -> list[Round]:
        kept = {each.number: each for each in (*self._first, *self._sample, *self._gains, *self._last) if each.moments}
        return [kept[number] for number in sorted(kept)]

    def _follow(self, event: Event) -> None:
        node = event.node
        if isinstance(event, Started | Queued | Dropped):
            ends, fate = np.array(list(node.ranges.values())), Dropped if isinstance(event, Dropped) else Queued
            self.boxes.append(Leaf(node.number, self._parent, ends, node.bound, node.widest, fate))
            if fate is Queued:
                heapq.heappush(self._queue, node)
        elif isinstance(event, Taken):
            self._begin_round()
            heapq.heappop(self._queue)
            self._parent = node.number
            self.boxes[node.number - 1].taken = self._round.number
        elif isinstance(event, SetAside | Split):
            self.boxes[node.number - 1].fate = type(event)
            if isinstance(event, SetAside):
                self._aside = max(self._aside, node.bound)

    def _begin_round(self) -> None:
        self._round = current = Round(self._round.number + 1)
        self._last.append(current)
        if current.number <= ENDS:
            self._first.append(current)
        if current.number % self._stride == 0:
            self._sample.append(current)
        if len(self._sample) > SAMPLE:
            self._sample, self._stride = self._sample[::2], 2 * self._stride


def _head(heap: list[Node]) -> list[int]:
    """Read the first boxes of a heap without changing it. The next one is always a child of one already read."""
    head: list[int] = []
    reached = [(heap[0], 0)] if heap else []
    while reached and len(head) < HEAD:
        node, at = heapq.heappop(reached)
        head.append(node.number)
        for child in range(2 * at + 1, min(2 * at + 3, len(heap))):
            heapq.heappush(reached, (heap[child], child))
    return head


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """A finished search, as `record` gives it."""

    match: Match
    """What the search returned."""
    boxes: list[Leaf]
    """Every box, in the order of its number."""
    rounds: list[Round]
    """All the rounds of a short search; a few hundred of a long one."""
    history: list[tuple[int, float, float]]
    """(boxes so far, upper bound, best score), each time that either changed."""
    family: Family
    """The family that `match` was given. That of `problem` may turn about another pivot."""
    options: dict[str, Any]
    """The keyword arguments that `match` was given."""

    @property
    def problem(self) -> Problem:
        """What was searched."""
        return self.root.problem

    @property
    def place(self) -> Floats | None:
        """Where the match lies among the boxes."""
        named = self.match.parameters
        return None if named is None else self.place_of(list(named.values()))

    def place_of(self, parameters: ArrayLike) -> Floats:
        """Restate the family's parameters as the boxes measure them, with tx and ty the shift of the search's pivot."""
        place, pivot = np.array(parameters, float), np.array(self.root.pivot)
        if (pivot != self.family.pivot).any():
            place[:2] = transform(matrix_of(self.family, place), pivot[None])[0] - pivot
        return place

    @property
    def root(self) -> Node:
        """The first box."""
        return self.rounds[0].moments[0].event.node

    def __repr__(self) -> str:
        return f"<Recording of {len(self.boxes):,} boxes: score {self.match.score:g}, {self.match.status}>"
