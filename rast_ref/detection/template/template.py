"""A template: one reference that stands for all object images.

    place   a point of a grid over the object's frame, measured from its centre in working pixels
    pose    a 3x3 map from the template's frame into an image
    window  what an image shows under a pose: every (place, label) with such a scene point near the mapped place

A (place, label) is written as one number, its *key*: label * places + place. The template gives some keys a weight, so
the search's score for a pose is the sum of the weights of the keys in that window.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rast_ref.detection.calibration import Chance
from rast_ref.interfaces import Quality
from rast_ref.points import Floats, Integers, Points, as_complex, transform

BORDER = 8  # working pixels: the places leave about half of this free at each edge
NEAR = 0.5  # the least quality that puts a point in a window
SPACING = 1.3  # times the distance that is near, so that the places' discs about cover the frame
MOST_PLACES = 2000
FAINT = 0.25  # a row or column of places with less of the best one's evidence is not on the object
FILLS = 0.7  # of the rows or columns


@dataclass(frozen=True)
class Layout:
    """The frame of a template, in working pixels.

    >>> Layout(width=32, height=20, spacing=12, pixel_size=1).places.tolist()
    [[-6.0, 0.0], [6.0, 0.0]]
    """

    width: float
    height: float
    spacing: int
    pixel_size: float  # how many of its own pixels made a working pixel in the median object image

    @classmethod
    def of(cls, shapes: Sequence[tuple[int, ...]], area: float, quality: Quality) -> "Layout":
        """Give the frame with the median proportions of the object images, whose (height, width) are given."""
        height, width = np.array(shapes, float).T
        aspect, pixel_size = np.median(width / height), np.median(np.sqrt(width * height / area))
        distances = np.linspace(0, quality.reach, 101)
        near = distances[quality(distances) >= NEAR].max(initial=0)
        spacing = max(round(SPACING * near), math.ceil(math.sqrt(area / MOST_PLACES)))
        return cls(math.sqrt(area * aspect), math.sqrt(area / aspect), spacing, float(pixel_size))

    @cached_property
    def places(self) -> Floats:
        counts = (max(1, round((side - BORDER) / self.spacing)) for side in (self.width, self.height))
        x, y = np.meshgrid(*(self.spacing * (np.arange(count) - (count - 1) / 2) for count in counts))
        return np.column_stack([x.ravel(), y.ravel()])

    def box_about(self, evidence: Floats) -> Floats:
        """Give two corners of the part of the frame where the object is, from the evidence for it at each place.

        Along an axis that the object nearly fills, that is the whole frame: the images were cropped to it.
        """
        box: Floats = np.array([(-self.width, -self.height), (self.width, self.height)]) / 2
        for axis in (0, 1):
            lines, line = np.unique(self.places[:, axis], return_inverse=True)
            sums = np.bincount(line, evidence)
            if sums.max() > 0:
                low, high = lines[sums >= FAINT * sums.max()][[0, -1]]
                if high - low + self.spacing < FILLS * len(lines) * self.spacing:
                    box[:, axis] = low - self.spacing / 2, high + self.spacing / 2
        return box

    def window(self, scene: Points, pose: Floats, quality: Quality) -> Integers:
        """Give the keys that a pose finds in the scene, in order and once each."""
        mapped = transform(pose, self.places)
        low, high = mapped.min(axis=0) - quality.reach, mapped.max(axis=0) + quality.reach
        inside = np.flatnonzero(((scene.xy >= low) & (scene.xy <= high)).all(axis=1))
        distance = np.abs(as_complex(mapped)[:, None] - as_complex(scene.xy)[inside])
        place, point = np.nonzero(distance <= quality.reach)
        near = quality(distance[place, point]) >= NEAR
        keys = np.sort(np.asarray(scene.labels)[inside[point[near]]] * len(mapped) + place[near, None], axis=None)
        return keys[np.diff(keys, prepend=-1) > 0]


@dataclass(frozen=True, eq=False)
class Template:
    layout: Layout
    keys: Integers  # (n,)
    weights: Floats  # (n,) above 0
    box: Floats  # (2, 2) the top-left and bottom-right corners of the object
    chance: Chance | None = None  # turns the search's scores into significances; without it they stay as they are

    @cached_property
    def points(self) -> Points:
        label, place = np.divmod(self.keys, len(self.layout.places))
        return Points(self.layout.places[place], label, self.weights)

    def by_place(self, window: Integers) -> Floats:
        """Give what each place adds to a window's score."""
        held, places = np.isin(self.keys, window, assume_unique=True), len(self.layout.places)
        return np.bincount(self.keys[held] % places, self.weights[held], places).astype(float)
