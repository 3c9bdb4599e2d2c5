"""Make a failing problem as small and simple as it can be while it still fails."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from rast_ref.oracle.problem import Problem

MOST_BLOCKS = 32  # of one length; beyond that, only the first, a middle one and the last are tried
LARGE = 1024  # points: if so many are needed, the size is the cause, and each trial is slow


def shrink(problem: Problem, fails: Callable[[Problem], bool], seconds: float) -> Problem:
    """Take each simplification that keeps the failure, until none does or the time is up."""
    deadline, before = time.monotonic() + seconds, None

    def still_fails(trial: Problem) -> bool:
        return time.monotonic() < deadline and fails(trial)

    while problem is not before:
        before = problem
        for side in sorted(("reference", "scene"), key=lambda side: len(getattr(before, side))):
            problem = _fewer_points(problem, side, still_fails)
        while simpler := next(filter(still_fails, _simpler(problem)), None):
            problem = simpler
        if max(len(problem.reference), len(problem.scene)) > LARGE:
            break
    return problem


def _fewer_points(problem: Problem, side: str, fails: Callable[[Problem], bool]) -> Problem:
    """Remove blocks of points, from half of them down to one at a time."""
    length = len(getattr(problem, side))
    while length > 0 and len(getattr(problem, side)) <= LARGE * length:
        length, start = (length + 1) // 2, 0
        while start < (count := len(getattr(problem, side))):
            index = np.arange(count)
            if fails(trial := problem.keeping(side, (index < start) | (index >= start + length))):
                problem = trial
            else:
                start += length if count <= MOST_BLOCKS * length else max(count // 2 - length, length)
        length -= length == 1
    return problem


def _simpler(problem: Problem) -> Iterator[Problem]:
    """Give the problem without each of its features in turn."""
    for column in "weights", "tolerances":
        if column in problem.needs:
            yield problem.with_columns("reference", **{column: None})
    if "angles" in problem.needs:
        yield _without(replace(problem, angle_tolerance=None, undirected=False), "angles")
    if len(problem.reference) * len(problem.scene) <= LARGE:  # without labels, every pair is a candidate
        if "labels" in problem.needs:
            yield _without(problem, "labels")
        if problem.candidates is not None:
            yield replace(problem, candidates=None)
    if problem.count != "reference":
        yield replace(problem, count="reference")
    for name, (low, high) in problem.ranges.items():
        neutral = float(name.startswith("scale"))
        if low < high and np.isfinite([low, high]).all():
            for value in (neutral, (low + high) / 2) if low <= neutral <= high else ((low + high) / 2,):
                yield replace(problem, ranges=problem.ranges | {name: (value, value)})
    for step in range(2):
        digits = step - int(np.floor(np.log10(problem.reach)))
        for side in "reference", "scene":
            if ((xy := getattr(problem, side).xy).round(digits) != xy).any():
                yield problem.with_columns(side, xy=xy.round(digits))


def _without(problem: Problem, column: str) -> Problem:
    return problem.with_columns("reference", **{column: None}).with_columns("scene", **{column: None})
