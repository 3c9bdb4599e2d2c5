"""The interfaces that plugins implement, with the contract that each must keep.

A plugin is a frozen dataclass. Its fields are its options: numbers, strings, booleans, None or tuples of those.
It changes none of its inputs, gives equal output for equal input, and can be pickled for a worker process.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Complexes, Floats, Integers, ending_in_one

INTERFACE_VERSION = 1

SINGLE_ROUNDING = 4e-6
"""The error allowed to a linear family that works in single precision, as a share of the largest coordinate."""

Range = float | tuple[float, float]
"""(low, high), or one number to fix the parameter."""

RADIANS = "radians"
Angle = Annotated[Range, RADIANS]
"""An option marked RADIANS is typed and shown in degrees on the command line."""

Codebook = Mapping[str, NDArray[Any]]
"""All that a quantizer has learned, as plain numeric arrays, so that it is stored without pickle."""


@dataclass(frozen=True, eq=False)
class Features:
    """The local features of one image."""

    xy: Floats  # (n, 2) in the pixels of the image given, with pixel centres at integers
    descriptors: Floats  # (n, d)
    group: Integers  # (n,) from 0; only features of one group may match, as the paper's patches of one size
    angle: Floats | None = None  # (n,) radians, if the feature turns with the image
    scale: Floats | None = None  # (n,) pixels, if the feature grows with the image
    pixel_size: float = 1.0  # how many of the image's pixels make one of those that the feature worked in


@runtime_checkable
class Feature(Protocol):
    """Turns an image into points with descriptors."""

    def extract(self, image: Floats) -> Features:
        """Find the local features of an image, and describe each. A blank or tiny image gives none.

        image: (height, width) grey values from 0 to 1.
        """


@runtime_checkable
class Quantizer(Protocol):
    """Turns descriptors into labels, so that only similar features may match."""

    def fit(self, descriptors: Floats) -> Codebook:
        """Learn a codebook.

        descriptors: (n, d) the training descriptors, however few.
        """

    def labels(self, codebook: Codebook, descriptors: Floats) -> Integers:
        """Give each descriptor k labels from 0 up, the best first, as (n, k).

        codebook: what `fit` returned, perhaps after it was stored and read again.
        descriptors: (n, d) the descriptors to label; n may be 0.
        """


class Region(NamedTuple):
    """Where a box of shapes can put a point. Points are complex numbers, x + iy.

    The shape `centre + u * half`, with every u[k] from -1 to 1, puts the point within `slack` of
    `position + sum(u[k] * moves[k])`. So `moves[k]` is how far, and which way, parameter k can move the point.
    """

    position: Complexes  # (...) where the box's centre puts the point, exactly
    moves: Complexes  # (m, ...)
    slack: Floats  # (...) goes to 0 with the box's size

    def radius(self) -> Floats:
        """Give the radius of a disc about `position` that holds the region."""
        return longest_sum(self.moves.real, self.moves.imag) + self.slack


def longest_sum(x: Floats, y: Floats) -> Floats:
    """Bound the length of sum(u[k] * (x[k], y[k])) for all u[k] from -1 to 1.

    Its square is at most the sum, over all k and l, of the absolute dot products of vectors k and l.
    """
    square = (x * x + y * y).sum(axis=0)
    for k in range(1, len(x)):
        for m in range(k):
            square += 2 * np.abs(x[m] * x[k] + y[m] * y[k])
    length: Floats = np.sqrt(square)
    return length


@runtime_checkable
class Family(Protocol):
    """The transformations x' = warp(x - pivot) + pivot + (tx, ty).

    The search handles the translation. The family gives the warp, whose m parameters are called the shape.

    An optional attribute `linear = True` promises warp(a - b) = warp(a) - warp(b). It speeds the search, and lets it
    compare directions. A linear family may be given complex64 points, and may then work in single precision. With two
    shape parameters it may also have `shapes_taking(z, w, slack)`, as RST does, which speeds a search of wide ranges.
    """

    @property
    def pivot(self) -> tuple[float, float]:
        """The point (x, y) about which the warp acts."""

    @property
    def ranges(self) -> Mapping[str, tuple[float, float]]:
        """(low, high) by name: "tx" and "ty", which alone may be infinite, and then the shape."""

    def warp_matrix(self, shape: Floats) -> Floats:
        """Give the 3x3 matrix of the warp, which acts on points measured from the pivot.

        shape: (m,) one value for each shape parameter, in the order of `ranges`.
        """

    def enclose(self, centres: Floats, half: Floats, box: Integers, z: Complexes) -> Region:
        """Say where boxes of shapes can put points. A region that is too small makes the search miss optima.

        centres: (m, boxes) the shape at the centre of each box.
        half: (m,) half of each side, the same for all the boxes.
        box: for each point, the index of its box in `centres`.
        z: the points as x + iy, measured from the pivot. `box` and `z` broadcast to the shape of the result.
        """


def matrix_of(family: Family, parameters: Iterable[float]) -> Floats:
    """Give the 3x3 matrix for parameters in the order of `family.ranges`. Its last entry is 1, unless it is 0."""
    tx, ty, *shape = parameters
    matrix = np.array(family.warp_matrix(np.array(shape, float)), float)
    pivot = np.array(family.pivot, float)
    matrix[:, 2] -= matrix[:, :2] @ pivot
    matrix[:2] += np.outer(pivot, matrix[2])
    matrix[:2] += np.outer((tx, ty), matrix[2])
    return ending_in_one(matrix)


@runtime_checkable
class Quality(Protocol):
    """What a pair adds to the score, from 0 to 1: a non-increasing function of its distance.

    An optional method `envelope(square)` gives a function of the squared distance that is convex, non-increasing
    and never below the quality. It speeds the search for a smooth quality.
    """

    @property
    def reach(self) -> float:
        """The distance beyond which the quality is 0."""

    def __call__(self, distance: Floats) -> Floats:
        """Give the quality at each distance, in an array of the same shape.

        distance: an array of any shape, of distances of 0 or more in the scene's units.
        """


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """What a matcher compares: the features of one image or shape."""

    xy: Floats  # (n, 2)
    size: tuple[float, float]  # the width and height of the frame, from (0, 0), that holds the points
    descriptors: Floats | None = None  # (n, d)
    labels: Integers | None = None  # (n,) words from 0 up
    angles: Floats | None = None  # (n,) radians, if the features turn with the image
    scales: Floats | None = None  # (n,) in the units of xy, if the features grow with the image


@dataclass(frozen=True, eq=False)
class Similarity:
    """A matcher's verdict on two feature sets."""

    score: float  # higher is more alike
    pairs: Integers | None = None  # (k, 2) indices into the two sets, where the method has correspondences


@runtime_checkable
class Matcher(Protocol):
    """A way to compare two feature sets, such as RAST or a bag of words."""

    def compare(self, reference: FeatureSet, scene: FeatureSet) -> Similarity:
        """Say how alike two sets are. Either may be empty.

        reference: the features of the model, such as a training image.
        scene: the features of the image in which to look for it.

        An optional attribute `uses_descriptors = False` spares the detector from extracting them again.
        """
