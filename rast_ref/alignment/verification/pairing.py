"""Pair points under a warp, by nearness alone. candidates.py and curves.py have the two other ways."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.point_sets import Density, PointSet, distinct_points
from rast_ref.alignment.verification.warps import Warp
from rast_ref.points import Booleans, Complexes, Floats, Integers, Points, as_complex


class Trials(NamedTuple):
    """The t points that could have had a partner under a warp. The first k have one: the nearest that is unclaimed."""

    source: Complexes  # (t,) in the reference
    independence: Floats  # (t,) the share of an independent trial that each is worth
    pairs: Integers  # (k, 2) the caller's rows
    target: Complexes  # (k,) the partner, in the scene
    distance: Floats  # (k,) in scene units, divided by the reference point's own tolerance factor
    density: Density  # of possible partners, in the same units
    stands_for: float = 1.0  # how many points each trial represents, in a set too large to try all
    normals: Complexes | None = None  # (k,) of the curves that the partners lie on
    along: Floats | float = 0.0  # (k,) how much an error along that curve counts


class Disc(NamedTuple):
    """A part of the reference."""

    centre: complex
    radius: float

    def holds(self, z: Complexes) -> Booleans:
        inside: Booleans = np.abs(z - self.centre) <= self.radius
        return inside


EVERYWHERE = Disc(0j, np.inf)


def falling(highest: float, count: int) -> Floats:
    """Give values that halve at every second step."""
    values: Floats = highest * np.sqrt(0.5) ** np.arange(count)
    return values


def one_to_one(left: Integers, right: Integers, distance: Floats) -> Integers:
    """Index the pairs that remain when the shortest go first and each end is used once; shortest first."""
    order = np.argsort(distance, kind="stable")
    taken = np.zeros(len(order), bool)
    waiting = order
    while len(waiting):
        mutual = waiting[is_first(left[waiting]) & is_first(right[waiting])]
        taken[mutual] = True
        waiting = waiting[~(np.isin(left[waiting], left[mutual]) | np.isin(right[waiting], right[mutual]))]
    return order[taken[order]]


def is_first(values: Integers) -> Booleans:
    """Mark the first occurrence of each value along the last axis."""
    order = np.argsort(values, kind="stable")
    first = np.empty(values.shape, bool)
    np.put_along_axis(first, order, np.diff(np.take_along_axis(values, order, -1), prepend=-1) != 0, -1)
    return first


@dataclass(frozen=True, eq=False, kw_only=True)
class Pairing:
    """Any point in use may pair with any other."""

    points: tuple[Points, Points]  # all the caller's rows, of the reference and of the scene
    in_use: tuple[Booleans, Booleans]
    angle_tolerance: float | None = None
    undirected: bool = False
    in_pixels: bool = False
    known_scene: PointSet | None = None  # the scene's distinct points, if another pairing has found them
    has_exact_partners: ClassVar[bool] = True  # a point's partner is the same point, not just one on the same curve
    inlier_shares: ClassVar[tuple[float, ...]] = c.INLIER_SHARES

    @cached_property
    def reference(self) -> PointSet:
        return self._distinct(0)

    @cached_property
    def scene(self) -> PointSet:
        return self._distinct(1) if self.known_scene is None else self.known_scene

    @property
    def rarity(self) -> float:
        """One in how many of the scene's points a reference point may pair with."""
        return 1.0

    @property
    def size(self) -> int:
        return len(self.reference) * len(self.scene)

    @property
    def fewest_points(self) -> int:
        """How many distinct points the smaller set has."""
        return min(len(self.reference), len(self.scene))

    @cached_property
    def spacing(self) -> float:
        """The distance in the scene at which one possible partner is told from the next."""
        return self.scene.spacing

    @property
    def negligible(self) -> float:
        """An error in the scene that is too small to matter."""
        return c.NEGLIGIBLE_PIXELS if self.in_pixels else c.NEGLIGIBLE * self.scene.spacing

    def noise_levels(self, scale: float, tolerance: float | None) -> Floats:
        """Give the values that sigma may take under a warp of some scale, the highest first."""
        if tolerance:
            return falling(tolerance / 2, c.NOISE_LEVELS_BELOW_TOLERANCE)
        return falling(c.HIGHEST_NOISE * max(self.spacing, self.scene.widest_spacing), c.NOISE_LEVELS)

    @cached_property
    def rounding_steps(self) -> tuple[float, float]:
        """What the reference's and the scene's coordinates were rounded to."""
        sides = zip(self.points, (self.reference, self.scene), strict=True)
        first, second = (_rounding_step(each.xy[distinct.rows], distinct.spacing) for each, distinct in sides)
        return first, second

    def log_cost(self, freedom: int, share: float) -> float:
        """Give what a family's parameters take from the evidence, beyond the number of poses."""
        return 0.0

    def resolution(self, radius: float, warp: Warp) -> float:
        """Give how far apart two poses must put the points to be different answers."""
        return self.pairing_radius(radius, warp)

    def pairing_radius(self, radius: float, warp: Warp) -> float:
        """Widen a radius that suits the distinct points, so that it reaches the repeats that they stand for."""
        scale = warp.scale_at(self.reference.centre)
        return max(radius, self.scene.merged_within, scale * self.reference.merged_within)

    @cached_property
    def is_far(self) -> Booleans:
        """Mark the reference's rows that lie outside the disc of its distinct points, as strays do."""
        far: Booleans = (
            np.abs(as_complex(self.points[0].xy) - self.reference.centre)
            > self.reference.extent + self.reference.merged_within
        )
        return far

    def candidates(self) -> Integers:
        """List the `size` pairs of rows that a search must consider."""
        return np.stack(np.meshgrid(self.reference.rows, self.scene.rows, indexing="ij"), axis=-1).reshape(-1, 2)

    def ends(self, pairs: Integers) -> tuple[Complexes, Complexes]:
        return as_complex(self.points[0].xy)[pairs[:, 0]], as_complex(self.points[1].xy)[pairs[:, 1]]

    def factors(self, pairs: Integers) -> Floats:
        """Give the reference point's own factor on the tolerance, for each pair."""
        return np.ones(len(pairs)) if self.points[0].tolerances is None else self.points[0].tolerances[pairs[:, 0]]

    def distances(self, warp: Warp, pairs: Integers) -> Floats:
        """Give the distance of each pair in units of its factor, or infinity if its directions disagree."""
        source, target = self.ends(pairs)
        landed = warp(source)
        distance: Floats = np.abs(landed - target) / self.factors(pairs)
        angles = [each.angles for each in self.points]
        if self.angle_tolerance is not None and angles[0] is not None and angles[1] is not None:
            ahead = warp(source + self.reference.spacing * np.exp(1j * angles[0][pairs[:, 0]])) - landed
            turn = np.abs(np.angle(ahead * np.exp(-1j * angles[1][pairs[:, 1]])))
            distance[(np.minimum(turn, np.pi - turn) if self.undirected else turn) > self.angle_tolerance] = np.inf
        return distance

    def trials(self, warp: Warp, reach: float, part: Disc = EVERYWHERE) -> Trials:
        """Try the points of the sparser set, where they fall among the other's, against their nearest neighbours."""
        scale = warp.scale_at(self.reference.centre)
        sparser = scale * self.reference.spacing / self.scene.spacing
        ways = [forward for forward in (True, False) if (sparser if forward else 1 / sparser) > 1 / c.FAR_SPARSER]
        ways = ways if self.fewest_points > c.SMALL_SAMPLE else [True, False]  # a few points' spacing may mislead
        ways = ways[:1] if warp.deformation else ways  # whose inverse is only approximate
        tried = [self._trials(warp, reach, part, scale, forward) for forward in ways]
        return min(tried, key=lambda trials: len(trials.source) * trials.stands_for)

    def pairs(self, warp: Warp, radius: float) -> Integers:
        """Pair all the rows in use, repeats and strays too, one to one within a radius. The pairs are sorted."""
        near = self._near(warp, radius)
        distance = self.distances(warp, near)
        near, distance = near[distance <= radius], distance[distance <= radius]
        # Rounding must not decide between equal distances, or other units would give other pairs.
        pairs = near[one_to_one(near[:, 0], near[:, 1], np.round(distance / radius, 5))]
        return pairs[np.argsort(pairs[:, 0])]

    def without(self, pairs: Integers, radius: float, scale: float) -> Self:
        """Leave out the points of some pairs, and all others within a radius (in scene units) of them."""
        sides = zip(self.points, self.in_use, self.ends(pairs), (radius / scale, radius), strict=True)
        left, right = (in_use & ~is_near(as_complex(each.xy), used, within) for each, in_use, used, within in sides)
        return dataclasses.replace(self, in_use=(left, right), known_scene=None)

    def _distinct(self, side: int) -> PointSet:
        return distinct_points(as_complex(self.points[side].xy), np.flatnonzero(self.in_use[side]))

    def _trials(self, warp: Warp, reach: float, part: Disc, scale: float, forward: bool) -> Trials:
        sparse, dense, unit = (self.reference, self.scene, 1.0) if forward else (self.scene, self.reference, scale)
        tried = sparse.shuffled[: c.MOST_MAPPED]
        landed = warp(sparse.z[tried]) if forward else warp.inverse(sparse.z[tried])
        source = sparse.z[tried] if forward else landed
        hopeful = np.flatnonzero(part.holds(source) & (np.abs(landed - dense.centre) <= dense.extent))
        chosen = hopeful[: c.MOST_TRIALS]
        stands_for = len(sparse) / len(tried) * max(len(hopeful) / c.MOST_TRIALS, 1)
        gap, partner = dense.nearest(landed[chosen])
        among = gap <= c.AMONG * dense.reach(partner)
        order = np.flatnonzero(among)[np.argsort(gap[among], kind="stable")]
        chosen, partner = chosen[order], partner[order]
        i, j = (tried[chosen], partner) if forward else (partner, tried[chosen])
        pairs = np.column_stack([self.reference.rows[i], self.scene.rows[j]])
        factors = self.factors(pairs)
        distance = np.abs(warp(self.reference.z[i]) - self.scene.z[j]) / factors
        linked = is_first(partner) & (distance <= reach)
        if self.angle_tolerance is not None:
            linked &= np.isfinite(self.distances(warp, pairs))
        area, length, width = dense.density(partner[linked])
        units, rarity = unit / factors[linked], self._rarity_of_directions
        density = Density(area * units**2 * rarity, length * units * rarity, width * units)
        source = np.concatenate([self.reference.z[i[linked]], source[chosen[~linked]]])
        return Trials(
            source, np.ones(len(source)), pairs[linked], self.scene.z[j[linked]], distance[linked], density, stands_for
        )

    @cached_property
    def _rarity_of_directions(self) -> float:
        """One in how many of the scene's points have a direction within the tolerance of another's."""
        if self.angle_tolerance is None or (angles := self.points[1].angles) is None:
            return 1.0
        sample, period = angles[self.scene.rows[self.scene.shuffled[: c.SMALL_SAMPLE]]], np.pi * (2 - self.undirected)
        turns = np.abs((sample - sample[:, None] + period / 2) % period - period / 2)
        return float(1 / np.mean(turns <= self.angle_tolerance))

    def _near(self, warp: Warp, radius: float) -> Integers:
        """List pairs of rows that include the nearest few within the radius for each reference point."""
        rows = np.flatnonzero(self.in_use[0])
        landed = warp(as_complex(self.points[0].xy)[rows])
        rows, landed = rows[np.isfinite(landed)], landed[np.isfinite(landed)]
        widest = radius * self.factors(rows[:, None]).max(initial=0)
        i, j = self._whole_scene.within(landed, widest, c.NEIGHBOURS)
        return np.column_stack([rows[i], self._whole_scene.rows[j]])

    @cached_property
    def _whole_scene(self) -> PointSet:
        rows = np.flatnonzero(self.in_use[1])
        return self.scene if len(rows) == len(self.scene) else PointSet(as_complex(self.points[1].xy)[rows], rows)


def is_near(z: Complexes, places: Complexes, radius: float) -> Booleans:
    """Mark the points within a radius of any of some places."""
    near = np.zeros(len(z), bool)
    if len(places):
        near[PointSet(places, np.arange(len(places))).within(z, radius, 1)[0]] = True
    return near


def _rounding_step(xy: Floats, spacing: float) -> float:
    """Give the step of which all coordinates differ by whole multiples, or 0 if there is none."""
    gaps = np.diff(np.sort(xy, axis=0), axis=0)
    gaps = gaps[gaps > c.EXACT * spacing]
    multiples = gaps / gaps.min()
    return float(gaps.min()) if np.abs(multiples - multiples.round()).max() < c.WHOLE else 0.0
