"""Choose the answer among the motions, by the tests that `found` must pass, or say which test it failed."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from rast_ref.alignment import constants as c
from rast_ref.alignment.certificate import Certificate
from rast_ref.alignment.estimate import Estimate, shifted_by_period
from rast_ref.alignment.exploration import Exploration
from rast_ref.alignment.motions import Motion, explore, find_motions
from rast_ref.alignment.verification import rivals
from rast_ref.alignment.verification.refinement import Pose

Outcome = Literal["empty", "chance", "unsupported", "misfit", "undetermined", "mirrored", "ambiguous", "found"]
"""The first test that the best pose failed, or "found". Later outcomes say more about the inputs."""


@dataclass(frozen=True, eq=False)
class Choice:
    outcome: Outcome
    explorations: Sequence[Exploration]  # one for each handedness; the first holds the best pose
    best: Estimate | None = None
    certificate: Certificate | None = None
    rival: Estimate | None = None  # the closest other pose for the same points
    others: list[Estimate] = field(default_factory=list)  # motions of other points

    @property
    def rank(self) -> tuple[int, bool, bool]:
        """Orders the choices that different representations of the same inputs give."""
        best = self.best
        return get_args(Outcome).index(self.outcome), bool(best and best.moves), bool(best and best.is_precise)

    @property
    def is_final(self) -> bool:
        """Could no other representation do better?"""
        if self.outcome in ("empty", "chance", "unsupported"):
            return False
        if self.outcome != "found" or self.best is None:
            return not self.explorations[0].has_curves  # points that fail as curves may still match one by one
        if self.best.pixels is None:
            return True
        # Where much of a still picture disagrees, another feature may see the scene move.
        return self.best.is_precise and (self.best.moves or self.best.agreement >= c.NEARLY_ALL)


def choose(hands: Sequence[Exploration], mirror_image: Callable[[], Exploration] | None, several: bool) -> Choice:
    """Find the motions, and put the leading one to each test in turn.

    hands: an exploration for each handedness that the caller allows.
    mirror_image: makes the exploration of the other handedness, if that is not allowed.
    several: the caller expects several instances, so a rival elsewhere in the scene is no ambiguity.
    """
    if any(hand.pairing.fewest_points < 2 for hand in hands):
        return Choice("empty", hands)
    motions = find_motions(hands)
    leader, best = max(motions, key=_standing, default=(hands[0], None))
    hands = [leader, *(hand for hand in hands if hand.representation.mirrored != leader.representation.mirrored)]
    others = [motion.estimate for motion in motions if motion.estimate is not best]

    if mirror_image and not leader.clock():
        contender = best if best and best.is_supported and not best.fits_badly else None
        if outcome := _against_mirror_image(contender, mirror_image):
            return Choice(outcome, hands)
    if best is None:
        return Choice("chance", hands)
    certificate = leader.certificate(best)
    if not best.is_supported:
        return Choice("unsupported", hands, best, certificate)
    if best.fits_badly:
        return Choice("misfit", hands, best, certificate)
    if best.is_undetermined:
        return Choice("undetermined", hands, best, certificate)
    # Features are many, so a repeating picture can match again without those of the best pose.
    again = [each for each in others if _compete(best, each, several)]
    close = _rivals(best, hands, several) + again
    repeats = [] if several else shifted_by_period(best)
    if equal := [rival for rival in close + repeats if not best.stands_out_from(rival)]:
        return Choice("ambiguous", hands, best, certificate, equal[0])
    significant = (rival for rival in close if rival.pose.is_significant)
    return Choice("found", hands, best, certificate, next(significant, None), others)


def _standing(motion: Motion) -> tuple[bool, bool, bool, float]:
    """Rank motions by their support. One that has enough beats whatever is fixed to the sensor."""
    found = motion.estimate
    return found.is_supported, found.is_supported and found.moves, found.is_fitted_to_pixels, found.agreement


def _compete(best: Estimate, other: Estimate, several: bool) -> bool:
    """Do two motions claim the same part of the inputs? Hot pixels lie among the scene's points, and claim none."""
    shares_points = other.moves and rivals.share_points(best.pose, other.pose, scene_only=several)
    return shares_points or rivals.share_windows(best.pixels, other.pixels)


def _rivals(best: Estimate, hands: Sequence[Exploration], several: bool) -> list[Estimate]:
    """Estimate the largest and the strongest other poses that use the same points as the best."""
    least_count = (c.CLOSE_RIVAL if best.pixels is None else c.CLOSE_RIVAL_IN_PIXELS) * best.pose.count
    least_evidence = min(c.SIGNIFICANT, best.pose.evidence - c.SURE / 2)

    def is_rival(hand: Exploration, pose: Pose) -> bool:
        if hand is hands[0] and (best.pose.is_like(pose) or hand.is_blend(pose)):
            return False
        counts = pose.evidence > least_evidence or pose in hand.copies or hand.has_curves
        return counts and pose.count >= least_count and rivals.share_points(best.pose, pose, scene_only=several)

    poses = {pose: hand for hand in hands for pose in hand.poses if is_rival(hand, pose)}
    largest = heapq.nlargest(c.MOST_RIVALS, poses, key=lambda pose: (pose.count, pose.strength))
    strongest = heapq.nlargest(c.MOST_RIVALS, poses, key=lambda pose: pose.strength)
    chosen = strongest if hands[0].has_curves else dict.fromkeys(largest + strongest)
    estimates = [poses[pose].estimate(pose) for pose in chosen]
    # A pose that fitted only part of the best one's pairs may have grown into it, and one out of range is no rival.
    distinct = [rival for rival in estimates if not best.is_like(rival)]
    return [rival for rival in distinct if rival.misfit <= c.DISTINCT_NOISE * (best.misfit + rival.pose.sigma)]


def _against_mirror_image(best: Estimate | None, make: Callable[[], Exploration]) -> Outcome | None:
    """Say "mirrored" if the mirror image matches clearly better, and "chance" if it equals weak evidence of curves.

    It gets hypotheses of its own if there is room to beat the best pose, and otherwise only the points' symmetries.
    """
    is_weak = best is None or best.pose.evidence < c.CLEAR
    has_room = best is None or is_weak or best.agreement < c.NEARLY_ALL
    if best and not has_room and not best.representation.has_symmetries:
        return None
    mirror = make()
    if mirror.pairing.fewest_points < 2:
        return None
    if best:
        mirror.share_to_beat = best.agreement * (c.NEAR_THE_BEST if is_weak else 1)
    if has_room:
        explore([mirror], c.MIRROR_ROUNDS, exhaustive=False)
    if best:
        mirror.try_copies_of(best.pose)
    if (pose := mirror.best) is None:
        return None

    if pose.evidence >= c.SURE and (best is None or pose.strength > best.pose.strength):
        found = mirror.estimate(pose)
        if found.is_supported and not found.fits_badly and (best is None or found.stands_out_from(best)):
            return "mirrored"
    # The mirror image is data of the same kind, so it shows what chance can do where the model of chance is roughest.
    if best and is_weak and mirror.has_curves and best.pose.evidence - pose.evidence < max(c.SURE / 2, best.pose.luck):
        return "chance"
    return None
