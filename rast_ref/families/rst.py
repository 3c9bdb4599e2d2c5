"""Rotation, scaling and translation: the paper's family."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike

from rast_ref.families.ranges import FULL_CIRCLE, Ends, Placement, angle_range, scale_range
from rast_ref.interfaces import Angle, Range, Region
from rast_ref.points import Complexes, Floats, Integers


@dataclass(frozen=True, kw_only=True)
class RST(Placement):
    """Rotation, scaling and translation: x' = scale R(angle) (x - pivot) + pivot + (tx, ty).

    A range is a pair, or one number to fix the parameter. The translation is unlimited unless given.

    >>> rigid, shift = RST(scale=1), RST(angle=0, scale=1)
    >>> RST(angle=(3.0, 3.3)).ranges["angle"]  # crosses pi
    (3.0, 3.3)
    """

    angle: Angle = FULL_CIRCLE
    scale: Range = (0.5, 2.0)
    linear: ClassVar[bool] = True

    def shape_ranges(self) -> dict[str, Ends]:
        return {"angle": angle_range("angle", self.angle), "scale": scale_range("scale", self.scale)}

    def warp_matrix(self, shape: Floats) -> Floats:
        angle, scale = shape
        a, b = scale * np.cos(angle), scale * np.sin(angle)
        return np.array([[a, -b, 0], [b, a, 0], [0, 0, 1]])

    def enclose(self, centres: Floats, half: Floats, box: Integers, z: Complexes) -> Region:
        """Expand the warp, scale e^(i angle) z, about the box's centre.

        Changing the angle by a and the scale by s multiplies the turned point by

            (scale + s) e^(ia) = scale + i scale a + s + [s (e^(ia) - 1) + scale (e^(ia) - 1 - ia)],

        and the bracket is at most |s| |a| + scale a^2 / 2 long.
        """
        (angle, scale), (a, s) = centres, half.tolist()
        turned = turns(angle, z.dtype).take(box) * z
        scale = scale.astype(z.real.dtype).take(box)
        position = scale * turned
        moves = np.empty((2, *position.shape), position.dtype)
        np.multiply(position, 1j * a, out=moves[0])
        np.multiply(turned, s, out=moves[1])
        return Region(position, moves, np.abs(z) * (s * a + scale * (a * a / 2)))

    def shapes_taking(self, z: Complexes, w: Complexes, slack: float) -> tuple[Integers, Floats, Floats]:
        """Give rectangles (index, low, high) that hold every (angle, scale) with |warp(z[index]) - w[index]| <= slack.

        The warped z must lie in the disc about w, so its length is within `slack` of w's, and its direction within
        arcsin(slack / |w|). A rectangle that crosses the seam of the angles comes as two.
        """
        (first, last), (least, most) = self.shape_ranges().values()
        spare = 100 * float(np.finfo(z.dtype).eps) * (1 + abs(first))  # covers the rounding of all that follows
        from_length, to_length = np.abs(z), np.abs(w)
        middle, half = (most + least) / 2, (most - least) / 2 + spare * most
        index = (np.abs(to_length - middle * from_length) <= half * from_length + slack).nonzero()[0]
        from_length, to_length, turn = (
            from_length.take(index),
            to_length.take(index),
            w.take(index) * z.take(index).conj(),
        )
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            sine = slack / to_length
            swing = np.where(sine < 1 - spare, sine * (1 + 0.571 * sine * sine) + spare, math.pi)  # >= arcsin
            # The same as arctan2, modulo a full turn, which is four times as slow without AVX-512. fmax absorbs 0 / 0.
            angle = np.arctan(np.fmax(turn.imag / turn.real, -np.inf)) + np.signbit(turn.real) * sine.dtype.type(np.pi)
            start = angle - swing - first
            start = first + (start - np.floor(start / math.tau) * math.tau) * (swing < math.pi)
            low = np.array([start, np.fmax((to_length - slack) / from_length * (1 - spare), least)])
            high = np.array([start + 2 * swing, np.fmin((to_length + slack) / from_length * (1 + spare), most)])
        again = ((high[0] >= first + math.tau - spare) & (swing < math.pi)).nonzero()[0]
        both = np.append((start <= last + spare).nonzero()[0], again)
        low, high = low.take(both, axis=1), high.take(both, axis=1)
        low[0, len(both) - len(again) :] -= math.tau
        high[0, len(both) - len(again) :] -= math.tau
        return index.take(both), low, high


def turns(angle: Floats, dtype: DTypeLike) -> Complexes:
    """Give e^(i angle), to the precision of `dtype`."""
    turn = np.empty(len(angle), dtype)
    angle = (angle - np.rint(angle / math.tau) * math.tau).astype(turn.real.dtype)  # small angles round less
    turn.real, turn.imag = np.cos(angle), np.sin(angle)
    return turn
