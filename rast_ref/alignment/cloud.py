"""How a set of points is spread: its distinct sites, their spacing, and the area that each has to itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import Delaunay, KDTree

from rast_ref.points import Booleans, Complexes, Floats, Integers, as_complex

NEIGHBOURS = 6  # local density is measured over this many
STRAY = 12  # a stray lies this many times further from the middle than three quarters of the points
IN_LINE = 0.15  # radians; a site is in line if three of its neighbours lie in directions this close
BY_CHANCE = 0.14  # the share of sites that are in line in a uniform set
GAP = 5  # repeated detections lie this many times closer to each other than to other points


@dataclass(frozen=True, eq=False)
class Cloud:
    """Two or more distinct sites."""

    xy: Floats  # (n, 2)
    rows: Integers  # (n,) the caller's row for each

    def __len__(self) -> int:
        return len(self.xy)

    @cached_property
    def z(self) -> Complexes:
        return as_complex(self.xy)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.xy)

    @cached_property
    def centre(self) -> complex:
        return complex(self.z.mean())

    @cached_property
    def radius(self) -> float:
        """The root mean square distance from the centre."""
        return float(np.std(self.z))

    @cached_property
    def spacing(self) -> float:
        """The median distance between nearest neighbours."""
        return float(np.median(self._neighbours[0][:, 1]))

    @cached_property
    def widest_spacing(self) -> float:
        """The spacing where the sites are sparsest. If they are spread evenly, it is much the same as `spacing`."""
        return max(self.spacing, float(np.quantile(self._neighbours[0][:, 1], 0.95, method="lower")) / 2.1)

    @cached_property
    def field(self) -> "Cloud":
        """The sparse sites around dense clusters that hold most of the set; or else the whole set."""
        sparse = self.reach > 3 * np.median(self.reach)
        return Cloud(self.xy[sparse], self.rows[sparse]) if sparse.sum() > NEIGHBOURS else self

    @cached_property
    def reach(self) -> Floats:
        """(n,) how far each site's neighbourhood extends."""
        furthest: Floats = self._neighbours[0][:, -1]
        return np.minimum(furthest, 30 * np.median(furthest))

    @cached_property
    def cell(self) -> Floats:
        """(n,) the area that each site has to itself: one over the local density.

        A disc that holds k neighbours gives each pi d_k^2 / k. Much closer neighbours shrink the cell, so that
        two tight clusters laid on each other count for little.
        """
        distance = self._neighbours[0][:, 1:]
        closest = (np.pi * distance**2 / np.arange(1, distance.shape[1] + 1)).min(axis=1)
        cell: Floats = np.minimum(np.pi * self.reach**2 / distance.shape[1], 5 * closest)
        return cell

    @cached_property
    def strip(self) -> tuple[Floats, Floats]:
        """(n,) the length and width of each site's cell if its neighbours lie along a line, as on an edge."""
        around = self.z[self._neighbours[1]]
        around = around - around.mean(axis=1, keepdims=True)
        least_variance = (np.mean(np.abs(around) ** 2, axis=1) - np.abs(np.mean(around**2, axis=1))) / 2
        return 2 * self.reach / (around.shape[1] - 1), 5 * np.sqrt(least_variance.clip(0)) * ~self._on_curves()

    def _on_curves(self) -> Booleans:
        """Mark the sites of curves that run among other points, as a frame does; none if chance explains them."""
        directions = np.sort(np.angle(self.z[self._neighbours[1][:, 1:]] - self.z[:, None]) % np.pi)
        directions = np.hstack([directions, directions[:, :2] + np.pi])
        in_line: Booleans = (directions[:, 2:] - directions[:, :-2]).min(axis=1, initial=np.pi) < IN_LINE
        expected = BY_CHANCE * len(self)
        return in_line & bool(in_line.sum() > expected + 3 * np.sqrt(expected))

    def stretched(self, ratio: float, angle: float) -> "Cloud":
        """Lengthen one direction by `ratio` against the other, keeping the centre and all areas."""
        z = self.z - self.centre
        z = self.centre + ((ratio + 1) * z + (ratio - 1) * np.exp(2j * angle) * z.conj()) / (2 * np.sqrt(ratio))
        return Cloud(np.column_stack([z.real, z.imag]), self.rows)

    def nearest(self, z: Complexes, k: int | None = None) -> tuple[Floats, Integers]:
        """Give the distance to, and index of, the site nearest each point; or up to k of them along a last axis."""
        ranks = 1 if k is None else np.arange(1, min(k, len(self)) + 1)
        distance, index = self.tree.query(np.stack([z.real, z.imag], axis=-1), ranks)
        return distance, index

    @cached_property
    def _neighbours(self) -> tuple[Floats, Integers]:
        return self.nearest(self.z, NEIGHBOURS + 1)


