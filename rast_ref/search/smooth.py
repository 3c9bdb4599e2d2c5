"""A second-order bound for smooth qualities.

The plain bound lets each point take its own best transformation, so its error is linear in the box's size. Here each
entry's quality is bounded by a plane over the box, and the planes are added before they are maximised. Near an
optimum their slopes cancel, and the error is quadratic.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rast_ref.points import Floats
from rast_ref.search.bounds import Errors
from rast_ref.search.boxes import part_centres

TINY = 1e-300


class Planes(NamedTuple):
    """In each box, the transformation `centre + u * half` scores at most `height - slope . u`."""

    height: Floats  # (boxes,)
    slope: Floats  # (parameters, boxes)

    def bounds(self, ways: tuple[int, ...]) -> Floats:
        """(parts, boxes) Give the highest point over each part, when side k is cut into ways[k]."""
        rise = (1 / np.array(ways)) @ np.abs(self.slope)
        bounds: Floats = (self.height + rise) * (1 + 1e-12) - part_centres(ways).T @ self.slope
        return bounds


def planes_above(errors: Errors, envelope: Callable[[Floats], Floats]) -> Planes:
    """Add up a plane for each reference point.

    Over the distances r that an entry can have in the box, its quality is at most `top - steepness (r - |d|)`, where d
    is its error at the centre. With G u the first-order move, r - |d| >= (d / |d|) . G u - slack. Together they give
    the plane `height - slope . u`.
    """
    boxes, problem = errors.boxes, errors.space.problem
    distance, half = errors.distance.astype(float), boxes.half
    least = np.minimum(errors.least_distance, distance)
    top, steepness = _line_above(envelope, least, distance, distance + errors.radius + np.hypot(half[0], half[1]))
    within = least <= errors.space.reach
    height = (top + steepness * errors.slack) * within
    x, y = errors.xy[:, 0] / np.maximum(distance, TINY) * (steepness * within)
    slope = np.concatenate([[x * half[0], y * half[1]], x * errors.x[1:] + y * errors.y[1:]])  # (parameters, entries)

    # A point with several partners follows its highest plane, plus the most that any other can exceed it by.
    opens = np.roll(errors.points.is_last, 1)
    runs, run = opens.nonzero()[0], opens.cumsum() - 1
    highest = np.full(len(runs), -np.inf)
    np.maximum.at(highest, run, height)
    leader = np.empty(len(runs), np.intp)
    leading = (height == highest.take(run)).nonzero()[0]
    leader[run.take(leading)] = leading
    leading_slope = slope.take(leader, axis=1)
    np.maximum.at(highest, run, height + np.abs(slope - leading_slope.take(run, axis=1)).sum(axis=0))

    planes = problem.weighted(np.vstack([highest, leading_slope]), boxes.pair.take(runs))
    sums = np.add.reduceat(planes, run.take(boxes.start), axis=1)
    return Planes(sums[0], sums[1:])


def _line_above(
    envelope: Callable[[Floats], Floats], least: Floats, middle: Floats, greatest: Floats
) -> tuple[Floats, Floats]:
    """Give the line `top - steepness (r - middle)` that lies above envelope(r^2) for r from `least` to `greatest`.

    The envelope f is convex in r^2, so on either side of the middle it lies below a chord, f(middle^2) - k (r^2 -
    middle^2). In r that is a parabola, which exceeds a line most where their slopes are equal, or else at its end.
    """
    square = middle * middle
    inner, centre, outer = envelope(least * least), envelope(square), envelope(greatest * greatest)
    steepness = np.maximum(inner - outer, 0) / np.maximum(greatest - least, TINY)
    excess = np.zeros(len(middle))
    for end, value in ((least, inner), (greatest, outer)):
        k = np.maximum(np.abs(centre - value) / np.maximum(np.abs(end * end - square), TINY), TINY)
        gain, span = steepness - 2 * k * middle, 2 * k * (end - middle)
        step = np.minimum(np.maximum(gain, np.minimum(span, 0)), np.maximum(span, 0)) / (2 * k)
        excess = np.maximum(excess, step * (gain - k * step))
    return centre + excess, steepness
