"""Oriented edge points, located to a fraction of a pixel.

An edge point is a maximum of the gradient's length across the edge (Canny 1986). As in Devernay (1995), the maximum is
taken along the row or the column, whichever is nearer the gradient, which needs no interpolation between pixels.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rast_ref.errors import RastError
from rast_ref.features.scale_space import blur, resized
from rast_ref.hookspecs import hookimpl
from rast_ref.interfaces import Feature, Features
from rast_ref.options import require_whole
from rast_ref.points import Booleans, Floats, Integers

SIGMA = 1.0  # pixels of smoothing: enough for directions good to a degree or two, and it keeps edges 4 pixels apart
SIGNIFICANCE = 5.0  # standard deviations of the gradient's noise, which noise exceeds at 4 pixels in a million
FAINT = 0.1  # the least strength, as a share of that of the image's clear edges
CLEAR = 0.95  # the quantile of the edges' strengths that counts as clear; the few above it may be highlights
ROUNDING = 1e-5  # a gradient below this share of the largest grey value may be a rounding error
BORDER = 2  # pixels; nearer the image's border, a neighbour's gradient is unknown
NOISE_SAMPLES = 20_000  # pixels, which give the noise to about 1%
BAND = 350_000  # pixels that are worked on together, so that a large image stays in the cache
MAD_TO_SIGMA = 1.4826  # the standard deviation of normal noise over its median absolute value


class EdgePoints(NamedTuple):
    """Edge points in the order of the image's rows, about one for each pixel of an edge's length."""

    xy: Floats  # (n, 2)
    angle: Floats  # (n,) radians along the edge; the brighter side is at angle - pi/2
    strength: Floats  # (n,) the gradient's length, in grey values for each pixel


def edge_points(image: Floats, sigma: float = SIGMA, mask: Booleans | None = None, faint: float = FAINT) -> EdgePoints:
    """Find the edges of a (height, width) image that stand out from its noise and are not faint beside its others.

    sigma: the smoothing, in pixels. mask: True where edges are wanted. faint: see FAINT.

    >>> edges = edge_points(np.tile([0, 0, 0, 0, 0, 1, 1, 1, 1, 1.0], (5, 1)))
    >>> edges.xy.round(3).tolist(), np.degrees(edges.angle).round().tolist()
    ([[4.5, 2.0]], [90.0])
    """
    height, width = image.shape
    if min(height, width) <= 2 * BORDER:
        return EdgePoints(np.empty((0, 2)), np.empty(0), np.empty(0))
    largest = max(float(image.max()), -float(image.min()))
    least = max(SIGNIFICANCE * noise_level(image) * _noise_gain(sigma), ROUNDING * largest)
    overlap, bands = math.ceil(4 * sigma) + BORDER, []
    rows = max(BAND // width, 8 * overlap)
    for top in range(BORDER, height - BORDER, rows):
        first, bottom = max(top - overlap, 0), min(top + rows, height - BORDER)
        band = np.asarray(image[first : bottom + overlap], np.float32)
        wanted = np.zeros(band.shape, bool)
        inside = True if mask is None else mask[top:bottom, BORDER:-BORDER]
        wanted[top - first : bottom - first, BORDER:-BORDER] = inside
        bands.append(_peaks(blur(band, sigma), wanted, least))
        bands[-1].xy[:, 1] += first
    xy, angle, strength = map(np.concatenate, zip(*bands, strict=True))
    kept = np.flatnonzero(strength >= (faint * np.quantile(strength, CLEAR) if len(strength) else 0))
    return EdgePoints(xy.take(kept, axis=0), angle[kept], strength[kept])


def _peaks(smooth: Floats, wanted: Booleans, least: float) -> EdgePoints:
    """Find the maxima of the gradient's length, above `least`, among the wanted pixels of a smoothed image."""
    width, smooth = smooth.shape[1], smooth.ravel()
    dx, dy = np.zeros((2, len(smooth)), np.float32)  # central differences, so twice the gradient
    np.subtract(smooth[2:], smooth[:-2], out=dx[1:-1])
    np.subtract(smooth[2 * width :], smooth[: -2 * width], out=dy[width:-width])
    square = dx * dx + dy * dy
    in_row = np.abs(dx) >= np.abs(dy)
    peak = (in_row & _is_peak(square, 1)) | (~in_row & _is_peak(square, width))
    index = np.flatnonzero(peak & wanted.ravel() & (square > (2 * least) ** 2))

    in_row = in_row[index]
    offset = _peak_offset(square, index, np.where(in_row, 1, width))
    row, column = np.divmod(index, width)
    xy = np.column_stack([column + offset * in_row, row + offset * ~in_row])
    return EdgePoints(xy, np.arctan2(dx[index], -dy[index]).astype(float), np.sqrt(square[index], dtype=float) / 2)


