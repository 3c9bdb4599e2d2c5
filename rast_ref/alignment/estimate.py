"""Turn a verified pose into an answer: choose its family, fit it to all its pairs, and measure its support."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.representations import Representation
from rast_ref.alignment.verification import rivals, support
from rast_ref.alignment.verification.family import Families, is_undetermined, standard_error
from rast_ref.alignment.verification.periodicity import period
from rast_ref.alignment.verification.photometry import PixelFit, refined_on_pixels
from rast_ref.alignment.verification.refinement import Pose, Verifier
from rast_ref.alignment.verification.warps import Correspondences, Warp, fit_deformation, fit_warp, rms
from rast_ref.fitting import mapped
from rast_ref.points import Floats, Integers


@dataclass(frozen=True, eq=False)
class Estimate:
    """One motion between the inputs, in the coordinates of its representation."""

    representation: Representation
    pose: Pose
    warp: Warp
    pairs: Integers  # (k, 2) rows, one to one
    fitted: Correspondences  # what the warp was fitted to: those pairs, pieces of curve, or windows of pixels
    agreement: float  # the share of the overlap
    pixels: PixelFit | None = None
    is_fitted_to_pixels: bool = False

    @cached_property
    def matrix(self) -> Floats:
        """The matrix in the caller's coordinates."""
        return self.representation.for_caller(self.warp.matrix)

    @cached_property
    def residuals(self) -> Floats:
        source, target = self.representation.pairing.ends(self.pairs)
        return np.abs(mapped(self.warp.matrix, source) - target)

    @cached_property
    def radius(self) -> float:
        """The distance within which the matrix brings every pair, in units of its factor."""
        widest = (self.residuals / self.representation.pairing.factors(self.pairs)).max(initial=0)
        return max(self.pose.radius, float(widest) * (1 + c.EXACT * (not self.pose.verifier.tolerance)))

    @property
    def least_agreement(self) -> float:
        """The share of the overlap that must agree. Smooth curves often follow each other half way by chance."""
        if not self.pose.is_along_curves:
            return self.representation.least_agreement
        if self.pose.evidence >= c.CLEAR:
            return c.LEAST_CURVE_SHARE
        is_smooth = np.mean(np.less(self.pose.trials.along, 1)) >= c.SMOOTH
        is_loose = np.median(self.pose.trials.distance[self.pose.is_inlier]) > c.TIGHT * self.pose.highest_sigma
        return c.LOOSE_CURVE_AGREEMENT if is_smooth and is_loose else c.CURVE_AGREEMENT

    @property
    def misfit(self) -> float:
        """The rms size of the smooth deformation that the matrix cannot follow."""
        return self.warp.misfit(self.fitted.source)

    @property
    def fits_badly(self) -> bool:
        too_few = len(self.pairs) < self.pose.verifier.fewest
        return too_few or self.misfit > c.GROSS_MISFIT * np.std(self.fitted.target)

    @property
    def error(self) -> float:
        """The expected rms error of the matrix over the overlap: that of the fit, and any trend that it leaves."""
        trend = fit_deformation(self.fitted, self.warp, however_small=True)
        each = self.fitted.thinned(c.MOST_FITTED)._replace(number=len(self.fitted.source))
        scatter = standard_error(self.warp, each, self.pose.trials.source[: c.SAMPLE])
        return float(np.hypot(scatter, rms(trend(self.fitted.source)) if trend else 0))

    @property
    def is_undetermined(self) -> bool:
        return is_undetermined(self.warp, self.fitted, self.pose.sigma)

    def is_like(self, other: "Estimate") -> bool:
        """Do two matrices put the other's pairs in much the same places?"""
        source = mapped(np.linalg.inv(other.representation.before), other.pose.source)
        apart = np.abs(mapped(self.matrix, source) - mapped(other.matrix, source)) / self.representation.after[0, 0]
        return bool(np.median(apart) <= max(self.radius, other.pose.radius))

    @property
    def moves(self) -> bool:
        """Does the pose move its points at all? Things that are fixed to the sensor stay where they are."""
        source = mapped(np.linalg.inv(self.representation.before), self.pose.source)
        return rms(mapped(self.matrix, source) - source) > self.pose.sigma * float(self.representation.after[0, 0])

    @property
    def is_precise(self) -> bool:
        """A pose from a few features, which the pixels could not refine, may be bettered by edges or spots."""
        return self.is_fitted_to_pixels or self.pose.evidence >= c.CLEAR

    @property
    def is_partial(self) -> bool:
        """Does the pose explain a small part of the smaller input? Parts are many, so one often matches by chance."""
        representation, is_clear = self.representation, self.pose.evidence >= c.CLEAR
        if representation.least_share:
            return not is_clear or self.pose.count < representation.least_share * representation.pairing.fewest_points
        if is_clear or self.pixels is None or representation.pyramids is None:
            return False
        reference, scene = (np.prod(pyramid.size) for pyramid in representation.pyramids)
        scale = self.warp.scale_at(self.pose.source.mean())
        return bool(self.pixels.overlap < c.SMALL_OVERLAP * min(reference, scene / scale**2))

    @property
    def is_weak_for_its_size(self) -> bool:
        """Is the evidence within the error of the model of chance, which grows with each pair that it weighs?

        Points with a common pitch, such as the pins of two unrelated circuit boards, match many at a time.
        """
        if self.pixels or self.pose.is_along_curves or not self.least_agreement:  # these have their own allowances
            return False
        if len(self.pairs) >= c.MAJORITY * self.representation.pairing.fewest_points:  # loose, as in deformed tissue
            return False
        return self.pose.evidence < min(c.CLEAR, c.ERROR_PER_PAIR * (len(self.pose.pairs) - c.FEW_PAIRS))

    @property
    def is_supported(self) -> bool:
        return self.agreement >= self.least_agreement and not (self.is_partial or self.is_weak_for_its_size)

    def stands_out_from(self, rival: "Estimate") -> bool:
        if self.pixels and rival.pixels:
            return rivals.stands_out_in_pixels(self.pixels, rival.pixels)
        return rivals.stands_out(self.pose, rival.pose)


