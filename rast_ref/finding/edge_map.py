"""Oriented edges as complex numbers, and a map that finds the edge nearest to a point."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rast_ref.features.edges import edge_points
from rast_ref.features.scale_space import interpolate, resized
from rast_ref.finding.constants import ANGLE_TOLERANCE, BESIDE
from rast_ref.points import Booleans, Complexes, Floats, Integers, as_complex

HALF_PIXEL = 0.5 + 0.5j
MARGIN = 16  # empty pixels round the map, more than twice the longest walk from a point


class Curve(NamedTuple):
    """Points along curves, about one for each pixel of length, in no particular order."""

    z: Complexes  # (n,) x + iy
    tangent: Complexes  # (n,) unit vectors; for an edge of a picture, the brighter side is at tangent / i

    def select(self, which: NDArray[np.integer] | Booleans | slice) -> "Curve":
        return Curve(self.z[which], self.tangent[which])

    def denser(self, steps: int = 1) -> "Curve":
        """Add `steps` points each way, a third of a pixel apart, so that no row or column of another grid is missed."""
        along = _furthest_first(steps)[:, None] / 3 * self.tangent
        return Curve((self.z + along).ravel(), np.tile(self.tangent, len(along)))


def edges_of(image: Floats, zoom: float, faint: float, mask: Booleans | None = None) -> tuple[Curve, Floats]:
    """Find the edges of an image after resizing it, in the pixels of the resized image, and their strengths."""
    mask = None if mask is None else resized(mask * 1.0, zoom) > 0.5
    edges = edge_points(image if zoom == 1 else resized(image, zoom), mask=mask, faint=faint)
    tangent = np.empty(len(edges.angle), complex)
    single = edges.angle.astype(np.float32)  # ten times as fast, and far finer than an edge's direction
    tangent.real, tangent.imag = np.cos(single), np.sin(single)
    return Curve(as_complex(edges.xy), tangent), edges.strength


def shades_beside(image: Floats, curve: Curve) -> Floats:
    """(2, n) The grey values on each side of a curve."""
    z = curve.z + np.array([[-1j], [1j]]) * BESIDE * curve.tangent
    return interpolate(image[None], 0, z.real, z.imag)


def rezoomed(z: Complexes, zoom: float) -> Complexes:
    """Give the places of points in an image that is resized by `zoom`. Pixel centres are at integers in both."""
    return (z + HALF_PIXEL) * zoom - HALF_PIXEL


class EdgeMap:
    """An image that holds, at each pixel with an edge point, the number of that point."""

    def __init__(self, edges: Curve) -> None:
        # Point 0 stands for no edge.
        self.z, self.tangent = np.append(0, edges.z), np.append(0, edges.tangent)
        self.low = complex(math.floor(self.z.real.min()), math.floor(self.z.imag.min())) - MARGIN * (1 + 1j)
        self.width = int(self.z.real.max() - self.low.real) + MARGIN + 1
        self.height = int(self.z.imag.max() - self.low.imag) + MARGIN + 1
        self.numbers = np.zeros(self.width * self.height, np.int32)
        self.numbers[self._pixels(edges.z)] = np.arange(1, len(self.z))

    def partners(
        self, z: Complexes, tangent: Complexes, reach: float, polarity: bool, turn: float = ANGLE_TOLERANCE
    ) -> Integers:
        """Give the nearest edge point that runs the same way within `reach` across each point, or 0 if none does.

        An edge has a point in each row or column that it crosses steeply, so it is enough to walk along that.
        """
        steps = _furthest_first(math.ceil(reach * math.sqrt(2)))
        places, tangent = z.ravel(), tangent.ravel()
        stride: Integers = np.where(np.abs(tangent.imag) > np.abs(tangent.real), 1, self.width)
        numbers = self.numbers.take(self._pixels(places) + stride * steps[:, None]).ravel()
        met = np.flatnonzero(numbers != 0)
        point, number = met % len(places), numbers.take(met)
        backwards = self.tangent.take(number).conj()
        cosine = (tangent.take(point) * backwards).real
        is_near = np.abs(((places.take(point) - self.z.take(number)) * backwards).imag) <= reach
        agrees = is_near & ((cosine if polarity else np.abs(cosine)) >= math.cos(turn))
        partners = np.zeros(len(places), np.intp)
        partners[point[agrees]] = number[agrees]
        return partners.reshape(z.shape)

    def _pixels(self, z: Complexes) -> Integers:
        """A point outside the map is moved into its margin."""
        x = (z.real - (self.low.real - 0.5)).clip(MARGIN // 2, self.width - MARGIN // 2).astype(np.intp)
        y = (z.imag - (self.low.imag - 0.5)).clip(MARGIN // 2, self.height - 1 - MARGIN // 2).astype(np.intp)
        return y * self.width + x


def _furthest_first(furthest: int) -> Integers:
    """Give the steps from -furthest to furthest, so that what is written for a nearer one overwrites the rest."""
    return np.array(sorted(range(-furthest, furthest + 1), key=abs, reverse=True))
