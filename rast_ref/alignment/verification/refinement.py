"""Refine a hypothesis into a pose that is fitted to one consistent set of pairs, and weigh the evidence for it.

Refinement is expectation-maximisation: pair the points under the warp, estimate the noise and each pair's probability
of being an inlier, and fit the warp again. It starts where the hypothesis is and spreads outwards.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.verification import significance
from rast_ref.alignment.verification.pairing import EVERYWHERE, Disc, Pairing, Trials
from rast_ref.alignment.verification.warps import Correspondences, Warp, fit_warp, rms
from rast_ref.fitting import Fitter, fit_similarities
from rast_ref.points import Booleans, Complexes, Floats, Integers


@dataclass(frozen=True, eq=False)
class Pose:
    """A refined hypothesis."""

    verifier: "Verifier"
    warp: Warp
    trials: Trials
    sigma: float  # the noise level that explains the trials best
    share: float  # and the share of inliers
    evidence: float

    @cached_property
    def _odds(self) -> Floats:
        return self.share * significance.odds(self.trials, self.sigma) / (1 - self.share)

    @cached_property
    def is_inlier(self) -> Booleans:
        """(k,) for each trial with a partner."""
        return (self._odds > 1) & (
            self.trials.distance <= min(c.WIDEST_RADIUS * self.sigma, self.verifier.tolerance or np.inf)
        )

    @cached_property
    def pairs(self) -> Integers:
        return self.trials.pairs[self.is_inlier]

    @cached_property
    def source(self) -> Complexes:
        """The inliers' places in the reference."""
        return self.trials.source[: len(self.is_inlier)][self.is_inlier]

    @property
    def count(self) -> float:
        """How many points of the whole set are inliers."""
        return len(self.pairs) * self.trials.stands_for

    @property
    def is_along_curves(self) -> bool:
        return not self.verifier.pairing.has_exact_partners

    @property
    def highest_sigma(self) -> float:
        pairing = self.verifier.pairing
        return float(pairing.noise_levels(self.warp.scale_at(pairing.reference.centre), self.verifier.tolerance)[0])

    @property
    def is_significant(self) -> bool:
        return self.evidence >= c.SIGNIFICANT

    @property
    def strength(self) -> float:
        """The evidence, extrapolated from the trials to the whole set. It ranks poses."""
        return self.evidence * (self.trials.stands_for if self.is_significant else 1)

    @cached_property
    def gains(self) -> Floats:
        """(t,) the log of each trial's likelihood ratio."""
        missed = len(self.trials.source) - len(self._odds)
        gains: Floats = np.log1p(np.pad(self._odds, (0, missed))) + np.log(1 - self.share)
        return gains

    @property
    def luck(self) -> float:
        """Roughly the standard deviation of the evidence, if most trials are isolated points. Otherwise 0."""
        isolated = self.gains[self.trials.independence == 1]
        return float(np.linalg.norm(isolated - self.gains.mean())) if 2 * len(isolated) > len(self.gains) else 0.0

    @cached_property
    def radius(self) -> float:
        """The distance within which to pair points: the caller's tolerance, or else where likely partners thin out.

        The more of the larger set the inliers claim, the fewer points are left to be partners by chance.
        """
        pairing = self.verifier.pairing
        is_likely = self._odds > 1 - self.count / max(len(pairing.reference), len(pairing.scene))
        distance = np.sort(np.append(self.trials.distance[is_likely], 0)).clip(c.LEAST_RADIUS * self.sigma)
        last = distance[np.argmax(np.append(distance[1:] > c.RADIUS_GAP * distance[:-1], True))]
        return self.verifier.tolerance or float(min(c.RADIUS_MARGIN * last, c.WIDEST_RADIUS * self.sigma))

    @cached_property
    def correspondences(self) -> Correspondences:
        """The pairs, weighted by their probability of being inliers and, as Student's t has it, by their nearness."""
        trials, k = self.trials, len(self._odds)
        probability = self._odds / (1 + self._odds)
        weights = probability / (1 + (trials.distance / (2 * self.sigma)) ** 2)
        weights /= self.verifier.pairing.factors(trials.pairs) ** 2
        count = float(trials.independence[:k] @ (probability * self.is_inlier))
        return Correspondences(
            trials.source[:k],
            trials.target,
            weights,
            count,
            trials.normals,
            trials.along,
            self.verifier.pairing.negligible,
        )

    def accounts_for(self, pairs: Integers) -> bool:
        """Would refining these pairs lead here again? A pose that is not significant must hold nearly all of them."""
        pairing = self.verifier.pairing
        least = 0.5 if self.is_significant else c.NEARLY_ALL
        radius = min(self.radius, pairing.spacing / 2)  # any further, and this pose gives them other partners
        is_held = pairing.distances(self.warp, pairs) <= pairing.resolution(radius, self.warp)
        return bool(np.isfinite(self.evidence) and is_held.sum() >= least * len(pairs))

    def is_like(self, other: "Pose") -> bool:
        """Does this pose put most of another's inliers where that one does, to within their noise?"""
        apart = np.abs(self.warp(other.source) - other.warp(other.source))
        return bool(
            len(apart)
            and np.median(apart) <= self.verifier.pairing.resolution(max(self.radius, other.radius), self.warp)
        )


