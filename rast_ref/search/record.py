"""What a search has found and proved so far, and when it must stop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rast_ref.errors import RastError
from rast_ref.interfaces import matrix_of
from rast_ref.points import Booleans, Floats
from rast_ref.search.problem import SUM_ROUNDING, Problem, reaches
from rast_ref.search.result import Match, Status
from rast_ref.search.space import Space


@dataclass(frozen=True)
class Limits:
    min_score: float
    accuracy: float
    gap: float
    max_boxes: float
    max_tests: float
    deadline: float  # on the monotonic clock
    memory: float  # bytes
    stop: Callable[[], bool] | None

    @property
    def frontier_bytes(self) -> float:
        """The share of the memory for waiting boxes. The rest holds the pairs and one step's arrays."""
        return self.memory / 6

    @property
    def long_list(self) -> float:
        """Entries beyond which a step must save memory: it cuts only one side, and takes the cheapest bound."""
        return min(self.memory / 5000, 100_000)


class Record:
    """The best transformation so far, and the bounds of the boxes that were left undecided."""

    def __init__(self, problem: Problem, limits: Limits) -> None:
        self.problem, self.limits = problem, limits
        self.score = -math.inf
        self.parameters: Floats | None = None
        self.boxes = self.tests = 0
        self.aside_bound = self.stopped_bound = -math.inf
        self.aside_count = 0
        self.is_stopped = False
        least = limits.min_score
        self.floor = math.ceil(least) - 1.0 if problem.is_counting else least - abs(least) * SUM_ROUNDING
        """A box whose bound is no higher is of no interest."""

    def offer(self, parameters: Floats) -> None:
        """Score a transformation from scratch, and keep it if it is the best."""
        score = self.problem.score(matrix_of(self.problem.family, parameters))
        if score > self.score:
            self.keep(parameters, score)

    def keep(self, parameters: Floats, score: float) -> None:
        """Take a new best transformation, which attains at least `score`."""
        self.score, self.parameters = float(score), parameters
        margin = 0 if self.problem.is_counting else SUM_ROUNDING
        if not self.problem.is_flat and score >= self.limits.min_score:
            margin = max(self.limits.gap * (1 - 1e-9), margin)
        self.floor = max(self.floor, score * (1 + margin))

    def too_small(self, space: Space, bound: Floats, size: float, patience: int) -> Booleans:
        """Say which boxes of this size to set aside.

        An exact tie makes tiny boxes without end. So for boxes that promise no more than one already set aside, the
        accuracy halves with each `patience` boxes set aside. Boxes that promise more keep the full accuracy.
        """
        accuracy = max(self.limits.accuracy, space.rounding)
        return size <= np.where(bound <= self.aside_bound, self.coarsest(space, patience), accuracy)

    def coarsest(self, space: Space, patience: int) -> float:
        """Give the largest size at which a box may now be set aside."""
        halvings = min(self.aside_count / patience, 100) if self.aside_bound > self.floor else 0
        return float(max(self.limits.accuracy, space.rounding) * 2**halvings)

    def set_aside(self, space: Space, centre: Floats, half: Floats, bound: Floats) -> None:
        """Keep the bound of boxes that will not be split. Ties lie at round numbers, so try one of those first."""
        best = bound.argmax()
        step = np.ldexp(1.0, np.frexp(64 * half)[1])  # a power of two, well above the box's sides
        rounded = np.round(space.parameters(centre[:, best]) / step) * step
        self.offer(np.clip(rounded, space.low, space.high))
        if bound[best] > self.aside_bound:
            if self.aside_bound <= self.floor:
                self.aside_count = 0
            self.aside_bound = float(bound[best])
        self.aside_count += len(bound)

    def count(self, boxes: int, tests: int) -> None:
        self.boxes += boxes
        self.tests += tests

    def must_stop(self, frontier_bytes: int = 0) -> bool:
        """Has a limit been reached? Once it has, every loop sees that it has."""
        limits = self.limits
        self.is_stopped = (
            self.is_stopped
            or self.boxes >= limits.max_boxes
            or self.tests >= limits.max_tests
            or frontier_bytes > limits.frontier_bytes
            or time.monotonic() >= limits.deadline
            or (limits.stop is not None and bool(limits.stop()))
        )
        return self.is_stopped

    def abandon(self, bound: float) -> None:
        """Keep the bound of what a limit left unsearched."""
        self.stopped_bound = max(self.stopped_bound, float(bound))

    def result(self) -> Match:
        """Score the best transformation afresh, and say what is proved."""
        problem, matrix, score = self.problem, None, -math.inf
        if self.parameters is not None:
            matrix = matrix_of(problem.family, self.parameters)
            score, pairs = problem.evaluate(matrix)
            if score < self.score * (1 - 1e-9):
                family = type(problem.family).__name__
                raise RastError(f"{family}'s matrix disagrees with its regions: run `rast-ref plugins check` on it")
            self.keep(self.parameters, score)
        found = reaches(score, self.limits.min_score)
        undecided = max(self.aside_bound, self.stopped_bound)
        status: Status = "optimal" if found else "no_match"
        if undecided > self.floor:
            status = "stopped" if self.stopped_bound > self.floor else "unresolved"
        bound = max(min(max(self.floor, undecided), problem.full_score), score, 0.0)
        if status == "optimal" and problem.is_flat:
            bound = score
        if self.parameters is None or not found:
            return Match(None, 0.0, bound, np.empty((0, 2), np.intp), status, None, self.boxes, self.tests)
        named = dict(zip(problem.family.ranges, self.parameters.tolist(), strict=True))
        return Match(matrix, score, bound, pairs, status, named, self.boxes, self.tests)
