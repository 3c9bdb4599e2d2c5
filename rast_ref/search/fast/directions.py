"""Prune by direction: a box drops a pair whose two directions it cannot bring within the angle tolerance.

A linear family maps a direction as it maps a vector, so `enclose` bounds it. Turn the plane so that the partner's
direction lies along +x. The mapped direction w then agrees if it lies in the cone of half angle a, the tolerance:

    n . w >= 0    for each of the normals    n = (sin a, cos a), (sin a, -cos a), (1, 0).

Each condition is linear in w, so over a box it is bounded by

    n . w  <=  n . position + sum over k of |n . moves[k]| + slack.

A cone wider than a half plane is the union of the first two half planes. For undirected points, -w may agree instead.
"""

import math

import numpy as np

from rast_ref.interfaces import SINGLE_ROUNDING, Region
from rast_ref.points import Booleans, Complexes, Floats, Integers
from rast_ref.search.fast.boxes import Boxes, Ways, child_centres
from rast_ref.search.fast.space import Space
from rast_ref.search.problem import ANGLE_ROUNDING
from rast_ref.search.ragged import opens_run

WIDER = 1e-9  # radians that a bound adds to the tolerance, to cover its own rounding


class Directions:
    """The enclosure of the mapped direction of each entry of some boxes, turned so that its partner lies along +x."""

    def __init__(self, space: Space, boxes: Boxes, owner: Integers) -> None:
        self.tolerance, self.undirected = space.problem.angle_tolerance or 0.0, space.problem.undirected
        source, target = space.directions
        position, moves, self.slack = space.family.enclose(
            boxes.centre[2:], boxes.half[2:], owner, source.take(boxes.pair)
        )
        self.w = np.concatenate([position[None], moves]) * target.take(boxes.pair).conj()  # (1 + m, entries)

    def may_agree(self, ways: Ways | None = None) -> Booleans:
        """(children, entries) May some shape of each child agree, when the sides of the shape are cut so many ways?"""
        ways = (1,) * (len(self.w) - 1) if ways is None else ways
        tolerance = self.tolerance + WIDER
        along = self._along_normals(tolerance, self.w)  # (3, 1 + m, entries)
        middle = along[:, :1] + child_centres(ways).T @ along[:, 1:]
        spread = 1 / np.array([ways]) @ np.abs(along[:, 1:]) + self.slack
        return self._in_cone(tolerance, middle, spread)

    def agree_at_centre(self) -> Booleans:
        tolerance = self.tolerance + ANGLE_ROUNDING / 2
        return self._in_cone(tolerance, self._along_normals(tolerance, self.w[0]), 0.0)

    def agree_throughout(self) -> Booleans:
        along = self._along_normals(self.tolerance, self.w)
        return self._in_cone(self.tolerance, along[:, 0], -np.abs(along[:, 1:]).sum(axis=1) - self.slack)

    def turns(self, some: slice | Integers) -> tuple[Floats, Floats]:
        """Estimate the angle by which each shape parameter, (m, entries), and the slack can turn some directions."""
        w = self.w[:, some]
        length = np.maximum(np.abs(w[0]), 1e-100)
        return np.abs((w[1:] * (w[0].conj() / length)).imag) / length, self.slack[some] / length

    @staticmethod
    def _along_normals(tolerance: float, w: Complexes) -> Floats:
        forward, sideways = math.sin(tolerance) * w.real, math.cos(tolerance) * w.imag
        return np.array([forward + sideways, forward - sideways, w.real])

    def _in_cone(self, tolerance: float, middle: Floats, spread: Floats | float) -> Booleans:
        """Test n . w = middle + spread against the cone, for the three normals along the first axis."""
        if tolerance >= (math.pi / 2 if self.undirected else math.pi):
            return np.ones(middle.shape[1:], bool)
        inside = middle + spread > 0
        agrees = inside.all(axis=0) if tolerance <= math.pi / 2 else inside[0] | inside[1]
        return np.asarray(agrees | (spread - middle > 0).all(axis=0) if self.undirected else agrees)


def greatest_turn(region: Region) -> Floats:
    """Bound the angle between a region's position p and any of its vectors.

    Such a vector reaches at most `across` to the side of p, and at least `along` in its direction.
    """
    length = np.abs(region.position)
    moves, slack = region.moves * region.position.conj(), region.slack * length  # both are |p| times too long
    across, along = np.abs(moves.imag).sum(axis=0) + slack, length**2 - np.abs(moves.real).sum(axis=0) - slack
    return np.where(along > 0, np.arctan2(across, along), np.pi)


def may_agree_in_cells(space: Space, centre: Floats, half: Floats) -> Booleans:
    """(pairs, cells) May some shape of each cell make each pair's directions agree? Each point is enclosed once."""
    problem, (source, target), is_first = space.problem, space.directions, opens_run(space.problem.i)
    mapped = space.family.enclose(centre, half, np.arange(centre.shape[1]), source[is_first, None])
    widest = greatest_turn(mapped) + (problem.angle_tolerance or 0)
    least_cosine = np.cos(np.minimum(widest, np.pi)).astype(np.float32) - SINGLE_ROUNDING
    point, middle = is_first.cumsum() - 1, np.exp(1j * np.angle(mapped.position)).astype(np.complex64)
    cosine = (middle.take(point, axis=0) * target.conj().astype(np.complex64)[:, None]).real
    agrees: Booleans = (np.abs(cosine) if problem.undirected else cosine) >= least_cosine.take(point, axis=0)
    return agrees
