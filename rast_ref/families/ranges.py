"""Read the ranges that users give for a family's parameters."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from rast_ref.errors import RastError
from rast_ref.interfaces import Range
from rast_ref.options import LARGEST

FULL_CIRCLE = (-math.pi, math.pi)
Ends = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Placement:
    """The options that all families share. A subclass adds its shape's options and `shape_ranges`."""

    tx: Range | None = None
    ty: Range | None = None
    pivot: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if not _is_pair(self.pivot) or not all(abs(end) <= LARGEST for end in self.pivot):
            raise RastError(f"pivot is {self.pivot!r}: give two finite numbers (x, y)")
        _ = self.ranges  # a bad range is refused where it is written

    def shape_ranges(self) -> dict[str, Ends]:
        raise NotImplementedError

    @property
    def ranges(self) -> dict[str, Ends]:
        return {"tx": _shift_range("tx", self.tx), "ty": _shift_range("ty", self.ty), **self.shape_ranges()}


def finite_range(name: str, given: Range) -> Ends:
    low, high = _ends(name, given)
    if max(-low, high) > LARGEST:
        raise RastError(f"{name} is {given!r}: give finite ends")
    return low, high


def scale_range(name: str, given: Range) -> Ends:
    low, high = finite_range(name, given)
    if low <= 0:
        raise RastError(f"{name} is {given!r}: a scale must be above 0, or the map is singular or mirrored")
    return low, high


def angle_range(name: str, given: Range) -> Ends:
    """Read a range of angles, which may cross pi. More than one turn adds nothing."""
    low, high = finite_range(name, given)
    if max(-low, high) > 100:
        raise RastError(f"{name} is {given!r} radians, which is many turns: convert degrees with math.radians")
    return low, min(high, low + 2 * math.pi)


def _shift_range(name: str, given: Range | None) -> Ends:
    return (-math.inf, math.inf) if given is None else _ends(name, given)


def _ends(name: str, given: Any) -> Ends:
    pair = (given, given) if isinstance(given, Real) else given
    if not _is_pair(pair):
        raise RastError(f"{name} is {given!r}: give a pair (low, high), or one number to fix it")
    low, high = map(float, pair)
    if low > high:
        raise RastError(f"the range of {name} is reversed, ({low:g}, {high:g}): give the low end first")
    if not (low <= LARGEST and high >= -LARGEST):
        raise RastError(f"{name} is {given!r}, which has NaN or holds no finite value: give numbers")
    return low, high


def _is_pair(given: Any) -> bool:
    sequence = isinstance(given, tuple | list) or (isinstance(given, np.ndarray) and given.ndim == 1)
    return sequence and len(given) == 2 and isinstance(given[0], float | Real) and isinstance(given[1], float | Real)
