"""Resample two images of any size on one grid over their overlap, without aliasing."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.features.background import despeckled
from rast_ref.features.edges import noise_level
from rast_ref.features.scale_space import CAMERA_BLUR, blur, interpolate
from rast_ref.points import Booleans, Floats, transform


class Pyramid:
    """A grey (height, width) image, ready to be sampled at any spacing. Its octaves are made on first use, and kept.

    mask: True where the image is to be used.
    """

    def __init__(self, image: Floats, mask: Booleans | None = None) -> None:
        self.image, self.mask = image, mask
        self.size = np.array(image.shape[::-1])
        self._octaves: list[list[Floats]] = []  # each holds the image, and then the mask if there is one

    @cached_property
    def noise(self) -> float:
        """The standard deviation of the noise from one pixel to the next."""
        return noise_level(self.image)

    def sample(self, x: Floats, y: Floats, spacing: float) -> tuple[Floats, Booleans]:
        """Read the image, blurred to suit samples `spacing` pixels apart. Also marks the samples that are usable."""
        (width, height), edge = self.size.tolist(), c.IMAGE_BORDER * spacing - 0.5
        usable = (x >= edge) & (x <= width - 1 - edge) & (y >= edge) & (y <= height - 1 - edge)
        octave = max(0, math.floor(math.log2(spacing)))
        sigma = _further_blur(octave, c.SAMPLE_BLUR * spacing / 2**octave)
        x, y = x.clip(0, width - 1) / 2**octave, y.clip(0, height - 1) / 2**octave
        border = math.ceil(4 * sigma) + 1
        left, top = (max(0, int(values.min()) - border) for values in (x, y))
        part = np.s_[top : int(y.max()) + border + 1, left : int(x.max()) + border + 1]
        x, y = x - left, y - top
        values, *unmasked = (interpolate(blur(layer[part], sigma)[None], 0, x, y) for layer in self._octave(octave))
        return values, usable & (unmasked[0] > c.UNMASKED) if unmasked else usable

    def _octave(self, octave: int) -> list[Floats]:
        if not self._octaves:
            masks = [] if self.mask is None else [self.mask.astype(np.float32)]
            self._octaves.append([despeckled(self.image), *masks])
        for last in range(len(self._octaves) - 1, octave):
            sigma = _further_blur(last, 2 * c.SAMPLE_BLUR)
            self._octaves.append([blur(layer, sigma, step=2) for layer in self._octaves[last]])
        return self._octaves[octave]


@dataclass(frozen=True)
class Overlap:
    """The part of the reference that a matrix puts inside the scene."""

    matrix: Floats  # with the sign that gives the overlap a positive depth
    low: Floats  # (2,) the corners of its bounding box
    high: Floats
    area: float
    scale: float  # the scene's pixels for each of the reference's, in the median

    @classmethod
    def of(cls, reference: Pyramid, scene: Pyramid, matrix: Floats) -> "Overlap | None":
        """Probe both images, as either may be a small part of the other."""
        if not (np.isfinite(matrix).all() and np.linalg.det(matrix)):
            return None
        low, high = np.zeros(2), reference.size - 1.0
        with np.errstate(all="ignore"):
            xy = np.vstack([_probes(low, high), transform(np.linalg.inv(matrix), _probes(low, scene.size - 1.0))])
            xy = xy[_is_inside(xy, reference) & _is_inside(transform(matrix, xy), scene)]
            depth = xy @ matrix[2, :2] + matrix[2, 2]
            sign = 1 if 2 * (depth > 0).sum() >= len(depth) else -1  # points beyond the horizon are not seen
            xy, depth = xy[sign * depth > 0], np.abs(depth[sign * depth > 0])
            if not len(xy):
                return None
            low, high = xy.min(axis=0), xy.max(axis=0)
            area = float(np.prod(high - low) * _is_inside(transform(matrix, _probes(low, high)), scene).mean())
        scale = float(np.sqrt(abs(np.linalg.det(matrix)) / np.median(depth) ** 3))
        return cls(sign * matrix, low, high, area, scale) if area else None

    def resample(
        self, reference: Pyramid, scene: Pyramid, x: Floats, y: Floats, spacing: float
    ) -> tuple[Floats, Floats, Booleans]:
        """Read both images on the grid with the given columns and rows in the reference, and mark what is usable."""
        u, v, depth = ((a * x + c).astype(np.float32) + (b * y[:, None]).astype(np.float32) for a, b, c in self.matrix)
        seen = depth > 0
        depth[~seen] = np.inf
        columns, rows = np.meshgrid(x.astype(np.float32), y.astype(np.float32))
        first, in_reference = reference.sample(columns, rows, spacing)
        second, in_scene = scene.sample(u / depth, v / depth, spacing * self.scale)
        return first, second, in_reference & in_scene & seen


def _probes(low: Floats, high: Floats) -> Floats:
    return np.stack(np.meshgrid(*np.linspace(low, high, c.OVERLAP_PROBES).T), axis=-1).reshape(-1, 2)


def _is_inside(xy: Floats, picture: Pyramid) -> Booleans:
    return np.asarray(((xy >= -0.5) & (xy <= picture.size - 0.5)).all(axis=1))


def _further_blur(octave: int, wanted: float) -> float:
    """Give the blur that brings an octave's own up to `wanted`, in its pixels. The variances of blurs add."""
    present = c.SAMPLE_BLUR if octave else CAMERA_BLUR
    return math.sqrt(max(wanted**2 - present**2, 0.01))
