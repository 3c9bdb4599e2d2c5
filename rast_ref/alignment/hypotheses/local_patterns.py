"""Propose poses between unlabelled sets from the shapes of small neighbourhoods.

A local pattern is an edge between two neighbours in the sparser set, with the points around it. Laying that edge on an
edge of the other set fixes a similarity, which is promising if the points around land on points. Each pattern is tried
on every edge between near neighbours; then on longer edges, as a sparse list needs against a deep one; then stretched.
"""

import itertools
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.hypotheses.query import Hypothesis, Query
from rast_ref.alignment.point_sets import PointSet
from rast_ref.alignment.verification.pairing import is_first
from rast_ref.alignment.verification.significance import bell
from rast_ref.fitting import fit_similarities
from rast_ref.points import Complexes, Floats, Integers

BLOCK = 2000  # rows at a time, which fit the processor's cache
LENGTH_CLASSES = 16  # edges are sorted by length into this many classes for each doubling


class Similarities(NamedTuple):
    """The maps z -> target + factor * (z - source), as (h,) arrays."""

    source: Complexes
    target: Complexes
    factor: Complexes


def propose(query: Query) -> Iterator[list[Hypothesis]]:
    pairing = query.representation.pairing
    reference, scene = pairing.reference, pairing.scene
    short, *longer = c.EDGE_NEIGHBOURS
    rasters = Raster(reference), Raster(scene)
    nearest = [EdgeMatcher(query, reference, rasters[1], short), EdgeMatcher(query, scene, rasters[0], short, True)]
    for share in c.PATTERN_ROUNDS:
        # Either set can give the patterns. Two large sets take long to prepare, so at first only one does.
        is_first_of_large = share == c.PATTERN_ROUNDS[0] and pairing.fewest_points > c.MOST_MAPPED
        yield _best_first(matcher.hypotheses(share) for matcher in nearest[: 1 if is_first_of_large else 2])
    sparse = reference.sparse_part(), scene.sparse_part()
    if sparse[0] is not reference or sparse[1] is not scene:
        yield _best_first([EdgeMatcher(query, sparse[0], Raster(sparse[1]), short).hypotheses(1)])
    stretched = [
        EdgeMatcher(query, reference.stretched(ratio, np.pi * k / directions), rasters[1], short)
        for ratio, directions in (c.STRETCHES if query.may_stretch else ())
        for k in range(directions)
    ]
    yield _best_first(matcher.hypotheses(1 / len(stretched)) for matcher in stretched)
    for neighbours in longer:
        sides = (reference, rasters[1], False), (scene, rasters[0], True)
        yield _best_first(
            EdgeMatcher(query, points, raster, neighbours, backwards).hypotheses(1)
            for points, raster, backwards in sides
            if neighbours / c.DEEPER < len(raster.points) <= c.MOST_EDGES * query.effort / neighbours
        )


