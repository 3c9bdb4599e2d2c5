"""The coordinates that boxes live in.

A box's translation is that of the *anchor*, a point among the reference points. A turn about the anchor moves them
far less than a turn about a distant pivot, so far fewer boxes are needed. For a linear warp,

    warp(x - pivot) + t = warp(x - pivot - anchor) + t'    with    t' = t + warp(anchor),

and the caller's limits on t become a test that boxes must pass. Scene points and t' are measured from `origin`, the
middle of the scene, so that large offsets cost no precision.
"""

import math
from functools import cached_property

import numpy as np

from rast_ref.interfaces import SINGLE_ROUNDING, Region
from rast_ref.points import Booleans, Complexes, Floats, Integers, as_complex
from rast_ref.search.boxes import Boxes, part_centres
from rast_ref.search.problem import Problem

DOUBLE_ROUNDING = 1e-13  # of the largest coordinate: hundreds of float64 roundings
STRAY = 10  # a point this many times further from the anchor than nine in ten is a stray
NORMALS = np.exp(2j * np.pi * np.arange(12) / 12)


class Space:
    """The search's view of a problem that has pairs. `near` lists the pairs to put the anchor among."""

    def __init__(self, problem: Problem, near: Integers | slice = slice(None)) -> None:
        self.problem, self.family = problem, problem.family
        self.reach = float(problem.quality.reach)
        self.is_linear = bool(getattr(self.family, "linear", False))
        self.low, self.high = np.array(list(self.family.ranges.values()), float).T
        self.shape_centre, self.shape_half = (self.high[2:] + self.low[2:]) / 2, (self.high[2:] - self.low[2:]) / 2
        pivot = complex(*self.family.pivot)
        self.source = as_complex(problem.reference.xy).take(problem.i) - pivot  # (pairs,)
        self.target = as_complex(problem.scene.xy).take(problem.j) - pivot  # (pairs,)

        # A thin range of t is a slanted sheet in t', which boxes cover badly.
        self.is_anchored = self.is_linear and bool((self.high[:2] - self.low[:2] >= self.reach).all())
        self.anchor = _middle(self.source[near]) if self.is_anchored else 0j
        self.source -= self.anchor
        scene_low, scene_high = _corners(self.target)
        self.origin = (scene_low + scene_high) / 2
        self.target -= complex(*self.origin)

        self.outline = _outline(self.source) if self.is_linear else np.unique(self.source)
        position, radius = self._warped(np.append(self.outline, [pivot, self.anchor] if self.is_linear else [0, 0]))
        far = (np.abs(position) + radius).max(axis=0)
        extent = far[:-2].max() + np.hypot(*(scene_high - self.origin)) + self.reach
        self.rounding = float(DOUBLE_ROUNDING * (extent + far[-2:].sum() + np.abs(self.origin).sum() + abs(pivot)))
        fits_single = self.reach > 1e-12 and extent < 1e12 and np.abs(self.outline).max() < 1e12
        self.single_rounding = float(self.rounding + SINGLE_ROUNDING * extent) if fits_single else np.inf

        # t' = target - warp(source) for a pair that matches, and t' = t + warp(anchor).
        warp_low, warp_high = _corners(position[:, :-2], radius[:, :-2] + (self.reach + self.rounding))
        anchor_low, anchor_high = (
            _corners(position[:, -1], radius[:, -1] + self.rounding) if self.is_anchored else (0, 0)
        )
        self.shift_low = np.maximum(scene_low - warp_high, self.low[:2] + anchor_low) - self.origin
        self.shift_high = np.minimum(scene_high - warp_low, self.high[:2] + anchor_high) - self.origin
        self._safe_low = (self.low[:2] + anchor_high - self.origin)[:, None] if self.is_anchored else -np.inf
        self._safe_high = (self.high[:2] + anchor_low - self.origin)[:, None] if self.is_anchored else np.inf

    @cached_property
    def single(self) -> tuple[Complexes, Complexes]:
        """The source and the target in single precision."""
        return self.source.astype(np.complex64 if self.is_linear else complex), self.target.astype(np.complex64)

    @cached_property
    def is_stray(self) -> Booleans | None:
        """(pairs,) Is the reference point far from nearly all the others? None if none is."""
        lever, most = np.abs(self.source), len(self.source) * 9 // 10
        is_stray: Booleans = lever > STRAY * np.partition(lever, most)[most]
        return is_stray if is_stray.any() else None

    def root(self) -> Boxes | None:
        """Give the box of all transformations that can score, unless the ranges keep every pair out of reach."""
        low, high = self.shift_low, self.shift_high
        if (low > high).any():
            return None
        centre, half = np.append((high + low) / 2, self.shape_centre), np.append((high - low) / 2, self.shape_half)
        count = len(self.source)
        return Boxes(centre[:, None], half, np.array([self.problem.full_score]), np.array([count]), np.arange(count))

    def enclose(self, centre: Floats, half: Floats, z: Complexes) -> Region:
        """Enclose every point z under every box of shapes, as (boxes, points)."""
        return self.family.enclose(centre, half, np.arange(centre.shape[1])[:, None], z[None])

    @cached_property
    def sway(self) -> list[float]:
        """How far each shape parameter, over its whole range, can move a point."""
        moves = self.enclose(self.shape_centre[:, None], self.shape_half, self.outline).moves
        sway: list[float] = np.abs(moves).max(axis=(1, 2)).tolist()
        return sway

    def even_ways(self, most: float, finest: float) -> tuple[int, ...]:
        """Cut the shapes into about `most` cells whose sides move points equally far, but no less than `finest`."""
        sway, ways = self.sway.copy(), [1] * len(self.sway)
        while math.prod(ways) < most and max(sway) > finest:
            side = sway.index(max(sway))
            more = ways[side] + 1 + ways[side] // 8
            sway[side], ways[side] = sway[side] * ways[side] / more, more
        return tuple(ways)

    def may_stray(self, boxes: Boxes) -> bool:
        """May some centre lie outside the caller's limits on the translation?"""
        shift = boxes.centre[:2]
        return bool(np.count_nonzero((shift < self._safe_low) | (shift > self._safe_high)))

    def limits(self, boxes: Boxes) -> tuple[Booleans, Booleans, Floats]:
        """Test the caller's limits on the translation.

        Which boxes may meet them? Which centres do? How far does each shape parameter move the anchor, (m, boxes)?
        """
        box = np.arange(len(boxes))
        position, moves, slack = self.family.enclose(boxes.centre[2:], boxes.half[2:], box, np.array([self.anchor]))
        t = boxes.centre[:2] + self.origin[:, None] - (position.real, position.imag)
        excess = np.maximum(self.low[:2, None] - t, t - self.high[:2, None])
        lengths = np.abs(moves)
        spare = boxes.half[:2, None] + (lengths.sum(axis=0) + slack + self.rounding)
        return (excess <= spare).all(axis=0), (excess <= 0).all(axis=0), lengths

    def parameters(self, centre: Floats) -> Floats:
        """Give the caller's parameters for a point of this space, clipped to the ranges."""
        parameters = centre.copy()
        parameters[:2] += self.origin
        if self.anchor:
            parameters[:2] -= self.family.warp_matrix(centre[2:])[:2, :2] @ (self.anchor.real, self.anchor.imag)
        return parameters.clip(self.low, self.high)

    def _warped(self, z: Complexes) -> tuple[Complexes, Floats]:
        """Give discs, (cells, points), that hold every warp of each point. A wide angle needs several."""
        ways = (16, *[1] * len(self.shape_half))[: len(self.shape_half)]
        centre = self.shape_centre[:, None] + part_centres(ways) * self.shape_half[:, None]
        region = self.enclose(centre, self.shape_half / ways, z)
        return region.position, region.radius()


def _middle(z: Complexes) -> complex:
    """Give the mean of the points, without any far strays."""
    z = z[:: len(z) // 2000 + 1]
    half = len(z) // 2
    distance = np.abs(z - complex(np.partition(z.real, half)[half], np.partition(z.imag, half)[half]))
    return complex(z[distance <= 20 * np.partition(distance, half)[half]].mean())


def _corners(z: Complexes, radius: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """Give the least and the greatest (x, y) of some discs."""
    low = np.array([(z.real - radius).min(), (z.imag - radius).min()])
    return low, np.array([(z.real + radius).max(), (z.imag + radius).max()])


def _outline(z: Complexes) -> Complexes:
    """Give the corners of a polygon about the points. A convex function of a point is largest at one of them."""
    normals, xy = NORMALS.view(float).reshape(-1, 2), z.view(float).reshape(-1, 2)
    blocks = range(0, len(z), 50_000)
    support = np.max([(normals @ xy[at : at + 50_000].T).max(axis=1) for at in blocks], axis=0)
    following, turn = np.append(support[1:], support[0]), NORMALS[1]
    corners: Complexes = NORMALS * (support + 1j * (following - support * turn.real) / turn.imag)
    return corners
