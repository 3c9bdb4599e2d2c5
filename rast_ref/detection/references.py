"""The training images of the object, as a model keeps them."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from PIL import Image

from rast_ref.detection.sources import Source
from rast_ref.features.resizing import rescaled
from rast_ref.files.images import read_grey
from rast_ref.interfaces import Codebook
from rast_ref.pipeline import Frame, Preset
from rast_ref.points import Floats, Integers, Points

PICTURE_HEIGHT = 120  # a copy is not shrunk below this, even if the feature works on a smaller one
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a template lies in an image, and what the image shows there. template/template.py defines the terms."""

    pose: Floats  # to the image's pixels
    window: Integers

    def similarity(self, other: "Placement") -> float:
        """Give the share of their keys that two windows have in common, from 0 to 1: the cosine between them."""
        shared = len(np.intersect1d(self.window, other.window, assume_unique=True))
        return shared / math.sqrt(max(len(self.window) * len(other.window), 1))


@dataclass(frozen=True, eq=False)
class Reference:
    """One training image of the object."""

    name: str
    digest: str  # of the training image, so that it is recognised when it comes again
    frame: Frame
    points: Points  # in the working frame
    png: bytes  # a grey copy, shrunk about its centre by `shrink`
    scales: Floats | None = None  # of the features, in the image's pixels
    placement: Placement | None = None  # of the model's template

    @classmethod
    def of(cls, preset: Preset, codebook: Codebook, source: Source) -> "Reference":
        image, png = read_grey(source.image), io.BytesIO()
        features, frame, points = preset.describe(image, codebook)
        reference = cls(source.short_name, source.digest, frame, points, b"", features.scale)
        Image.fromarray(np.round(rescaled(image, reference.shrink) * 255).astype(np.uint8)).save(png, "PNG")
        return replace(reference, png=png.getvalue())

    @property
    def shrink(self) -> float:
        return max(1.0, min(self.frame.pixel_size, self.frame.height / PICTURE_HEIGHT))

    def picture(self) -> Floats:
        return read_grey(Image.open(io.BytesIO(self.png), formats=["PNG"]))


def spread(items: Sequence[Item], count: int | None) -> list[Item]:
    """Choose up to `count` items evenly, since neighbours in a folder tend to be alike. None takes all.

    >>> spread(range(10), 3)
    [0, 3, 6]
    """
    count = min(count or len(items), len(items))
    return [items[k * len(items) // count] for k in range(count)]
