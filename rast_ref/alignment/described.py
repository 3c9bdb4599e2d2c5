"""An image with its descriptions, each computed when first needed and kept for further scenes and instances."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.inputs import Picture
from rast_ref.alignment.verification.pixels import Pyramid
from rast_ref.features import blobs
from rast_ref.features.centroids import Spots, find_spots, spots_if_dominant
from rast_ref.features.edges import Edges
from rast_ref.interfaces import Feature, Features
from rast_ref.points import Booleans, Floats

Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Described:
    picture: Picture
    feature: Feature
    _extracted: dict[tuple[bool, Span, Span], Features] = field(default_factory=dict)

    def features(self, mirrored: bool = False, tile: float = np.inf, stop: Callable[[], bool] = bool) -> Features:
        """Give the features of the image or its mirror image, extracted from tiles of about an area, until `stop`."""
        if mirrored and isinstance(self.feature, blobs.Blobs):
            return blobs.mirrored(self.features(False, tile, stop), self.picture.grey.shape[1])
        grey, found = self.picture.grey[:, :: -1 if mirrored else 1], list[Features]()
        for rows, columns in itertools.product(*(_spans(size, tile**0.5) for size in grey.shape)):
            if found and stop():
                break
            if (key := (mirrored, rows, columns)) not in self._extracted:
                self._extracted[key] = _within(self.feature, grey, rows, columns)
            found.append(self._extracted[key])
        return _with_arrays(found[0], lambda name: np.concatenate([getattr(each, name) for each in found]))

    @cached_property
    def inverted(self) -> "Described":
        """The negative of the image."""
        return Described(replace(self.picture, grey=1 - self.picture.grey), self.feature)

    @cached_property
    def dominant_spots(self) -> Spots | None:
        """Its stars or beads, if it consists mainly of those."""
        return spots_if_dominant(self.picture.grey, mask=self.picture.in_use)

    @cached_property
    def spots(self) -> Floats:
        """The centres of its brightest spots, whatever else it shows."""
        return find_spots(self.picture.grey, c.SPOTS, self.picture.in_use).xy

    @cached_property
    def edges(self) -> Floats:
        return Edges().extract(self.picture.grey).xy

    @cached_property
    def pyramid(self) -> Pyramid:
        return Pyramid(self.picture.grey, self.picture.in_use)

    def unmasked(self, xy: Floats) -> Booleans:
        if (mask := self.picture.in_use) is None:
            return np.ones(len(xy), bool)
        x, y = np.clip(np.round(xy).astype(int), 0, np.array(mask.shape[::-1]) - 1).T
        unmasked: Booleans = mask[y, x]
        return unmasked


def _spans(size: int, side: float) -> list[Span]:
    return list(itertools.pairwise(np.linspace(0, size, max(round(size / side), 1) + 1).astype(int).tolist()))


def _within(feature: Feature, grey: Floats, rows: Span, columns: Span) -> Features:
    """Give the features of one tile, which is seen with a margin so that those near its edges are whole."""
    low, high = np.array([columns, rows]).T
    (left, top), (right, bottom) = np.maximum(low - c.TILE_MARGIN, 0), high + c.TILE_MARGIN
    found = feature.extract(np.ascontiguousarray(grey[top:bottom, left:right]))
    found = replace(found, xy=found.xy + np.array([left, top]))
    inside = ((found.xy >= low - 0.5) & (found.xy < high - 0.5)).all(axis=1)
    return _with_arrays(found, lambda name: getattr(found, name)[inside])


def _with_arrays(features: Features, make: Callable[[str], Any]) -> Features:
    return replace(features, **{name: make(name) for name, old in vars(features).items() if np.ndim(old)})
