"""Mild homographies for rast-ref, written with the interval type alone."""

from dataclasses import dataclass

import numpy as np

from rast_ref import plugin

INTERFACE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Homography(plugin.IntervalFamily):
    """A plane seen from a little to one side: stretch, perspective, scale, turn and shift."""

    angle: plugin.Angle = plugin.FULL_CIRCLE
    scale: plugin.Range = (0.5, 2.0)
    stretch: plugin.Range = (-0.1, 0.1)  # along the axes, and along the diagonals
    tilt: plugin.Range = (-3e-4, 3e-4)  # the relative change of depth for each unit of x, and of y

    def shape_ranges(self):
        return {
            "angle": plugin.angle_range("angle", self.angle),
            "scale": plugin.scale_range("scale", self.scale),
            **dict.fromkeys(["axial", "diagonal"], plugin.finite_range("stretch", self.stretch)),
            **dict.fromkeys(["tilt_x", "tilt_y"], plugin.finite_range("tilt", self.tilt)),
        }

    def warp(self, z, angle, scale, axial, diagonal, tilt_x, tilt_y):
        stretched = z + (axial + 1j * diagonal) * np.conj(z)
        depth = 1 + tilt_x * z.real + tilt_y * z.imag
        return scale * np.exp(1j * angle) * stretched / depth


@plugin.hookimpl
def rast_family():
    return {"homography": Homography}
