"""A second-order bound for smooth qualities, by linear relaxation.

The textbook's bound lets each point pick its own transformation, so it overestimates in proportion to the box's size.
Here each entry's quality is bounded by a plane over the box, and the planes are added before they are maximised. Near
an optimum their slopes cancel, and the overestimate falls with the square of the size.

Let e be an entry's residual at the box's centre, d its distance at `centre + u * half`, and G u the sum of the moves
and the change in translation. The quality's `envelope` gives a falling line that lies above it, and a length is at
least its component along e, so

    quality(d)  <=  top - steepness * (d - |e|)    and    d - |e|  >=  (e / |e|) . G u - slack.

Together they give the plane, quality <= height - slope . u.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rast_ref.points import Floats
from rast_ref.search.fast.boxes import Ways, child_centres
from rast_ref.search.fast.residuals import Residuals

TINY = 1e-300


class Planes(NamedTuple):
    """In each box, the transformation `centre + u * half` scores at most `height - slope . u`."""

    height: Floats  # (boxes,)
    slope: Floats  # (parameters, boxes)

    def bounds(self, ways: Ways) -> Floats:
        """(children, boxes) Give the highest point over each child, when side k is cut into ways[k]."""
        rise = (1 / np.array(ways)) @ np.abs(self.slope)
        bounds: Floats = (self.height + rise) * (1 + 1e-12) - child_centres(ways).T @ self.slope
        return bounds


def planes_above(residuals: Residuals, envelope: Callable[[Floats], Floats]) -> Planes:
    """Add up a plane for each reference point."""
    boxes = residuals.boxes
    distance, half = residuals.distance.astype(float), boxes.half
    least = np.minimum(residuals.least_distance, distance)
    greatest, factor = distance + residuals.radius + np.hypot(half[0], half[1]), np.asarray(residuals.factor, float)
    top, steepness = _line_above(lambda square: envelope(square / factor**2), least, distance, greatest)
    within = residuals.may_match
    height = (top + steepness * residuals.slack) * within
    x, y = residuals.xy[:, 0] / np.maximum(distance, TINY) * (steepness * within)
    slope = np.concatenate([[x * half[0], y * half[1]], x * residuals.x[1:] + y * residuals.y[1:]])

    # A point with several partners follows its highest plane, plus the most that any other can exceed it by.
    opens = np.roll(residuals.points.is_last, 1)
    runs, run = opens.nonzero()[0], opens.cumsum() - 1
    highest = np.full(len(runs), -np.inf)
    np.maximum.at(highest, run, height)
    leader = np.empty(len(runs), np.intp)
    leading = (height == highest.take(run)).nonzero()[0]
    leader[run.take(leading)] = leading
    leading_slope = slope.take(leader, axis=1)
    np.maximum.at(highest, run, height + np.abs(slope - leading_slope.take(run, axis=1)).sum(axis=0))

    planes = np.vstack([highest, leading_slope]) * residuals.space.weights.take(boxes.pair.take(runs))
    sums = np.add.reduceat(planes, run.take(boxes.start), axis=1)
    return Planes(sums[0], sums[1:])


def _line_above(
    envelope: Callable[[Floats], Floats], least: Floats, middle: Floats, greatest: Floats
) -> tuple[Floats, Floats]:
    """Give the line `top - steepness (d - middle)` that lies above envelope(d^2) for d from `least` to `greatest`.

    The envelope f is convex in d^2, so on either side of the middle it lies below a chord, f(middle^2) - k (d^2 -
    middle^2). In d that is a parabola, which exceeds a line most where their slopes are equal, or else at its end.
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
