"""The two ways in which a detector turns its references into an image's score, each with its options."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rast_ref.errors import RastError
from rast_ref.options import require_share, require_whole
from rast_ref.points import Floats

MOST_PIXELS = 500_000  # of the largest copy of an image that is searched


@dataclass(frozen=True)
class BestHalf:
    """The paper's rule: match the image with every reference, and take the mean of the best `share` of the scores.

    >>> BestHalf().score(np.array([3, 20, 1, 12]))
    16.0
    """

    share: float = 0.5
    name: ClassVar[str] = "mean-of-best"
    area: ClassVar[None] = None  # the feature chooses the size of its working image

    def __post_init__(self) -> None:
        require_share("share", self.share, zero=False)

    def counted(self, references: int) -> int:
        """Say how many of the highest scores the rule looks at."""
        return math.ceil(self.share * references)

    def score(self, scores: Floats) -> float:
        return float(np.sort(scores)[-self.counted(len(scores)) :].mean())


@dataclass(frozen=True)
class Pooled:
    """Pool the references into one template of weighted points, and take its best match at any size.

    area: the template's area in working pixels. An object image is rescaled to it.
    points: the most (place, label) pairs to keep.
    smallest: the smallest object to look for, as the square root of its share of the image's area.
    mirror: look for the object's mirror image too, in twice the time.
    """

    area: int = 9000
    points: int = 6000
    smallest: float = 0.25
    mirror: bool = False
    name: ClassVar[str] = "pooled"

    def __post_init__(self) -> None:
        require_whole("area", self.area, 100, MOST_PIXELS)
        require_whole("points", self.points, 1)
        require_share("smallest", self.smallest, zero=False)
        if self.smallest < (least := math.sqrt(self.area / MOST_PIXELS)):
            raise RastError(f"smallest is {self.smallest}: give {least + 0.005:.2f} or more, or lower the area")


Decision = BestHalf | Pooled
RULES: dict[str, type[Decision]] = {BestHalf.name: BestHalf, Pooled.name: Pooled}
