"""What the page and the figures both need: the axes of the boxes, and a choice of points to draw."""

import math
from typing import NamedTuple

import numpy as np

from rast_ref.alignment import angles_of
from rast_ref.explain.recording import Recording
from rast_ref.points import Integers

DEGREES = math.degrees(1)
MOST_SHOWN = 30  # reference points whose regions and matchlists are drawn


class Axis(NamedTuple):
    name: str
    label: str
    unit: float  # what to multiply by for display


def axes_of(recording: Recording) -> list[Axis]:
    """Name each side of a box as people read it, with angles in degrees."""
    names, angles = recording.root.ranges, angles_of(recording.problem.family)
    return [Axis(name, f"{name} (degrees)", DEGREES) if name in angles else Axis(name, name, 1) for name in names]


def shown_points(recording: Recording) -> Integers:
    """Choose the reference points to draw: all that have a candidate, or else a mix of matched and unmatched."""
    matched = recording.match.pairs[:, 0]
    others = np.setdiff1d(recording.problem.i, matched)
    matched = spread(matched, max(MOST_SHOWN * 2 // 3, MOST_SHOWN - len(others)))
    return np.union1d(matched, spread(others, MOST_SHOWN - len(matched)))


def spread(values: Integers, most: int) -> Integers:
    """Keep at most so many values, evenly spaced from the first to the last."""
    return values.take(np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int), axis=0)
