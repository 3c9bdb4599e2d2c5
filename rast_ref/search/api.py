"""`match`, `match_many` and `score`: check the arguments, and run a loop."""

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
from rast_ref.options import limit, require_choice, require_share
from rast_ref.points import Floats, Integers, Points, as_points
from rast_ref.search import fast
from rast_ref.search.candidates import TooManyPairs, candidate_pairs
from rast_ref.search.fast import strategy
from rast_ref.search.fast.unlisted import UnlistedProblem
from rast_ref.search.incumbent import Incumbent, Limits
from rast_ref.search.problem import Count, Problem
from rast_ref.search.recentring import search_by_textbook
from rast_ref.search.result import Match, conclude, score_and_pairs
from rast_ref.search.trace import Trace

MAX_MEMORY, LEAST_MEMORY = 512 * 2**20, 2**20
BYTES_PER_PAIR = 400  # the pairs themselves, and the arrays of one step over all of them; twice that with directions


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
    accuracy: boxes that move no point further than this are not split; by default 1/2000 of the least reach.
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
    require_choice("method", method, "batched", "textbook")
    require_share("gap", gap)
    if not isinstance(min_score, Real) or not math.isfinite(min_score):
        raise RastError(f"min_score is {min_score!r}: give a finite number")
    for name, given in (("stop", stop), ("trace", trace)):
        if given is not None and not callable(given):
            raise RastError(f"{name} is {given!r}: give a function")
    if (memory := limit("max_memory", max_memory)) < LEAST_MEMORY:
        raise RastError(f"max_memory is {max_memory!r} bytes: give at least {LEAST_MEMORY:,}, which is 1 MiB")
    is_textbook = method == "textbook" or trace is not None
    most_to_list = None if is_textbook else strategy.most_pairs_to_list
    problem = _problem(
        reference, scene, family, quality, candidates, count, angle_tolerance, undirected, memory, most_to_list
    )
    if accuracy is None:
        accuracy = problem.quality.reach * (problem.factors.min() if len(problem.factors) else 1) / 2000
    limits = Limits(
        min_score=float(min_score),
        accuracy=limit("accuracy", accuracy, zero=False),
        gap=float(gap),
        max_boxes=limit("max_boxes", max_boxes),
        max_tests=limit("max_tests", max_tests),
        deadline=started + limit("time_limit", time_limit),
        memory=memory,
        stop=stop,
    )
    incumbent = Incumbent(problem, limits)
    is_fixed = (problem.low == problem.high).all()
    if is_fixed or min_score <= 0:
        incumbent.offer(np.clip(0, problem.low, problem.high))
    if not is_fixed and problem.full_score > incumbent.threshold:
        if is_textbook:
            return search_by_textbook(incumbent, trace)
        fast.search(problem, incumbent)
    return conclude(incumbent)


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
    problem = _problem(
        reference, scene, None, quality, candidates, count, angle_tolerance, undirected, math.inf, _most_to_score
    )
    with np.errstate(divide="ignore", invalid="ignore"):  # a point on a homography's horizon matches nothing
        return score_and_pairs(problem, _matrix(matrix, must_be_affine=angle_tolerance is not None))


def read_points(given: Any, name: str) -> Points:
    """Accept Points, an (n, 2) array, or a table such as a DataFrame, whose x and y are found by name."""
    is_plain = isinstance(given, Points | list | tuple) or (isinstance(given, np.ndarray) and not given.dtype.names)
    if not is_plain:
        from rast_ref.files.array_table import column_names
        from rast_ref.files.tables import read_table

        if column_names(given):
            with naming(name):
                given = read_table(given).xy
    return as_points(given, name)


def _problem(
    reference: Points | ArrayLike,
    scene: Points | ArrayLike,
    family: Any,
    quality: Any,
    candidates: ArrayLike | None,
    count: Count,
    angle_tolerance: float | None,
    undirected: bool,
    memory: float,
    most_to_list: Callable[[Points, Points, Family, float, float], float] | None,
) -> Problem:
    """Check the arguments. With more candidate pairs than `most_to_list` gives, the problem does not list them."""
    reference, scene = read_points(reference, "the reference"), read_points(scene, "the scene")
    family = RST() if family is None else family
    if isinstance(family, type) or not hasattr(family, "enclose"):
        raise RastError(f"family is {family!r}: give a family with its ranges, such as RST() or Affine()")
    if isinstance(quality, type) or not hasattr(quality, "reach"):
        raise RastError(f"quality is {quality!r}: say how near a match must be, as in quality=Bounded(2.0)")
    require_choice("count", count, "reference", "distinct")
    require_choice("undirected", undirected, False, True)
    if angle_tolerance is not None:
        angle_tolerance, memory = checked_angle_tolerance(angle_tolerance, reference, scene, family), memory / 2
    rules, cap = (family, quality, count, angle_tolerance, bool(undirected)), memory / BYTES_PER_PAIR
    most = (
        most_to_list(reference, scene, family, quality.reach, cap) if most_to_list and candidates is None else math.inf
    )
    try:
        i, j = candidate_pairs(reference, scene, candidates, min(most, cap))
        return Problem(reference, scene, i, j, *rules)
    except TooManyPairs:
        if most > cap:
            raise
        none = np.empty(0, np.intp)
        return UnlistedProblem(reference, scene, none, none, *rules, most_pairs=cap)


def _most_to_score(reference: Points, scene: Points, *_: object) -> float:
    """For one matrix, looking near each point is quicker than trying more pairs than a few for each point."""
    return 10_000 + 20 * (len(reference) + len(scene))


def checked_angle_tolerance(given: float, reference: Points, scene: Points, family: Family) -> float:
    if (radians := limit("angle_tolerance", given)) > 2 * math.pi:
        raise RastError(f"angle_tolerance is {given!r} radians, which is over a turn: convert with math.radians")
    for name, points in (("reference", reference), ("scene", scene)):
        if points.angles is None:
            raise RastError(f"angle_tolerance needs directions, but the {name} has none: give Points(xy, angles=...)")
    if not getattr(family, "linear", False):
        raise RastError(
            f"angle_tolerance needs a linear family, which turns a direction alike at every point, and "
            f"{type(family).__name__} does not declare linear = True: use RST or Affine, or give no angle_tolerance"
        )
    return radians


def _matrix(given: ArrayLike, must_be_affine: bool) -> Floats:
    wanted = "matrix must be 3x3 and finite, with a last row that is not all 0"
    try:
        matrix = np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise RastError(wanted) from error
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or not matrix[2].any():
        raise RastError(wanted)
    if must_be_affine and matrix[2, :2].any():
        raise RastError("angle_tolerance needs an affine matrix, whose last row is (0, 0, 1): this one has perspective")
    return matrix
