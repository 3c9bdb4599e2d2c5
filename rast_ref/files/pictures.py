"""Make pictures of a match, and save them. Every matrix maps reference to scene, with pixel centres at integers."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from rast_ref.errors import RastError, naming
from rast_ref.files import astro
from rast_ref.files.atomic import writing
from rast_ref.files.images import ImageSource, missing_samples, opacity, read_grey, read_pixels
from rast_ref.files.raster import Pixels, Raster
from rast_ref.files.reading import damage_as
from rast_ref.options import LARGEST
from rast_ref.points import Floats, transform

CROSS = (255, 48, 48)
OUTLINE = (255, 214, 0)
GAP = 8  # pixels between panels
PANEL = 1600  # the longest side of a panel
WITH_ALPHA = ("PNG", "TIFF", "WEBP", "AVIF", "TGA", "JPEG2000")


def warp(source: ImageSource, matrix: Floats, shape: Sequence[int]) -> Pixels:
    """Move an image into a frame of `shape` (height, width), keeping its channels and number type. The rest is 0.

    Gives (height, width) for a grey image, and (height, width, channels) otherwise.
    Missing pixels keep their mark, such as NaN.
    """
    moved: Pixels = warp_raster(Raster.of(read_pixels(source)), matrix, shape).samples[0]
    return moved[..., 0] if moved.shape[2] == 1 else moved


def warp_raster(raster: Raster, matrix: Floats, shape: Sequence[int]) -> Raster:
    """Move every channel of every page."""
    is_matrix = np.shape(matrix) == (3, 3) and np.isfinite(matrix).all()
    if not (is_matrix and 1 / LARGEST < abs(np.linalg.det(matrix)) < LARGEST):
        raise RastError("cannot warp the image: give a 3x3 matrix that is finite and has an inverse")
    pages, height, width, channels = raster.samples.shape
    if raster.tiff:  # the pixels of another frame may have another size
        raster = replace(raster, tiff=raster.tiff | {"units": {}, "resolution": {}})
    both = np.array([matrix, np.linalg.inv(matrix)])
    # Copy samples where pixel centres land on pixel centres, and where a mean of two values would mean nothing.
    if np.abs(both - both.round()).max() < 1e-9 or raster.model == "palette" or raster.samples.dtype == bool:
        numbers = _moved(np.arange(1, height * width + 1, dtype=np.int32).reshape(height, width), matrix, shape, True)
        moved = raster.samples.reshape(pages, -1, channels).take(numbers - 1, axis=1)
        moved[:, numbers == 0] = 0
        return replace(raster, samples=moved)
    moved = np.empty((pages, shape[0], shape[1], channels), raster.samples.dtype)
    for samples, target in zip(raster.samples, moved, strict=True):
        weight = None if raster.alpha is None or raster.premultiplied else opacity(samples[..., raster.alpha])
        for c in range(channels):
            target[..., c] = _interpolated(samples[..., c], None if c == raster.alpha else weight, matrix, shape)
    return replace(raster, samples=moved)


def overlay(reference: ImageSource, scene: ImageSource, matrix: Floats, crosses: Floats | None = None) -> Image.Image:
    """Blend the moved reference into the scene, outline it, and mark (k, 2) scene points with crosses."""
    piece, ground = _visible(reference), _visible(scene)
    cover = warp(np.ones_like(piece), matrix, ground.shape) / 2
    picture = _picture(ground + cover * (warp(piece, matrix, ground.shape) - ground))
    height, width = piece.shape
    corners = transform(matrix, np.array([[0, 0], [width, 0], [width, height], [0, height], [0, 0]]) - 0.5)
    stroke = max(1, round(max(picture.size) / 700))
    draw = ImageDraw.Draw(picture)
    draw.line(corners.round().ravel().tolist(), OUTLINE, stroke)
    for x, y in [] if crosses is None else np.round(crosses).tolist():
        draw.line([x - 3 * stroke, y, x + 3 * stroke, y], CROSS, stroke)
        draw.line([x, y - 3 * stroke, x, y + 3 * stroke], CROSS, stroke)
    return picture


def triple(
    reference: ImageSource,
    scene: ImageSource,
    matrix: Floats,
    crosses: Floats | None = None,
    boxes: Sequence[Sequence[float]] = (),
) -> Image.Image:
    """Set the scene, the reference and their overlay side by side, as in the paper's Figure 4.

    Each box (left, top, right, bottom) is drawn on the scene.
    """
    (piece, shrink_piece), (ground, shrink_ground) = _panel(_visible(reference)), _panel(_visible(scene))
    marks = None if crosses is None else transform(shrink_ground, np.reshape(crosses, (-1, 2)))
    both = overlay(piece, ground, shrink_ground @ matrix @ np.linalg.inv(shrink_piece), marks)
    panels = [_picture(ground), _picture(piece), both]
    for box in boxes:
        corners = transform(shrink_ground, np.reshape(box, (2, 2))).round().ravel().tolist()
        ImageDraw.Draw(panels[0]).rectangle(corners, outline=OUTLINE, width=max(1, round(max(ground.shape) / 400)))
    height = max(panel.height for panel in panels)
    sheet = Image.new("RGB", (sum(panel.width + GAP for panel in panels) - GAP, height), "white")
    left = 0
    for panel in panels:
        sheet.paste(panel, (left, (height - panel.height) // 2))
        left += panel.width + GAP
    return sheet


def image_format(path: str | os.PathLike[str]) -> str:
    """Name the format that a path's extension asks for."""
    kind = (Image.registered_extensions() | dict.fromkeys(astro.FITS_SUFFIXES, "FITS")).get(Path(path).suffix.lower())
    if kind is None or kind not in {*Image.SAVE, "FITS"} - {"ICO", "ICNS"}:  # icons are resized as they are saved
        raise RastError(f"cannot write {path}: its extension names no image format; use .png, .tif or .jpg")
    return kind


