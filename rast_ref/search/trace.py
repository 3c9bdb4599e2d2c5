"""What the textbook loop reports as it goes. A trace is any function of one event, such as `events.append`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from rast_ref.points import Floats, Integers, as_complex
from rast_ref.search.incumbent import Incumbent
from rast_ref.search.problem import Problem
from rast_ref.search.textbook import Box, region


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """One bounded box. Nodes sort as the queue serves them: the highest bound, then the smallest, then the oldest."""

    number: int
    """From 1, in the order in which the boxes were bounded."""
    bound: float
    """No transformation in the box scores more."""
    centre_score: float
    """What the transformation at the box's centre scores."""
    size: float
    """The furthest that crossing one side of the box moves a point, in scene units."""
    widest: int = field(repr=False)
    """The side to cut, in the order of `ranges`."""
    box: Box = field(repr=False)
    problem: Problem = field(repr=False)
    """What is being searched. Its family turns about `pivot`."""

    def __lt__(self, other: "Node") -> bool:
        return self.box < other.box

    @property
    def pivot(self) -> tuple[float, float]:
        """The point that the search turns about: the family's, or the reference's middle if any shift is allowed."""
        return self.problem.family.pivot

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """(low, high) for each parameter. Here tx and ty are the shift of `pivot`."""
        ends = zip(self.box.low.tolist(), self.box.high.tolist(), strict=True)
        return dict(zip(self.problem.family.ranges, ends, strict=True))

    @property
    def matchlist(self) -> Integers:
        """(k, 2) the pairs of reference and scene indices that the box may still bring within reach."""
        return self.box.matchlist

    def regions(self, points: Integers) -> tuple[Floats, Floats]:
        """Give the discs that hold some reference points under the box's shapes and its middle translation.

        They are centres, (k, 2), and radii, (k,). The box's other translations sweep each disc over a rectangle.
        """
        box, pivot = self.box, complex(*self.pivot)
        centre, half = (box.low + box.high) / 2, (box.high - box.low) / 2
        moved = region(self.problem, centre, half, as_complex(self.problem.reference.xy)[points] - pivot)
        centres = moved.position + pivot + complex(*centre[:2])
        return np.column_stack([centres.real, centres.imag]), moved.radius()


@dataclass(frozen=True, eq=False)
class Event:
    """Something that happened to a box, and how the search stood just afterwards."""

    step: ClassVar[int]
    """Which of the paper's five steps it belongs to."""
    node: Node
    best: float
    """The best score so far."""
    floor: float
    """The pruning threshold: a box whose bound is no higher is of no interest."""
    parameters: Floats | None = field(repr=False)
    """The parameters that attain `best`, about the caller's pivot as in `Match.parameters`."""


class Started(Event):
    """The first box was bounded, and queued."""

    step = 1


class Taken(Event):
    """The box with the highest bound left the queue. `Finished`, `Stopped`, `SetAside` or `Split` follows."""

    step = 3


class Finished(Event):
    """The box just taken is of no interest, and so neither is any other."""

    step = 3


class Stopped(Event):
    """A limit ended the search."""

    step = 3


class SetAside(Event):
    """The box is too small to split. Its bound is kept."""

    step = 4


class Split(Event):
    """The box will be cut across its `widest` side. `Queued` or `Dropped` follows for the lower half and the upper."""

    step = 5


class Queued(Event):
    """A half was bounded, and may hold something better."""

    step = 5


class Dropped(Event):
    """A half was bounded, and holds nothing of interest."""

    step = 5


Trace = Callable[[Event], object]


def reporter(
    trace: Trace | None, incumbent: Incumbent, restate: Callable[[Floats], Floats]
) -> Callable[[str, Box], None]:
    """Give the function through which the loop reports. `restate` puts parameters in the caller's terms."""
    kinds = {kind.__name__: kind for kind in Event.__subclasses__()}

    def report(name: str, box: Box) -> None:
        if trace is not None:
            size, widest = float(box.widths.max()), int(box.widths.argmax())
            node = Node(box.number, box.bound, box.centre_score, size, widest, box, incumbent.problem)
            parameters = None if incumbent.parameters is None else restate(incumbent.parameters)
            trace(kinds[name](node, max(incumbent.score, 0.0), incumbent.threshold, parameters))

    return report
