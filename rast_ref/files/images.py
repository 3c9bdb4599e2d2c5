"""Read images as people have them: `read_pixels` keeps colour and depth, and `read_grey` gives what features take."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from rast_ref.errors import RastError, naming
from rast_ref.files import astro
from rast_ref.files.decoding import CAMERA_RAW, TIFF_STARTS, decode, from_pillow
from rast_ref.files.raster import Pixels, Raster, require_size
from rast_ref.files.reading import damage_as, pick
from rast_ref.points import Booleans, Floats

ImageSource = str | os.PathLike[str] | Image.Image | NDArray[Any]

LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601, as in Pillow and OpenCV
BACKDROP = 0.5  # shows through transparent pixels: both black and white drawings stand out against it
NO_DATA = 1e30  # rasters mark missing pixels with the largest float
SENTINELS = (-9999, -32767, -32768, -99999)  # or with one of these, far below the data
BLOCK = 2**15  # pixels that are converted at a time, so that every pass but the first finds them in the cache
# Pictures that Pillow does not know. Those that we cannot read either are refused by name, and not passed over.
OTHERS = (*CAMERA_RAW, ".btf", ".czi", ".dcm", ".exr", ".fts", ".fz", ".heic", ".heif", ".jxl", ".nd2", ".svg")


def read_grey(source: ImageSource, page: int | None = None, channel: int | None = None) -> Floats:
    """Give the upright picture as (height, width) grey values from 0 to 1. Pages and channels count from 1.

    >>> read_grey(np.array([[0, 51, 255]], np.uint8))
    array([[0. , 0.2, 1. ]])
    """
    pixels = read_pixels(source, page, channel)
    if pixels.shape[2] in (1, 3):
        return _shades(pixels)
    return BACKDROP + (_shades(pixels[..., :-1]) - BACKDROP) * opacity(pixels[..., -1])


def read_pixels(source: ImageSource, page: int | None = None, channel: int | None = None) -> Pixels:
    """Give the upright picture with its colour, transparency and depth, as (height, width, channels)."""
    rasters = read_rasters(source) if page is None else read_stack(source, channel)
    pages = [(raster, number) for raster in rasters for number in range(len(raster.samples))]
    with naming(f"cannot read {_name(source)}"):
        raster, number = pick(pages, page, "page")
        return raster.picture(number, channel)


def read_stack(source: ImageSource, channel: int | None) -> list[Raster]:
    """Read what is meant as pages. Grey channels pass for pages, since many programs label a stack's planes so."""
    first, *others = read_rasters(source, stack=True)
    if not others and len(first.samples) == first.colours == 1 and channel is None and first.alpha is None:
        return [
            first if first.samples.shape[3] == 1 else replace(first, samples=first.samples.swapaxes(0, 3), tiff=None)
        ]
    return [first, *others]


def read_rasters(source: ImageSource, stack: bool = False) -> list[Raster]:
    """Give every sample of every page. With `stack`, an array's first axis counts pages, unless it is one picture."""
    with naming(f"cannot read {_name(source)}"), damage_as("it is damaged or truncated", "copy or save it again"):
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                return decode(file, os.fspath(source))
        if isinstance(source, Image.Image):
            return from_pillow(source)
        array = np.asarray(source)
        if hasattr(source, "mask") and np.ma.getmaskarray(source).any():
            array = np.where(np.ma.getmaskarray(source), np.nan, array)
        pages = array if stack and array.ndim > 2 and (array.ndim == 4 or array.shape[2] > 4) else array[None]
        if array.dtype.kind not in "biuf" or pages.ndim not in (3, 4) or pages.shape[3:] > (4,):
            remedy = "give real numbers as (height, width), or (height, width, up to 4 channels)"
            raise RastError(f"it has shape {array.shape} and type {array.dtype}: {remedy}")
        require_size((*pages.shape, 1)[:4])
        return [Raster.of(np.atleast_3d(page)) for page in pages]


def is_image(path: str | os.PathLike[str]) -> bool:
    """Say whether a file is meant as an image, even a damaged one, by its first bytes or else by its extension."""
    try:
        if Path(path).is_file():  # looking into a pipe would use up its first bytes
            with damage_as("", ""), Path(path).open("rb") as file:
                if astro.is_fits(path, start := file.peek(9)):
                    return bool(astro.image_units(file))
                if start.startswith((b"\x89PNG", b"\xff\xd8\xff", *TIFF_STARTS)):
                    return True
    except RastError:
        pass  # reading it will give the cause
    return Path(path).suffix.lower() in (*Image.registered_extensions(), *OTHERS)


def opacity(alpha: Pixels) -> Floats:
    """Scale an alpha channel to run from 0 to 1."""
    alpha = np.nan_to_num(alpha).clip(0, None)
    opaque = max(1.0, float(alpha.max())) if alpha.dtype.kind == "f" else _black_and_white(alpha)[1]
    return np.divide(alpha, opaque, dtype=float)


def missing_samples(samples: Pixels) -> Booleans | None:
    """Mark the samples that hold no data, if there are any."""
    if samples.dtype.kind in "ub" or (float(samples.min()) > max(SENTINELS) and float(samples.max()) < NO_DATA):
        return None
    known = (samples > -np.float32(NO_DATA)) & (samples < np.float32(NO_DATA))
    lowest = float(samples.min(where=known, initial=0))
    if lowest in SENTINELS and samples.min(where=known & (samples != lowest), initial=0) > lowest / 2:
        known &= samples != lowest
    return None if known.all() else ~known


def _shades(colour: Pixels) -> Floats:
    """Mix the channels, with black at 0 and white at 1. Missing pixels take the median, which adds fewest edges."""
    known = None if (missing := missing_samples(colour)) is None else ~missing.any(axis=2)
    black, white = _black_and_white(colour if known is None else colour[known])
    grey, rows = np.empty(colour.shape[:2]), max(1, BLOCK // colour.shape[1])
    with np.errstate(invalid="ignore", over="ignore"):  # of missing pixels
        for top in range(0, len(grey), rows):
            block = colour[top : top + rows].astype(float)
            mixed = block[..., 0] if colour.shape[2] == 1 else block @ LUMA
            ((mixed - black) / (white - black)).clip(0, 1, out=grey[top : top + rows])
    if known is not None:
        grey[~known] = np.median(grey[known]) if known.any() else 0
    return grey


def _black_and_white(values: Pixels) -> tuple[float, float]:
    low, high = (float(values.min()), float(values.max())) if values.size else (0, 0)
    if values.dtype.kind in "iu" and low >= 0:
        # A 12-bit camera fills a 16-bit file only to 4095, so white is set by the bits in use.
        return 0, 2 ** max(8, int(high).bit_length()) - 1
    if low >= 0 and high <= 1:
        return 0, 1
    return low, high if high > low else low + max(1, abs(low))


def _name(source: ImageSource) -> object:
    return source if isinstance(source, str | os.PathLike) else "the image"
