"""Find the motions between two inputs: the strongest pose, then the strongest among the points that it leaves."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.estimate import Estimate
from rast_ref.alignment.exploration import Exploration
from rast_ref.alignment.verification.refinement import Pose


class Motion(NamedTuple):
    exploration: Exploration  # that found it, and holds its rivals
    estimate: Estimate


def find_motions(hands: Sequence[Exploration]) -> list[Motion]:
    """Search one exploration for each handedness, and go on with the remainder of the one that finds a pose."""
    motions: list[Motion] = []
    for attempt in range(c.MOST_MOTIONS):
        # Until there is a possible answer, it may lie among the remaining points, so they get the full effort.
        has_answer = any(motion.estimate.is_supported and motion.estimate.moves for motion in motions)
        leader = explore(hands, c.QUICK_ROUNDS if has_answer else None, exhaustive=attempt == 0)
        if leader is None:
            break
        found = leader.best_estimate()
        if attempt and not _is_clear(found):
            break
        is_new = not motions or not _is_remnant(found.pose, [motion.estimate.pose for motion in motions])
        if is_new:
            motions.append(Motion(leader, found))
        if (has_answer and not is_new) or (remainder := leader.remainder(found)) is None:
            break
        hands = [remainder]
    return motions


def explore(hands: Sequence[Exploration], rounds: int | None, exhaustive: bool) -> Exploration | None:
    """Give each exploration the same rounds of hypotheses, until one is sure. Give the one with the strongest pose."""
    for _ in itertools.islice(itertools.zip_longest(*(hand.rounds(exhaustive) for hand in hands)), rounds):
        if any(hand.is_sure or hand.clock() for hand in hands):
            break
    for hand, other in itertools.permutations(hands, 2):
        if hand.best and hand.has_found:
            other.try_copies_of(hand.best)
    successful = [hand for hand in hands if hand.has_found]
    for hand in successful:
        hand.challenge()
    return max(successful, key=lambda hand: hand.best.strength if hand.best else 0, default=None)


def _is_remnant(pose: Pose, earlier: Sequence[Pose]) -> bool:
    """Is a pose a loose fit to the points that earlier motions, between them, only just failed to pair?"""
    apart = [
        np.abs(each.warp(pose.source) - pose.warp(pose.source)) / max(each.radius, pose.radius) for each in earlier
    ]
    return bool(np.median(np.min(apart, axis=0)) <= 1)


def _is_clear(found: Estimate) -> bool:
    """Is a second motion beyond doubt? A chance pose among the points left over must not unseat the first."""
    pixels_confirm = found.pixels is not None and found.agreement >= c.LEAST_AGREEMENT / 2
    return found.pose.evidence >= c.CLEAR or pixels_confirm
