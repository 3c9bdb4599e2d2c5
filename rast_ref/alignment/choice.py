"""Choose the answer among verified poses, by the tests that `found` must pass, or say which test it failed."""

import heapq
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.certificate import Certificate
from rast_ref.alignment.estimate import Estimate
from rast_ref.alignment.exploration import Exploration
from rast_ref.alignment.verification import rivals
from rast_ref.alignment.verification.refinement import Pose

Outcome = Literal["empty", "chance", "unsupported", "misfit", "undetermined", "mirrored", "ambiguous", "found"]
"""The first test that the best pose failed, or "found". Later outcomes say more about the inputs."""

Motion = tuple[Exploration, Estimate]


@dataclass(frozen=True, eq=False)
class Choice:
    outcome: Outcome
    explorations: Sequence[Exploration]  # one for each handedness; the first holds the best pose
    best: Estimate | None = None
    certificate: Certificate | None = None
    rival: Estimate | None = None  # the closest other pose for the same points
    others: list[Estimate] = field(default_factory=list)  # motions of other points

    @property
    def is_final(self) -> bool:
        """Could no other representation do better? Points that fail as curves may still match one by one."""
        if self.best and self.outcome == "found":
            return self.best.pixels is None or (self.is_precise and (self.moves or self.best.agreement >= c.NEARLY_ALL))
        return not (self.outcome in ("empty", "chance", "unsupported") or self.explorations[0].has_curves)

    @property
    def is_precise(self) -> bool:
        """A pose from a few features, which the pixels could not refine, may be bettered by edges or spots."""
        return self.best is not None and (self.best.is_fitted_to_pixels or self.best.pose.evidence >= c.CLEAR)

    @property
    def moves(self) -> bool:
        return self.best is not None and not self.best.is_still


def choose(
    explorations: Sequence[Exploration], mirror_image: Callable[[], Exploration] | None, several: bool
) -> Choice:
    """Explore each handedness that the caller allows, and test the best pose.

    mirror_image: makes the exploration of the other handedness, if that is not allowed.
    several: the caller expects several instances, so a rival elsewhere in the scene is no ambiguity.
    """
    if any(each.pairing.fewest_points < 2 for each in explorations):
        return Choice("empty", explorations)
    motions = _motions(explorations)
    supported = [motion for motion in motions if _is_supported(motion[1], motions)]
    # What is fixed to the sensor never beats the scene.
    leader, best = max(
        supported or motions,
        key=lambda motion: (not motion[1].is_still and _is_supported(motion[1], []), motion[1].agreement),
        default=(explorations[0], None),
    )
    others = [found for _, found in motions if found is not best]
    explorations = [
        leader,
        *(each for each in explorations if each.representation.mirrored != leader.representation.mirrored),
    ]
    if (
        mirror_image
        and not leader.clock()
        and (outcome := _mirror_image(mirror_image, best if best and supported and not best.fits_badly else None))
    ):
        return Choice(outcome, explorations)
    if best is None:
        return Choice("chance", explorations)
    certificate = leader.certificate(best)
    if not supported:
        return Choice("unsupported", explorations, best, certificate)
    if best.fits_badly:
        return Choice("misfit", explorations, best, certificate)
    if best.is_undetermined:
        return Choice("undetermined", explorations, best, certificate)
    close = _rivals(explorations, best, several)
    equal = [rival for rival in close if not _stands_out(best, rival)]
    return Choice(
        "ambiguous" if equal else "found",
        explorations,
        best,
        certificate,
        next(iter(equal + [each for each in close if each.pose.is_significant]), None),
        others,
    )


def _motions(explorations: Sequence[Exploration]) -> list[Motion]:
    """Find the strongest pose, remove its points, and search the rest, for as long as that finds another."""
    motions: list[Motion] = []
    for attempt in range(c.MOST_MOTIONS):
        is_settled = any(_is_supported(found, []) and not found.is_still for _, found in motions)
        leader = _explore(explorations, c.QUICK_ROUNDS if is_settled else None, exhaustive=not attempt)
        if leader is None or (found := _strongest(leader)) is None or (attempt and not _is_clear(found)):
            break
        if not any(earlier.pose.is_like(found.pose) for _, earlier in motions):
            motions.append((leader, found))
        # Half a curve matches too much by chance, and a second motion needs points of its own.
        is_done = leader.has_curves or (is_settled and len(motions) <= attempt) or leader.clock()
        is_done |= leader.pairing.fewest_points - len(found.pairs) < c.FEWEST_IN_MOTION and found.pixels is None
        if is_done or (remainder := leader.remainder(found)).pairing.fewest_points < c.FEWEST_IN_MOTION:
            break
        explorations = [remainder]
    return motions


