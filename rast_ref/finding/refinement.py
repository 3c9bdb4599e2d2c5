"""Fit many poses of an outline to a scene's edges at once, by iterating closest points, point to line."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rast_ref.finding.constants import ANGLE_TOLERANCE, ROBUST_SCALE, TOLERANCE
from rast_ref.finding.edge_map import Curve, EdgeMap
from rast_ref.fitting import step_similarities
from rast_ref.points import Complexes, Floats, Integers

POINTS_AT_ONCE = 20_000  # of all poses together; their arrays stay in the cache


class Similarities(NamedTuple):
    """Poses that put the point z at shift + scale e^(i angle) z. Each field is (poses,)."""

    shift: Complexes
    angle: Floats
    scale: Floats

    def select(self, which: NDArray[np.integer] | NDArray[np.bool_] | slice) -> "Similarities":
        return Similarities(self.shift[which], self.angle[which], self.scale[which])

    def place(self, curve: Curve) -> Curve:
        """Give (poses, points) arrays."""
        turn = np.exp(1j * self.angle)[:, None]
        return Curve(self.shift[:, None] + self.scale[:, None] * turn * curve.z, turn * curve.tangent)


@dataclass(frozen=True)
class Refiner:
    """Compares one outline with one scene."""

    outline: Curve
    polarity: bool
    edges: EdgeMap
    angles: tuple[float, float] = (-np.inf, np.inf)
    scales: tuple[float, float] = (1.0, 1.0)

    def refine(self, poses: Similarities, reaches: Iterable[float]) -> Similarities:
        """For each reach, pair every point with the nearest edge within it, and take one least-squares step."""
        poses, reaches = poses.select(np.arange(len(poses.shift))), list(reaches)
        for some in self.batches(poses):
            for reach in reaches:
                poses.shift[some], poses.angle[some], poses.scale[some] = self._step(poses.select(some), reach)
        return poses

    def partners(self, poses: Similarities, reach: float = TOLERANCE, turn: float = ANGLE_TOLERANCE) -> Integers:
        """(poses, points) The number of the edge point at which each point is seen, or 0."""
        partners = np.empty((len(poses.shift), len(self.outline.z)), np.int32)
        for some in self.batches(poses):
            partners[some] = self.edges.partners(*poses.select(some).place(self.outline), reach, self.polarity, turn)
        return partners

    def residuals(self, poses: Similarities, partners: Integers) -> Floats:
        """(poses,) The root mean square distance of the points that are seen from their edges."""
        distance = self._distances(poses.place(self.outline).z, partners)
        residuals: Floats = np.sqrt((distance**2).sum(axis=1) / np.count_nonzero(partners, axis=1).clip(1))
        return residuals

    def _step(self, poses: Similarities, reach: float) -> Similarities:
        places, tangents = poses.place(self.outline)
        partners = self.edges.partners(places, tangents, reach, self.polarity)
        distance = self._distances(places, partners)
        weights = 1 / (1 + (distance / (ROBUST_SCALE * reach)) ** 2)  # Cauchy's, so that a stray edge pulls little
        room = np.array([np.subtract.outer(self.angles, poses.angle), np.divide.outer(self.scales, poses.scale) - 1])
        normals = 1j * self.edges.tangent.take(partners)
        shift, turn, growth = step_similarities(places - poses.shift[:, None], normals, distance, weights, room)
        return Similarities(poses.shift + shift, poses.angle + turn, (poses.scale * (1 + growth)).clip(*self.scales))

    def _distances(self, places: Complexes, partners: Integers) -> Floats:
        """Give the signed distance from each place to the line of its partner, or 0 if it has none."""
        distance: Floats = ((self.edges.z.take(partners) - places) * self.edges.tangent.take(partners).conj()).imag
        return distance

    def batches(self, poses: Similarities) -> list[slice]:
        size = POINTS_AT_ONCE // len(self.outline.z) + 1
        return [slice(start, start + size) for start in range(0, len(poses.shift), size)]
