"""Let the pixels judge a pose between two images, and refine it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.representations import Representation
from rast_ref.alignment.verification.family import Families
from rast_ref.alignment.verification.pixels import Pyramid, Windows, compare_windows
from rast_ref.alignment.verification.warps import Correspondences, Warp, fit_warp
from rast_ref.fitting import mapped
from rast_ref.points import as_complex


@dataclass(frozen=True, eq=False)
class PixelFit:
    """Small windows all over the overlap, each compared and placed under one warp."""

    representation: Representation
    warp: Warp
    windows: Windows

    @classmethod
    def of(cls, pyramids: tuple[Pyramid, Pyramid], representation: Representation, warp: Warp) -> "PixelFit":
        return cls(representation, warp, compare_windows(*pyramids, representation.for_caller(warp.matrix)))

    @property
    def can_judge(self) -> bool:
        return bool(self.windows.informative.any(axis=1).sum() >= c.FEWEST_PAIRS)

    @property
    def agreement(self) -> float:
        """The share of the windows that agree. One that is blank in one image counts half, and in both not at all."""
        pairs = self._pairs
        near = (
            np.abs(
                (
                    (pairs.target - self.warp(pairs.source))
                    * np.conj(pairs.normals if pairs.normals is not None else 1)
                ).real
            )
            <= c.WINDOW_REACH * self.windows.pixel_size
        )
        return float(near.sum() / max(self.windows.informative.sum() / 2, 1))

    @property
    def overlap(self) -> float:
        """The area in the reference that the windows spread over."""
        xy = self.windows.reference
        return float(12 * np.sqrt(np.linalg.det(np.cov(xy.T)).clip(0))) if len(xy) > 2 else 0.0

    @property
    def mismatch(self) -> float:
        """One minus the correlation, averaged over the windows that show something in both images."""
        shown = self.windows.informative.all(axis=1)
        return float(1 - np.abs(self.windows.correlation[shown]).mean()) if shown.any() else 1.0

    @cached_property
    def _pairs(self) -> Correspondences:
        """The windows that agree, each weighted by its information across and along its main edge."""
        windows, used = self.windows, self.windows.agrees
        values, vectors = np.linalg.eigh(windows.information[used])
        # Real scenes are not exactly planar, so no window is as certain as its contrast suggests.
        values = values.clip(0) / (1 + values.clip(0) * (c.WINDOW_FLOOR * windows.pixel_size) ** 2)
        source = mapped(self.representation.before, as_complex(windows.reference[used]))
        normals = as_complex(vectors[..., 1])
        return Correspondences(
            source,
            as_complex(windows.scene[used]),
            values[:, 1],
            len(source),
            normals,
            values[:, 0] / values[:, 1],
            c.NEGLIGIBLE_PIXELS,
        )

    def inliers(self, warp: Warp) -> Correspondences:
        """Weight the windows by Student's t about a warp, so that a part that moves otherwise does not pull on it."""
        pairs = self._pairs
        squares = (pairs.metric(pairs.target - warp(pairs.source)).reshape(2, -1) ** 2).sum(axis=0)
        return pairs._replace(
            weights=pairs.weights / (1 + squares / (c.WINDOW_OUTLIER**2 * np.median(squares) + c.EXACT)) ** 2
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
    """Refit to the windows and compare them again. Give the result if the pixels then agree at least as well."""
    if start.windows.agrees.sum() < c.FEWEST_WINDOWS_TO_FIT:
        return None
    again = PixelFit.of(pyramids, start.representation, start.refitted(families))
    if again.windows.agrees.sum() < c.FEWEST_WINDOWS_TO_FIT or again.mismatch > start.mismatch + c.EQUAL_MISMATCH:
        return None
    warp = again.refitted(families)
    return PixelFit(start.representation, warp, again.windows), again.inliers(warp)
