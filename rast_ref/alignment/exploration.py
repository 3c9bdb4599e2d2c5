"""Propose hypotheses for one representation of the inputs, and verify each."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment import defaults
from rast_ref.alignment.certificate import Certificate, Clock, PoseCertificate, Problem, problem_for
from rast_ref.alignment.estimate import Estimate, estimate
from rast_ref.alignment.hypotheses import local_patterns, oriented_features, voting
from rast_ref.alignment.hypotheses.branch_and_bound import BranchAndBound
from rast_ref.alignment.hypotheses.curve_search import CurveSearch
from rast_ref.alignment.hypotheses.query import Hypothesis, Proposer, Query
from rast_ref.alignment.hypotheses.symmetries import symmetric_copies
from rast_ref.alignment.options import Options
from rast_ref.alignment.point_sets import as_xy
from rast_ref.alignment.ranges import Limits, band_around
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
        self.share_to_beat = 0.0  # poses that match a smaller share of the points need not be proposed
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
        if self.verifier.tolerance:
            return (self.verifier.tolerance,)
        if isinstance(self.pairing, CurvePairing):
            return (self.pairing.tolerance * (self.pairing.likely_scale if self.pairing.forward else 1),)
        shares = c.FEATURE_TOLERANCES if self.representation.features else c.TOLERANCES
        return tuple(share * self.pairing.spacing for share in shares)

    @cached_property
    def rast(self) -> BranchAndBound:
        return BranchAndBound(self.verifier, self.options, self.tolerances)

    @property
    def best(self) -> Pose | None:
        """The pose with the most evidence that is no blend. If stated ranges hold some poses back, others go first."""
        poses = [pose for pose in self.poses if not self.is_blend(pose)]
        in_range = [pose for pose in poses if pose.is_significant and not self._is_held_back(pose)]
        return max(in_range or poses, key=lambda pose: pose.strength, default=None)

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
                self._retry_in_richest_family(self.verify(hypotheses, hurry=True))
                yield

    def verify(self, hypotheses: Iterable[Hypothesis], hurry: bool = False) -> list[Pose]:
        """Refine the first few hypotheses that no pose so far accounts for. In a `hurry`, the clock may end that."""
        known = len(self.poses)
        for pairs in hypotheses:
            if len(self.poses) - known >= c.VERIFIED or (hurry and self.has_found and self.clock()):
                break
            if not any(pose.accounts_for(pairs) for pose in self.poses):
                self.poses.append(self.verifier.refine(pairs))
        return self.poses[known:]

    def challenge(self) -> None:
        """Look for what could beat the best pose: a tighter one among its pairs, and its symmetric copies."""
        for _ in range(c.MANY_ROUNDS):
            if (pose := self.best) is None:
                return
            tighter = pose.verifier.unblended(pose)
            if tighter and tighter.evidence >= c.CLEAR and tighter.sigma < pose.sigma:
                self.poses.append(tighter)
                self.blends.append(pose)
            self.try_copies_of(pose)
            if self.best is pose or self.clock():
                return

    def try_copies_of(self, pose: Pose) -> None:
        """Verify the copies that symmetries make of a pose, which may be of the other handedness."""
        if self.representation.has_symmetries:
            is_other_hand = pose.verifier.pairing.points[0] is not self.pairing.points[0]
            copies = self.verify(symmetric_copies(self.pairing, pose.pairs, reflected=is_other_hand))
            self.copies += [copy for copy in copies if rivals.repeats(pose, copy)]

    def best_estimate(self) -> Estimate:
        """Estimate the best pose. If it leaves room for a better one, RAST looks for that at once.

        A pose that beat one with most of the points would share many of them, so the set would be regular. The search
        is spared if nothing suggests that: no other pose is significant, and no symmetry makes a copy.
        """
        assert self.best is not None
        found = self.estimate(self.best)
        is_alone = not self.copies and sum(pose.is_significant for pose in self.poses) == 1
        enough = c.MAJORITY if is_alone and self.best.evidence >= c.CLEAR else c.NEARLY_ALL
        has_room = len(found.pairs) < enough * self.pairing.fewest_points
        is_searchable = self.is_provable and found.pixels is None and not self.has_curves
        if has_room and is_searchable and self.verify([self.certificate(found).match.pairs]):
            self.challenge()
        return self.estimate(self.best)

    def estimate(self, pose: Pose) -> Estimate:
        if pose not in self._estimates:
            self._estimates[pose] = estimate(self.representation, pose, self.families)
        return self._estimates[pose]

    def remainder(self, found: Estimate) -> "Exploration | None":
        """Start again without the points of a motion, if enough are left. Half a curve matches too much by chance."""
        left = self.pairing.fewest_points - len(found.pairs)
        if self.has_curves or self.clock() or (left < c.FEWEST_IN_MOTION and not self.representation.features):
            return None
        pairing = self.pairing.without(found.pairs, found.radius, found.warp.scale_at(self.pairing.reference.centre))
        if pairing.fewest_points < c.FEWEST_IN_MOTION:
            return None
        return Exploration(replace(self.representation, pairing=pairing), self.options, self.clock, self.families)

    def certificate(self, found: Estimate) -> Certificate:
        """State the search that would prove a pose the best at like scales. A preset's one search is its own."""
        if self.options.preset:
            return self.rast.searches[0]
        if found not in self._certificates:
            tests = int(c.PROOF_TESTS * self.options.effort) + 1
            self._certificates[found] = PoseCertificate(self._problem(found), found.warp.parameters, tests, self.clock)
        return self._certificates[found]

    def _problem(self, found: Estimate) -> Problem:
        """Cover all pairs if they are few enough, and otherwise those that the poses so far have made."""
        pairing, warp = self.pairing, found.warp
        family = band_around(warp.fitter.family, warp.parameters)
        problem = problem_for(self.representation, self.options, family, found.radius, None)
        if isinstance(pairing, CurvePairing):
            step = pairing.step / (1 if pairing.forward else warp.scale_at(pairing.reference.centre))
            samples = Points(as_xy(pairing.reference.thinned(step).z))
            return replace(problem, reference=samples, count="reference", angle_tolerance=None)
        others = [pairing.candidates()] if self.is_provable else [pose.trials.pairs for pose in self.poses]
        listed = np.vstack([found.pairs, *others])
        if not getattr(family, "linear", False):  # a stray may lie beyond a homography's horizon
            listed = listed[~pairing.is_far[listed[:, 0]]]
        listed = listed[is_first(listed[:, 0] * len(problem.scene) + listed[:, 1])]
        covers = problem.covers if self.is_provable else "the pairs that hypotheses proposed"
        return replace(problem, candidates=listed, covers=covers)

    @property
    def is_complete(self) -> bool:
        """Did a search cover everything, so that a failure shows that there is no match?"""
        statuses = [search.match.status for search in self.rast.searches]
        return self.curve_search.is_complete or (bool(statuses) and "stopped" not in statuses)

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
        if pose is None or pose.evidence < c.PROMISING or self.is_sure or self.has_curves:
            return
        verifier = Verifier(self.pairing, self.families.fitters[-1], self.verifier.tolerance)
        if verifier.fitter is not self.verifier.fitter and len(pose.pairs) > verifier.fewest:
            richer = verifier.refine(pose.pairs)
            if richer.evidence >= c.SURE:
                self.poses.append(richer)

    def _is_held_back(self, pose: Pose) -> bool:
        """Does a range that cannot be widened keep a pose from its pairs?"""
        warp = pose.warp
        at_end = warp.deformation is not None and warp.fitter.at_range_end(warp.parameters).any()
        return bool(at_end and self.options.states_family)
