"""RAST as in section 4 of the paper: a best-first branch-and-bound search for the theta with the highest score Q.

A pair (i, j) is a reference point r[i] and a scene point s[j] that may match, as complex numbers x + iy. The distance
d between them after the transformation gives a quality, which is 0 beyond its *reach*, the paper's d0. A point's q is
the quality of its best pair. A theta is (tx, ty) and then a *shape*, such as (angle, scale). The paper has no weights,
tolerance factors or directions: on a first reading take weights and factors as 1, and skip `may_line_up`.

A *box* T, the paper's hyper-rectangle, is a range for each parameter. Everything rests on one inequality,

    max over theta in T of Q(theta)  <=  sum over i of weight[i] * max over theta in T of q(theta, i).

On the left, one transformation must serve all the points. On the right, each point picks its own, which is easy to
bound: it depends only on how near T can bring that point to a partner.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rast_ref.interfaces import Region, matrix_of
from rast_ref.points import Booleans, Complexes, Floats, Integers, as_complex
from rast_ref.search.incumbent import Incumbent
from rast_ref.search.problem import Problem

ROUNDING = 1e-13  # regions grow by this share of the coordinates, which covers hundreds of float64 roundings
PATIENCE = 100  # with each so many tiny boxes that tie, the size that counts as tiny doubles


@dataclass(frozen=True, eq=False, slots=True)
class Box:
    low: Floats  # (parameters,)
    high: Floats
    matchlist: Integers  # (k, 2) the pairs (i, j) that some theta in the box may match
    bound: float  # no theta in the box scores more
    centre_score: float
    widths: Floats  # (parameters,) how far crossing each side moves a point, in the scene's units
    number: int  # in the order in which the boxes were made

    def __lt__(self, other: "Box") -> bool:
        """The queue serves the highest bound first, then the smallest box, then the oldest."""
        return (-self.bound, max(self.widths), self.number) < (-other.bound, max(other.widths), other.number)


def textbook(problem: Problem, incumbent: Incumbent, report: Callable[[str, Box], None]) -> None:
    """Leave the best transformation so far in `incumbent`, with its `score`. `report` only tells the trace."""
    # 1. Start with a box that holds every transformation of interest, and every candidate pair.
    root = bounded(problem, incumbent, *initial_ranges(problem), np.column_stack([problem.i, problem.j]), np.inf)
    report("Started", root)
    # 2. Keep the boxes in a priority queue, by their upper bounds.
    queue, entries = [root], len(root.matchlist)
    while queue:
        # 3. Take the box with the highest bound. If that is of no interest, no box is. The threshold is
        #    `incumbent.score`, or just below `min_score` until that is reached.
        box = heapq.heappop(queue)
        entries -= len(box.matchlist)
        report("Taken", box)
        if box.bound <= incumbent.threshold:
            return report("Finished", box)
        if incumbent.must_stop(waiting_bytes=16 * entries + 1000 * len(queue)):  # or any other rule to stop early
            incumbent.abandon(box.bound)  # nothing unsearched scores more, so the result reports this as its bound
            return report("Stopped", box)
        # 4. The paper accepts a tiny box as the solution. It may not attain its bound, so we set it aside and go on.
        if max(box.widths) <= incumbent.tiny_size(box.bound, PATIENCE):
            incumbent.set_aside((box.low + box.high) / 2, (box.high - box.low) / 2, box.bound)
            report("SetAside", box)
            continue
        # 5. Split it across its widest side. What was true of the box is true of its halves: they inherit its
        #    bound, and need test only the pairs on its matchlist.
        report("Split", box)
        for low, high in halves(box):
            child = bounded(problem, incumbent, low, high, box.matchlist, box.bound)
            if child.bound > incumbent.threshold:
                heapq.heappush(queue, child)
                entries += len(child.matchlist)
            report("Queued" if child.bound > incumbent.threshold else "Dropped", child)


def bounded(problem: Problem, incumbent: Incumbent, low: Floats, high: Floats, pairs: Integers, at_most: float) -> Box:
    """Make the box from `low` to `high`, given the matchlist (`pairs`) and the bound (`at_most`) of its parent."""
    (i, j), centre, half = pairs.T, (low + high) / 2, (high - low) / 2
    least_d, widths = least_distances(problem, centre, half, i, j)
    may_match = least_d <= problem.quality.reach
    if problem.angle_tolerance is not None:
        may_agree, turns = may_line_up(problem, centre, half, i, j)
        may_match, widths = may_match & may_agree, np.maximum(widths, turns)
    i, j, least_d = i[may_match], j[may_match], least_d[may_match]
    # The quality never rises with d, so scoring each pair at its least d gives the right side of the inequality.
    bound = min(problem.total(i, j, least_d), at_most)
    # Unlike the paper, we also score the centre: the higher the best score so far, the more boxes are dropped.
    centre_score = problem.total(*problem.matching(matrix_of(problem.family, centre), i, j))
    incumbent.offer(centre, centre_score)
    incumbent.count(boxes=1, tests=len(pairs))
    widths = np.append(2 * half[:2], widths[:, may_match].max(axis=1, initial=0))
    widths[(centre <= low) | (centre >= high)] = 0  # floating point cannot halve such a side
    return Box(low, high, pairs[may_match], bound, centre_score, widths, incumbent.boxes)


def least_distances(problem: Problem, centre: Floats, half: Floats, i: Integers, j: Integers) -> tuple[Floats, Floats]:
    """Bound each pair's d from below, over a whole box. Give the `shape_widths` too.

    The box's shapes keep r within a disc, and its translations sweep that disc over a rectangle. So no theta brings r
    nearer to s than the distance from s to the rectangle, less the radius of the disc.
    """
    r, s = from_pivot(problem, i, j)
    disc = region(problem, centre, half, r)
    error = disc.position + complex(*centre[:2]) - s  # from s to where the box's centre puts r
    to_rectangle = np.hypot(np.maximum(abs(error.real) - half[0], 0), np.maximum(abs(error.imag) - half[1], 0))
    rounding = ROUNDING * (abs(r) + abs(s) + abs(disc.position) + np.hypot(*problem.family.pivot) + half[:2].sum())
    least = np.maximum(to_rectangle - disc.radius() - rounding, 0)
    return least / problem.factors[i], shape_widths(problem, half, disc)


def may_line_up(problem: Problem, centre: Floats, half: Floats, i: Integers, j: Integers) -> tuple[Booleans, Floats]:
    """Say whether each pair's directions may agree somewhere in a box. Give the `shape_widths` of the turns too.

    A direction is mapped as a vector, so it too stays within a disc. Seen from 0, a disc spans the angles within
    arcsin(radius / distance) of its middle, or all angles if it holds 0.
    """
    disc = region(problem, centre, half, as_complex(problem.reference.directions)[i])
    distance = np.maximum(abs(disc.position), 1e-100)
    sine = disc.radius() / distance + ROUNDING
    spread = np.where(sine < 1, np.arcsin(np.minimum(sine, 1)), np.pi)
    turns = shape_widths(problem, half, disc) / distance
    return problem.directions_agree(np.angle(disc.position), j, spread), turns * problem.arrow  # as distances


def region(problem: Problem, centre: Floats, half: Floats, z: Complexes) -> Region:
    """Ask the family where a box's shapes can put the vectors z. `RST.enclose` derives the answer for RST."""
    return problem.family.enclose(centre[2:, None], half[2:], np.zeros(len(z), int), z)


