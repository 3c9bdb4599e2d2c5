"""Read images as people have them: `read_pixels` keeps colour and depth, and `read_grey` gives what features take."""

import os
import struct
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from rast_ref.errors import RastError
from rast_ref.files.decoding import Pixels, decode, upright
from rast_ref.points import Booleans, Floats

ImageSource = str | os.PathLike[str] | Image.Image | NDArray[Any]

MAX_PIXELS = 160_000_000
LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601, as in Pillow and OpenCV
BACKDROP = 0.5  # shows through transparent pixels: both black and white drawings stand out against it
NO_DATA = 1e30  # rasters mark missing pixels with the largest float
SENTINELS = (-9999, -32767, -32768, -99999)  # or with one of these, far below the data
# Pictures that Pillow may not know. They count as images, so that they are refused by name and not passed over.
CAMERA_RAW = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2")
UNREADABLE = (*CAMERA_RAW, ".czi", ".dcm", ".exr", ".fts", ".fz", ".heic", ".heif", ".jxl", ".nd2", ".svg")
FITS = "it is a FITS file: save it as TIFF, or pass astropy.io.fits.getdata(path) from Python"
# What Pillow raises on a damaged file.
DAMAGE = (OSError, SyntaxError, ValueError, EOFError, TypeError, LookupError, OverflowError, struct.error)


def read_grey(source: ImageSource) -> Floats:
    """Give the upright picture as (height, width) grey values from 0 to 1.

    >>> read_grey(np.array([[0, 51, 255]], np.uint8))
    array([[0. , 0.2, 1. ]])
    """
    colour, alpha = split_alpha(read_pixels(source))
    grey = _shades(colour)
    return grey if alpha is None else BACKDROP + (grey - BACKDROP) * opacity(alpha)


def read_pixels(source: ImageSource) -> Pixels:
    """Give the upright picture with its colour, transparency and depth, as (height, width, channels)."""
    name = source if isinstance(source, str | os.PathLike) else "the image"
    try:
        with warnings.catch_warnings(action="ignore"):  # of broken metadata, and of sizes below our own limit
            if isinstance(source, str | os.PathLike):
                pixels = _from_file(Path(source))
            else:
                pixels = upright(_checked(source)) if isinstance(source, Image.Image) else _from_array(source)
    except RastError as error:
        raise RastError(f"cannot read {name}: {error}") from error
    except Image.DecompressionBombError as error:
        raise RastError(f"cannot read {name}: it has more than {MAX_PIXELS:,} pixels: shrink or crop it") from error
    except DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise RastError(f"cannot read {name}: {error.strerror}; check the path") from error
        raise RastError(f"cannot read {name}: it is damaged or truncated ({error}): copy or save it again") from error
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def is_image(path: str | os.PathLike[str]) -> bool:
    """Say whether a file is meant as an image, even a damaged one, by its extension or else by its first bytes."""
    if Path(path).suffix.lower() in (*Image.registered_extensions(), *UNREADABLE):
        return True
    if not Path(path).is_file():  # looking into a pipe would use up its first bytes
        return False
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=["PNG", "JPEG", "TIFF", "FITS"]):
            return True
    except Image.DecompressionBombError:
        return True
    except DAMAGE:
        return False


def split_alpha(pixels: Pixels) -> tuple[Pixels, Pixels | None]:
    """Give the one or three channels of colour, and the (height, width) alpha channel if there is one."""
    return (pixels, None) if pixels.shape[2] in (1, 3) else (pixels[..., :-1], pixels[..., -1])


def opacity(alpha: Pixels) -> Floats:
    """Scale an alpha channel to run from 0 to 1."""
    alpha = np.nan_to_num(alpha).clip(0, None)
    opaque = max(1.0, float(alpha.max())) if alpha.dtype.kind == "f" else _black_and_white(alpha)[1]
    return np.divide(alpha, opaque, dtype=float)


def known_pixels(colour: Pixels) -> Booleans:
    """Mark, as (height, width), the pixels that hold data."""
    if colour.dtype.kind == "u":
        return np.ones(colour.shape[:2], bool)
    known = (colour > -np.float32(NO_DATA)) & (colour < np.float32(NO_DATA))
    lowest = float(colour.min(where=known, initial=0))
    if lowest in SENTINELS and colour.min(where=known & (colour != lowest), initial=0) > lowest / 2:
        known &= colour != lowest
    return np.asarray(known.all(axis=2))


def _shades(colour: Pixels) -> Floats:
    """Mix the channels, with black at 0 and white at 1. Missing pixels take the median, which adds fewest edges."""
    known = known_pixels(colour)
    whole = known.all()
    black, white = _black_and_white(colour if whole else colour[known])
    weights = np.array(LUMA if colour.shape[2] == 3 else [1.0])
    grey: Floats = np.einsum("yxc,c->yx", colour, weights, dtype=float, casting="same_kind")
    grey -= black
    grey /= white - black
    if not whole:
        grey[~known] = np.median(grey[known]) if known.any() else 0
    return grey.clip(0, 1, out=grey)


def _black_and_white(values: Pixels) -> tuple[float, float]:
    low, high = (float(values.min()), float(values.max())) if values.size else (0, 0)
    if values.dtype.kind in "iu" and low >= 0:
        # A 12-bit camera fills a 16-bit file only to 4095, so white is set by the bits in use.
        return 0, 2 ** max(8, int(high).bit_length()) - 1
    if low >= 0 and high <= 1:
        return 0, 1
    return low, high if high > low else low + max(1, abs(low))


def _from_file(path: Path) -> Pixels:
    # Pillow gets a file and not a name, which it would map into memory and then turn wrongly if it is a TIFF.
    with path.open("rb") as file:
        start = file.peek(8)
        if start.startswith(b"SIMPLE  "):
            raise RastError(FITS)
        try:
            image = Image.open(file)
        except UnidentifiedImageError as error:
            if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
                raise RastError(
                    "it is a truncated TIFF, or one with 64-bit samples, floating-point colour or extra channels: "
                    "save it with 16 bits, or as grey 32-bit floats, or pass tifffile.imread(path) from Python"
                ) from error
            raise RastError("it is not an image of a known format: save it as PNG, TIFF or JPEG") from error
        _checked(image)
        return decode(image, file)


def _checked(image: Image.Image) -> Image.Image:
    if image.format == "FITS":  # Pillow ignores its byte order, its offset and its further planes
        raise RastError(FITS)
    if image.format == "EPS":  # Pillow would hand it to Ghostscript to run
        raise RastError("it is PostScript, which has no pixels: save it as PNG")
    _require_size(image.height, image.width)
    return image


def _from_array(source: NDArray[Any]) -> Pixels:
    array = np.asarray(source)
    if array.dtype.kind not in "biuf" or not (array.ndim == 2 or (array.ndim == 3 and 1 <= array.shape[2] <= 4)):
        raise RastError(
            f"it has shape {array.shape} and type {array.dtype}: "
            "give real numbers as (height, width), or (height, width, channels) with up to 4 channels"
        )
    _require_size(array.shape[0], array.shape[1])
    if hasattr(source, "mask") and np.ma.getmaskarray(source).any():
        array = np.where(np.ma.getmaskarray(source), np.nan, array)
    return np.atleast_3d(array * np.uint8(255) if array.dtype == bool else array)


def _require_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise RastError(f"it has more than {MAX_PIXELS:,} pixels ({width} x {height}): shrink or crop it")
    if height * width == 0:
        raise RastError(f"it has no pixels ({width} x {height}): check how it was cropped")
