"""An image pyramid, in one of whose levels an object of any size has about the template's.

Level 0 has the template's area, and each level is STEP times as wide as the one before. So neither the image's height
nor its number of pixels says how large the object should be.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from rast_ref.decisions import Pooled
from rast_ref.features.resizing import extract_rescaled, rescaled
from rast_ref.interfaces import Codebook
from rast_ref.pipeline import Frame, Preset, labelled_points
from rast_ref.points import Floats, Points

STEP = 2 ** (1 / 3)
COARSEST = -2  # for an object that the image cuts off


def log_poses(number: float) -> float:
    """Give the logarithm of the number of poses in a level, relative to level 0.

    The level is STEP^number templates wide. Chance matches hang over its edges by up to about a quarter of a template,
    which leaves STEP^number - 1/2 templates of room along each axis.
    """
    return 2 * math.log(max(2 * STEP**number - 1, 1))


class Level(NamedTuple):
    points: Points  # in the level's working frame
    to_pixels: Floats  # 3x3, from there to the image, with any mirroring
    log_poses: float


@dataclass(frozen=True, eq=False)
class Pyramid:
    """Turns images into levels of labelled points."""

    preset: Preset
    codebook: Codebook

    @property
    def rule(self) -> Pooled:
        return cast(Pooled, self.preset.decision)

    def numbers(self, image: Floats, pixel_size: float) -> list[int]:
        """Number the levels to search, the likeliest first.

        An image has no more detail when enlarged, so it is enlarged little more than the object images were, which
        had this `pixel_size`.
        """
        finest = min(1 / self.rule.smallest, math.sqrt(image.size / self.rule.area) / min(pixel_size, 1))
        return sorted(range(COARSEST, max(1, round(math.log(finest, STEP) + 0.25)) + 1), key=abs)

    def levels(self, image: Floats, numbers: Sequence[float]) -> list[Level]:
        """Give these levels, each followed by its mirror image if the rule asks for that."""
        sizes = [math.sqrt(image.size / self.rule.area) / STEP**number for number in numbers]
        # A large image is shrunk once, and not again for each level.
        shrink = min(sizes) / 2 if min(sizes) > 4 else 1.0
        small = (image if shrink == 1 else rescaled(image, shrink)).astype(np.float32)
        made = []
        for number, size in zip(numbers, sizes, strict=True):
            for way in (1, -1) if self.rule.mirror else (1,):
                features = extract_rescaled(self.preset.feature.extract, small[:, ::way], size / shrink)
                points = labelled_points(features, Frame.of(small, features), self.preset.quantizer, self.codebook)
                to_pixels = Frame(image.shape[1], image.shape[0], size).to_pixels * (way, 1, 1)
                made.append(Level(points, to_pixels, log_poses(number)))
        return made
