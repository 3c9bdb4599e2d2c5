"""Get the samples that an image file really holds, from the library that reads its format whole."""

import io
import logging
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageMode, ImageSequence, PngImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from rast_ref.errors import RastError
from rast_ref.files import astro
from rast_ref.files.raster import MAX_PIXELS, Pixels, Raster, require_size, upright

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
CAMERA_RAW = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2")  # TIFFs, whose first page is a preview
STRIP = 2**17  # pixels
# Photoshop's XMP outgrows Pillow's limit for one text. Its limit for all texts together still holds.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())  # it warns of harmless metadata


def decode(file: BinaryIO, name: str = "", directory: int = 0) -> list[Raster]:
    file.seek(0)
    start = file.read(32)
    file.seek(0)
    if astro.is_fits(name, start):
        return astro.read_images(file)
    if name.lower().endswith(CAMERA_RAW):
        raise RastError("it is a camera's raw file: develop it to PNG, TIFF or JPEG")
    if start.startswith(TIFF_STARTS):
        from rast_ref.files import tiff  # which takes a while to import

        if rasters := tiff.read(file, directory):
            return rasters
    try:
        image = Image.open(file)  # given a name, Pillow would map the file into memory, and turn a TIFF wrongly
    except UnidentifiedImageError as error:
        raise RastError("it is not an image of a known format: save it as PNG, TIFF or JPEG") from error
    except Image.DecompressionBombError as error:
        raise RastError(f"it has more than {MAX_PIXELS:,} pixels: shrink or crop it") from error
    # The further frames of a phone's JPEG and of a Photoshop file are previews and layers of the first.
    several = getattr(image, "is_animated", False) and image.format not in ("MPO", "PSD") and not directory
    require_size((image.n_frames if several else 1, image.height, image.width, 1))  # type: ignore[attr-defined]
    if directory:
        image.seek(directory)
    deep = None if several else _deep_samples(image, file, start)
    return [Raster.of(_pixels(frame, deep)) for frame in (ImageSequence.Iterator(image) if several else [image])]


def from_pillow(image: Any) -> list[Raster]:
    """Pillow misreads many TIFF and FITS files, so go back to the file unless the caller has changed the pixels."""
    require_size((image.height, image.width, 1))
    if image.format in ("TIFF", "FITS"):
        handle: Any = getattr(image, "_fp", image.fp)  # a TIFF holds on to its file, for its other pages
        is_open = isinstance(handle, io.IOBase) and not handle.closed
        with suppress(OSError), nullcontext(handle) if is_open else Path(image.filename).open("rb") as file:
            if image.tile or _is_unchanged(image, file):
                return decode(file, directory=image.tell())
    return [Raster.of(_pixels(image))]


def _is_unchanged(image: Any, file: BinaryIO) -> bool:
    with Image.open(image.filename or file) as fresh:
        fresh.seek(image.tell())
        return bool(fresh.tobytes() == image.tobytes())


def _deep_samples(image: Any, file: BinaryIO, start: bytes) -> Pixels | None:
    """Decode what Pillow would cut to 8 bits, or whose transparent colour it would miss."""
    keyed = "transparency" in image.info and image.mode != "P"
    is_png = image.format == "PNG" and (keyed or (start[24] == 16 and image.mode != "I;16"))  # the header's depth
    if is_png or (image.format == "JPEG2000" and image.mode in ("RGB", "RGBA", "LA")):
        import imagecodecs

        file.seek(0)
        return np.atleast_3d((imagecodecs.png_decode if is_png else imagecodecs.jpeg2k_decode)(file.read()))
    if image.format == "PPM" and image.tile[0].codec_name == "ppm":  # binary, and white is not 255
        white, shape = image.tile[0].args[-1], (image.height, image.width, len(image.getbands()))
        file.seek(image.tile[0].offset)
        samples = np.frombuffer(file.read(), ">u2" if white > 255 else "u1", np.prod(shape))
        return np.asarray(np.round(samples * (65535 / white)), np.uint16).reshape(shape)
    return None


def _pixels(image: Image.Image, deep: Pixels | None = None) -> Pixels:
    """Give the upright samples of a Pillow image, or turn its `deep` samples upright."""
    if image.format == "EPS":  # Pillow would hand it to Ghostscript to run
        raise RastError("it is PostScript, which has no pixels: save it as PNG")
    pixels, orientation = _samples(image) if deep is None else deep, None
    with suppress(Exception):  # damaged metadata do not spoil the picture
        orientation = image.getexif().get(Tag.Orientation)
    return upright(pixels, orientation)


def _samples(image: Image.Image) -> Pixels:
    """Copy the pixels strip by strip, which stays in the cache. `np.asarray` would copy the whole image twice."""
    image.load()
    mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
    mode = "I;16" if (image.format, image.mode) == ("PPM", "I") else image.mode if image.mode[0] in "IF" else mode
    samples = np.empty((image.height, image.width, Image.getmodebands(mode)), ImageMode.getmode(mode).typestr)
    rows = max(1, STRIP // image.width)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        samples[top : top + rows] = np.atleast_3d(np.asarray(strip if strip.mode == mode else strip.convert(mode)))
    return samples
