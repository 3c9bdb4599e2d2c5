"""`match`, `match_many` and `score`: check the arguments, and run a loop."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rast_ref.errors import RastError, naming
from rast_ref.families import RST
from rast_ref.interfaces import Family, Quality
from rast_ref.options import limit
from rast_ref.points import Integers, Points, as_points
from rast_ref.search.batched import batched
from rast_ref.search.candidates import candidate_pairs
from rast_ref.search.problem import Count, Problem
from rast_ref.search.record import Limits, Record
from rast_ref.search.result import Match
from rast_ref.search.textbook import textbook
from rast_ref.search.trace import Trace

MAX_MEMORY = 512 * 2**20
BYTES_PER_PAIR = 400  # the pairs themselves, and the arrays of one step over all of them


def match(
    reference: Points | ArrayLike,
    scene: Points | ArrayLike,
    family: Family | None = None,
    quality: Quality | None = None,
    *,
    min_score: float = 1,
    candidates: ArrayLike | None = None,
    count: Count = "reference",
    angle_tolerance: float | None = None,
    undirected: bool = False,
    method: Literal["batched", "textbook"] = "batched",
    accuracy: float | None = None,
    gap: float = 0.01,
    max_boxes: int | None = None,
    max_tests: int | None = None,
    time_limit: float | None = None,
    max_memory: int = MAX_MEMORY,
    stop: Callable[[], bool] | None = None,
    trace: Trace | None = None,
) -> Match:
    """Find the transformation of `reference` that scores most in `scene`, and prove that none scores more.

    family: the transformations to search; by default `RST()`.
    quality: what a pair scores by its distance, such as `Bounded(tolerance)`. Required.
    min_score: report nothing that scores less. A higher one is faster.
    candidates: (k, 2) index pairs that may match, instead of those with equal labels.
    count: "reference" sums over reference points; "distinct" takes the smaller of that and the sum over scene points.
    angle_tolerance: radians. A pair counts only if its mapped direction is this near to its partner's.
    undirected: compare directions modulo pi, as for lines.
    method: "batched" is fast; "textbook" takes one box at a time.
    accuracy: boxes that move no point further than this are not split; by default 1/2000 of the quality's reach.
    gap: for a smooth quality, a score within this share of the bound is optimal.
    max_boxes, max_tests, time_limit (seconds), max_memory (bytes), stop (polled): each ends the search after the
        current step, with the best match so far and a valid bound.
    trace: called with each event of the search; implies the textbook loop.

    >>> from rast_ref import RST, Bounded
    >>> corner = [(0, 0), (10, 0), (0, 5)]
    >>> found = match(corner, [(7, 7), (50, 3), (7, 17), (2, 7)], family=RST(scale=1), quality=Bounded(0.1))
    >>> found.score, found.status, found.pairs.tolist()
    (3.0, 'optimal', [[0, 0], [1, 2], [2, 3]])
    """
    started = time.monotonic()
    family, quality = _family(family), _quality(quality)
    _choose("method", method, "batched", "textbook")
    if not isinstance(min_score, Real) or not math.isfinite(min_score):
        raise RastError(f"min_score is {min_score!r}: give a finite number")
    if not isinstance(gap, Real) or not 0 <= gap <= 1:
        raise RastError(f"gap is {gap!r}: give a share from 0 to 1, such as 0.01 for 1%")
    for name, given in (("stop", stop), ("trace", trace)):
        if given is not None and not callable(given):
            raise RastError(f"{name} is {given!r}: give a function")
    memory = limit("max_memory", max_memory)
    problem = _problem(reference, scene, family, quality, candidates, count, angle_tolerance, undirected, memory)
    if angle_tolerance is not None or problem.reference.tolerances is not None:
        raise RastError("match does not take directions or tolerances yet")
    limits = Limits(
        min_score=float(min_score),
        accuracy=quality.reach / 2000 if accuracy is None else limit("accuracy", accuracy, zero=False),
        gap=float(gap),
        max_boxes=limit("max_boxes", max_boxes),
        max_tests=limit("max_tests", max_tests),
        deadline=started + limit("time_limit", time_limit),
        memory=memory,
        stop=stop,
    )
    record = Record(problem, limits)
    low, high = np.array(list(family.ranges.values()), float).T
    is_fixed = bool((low == high).all())
    if is_fixed or min_score <= 0:
        record.offer(np.clip(0, low, high))
    if not is_fixed and problem.full_score > record.floor:
        if method == "textbook" or trace is not None:
            textbook(problem, record, trace)
        else:
            batched(problem, record)
    found = record.result()
    return dataclasses.replace(found, upper_bound=record.score) if is_fixed else found


def score(
    reference: Points | ArrayLike, scene: Points | ArrayLike, matrix: ArrayLike, quality: Quality, **rules: Any
) -> float:
    """Give the score that one 3x3 matrix attains.

    The rules for pairs are those of `match`: `candidates`, `count`, `angle_tolerance` and `undirected`.

    >>> from rast_ref import Bounded
    >>> score([(0, 0), (10, 0)], [(3, 0), (50, 3)], [[1, 0, 3], [0, 1, 0], [0, 0, 1]], Bounded(0.1))
    1.0
    """
    return evaluate(reference, scene, matrix, quality, **rules)[0]


def evaluate(
    reference: Points | ArrayLike,
    scene: Points | ArrayLike,
    matrix: ArrayLike,
    quality: Quality,
    *,
    candidates: ArrayLike | None = None,
    count: Count = "reference",
    angle_tolerance: float | None = None,
    undirected: bool = False,
) -> tuple[float, Integers]:
    """Give the `score` of a matrix, and its pairs as `Match.pairs` has them."""
    rules = candidates, count, angle_tolerance, undirected
    problem = _problem(reference, scene, RST(), _quality(quality), *rules, math.inf)
    with np.errstate(divide="ignore", invalid="ignore"):  # a point on a homography's horizon matches nothing
        return problem.evaluate(_matrix(matrix, is_affine=angle_tolerance is not None))


def _problem(
    reference: Points | ArrayLike,
    scene: Points | ArrayLike,
    family: Family,
    quality: Quality,
    candidates: ArrayLike | None,
    count: Count,
    angle_tolerance: float | None,
    undirected: bool,
    memory: float,
) -> Problem:
    reference, scene = as_points(reference, "the reference"), as_points(scene, "the scene")
    _choose("count", count, "reference", "distinct")
    i, j = candidate_pairs(reference, scene, candidates, memory / BYTES_PER_PAIR)
    return Problem(reference, scene, i, j, family, quality, count, angle_tolerance, undirected)


def _matrix(given: ArrayLike, is_affine: bool) -> Any:
    return np.asarray(given, float)


def match_many(
    problems: Iterable[tuple[Points | ArrayLike, Points | ArrayLike]], *args: Any, jobs: int = 1, **options: Any
) -> list[Match]:
    """Give `match(reference, scene, ...)` for each (reference, scene), in order, on `jobs` cores (-1 for all)."""
    if not isinstance(jobs, Integral) or (jobs < 1 and jobs != -1):
        raise RastError(f"jobs is {jobs!r}: give a number of processes, or -1 for one on each core")
    if jobs == 1:
        return [_numbered(number, problem, args, options) for number, problem in enumerate(problems)]
    from joblib import Parallel, delayed

    tasks = (delayed(_numbered)(number, problem, args, options) for number, problem in enumerate(problems))
    return list(Parallel(jobs)(tasks))


def _numbered(number: int, problem: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Match:
    if not isinstance(problem, tuple | list) or len(problem) != 2:
        raise RastError(f"problem {number} is not a pair: give a list of (reference, scene)")
    with naming(f"problem {number}"):
        return match(problem[0], problem[1], *args, **options)


def _family(given: Any) -> Family:
    if given is None:
        return RST()
    if isinstance(given, type) or not hasattr(given, "enclose"):
        raise RastError(f"family is {given!r}: give a family with its ranges, such as RST() or Affine()")
    family: Family = given
    return family


def _quality(given: Any) -> Quality:
    if isinstance(given, type) or not hasattr(given, "reach"):
        raise RastError(f"quality is {given!r}: say how near a match must be, as in quality=Bounded(2.0)")
    quality: Quality = given
    return quality


def _choose(name: str, given: object, *choices: str) -> None:
    if given not in choices:
        raise RastError(f"{name} is {given!r}: give {' or '.join(map(repr, choices))}")
