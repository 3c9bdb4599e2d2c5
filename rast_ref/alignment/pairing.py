"""Pair points one to one under a transformation: by nearness alone, or among candidates."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rast_ref.alignment.cloud import Cloud, distinct_sites
from rast_ref.alignment.fitting import local_scale, moved
from rast_ref.points import Booleans, Complexes, Floats, Integers, as_complex


class Links(NamedTuple):
    """Each trial is a site that could have had a partner. A link joins it to the nearest that no other has claimed."""

    trials: int
    pairs: Integers  # (k, 2) the caller's rows, nearest first
    distance: Floats  # (k,) in scene units
    cell: Floats  # (k,) chance puts one possible partner in this area
    length: Floats  # (k,) or, if they lie along a line, in a strip this long
    width: Floats  # (k,) and this wide

    def only(self, chosen: Booleans) -> "Links":
        distance, cell, length, width = (values[chosen] for values in self[2:])
        return Links(self.trials, self.pairs[chosen], distance, cell, length, width)


class Disc(NamedTuple):
    """A part of the reference."""

    centre: complex
    radius: float


def one_to_one(left: Integers, right: Integers, distance: Floats) -> Integers:
    """Index the links that remain when the shortest go first and each end is used once; shortest first."""
    order = np.argsort(distance, kind="stable")
    taken = np.zeros(len(order), bool)
    waiting = order
    while len(waiting):
        first_left, first_right = (np.unique(side[waiting], return_index=True)[1] for side in (left, right))
        mutual = waiting[np.intersect1d(first_left, first_right, assume_unique=True)]
        taken[mutual] = True
        waiting = waiting[~(np.isin(left[waiting], left[mutual]) | np.isin(right[waiting], right[mutual]))]
    return order[taken[order]]


@dataclass(frozen=True, eq=False)
class Pairer:
    """Any point in use may pair with any other."""

    reference_xy: Floats  # all the caller's rows
    scene_xy: Floats
    reference_rows: Integers  # those in use
    scene_rows: Integers

    @cached_property
    def reference(self) -> Cloud:
        return distinct_sites(self.reference_xy, self.reference_rows)

    @cached_property
    def scene(self) -> Cloud:
        return distinct_sites(self.scene_xy, self.scene_rows)

    @property
    def rarity(self) -> float:
        """One in how many of the scene's sites a reference site may pair with."""
        return 1.0

    @property
    def size(self) -> int:
        return len(self.reference) * len(self.scene)

    def candidates(self) -> Integers:
        """List the `size` pairs of rows that a search must consider."""
        return np.stack(np.meshgrid(self.reference.rows, self.scene.rows, indexing="ij"), axis=-1).reshape(-1, 2)

    def links(self, matrix: Floats, reach: float, part: Disc | None = None) -> Links:
        """Link the sites of one set, where they fall among the other's, to their nearest: the way with fewer trials."""
        scale = local_scale(matrix, self.reference.centre)
        ways = [True, False]
        if len(self.reference) + len(self.scene) > 1000:  # trying both ways is dear, and needless if one is far sparser
            sparser = scale * self.reference.spacing / self.scene.spacing
            ways = [True] if sparser > 2 else [False] if sparser < 1 / 2 else ways
        links = min((self._links(matrix, part, scale, forward) for forward in ways), key=lambda links: links.trials)
        return links.only(links.distance <= reach)

    def pairs(self, matrix: Floats, radius: float) -> Integers:
        """Pair all the rows in use, repeats and strays too, within a radius. The pairs are sorted."""
        near = self._near(matrix, radius)
        distance = self.distances(matrix, near)
        near, distance = near[distance <= radius], distance[distance <= radius]
        # Rounding must not decide between equal distances, or other units would give other pairs.
        pairs = near[one_to_one(near[:, 0], near[:, 1], np.round(distance / radius, 5))]
        return pairs[np.argsort(pairs[:, 0])]

    def distances(self, matrix: Floats, pairs: Integers) -> Floats:
        source, target = as_complex(self.reference_xy[pairs[:, 0]]), as_complex(self.scene_xy[pairs[:, 1]])
        return np.abs(moved(matrix, source) - target)

    def _links(self, matrix: Floats, part: Disc | None, scale: float, forward: bool) -> Links:
        sparse, dense, unit = (self.reference, self.scene, 1.0) if forward else (self.scene, self.reference, scale)
        landed = moved(matrix if forward else np.linalg.inv(matrix), sparse.z)
        usable = np.isfinite(landed)
        if part is not None:
            usable &= np.abs((sparse.z if forward else landed) - part.centre) <= part.radius
        gap, partner = dense.nearest(landed[usable])
        among = gap <= 0.8 * dense.reach[partner]
        trial, partner = np.flatnonzero(usable)[among], partner[among]
        i, j = (trial, partner) if forward else (partner, trial)
        distance = np.abs(moved(matrix, self.reference.z[i]) - self.scene.z[j])
        order = np.argsort(distance, kind="stable")
        kept = order[np.sort(np.unique(partner[order], return_index=True)[1])]
        pairs = np.column_stack([self.reference.rows[i[kept]], self.scene.rows[j[kept]]])
        cell, length, width = (values[partner[kept]] for values in (dense.cell, *dense.strip))
        return Links(len(trial), pairs, distance[kept], cell * unit**2, length * unit, width * unit)

    def _near(self, matrix: Floats, radius: float) -> Integers:
        landed = moved(matrix, as_complex(self.reference_xy[self.reference_rows]))
        rows, landed = self.reference_rows[np.isfinite(landed)], landed[np.isfinite(landed)]
        partners = self.scene_rows[self._all_of_scene.nearest(landed, 8)[1]]
        return np.column_stack([rows.repeat(partners.shape[1]), partners.ravel()])

    @cached_property
    def _all_of_scene(self) -> Cloud:
        return Cloud(self.scene_xy[self.scene_rows], self.scene_rows)


