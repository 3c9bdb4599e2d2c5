"""The incumbent, which is the best transformation so far, and the limits that end a search early."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rast_ref.interfaces import matrix_of
from rast_ref.points import Floats
from rast_ref.search.problem import SUM_ROUNDING, Problem, reaches


@dataclass(frozen=True)
class Limits:
    """The options of `match` that say when to stop."""

    min_score: float
    accuracy: float
    gap: float
    max_boxes: float
    max_tests: float
    deadline: float  # on the monotonic clock
    memory: float  # bytes, of which a sixth may be boxes that wait
    stop: Callable[[], bool] | None


class Incumbent:
    """The best transformation so far, and the highest bounds among the boxes that were left undecided."""

    def __init__(self, problem: Problem, limits: Limits) -> None:
        self.problem, self.limits = problem, limits
        self.parameters: Floats | None = None
        self.score = self.tiny_bound = self.abandoned_bound = -math.inf
        self.boxes = self.tests = self.tiny_boxes = 0
        self.is_stopped = False
        too_low = math.nextafter(limits.min_score - SUM_ROUNDING * abs(limits.min_score), -math.inf)
        self.threshold = float(math.floor(too_low)) if problem.is_counting else too_low
        """The pruning threshold: a box whose bound is no higher holds nothing of interest."""

    def offer(self, parameters: Floats, score: float | None = None) -> None:
        """Keep a transformation if it is the best so far. A score that it is known to attain saves computing one."""
        score = self.problem.score(matrix_of(self.problem.family, parameters)) if score is None else score
        if score > self.score:
            self.parameters, self.score = parameters, score
            margin = 0 if self.problem.is_counting else SUM_ROUNDING
            if not self.problem.is_flat and reaches(score, self.limits.min_score):
                margin = max(self.limits.gap * (1 - 1e-9), margin)  # a smooth score only ever approaches its bound
            self.threshold = max(self.threshold, score * (1 + margin))

    def tiny_size(self, bound: float, patience: int) -> float:
        """Give the size at which a box is no longer split, which is usually the accuracy.

        A pair at exactly the tolerance makes tiny boxes without end. So for boxes that promise no more than one that
        is already set aside, the size doubles with each `patience` of them.
        """
        doublings = min(self.tiny_boxes / patience, 100) if self.threshold < bound <= self.tiny_bound else 0
        return float(self.limits.accuracy * 2**doublings)

    def set_aside(self, centre: Floats, half: Floats, bound: float, boxes: int = 1) -> None:
        """Keep the bound of a tiny box. Exact ties tend to lie at round numbers, so try the nearest of those too."""
        step = np.ldexp(1.0, np.frexp(64 * half)[1])  # a power of two, well above each side
        self.offer(np.clip(np.round(centre / step) * step, self.problem.low, self.problem.high))
        self.tiny_boxes = boxes + (self.tiny_boxes if self.tiny_bound > self.threshold else 0)
        self.tiny_bound = max(self.tiny_bound, bound)

    def abandon(self, bound: float) -> None:
        """Keep the highest bound of the boxes that will not be searched. Every early stop must call this."""
        self.abandoned_bound = max(self.abandoned_bound, float(bound))

    def count(self, boxes: int, tests: int) -> None:
        self.boxes, self.tests = self.boxes + boxes, self.tests + tests

    def must_stop(self, waiting_bytes: int = 0) -> bool:
        """Has a limit been reached? Once it has, the answer stays yes."""
        limits = self.limits
        self.is_stopped = (
            self.is_stopped
            or self.boxes >= limits.max_boxes
            or self.tests >= limits.max_tests
            or waiting_bytes > limits.memory / 6
            or time.monotonic() >= limits.deadline
            or (limits.stop is not None and bool(limits.stop()))
        )
        return self.is_stopped