class Verifier:
    """Refines hypotheses for one pairing, in one family, with the caller's tolerance if there is one."""

    def __init__(self, pairing: Pairing, fitter: Fitter, tolerance: float | None) -> None:
        self.pairing, self.fitter, self.tolerance = pairing, fitter, tolerance
        # A fit makes freedom / 2 pairs exact. Without a tolerance, the noise must be estimated as well.
        self.fewest = fitter.freedom // 2 + 1 if tolerance else max(c.FEWEST_PAIRS, fitter.freedom // 2 + 2)

    def refine(self, seeds: Integers) -> Pose:
        """Fit the family robustly to (k, 2) pairs of rows; then pair and refit over a growing part of the reference."""
        source, target = self.pairing.ends(seeds)
        pairs = Correspondences(source, target, np.ones(len(seeds)), len(seeds) * self.pairing.has_exact_partners)
        warp = Warp.of(self.fitter, pairs.fit(self.fitter, steps=c.MANY_ROUNDS))
        for _ in range(c.FEW_ROUNDS if len(seeds) >= c.FEWEST_PAIRS else 0):  # some seeds may be wrong
            distance = np.abs(warp(source) - target)
            weights = significance.bell(distance, max(np.median(distance), c.EXACT * self.pairing.spacing))
            warp = fit_warp(self.fitter, pairs._replace(weights=weights), warp.parameters, 1, however_small=True)
        centre = complex(source.mean())
        radius = max(c.RADIUS_MARGIN * float(np.abs(source - centre).max()), self.pairing.reference.spacing)
        while c.GROWTH * radius < abs(centre - self.pairing.reference.centre) + self.pairing.reference.extent:
            pose = self.settle(warp, c.FEW_ROUNDS, Disc(centre, radius))
            if not pose.is_significant and len(pose.trials.source) > 2 * c.SMALL_SAMPLE:
                return pose  # a true pose would have shown by now
            # A deformation cannot be trusted far beyond the points that it was fitted to.
            warp, radius = pose.warp, radius * c.GROWTH ** (1 if pose.warp.deformation else 2)
        return self.settle(warp)

    def settle(self, warp: Warp, rounds: int = c.MANY_ROUNDS, part: Disc = EVERYWHERE) -> Pose:
        """Pair and refit in turn, for as long as the evidence grows."""
        pose = self.weigh(warp, part)
        for _ in range(rounds):
            if not pose.correspondences.weights.any():
                break
            warp = fit_warp(self.fitter, pose.correspondences, pose.warp.parameters, 1, however_small=True)
            refitted = self.weigh(warp, part)
            gain = refitted.evidence - pose.evidence if np.isfinite(refitted.evidence) else 0
            pose = refitted if gain > 0 else pose
            if not gain > c.SETTLED * max(c.CLEAR, abs(pose.evidence)):
                break
        return pose

    def weigh(self, warp: Warp, part: Disc = EVERYWHERE) -> Pose:
        """Estimate the noise and the share of inliers under a warp, and give the evidence for it."""
        pairing, scale = self.pairing, warp.scale_at(self.pairing.reference.centre)
        sigmas, shares = pairing.noise_levels(scale, self.tolerance), np.array(pairing.inlier_shares)
        highest = sigmas[0]
        trials = pairing.trials(warp, c.WIDEST_RADIUS * highest, part)
        sigmas = np.maximum(sigmas, self._least_sigma(trials, scale))
        log_ratios = significance.log_ratios(trials, sigmas, shares)
        # At a low enough noise, the few pairs that a fit can make exact would explain themselves.
        level = _tightest_mode(log_ratios.max(axis=1) + self.fitter.freedom * np.log(sigmas / highest))
        sigma, share = float(sigmas[level]), float(shares[log_ratios[level].argmax()])
        pose = Pose(self, warp, trials, sigma, share, -np.inf)
        if len(pose.pairs) < self.fewest:
            return pose
        area = max(pairing.scene.area, scale**2 * pairing.reference.area)
        log_ratios -= significance.log_poses(warp, pose.source, pose.correspondences.number, sigmas, area)[:, None]
        evidence = np.logaddexp.reduce(log_ratios[sigmas <= c.DISTINCT_NOISE * sigma], axis=None) - np.log(
            log_ratios.size
        )
        return Pose(
            self,
            warp,
            trials,
            sigma,
            share,
            float(evidence)
            - pairing.log_cost(self.fitter.freedom, share)
            - (warp.deformation.log_cost if warp.deformation else 0),
        )

    def unblended(self, pose: Pose) -> Pose | None:
        """If a pose's pairs are a blend of two motions, give the pose of the tighter one, without the other's points.

        Least quantile of squares finds one motion: each similarity through two pairs is rated by a low quantile of its
        errors. The pairs are then split between two similarities, as k-means would.
        """
        if len(pose.pairs) < c.FEWEST_TO_SPLIT or pose.is_along_curves:
            return None
        rng, rigid = np.random.default_rng(0), replace(pose.warp, deformation=None)
        some = rng.permutation(len(pose.pairs))[: c.SAMPLE]
        source, target = pose.source[some], pose.trials.target[pose.is_inlier][some]
        landed, two = rigid(source), rng.integers(len(source), size=(c.SMALL_SAMPLE, 2))

        def errors(shift: Complexes, factor: Complexes) -> Floats:
            return np.abs(shift[:, None] + factor[:, None] * landed - target)

        tried = errors(*fit_similarities(landed[two], target[two], np.ones(two.shape)))
        rank = int(c.BLENDED_SHARE * len(source))
        best = tried[np.partition(tried, rank)[:, rank].argmin()]
        is_first = best <= np.median(best)
        for _ in range(c.FEW_ROUNDS):
            shift, factor = fit_similarities(landed, target, np.array([is_first, ~is_first]) + c.EXACT)
            first, second = errors(shift, factor)
            is_first = first <= second
        if is_first.sum() < rank:
            return None
        noise = max(
            np.median(first[is_first]),
            self._least_sigma(pose.trials, rigid.scale_at(source[0])),
            c.EXACT * np.std(target),
        )
        own = np.abs(pose.warp(source) - target)
        # A polynomial can follow a step roughly, but two motions then fit more closely than it does.
        beats_deformation = np.median(own) >= c.TIGHTER * noise or rms(np.minimum(first, second)) < rms(own)
        if np.median(np.abs(landed - target)) < c.TIGHTER * noise or not beats_deformation:
            return None
        pairs = self.pairing.pairs(pose.warp, pose.radius)
        source, target = self.pairing.ends(pairs)
        landed = rigid(source)
        is_first = np.less_equal(*errors(shift, factor))
        rest = self.pairing.without(pairs[~is_first], c.EXACT * self.pairing.spacing, 1)
        return Verifier(rest, self.fitter, self.tolerance).refine(pairs[is_first][:: 1 + len(pairs) // c.SAMPLE])

    def _least_sigma(self, trials: Trials, scale: float) -> float:
        """Rounded coordinates coincide by chance, so count no agreement finer than their step unless nearly all do."""
        reference, scene = self.pairing.rounding_steps
        least = c.ROUNDING_NOISE * min(scale * reference, scene)
        points = (min if self.tolerance else max)(len(self.pairing.reference), len(self.pairing.scene))
        exact = np.count_nonzero(trials.distance < least / 4) * trials.stands_for
        return 0.0 if exact >= c.NEARLY_ALL * points else least


def _tightest_mode(log_ratios: Floats) -> int:
    """Choose among falling noise levels: the best, unless a much lower one is a strong local maximum.

    The best level would then be wide enough to take in a second motion.
    """
    is_peak = np.append(False, np.diff(log_ratios) > 0) & np.append(np.diff(log_ratios) <= 0, True)
    is_strong = log_ratios >= max(c.BLENDED_SHARE * log_ratios.max(), c.CLEAR)
    return int(np.flatnonzero(is_peak & is_strong).max(initial=log_ratios.argmax()))