@dataclass(frozen=True, eq=False)
class CandidatePairer(Pairer):
    """Only the listed pairs may be made.

    Chance is the same list with its partners shuffled. Features that overlap in an image match or fail together, so
    all those in one square of side `grain` are one site.
    """

    listed: Integers  # (k, 2) rows in use
    grain: tuple[float, float] | None = None  # in the reference and in the scene

    @cached_property
    def reference(self) -> Cloud:
        return self._sites(self.reference_xy, 0)

    @cached_property
    def scene(self) -> Cloud:
        return self._sites(self.scene_xy, 1)

    @property
    def rarity(self) -> float:
        return max(1, len(self.reference) * len(self.scene) / self.size)

    @property
    def size(self) -> int:
        return len(self.listed)

    def candidates(self) -> Integers:
        return self.listed

    def links(self, matrix: Floats, reach: float, part: Disc | None = None) -> Links:
        source, target, i, j, rarity = self._ends
        landed = moved(matrix, source)
        distance = np.abs(landed - target)
        inside = np.ones(len(i), bool) if part is None else np.abs(source - part.centre) <= part.radius
        near = np.flatnonzero(inside & (distance <= reach))
        kept = near[one_to_one(i[near], j[near], distance[near])]
        cell, length, width = (values[j[kept]] for values in (self.scene.cell, *self.scene.strip))
        trials = int(np.count_nonzero(np.bincount(i[inside])))
        if trials > len(self.scene):  # most of a large reference may miss a small scene altogether
            is_over = np.abs(landed - self.scene.centre) <= np.abs(target - self.scene.centre).max() + reach
            trials = max(int(np.count_nonzero(np.bincount(i[inside & is_over]))), len(self.scene))
        return Links(trials, self.listed[kept], distance[kept], cell * rarity[kept], length * rarity[kept], width)

    def _near(self, matrix: Floats, radius: float) -> Integers:
        return self.listed

    def _sites(self, xy: Floats, side: int) -> Cloud:
        rows = np.unique(self.listed[:, side])
        if self.grain is None:
            return distinct_sites(xy, rows)
        squares = np.floor(xy[rows] / self.grain[side])
        squares, first = np.unique(squares, axis=0, return_index=True)
        return Cloud((squares + 0.5) * self.grain[side], rows[first])

    @cached_property
    def _ends(self) -> tuple[Complexes, Complexes, Integers, Integers, Floats]:
        """For each candidate: its two points, their sites, and one over the chance that shuffling joins those sites."""
        source, target = as_complex(self.reference_xy[self.listed[:, 0]]), as_complex(self.scene_xy[self.listed[:, 1]])
        i, j = self.reference.nearest(source)[1], self.scene.nearest(target)[1]
        once = np.unique(np.column_stack([source, target]).view(float), axis=0, return_index=True)[1]
        return source, target, i, j, len(once) / (np.bincount(i[once])[i] * np.bincount(j[once])[j])