def save(picture: Image.Image | Pixels, path: str | os.PathLike[str]) -> None:
    """Write a picture, whole or not at all, in the format of the path's extension, unless that would lose depth."""
    pixels = read_pixels(picture)  # few programs read 16-bit or 64-bit floats
    save_rasters([Raster.of(pixels.astype(np.float32) if pixels.dtype.kind == "f" else pixels)], path)


def save_rasters(rasters: Sequence[Raster], path: str | os.PathLike[str]) -> None:
    """Write all pages and channels, or refuse a format that cannot hold them."""
    kind, first = image_format(path), rasters[0]
    with writing(path) as file, naming(f"cannot write {path}"), damage_as(f"{kind} cannot hold it", "use .tif"):
        if kind == "TIFF":
            from rast_ref.files import tiff  # which takes a while to import

            return tiff.write(rasters, file)
        if kind == "FITS" and all(it.samples.shape[3] == 1 and it.model == "minisblack" for it in rasters):
            return astro.write_images(rasters, file)
        pages, height, width, channels = first.samples.shape
        if len(rasters) * pages > 1 or channels > first.colours + (first.alpha is not None) or kind == "FITS":
            raise ValueError("it has several pages or channels")
        pixels = first.picture(0)
        pixels = np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        if first.alpha is not None and kind not in WITH_ALPHA:
            raise ValueError("it has transparency")
        if pixels.dtype == np.uint8:
            Image.fromarray(pixels).save(file, kind, **({"quality": 95} if kind in ("JPEG", "WEBP") else {}))
        elif pixels.dtype != np.uint16 or kind not in ("PPM", "PNG", "JPEG2000"):
            raise ValueError(f"it has {pixels.dtype} pixels")
        elif kind == "PPM":
            file.write(f"P{5 if pixels.ndim == 2 else 6} {width} {height} 65535\n".encode())
            file.write(pixels.astype(">u2").tobytes())
        else:
            import imagecodecs

            file.write(imagecodecs.png_encode(pixels, 1) if kind == "PNG" else imagecodecs.jpeg2k_encode(pixels))


def _moved(plane: Pixels, matrix: Floats, shape: Sequence[int], nearest: bool = False) -> Pixels:
    """Resample one channel bilinearly in single precision, or take the nearest of 32-bit whole numbers."""
    picture = Image.fromarray(plane if nearest else plane.astype(np.float32))
    # Sampling a much finer image would skip pixels, and lose stars and thin lines: average them first.
    step = int(1.001 * abs(matrix[2][2]) / max(np.linalg.norm(np.asarray(matrix)[:2, :2], 2), 1e-9))
    step = 1 if nearest else min(max(step, 1), *picture.size)
    to_edges = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # Pillow has pixel centres at half-integers
    inverse = np.diag([1, 1, step]) @ to_edges @ np.linalg.inv(matrix) @ np.linalg.inv(to_edges)
    coefficients = (inverse / inverse[2, 2]).ravel()[:8].tolist()
    method = Image.Transform.PERSPECTIVE if any(coefficients[6:]) else Image.Transform.AFFINE
    picture = picture.reduce(step) if step > 1 else picture
    resampling = Image.Resampling.NEAREST if nearest else Image.Resampling.BILINEAR
    return np.asarray(picture.transform((shape[1], shape[0]), method, coefficients, resampling))


def _interpolated(plane: Pixels, weight: Floats | None, matrix: Floats, shape: Sequence[int]) -> Pixels:
    """Move one channel. Weighting keeps transparent and missing pixels from bleeding into their neighbours."""
    if (missing := missing_samples(plane)) is not None:
        weight = ~missing * (1.0 if weight is None else weight)
    mean = _moved(plane if weight is None else np.where(weight > 0, plane, 0) * weight, matrix, shape)
    if weight is not None:
        mean = mean / np.maximum(_moved(weight, matrix, shape), 1e-30)
    if plane.dtype.kind != "f":  # rounding must not wrap white to black
        mean = mean.round().clip(None, np.nextafter(np.float32(np.iinfo(plane.dtype).max + 1.0), np.float32(0)))
    moved = mean.astype(plane.dtype)
    return moved if missing is None else np.where(_moved(missing, matrix, shape) > 0.5, plane[missing][0], moved)


def _visible(source: ImageSource) -> Floats:
    """Read an image for display. A dim or flat one, as deep cameras give, is stretched."""
    grey = read_grey(source)
    low, high = np.percentile(grey.ravel()[:: 1 + grey.size // 10**6], [0.1, 99.9])
    stretched: Floats = ((grey - low) / (high - low)).clip(0, 1) if 0 < high - low < 0.5 else grey
    return stretched


def _panel(grey: Floats) -> tuple[Floats, Floats]:
    """Shrink an image to fit a panel. Gives the new image, and the matrix that maps the old one onto it."""
    step = math.ceil(max(grey.shape) / PANEL)
    shift = (1 - step) / (2 * step)
    shrunk = np.asarray(Image.fromarray(grey.astype(np.float32)).reduce(step)).clip(0, 1)
    return shrunk, np.array([[1 / step, 0, shift], [0, 1 / step, shift], [0, 0, 1]])


def _picture(grey: Floats) -> Image.Image:
    return Image.fromarray(np.round(grey * 255).astype(np.uint8)).convert("RGB")
