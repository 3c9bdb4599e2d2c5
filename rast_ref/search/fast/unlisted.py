"""A problem with too many candidate pairs to list. It finds those that matter by looking near each mapped point."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rast_ref.points import Complexes, Floats, Integers, as_complex, transform
from rast_ref.search.fast.directions import greatest_turn
from rast_ref.search.fast.neighbours import Neighbours
from rast_ref.search.problem import Problem

ANGLE_PADDING = 1e-9  # radians: covers the rounding of directions


@dataclass(eq=False)
class UnlistedProblem(Problem):
    """Its `i` and `j` are empty. Every pair that shares a label is a candidate."""

    most_pairs: float = np.inf  # that may be held at once

    @cached_property
    def full_score(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def reach(self) -> Floats:
        """(points,) The distance beyond which each reference point scores nothing."""
        return self.quality.reach * self.factors

    @cached_property
    def period(self) -> float:
        """Directions that differ by this angle are the same."""
        return np.pi if self.undirected else 2 * np.pi

    @cached_property
    def scene_angles(self) -> Floats | None:
        """(scene points,) None if directions are ignored."""
        return None if self.angle_tolerance is None or self.scene.angles is None else _principal(self.scene.angles)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(as_complex(self.scene.xy), 3 * self.quality.reach)

    def candidates(self, matrix: Floats) -> tuple[Integers, Integers]:
        places = as_complex(transform(matrix, self.reference.xy))
        (_, i, j), *_ = self.pairs_near(places[None], self.reach * (1 + 1e-9))
        return i, j

    def with_pairs(self, i: Integers, j: Integers) -> Problem:
        """Give an ordinary problem that has only these candidates."""
        rules = (self.family, self.quality, self.count, self.angle_tolerance, self.undirected)
        return Problem(self.reference, self.scene, i, j, *rules)

    def arcs(self, centres: Floats, half: Floats) -> tuple[Floats, Floats] | None:
        """Give the directions that partners may have under boxes of shapes: middle +- turn, each (points, boxes)."""
        if self.angle_tolerance is None or self.reference.angles is None:
            return None
        directions = np.exp(1j * self.reference.angles)[:, None]
        region = self.family.enclose(centres, half, np.arange(centres.shape[1]), directions)
        return np.angle(region.position), np.fmin(greatest_turn(region) + (self.angle_tolerance + ANGLE_PADDING), np.pi)

    def pairs_near(
        self, places: Complexes, radius: Floats, arcs: tuple[Floats, Floats] | None = None, batch: float = np.inf
    ) -> Iterator[tuple[Integers, Integers, Integers]]:
        """Give each (row, i, j) where scene point j is within `radius` of places[row, i] and may be i's partner.

        They come in order of row and i, in whole rows, about `batch` at a time.
        """
        for k, j in self._neighbours.within(places, radius, min(batch, self.most_pairs), self.most_pairs):
            row, i = np.divmod(k, places.shape[1])
            keep = np.ones(len(k), bool)
            if self.reference.labels is not None and self.scene.labels is not None:
                ours, theirs = (each.reshape(len(each), -1) for each in (self.reference.labels, self.scene.labels))
                keep = (ours[i, :, None] == theirs[j, None, :]).any(axis=(1, 2))
            if arcs is not None and self.scene_angles is not None:
                periods = (arcs[0][i, row] - self.scene_angles[j]) / self.period
                keep &= np.abs(periods - np.rint(periods)) * self.period <= arcs[1][i, row]
            yield row[keep], i[keep], j[keep]


def _principal(angles: Floats) -> Floats:
    """Remove many whole turns from angles, whose rounding would otherwise exceed the padding."""
    return np.angle(np.exp(1j * angles)) if np.abs(angles).max() > 100 else angles
