"""Every place where a reference may lie in a dense scene, rather than the one best.

The search uses the window bound alone (fast/lattice.py), and stops at boxes about as large as the tolerance. The
boxes that are left cluster about the local maxima of the score, and non-maximum suppression keeps one of each.
That is `distinct_poses`. `candidate_poses` leaves the choice to its caller, who may have thousands of copies to fit.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from rast_ref.interfaces import Family, matrix_of
from rast_ref.options import limit, require_share, require_whole
from rast_ref.points import Complexes, Floats, Integers, Points, as_complex
from rast_ref.qualities import Bounded
from rast_ref.search.api import checked_angle_tolerance
from rast_ref.search.fast import strategy
from rast_ref.search.fast.lattice import Lattice, LatticeBoxes, Level
from rast_ref.search.fast.unlisted import UnlistedProblem
from rast_ref.search.fast.windows import finest_boxes, sifted
from rast_ref.search.incumbent import Incumbent, Limits
from rast_ref.search.problem import SUM_ROUNDING
from rast_ref.search.ragged import opens_run

MEMORY = 2**30  # bytes that the tables and the boxes may take
MOST_BOXES = 1_000_000  # of the finest size; a threshold that leaves more does not tell poses apart
MANY_CANDIDATES = 2000  # boxes: a caller examines fewer in less time than another level's tables take
SCORED = 8  # boxes of each batch whose centres are scored, for the best score so far
PLATEAU = 0.93  # boxes with this share of the best merit may differ from it only by chance


@dataclass(frozen=True, eq=False)
class Pose:
    """One local maximum of the score, to about the search's resolution."""

    family: Family
    parameters: Floats  # in the order of the family's ranges, and inside them
    score: float  # what these parameters attain
    bound: float  # none of the transformations that this pose stands for scores more

    @property
    def matrix(self) -> Floats:
        """3x3, reference to scene."""
        return matrix_of(self.family, self.parameters)


@dataclass(frozen=True, eq=False)
class Poses:
    """If the list is complete, every transformation that scores `threshold` or more is near one of the poses."""

    poses: list[Pose]  # the highest score first
    threshold: float
    is_complete: bool
    tests: int  # how many times a reference point was tested against a box: the work done


def distinct_poses(
    reference: Points,
    scene: Points,
    family: Family,
    tolerance: float,
    *,
    min_score: float,
    share_of_best: float = 0.0,
    most: int = 100,
    angle_tolerance: float | None = None,
    undirected: bool = False,
    separation: float | None = None,
    resolution: float | None = None,
    max_tests: float | None = None,
    stop: Callable[[], bool] | None = None,
) -> Poses:
    """List the distinct poses of a few reference points whose score, with `Bounded(tolerance)`, may reach a threshold.

    min_score, share_of_best: the threshold is `min_score`, or this share of the best score found if that is more.
    most: the longest list. One that is cut short is not complete.
    angle_tolerance, undirected: as for `match`. Directions make the search several times faster.
    separation: poses that put the reference's outermost points within about this distance of each other are one;
        by default 8 tolerances.
    resolution: the side of the smallest boxes; by default the tolerance.
    max_tests, stop (polled): each ends the search after the current step, with the poses found so far.

    A pose is the centre of a box, so it should be refined, and its score may be below the threshold.

    >>> from rast_ref import RST
    >>> corner = np.array([(0, 0), (10, 0), (0, 5)])
    >>> scene = Points(np.vstack([corner + (7, 7), corner + (50, 3)]))
    >>> found = distinct_poses(Points(corner), scene, RST(scale=1), 0.1, min_score=3)
    >>> sorted(pose.matrix[:2, 2].round().tolist() for pose in found.poses), found.is_complete
    ([[7.0, 7.0], [50.0, 3.0]], True)
    """
    require_share("share_of_best", share_of_best)
    require_whole("most", most, 1)
    incumbent = _start(reference, scene, family, tolerance, min_score, angle_tolerance, undirected, max_tests, stop)
    if (lattice := _lattice(incumbent, resolution)) is None:
        return Poses([], float(min_score), True, 0)
    threshold, kept = float(min_score), list[LatticeBoxes]()
    expected = share_of_best * strategy.EXPECTED_SHARE * lattice.problem.full_score
    for level, boxes in finest_boxes(lattice, incumbent, -np.inf if share_of_best else None, expected):
        if share_of_best * boxes.bound.max() > threshold:
            best = _scores(lattice.problem, level.parameters(level.best(boxes, SCORED))).max()
            threshold = max(threshold, share_of_best * float(best))
            incumbent.threshold = threshold * (1 - SUM_ROUNDING)
        kept = [each.select(each.bound > incumbent.threshold) for each in [*kept, boxes]]
        if sum(len(each.bound) for each in kept) > MOST_BOXES:
            incumbent.abandon(np.inf)
            break
    is_complete = incumbent.abandoned_bound <= incumbent.threshold
    if not kept or not len((boxes := LatticeBoxes.join(kept)).bound):
        return Poses([], threshold, is_complete, incumbent.tests)

    chosen, bounds, is_all = _suppress(level, boxes, 8 * tolerance if separation is None else separation, most)
    parameters = level.parameters(boxes.select(chosen))
    scores = _scores(level.lattice.problem, parameters)
    poses = [
        Pose(family, parameters[k], float(scores[k]), float(bounds[k])) for k in np.argsort(-scores, kind="stable")
    ]
    return Poses(poses, threshold, is_complete and is_all, incumbent.tests)


