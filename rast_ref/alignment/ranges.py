"""Read a family's ranges as limits on the similarities that are worth proposing."""

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.families.ranges import FULL_CIRCLE, Ends
from rast_ref.interfaces import Family
from rast_ref.points import Booleans, Complexes, Floats


@dataclass(frozen=True)
class Limits:
    """The similarities that a family nearly holds, going by its ranges named angle, scale, tx and ty."""

    family: Family
    stated_scale: Ends
    backwards: bool = False  # the similarities map scene to reference

    @classmethod
    def of(cls, family: Family, default_scale: Ends) -> "Limits":
        scales = [ends for name, ends in family.ranges.items() if name.startswith("scale")]
        low, high = np.exp(np.log(scales).mean(axis=0)) if scales and np.min(scales) > 0 else default_scale
        return cls(family, (low, high))

    def inverted(self) -> "Limits":
        return Limits(self.family, (1 / self.stated_scale[1], 1 / self.stated_scale[0]), not self.backwards)

    @property
    def scale(self) -> Ends:
        return self.stated_scale[0] / (1 + c.SLACK), self.stated_scale[1] * (1 + c.SLACK)

    @property
    def angle(self) -> Ends:
        low, high = self.family.ranges.get("angle", FULL_CIRCLE)
        return (-high, -low) if self.backwards else (low, high)

    @property
    def is_narrow(self) -> bool:
        """Is the angle or the translation limited?"""
        ranges = self.family.ranges
        return bool(np.ptp(self.angle) < 2 * (np.pi - c.SLACK) or np.isfinite([ranges["tx"], ranges["ty"]]).any())

    def admit(self, source: Any, target: Any, factor: Complexes) -> Booleans:
        """Say which of the maps z -> target + factor * (z - source) have nearly an allowed angle and translation."""
        if self.backwards:
            return self.inverted().admit(target, source, 1 / factor)
        (low, high), ranges, pivot = self.angle, self.family.ranges, complex(*self.family.pivot)
        admitted: Booleans = np.abs(np.angle(factor * np.exp(-0.5j * (low + high)))) <= (high - low) / 2 + c.SLACK
        from_pivot = factor * (source - pivot)
        shift, slack = target - pivot - from_pivot, 2 * c.SLACK * np.abs(from_pivot)
        for value, (low, high) in ((shift.real, ranges["tx"]), (shift.imag, ranges["ty"])):
            admitted &= (value >= low - slack) & (value <= high + slack)
        return admitted


def bands(scale: Ends, ratio: float) -> list[Ends]:
    """Cut a range of scales into bands no wider than a ratio, the middle ones first."""
    count = max(1, int(np.ceil(np.log(scale[1] / scale[0]) / np.log(ratio) - c.EXACT)))
    pieces = list(itertools.pairwise(np.geomspace(*scale, count + 1).tolist()))
    return [pieces[k] for k in np.argsort(np.abs(np.arange(count) - (count - 1) / 2), kind="stable")]


def band_around(family: Family, parameters: Floats) -> Family:
    """Narrow each range of scales that is wider than two bands to one band about a pose."""
    pose, half = dict(zip(family.ranges, parameters.tolist(), strict=True)), c.BAND**0.5
    wide = {name: (low, high) for name, (low, high) in scale_options(family).items() if high > c.BAND**2 * low}
    narrow = {name: (max(low, pose[name] / half), min(high, pose[name] * half)) for name, (low, high) in wide.items()}
    return with_ranges(family, narrow)


def scale_options(family: Any) -> dict[str, Ends]:
    """Give the ranges of scale that are also options of the family, and so can be replaced."""
    options = [field.name for field in dataclasses.fields(family)] if dataclasses.is_dataclass(family) else []
    ranges = family.ranges.items()
    return {name: ends for name, ends in ranges if name.startswith("scale") and name in options and ends[0] > 0}


def with_ranges(family: Any, ranges: Mapping[str, Ends]) -> Family:
    changed: Family = dataclasses.replace(family, **ranges) if ranges else family
    return changed
