"""What every way of proposing poses is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from rast_ref.alignment.ranges import Limits
from rast_ref.alignment.representations import Representation
from rast_ref.points import Integers

Hypothesis = Integers
"""(k, 2) pairs of rows, of the reference and of the scene, that agree on one pose. A few may be wrong."""


@dataclass(frozen=True, eq=False)
class Query:
    representation: Representation
    limits: Limits
    may_stretch: bool  # a family is allowed that holds maps far from any similarity
    effort: float
    stop: Callable[[], bool]
    share_to_beat: float = 0.0  # poses that match a smaller share of the points are of no interest


class Proposer(Protocol):
    def __call__(self, query: Query, /) -> Iterator[list[Hypothesis]]:
        """Yield rounds of hypotheses, the cheapest round first, and the most promising first within each.

        Hypotheses prove nothing: each is verified, whatever proposed it.
        """
