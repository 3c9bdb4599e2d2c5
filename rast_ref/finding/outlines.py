"""Turn what is not a photograph into points with directions: the lines of a drawing, and a table of points."""

import numpy as np

from rast_ref.errors import RastError
from rast_ref.finding.constants import ANGLE_TOLERANCE, DRAWING_SHARE, THIN_STROKE
from rast_ref.finding.edge_map import Curve, EdgeMap
from rast_ref.points import Complexes

FEWEST_UNORDERED = 30  # fewer points than this trace no outline unless they are joined in order
REVERSAL = np.radians(150)  # a path that turns by more than this has doubled back
REVERSALS = 0.02  # an outline in order doubles back at no more than this share of its points
JUMP = 3.0  # times the steps beside it: a step this long may lead to another contour
NEIGHBOURS = 5  # that give the direction of a point in no order


def centre_lines(edges: Curve, is_certain: bool) -> Curve | None:
    """Give the middles of thin lines, each of which has two edges that run opposite ways, if most edges are such.

    is_certain: the picture is known to be a drawing, so its lines may be thicker, and need not be most of it.
    """
    edge_map = EdgeMap(edges.denser())
    other = edge_map.partners(
        edges.z, -edges.tangent, THIN_STROKE * (1.4 if is_certain else 1), True, 2 * ANGLE_TOLERANCE
    )
    if not is_certain and np.count_nonzero(other) < DRAWING_SHARE * len(other):
        return None
    lines, other = edges.select(other > 0), other[other > 0]
    tangent = np.sign(lines.tangent - edge_map.tangent[other])
    middles = Curve((lines.z + edge_map.z[other]) / 2, tangent)
    return middles.select(np.unique(middles.z.round(), return_index=True)[1])


def traced(z: Complexes, spacing: float) -> Curve:
    """Give points about `spacing` apart along the outline that a table describes.

    Rows in order along the outline are joined by straight lines. Rows in no order must lie close together.
    """
    z = z[np.append(True, np.diff(z) != 0)]
    steps = np.diff(z)
    reversals = np.abs(np.angle(steps[1:] * steps[:-1].conj())) > REVERSAL
    if len(z) >= FEWEST_UNORDERED and reversals.sum() > max(REVERSALS * len(z), 4):
        return _from_neighbours(np.unique(z), spacing)
    start, end = _segments(z)
    if len(z) < FEWEST_UNORDERED and _crosses_itself(start, end):
        raise RastError("the outline crosses itself when its rows are joined: list the corners in order round the part")
    length = np.abs(end - start)
    along = np.arange(spacing / 2, length.sum(), spacing)
    segment = length.cumsum().searchsorted(along).clip(max=len(length) - 1)
    tangent = ((end - start) / length)[segment]
    return Curve(end[segment] - (length.cumsum()[segment] - along) * tangent, tangent)


def _segments(z: Complexes) -> tuple[Complexes, Complexes]:
    """Join rows into contours. One ends where it repeats its first point, or comes near that and then jumps away."""
    points, segments, first = z.tolist(), [], 0
    for k, point in enumerate(points):
        is_last = k + 1 == len(points)
        gap, before = abs(point - points[first]), abs(point - points[k - 1])
        jumps = is_last or abs(points[k + 1] - point) > JUMP * before
        if k - first >= 2 and (gap == 0 or is_last or (jumps and gap <= 1.5 * before)):
            is_open = k - first >= FEWEST_UNORDERED and gap > JUMP * np.abs(np.diff(z[first : k + 1])).max()
            segments += [(point, points[first])] if gap and not is_open else []
            first = k + 1
        elif not is_last:
            segments.append((point, points[k + 1]))
    start, end = np.array(segments).T
    return start, end


def _crosses_itself(start: Complexes, end: Complexes) -> bool:
    first, last = (((each - start[:, None]) * (end - start).conj()[:, None]).imag for each in (start, end))
    straddles = first * last < -1e-9 * np.abs(end - start).max() ** 4  # [a, b]: b's ends are on both sides of a's line
    return bool((straddles & straddles.T).any())


def _from_neighbours(z: Complexes, spacing: float) -> Curve:
    """Take each direction from the principal axis of the nearest points."""
    from scipy.spatial import KDTree

    z = z[np.unique((z / spacing).round(), return_index=True)[1]]
    xy = np.column_stack([z.real, z.imag])
    near = z[KDTree(xy).query(xy, min(NEIGHBOURS, len(z)))[1]]
    offsets = near - near.mean(axis=1, keepdims=True)
    moment = (offsets**2).sum(axis=1)
    if np.median(np.abs(moment) / (np.abs(offsets) ** 2).sum(axis=1)) < 0.7:  # 1 on a line, and near 0 in a cloud
        raise RastError("the points do not lie along an outline: give more of them, or list them in order round it")
    return Curve(z, np.exp(0.5j * np.angle(moment)))
