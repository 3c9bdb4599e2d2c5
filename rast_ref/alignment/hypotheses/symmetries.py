"""Propose rivals to a pose from the near symmetries of either set: shifts, turns and reflections.

If a symmetry takes a set's matched points onto points of that set, their partners match those as well.
"""

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.hypotheses.query import Hypothesis
from rast_ref.alignment.point_sets import PointSet
from rast_ref.alignment.verification.pairing import Pairing
from rast_ref.alignment.verification.significance import bell
from rast_ref.fitting import fit_similarities
from rast_ref.points import Complexes, Integers


def symmetric_copies(pairing: Pairing, pairs: Integers, reflected: bool) -> list[Hypothesis]:
    """Give the hypotheses that a pose's pairs imply, of the same handedness or of the other; the closest fits first."""
    found = []
    if len(pairs) < 2:
        return []
    for side, (points, matched) in enumerate(zip((pairing.reference, pairing.scene), pairing.ends(pairs), strict=True)):
        few = np.arange(len(pairs))[:: 1 + len(pairs) // c.SMALL_SAMPLE]
        offsets = matched - matched.mean()
        offsets = offsets.conj() if reflected else offsets
        landed = matched.mean() + _turns(matched, offsets)[:, None] * offsets[few]
        if not reflected:
            landed = np.vstack([landed, matched[few] + _shifts(points, matched)[:, None]])
        for _ in range(c.FEW_ROUNDS):  # the points that suggested each symmetry have errors of their own
            distance, partner = points.nearest(landed)
            is_close = np.median(distance, axis=1) < points.spacing * c.SYMMETRY_GAP
            landed, distance, partner = landed[is_close], distance[is_close], partner[is_close]
            weights = bell(distance, c.PATTERN_NOISE * points.spacing)
            shift, factor = fit_similarities(landed, points.z[partner], weights)
            landed = shift[:, None] + factor[:, None] * landed
        for gaps, partners in zip(distance, partner, strict=True):
            copy = pairs[few].copy()
            copy[:, side] = points.rows[partners]
            if reflected or np.mean(copy == pairs[few]) < c.NEARLY_ALL:
                found.append(
                    (np.minimum(gaps / points.spacing, 1).mean(), copy[gaps < points.spacing * c.SYMMETRY_GAP])
                )
    return [copy for _, copy in sorted(found, key=lambda entry: entry[0]) if len(copy) > 1]


def _turns(matched: Complexes, offsets: Complexes) -> Complexes:
    """Give the turns about the middle that take the outermost point to the directions of the outermost few."""
    outermost = np.argsort(-np.abs(offsets), kind="stable")[: c.SYMMETRY_CORNERS]
    turns: Complexes = np.exp(1j * (np.angle(matched[outermost] - matched.mean()) - np.angle(offsets[outermost[0]])))
    return turns


def _shifts(points: PointSet, matched: Complexes) -> Complexes:
    """Give the steps from the innermost matched points to their neighbours."""
    inner = matched[np.argsort(np.abs(matched - matched.mean()), kind="stable")[: c.SYMMETRY_ANCHORS]]
    shifts: Complexes = (points.z[points.nearest(inner, c.SYMMETRY_CORNERS + 1)[1][:, 1:]] - inner[:, None]).ravel()
    return shifts
