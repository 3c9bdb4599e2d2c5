"""Centring: turn about the centroid of the reference, and measure from the middle of the scene.

A turn about the centroid c moves the points far less than a turn about a distant pivot, so far fewer boxes are
needed. For a linear warp, with every point measured from the family's pivot,

    warp(r) + t  =  warp(r - c) + t'    with    t' = t + warp(c).

This only renames the transformations. Boxes range over t', which is where c lands, and the caller's limits on t become
a test that boxes must pass. The same holds for any point c, so a box of anchor_pairs.py may turn about its *anchor*.
Scene points and t' are measured from `origin`, so that large coordinates cost no precision.
"""

import math
from functools import cached_property, reduce

import numpy as np

from rast_ref.interfaces import SINGLE_ROUNDING, Region
from rast_ref.points import Booleans, Complexes, Floats, as_complex
from rast_ref.search.fast.boxes import Boxes, Ways, child_centres
from rast_ref.search.problem import Problem

DOUBLE_ROUNDING = 1e-13  # of the largest coordinate: hundreds of float64 roundings
SLICES = 16  # of the first shape parameter, usually the angle, when all the shapes are enclosed
NORMALS = np.exp(2j * np.pi * np.arange(12) / 12)  # of the sides of the polygon that outlines the reference


class Space:
    """The pairs of a problem, in the coordinates that boxes live in: a pair's error is t' + warp(source) - target."""

    def __init__(self, problem: Problem, centroid: complex | None = None, origin: complex | None = None) -> None:
        self.problem, self.family, low, high = problem, problem.family, problem.low, problem.high
        self.is_linear = bool(getattr(self.family, "linear", False))
        self.shape_centre, self.shape_half = (high[2:] + low[2:]) / 2, (high[2:] - low[2:]) / 2
        self.weights = problem.weights.take(problem.i)  # (pairs,)
        self.factors = None if problem.reference.tolerances is None else problem.factors.take(problem.i)
        self.reach = float(problem.quality.reach * (1 if self.factors is None else self.factors.max()))  # the longest

        pivot = complex(*self.family.pivot)
        self.source = as_complex(problem.reference.xy).take(problem.i) - pivot  # (pairs,)
        self.target = as_complex(problem.scene.xy).take(problem.j) - pivot  # (pairs,)
        # If t is all but fixed, t' depends on the shape, and most of a box would be out of range. So do not centre.
        self.is_centred = self.is_linear and bool((high[:2] - low[:2] >= self.reach).all())
        self.centroid = (_robust_mean(self.source) if centroid is None else centroid) if self.is_centred else 0j
        self.source -= self.centroid
        xy = np.array([self.target.real, self.target.imag])
        scene_low, scene_high = xy.min(axis=1), xy.max(axis=1)
        origin = complex(*(scene_low + scene_high).tolist()) / 2 if origin is None else origin
        self.origin = np.array([origin.real, origin.imag])
        self.target -= origin
        self.outline = _outline(self.source) if self.is_linear else np.unique(self.source)
        self.extent = float(np.abs(self.outline).max())  # no reference point is further from the centroid

        # Discs, (cells, points), that together hold every warp of each point. A wide angle needs several cells.
        ways = (SLICES, *[1] * len(self.shape_half))[: len(self.shape_half)]
        points = np.concatenate([self.outline, [pivot, self.centroid] if self.is_linear else [0, 0]])
        region = self.enclose(*self.cells(ways), points)
        position, radius = region.position, region.radius()
        self.displacements: list[float] = (np.abs(region.moves[..., :-2]).max(axis=(1, 2)) * ways).tolist()
        """How far each shape parameter can move a point from where the middle of its range puts it."""

        # Rounding grows with the largest number that occurs.
        *far, far_pivot, far_centroid = (np.abs(position) + radius).max(axis=0).tolist()
        largest = max(far) + float(np.abs(self.target).max()) + self.reach
        self.rounding = DOUBLE_ROUNDING * (largest + far_pivot + far_centroid + 2 * abs(origin) + abs(pivot))
        fits_single = self.reach > 1e-12 and largest < 1e12 and self.extent < 1e12
        fits_single &= self.factors is None or bool(1e-6 < self.factors.min() <= self.factors.max() < 1e6)
        self.single_rounding = self.rounding + SINGLE_ROUNDING * largest if fits_single else np.inf

        # The range of t' follows from t' = target - warp(source) for a pair that matches, and t' = t + warp(c).
        xy, radius = np.array([position.real, position.imag]), radius + self.rounding
        least, most = (xy - radius).min(axis=1), (xy + radius).max(axis=1)  # (2, points)
        c_low, c_high = (least[:, -1], most[:, -1]) if self.is_centred else (0, 0)
        warp_low, warp_high = least[:, :-2].min(axis=1) - self.reach, most[:, :-2].max(axis=1) + self.reach
        self.shift_low = np.maximum(scene_low - warp_high, low[:2] + c_low) - self.origin
        self.shift_high = np.minimum(scene_high - warp_low, high[:2] + c_high) - self.origin
        self._t_low, self._t_high = (low[:2] - self.origin)[:, None], (high[:2] - self.origin)[:, None]
        self._is_limited = self.is_centred and bool(np.isfinite([low[:2], high[:2]]).any())
        # Between these, t' meets the caller's limits whatever the shape.
        self._safe_low, self._safe_high = self._t_low + most[:, -1:], self._t_high + least[:, -1:]

    @cached_property
    def single(self) -> tuple[Complexes, Complexes]:
        """The source and the target in single precision."""
        return self.source.astype(np.complex64 if self.is_linear else complex), self.target.astype(np.complex64)

    @cached_property
    def directions(self) -> tuple[Complexes, Complexes]:
        """(pairs,) The directions of the source and of the target, as unit vectors."""
        problem = self.problem
        return as_complex(problem.reference.directions)[problem.i], as_complex(problem.scene.directions)[problem.j]

    @cached_property
    def spread(self) -> float:
        """The distance from the centroid within which nine in ten of the pairs' reference points lie."""
        most = len(self.source) * 9 // 10
        return float(np.partition(np.abs(self.source), most)[most])

    def root(self) -> Boxes | None:
        """Give the box of all transformations that can score, unless the ranges keep every pair out of reach."""
        low, high = self.shift_low, self.shift_high
        if (low > high).any():
            return None
        centre = np.concatenate([(high + low) / 2, self.shape_centre])
        half = np.concatenate([(high - low) / 2, self.shape_half])
        count = len(self.source)
        return Boxes(centre[:, None], half, np.array([self.problem.full_score]), np.array([count]), np.arange(count))

    def enclose(self, centre: Floats, half: Floats, z: Complexes) -> Region:
        """Enclose every point z under every cell, as (cells, points)."""
        return self.family.enclose(centre, half, np.arange(centre.shape[1])[:, None], z[None])

    def even_ways(self, most: float, finest: float) -> Ways:
        """Cut the shapes into about `most` cells whose sides move points equally far, but no less than `finest`."""
        moved, ways = self.displacements.copy(), [1] * len(self.displacements)
        while math.prod(ways) < most and max(moved) > finest:
            side = moved.index(max(moved))
            more = ways[side] + 1 + ways[side] // 8
            moved[side], ways[side] = moved[side] * ways[side] / more, more
        return tuple(ways)

    def cells(self, ways: Ways) -> tuple[Floats, Floats]:
        """Cut the whole range of shapes into cells, and give their centres, (m, cells), and half sides."""
        return self.shape_centre[:, None] + child_centres(ways) * self.shape_half[:, None], self.shape_half / ways

    def test_range(self, boxes: Boxes) -> tuple[Floats, Booleans | bool, Floats | None]:
        """Test t = t' - warp(c) against the caller's limits.

        Give the bounds, with -inf for a box that is wholly outside; mark the centres that are inside; and for the
        boxes in between, give how far each shape parameter moves c, as (m, boxes).
        """
        shift = boxes.centre[:2]
        is_safe = boxes.anchor is None and not np.count_nonzero((shift < self._safe_low) | (shift > self._safe_high))
        if is_safe or not self._is_limited:
            return boxes.bound, True, None
        c = self.centroid + (np.zeros(1) if boxes.anchor is None else boxes.anchor)
        position, moves, slack = self.family.enclose(boxes.centre[2:], boxes.half[2:], np.arange(len(boxes)), c)
        t, lengths = shift - (position.real, position.imag), np.abs(moves)
        x, y = np.maximum(self._t_low - t, t - self._t_high)  # how far each centre is outside
        spare = lengths.sum(axis=0) + slack + self.rounding
        may_be_inside, is_inside = np.maximum(x - boxes.half[0], y - boxes.half[1]) <= spare, np.maximum(x, y) <= 0
        return np.where(may_be_inside, boxes.bound, -np.inf), is_inside, lengths * (may_be_inside & ~is_inside)

    def parameters(self, boxes: Boxes, which: int) -> Floats:
        """Give the caller's parameters for the centre of one box, clipped to the ranges."""
        parameters = boxes.centre[:, which].copy()
        parameters[:2] += self.origin
        if c := self.centroid + (0 if boxes.anchor is None else boxes.anchor[which]):
            parameters[:2] -= self.family.warp_matrix(parameters[2:])[:2, :2] @ (c.real, c.imag)
        return parameters.clip(self.problem.low, self.problem.high)


def _robust_mean(z: Complexes) -> complex:
    """Give the mean of the points, without those over 20 times as far from the median as is typical."""
    z = z[:: len(z) // 2000 + 1]
    half = len(z) // 2
    distance = np.abs(z - complex(np.partition(z.real, half)[half], np.partition(z.imag, half)[half]))
    z = z[distance <= 20 * np.partition(distance, half)[half]]
    return complex(z.sum()) / len(z)


def _outline(z: Complexes) -> Complexes:
    """Give the corners of a polygon about the points. A convex function of a point is largest at one of them."""
    normals, xy = NORMALS.view(float).reshape(-1, 2), z.view(float).reshape(-1, 2)
    blocks = range(0, len(z), 50_000)
    support = reduce(np.maximum, ((normals @ xy[at : at + 50_000].T).max(axis=1) for at in blocks))
    following, turn = np.concatenate([support[1:], support[:1]]), NORMALS[1]
    corners: Complexes = NORMALS * (support + 1j * (following - support * turn.real) / turn.imag)
    return corners