def _explore(explorations: Sequence[Exploration], rounds: int | None, exhaustive: bool) -> Exploration | None:
    """Give each exploration the same rounds of hypotheses, until one has a significant pose. Give the strongest."""
    for _ in itertools.islice(itertools.zip_longest(*(each.rounds(exhaustive) for each in explorations)), rounds):
        if any(each.is_sure or each.clock() for each in explorations):
            break
    for first, second in itertools.permutations(explorations, 2):
        if first.has_found and first.best:
            second.try_copies_of(first.best)
    found = [each for each in explorations if each.has_found]
    for each in found:
        each.challenge()
    return max(found, key=lambda each: each.best.strength if each.best else -np.inf, default=None)


def _strongest(exploration: Exploration) -> Estimate | None:
    """Estimate the best pose. If it leaves room for a better one, RAST looks for that at once."""
    if (pose := exploration.best) is None:
        return None
    found = exploration.estimate(pose)
    has_room = len(found.pairs) < c.NEARLY_ALL * exploration.pairing.fewest_points
    is_searchable = exploration.is_provable and found.pixels is None and not exploration.has_curves
    if has_room and is_searchable and exploration.verify([exploration.certificate(found).match.pairs]):
        exploration.challenge()
    return exploration.estimate(exploration.best or pose)


def _is_clear(found: Estimate) -> bool:
    """Is a second motion beyond doubt? A chance pose among the points left over must not unseat the first."""
    return found.pose.evidence >= c.CLEAR or (found.pixels is not None and found.agreement >= c.LEAST_AGREEMENT / 2)


def _is_supported(found: Estimate, motions: Sequence[Motion]) -> bool:
    """Does enough of the overlap agree, with this motion or with the others?"""
    least = found.least_agreement
    together = found.agreement + sum(other.agreement for _, other in motions if other is not found)
    pose = found.pose
    is_near_copy = len(pose.pairs) >= found.representation.least_share * len(pose.trials.source)
    return is_near_copy and found.agreement >= least / 2 and together >= least


def _rivals(explorations: Sequence[Exploration], best: Estimate, several: bool) -> list[Estimate]:
    """Estimate the strongest other poses that use the same points as the best."""

    def is_rival(exploration: Exploration, pose: Pose) -> bool:
        same_hand = exploration is explorations[0]
        if same_hand and (best.pose.is_like(pose) or exploration.is_blend(pose)):
            return False
        is_real = (
            pose.evidence > min(c.SIGNIFICANT, best.pose.evidence - c.SURE / 2)
            or pose in exploration.copies
            or exploration.has_curves
        )
        least = (c.CLOSE_RIVAL if best.pixels is None else c.CLOSE_RIVAL_IN_PIXELS) * best.pose.count
        return is_real and pose.count >= least and rivals.share_points(best.pose, pose, scene_only=several)

    poses = [(each, pose) for each in explorations for pose in each.poses if is_rival(each, pose)]
    largest = heapq.nlargest(c.MOST_RIVALS, poses, key=lambda entry: (entry[1].count, entry[1].strength))
    strongest = heapq.nlargest(c.MOST_RIVALS, poses, key=lambda entry: entry[1].strength)
    ranked = dict.fromkeys(strongest if explorations[0].has_curves else largest + strongest)
    estimates = [each.estimate(pose) for each, pose in ranked]
    # A pose that fitted only part of the best one's pairs may have grown into it, and one out of range is no rival.
    return [
        rival
        for rival in estimates
        if not best.is_like(rival) and rival.misfit <= c.DISTINCT_NOISE * (best.misfit + rival.pose.sigma)
    ]


def _stands_out(best: Estimate, rival: Estimate) -> bool:
    if best.pixels and rival.pixels:
        return rivals.stands_out_in_pixels(best.pixels, rival.pixels)
    return rivals.stands_out(best.pose, rival.pose)


def _mirror_image(make: Callable[[], Exploration], best: Estimate | None) -> Outcome | None:
    """Try the mirror image: by new hypotheses if the evidence is weak, and otherwise only by the points' symmetries.

    Say whether it is clearly better. It is also data of the same kind, so weak evidence that it equals is chance.
    """
    is_weak = best is None or best.pose.evidence < c.CLEAR
    may_be_beaten = is_weak or (best is not None and best.agreement < c.NEARLY_ALL)
    if (
        not (may_be_beaten or (best and best.representation.has_symmetries))
        or (mirror := make()).pairing.fewest_points < 2
    ):
        return None
    if may_be_beaten:
        mirror.share_to_beat = c.NEAR_THE_BEST**is_weak * best.agreement if best else 0
        _explore([mirror], c.MIRROR_ROUNDS, exhaustive=False)
    if best:
        mirror.try_copies_of(best.pose)
    if (pose := mirror.best) is None:
        return None
    if pose.evidence >= c.SURE and (best is None or pose.strength > best.pose.strength):
        found = mirror.estimate(pose)
        if _is_supported(found, []) and not found.fits_badly and (best is None or _stands_out(found, best)):
            return "mirrored"
    # A few points on a line are their own mirror image, and have no such lesson to teach.
    return (
        "chance" if best and is_weak and mirror.has_curves and pose.evidence > best.pose.evidence - c.SURE / 2 else None
    )
