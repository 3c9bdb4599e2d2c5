"""What the page and the figures both draw: where a box can put each reference point, and the axes of the boxes."""

import math
from typing import NamedTuple

import numpy as np

from rast_ref.alignment import angles_of
from rast_ref.interfaces import matrix_of
from rast_ref.points import Floats, Integers
from rast_ref.search import Match, Problem
from rast_ref.search.bounds import Errors
from rast_ref.search.boxes import Boxes
from rast_ref.search.trace import Node

DEGREES = math.degrees(1)
MOST_SHOWN = 30  # reference points whose regions and matchlists are drawn


class Axis(NamedTuple):
    name: str
    label: str
    unit: float  # what to multiply by for display


def axes_of(node: Node) -> list[Axis]:
    """Name each side of a box as people read it, with angles in degrees."""
    angles = angles_of(node.space.family)
    axes = [Axis(name, f"{name} (degrees)", DEGREES) if name in angles else Axis(name, name, 1) for name in node.ranges]
    return axes


def is_anchored(node: Node) -> bool:
    """Do a box's tx and ty differ from the family's, because the search turns about another pivot?"""
    space = node.space
    only_shifts = not space.shape_half.any() and np.array_equal(space.family.warp_matrix(space.shape_centre), np.eye(3))
    return abs(space.anchor) > space.rounding and not only_shifts


def regions(node: Node, points: Integers) -> tuple[Floats, Floats]:
    """Give the regions that the search's bound uses for some reference points, each of which has a candidate.

    A region is the box's rectangle of translations about a centre, (k, 2), widened by a radius, (k,).
    """
    box, problem = node.box, node.space.problem
    pair = problem.i.searchsorted(points)  # any one pair of each point
    errors = Errors(node.space, Boxes(box.centre, box.half, box.bound, np.array([len(pair)]), pair))
    return problem.scene.xy[problem.j[pair]] + errors.xy[:, 0].T, errors.radius.astype(float)


def centre_of(node: Node) -> tuple[float, Integers]:
    """Give the score of a box's centre, and its pairs."""
    space = node.space
    return space.problem.evaluate(matrix_of(space.family, space.parameters(node.box.centre[:, 0])))


def shown_points(problem: Problem, found: Match) -> Integers:
    """Choose the reference points to draw: all that have a candidate, or else a mix of matched and unmatched."""
    matched = found.pairs[:, 0]
    others = np.setdiff1d(problem.i, matched)
    matched = spread(matched, max(MOST_SHOWN * 2 // 3, MOST_SHOWN - len(others)))
    return np.union1d(matched, spread(others, MOST_SHOWN - len(matched)))


def spread(values: Integers, most: int) -> Integers:
    """Keep at most so many values, evenly spaced from the first to the last."""
    return values.take(np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int), axis=0)


def place_of(node: Node, parameters: Floats | None) -> Floats | None:
    """Give the family's parameters as `Node.ranges` measures them, with tx and ty the shift of the search's pivot."""
    if parameters is None:
        return None
    place = np.array(parameters)
    if anchor := node.space.anchor:
        lever = np.array([anchor.real, anchor.imag])
        place[:2] += matrix_of(node.space.family, parameters)[:2, :2] @ lever - lever
    return place
