"""How a set of points is spread: its distinct points, their spacing, and the density about each."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from rast_ref.alignment import constants as c
from rast_ref.points import Booleans, Complexes, Floats, Integers, as_complex


class Density(NamedTuple):
    """How much room chance gives to each of k points: one point in this area or, along a line, in this strip."""

    area: Floats
    length: Floats
    width: Floats


@dataclass(frozen=True, eq=False)
class PointSet:
    """Two or more distinct points. Statistics of the whole set come from a sample, so that a large one costs little."""

    z: Complexes  # (n,)
    rows: Integers  # (n,) the caller's row for each
    merged_within: float = 0.0  # the radius of the groups of repeated detections that each point stands for
    _thinned: dict[float, "PointSet"] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.z)

    @cached_property
    def centre(self) -> complex:
        return complex(self.z.mean())

    @cached_property
    def radius(self) -> float:
        """The root mean square distance from the centre."""
        return float(np.std(self.z))

    @cached_property
    def extent(self) -> float:
        """The radius of a disc about the centre that holds every point, with its neighbourhood."""
        return float(np.abs(self.z - self.centre).max()) + self.widest_spacing

    @cached_property
    def shuffled(self) -> Integers:
        """A fixed random order of the points. Any first part of it is a fair sample."""
        return np.random.default_rng(0).permutation(len(self))

    @cached_property
    def spacing(self) -> float:
        """The median distance between nearest neighbours."""
        return float(np.median(self._sample_neighbours[0][:, 1]))

    @cached_property
    def widest_spacing(self) -> float:
        """The spacing where the points are sparsest. If they are spread uniformly, it is much the same as `spacing`."""
        sparsest = np.quantile(self._sample_neighbours[0][:, 1], 0.95, method="lower")
        return max(self.spacing, float(sparsest / np.sqrt(np.log2(20))))  # that ratio for uniform points

    @cached_property
    def area(self) -> float:
        """The area that the points cover."""
        return len(self) * float(self.density(self.shuffled[: c.SAMPLE]).area.mean())

    def nearest(self, z: Complexes, k: int | None = None) -> tuple[Floats, Integers]:
        """Give the distance to, and index of, the point nearest each of `z`; or up to k of them along a last axis."""
        ranks = 1 if k is None else np.arange(1, min(k, len(self)) + 1)
        distance, index = self._tree.query(as_xy(z), ranks)
        return distance, index

    def within(self, z: Complexes, radius: float, k: int) -> tuple[Integers, Integers]:
        """Give the pairs (index into z, index into the set) of each of `z` with up to k points within a radius."""
        bound = np.nextafter(radius, np.inf)
        index = self._tree.query(as_xy(z), np.arange(1, k + 1), distance_upper_bound=bound)[1]
        return np.nonzero(index < len(self))[0], index[index < len(self)]

    def reach(self, index: Integers) -> Floats:
        """Give the radius of the neighbourhood of some points."""
        reach: Floats = self._local(index)[0]
        return reach

    def density(self, index: Integers) -> Density:
        """Give the local density at some points."""
        return Density(*self._local(index)[1:])

    def sparse_part(self) -> "PointSet":
        """Give the sparse points around dense clusters that hold most of the set; or else the whole set."""
        reach = self.reach(np.arange(len(self)))
        sparse = reach > c.SPARSE * np.median(reach)
        return PointSet(self.z[sparse], self.rows[sparse]) if sparse.sum() > c.NEIGHBOURS else self

    def stretched(self, ratio: float, angle: float) -> "PointSet":
        """Lengthen one direction by `ratio` against the other, keeping the centre and all areas."""
        z = self.z - self.centre
        z = ((ratio + 1) * z + (ratio - 1) * np.exp(2j * angle) * z.conj()) / (2 * np.sqrt(ratio))
        return PointSet(self.centre + z, self.rows)

    def thinned(self, side: float) -> "PointSet":
        """Replace the points in each square of a grid by their mean."""
        if side not in self._thinned:
            self._thinned[side] = _group_means(self.z, self.rows, grid_squares(self.z - self.centre, side))
        return self._thinned[side]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(as_xy(self.z), balanced_tree=False, compact_nodes=False)

    @cached_property
    def _sample_neighbours(self) -> tuple[Floats, Integers]:
        return self.nearest(self.z[self.shuffled[: c.SAMPLE]], c.NEIGHBOURS + 1)

    @cached_property
    def _measured(self) -> Floats:
        return np.full((4, len(self)), np.nan)

    def _local(self, index: Integers) -> Floats:
        """(4, k) the reach and the Density of some points, each measured when it is first asked for.

        A disc that holds k neighbours gives each the area pi d_k^2 / k. A much closer neighbour shrinks it, so that
        two tight clusters laid on each other count for little.
        """
        if len(new := index[np.isnan(self._measured[0, index])]):
            distance, neighbours = self.nearest(self.z[new], c.NEIGHBOURS + 1)
            reach = distance[:, -1].clip(max=c.WIDEST_REACH * self.widest_spacing)
            count = np.arange(1, distance.shape[1])
            least_area = (np.pi * distance[:, 1:] ** 2 / count).min(axis=1)
            area = np.minimum(np.pi * reach**2 / count[-1], c.CLUSTERING * least_area)
            width = c.STRIP_WIDTH * np.sqrt(principal_axes(self.z[neighbours])[2])
            if self._has_lines:
                width[_in_line(self.z[neighbours])] = 0
            self._measured[:, new] = reach, area, 2 * reach / count[-1], width
        return self._measured[:, index]

    @cached_property
    def _has_lines(self) -> bool:
        """Do lines run among the other points, as a frame does? More points are then in line than chance explains."""
        in_line = _in_line(self.z[self._sample_neighbours[1]])
        expected = c.IN_LINE_BY_CHANCE * len(in_line)
        return bool(in_line.sum() > expected + 3 * np.sqrt(expected))


def as_xy(z: Complexes) -> Floats:
    return np.stack([z.real, z.imag], axis=-1)


def grid_squares(z: Complexes, side: float) -> Integers:
    """Number the square of a grid that holds each point."""
    x, y = np.floor(as_xy(z / side)).clip(-(2**30), 2**30).astype(np.int64).T
    squares: Integers = (x << 32) + y
    return squares


def principal_axes(groups: Complexes) -> tuple[Complexes, Floats, Floats]:
    """Give the main direction of each row of points, and the variances along and across it."""
    centred = groups - groups.mean(axis=1, keepdims=True)
    total, moment = np.mean(np.abs(centred) ** 2, axis=1), np.mean(centred**2, axis=1)
    return np.exp(0.5j * np.angle(moment)), (total + np.abs(moment)) / 2, (total - np.abs(moment)).clip(0) / 2


def distinct_points(z: Complexes, rows: Integers) -> PointSet:
    """Reduce the given rows to one point for each place, without strays, sorted so that their order does not matter."""
    places, first = np.unique(z[rows], return_index=True)
    kept = ~_strays(places)
    return _without_repeats(PointSet(places[kept], rows[first[kept]]))


def _strays(z: Complexes) -> Booleans:
    """Mark a few far points, or any number that hold a mark such as -9999. Many far points are a sparse field."""
    if len(z) <= c.FEWEST_PAIRS:
        return np.zeros(len(z), bool)
    xy = as_xy(z)
    sample = xy[:: 1 + len(z) // c.SAMPLE]
    middle = np.median(sample, axis=0)
    far = np.abs(xy - middle) > c.STRAY * np.quantile(np.hypot(*(sample - middle).T), 0.75, method="lower")
    strays: Booleans = (far[:, 0] | far[:, 1]) & (len(np.unique(xy[far])) <= c.MOST_STRAY_VALUES)
    return strays


def _without_repeats(points: PointSet) -> PointSet:
    """Merge tight groups of repeated detections, if they hold a good part of the set.

    Repeats show as a gap in the sorted distances from a point to its neighbours: a few within r, then none up to
    several times r.
    """
    if len(points) <= 2 * c.FEWEST_PAIRS:
        return points
    distance = points.nearest(points.z[points.shuffled[: c.SMALL_SAMPLE]], c.MOST_REPEATS)[0][:, 1:]
    before_gap = distance[:, 1:] > c.REPEAT_GAP * distance[:, :-1]
    inner, outer = distance[:, :-1][before_gap], distance[:, 1:][before_gap] / c.REPEAT_GAP
    isolated = ((inner <= inner[:, None]) & (inner[:, None] <= outer)).sum(axis=1)  # points, for each radius in `inner`
    if isolated.max(initial=0) < c.REPEATED_SHARE * len(distance):
        return points
    radius = 2 * float(inner[isolated == isolated.max()].min())
    distance, index = points.nearest(points.z, 2 * int(np.nonzero(before_gap)[1].max()) + 4)
    merged = _group_means(points.z, points.rows, np.where(distance <= radius, index, len(points)).min(axis=1))
    return PointSet(merged.z, merged.rows, radius) if len(merged) > c.FEWEST_PAIRS else points


def _group_means(z: Complexes, rows: Integers, group: Integers) -> PointSet:
    first, member = np.unique(group, return_index=True, return_inverse=True)[1:]
    sums = np.column_stack([np.bincount(member, z.real), np.bincount(member, z.imag)])
    return PointSet(as_complex(sums / np.bincount(member)[:, None]), rows[first])


def _in_line(neighbourhoods: Complexes) -> Booleans:
    """Mark the rows (a point, then its neighbours) in which three neighbours lie on one line through the point."""
    directions = np.sort(np.angle(neighbourhoods[:, 1:] - neighbourhoods[:, :1]) % np.pi)
    directions = np.hstack([directions, directions[:, :2] + np.pi])
    in_line: Booleans = (directions[:, 2:] - directions[:, :-2]).min(axis=1, initial=np.pi) < c.IN_LINE
    return in_line
