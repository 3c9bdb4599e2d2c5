"""The optional promises of a family. Each lets the search take a shortcut, and all need `linear = True`."""

from typing import Any

import numpy as np

from rast_ref.interfaces import SINGLE_ROUNDING, Family
from rast_ref.testing.counterexamples import require_sound
from rast_ref.testing.promises import NotPromised, require, require_array
from rast_ref.testing.sampling import ROUNDING, Sampler, variants, warped

SHAPES, POINTS = 200, 60


def warp_is_linear(family: Family) -> None:
    """With `linear = True`, warp(a - b) = warp(a) - warp(b)."""
    require_linear(family)
    sampler = Sampler(family)
    for _ in range(50):
        shape, (a, b) = sampler.box()[0], sampler.random.permutation(sampler.points(8))[:2] / 2
        of_a, of_b, of_difference = warped(family, shape, np.array([a, b, a - b]))
        require(
            abs(of_a - of_b - of_difference) <= ROUNDING * (abs(of_a) + abs(of_b) + abs(a) + abs(b)),
            f"for the shape {shape.round(6).tolist()}, a = {a:.6g} and b = {b:.6g}, "
            f"warp(a - b) is {of_difference:.12g} but warp(a) - warp(b) is {of_a - of_b:.12g}",
        )


def single_precision_is_sound(family: Family) -> None:
    """With `linear = True`, the regions of complex64 points are sound to single precision."""
    require_linear(family)
    require_sound(family, single=True)


def rectangles_hold_the_shapes(family: Family) -> None:
    """The rectangles of `shapes_taking` hold every shape that takes z within the slack of w. A NaN in w gives none."""
    if not has_shapes_taking(family):
        raise NotPromised
    require(len(family.ranges) == 4, f"shapes_taking needs two shape parameters, not {len(family.ranges) - 2}")
    for variant in variants(family):
        for dtype, rounding in (np.complex128, ROUNDING), (np.complex64, SINGLE_ROUNDING):
            _try_rectangles(variant, dtype, rounding)


def has_shapes_taking(family: Family) -> bool:
    return bool(getattr(family, "linear", False) and getattr(family, "shapes_taking", None))


def _try_rectangles(family: Any, dtype: Any, rounding: float) -> None:
    """Put each w on the rim of the disc about a warped point, where a rectangle has the least to spare."""
    sampler = Sampler(family)
    slack = sampler.extent / 1000
    shapes = np.array([sampler.box()[0] for _ in range(SHAPES)])
    shapes[:4] = sampler.middle + sampler.half * [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    z = np.array([sampler.points(POINTS) for _ in shapes])
    w = np.array([warped(family, shape, row) for shape, row in zip(shapes, z, strict=True)])
    w += (slack - rounding * (np.abs(z) + np.abs(w) + slack)) * np.exp(2j * np.pi * sampler.random.random(w.shape))
    w[:, -1] = np.nan
    z, w, shapes = z.ravel().astype(dtype), w.ravel().astype(dtype), shapes.repeat(POINTS, axis=0).T

    index, low, high = family.shapes_taking(z.copy(), w.copy(), slack)
    require_array("the index", index, (None,), "iu")
    require(np.shape(low) == np.shape(high) == (2, len(index)), f"low has shape {np.shape(low)}, not (2, rectangles)")
    require(not np.isnan(w[index]).any(), "a w that is NaN has a rectangle")
    spare = rounding * (np.abs(sampler.middle) + sampler.half)[:, None]
    held = np.isnan(w)
    held[index[((low - spare <= shapes[:, index]) & (shapes[:, index] <= high + spare)).all(axis=0)]] = True
    at = held.argmin()
    require(
        held[at],
        f"the shape {shapes[:, at].round(6).tolist()} takes z = {z[at]:.6g} within {slack:g} of w = {w[at]:.6g}, "
        f"but its rectangles go from {low.T[index == at].round(6).tolist()} to {high.T[index == at].round(6).tolist()}",
    )


def require_linear(family: Family) -> None:
    if not getattr(family, "linear", False):
        raise NotPromised


CHECKS = (warp_is_linear, single_precision_is_sound, rectangles_hold_the_shapes)
