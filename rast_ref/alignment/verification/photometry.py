"""Let the pixels judge a pose between two images, and refine it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.verification.family import Families
from rast_ref.alignment.verification.pixels import Pyramid, Windows, compare_windows
from rast_ref.alignment.verification.warps import Correspondences, Warp, fit_warp
from rast_ref.fitting import mapped
from rast_ref.points import Complexes, Floats, as_complex


@dataclass(frozen=True, eq=False)
class PixelFit:
    """Small windows all over the overlap, each compared and placed under one warp."""

    before: Floats  # 3x3, which the warp follows: the flip of a mirrored reference
    warp: Warp
    windows: Windows

    @classmethod
    def of(cls, pyramids: tuple[Pyramid, Pyramid], before: Floats, warp: Warp) -> "PixelFit":
        return cls(before, warp, compare_windows(*pyramids, warp.matrix @ before))

    @property
    def can_judge(self) -> bool:
        return bool(self.windows.informative.any(axis=1).sum() >= c.FEWEST_PAIRS)

    @property
    def agreement(self) -> float:
        """The share of the windows that agree. One that is blank in one image counts half, and in both not at all."""
        near = self._errors(self.warp) <= c.WINDOW_REACH * self.windows.pixel_size
        return float(near.sum() / max(self.windows.informative.sum() / 2, 1))

    @property
    def overlap(self) -> float:
        """The area in the reference that the windows spread over."""
        xy = self.windows.reference
        return float(12 * np.sqrt(np.linalg.det(np.cov(xy.T)).clip(0))) if len(xy) > 2 else 0.0

    @property
    def mismatch(self) -> float:
        """One minus the correlation, averaged over the windows that show something in either image.

        Each counts by its share of the images' energy, as one that only grazes an edge correlates poorly anyway.
        """
        if not (shown := self.windows.informative.any(axis=1)).any():
            return 1.0
        correlation, energy = np.abs(self.windows.correlation[shown]), self.windows.energy[shown]
        return float(1 - np.average(correlation, weights=(energy / energy.sum(axis=0)).sum(axis=1)))

    @cached_property
    def _agreeing(self) -> tuple[Complexes, Complexes, Complexes, Floats]:
        """The windows that agree: their two places, the normal of their main edge, and (k, 2) their information."""
        windows, used = self.windows, self.windows.agrees
        information, axes = np.linalg.eigh(windows.information[used])  # along the edge, and then across it
        source = mapped(self.before, as_complex(windows.reference[used]))
        return source, as_complex(windows.scene[used]), as_complex(axes[..., 1]), information.clip(0)

    def _errors(self, warp: Warp) -> Floats:
        """Give each agreeing window's distance from a warp, across its main edge."""
        source, target, normals, _ = self._agreeing
        return np.abs(((target - warp(source)) * normals.conj()).real)

    def typical_error(self, warp: Warp) -> float:
        """Give the median distance of the agreeing windows from a warp's matrix."""
        return float(np.median(self._errors(replace(warp, deformation=None))))

    def inliers(self, warp: Warp) -> Correspondences:
        """Weight the windows by their precision, and down if they lie far from a warp, as a part that moves does.

        No scene is exactly planar, so no window is taken to be more precise than the matrix's typical error.
        """
        source, target, normals, information = self._agreeing
        typical = self.typical_error(warp) + c.WINDOW_FLOOR * self.windows.pixel_size
        along, across = (information / (1 + information * typical**2)).T
        pairs = Correspondences(source, target, across, len(source), normals, along / across, c.NEGLIGIBLE_PIXELS)
        squares = (pairs.metric(target - warp(source)).reshape(2, -1) ** 2).sum(axis=0)
        return pairs._replace(
            weights=across / (1 + squares / (c.WINDOW_OUTLIER**2 * np.median(squares) + c.EXACT)) ** 2
        )

    def refitted(self, families: Families) -> Warp:
        """Fit the windows robustly, with a deformation, and then give the simplest family that fits its inliers."""
        warp = self.warp
        for _ in range(c.FEW_ROUNDS):
            warp = fit_warp(warp.fitter, self.inliers(warp), warp.parameters, 2)
        pairs = self.inliers(warp)
        simplest = families.simplest(pairs)
        return fit_warp(simplest.fitter, pairs, simplest.parameters, 0)


def refined_on_pixels(
    pyramids: tuple[Pyramid, Pyramid], start: PixelFit, families: Families
) -> tuple[PixelFit, Correspondences] | None:
    """Refit to the windows and compare them again. Give the result if they then lie closer, and as many agree."""
    if start.windows.agrees.sum() < c.FEWEST_WINDOWS_TO_FIT:
        return None
    again = PixelFit.of(pyramids, start.before, start.refitted(families))
    if again.windows.agrees.sum() < max(c.FEWEST_WINDOWS_TO_FIT, c.NEARLY_ALL * start.windows.agrees.sum()):
        return None
    if again.typical_error(again.warp) > start.typical_error(start.warp) + c.WINDOW_FLOOR * start.windows.pixel_size:
        return None
    warp = again.refitted(families)
    return PixelFit(start.before, warp, again.windows), again.inliers(warp)
