"""The samples that an image file holds, and the picture that they show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rast_ref.errors import RastError
from rast_ref.files.reading import pick

Pixels = NDArray[Any]
"""(height, width, channels) in the source's number type: grey, grey and alpha, RGB, or RGB and alpha."""

MAX_PIXELS = 160_000_000  # of a page
MAX_SAMPLES = 2_000_000_000  # of a stack


@dataclass(frozen=True, eq=False)
class Raster:
    """Upright pages of one size and kind. A file holds one or more of these."""

    samples: NDArray[Any]  # (pages, height, width, channels), as stored
    model: Literal["minisblack", "miniswhite", "rgb", "separated", "palette"] = "minisblack"  # as TIFF names them
    alpha: int | None = None  # which channel it is
    premultiplied: bool = False
    bits: int | None = None  # of each sample, if they do not fill their bytes
    palette: NDArray[Any] | None = None  # (3, colours)
    tiff: dict[str, Any] | None = None  # what else tiff.py needs to write it as it was
    fits: tuple[Any, tuple[int, ...]] | None = None  # the header, and the shape of the pages' axes

    @classmethod
    def of(cls, pixels: Pixels) -> "Raster":
        """Take one page of grey or RGB, with or without alpha. More than four channels are all grey."""
        channels = pixels.shape[2]
        return cls(pixels[None], "rgb" if channels in (3, 4) else "minisblack", {2: 1, 4: 3}.get(channels))

    @property
    def colours(self) -> int:
        return {"rgb": 3, "separated": 4}.get(self.model, 1)

    def picture(self, page: int, channel: int | None = None) -> Pixels:
        """Show one page, from 0: the whole, or only a channel, from 1. Bands beyond the colours are left out."""
        samples = self.samples[page].astype(self.samples.dtype.newbyteorder("="), copy=False)
        bands = [band for band in range(samples.shape[2]) if band != self.alpha]
        alpha, colour = None if self.alpha is None else samples[..., self.alpha, None], samples[..., : self.colours]
        if channel is not None or self.colours == 1:
            colour = samples[..., pick(bands, channel, "channel"), None]
        if self.model == "palette" and self.palette is not None:
            colour = self.palette.T[colour[..., 0].astype(int)]
        elif colour.dtype == bool or (self.bits or 8) < 8:
            colour = colour * np.uint8(255 // (2 ** (self.bits or 1) - 1))
        white = np.iinfo(colour.dtype).max if colour.dtype.kind in "iu" else 1
        white = 2**self.bits - 1 if self.bits and self.bits > 8 else white
        if self.premultiplied and alpha is not None:
            colour = np.divide(colour * float(white), alpha, np.zeros(colour.shape), where=alpha > 0)
            colour = (colour if white == 1 else colour.round().clip(None, white)).astype(samples.dtype)
        if self.model in ("miniswhite", "separated"):
            colour = ~colour if colour.dtype.kind == "i" else white - colour
        if colour.shape[2] == 4:  # black ink dims the other three
            colour = (colour[..., :3] * (colour[..., 3:] / np.float32(white)) + (white > 1) / 2).astype(colour.dtype)
        return colour if alpha is None else np.concatenate([colour, alpha], axis=2)


def upright(samples: NDArray[Any], orientation: object) -> NDArray[Any]:
    """Turn (..., height, width, channels) as an EXIF or TIFF orientation says."""
    samples = samples.swapaxes(-2, -3) if orientation in (5, 6, 7, 8) else samples
    return samples[..., :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1, :]


def require_size(shape: Sequence[int]) -> None:
    """Check (..., height, width, channels) against the limits."""
    height, width = shape[-3:-1]
    if height * width > MAX_PIXELS:
        raise RastError(f"it has more than {MAX_PIXELS:,} pixels ({width} x {height}): shrink or crop it")
    if math.prod(shape) > MAX_SAMPLES:
        raise RastError(f"its pages have more than {MAX_SAMPLES:,} samples: split it")
    if math.prod(shape) == 0:
        raise RastError(f"it has no pixels ({width} x {height}): check how it was cropped")
