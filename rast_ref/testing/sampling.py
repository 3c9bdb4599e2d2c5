"""Random boxes and points for the checks of a family."""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from rast_ref.errors import RastError
from rast_ref.interfaces import Family
from rast_ref.points import Complexes, Floats, as_complex, transform
from rast_ref.registry import options_of

ROUNDING = 1e-12  # of the coordinates
OTHER_ANGLES = ((2.9, 3.4), (-3.4, -2.9), (0.0, 2 * np.pi))  # users may give these, whatever the default


def variants(family: Any) -> Iterator[Family]:
    """Give the family, and copies whose angles cross pi and -pi, if it accepts those."""
    yield family
    options = options_of(type(family)) if dataclasses.is_dataclass(family) else []
    for name in (option.name for option in options if option.is_angle or option.name == "angle"):
        for ends in OTHER_ANGLES:
            with suppress(RastError, ValueError, TypeError):
                variant = dataclasses.replace(family, **{name: ends})
                Sampler(variant)
                yield variant


def warped(family: Family, shape: Floats, z: Complexes) -> Complexes:
    """Map points by the matrix of a shape. Regions are checked against this."""
    return as_complex(transform(np.asarray(family.warp_matrix(shape), float), np.stack([z.real, z.imag], axis=-1)))


class Sampler:
    """Draws the boxes and points that a search may ask a family about."""

    def __init__(self, family: Family, seed: int = 0) -> None:
        self.family, self.random = family, np.random.default_rng(seed)
        self.names = list(family.ranges)[2:]
        self.low, self.high = np.reshape([family.ranges[name] for name in self.names], (-1, 2)).astype(float).T
        self.middle, self.half = (self.high + self.low) / 2, (self.high - self.low) / 2
        self.extent = self._extent()

    def points(self, count: int) -> Complexes:
        """Give points of many sizes: the pivot, some on the axes, and the rest in any direction."""
        turns = np.exp(2j * np.pi * self.random.random(count))
        z: Complexes = self.extent * 10 ** self.random.uniform(-5, 0, count) * turns
        z[:5] = self.extent * np.array([1, 1j, -0.01, -0.01j, 0])[:count]
        return z

    def box(self) -> tuple[Floats, Floats]:
        """Give a centre and half sides. Sides often have zero or full width, touch an end, or cross k pi/2."""
        random, count = self.random, len(self.names)
        share = 10 ** random.uniform(-random.choice([1, 4]), 0.2, count) * (
            random.random(count) < random.random() + 0.3
        )
        half = self.half * np.minimum(share, 1)
        centre = self.middle + self.half * random.uniform(-1.1, 1.1, count)
        seam = np.round(centre / (np.pi / 2)) * (np.pi / 2) + half * random.uniform(-1, 1, count)
        return self.inside(np.where(random.random(count) < 0.4, seam, centre), half), half

    def inside(self, centre: Floats, half: Floats) -> Floats:
        return centre.clip(self.low + half, self.high - half)

    def _extent(self) -> float:
        """Give the largest radius of points that the family accepts. A homography refuses those near its horizon."""
        extent = 1e4
        while True:
            try:
                ring = np.array([1.5 * extent * 1j ** (k / 4) for k in range(16)])
                self.family.enclose(self.middle[:, None], self.half, np.zeros(len(ring), int), ring)
                return extent
            except RastError:
                if (extent := extent / 2) < 1e-9:
                    raise
