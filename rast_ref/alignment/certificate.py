"""What the search proves about an answer, and the problem that the proof covers."""

import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.options import Options
from rast_ref.alignment.representations import Representation
from rast_ref.interfaces import Family, Quality, matrix_of
from rast_ref.points import Floats, Integers, Points
from rast_ref.search import Count, Match, evaluate, match, reaches


@dataclass(frozen=True, eq=False)
class Problem:
    """The arguments of one call to `match`, which its result certifies."""

    reference: Points
    scene: Points
    family: Family
    quality: Quality
    candidates: Integers | None  # (k, 2); None for all pairs
    count: Count
    min_score: float
    covers: str  # the candidates, in words
    angle_tolerance: float | None = None
    undirected: bool = False

    @property
    def size(self) -> int:
        """How many pairs may match."""
        return len(self.reference) * len(self.scene) if self.candidates is None else len(self.candidates)

    @property
    def rules(self) -> dict[str, Any]:
        """The keywords of `match` and `score` that say which pairs count."""
        return {name: getattr(self, name) for name in ("candidates", "count", "angle_tolerance", "undirected")}

    def solve(self, max_tests: int | None = None, stop: Callable[[], bool] | None = None) -> Match:
        sets = self.reference, self.scene, self.family, self.quality
        return match(*sets, **self.rules, min_score=self.min_score, max_tests=max_tests, stop=stop)


class Clock:
    """Says when the caller's time is up, or the caller has asked to stop."""

    def __init__(self, time_limit: float | None = None, stop: Callable[[], bool] | None = None) -> None:
        self.deadline = np.inf if time_limit is None else time.monotonic() + time_limit
        self.stop = stop

    def __call__(self) -> bool:
        return time.monotonic() >= self.deadline or bool(self.stop and self.stop())


class Certificate:
    """A problem and its solution. For a pose that is known, the search waits until its result is asked for."""

    def __init__(self, problem: Problem, solved: Match | None = None) -> None:
        self.problem, self._solved = problem, solved

    @property
    def match(self) -> Match:
        assert self._solved is not None
        return self._solved

    @classmethod
    def not_begun(cls, problem: Problem) -> "Certificate":
        """Stand for a search that was not made, of which only the plainest bound is known."""
        return cls(problem, Match(None, 0.0, _plainest_bound(problem), np.empty((0, 2), int), "stopped", None, 0, 0))


class PoseCertificate(Certificate):
    """Proves that nothing scores more than a pose, or finds what does."""

    def __init__(self, problem: Problem, parameters: Floats, max_tests: int, clock: Clock) -> None:
        matrix = matrix_of(problem.family, parameters)
        score, pairs = evaluate(problem.reference, problem.scene, matrix, problem.quality, **problem.rules)
        named = dict(zip(problem.family.ranges, parameters.tolist(), strict=True))
        super().__init__(dataclasses.replace(problem, min_score=score))
        self._known = Match(matrix, score, _plainest_bound(problem), pairs, "stopped", named, 0, 0)
        self._max_tests, self._seconds, self._stop = max_tests, clock.deadline - time.monotonic(), clock.stop

    @property
    def match(self) -> Match:
        if self._solved is None:
            found = self.problem.solve(self._max_tests, Clock(self._seconds, self._stop))
            if found.matrix is None:  # the search ended before it came upon the pose itself
                bound = max(found.upper_bound, self._known.score)
                status = "optimal" if reaches(self._known.score, bound) else found.status
                found = dataclasses.replace(
                    self._known, upper_bound=bound, status=status, boxes=found.boxes, tests=found.tests
                )
            self._solved = found
        return self._solved

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_stop": None}  # it belongs to the caller's process


def problem_for(
    representation: Representation, options: Options, family: Family, tolerance: float, candidates: Integers | None
) -> Problem:
    pairing = representation.pairing
    # Many points can crowd onto one partner only if they all may pair with it. The plain count is quicker.
    count: Count = "reference" if options.preset or pairing.rarity > c.COARSE_LABELS else "distinct"
    directions = (pairing.angle_tolerance, pairing.undirected) if getattr(family, "linear", False) else (None, False)
    quality, covers = options.quality_for(tolerance), representation.covers
    return Problem(*pairing.points, family, quality, candidates, count, 1, covers, *directions)


def _plainest_bound(problem: Problem) -> float:
    return float(len(problem.reference))
