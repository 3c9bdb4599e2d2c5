"""From an image's features to the labelled points that the search takes, and from its answer back to pixels.

Points are matched in the working frame: its origin is the centre of the image, and its unit is the pixel that the
feature worked in. The paper's ranges and tolerance are stated in that frame.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from rast_ref.decisions import BestHalf, Decision
from rast_ref.errors import RastError
from rast_ref.families import RST
from rast_ref.features.patches import Patches
from rast_ref.features.resizing import extract_rescaled
from rast_ref.interfaces import Codebook, Family, Feature, Features, FeatureSet, Quality, Quantizer
from rast_ref.points import Floats, Integers, Points
from rast_ref.qualities import Bounded
from rast_ref.quantizers.lbg import LBG

WORDS = 2**32  # a label is group * WORDS + word, so equal labels mean the same word in the same group


@dataclass(frozen=True)
class Preset:
    """The four plugins that make a way of matching images, and a detector's rule.

    The family and quality are in the working frame.
    """

    feature: Feature
    quantizer: Quantizer
    family: Family
    quality: Quality
    decision: Decision = field(default_factory=BestHalf)

    def extract(self, image: Floats) -> Features:
        """Describe a whole image. For a template it is first rescaled to the template's area."""
        if area := self.decision.area:
            return extract_rescaled(self.feature.extract, image, math.sqrt(image.size / area))
        return self.feature.extract(image)

    def describe(self, image: Floats, codebook: Codebook) -> tuple[Features, "Frame", Points]:
        """Give an image's features, its working frame, and its labelled points in that frame."""
        features = self.extract(image)
        frame = Frame.of(image, features)
        return features, frame, labelled_points(features, frame, self.quantizer, codebook)


PAPER = Preset(
    Patches(height=225, points=500, sizes=(7, 11, 21, 31), side=15, floor=0.124),  # 1,730 patches on average
    LBG(dimensions=40, dropped=1, clusters=2048, labels_per_descriptor=1),
    RST(tx=(-200, 200), ty=(-100, 100), angle=(-0.1, 0.1), scale=(0.8, 1.2)),
    Bounded(4.0),
)


def preset(name: str, **others: Preset) -> Preset:
    """Give the preset that users call `name`: the paper's, or one of the `others` that a command offers."""
    presets = others | {"paper": PAPER}
    if name not in presets:
        raise RastError(f"there is no preset named '{name}': choose from {', '.join(presets)}")
    return presets[name]


@dataclass(frozen=True)
class Frame:
    """The working frame of one image: pixel = centre + pixel_size * working.

    >>> Frame(width=101, height=51, pixel_size=2.0).to_pixels.tolist()
    [[2.0, 0.0, 50.0], [0.0, 2.0, 25.0], [0.0, 0.0, 1.0]]
    """

    width: int
    height: int
    pixel_size: float

    @classmethod
    def of(cls, image: Floats, features: Features) -> "Frame":
        return cls(image.shape[1], image.shape[0], float(features.pixel_size))

    @property
    def centre(self) -> tuple[float, float]:
        return (self.width - 1) / 2, (self.height - 1) / 2

    @property
    def to_pixels(self) -> Floats:
        x, y = self.centre
        return np.array([[self.pixel_size, 0, x], [0, self.pixel_size, y], [0, 0, 1]])

    @property
    def to_working(self) -> Floats:
        return np.linalg.inv(self.to_pixels)


def labelled_points(features: Features, frame: Frame, quantizer: Quantizer, codebook: Codebook) -> Points:
    """Give one point in the working frame for each feature, in order. Its (k,) labels join a word with its group."""
    words = quantizer.labels(codebook, features.descriptors)
    labels = features.group.astype(np.int64)[:, None] * WORDS + words
    return Points((features.xy - frame.centre) / frame.pixel_size, labels, angles=features.angle)


def groups_and_words(labels: Integers) -> tuple[Integers, Integers]:
    """Take the labels of `labelled_points` apart again."""
    return labels // WORDS, labels % WORDS


def feature_set(
    points: Points, frame: Frame, groups: int, descriptors: Floats | None, scales: Floats | None = None
) -> FeatureSet:
    """Give labelled points as a matcher takes them: from the frame's corner, with the best (word, group) from 0 up.

    `scales` are the features' own, in the image's pixels.
    """
    size = frame.width / frame.pixel_size, frame.height / frame.pixel_size
    group, word = groups_and_words(np.asarray(points.labels)[:, 0])
    labels = word * groups + np.minimum(group, groups - 1)
    scales = None if scales is None else scales / frame.pixel_size
    return FeatureSet(points.xy + np.divide(size, 2), size, descriptors, labels, points.angles, scales)


def matrix_in_pixels(matrix: Floats, reference: Frame, scene: Frame) -> Floats:
    """Turn a 3x3 map between two working frames into the same map between the images' own pixels."""
    return scene.to_pixels @ matrix @ reference.to_working


def matrix_in_working_frames(matrix: Floats, reference: Frame, scene: Frame) -> Floats:
    """Turn a 3x3 map between two images' own pixels into the same map between their working frames."""
    return scene.to_working @ matrix @ reference.to_pixels
