"""What `train`, `detect` and `evaluate` need of a detector, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from rast_ref.detection.examples import Examples, Sampling
from rast_ref.detection.references import Reference
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Job
from rast_ref.detection.sources import Source, Unreadable
from rast_ref.points import Floats, transform

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in an image's pixels."""


@dataclass(frozen=True, eq=False)
class Location:
    """Where an object lies, in the pixels of the image and of the reference as it was given to `train`."""

    score: float
    box: Box  # cut to the image
    reference: Reference  # the one most like this object
    matrix: Floats  # 3x3, reference to image
    points: Floats  # (k, 2) the image's matched points


@dataclass(frozen=True, eq=False)
class Outcome:
    """A detector's result for one image. Only `locate` gives the last two fields."""

    score: float
    searches: int
    unproved: int  # searches that ended without proving their optimum
    similarities: Sequence[float] = ()  # to each of the references
    locations: Sequence[Location] = ()  # the best match, and then the others above the threshold


class Detector(Protocol):
    """A way to score images. It is a dataclass, whose public fields are some of those of `Model`."""

    sampling: ClassVar[Sampling]
    leaves_one_out: ClassVar[bool]  # whether `score` can leave an image out of its own references

    @classmethod
    def train(cls, examples: Examples, false_alarms: float | None, job: Job) -> tuple["Detector", float, Roc]:
        """Give a detector, its threshold for that rate of false alarms, and the examples' cross-validated scores."""

    def score(self, sources: Sequence[Source], job: Job) -> Iterator[Outcome | Unreadable]:
        """Score each image in order."""

    def locate(self, sources: Sequence[Source], threshold: float, job: Job) -> Iterator[Outcome | Unreadable]:
        """Score each image in order, compare it with the references, and find the objects in it."""


def moved_box(matrix: Floats, corners: Floats, shape: tuple[int, ...]) -> Box:
    """Move the rectangle with these two corners. Give the box about it, cut to an image of this (height, width)."""
    all_four = np.array([(x, y) for x in corners[:, 0] for y in corners[:, 1]])
    inside = transform(matrix, all_four).clip(0, (shape[1] - 1, shape[0] - 1))
    (left, top), (right, bottom) = inside.min(axis=0).tolist(), inside.max(axis=0).tolist()
    return left, top, right, bottom