def shape_widths(problem: Problem, half: Floats, moved: Region) -> Floats:
    """(shape parameters, points) How far crossing each side of the box moves each point, so sides can be compared."""
    # `moves` is each side's effect to first order. `slack` is the rest, and is charged to the sides halved least.
    uncut = half[2:] / np.maximum(problem.high - problem.low, 1e-300)[2:]
    widths: Floats = 2 * np.maximum(abs(moved.moves), np.outer(uncut / uncut.max(initial=1e-300), moved.slack))
    return widths


def halves(box: Box) -> list[tuple[Floats, Floats]]:
    is_cut, middle = np.arange(len(box.low)) == box.widths.argmax(), (box.low + box.high) / 2
    return [(box.low, np.where(is_cut, middle, box.high)), (np.where(is_cut, middle, box.low), box.high)]


def initial_ranges(problem: Problem) -> tuple[Floats, Floats]:
    """Give the family's ranges. An unlimited translation ends where it can no longer bring any pair together."""
    low, high = problem.low.copy(), problem.high.copy()
    r, s = from_pivot(problem, problem.i, problem.j)
    disc = region(problem, np.append([0, 0], (low[2:] + high[2:]) / 2), (high - low) / 2, r)
    shift, radius = s - disc.position, disc.radius() + problem.quality.reach * problem.factors[problem.i]
    for k, t in enumerate([shift.real, shift.imag]):
        low[k] = low[k] if np.isfinite(low[k]) else min((t - radius).min(), high[k])
        high[k] = high[k] if np.isfinite(high[k]) else max((t + radius).max(), low[k])
    return low, high


def from_pivot(problem: Problem, i: Integers, j: Integers) -> tuple[Complexes, Complexes]:
    """Measure r[i] and s[j] from the family's pivot. A transformation then takes r to warp(r) + tx + i ty."""
    pivot = complex(*problem.family.pivot)
    return as_complex(problem.reference.xy)[i] - pivot, as_complex(problem.scene.xy)[j] - pivot
