"""Propose poses between curves by the search for dense sets, which lists every distinct pose near the best."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.hypotheses.query import Hypothesis, Query
from rast_ref.alignment.point_sets import PointSet, as_xy
from rast_ref.alignment.ranges import bands
from rast_ref.alignment.verification.curves import CurvePairing, segments
from rast_ref.families import RST
from rast_ref.fitting import mapped
from rast_ref.points import Points
from rast_ref.search import distinct_poses


class CurveSearch:
    is_complete = False

    def __call__(self, query: Query, /) -> Iterator[list[Hypothesis]]:
        """Search each band of scales. The tolerance grows with the scale, so that shrinking the model gains nothing."""
        pairing = query.representation.pairing
        assert isinstance(pairing, CurvePairing)
        limits = query.limits if pairing.forward else query.limits.inverted()
        samples, rows = pairing.samples
        # Directions speed the search, but a sample that has none must then be left out of it.
        is_directed = samples.has_direction.mean() >= c.NEARLY_ALL
        few = np.flatnonzero(samples.has_direction | ~is_directed)[:: 1 + len(rows) // c.MOST_SEARCHED_SAMPLES]
        searched = Points(as_xy(samples.centre[few]), angles=np.angle(samples.tangent[few]))
        family = limits.family if pairing.forward and isinstance(limits.family, RST) else RST(angle=limits.angle)
        best, found, self.is_complete = 0.0, [], True
        for band in (scales := bands(limits.stated_scale, c.CURVE_BAND)):
            tolerance = pairing.tolerance * np.sqrt(band[0] * band[1])
            other = pairing.other(tolerance * c.AVERAGED)
            poses = distinct_poses(
                searched,
                _without_gaps(other, tolerance, is_directed) if len(other) <= c.MOST_FILLED else Points(as_xy(other.z)),
                dataclasses.replace(family, scale=band),
                tolerance,
                min_score=max(max(c.LEAST_CURVE_SHARE, query.share_to_beat) * len(searched), c.NEAR_THE_BEST * best),
                share_of_best=c.NEAR_THE_BEST,
                angle_tolerance=c.CURVE_ANGLE if is_directed and len(other) <= c.MOST_FILLED else None,
                undirected=True,
                resolution=c.CURVE_RESOLUTION * tolerance,
                most=c.MOST_CURVE_POSES,
                max_tests=int(
                    c.CURVE_TESTS * query.effort / len(scales) / (1 if band[0] == band[1] else c.FREE_SCALE_COST)
                )
                + 1,
                stop=query.stop,
            )
            self.is_complete &= poses.is_complete
            for pose in poses.poses:
                distance, partner = other.nearest(mapped(pose.matrix, samples.centre))
                pairs = np.column_stack([rows, other.rows[partner]])[distance <= 2 * tolerance]
                found.append((pose.score, pairs if pairing.forward else pairs[:, ::-1]))
                best = max(best, pose.score)
        yield [pairs for score, pairs in sorted(found, key=lambda entry: -entry[0]) if len(pairs) >= c.FEWEST_PAIRS]


def _without_gaps(points: PointSet, tolerance: float, directed: bool) -> Points:
    """Fill the gaps along curves, for the tolerance. If `directed`, leave out the points that have no direction."""
    pieces = segments(points, np.arange(len(points)), tolerance / c.CURVE_TOLERANCE)
    most = int(c.LONGEST_SEGMENT / c.CURVE_TOLERANCE)
    offsets = tolerance * np.arange(-most, most + 1)
    piece, offset = np.nonzero(
        (np.abs(offsets) <= pieces.half_length[:, None]) & (pieces.has_direction | (not directed))[:, None]
    )
    z = pieces.centre[piece] + pieces.tangent[piece] * offsets[offset]
    return Points(as_xy(z), angles=np.angle(pieces.tangent[piece]))