def distinct_sites(xy: Floats, rows: Integers) -> Cloud:
    """Reduce the given rows to one for each place, without strays, in an order that the rows' order does not change."""
    rows = rows[np.unique(as_complex(xy[rows]), return_index=True)[1]]
    if len(rows) > 8:
        rows = rows[_one_of_each_repeat(as_complex(xy[rows]))]
    if len(rows) > 4:
        rows = rows[~_strays(xy[rows])]
    return Cloud(xy[rows], rows)


def rounding_step(xy: Floats, spacing: float) -> float:
    """Give what the coordinates were rounded to, such as whole pixels; 0 if they were not."""
    gaps = np.diff(np.sort(xy, axis=0), axis=0)
    gaps = gaps[gaps > 1e-6 * spacing]
    multiples = gaps / gaps.min()
    return float(gaps.min()) if np.abs(multiples - multiples.round()).max() < 0.01 else 0.0


def _strays(xy: Floats) -> Booleans:
    """Mark a few far points, or any number that hold a mark such as -9999. Many far points are a sparse field."""
    offsets = np.abs(xy - np.median(xy, axis=0))
    far = offsets > STRAY * np.quantile(np.hypot(*offsets.T), 0.75, method="lower")
    strays: Booleans = far.any(axis=1) & (len(np.unique(xy[far])) <= 4)
    return strays


def _one_of_each_repeat(z: Complexes) -> Integers:
    """Index one point of each tight group, if such groups hold a good part of the points; otherwise all.

    Repeats show as a jump in the sorted lengths of the minimum spanning tree's edges.
    """
    n = len(z)
    start, end, length = _spanning_tree(z)
    cuts = np.arange(max(4, n // 5), n - 4)  # how many of the shortest edges to join
    beyond = length[cuts + (n - cuts) // 5]  # a few real neighbours may be close as well
    jumps = np.flatnonzero(beyond > GAP * length[cuts - 1])
    if not len(jumps):
        return np.arange(n)
    best = jumps[np.argmax(beyond[jumps] / length[cuts[jumps] - 1])]
    cut = cuts[best]
    group = connected_components(coo_array((np.ones(cut), (start[:cut], end[:cut])), (n, n)), directed=False)[1]
    middle = (np.bincount(group, z.real) + 1j * np.bincount(group, z.imag)) / np.bincount(group)
    off_centre = np.abs(z - middle[group])
    if off_centre.max() > beyond[best] / 4:
        return np.arange(n)
    order = np.argsort(np.round(off_centre / beyond[best], 6), kind="stable")  # rounding must not break ties
    return np.sort(order[np.unique(group[order], return_index=True)[1]])


def _spanning_tree(z: Complexes) -> tuple[Integers, Integers, Floats]:
    """Give the ends and lengths of the minimum spanning tree's edges, shortest first."""
    unit = (z - z.mean()) / z.std()
    # Joggling keeps every point in the triangulation, even on a line or a grid.
    starts, end = Delaunay(np.column_stack([unit.real, unit.imag]), qhull_options="QJ").vertex_neighbor_vertices
    start = np.arange(len(z)).repeat(np.diff(starts))
    ends = start.astype(np.int32), end.astype(np.int32)  # SciPy 1.14 takes no other type
    tree = minimum_spanning_tree(coo_array((np.abs(z[start] - z[end]), ends), (len(z), len(z)))).tocoo()
    order = np.argsort(tree.data, kind="stable")
    return tree.row[order], tree.col[order], tree.data[order]
