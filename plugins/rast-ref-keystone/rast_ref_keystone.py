"""Keystone distortion for rast-ref, written with the interval type alone."""

from dataclasses import dataclass

import numpy as np

from rast_ref import plugin

INTERFACE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Keystone(plugin.IntervalFamily):
    """A wall seen from below, or lit by a tilted projector: taper, scale, turn and shift."""

    angle: plugin.Angle = plugin.FULL_CIRCLE
    scale: plugin.Range = (0.5, 2.0)
    taper: plugin.Range = (-5e-4, 5e-4)  # the relative change of depth for each unit of y

    def shape_ranges(self):
        return {
            "angle": plugin.angle_range("angle", self.angle),
            "scale": plugin.scale_range("scale", self.scale),
            "taper": plugin.finite_range("taper", self.taper),
        }

    def warp(self, z, angle, scale, taper):
        return scale * np.exp(1j * angle) * z / (1 + taper * z.imag)


@plugin.hookimpl
def rast_family():
    return {"keystone": Keystone}
