"""Draw found outlines on their scene."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rast_ref.files.images import ImageSource, read_grey
from rast_ref.points import Booleans, Floats

SEEN, UNSEEN = (0, 220, 60), (255, 0, 200)  # told apart with any common colour blindness


def draw_outlines(scene: ImageSource, outlines: Sequence[tuple[Floats, Booleans]]) -> Image.Image:
    """Draw (n, 2) points, coloured by whether each was seen, and number the outlines from 1."""
    grey = read_grey(scene)
    low, high = grey.min(), grey.max()
    picture = Image.fromarray((255 * (grey - low) / ((high - low) or 1)).astype(np.uint8)).convert("RGB")
    draw = ImageDraw.Draw(picture)
    for xy, is_seen in outlines:
        radius = max(min(max(picture.size) / 1000, np.ptp(xy, axis=0).max() / 80), np.ptp(xy, axis=0).max() / 250, 0.5)
        for (x, y), seen in zip((xy + 0.5).tolist(), is_seen.tolist(), strict=True):
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), SEEN if seen else UNSEEN)
    for number, (xy, _) in enumerate(outlines, 1):
        font = ImageFont.load_default(max(10, round(np.ptp(xy, axis=0).max() / 6)))
        middle = tuple(xy.mean(axis=0).clip(8, np.subtract(picture.size, 8)))
        draw.text(middle, str(number), "white", font, "mm", stroke_width=2, stroke_fill="black")
    return picture
