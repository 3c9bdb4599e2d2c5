"""Describe an image at another size than its own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import Image

from rast_ref.errors import RastError
from rast_ref.interfaces import Features
from rast_ref.points import Floats

MOST_PIXELS = 50_000_000


def rescaled(image: Floats, pixel_size: float) -> Floats:
    """Shrink an image by `pixel_size` about its centre. A part-pixel is cut from the sides, so the shape is kept."""
    height, width = image.shape
    rows, columns = max(1, round(height / pixel_size)), max(1, int(width / pixel_size + 1e-9))
    if rows * columns > MOST_PIXELS:
        raise RastError(
            f"a {width} x {height} image would be worked on as {columns} x {rows}, which is over "
            f"{MOST_PIXELS:,} pixels: crop it, or give a smaller feature.height"
        )
    cut = max(0.0, (width - columns * pixel_size) / 2)
    picture = Image.fromarray(image.astype(np.float32, copy=False))
    return np.array(picture.resize((columns, rows), Image.Resampling.BILINEAR, (cut, 0, width - cut, height)))


def extract_rescaled(extract: Callable[[Floats], Features], image: Floats, pixel_size: float) -> Features:
    """Extract features from the image shrunk by `pixel_size`, and give them in the image's own pixels."""
    working = rescaled(image, pixel_size)
    found = extract(working)
    xy = (found.xy - _centre(working)) * pixel_size + _centre(image)
    scale = None if found.scale is None else found.scale * pixel_size
    return replace(found, xy=xy, scale=scale, pixel_size=pixel_size)


def _centre(image: Floats) -> Floats:
    height, width = image.shape
    return np.array([(width - 1) / 2, (height - 1) / 2])
