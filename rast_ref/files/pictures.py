"""Make pictures of a match, and save them. Every matrix maps reference to scene, with pixel centres at integers."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from rast_ref.errors import RastError
from rast_ref.files.atomic import writing
from rast_ref.files.decoding import Pixels
from rast_ref.files.encoding import write_png16, write_tiff
from rast_ref.files.images import ImageSource, known_pixels, opacity, read_grey, read_pixels, split_alpha
from rast_ref.points import LARGEST, Floats, transform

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
    if (
        np.shape(matrix) != (3, 3)
        or not np.isfinite(matrix).all()
        or not 1 / LARGEST < abs(np.linalg.det(matrix)) < LARGEST
    ):
        raise RastError("cannot warp the image: give a 3x3 matrix that is finite and has an inverse")
    pixels = read_pixels(source)
    colour, alpha = split_alpha(pixels)
    known = known_pixels(colour)
    # Weighting keeps transparent and missing pixels from bleeding into their neighbours.
    weight = None if alpha is None and known.all() else known * (1.0 if alpha is None else opacity(alpha))
    if weight is None:
        planes = [_as_type(_moved(plane, matrix, shape), pixels.dtype) for plane in np.moveaxis(colour, 2, 0)]
    else:
        cover = _moved(weight, matrix, shape)
        missing = _moved(~known, matrix, shape) > 0.5
        planes = []
        for plane in np.moveaxis(colour, 2, 0):
            mean = _moved(np.where(known, plane, 0) * weight, matrix, shape) / np.where(cover > 0, cover, 1)
            planes.append(_as_type(np.where(missing, plane[~known][0], mean) if missing.any() else mean, pixels.dtype))
        planes += [] if alpha is None else [_as_type(_moved(alpha, matrix, shape), pixels.dtype)]
    return planes[0] if len(planes) == 1 else np.stack(planes, axis=2)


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
    kind = Image.registered_extensions().get(Path(path).suffix.lower(), "")
    if kind not in Image.SAVE or kind in ("ICO", "ICNS"):  # icons are resized as they are saved
        raise RastError(f"cannot write {path}: its extension names no image format; use .png, .tif or .jpg")
    return kind


def save(picture: Image.Image | Pixels, path: str | os.PathLike[str]) -> None:
    """Write a picture, whole or not at all, in the format of the path's extension, unless that would lose depth."""
    kind, pixels = image_format(path), read_pixels(picture)
    deep = pixels.dtype != np.uint8
    if deep and kind != "TIFF" and not (kind == "PNG" and pixels.dtype == np.uint16):
        raise RastError(f"cannot write {path}: {kind} cannot hold {pixels.dtype} pixels; use .tif")
    if pixels.shape[2] in (2, 4) and kind not in WITH_ALPHA:
        raise RastError(f"cannot write {path}: {kind} cannot hold transparency; use .png or .tif")
    with writing(path) as file:
        if not deep:
            image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
            try:
                image.save(file, kind, **({"quality": 95} if kind in ("JPEG", "WEBP") else {}))
            except ValueError as error:
                raise RastError(f"cannot write {path}: {error}; use .png or .tif") from error
        elif kind == "PNG":
            write_png16(pixels, file)
        else:  # few programs read 16-bit or 64-bit floats
            write_tiff(pixels.astype(np.float32) if pixels.dtype.kind == "f" else pixels, file)


def _moved(plane: Pixels, matrix: Floats, shape: Sequence[int]) -> Floats:
    """Resample one channel bilinearly, in single precision."""
    picture = Image.fromarray(plane.astype(np.float32))
    # Sampling a much finer image would skip pixels, and lose stars and thin lines: average them first.
    step = int(1.001 * abs(matrix[2][2]) / max(np.linalg.norm(np.asarray(matrix)[:2, :2], 2), 1e-9))
    step = min(max(step, 1), *picture.size)
    to_edges = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # Pillow has pixel centres at half-integers
    inverse = np.diag([1, 1, step]) @ to_edges @ np.linalg.inv(matrix) @ np.linalg.inv(to_edges)
    coefficients = (inverse / inverse[2, 2]).ravel()[:8].tolist()
    method = Image.Transform.PERSPECTIVE if any(coefficients[6:]) else Image.Transform.AFFINE
    picture = picture.reduce(step) if step > 1 else picture
    picture = picture.transform((shape[1], shape[0]), method, coefficients, Image.Resampling.BILINEAR)
    return np.asarray(picture)


def _as_type(plane: Floats, dtype: np.dtype[Any]) -> Pixels:
    if dtype.kind == "f":
        return plane.astype(dtype)
    highest = np.nextafter(np.float32(np.iinfo(dtype).max + 1), np.float32(0))  # rounding must not wrap white to black
    whole = plane.round()
    return whole.clip(None, highest, out=whole).astype(dtype)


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
