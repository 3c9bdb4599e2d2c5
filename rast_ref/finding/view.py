"""A scene at one resolution, with the ranges in which to look for a part."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rast_ref.families.ranges import Ends
from rast_ref.features.scale_space import resized
from rast_ref.finding.constants import CROWDED, DISTRICT, LEAST_CONTRAST, SCENE_FAINT, TILE, TOLERANCE
from rast_ref.finding.edge_map import Curve, EdgeMap, edges_of
from rast_ref.finding.refinement import Refiner
from rast_ref.points import Booleans, Complexes, Floats, Integers


@dataclass(frozen=True, eq=False)
class View:
    """A pose maps an outline into the pixels of the scene resized by `zoom`, so its scale includes the zoom."""

    grey: Floats
    zoom: float
    angles: Ends
    scales: Ends  # as the caller gave them, without the zoom
    strength: float  # of the part's edges

    @cached_property
    def image(self) -> Floats:
        return resized(self.grey, self.zoom)

    @cached_property
    def _edges_and_strengths(self) -> tuple[Curve, Floats]:
        """A crowded district loses its faintest edges, as far as they are much fainter than the part's."""
        edges, strength = edges_of(self.image, 1, SCENE_FAINT)
        district = self.district(edges.z)
        order = np.argsort(district - strength / (2 * strength.max(initial=1)))  # in each district, the strongest first
        counts, rank = np.bincount(district), np.empty(len(order), np.intp)
        rank[order] = np.arange(len(order)) - (counts.cumsum() - counts).repeat(counts)
        is_kept = (rank < CROWDED * DISTRICT**2) | (strength >= LEAST_CONTRAST * self.strength)
        return edges.select(is_kept), strength[is_kept]

    @property
    def edges(self) -> Curve:
        return self._edges_and_strengths[0]

    @property
    def strengths(self) -> Floats:
        return self._edges_and_strengths[1]

    @cached_property
    def edge_map(self) -> EdgeMap:
        return EdgeMap(self.edges)

    @property
    def typical_scale(self) -> float:
        return math.sqrt(self.scales[0] * self.scales[1])

    @property
    def zoomed_scales(self) -> Ends:
        return self.zoom * self.scales[0], self.zoom * self.scales[1]

    @property
    def is_any_angle(self) -> bool:
        return self.angles[1] - self.angles[0] >= math.tau - 1e-9

    @property
    def districts(self) -> int:
        return math.prod(math.ceil(size / DISTRICT) for size in self.image.shape)

    def district(self, z: Complexes) -> Integers:
        """Give the number of the square that holds each point, or is nearest to it."""
        rows, columns = (math.ceil(size / DISTRICT) for size in self.image.shape)
        row, column = ((part * (1 / DISTRICT)).astype(np.intp) for part in (z.imag, z.real))
        numbers: Integers = row.clip(0, rows - 1) * columns + column.clip(0, columns - 1)
        return numbers

    def poses(self, radius: float) -> float:
        """Count the poses that differ for a part of this radius: those that move its rim by twice the tolerance."""
        spans = (min(self.angles[1] - self.angles[0], math.tau), math.log(self.scales[1] / self.scales[0]))
        step = 2 * TOLERANCE
        return self.image.size / step**2 * math.prod(max(1, radius * span / step) for span in spans)

    def distinct_angles(self, symmetry: float) -> Ends:
        """Give a range that holds one of each set of angles that look the same, as near to 0 as it can be."""
        (low, high), half = self.angles, math.pi / symmetry
        if high - low < 2 * half:
            return low, high
        middle = 0.0 if self.is_any_angle else min(max(0.0, low + half), high - half)
        return middle - half, middle + half

    def tiles(self, radius: float) -> Iterator[tuple[Ends, Ends, Curve]]:
        """Cut the plane into rectangles. Give the ranges of x and y of each, and the edges within `radius` of it.

        Searching them one by one keeps the memory flat, and the time in proportion to the pixels.
        """
        height, width = (size * self.zoom for size in self.grey.shape)
        for top, bottom in _intervals(height, radius):
            row = self.edges.select(np.flatnonzero(_is_within(self.edges.z.imag, top - radius, bottom + radius)))
            for left, right in _intervals(width, radius):
                is_near = _is_within(row.z.real, left - radius, right + radius)
                yield (left, right), (top, bottom), row.select(is_near)

    def refiner(self, curve: Curve, polarity: bool, symmetry: float) -> Refiner:
        """A fit may pass the ends of a whole turn, and holds the angle of a round part still."""
        angles = (-math.inf, math.inf) if self.is_any_angle else self.angles
        angles = self.distinct_angles(symmetry) if math.isinf(symmetry) else angles
        return Refiner(curve, polarity, self.edge_map, angles, self.zoomed_scales)


def _intervals(length: float, radius: float) -> Iterator[Ends]:
    cuts = np.linspace(0, length, math.ceil(length / max(TILE, 8 * radius)) + 1)[1:-1].tolist()
    return pairwise([-math.inf, *cuts, math.inf])


def _is_within(values: Floats, low: float, high: float) -> Booleans:
    return (values >= low) & (values <= high)
