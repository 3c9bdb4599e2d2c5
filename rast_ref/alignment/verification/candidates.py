"""Pair points among listed candidates: given correspondences, equal labels or alike descriptors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.point_sets import Density, PointSet, distinct_points, grid_squares
from rast_ref.alignment.verification.pairing import EVERYWHERE, Disc, Pairing, Trials, is_first, one_to_one
from rast_ref.alignment.verification.warps import Warp
from rast_ref.points import Floats, Integers, as_complex


@dataclass(frozen=True, eq=False, kw_only=True)
class CandidatePairing(Pairing):
    """Only the listed pairs may be made.

    Chance is the same list with its partners shuffled. Features that overlap in an image match or fail together, so
    all those in one square of side `grain` are one trial.
    """

    listed: Integers  # (k, 2) rows
    grain: tuple[float, float] | None = None  # in the reference and in the scene

    @property
    def rarity(self) -> float:
        return max(1, len(self.reference) * len(self.scene) / max(self.size, 1))

    @property
    def size(self) -> int:
        return len(self._usable)

    @cached_property
    def spacing(self) -> float:
        """Where few points may pair with each, they are told apart at a greater distance than that of neighbours."""
        widest = c.WIDEST_SPACING * self.scene.radius
        return max(self.scene.spacing, min(self.scene.spacing * float(np.sqrt(self.rarity)), widest))

    def candidates(self) -> Integers:
        return self._usable

    def trials(self, warp: Warp, reach: float, part: Disc = EVERYWHERE) -> Trials:
        i, j, rarity = self._distinct_ends
        source, target = self.ends(self._usable)
        inside = np.flatnonzero(part.holds(source))
        distance = self.distances(warp, self._usable[inside])
        near, distance = inside[distance <= reach], distance[distance <= reach]
        order = one_to_one(i[near], j[near], distance)
        linked, distance = near[order], distance[order]
        # Most of a large reference may miss a small scene altogether.
        missed = part.holds(self.reference.z)
        missed[i[linked]] = False
        places = self.reference.z[missed]
        is_over = np.abs(warp(places) - self.scene.centre) <= self.scene.extent
        places = places[is_over] if len(self.reference) > len(self.scene) or self.grain else places
        area, length, width = self.scene.density(j[linked])
        unit, rarity = 1 / self.factors(self._usable[linked]), rarity[linked] * self._rarity_of_directions
        density = Density(area * rarity * unit**2, length * rarity * unit, width * unit)
        tried = np.concatenate([source[linked], places])
        return Trials(tried, np.ones(len(tried)), self._usable[linked], target[linked], distance, density)

    @cached_property
    def _usable(self) -> Integers:
        usable: Integers = self.listed[self.in_use[0][self.listed[:, 0]] & self.in_use[1][self.listed[:, 1]]]
        return usable

    def _near(self, warp: Warp, radius: float) -> Integers:
        return self._usable

    def _distinct(self, side: int) -> PointSet:
        z, rows = as_complex(self.points[side].xy), np.flatnonzero(np.bincount(self._usable[:, side]))
        if self.grain is None:
            return distinct_points(z, rows)
        rows = rows[np.unique(grid_squares(z[rows], self.grain[side]), return_index=True)[1]]
        corners = np.floor(self.points[side].xy[rows] / self.grain[side])
        return PointSet(as_complex((corners + 0.5) * self.grain[side]), rows)

    @cached_property
    def _distinct_ends(self) -> tuple[Integers, Integers, Floats]:
        """For each candidate: its two distinct points, and one over the chance that shuffling joins them."""
        source, target = self.ends(self._usable)
        i, j = self.reference.nearest(source)[1], self.scene.nearest(target)[1]
        left, right = (np.unique(z, return_inverse=True)[1] for z in (source, target))
        once = is_first(left * len(right) + right)
        return i, j, once.sum() / (np.bincount(i[once])[i] * np.bincount(j[once])[j])
