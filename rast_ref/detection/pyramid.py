"""Copies of an image at a ladder of sizes, so that an object of any size has about the template's in one of them.

Level 0 has the template's area, and each level is STEP times as wide as the one before. The ladder hangs on the
image's area, so neither its height nor its number of pixels says where the object should be.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rast_ref.decisions import Pooled
from rast_ref.features.resizing import extract_rescaled, rescaled
from rast_ref.interfaces import Codebook
from rast_ref.pipeline import Frame, Preset, labelled_points
from rast_ref.points import Floats, Integers, Points

STEP = 2 ** (1 / 3)
COARSEST = -2  # for an object that the image cuts off


@dataclass(frozen=True, eq=False)
class Level:
    points: Points  # in the level's working frame
    to_pixels: Floats  # 3x3, from there to the image, with any mirroring

    def without(self, indices: Integers) -> "Level":
        xy, labels = (np.delete(np.asarray(rows), indices, axis=0) for rows in (self.points.xy, self.points.labels))
        return Level(Points(xy, labels), self.to_pixels)


def steps(image: Floats, rule: Pooled, pixel_size: float) -> list[int]:
    """Number the levels to search, the likeliest first.

    An image is enlarged little further than the object images were, which had this `pixel_size`: it has no more detail.
    """
    finest = min(1 / rule.smallest, math.sqrt(image.size / rule.area) / min(pixel_size, 1))
    return sorted(range(COARSEST, max(1, round(math.log(finest, STEP) + 0.25)) + 1), key=abs)


def levels(image: Floats, preset: Preset, rule: Pooled, codebook: Codebook, numbers: Iterable[float]) -> list[Level]:
    sizes = [math.sqrt(image.size / rule.area) / STEP**number for number in numbers]
    # A large image is shrunk once, and not again for each level.
    shrink = min(sizes) / 2 if min(sizes) > 4 else 1.0
    small = (image if shrink == 1 else rescaled(image, shrink)).astype(np.float32)
    made = []
    for size in sizes:
        for way in (1, -1) if rule.mirror else (1,):
            features = extract_rescaled(preset.feature.extract, small[:, ::way], size / shrink)
            points = labelled_points(features, Frame.of(small, features), preset.quantizer, codebook)
            made.append(Level(points, Frame(image.shape[1], image.shape[0], size).to_pixels * (way, 1, 1)))
    return made
