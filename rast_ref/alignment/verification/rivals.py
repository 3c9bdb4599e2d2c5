"""Compare two poses that use the same points: does one explain them better than the other, by more than luck?"""

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.verification.candidates import CandidatePairing
from rast_ref.alignment.verification.pairing import is_near
from rast_ref.alignment.verification.photometry import PixelFit
from rast_ref.alignment.verification.refinement import Pose
from rast_ref.points import as_complex


def stands_out(pose: Pose, rival: Pose) -> bool:
    """Is a pose clearly better than a rival: by many more pairs, by closer ones, or by explaining both sets whole?"""
    if rival.count < c.AS_MANY * pose.count:
        return True
    if pose.is_along_curves:  # their few independent trials would never pass Welch's test
        fits_better = pose.count > rival.count or pose.sigma < rival.sigma  # evidence also favours an empty place
        return fits_better and pose.evidence - rival.evidence > max(c.CURVE_MARGIN, pose.luck)
    sizes = len(pose.verifier.pairing.reference), len(pose.verifier.pairing.scene)
    left_over, left_by_rival = (sum(sizes) - 2 * each.count for each in (pose, rival))
    if pose.trials.stands_for == 1 and pose.count >= c.NEARLY_ALL * max(sizes) and left_by_rival > 2 * left_over + 1:
        return True
    # Welch's test on the trials' log likelihood ratios.
    variance = sum(max(each.gains.var(), c.LEAST_GAIN_VARIANCE) / len(each.gains) for each in (pose, rival))
    return bool(pose.gains.mean() - rival.gains.mean() > c.STANDARD_SCORE * np.sqrt(variance))


def stands_out_in_pixels(fit: PixelFit, rival: PixelFit) -> bool:
    """Do the images agree clearly better under one pose: over a much larger area, or more closely over a like one?"""
    area, rival_area = (each.agreement * each.overlap for each in (fit, rival))
    is_closer = rival.mismatch > c.WORSE_MISMATCH * fit.mismatch + c.EQUAL_MISMATCH
    return rival_area < c.AS_MANY * area or (is_closer and area >= c.AS_MANY * rival_area)


def repeats(pose: Pose, copy: Pose) -> bool:
    """Does a symmetric copy of a pose match better than chance, without the pairs that its own fit made?

    It was not searched for, so it need not beat the number of poses. A faint regularity is enough to explain a pose
    that is barely significant.
    """
    held_out = np.sort(copy.gains)[: -max(copy.warp.fitter.freedom // 2, 1)].sum()
    return bool(held_out > min(c.REPEATS, c.FAINTLY_REPEATS + pose.evidence))


def share_points(pose: Pose, other: Pose, scene_only: bool) -> bool:
    """Do two poses compete for one part of the scene, or of the reference? Otherwise they are separate motions."""
    pairing, shares = pose.verifier.pairing, []
    sides = zip((pairing.reference, pairing.scene), pairing.ends(pose.pairs), pairing.ends(other.pairs), strict=True)
    for points, own, others in list(sides)[scene_only:]:
        # Features of one part of an image are many, and each pose has its own few of them.
        is_image = isinstance(pairing, CandidatePairing) and pairing.grain
        radius = c.SAME_OBJECT * np.std(own) if is_image or pose.is_along_curves else c.EXACT * points.spacing
        shares.append(is_near(others, own, float(radius)).mean())
    return bool(max(shares) >= c.SHARED_POINTS)


def share_windows(fit: PixelFit | None, other: PixelFit | None) -> bool:
    """Does one part of the scene agree under both poses? It then repeats, whichever features each pose has."""
    if not (fit and other and fit.windows.agrees.any() and other.windows.agrees.any()):
        return False
    places = [as_complex(each.windows.scene[each.windows.agrees]) for each in (fit, other)]
    radii = [c.WINDOW_SIDE / 2 * each.windows.pixel_size for each in (fit, other)]
    return any(is_near(places[k], places[1 - k], radii[1 - k]).mean() >= c.SHARED_WINDOWS for k in (0, 1))


def is_blend(pose: Pose, tighter: Pose) -> bool:
    """Does a far tighter pose account for a good part of this one's pairs? This one then takes in a second motion."""
    if not (len(pose.pairs) and tighter.evidence >= c.CLEAR and c.TIGHTER * tighter.sigma < pose.sigma):
        return False
    distance = pose.verifier.pairing.distances(tighter.warp, pose.pairs)
    return bool(np.mean(distance <= tighter.radius) >= c.BLENDED_SHARE)