def noise_level(image: Floats) -> float:
    """Estimate the standard deviation of white noise in an image of at least 3 x 3 pixels (Immerkaer 1996).

    A second difference down the columns and then along the rows cancels shading and most edges, and multiplies the
    noise by 6.
    """
    step = math.ceil(image.size / NOISE_SAMPLES)
    down = image[:-2:step] - 2.0 * image[1:-1:step] + image[2::step]
    return MAD_TO_SIGMA * float(np.median(np.abs(np.diff(down, 2, axis=1)))) / 6


@dataclass(frozen=True)
class Edges:
    """Oriented edge points, for plain shapes, drawings and inverted contrast.

    max_points: how many to keep, spread evenly over the edges.
    polarity: whether the direction tells which side is brighter. Without it, angles are from 0 to pi.
    megapixels: a larger image is shrunk to this size.

    Edge points all look alike, so their descriptors are 0, and only their positions and angles match them.
    """

    max_points: int = 3000
    polarity: bool = True
    megapixels: float = 0.5

    def __post_init__(self) -> None:
        require_whole("max_points", self.max_points, 1)
        if not (isinstance(self.megapixels, int | float) and 0 < self.megapixels < math.inf):
            raise RastError(f"megapixels is {self.megapixels!r}: give a number above 0")

    def extract(self, image: Floats) -> Features:
        zoom = min(1.0, math.sqrt(self.megapixels * 1e6 / max(1, image.size)))
        edges = edge_points(resized(image, zoom))
        chosen = _spread(edges, self.max_points)
        return Features(
            xy=(edges.xy[chosen] + 0.5) / zoom - 0.5,
            descriptors=np.zeros((len(chosen), 1), np.float32),
            group=np.zeros(len(chosen), np.intp),
            angle=edges.angle[chosen] if self.polarity else edges.angle[chosen] % np.pi,
            pixel_size=1 / zoom,
        )


@hookimpl
def rast_feature() -> dict[str, type[Feature]]:
    return {"edges": Edges}


def _noise_gain(sigma: float) -> float:
    """Give the standard deviation of one component of the gradient, for white noise of 1."""
    radius = math.ceil(4 * sigma) + 1
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    kernel /= kernel.sum()
    return float(np.linalg.norm(kernel) * np.linalg.norm(np.gradient(kernel)))


def _is_peak(values: Floats, step: int) -> Booleans:
    """Mark the entries that exceed those `step` before and after them. Of two equal entries the first wins."""
    peak = np.zeros(len(values), bool)
    middle = values[step:-step]
    peak[step:-step] = (middle > values[: -2 * step]) & (middle >= values[2 * step :])
    return peak


def _peak_offset(values: Floats, index: Integers, step: Integers) -> Floats:
    """Locate each peak between its neighbours. A blurred step has a Gaussian gradient, whose log is a parabola."""
    peak, tiny = values[index].astype(float), np.finfo(np.float32).tiny
    rise, fall = (np.log(peak / np.maximum(values[index + way * step], tiny)) for way in (-1, 1))
    return np.asarray((rise - fall) / (2 * (rise + fall)))


def _spread(edges: EdgePoints, count: int) -> Integers:
    """Keep the strongest point in each cell of a grid, which is made coarser until at most `count` are left."""
    chosen, side = np.argsort(-edges.strength, kind="stable"), 1.0
    while len(chosen) > count:
        side *= max(1.1, math.sqrt(len(chosen) / count))  # the points of a texture fall with the square of the side
        column, row = (edges.xy[chosen] // side).astype(np.intp).T
        chosen = chosen[np.sort(np.unique(row * (column.max() + 1) + column, return_index=True)[1])]
    return chosen
