"""`match`, `best_matches` and `match_many`: check the arguments, and run a loop."""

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
from rast_ref.options import require_whole
from rast_ref.points import Points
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
    reference, scene = as_points(reference, "the reference"), as_points(scene, "the scene")
    family, quality = _family(family), _quality(quality)
    _choose("count", count, "reference", "distinct")
    _choose("method", method, "batched", "textbook")
    if not isinstance(min_score, Real) or not math.isfinite(min_score):
        raise RastError(f"min_score is {min_score!r}: give a finite number")
    if not isinstance(gap, Real) or not 0 <= gap <= 1:
        raise RastError(f"gap is {gap!r}: give a share from 0 to 1, such as 0.01 for 1%")
    for name, given in (("stop", stop), ("trace", trace)):
        if given is not None and not callable(given):
            raise RastError(f"{name} is {given!r}: give a function")
    memory = _limit("max_memory", max_memory)
    i, j = candidate_pairs(reference, scene, candidates, memory / BYTES_PER_PAIR)
    problem = Problem(reference, scene, i, j, family, quality, count)
    limits = Limits(
        min_score=float(min_score),
        accuracy=quality.reach / 2000 if accuracy is None else _limit("accuracy", accuracy, zero=False),
        gap=float(gap),
        max_boxes=_limit("max_boxes", max_boxes),
        max_tests=_limit("max_tests", max_tests),
        deadline=started + _limit("time_limit", time_limit),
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


def best_matches(
    reference: Points | ArrayLike, scene: Points | ArrayLike, k: int, *args: Any, **options: Any
) -> list[Match]:
    """Find up to k matches, each the best once the scene points in the pairs of the earlier ones are removed.

    The other arguments are those of `match`. `time_limit` covers the whole call, and the other limits each search.
    The list ends early when no more reach `min_score`. If that could not be proved, its last Match has no matrix.
    """
    require_whole("k", k, 1)
    reference, scene = as_points(reference, "the reference"), as_points(scene, "the scene")
    deadline = time.monotonic() + _limit("time_limit", options.pop("time_limit", None))
    most = _limit("max_memory", options.get("max_memory", MAX_MEMORY)) / BYTES_PER_PAIR
    pairs = np.column_stack(candidate_pairs(reference, scene, options.pop("candidates", None), most))
    matches: list[Match] = []
    while len(matches) < k:
        found = match(
            reference, scene, *args, candidates=pairs, time_limit=max(deadline - time.monotonic(), 0), **options
        )
        if found.status != "no_match":
            matches.append(found)
        if not len(found.pairs):
            break
        pairs = pairs[~np.isin(pairs[:, 1], found.pairs[:, 1])]
    return matches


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


def as_points(given: Points | ArrayLike, name: str) -> Points:
    with naming(name):
        return given if isinstance(given, Points) else Points(given)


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


def _limit(name: str, given: object, zero: bool = True) -> float:
    if given is None:
        return math.inf
    if not isinstance(given, Real) or not (float(given) > 0 or (zero and given == 0)):
        raise RastError(f"{name} is {given!r}: give a number {'of 0 or more' if zero else 'above 0'}")
    return float(given)
