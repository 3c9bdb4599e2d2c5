"""Histograms of gradient directions: which way a patch points, and what it looks like (Lowe 2004, sections 5 and 6).

Positions and scales are in the image's pixels, and angles are in radians.
"""

import numpy as np

from rast_ref.features.scale_space import ScaleSpace
from rast_ref.points import Floats, Integers

SPACING = 1.0  # between samples, in scales; the blur leaves no finer detail
CELLS = 4  # a descriptor has CELLS x CELLS histograms
CELL = 3.0  # the side of a cell, in scales
DIRECTIONS = 8
LENGTH = CELLS * CELLS * DIRECTIONS
CAP = 0.2  # on any entry of a unit descriptor, so that one bright edge cannot rule it
ANGLE_BINS = 36
ANGLE_WINDOW = 1.5  # the standard deviation of the gradients' weights, in scales
RIVAL = 0.8  # a direction this strong, beside the strongest, counts too
BATCH = 128  # patches at a time, which keeps the arrays in the processor's cache


def dominant_angles(space: ScaleSpace, xy: Floats, scale: Floats, spacing: float = SPACING) -> tuple[Integers, Floats]:
    """Find the directions in which most gradients near each point run. Gives the index of each one's point, and it."""
    offsets = _offsets(3 * ANGLE_WINDOW, spacing)
    window = np.exp(-(offsets**2 + offsets[:, None] ** 2) / (2 * ANGLE_WINDOW**2))
    lower, below, above = _votes(space, xy, np.zeros(len(xy)), scale, offsets, ANGLE_BINS)
    slots = (lower + ANGLE_BINS * np.arange(len(xy))[:, None, None]).ravel()
    low, high = (
        np.bincount(slots, (vote * window).ravel(), len(xy) * ANGLE_BINS).reshape(-1, ANGLE_BINS)
        for vote in (below, above)
    )
    votes = low + np.roll(high, 1, axis=1)
    for _ in range(3):
        votes = (np.roll(votes, 1, axis=1) + 2 * votes + np.roll(votes, -1, axis=1)) / 4
    before, after = np.roll(votes, 1, axis=1), np.roll(votes, -1, axis=1)
    peak = (votes > before) & (votes >= after) & (votes >= RIVAL * votes.max(axis=1, keepdims=True))
    owner, position = np.nonzero(peak)
    vertex = position + (before - after)[peak] / (2 * (before + after - 2 * votes)[peak])  # of the parabola
    return owner, np.angle(np.exp(2j * np.pi * vertex / ANGLE_BINS))


def gradient_histograms(
    space: ScaleSpace, xy: Floats, angle: Floats, scale: Floats, spacing: float = SPACING
) -> Floats:
    """Describe the squares of side CELLS * CELL * scale, turned by `angle`, about (n, 2) points. Gives (n, 128).

    Entry (cell row, cell column, direction) is the square root of that bin's share of the gradients, so a descriptor
    has unit length, and Euclidean distance is the Hellinger distance (Arandjelovic and Zisserman 2012).
    A flat patch gives zeros.
    """
    offsets = _offsets((CELLS + 1) * CELL / 2, spacing)
    centres = (np.arange(CELLS) - (CELLS - 1) / 2) * CELL
    share = np.maximum(0, 1 - np.abs(offsets - centres[:, None]) / CELL)  # (cells, samples) along one axis
    share *= np.exp(-(offsets**2) / (2 * (CELLS * CELL / 2) ** 2))
    pooling = np.kron(share, share).astype(np.float32)  # (cells, samples) over the square
    sums = np.empty((len(xy), CELLS * CELLS, DIRECTIONS + 1), np.float32)  # the last direction is the first again
    for start in range(0, len(xy), BATCH):
        part = slice(start, start + BATCH)
        lower, below, above = _votes(space, xy[part], angle[part], scale[part], offsets, DIRECTIONS)
        votes = np.zeros(lower.size * (DIRECTIONS + 1), np.float32)
        slots = lower + np.arange(0, len(votes), DIRECTIONS + 1).reshape(lower.shape)
        votes[slots], votes[1:][slots] = below, above
        sums[part] = pooling @ votes.reshape(-1, len(offsets) ** 2, DIRECTIONS + 1)
    sums[:, :, 0] += sums[:, :, -1]
    capped = np.minimum(_normalised(sums[:, :, :-1].reshape(-1, LENGTH), 2), CAP)
    return np.sqrt(_normalised(capped, 1))


def _offsets(radius: float, spacing: float) -> Floats:
    return np.arange(-radius + spacing / 2, radius, spacing)


def _votes(
    space: ScaleSpace, xy: Floats, angle: Floats, scale: Floats, offsets: Floats, bins: int
) -> tuple[Integers, Floats, Floats]:
    """Share the length of each gradient between the two nearest directions. Gives the lower bin and both shares."""
    # Gradients are taken in the patch's own frame, between four samples, so they turn with it.
    spacing = offsets[1] - offsets[0]
    patch = space.patches(xy, angle, scale, np.append(offsets, offsets[-1] + spacing) - spacing / 2)
    falling, rising = patch[:, 1:, 1:] - patch[:, :-1, :-1], patch[:, :-1, 1:] - patch[:, 1:, :-1]
    dx, dy = falling + rising, falling - rising
    length = np.sqrt(dx * dx + dy * dy)
    direction = np.arctan2(dy, dx) * (bins / (2 * np.pi))
    lower = np.floor(direction)
    above = length * (direction - lower)
    lower += (lower < 0) * np.float32(bins)  # several times faster than a remainder
    return lower.astype(np.intp), length - above, above


def _normalised(rows: Floats, order: int) -> Floats:
    size: Floats = np.linalg.norm(rows, order, axis=1, keepdims=True)
    return rows / np.where(size > 0, size, 1)