def estimate(representation: Representation, pose: Pose, families: Families) -> Estimate:
    pose = _in_simplest_family(pose, families)
    warp, pairs, fitted = _fit_to_all_pairs(representation, pose)
    found = Estimate(representation, pose, warp, pairs, fitted, support.agreement(pose))
    if representation.pyramids is None or (representation.is_whole_picture and pose.evidence >= c.CLEAR):
        return found
    pixels = PixelFit.of(representation.pyramids, representation.before, warp)
    if not pixels.can_judge:
        return found
    if pose.is_along_curves and pose.evidence >= c.SURE and pixels.agreement < c.NEARLY_ALL <= found.agreement:
        return found  # a drawing has the outline of its object, and not its pixels
    if found.misfit > pixels.windows.pixel_size and pixels.agreement < c.NEARLY_ALL:  # windows follow only the matrix
        return replace(found, agreement=max(found.agreement, pixels.agreement), pixels=pixels)
    if refined := refined_on_pixels(representation.pyramids, pixels, families):
        pixels, fitted = refined
        found = replace(
            found,
            warp=pixels.warp,
            fitted=fitted,
            is_fitted_to_pixels=True,
            pairs=_within_tolerance(pose, pixels.warp, pairs),
        )
    return replace(found, agreement=pixels.agreement, pixels=pixels)


def shifted_by_period(found: Estimate) -> list[Estimate]:
    """If the scene repeats where the images agree, give the poses one period to each side that the ranges allow."""
    pyramids, pixels, warp = found.representation.pyramids, found.pixels, found.warp
    is_distinctive = len(found.pose.pairs) > c.DISTINCTIVE * len(found.pose.trials.source)
    if is_distinctive or pyramids is None or pixels is None or not pixels.windows.agrees.any():
        return []
    if (shift := period(pyramids[1], pixels.windows.scene[pixels.windows.agrees])) is None:
        return []
    step = np.pad(shift, (0, len(warp.parameters) - 2))
    moved, fitter = (warp.parameters + step, warp.parameters - step), warp.fitter
    allowed = [Warp.of(fitter, each) for each in moved if np.array_equal(each, each.clip(fitter.low, fitter.high))]
    return [replace(found, warp=each, pixels=PixelFit.of(pyramids, pixels.before, each)) for each in allowed]


def _in_simplest_family(pose: Pose, families: Families) -> Pose:
    """Choose the family, and pair again in it: a homography follows a perspective further than a polynomial can."""
    fitter, shows_no_trend = pose.warp.fitter, not pose.warp.deformation and len(pose.pairs) >= c.SMALL_SAMPLE
    if shows_no_trend and fitter is families.fitters[0] and not fitter.at_range_end(pose.warp.parameters).any():
        return pose
    for _ in range(c.FEW_ROUNDS):
        verifier, simplest = pose.verifier, families.simplest(pose.correspondences)
        if simplest.fitter.family == verifier.fitter.family:
            break
        warp = fit_warp(simplest.fitter, pose.correspondences, simplest.parameters, 0)
        settled = Verifier(verifier.pairing, simplest.fitter, verifier.tolerance).settle(warp)
        if not np.isfinite(settled.evidence):  # it has too few pairs for this family
            break
        pose = replace(settled, evidence=pose.evidence)
    warp = fit_warp(pose.warp.fitter, pose.correspondences, pose.warp.parameters, 0)
    if warp.deformation or not pose.warp.deformation:
        return pose
    # A deformation that is not material has served its purpose, and would only make the pairing distance too small.
    rigid = pose.verifier.weigh(warp)
    return replace(rigid, evidence=pose.evidence) if np.isfinite(rigid.evidence) else pose


def _fit_to_all_pairs(representation: Representation, pose: Pose) -> tuple[Warp, Integers, Correspondences]:
    """Pair all rows and fit them by plain least squares, in turn, until the pairs stay the same."""
    pairing, warp = pose.verifier.pairing, pose.warp
    radius = pose.verifier.tolerance or pairing.pairing_radius(pose.radius, warp)
    pairs = pairing.pairs(warp, radius)
    if pose.is_along_curves or len(pairs) < 2:  # points along curves have no exact partners to fit to
        return warp, _within_tolerance(pose, warp, pairs), pose.correspondences
    for left in reversed(range(c.MANY_ROUNDS if len(pairs) < c.MOST_MAPPED else 1)):
        weights = (1 if representation.weights is None else representation.weights[pairs[:, 0]]) / pairing.factors(
            pairs
        ) ** 2
        fitted = Correspondences(*pairing.ends(pairs), weights, len(pairs), negligible=pairing.negligible)
        warp = fit_warp(warp.fitter, fitted, warp.parameters)
        again = pairing.pairs(warp, radius) if left else pairs
        if np.array_equal(again, pairs) or len(again) < pose.verifier.fewest:
            break
        pairs = again
    return warp, _within_tolerance(pose, warp, pairs), fitted


def _within_tolerance(pose: Pose, warp: Warp, pairs: Integers) -> Integers:
    """Keep the pairs that the matrix alone brings within the caller's tolerance, if there is one."""
    verifier = pose.verifier
    return pairs[verifier.pairing.distances(replace(warp, deformation=None), pairs) <= (verifier.tolerance or np.inf)]