class Raster:
    """An image of what a point gains by landing on each place among a set. It wraps around, so any extent fits."""

    def __init__(self, points: PointSet) -> None:
        self.points, self.pixel = points, points.spacing / c.PIXELS_PER_SPACING
        self.side = 2 ** int(np.clip(np.ceil(np.log2(3 * points.extent / self.pixel)), 6, 12))
        self._edges: dict[int, tuple[Complexes, Complexes, Floats]] = {}

    def edges(self, neighbours: int) -> tuple[Complexes, Complexes, Floats]:
        """Give the start, the vector and the rounded length of each point's edges to its neighbours, shortest first."""
        if neighbours not in self._edges:
            z, spacing = self.points.z, self.points.spacing
            ends = self.points.nearest(z, neighbours + 1)[1][:, 1:]
            vectors = (z[ends] - z[:, None]).ravel()
            # Edges of like length stay in the order of their points, and so read the image from one end to the other.
            classes = np.rint(LENGTH_CLASSES * np.log2(np.abs(vectors) / spacing)).astype(np.int16)
            order = np.argsort(classes, kind="stable")
            lengths = spacing * 2 ** (classes[order] / LENGTH_CLASSES)
            starts = z[order // ends.shape[1]] - self.points.centre
            in_pixels = [(each / self.pixel).astype(np.complex64) for each in (starts, vectors[order])]
            self._edges[neighbours] = in_pixels[0], in_pixels[1], lengths
        return self._edges[neighbours]

    def gains(self, start: Complexes, vector: Complexes, places: Complexes) -> Floats:
        """Sum the image at `start + vector * place` over the places, for each edge."""
        gain = np.empty(len(start), np.float32)
        for at in range(0, len(start), BLOCK):
            landed = start[at : at + BLOCK] + vector[at : at + BLOCK] * places[:, None]
            gain[at : at + BLOCK] = self.image.take(self._index(landed)).sum(axis=0)
        return gain

    @cached_property
    def image(self) -> Floats:
        points, steps = self.points, np.arange(-c.PATTERN_REACH, c.PATTERN_REACH + 1)
        centres, area = (points.z - points.centre) / self.pixel, points.density(np.arange(len(points))).area
        image = np.zeros(self.side**2, np.float32)
        for first in range(0, len(points), BLOCK):
            some = np.s_[first : first + BLOCK, None]
            around: Complexes = centres[some].round() + (steps + 1j * steps[:, None]).ravel()
            odds = area[some] * bell(np.abs(around - centres[some]) * self.pixel, c.PATTERN_NOISE * points.spacing)
            np.maximum.at(image, self._index(around).ravel(), np.log1p(odds).ravel().astype(np.float32))
        return image

    def _index(self, z: Complexes) -> Integers:
        with np.errstate(invalid="ignore"):  # a place beyond the integers' range may land anywhere
            whole = np.rint(z.view(z.real.dtype)).astype(np.int32) & (self.side - 1)
        index: Integers = whole[..., ::2] * self.side + whole[..., 1::2]
        return index


class EdgeMatcher:
    """Lays the patterns of a sparse set on the edges of a dense one. Each call goes on where the last ended."""

    def __init__(
        self, query: Query, sparse: PointSet, raster: Raster, neighbours: int, backwards: bool = False
    ) -> None:
        self.query, self.sparse, self.raster, self.neighbours = query, sparse, raster, neighbours
        self.backwards, self.limits = backwards, query.limits.inverted() if backwards else query.limits
        self.patterns = _patterns(sparse, c.SHORT_BASES if neighbours == c.EDGE_NEIGHBOURS[0] else c.LONG_BASES)

    def hypotheses(self, share: float) -> list[tuple[float, Hypothesis]]:
        """Spend a share of a round's work, and give the best hypotheses with their gains."""
        work, effort = 0, share * self.query.effort
        found: list[tuple[Floats, Complexes]] = []
        for prepare in (lambda: self.raster.edges(self.neighbours), lambda: self.raster.image):  # slow for a large set
            if not self.query.stop():
                prepare()
        while work < c.PATTERN_WORK * effort or len(found) < c.FEWEST_PATTERNS * effort:
            if self.query.stop() or (pattern := next(self.patterns, None)) is None:
                break
            tried, gains, maps = self._lay(*pattern)
            work += tried + c.PATTERN_OVERHEAD
            found.append((gains, maps))
        if not found:
            return []
        gains, maps = (np.hstack(each) for each in zip(*found, strict=True))
        grown = _grow(self.sparse, self.raster.points, Similarities(*maps[:, np.argsort(-gains, kind="stable")]), share)
        return [(gain, pairs[:, ::-1] if self.backwards else pairs) for gain, pairs in grown]

    def _lay(self, source: complex, base: complex, around: Complexes) -> tuple[int, Floats, Complexes]:
        """Try one pattern on all edges. Give how many those were, and the best gains with their (3, h) similarities."""
        raster, dense = self.raster, self.raster.points
        starts, vectors, lengths = raster.edges(self.neighbours)
        # Shrunk further, the sparse set would be the denser one, and its points would crowd onto the same partners.
        least = max(self.limits.scale[0], dense.spacing / self.sparse.spacing / c.FAR_SPARSER)
        tried = slice(*np.searchsorted(lengths, (abs(base) * least, abs(base) * self.limits.scale[1])))
        starts, vectors = starts[tried], vectors[tried]
        count = len(starts)
        if self.limits.is_narrow:
            admitted = self.limits.admit(source, dense.centre + raster.pixel * starts, raster.pixel * vectors / base)
            starts, vectors = starts[admitted], vectors[admitted]
        places, gain = ((around - source) / base).astype(np.complex64), np.zeros(len(starts), np.float32)
        if len(starts) > c.MANY_EDGES:  # a few of the points are enough to drop most edges
            gain, places = raster.gains(starts, vectors, places[: c.FEWEST_PAIRS]), places[c.FEWEST_PAIRS :]
            kept = _highest(gain, max(c.MANY_EDGES, int(len(gain) * c.KEPT_EDGES)))
            starts, vectors, gain = starts[kept], vectors[kept], gain[kept]
        gain += raster.gains(starts, vectors, places)
        best = _highest(gain, c.BEST_EDGES)
        target, vector = (raster.pixel * each[best].astype(complex) for each in (starts, vectors))
        return count, gain[best], np.array([np.full(len(best), source), dense.centre + target, vector / base])


def _patterns(points: PointSet, ranks: tuple[int, ...]) -> Iterator[tuple[complex, complex, Complexes]]:
    """Yield edges (start, vector) from points all over the set to neighbours of given ranks, with the points around."""
    for rank in [rank for rank in ranks if 2 < len(points) > rank]:
        for first in range(0, len(points), c.SMALL_SAMPLE):
            starts = points.shuffled[first : first + c.SMALL_SAMPLE]
            ends = points.nearest(points.z[starts], rank + 1)[1][:, -1]
            around = points.nearest((points.z[starts] + points.z[ends]) / 2, c.PATTERN_POINTS + 2)[1]
            for start, end, near in zip(starts, ends, around, strict=True):
                yield points.z[start], points.z[end] - points.z[start], points.z[near[(near != start) & (near != end)]]


def _grow(sparse: PointSet, dense: PointSet, maps: Similarities, share: float) -> list[tuple[float, Hypothesis]]:
    """Refit each similarity to ever more neighbours, dropping the worst, and give the pairs of those that are left."""
    source, target, factor = (each[: max(int(share * c.GROWN), c.GROWING[0][1] // 4)] for each in maps)
    if not len(source):
        return []
    noise = np.array(c.GROWING_NOISE)
    for neighbours, survivors in c.GROWING:
        near = sparse.nearest(source, neighbours)[1]
        offsets = sparse.z[near] - source[:, None]
        distance, partner = dense.nearest(target[:, None] + factor[:, None] * offsets)
        area = dense.density(partner.ravel()).area.reshape(partner.shape) * is_first(partner)
        odds = area * bell(distance, noise[:, None, None] * dense.spacing)
        gains = np.log1p(odds).sum(axis=2) + 4 * np.log(noise)[:, None]  # two points fit any similarity
        best = np.argsort(-gains.max(axis=0), kind="stable")[: max(int(share * survivors), c.FEWEST_SURVIVORS)]
        odds, gain = odds[gains.argmax(axis=0)[best], best], gains.max(axis=0)[best]
        source, near, offsets, partner = source[best], near[best], offsets[best], partner[best]
        target, factor = fit_similarities(offsets, dense.z[partner], odds / (c.GROWING_ODDS + odds) + c.EXACT)
    pairs = np.stack([sparse.rows[near], dense.rows[partner]], axis=-1)
    # Each neighbour that was tried costs what a miss does, so that sets of unlike size compare fairly.
    gain = gain - near.shape[1] * np.log(2)
    return [(float(gain[k]), pairs[k, likely]) for k, likely in enumerate(odds > 1) if likely.sum() > 1]


def _best_first(lists: Iterable[list[tuple[float, Hypothesis]]]) -> list[Hypothesis]:
    return [pairs for _, pairs in sorted(itertools.chain(*lists), key=lambda entry: -entry[0])]


def _highest(values: Floats, count: int) -> Integers:
    return np.sort(np.argpartition(-values, count)[:count]) if len(values) > count else np.arange(len(values))
