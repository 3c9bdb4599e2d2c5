"""Guess poses between unlabelled sets from the shapes of small neighbourhoods.

A constellation is an edge between two neighbours in one set, with the points around it. Laying that edge on an edge
of the other set fixes a similarity, and the guess is good if the points around land on points. Each constellation is
tried on every edge between near neighbours; then on longer edges, as a sparse list needs against a deep one.
Guesses only speed the search: they prove nothing.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rast_ref.alignment.chance import bell
from rast_ref.alignment.cloud import Cloud
from rast_ref.alignment.defaults import Limits
from rast_ref.alignment.fitting import similarity
from rast_ref.points import Complexes, Floats, Integers

DEPTHS = (12, 96, 768)  # how many neighbours of each point give an edge, round by round
TRIES = 1_500_000  # edges laid on edges in one round
MOST_EDGES = 4_000_000
AROUND = 10  # points in a constellation besides its edge
GLANCE = 4  # of those points, which are enough to drop most edges when there are very many
MANY = 20_000  # edges
NOISE = np.array([0.25, 0.1, 0.04, 0.015])  # as fractions of the spacing
RUNGS = 16  # edges are sorted by length into this many classes for each doubling
BLOCK = 2000  # rows at a time
PIXELS = 6  # of the raster to one spacing


class Similarities(NamedTuple):
    """The maps z -> target + factor * (z - source), as (h,) arrays."""

    source: Complexes
    target: Complexes
    factor: Complexes


def guesses(
    reference: Cloud, scene: Cloud, limits: Limits, depth: int, effort: float, stop: Callable[[], bool]
) -> Iterator[list[Integers]]:
    """Yield lists of guesses, the best first: with the reference as the sparser set, and with the scene.

    A guess is (k, 2) pairs of rows.
    """
    for sparse, dense, flip in ((reference, scene, False), (scene, reference, True)):
        deeper = depth == DEPTHS[0] or len(dense) > depth / 8
        if deeper and (depth == DEPTHS[0] or len(dense) * depth <= MOST_EDGES * effort) and len(sparse) > 2:
            laid = _lay_edges(sparse, dense, limits.inverted() if flip else limits, depth, effort, stop)
            yield [pairs[:, ::-1] if flip else pairs for pairs in _grow(sparse, dense, laid)]


def outline_guesses(reference: Cloud, scene: Cloud) -> list[Integers]:
    """Guess that the sets have one outline, by laying a corner on each corner. That finds a whole grid's symmetries."""
    corners = scene.z[np.argsort(-np.abs(scene.z - scene.centre), kind="stable")[:6]] - scene.centre
    around = reference.z - reference.centre
    turns = np.exp(1j * np.angle(corners / around[np.argmax(np.abs(around))]))
    few = slice(None, None, 1 + len(reference) // 200)
    distance, partners = scene.nearest(scene.centre + scene.radius / reference.radius * turns[:, None] * around[few])
    close = np.median(distance, axis=1) < scene.spacing / 2
    return [np.column_stack([reference.rows[few], scene.rows[partner]]) for partner in partners[close]]


def _lay_edges(
    sparse: Cloud, dense: Cloud, limits: Limits, depth: int, effort: float, stop: Callable[[], bool]
) -> Similarities:
    """Give the similarities under which constellations of the sparse set land best."""
    raster, pixel = _raster(dense), dense.spacing / PIXELS
    ends = dense.nearest(dense.z, depth + 1)[1][:, 1:]
    edges = (dense.z[ends] - dense.z[:, None]).ravel()
    # Edges of like length stay in the order of their sites, and so read the raster from one end to the other.
    rungs = np.rint(RUNGS * np.log2(np.abs(edges) / dense.spacing)).astype(np.int16)
    order = np.argsort(rungs, kind="stable")
    starts, edges = dense.z[order // ends.shape[1]], edges[order]
    lengths = dense.spacing * 2 ** (rungs[order] / RUNGS)
    start_pixels, edge_pixels = (((z / pixel).astype(np.complex64)) for z in (starts - dense.centre, edges))
    # Shrunk further, the sparse set would be the denser one, and its points would crowd onto the same partners.
    scales = np.array([max(limits.scale[0], 0.5 * dense.spacing / sparse.spacing), limits.scale[1]])
    found: list[Complexes] = [np.empty((3, 0), complex)]
    gains: list[Floats] = [np.empty(0)]
    tries, is_narrow = 0, limits.is_narrow
    for count, (a, b, around) in enumerate(_bases(sparse, (3, 2, 4, 1, 5, 6) if depth == DEPTHS[0] else (1, 2, 3))):
        if stop() or (tries > TRIES * effort and count >= 24 * effort):
            break
        source, base = sparse.z[a], sparse.z[b] - sparse.z[a]
        tried = np.arange(*np.searchsorted(lengths, abs(base) * scales))
        tries += len(tried) + 2000  # a constellation has a cost of its own
        if is_narrow:
            tried = tried[limits.admit(source, starts[tried], edges[tried] / base)]
        places = ((sparse.z[around] - source) / base).astype(np.complex64)
        gain = np.zeros(len(tried), np.float32)
        if len(tried) > MANY:
            gain, places = _gains(raster, start_pixels[tried], edge_pixels[tried], places[:GLANCE]), places[GLANCE:]
            kept = _highest(gain, max(MANY, len(gain) // 10))
            tried, gain = tried[kept], gain[kept]
        gain += _gains(raster, start_pixels[tried], edge_pixels[tried], places)
        best = _highest(gain, 24)
        found.append(np.array([np.full(len(best), source), starts[tried[best]], edges[tried[best]] / base]))
        gains.append(gain[best])
    return Similarities(*np.hstack(found)[:, np.argsort(-np.concatenate(gains), kind="stable")[:500]])


def _gains(raster: Floats, start: Complexes, edge: Complexes, places: Complexes) -> Floats:
    """Sum the raster at `start + edge * place` over the places, in blocks that fit the cache."""
    gain = np.empty(len(start), np.float32)
    for at in range(0, len(start), BLOCK):
        landed = start[at : at + BLOCK] + edge[at : at + BLOCK] * places[:, None]
        gain[at : at + BLOCK] = raster.take(_pixel_index(landed, len(raster))).sum(axis=0)
    return gain


def _highest(values: Floats, count: int) -> Integers:
    return np.sort(np.argpartition(-values, count)[:count]) if len(values) > count else np.arange(len(values))


def _bases(cloud: Cloud, ranks: tuple[int, ...]) -> Iterator[tuple[int, int, Integers]]:
    """Yield edges from points all over the set to their neighbours of the given ranks, with the points around each."""
    order = np.random.default_rng(0).permutation(len(cloud))[:2000]
    for ends in cloud.nearest(cloud.z[order], max(ranks) + 1)[1].T[[rank for rank in ranks if rank < len(cloud)]]:
        around = cloud.nearest((cloud.z[order] + cloud.z[ends]) / 2, AROUND + 2)[1]
        for a, b, near in zip(order, ends, around, strict=True):
            yield a, b, near[(near != a) & (near != b)]


def _raster(cloud: Cloud) -> Floats:
    """Draw what a point gains by landing on each pixel of a square. The square wraps around, so any extent fits."""
    pixel = cloud.spacing / PIXELS
    side = 2 ** int(np.clip(np.ceil(np.log2(np.ptp(cloud.xy, axis=0).max() / pixel * 2)), 6, 12))
    steps = np.arange(-4, 5)
    at = (cloud.z - cloud.centre) / pixel
    raster = np.zeros((side, side), np.float32)
    for first in range(0, len(at), BLOCK):
        some = np.s_[first : first + BLOCK, None]
        stamp: Complexes = at[some].round() + (steps + 1j * steps[:, None]).ravel()
        gain = np.log1p(cloud.cell[some] * bell(np.abs(stamp - at[some]) * pixel, 0.17 * cloud.spacing))
        np.maximum.at(raster.ravel(), _pixel_index(stamp, side).ravel(), gain.ravel().astype(np.float32))
    return raster


def _pixel_index(z: Complexes, side: int) -> Integers:
    whole = np.rint(z.view(z.real.dtype)).astype(np.int32) & (side - 1)
    index: Integers = whole[..., ::2] * side + whole[..., 1::2]
    return index


def _grow(sparse: Cloud, dense: Cloud, maps: Similarities) -> list[Integers]:
    """Refit each similarity to ever more neighbours, dropping the worst, and give the pairs of those that are left."""
    source, target, factor = maps
    sigmas = NOISE[:, None, None] * dense.spacing
    for neighbours, survivors in ((14, 500), (20, 150), (32, 80), (56, 40), (56, 40)):
        near = sparse.nearest(source, neighbours)[1]
        offsets = sparse.z[near] - source[:, None]
        distance, partner = dense.nearest(target[:, None] + factor[:, None] * offsets)
        odds = dense.cell[partner] * bell(distance, sigmas) * _is_first(partner)
        gains = np.log1p(odds).sum(axis=2) + 4 * np.log(NOISE)[:, None]  # two points fit any similarity
        best = np.argsort(-gains.max(axis=0), kind="stable")[:survivors]
        odds = odds[gains.argmax(axis=0)[best], best]
        source, near, offsets, partner = source[best], near[best], offsets[best], partner[best]
        target, factor = similarity(offsets, dense.z[partner], odds / (4 + odds) + 1e-9)
    pairs = np.stack([sparse.rows[near], dense.rows[partner]], axis=-1)
    return [each[likely] for each, likely in zip(pairs, odds > 1, strict=True) if likely.sum() > 1]


def _is_first(partner: Integers) -> Floats:
    """Mark the first use of each value in each row."""
    order = np.argsort(partner, axis=1, kind="stable")
    first = np.empty(partner.shape)
    np.put_along_axis(first, order, np.diff(np.take_along_axis(partner, order, 1), prepend=-1) > 0, 1)
    return first
