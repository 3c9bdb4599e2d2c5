"""Propose poses from a list of candidate pairs, most of which may be wrong, by a Hough transform.

If one pair, the anchor, is right, each other pair votes for an angle and a scale. The right ones vote alike.
"""

from collections.abc import Iterator

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.hypotheses.query import Hypothesis, Query
from rast_ref.alignment.ranges import Limits
from rast_ref.points import Complexes, Integers


def propose(query: Query) -> Iterator[list[Hypothesis]]:
    pairing = query.representation.pairing
    pairs = pairing.candidates()
    source, target = pairing.ends(pairs)
    anchors, start = np.random.default_rng(0).permutation(len(pairs)), 0
    for votes in c.VOTES:
        end = int(votes * query.effort / (len(pairs) + c.PATTERN_OVERHEAD)) + 1
        peaks = [_peak(anchor, source, target, query.limits) for anchor in anchors[start:end] if not query.stop()]
        yield [pairs[group] for _, group in sorted(peaks, key=lambda peak: -peak[0]) if len(group) > 2]
        start = end


def _peak(anchor: int, source: Complexes, target: Complexes, limits: Limits) -> tuple[float, Integers]:
    """Give how far the fullest bin stands above the others of its scale, and the anchor with the pairs in it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = (target - target[anchor]) / (source - source[anchor])
    scale = np.abs(factor)
    voters = np.flatnonzero((scale >= limits.scale[0]) & (scale <= limits.scale[1]))
    if limits.is_narrow:
        voters = voters[limits.admit(source[anchor], target[anchor], factor[voters])]
    if not len(voters):
        return 0.0, voters
    per_radian = c.ANGLE_BINS / (2 * np.pi)
    rows = (np.log(scale[voters] / limits.scale[0]) * per_radian).astype(int)
    bins = rows * c.ANGLE_BINS + np.rint(np.angle(factor[voters]) * per_radian).astype(int) % c.ANGLE_BINS
    usual = np.bincount(rows)[rows] / c.ANGLE_BINS
    excess = (np.bincount(bins)[bins] - usual) / np.sqrt(usual + 1)
    return float(excess.max()), np.append(voters[bins == bins[excess.argmax()]], anchor)
