"""Homographies: the maps between two views of a plane."""

import math
from dataclasses import dataclass

import numpy as np

from rast_ref.errors import RastError
from rast_ref.families.ranges import FULL_CIRCLE, Ends, Placement, angle_range, finite_range, scale_range
from rast_ref.interfaces import Angle, Range, Region
from rast_ref.points import Complexes, Floats, Integers

MAX_DEPTH_CHANGE = 0.9  # of the pivot's depth, in `widest_tilt`; at 1 a point would lie on the horizon


@dataclass(frozen=True, kw_only=True)
class Homography(Placement):
    """A plane seen in perspective: stretch, divide by the depth, scale, turn and shift.

    With z = x + iy measured from the pivot,

        warp(z) = scale e^(i angle) (z + (axial + i diagonal) conj(z)) / (1 + tilt_x x + tilt_y y).

    `stretch` is the range of both `axial` and `diagonal`. A stretch of s makes one axis (1 + s) / (1 - s) times as
    long as the other, so the default holds a plane seen from 60 degrees to one side. `tilt` is the range of `tilt_x`
    and `tilt_y`, the relative change of depth for each unit of x and of y. Its default suits points with |x| + |y|
    below 2,000, and `widest_tilt` gives a range for any others.
    """

    angle: Angle = FULL_CIRCLE
    scale: Range = (0.25, 4.0)
    stretch: Range = (-0.35, 0.35)
    tilt: Range = (-4.5e-4, 4.5e-4)

    @staticmethod
    def widest_tilt(xy: Floats, pivot: tuple[float, float]) -> Ends:
        """Give the widest range of `tilt` that keeps (n, 2) points clear of the horizon.

        >>> Homography.widest_tilt(np.array([(0, 0), (1000, 800)]), pivot=(500, 400))
        (-0.001, 0.001)
        """
        tilt = MAX_DEPTH_CHANGE / (float(np.abs(xy - pivot).sum(axis=1).max(initial=0)) or 1.0)
        return -tilt, tilt

    def shape_ranges(self) -> dict[str, Ends]:
        stretch, tilt = finite_range("stretch", self.stretch), finite_range("tilt", self.tilt)
        if max(map(abs, stretch)) >= math.sqrt(0.5):
            raise RastError(f"stretch is {self.stretch!r}: keep within 0.7 of 0, or the map is singular or mirrored")
        return {
            "angle": angle_range("angle", self.angle),
            "scale": scale_range("scale", self.scale),
            "axial": stretch,
            "diagonal": stretch,
            "tilt_x": tilt,
            "tilt_y": tilt,
        }

    def warp_matrix(self, shape: Floats) -> Floats:
        angle, scale, axial, diagonal, tilt_x, tilt_y = shape
        factor, stretch = scale * np.exp(1j * angle), complex(axial, diagonal)
        x_axis, y_axis = factor * (1 + stretch), 1j * factor * (1 - stretch)
        return np.array([[x_axis.real, y_axis.real, 0], [x_axis.imag, y_axis.imag, 0], [tilt_x, tilt_y, 1]])

    def enclose(self, centres: Floats, half: Floats, box: Integers, z: Complexes) -> Region:
        """Expand the warp, a numerator N over the depth D, about the box's centre.

        The numerator is an affine map. As in `Affine.enclose`, it changes by its first-order moves n and a bounded
        remainder r. The depth changes by d, which is linear in the tilts. With the position P = N / D,

            (N + n + r) / (D + d) = P + n / D - P d / D + [r + (P d - n) d / D] / (D + d),

        and the last term is at most (|r| + (|P| |d| + |n|) |d| / |D|) / (|D| - |d|) long.
        """
        scale, axial, diagonal, tilt_x, tilt_y = centres[1:].take(box, axis=1)
        d_angle, d_scale, d_axial, d_diagonal, d_tilt_x, d_tilt_y = half.tolist()
        depth = 1 + tilt_x * z.real + tilt_y * z.imag
        depth_change = d_tilt_x * np.abs(z.real) + d_tilt_y * np.abs(z.imag)
        least_depth = np.abs(depth) - depth_change
        if (least_depth <= 0).any():
            point = np.broadcast_to(z, depth.shape)[least_depth <= 0][0]
            raise RastError(
                f"the range of tilt lets the horizon reach the point ({point.real:g}, {point.imag:g}) from the pivot: "
                "narrow it, as Homography.widest_tilt does, or move the pivot to the middle of the points"
            )

        turn = np.exp(1j * centres[0]).take(box) / depth
        stretched = z + (axial + 1j * diagonal) * z.conj()
        position, per_stretch = scale * turn * stretched, scale * turn * z.conj()
        per_depth = -position / depth
        moves = [1j * d_angle * position, d_scale / scale * position, d_axial * per_stretch]
        moves += [1j * d_diagonal * per_stretch, d_tilt_x * z.real * per_depth, d_tilt_y * z.imag * per_depth]

        length, stretch_change = np.abs(stretched), math.hypot(d_axial, d_diagonal) * np.abs(z)
        unturned, product = d_scale * length + scale * stretch_change, d_scale * stretch_change
        first_order = d_angle * scale * length + unturned
        remainder = product + (unturned + product) * d_angle + scale * length * d_angle**2 / 2
        perspective = (np.abs(position) * depth_change + first_order) * depth_change / np.abs(depth)
        return Region(position, np.array(moves), (remainder + perspective) / least_depth)
