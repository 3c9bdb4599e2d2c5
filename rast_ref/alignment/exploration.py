"""Propose hypotheses for one representation of the inputs, and verify each."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment import defaults
from rast_ref.alignment.certificate import Certificate, Clock, PoseCertificate, problem_for
from rast_ref.alignment.estimate import Estimate, estimate
from rast_ref.alignment.hypotheses import local_patterns, oriented_features, voting
from rast_ref.alignment.hypotheses.branch_and_bound import BranchAndBound
from rast_ref.alignment.hypotheses.curve_search import CurveSearch
from rast_ref.alignment.hypotheses.query import Hypothesis, Proposer, Query
from rast_ref.alignment.hypotheses.symmetries import symmetric_copies
from rast_ref.alignment.options import Options
from rast_ref.alignment.point_sets import as_xy
from rast_ref.alignment.ranges import Limits, scale_options, with_ranges
from rast_ref.alignment.representations import Representation
from rast_ref.alignment.verification import rivals
from rast_ref.alignment.verification.candidates import CandidatePairing
from rast_ref.alignment.verification.curves import CurvePairing
from rast_ref.alignment.verification.family import Families
from rast_ref.alignment.verification.pairing import is_first
from rast_ref.alignment.verification.refinement import Pose, Verifier
from rast_ref.points import Points


class Exploration:
    """The poses that have been verified so far, and the means to propose more."""

    def __init__(
        self, representation: Representation, options: Options, clock: Clock, families: Families | None = None
    ) -> None:
        self.representation, self.options, self.clock = representation, options, clock
        self.pairing = representation.pairing
        self._families = families
        self.poses: list[Pose] = []
        self.copies: list[Pose] = []  # those of the poses that a symmetry of the points explains
        self.share_to_beat = 0.0
        self.curve_search = CurveSearch()
        self.blends: list[Pose] = []  # those that take in two motions
        self._certificates: dict[Estimate, Certificate] = {}
        self._estimates: dict[Pose, Estimate] = {}

    @cached_property
    def families(self) -> Families:
        return self._families or defaults.families(self.options, self.pairing, self.representation.margin)

    @cached_property
    def verifier(self) -> Verifier:
        return Verifier(self.pairing, self.families.fitters[0], self.options.stated_tolerance)

    @property
    def has_curves(self) -> bool:
        return not self.pairing.has_exact_partners

    @cached_property
    def tolerances(self) -> tuple[float, ...]:
        """The tolerances at which RAST searches."""
        if isinstance(self.pairing, CurvePairing) and not self.verifier.tolerance:
            return (self.pairing.tolerance * (self.pairing.likely_scale if self.pairing.forward else 1),)
        shares = c.FEATURE_TOLERANCES if self.representation.features else c.TOLERANCES
        return (
            (self.verifier.tolerance,) if self.verifier.tolerance else tuple(s * self.pairing.spacing for s in shares)
        )

    @cached_property
    def rast(self) -> BranchAndBound:
        return BranchAndBound(self.verifier, self.options, self.tolerances)

    @property
    def best(self) -> Pose | None:
        """The pose with the most evidence that is no blend. If stated ranges hold some poses back, others go first."""
        poses = [pose for pose in self.poses if not self.is_blend(pose)]
        return max(
            poses, key=lambda pose: (pose.is_significant and not self._is_held_back(pose), pose.strength), default=None
        )

    @property
    def has_found(self) -> bool:
        return any(pose.is_significant for pose in self.poses)

    @property
    def is_sure(self) -> bool:
        """Is a pose so far beyond chance that costlier hypotheses are not worth trying?"""
        return any(pose.evidence >= c.SURE for pose in self.poses)

    def is_blend(self, pose: Pose) -> bool:
        return pose in self.blends or any(rivals.is_blend(pose, other) for other in self.poses)

    def rounds(self, exhaustive: bool) -> Iterator[None]:
        """Verify ever costlier hypotheses, pausing after each round. If `exhaustive`, RAST has the last word."""
        limits = Limits.of(self.families.families[0], defaults.scale_range(self.pairing, self.representation.margin))
        effort = self.options.effort * self.representation.effort
        query = Query(self.representation, limits, self.families.may_stretch, effort, self.clock, self.share_to_beat)
        for propose in self._proposers(exhaustive):
            for hypotheses in propose(query):
                self._retry_in_richest_family(self.verify(hypotheses))
                yield

    def verify(self, hypotheses: Iterable[Hypothesis]) -> list[Pose]:
        """Refine the first few hypotheses that no pose so far accounts for."""
        known = len(self.poses)
        for pairs in hypotheses:
            if len(self.poses) - known >= c.VERIFIED or (self.has_found and self.clock()):
                break
            if not any(pose.accounts_for(pairs) for pose in self.poses):
                self.poses.append(self.verifier.refine(pairs))
        return self.poses[known:]

    def challenge(self) -> None:
        """Look for what could beat the best pose: a tighter one among its pairs, and its symmetric copies."""
        for _ in range(c.MANY_ROUNDS):
            if (pose := self.best) is None or self.clock():
                return
            if (
                (tighter := pose.verifier.unblended(pose))
                and tighter.evidence >= c.CLEAR
                and tighter.sigma < pose.sigma
            ):
                self.poses.append(tighter)
                self.blends.append(pose)
            self.try_copies_of(pose)
            if self.best is pose:
                return

    def try_copies_of(self, pose: Pose) -> None:
        """Verify the copies that symmetries make of a pose, which may be of the other handedness."""
        if self.representation.has_symmetries:
            copies = self.verify(
                symmetric_copies(
                    self.pairing, pose.pairs, pose.verifier.pairing.points[0] is not self.pairing.points[0]
                )
            )
            self.copies += [copy for copy in copies if rivals.repeats(pose, copy)]

    def estimate(self, pose: Pose) -> Estimate:
        if pose not in self._estimates:
            self._estimates[pose] = estimate(self.representation, pose, self.families)
        return self._estimates[pose]

    def remainder(self, found: Estimate) -> "Exploration":
        """Start again without the points of a motion."""
        pairing = self.pairing.without(found.pairs, found.radius, found.warp.scale_at(self.pairing.reference.centre))
        return Exploration(
            dataclasses.replace(self.representation, pairing=pairing), self.options, self.clock, self.families
        )

    def certificate(self, found: Estimate) -> Certificate:
        """State the search that would prove a pose the best at like scales: over all pairs, if they are few enough."""
        if found not in self._certificates:
            self._certificates[found] = self.rast.searches[0] if self.options.preset else self._certificate(found)
        return self._certificates[found]

    def _certificate(self, found: Estimate) -> Certificate:
        pairing, family, parameters = self.pairing, found.warp.fitter.family, found.warp.parameters
        pose, half = dict(zip(family.ranges, parameters.tolist(), strict=True)), c.BAND**0.5
        wide = {name: (low, high) for name, (low, high) in scale_options(family).items() if high > c.BAND**2 * low}
        family = with_ranges(
            family,
            {name: (max(low, pose[name] / half), min(high, pose[name] * half)) for name, (low, high) in wide.items()},
        )
        problem = problem_for(self.representation, self.options, family, found.radius, None)
        if isinstance(pairing, CurvePairing):
            samples = pairing.reference.thinned(
                pairing.step / (1 if pairing.forward else found.warp.scale_at(pairing.reference.centre))
            )
            problem = dataclasses.replace(
                problem, reference=Points(as_xy(samples.z)), count="reference", angle_tolerance=None
            )
        else:
            others = [pairing.candidates()] if self.is_provable else [pose.trials.pairs for pose in self.poses]
            listed = np.vstack([found.pairs, *others])
            listed = listed[~pairing.is_far[listed[:, 0]] | getattr(family, "linear", False)]  # beyond the horizon
            covers = problem.covers if self.is_provable else "the pairs that hypotheses proposed"
            distinct = listed[is_first(listed[:, 0] * len(problem.scene) + listed[:, 1])]
            problem = dataclasses.replace(problem, candidates=distinct, covers=covers)
        return PoseCertificate(problem, parameters, int(c.PROOF_TESTS * self.options.effort) + 1, self.clock)

    @property
    def is_complete(self) -> bool:
        """Did a search cover everything, so that a failure shows that there is no match?"""
        searches = self.rast.searches
        return self.curve_search.is_complete or (
            bool(searches) and all(each.match.status != "stopped" for each in searches)
        )

    @property
    def is_provable(self) -> bool:
        """Can a certificate cover every pair that may match?"""
        return isinstance(self.pairing, CandidatePairing) or self.pairing.size <= c.SEARCHABLE_PAIRS

    def _proposers(self, exhaustive: bool) -> list[Proposer]:
        if self.options.preset:
            return [self.rast] if exhaustive else []
        if self.has_curves:
            return [self.curve_search]
        has_features, is_listed = self.representation.features is not None, isinstance(self.pairing, CandidatePairing)
        by_position = not has_features and self.pairing.rarity <= c.COARSE_LABELS
        suited: list[tuple[Proposer, bool]] = [
            (oriented_features.propose, has_features),
            (voting.propose, is_listed),
            (local_patterns.propose, by_position),
            (self.rast, exhaustive),
        ]
        return [propose for propose, suits in suited if suits]

    def _retry_in_richest_family(self, poses: list[Pose]) -> None:
        """A few points in perspective are too few for a deformation, so a promising pose gets the family itself."""
        pose = max(poses, key=lambda pose: pose.evidence, default=None)
        if (
            pose
            and pose.evidence > c.PROMISING
            and not self.is_sure
            and not self.has_curves
            and len(self.families.fitters) > 1
        ):
            verifier = Verifier(self.pairing, self.families.fitters[-1], self.verifier.tolerance)
            if len(pose.pairs) > verifier.fewest and (richer := verifier.refine(pose.pairs)).evidence >= c.SURE:
                self.poses.append(richer)

    def _is_held_back(self, pose: Pose) -> bool:
        """Does a range that cannot be widened keep a pose from its pairs?"""
        warp = pose.warp
        at_end = warp.deformation is not None and warp.fitter.at_range_end(warp.parameters).any()
        return bool(at_end and self.options.states_family)