def candidate_poses(
    reference: Points,
    scene: Points,
    family: Family,
    tolerance: float,
    examine: Callable[[Floats], None],
    *,
    min_score: float,
    angle_tolerance: float | None = None,
    undirected: bool = False,
    resolution: float | None = None,
    max_tests: float | None = None,
    stop: Callable[[], bool] | None = None,
) -> bool:
    """Call `examine` with batches of poses, (poses, parameters), for a caller that fits and scores them itself.

    Neighbours are not suppressed, so there may be any number. Each pose is the best of a block of boxes, 4 along each
    side. Say whether the search ended, so that every transformation that reaches `min_score` is in such a block.
    The other arguments are those of `distinct_poses`.
    """
    incumbent = _start(reference, scene, family, tolerance, min_score, angle_tolerance, undirected, max_tests, stop)
    lattice = _lattice(incumbent, resolution)
    for level, boxes in finest_boxes(lattice, incumbent) if lattice else []:
        finer, halves = sifted(level, boxes, incumbent, splits=len(boxes.bound) > MANY_CANDIDATES)
        if len(halves.bound):
            blocks = finer.blocks(halves, strategy.BLOCK << -finer.number)
            examine(finer.parameters(finer.best_of_each(halves, blocks)))
    return incumbent.abandoned_bound <= incumbent.threshold


def _start(
    reference: Points,
    scene: Points,
    family: Family,
    tolerance: float,
    min_score: float,
    angle_tolerance: float | None,
    undirected: bool,
    max_tests: float | None,
    stop: Callable[[], bool] | None,
) -> Incumbent:
    none = np.empty(0, np.intp)
    if angle_tolerance is not None:
        angle_tolerance = checked_angle_tolerance(angle_tolerance, reference, scene, family)
    problem = UnlistedProblem(
        reference, scene, none, none, family, Bounded(tolerance), "reference", angle_tolerance, undirected, MEMORY / 400
    )
    least, most_tests = limit("min_score", min_score, zero=False), limit("max_tests", max_tests)
    return Incumbent(problem, Limits(least, 0, 0, math.inf, most_tests, math.inf, MEMORY, stop))


def _lattice(incumbent: Incumbent, resolution: float | None) -> Lattice | None:
    problem = cast(UnlistedProblem, incumbent.problem)
    side = problem.quality.reach if resolution is None else limit("resolution", resolution, zero=False)
    return Lattice(problem, side, MEMORY) if len(problem.reference) and len(problem.scene) else None


def _suppress(level: Level, boxes: LatticeBoxes, separation: float, most: int) -> tuple[Integers, Floats, bool]:
    """Go through the boxes from the best, keep one for each maximum, and drop the boxes near it.

    Give the indices of those kept, the greatest bound that each stands for, and whether they stand for all the boxes.
    """
    centres, reference, merit = level.centres(boxes), level.lattice.reference, level.merit(boxes)
    outermost = reference[(reference * np.array([[1], [1j], [-1], [-1j]])).real.argmax(axis=1)]
    places: Complexes = level.space.enclose(centres[2:], 0 * level.shape_half, outermost).position  # (boxes, 4)
    places = places + (centres[0] + 1j * centres[1])[:, None]
    by_x = places[:, 0].real.argsort()
    x, is_left = places[by_x, 0].real, np.ones(len(places), bool)

    def near(box: int, among: Integers) -> Integers:
        return among.compress(np.abs(places[among] - places[box]).max(axis=1) <= separation)

    kept, bounds = list[int](), list[float]()
    for best in np.argsort(-merit, kind="stable").tolist():
        if not is_left[best]:
            continue
        if len(kept) == most:
            break
        first = places[best, 0]
        around = by_x[
            x.searchsorted(first.real - 2 * separation) : x.searchsorted(first.real + 2 * separation, "right")
        ]
        around = around[is_left[around] & (np.abs(places[around, 0] - first) <= 2 * separation)]
        plateau = near(
            best, around[merit[around] >= PLATEAU * merit[best]]
        )  # the maximum is likely to be in its middle
        kept.append(plateau[np.abs(places[plateau] - places[plateau].mean(axis=0)).sum(axis=1).argmin()])
        dropped = near(kept[-1], around)
        is_left[dropped] = False
        bounds.append(boxes.bound[dropped].max())
    return np.array(kept), np.array(bounds), not is_left.any()


def _scores(problem: UnlistedProblem, parameters: Floats) -> Floats:
    """Score many transformations at once."""
    pivot, shapes = complex(*problem.family.pivot), parameters[:, 2:].T
    reference, zero = as_complex(problem.reference.xy) - pivot, np.zeros(len(shapes))
    places = problem.family.enclose(shapes, zero, np.arange(len(parameters))[:, None], reference[None]).position
    places = places + (as_complex(parameters[:, :2]) + pivot)[:, None]
    weights, scores = problem.reference.weights, np.zeros(len(parameters))
    for row, i, _ in problem.pairs_near(places, problem.reach, problem.arcs(shapes, zero)):
        first = opens_run(row * len(reference) + i)
        scores += np.bincount(row[first], None if weights is None else weights[i[first]], len(scores))
    return scores
