"""An image blurred more and more, and patches read from it at any position, angle and scale.

The scale of a level is the standard deviation of its blur. It doubles with each octave, and each octave has half the
width of the one before, so a level has about the same blur in its own pixels everywhere (Lowe 2004, section 3).
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from rast_ref.points import Floats, Integers

STEPS = 3  # levels from one octave to the next
FIRST_SCALE = 1.2  # of an octave's first level, in its pixels; Lowe's 1.6 needs 80% more pixels for the same matches
CAMERA_BLUR = 0.5  # the scale that an image is taken to have already
SMALLEST = 12  # pixels; no further octave is narrower
TRUNCATION = 4  # standard deviations, beyond which a Gaussian's weight is negligible
BLOCK = 16  # rows blurred by one matrix product; more would multiply mostly zeros


class ScaleSpace:
    """The levels of a (height, width) image, after enlarging it by `zoom`. All arguments are in the image's own pixels.

    octaves[o][l] has the scale first_scale * 2**(o + l / STEPS) / zoom, for l from 0 to STEPS + 2.
    """

    def __init__(self, image: Floats, zoom: float = 1.0, first_scale: float = FIRST_SCALE) -> None:
        self.zoom, self.first_scale = zoom, first_scale
        scales = first_scale * 2 ** (np.arange(STEPS + 3) / STEPS)
        present = min(CAMERA_BLUR * max(zoom, 1), first_scale - 0.1)
        first = blur(resized(image, zoom), math.sqrt(first_scale**2 - present**2))
        self.octaves: list[Floats] = []
        while not self.octaves or min(first.shape) >= SMALLEST:
            levels = np.empty((len(scales), *first.shape), np.float32)
            levels[0] = first
            for level, more in enumerate(np.sqrt(np.diff(scales**2))):  # the variances of blurs add
                levels[level + 1] = blur(levels[level], more)
            self.octaves.append(levels)
            first = levels[STEPS, ::2, ::2]

    def locate(self, octave: int, level: Floats, xy: Floats) -> tuple[Floats, Floats]:
        """Turn fractional levels and (n, 2) positions in one octave into the image's positions and scales."""
        return (xy * 2**octave + 0.5) / self.zoom - 0.5, self.first_scale * 2 ** (octave + level / STEPS) / self.zoom

    def patches(self, xy: Floats, angle: Floats, scale: Floats, offsets: Floats) -> Floats:
        """Read (n, k, k) patches, each from the level nearest its scale. The image's edge repeats outwards.

        Sample [i, row, column] lies at xy[i] + scale[i] R(angle[i]) (offsets[column], offsets[row]).
        """
        rung = np.round(STEPS * np.log2(scale * self.zoom / self.first_scale)).astype(int)
        octave = np.clip((rung - 1) // STEPS, 0, len(self.octaves) - 1)
        level = np.clip(rung - STEPS * octave, 0, STEPS + 2)
        x, y = ((xy + 0.5) * self.zoom - 0.5).T
        cos, sin = scale * self.zoom * np.array([np.cos(angle), np.sin(angle)])
        to_octave = (np.array([[cos, -sin, x], [sin, cos, y]]) / 2**octave).astype(np.float32).mT  # (2, n, 3)
        grid = np.reshape(np.meshgrid(offsets, offsets, 1), (3, -1)).astype(np.float32)
        patches = np.empty((len(xy), grid.shape[1]), np.float32)
        for index in np.unique(octave):
            here = octave == index
            patches[here] = interpolate(self.octaves[index], level[here, None], *to_octave[:, here] @ grid)
        return patches.reshape(len(xy), len(offsets), len(offsets))


def blur(image: Floats, sigma: float, step: int = 1) -> Floats:
    """Convolve with a Gaussian, mirroring the image at its edges, and keep every `step`th row and column.

    Each block of rows, and then of columns, is one product with a banded matrix. NumPy does that several times faster
    than it adds up shifted copies.
    """
    radius, stride = math.ceil(TRUNCATION * sigma), BLOCK * step
    span = stride + 2 * radius
    distance = np.arange(span) - radius - np.arange(0, stride, step)[:, None]
    band = np.exp(-0.5 * (distance / sigma) ** 2) * (np.abs(distance) <= radius)
    band = (band / band.sum(axis=1, keepdims=True)).astype(np.float32)
    padded = np.pad(image, [(radius, radius + -size % stride) for size in image.shape], "symmetric")
    blocks = sliding_window_view(padded, span, axis=0)[::stride].transpose(0, 2, 1)  # (blocks, span, width)
    down = (band @ blocks).reshape(-1, padded.shape[1])
    blocks = sliding_window_view(down, span, axis=1)[:, ::stride].transpose(1, 0, 2)  # (blocks, height, span)
    across = np.empty((len(down), len(blocks), BLOCK), np.float32)
    np.matmul(blocks, np.ascontiguousarray(band.T), out=across.transpose(1, 0, 2))
    height, width = (math.ceil(size / step) for size in image.shape)
    return across.reshape(len(down), -1)[:height, :width]


def resized(image: Floats, zoom: float) -> Floats:
    """Resample with exactly the same zoom both ways, giving up less than one new pixel at the far edges."""
    if zoom == 1:
        return np.asarray(image, np.float32)
    picture = Image.fromarray(np.asarray(image, np.float32))
    width, height = (max(1, int(size * zoom)) for size in picture.size)
    box = (0, 0, min(width / zoom, picture.width), min(height / zoom, picture.height))
    return np.asarray(picture.resize((width, height), Image.Resampling.BICUBIC, box))


def interpolate(levels: Floats, level: Integers | int, x: Floats, y: Floats) -> Floats:
    """Read `levels[level, y, x]` between pixels, bilinearly."""
    _, height, width = levels.shape
    x, y = x.clip(0, width - 1), y.clip(0, height - 1)
    left, top = np.floor(x), np.floor(y)
    x -= left
    y -= top
    corner = (top * np.float64(width) + left).astype(np.intp) + level * (height * width)
    # On the last row or column the further neighbour has no weight, so any pixel may stand in for it.
    flat = levels.ravel()
    a, b, c, d = (flat[min(step, flat.size - 1) :].take(corner, mode="clip") for step in (0, 1, width, width + 1))
    upper, lower = a + x * (b - a), c + x * (d - c)
    return np.asarray(upper + y * (lower - upper))
