"""The exact best score when only the translation is free.

A pair matches when t lies in a disc. The translations that match a given set of pairs are an intersection of discs
with the rectangle of the ranges. That is either a whole disc, which holds its centre, or it has a corner where two
boundaries meet. So it is enough to try every centre and every such meeting point.

Points are (p + q sqrt(d)) / w in whole numbers of a tiny unit, so no comparison is rounded.
"""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rast_ref.oracle.checker.scoring import NO_SLACK, Bracket, Scorer, Slack, linear_part

MOST_DISCS = 100  # the work is cubic
Centre = tuple[int, int]
Disc = tuple[int, int, int]  # (x, y, radius)
Wall = tuple[int, int, int]  # (axis, sign, place): inside, sign * (t[axis] - place) <= 0


class Vertex(NamedTuple):
    p: Centre
    q: Centre = (0, 0)
    d: int = 0
    w: int = 1

    def in_disc(self, disc: Disc) -> bool:
        (px, py), (qx, qy), d, w = self
        x, y, radius = px - w * disc[0], py - w * disc[1], disc[2]
        return radius >= 0 and _not_positive(
            x * x + y * y + (qx * qx + qy * qy) * d - (radius * w) ** 2, 2 * (x * qx + y * qy), d
        )

    def within(self, wall: Wall) -> bool:
        axis, sign, place = wall
        return _not_positive(sign * (self.p[axis] - self.w * place), sign * self.q[axis], self.d)

    def rounded(self, axis: int, unit: int) -> float:
        return ((self.p[axis] << 64) + self.q[axis] * math.isqrt(self.d << 128)) / (self.w * unit << 64)


def suits_enumeration(scorer: Scorer) -> bool:
    shape = [ends for name, ends in scorer.problem.ranges.items() if name not in ("tx", "ty")]
    return scorer.problem.sigma is None and len(scorer.i) <= MOST_DISCS and all(low == high for low, high in shape)


def enumerate_discs(scorer: Scorer, slack: Slack = NO_SLACK) -> Bracket:
    shape = {name: low for name, (low, _) in scorer.problem.ranges.items()}
    discs, walls, unit = _whole_numbers(scorer, shape, slack.distance)
    vertices = [vertex for vertex in _vertices(discs, walls) if all(map(vertex.within, walls))]
    inside = np.array([list(map(vertex.in_disc, discs)) for vertex in vertices], bool).reshape(
        len(vertices), len(discs)
    )
    inside &= scorer.directions_agree(shape, slack)
    if not inside.any():
        return Bracket(0.0, 0.0, None)
    group, pair = np.nonzero(inside)
    scores = scorer.totals(np.zeros(len(pair)), pair, group, len(vertices))
    best, score = vertices[scores.argmax()], float(scores.max())
    return Bracket(score, score, shape | {"tx": best.rounded(0, unit), "ty": best.rounded(1, unit)})


def _whole_numbers(scorer: Scorer, shape: dict[str, float], slack: float) -> tuple[list[Disc], list[Wall], int]:
    """Give the discs and the walls as multiples of 1 / unit, and that unit.

    Only the cosine and sine of an angle other than 0 are rounded.
    """
    problem, (pivot_x, pivot_y) = scorer.problem, map(Fraction, scorer.problem.pivot)
    exact = {name: Fraction(value) for name, value in shape.items() if name not in ("tx", "ty")}
    a, b, c, d = linear_part(exact, Fraction(math.cos(shape["angle"])), Fraction(math.sin(shape["angle"])))
    discs = []
    for point, partner, factor in zip(
        problem.reference.xy[scorer.i], problem.scene.xy[scorer.j], scorer.factors, strict=True
    ):
        x, y, u, v = (Fraction(z) - pivot for z, pivot in zip((*point, *partner), (pivot_x, pivot_y) * 2, strict=True))
        radius = Fraction(problem.reach) * Fraction(factor) - Fraction(slack)
        discs.append((u - a * x - b * y, v - c * x - d * y, radius))
    walls = [
        (axis, sign, Fraction(place))
        for axis, name in enumerate(("tx", "ty"))
        for sign, place in zip((-1, 1), problem.ranges[name], strict=True)
        if math.isfinite(place)
    ]
    unit = math.lcm(*(z.denominator for z in (*itertools.chain(*discs), *(wall[2] for wall in walls))))
    whole_walls = [(axis, sign, int(place * unit)) for axis, sign, place in walls]
    return [(int(x * unit), int(y * unit), int(r * unit)) for x, y, r in discs], whole_walls, unit


def _vertices(discs: list[Disc], walls: list[Wall]) -> Iterator[Vertex]:
    distinct = sorted(set(discs))
    yield from (Vertex((x, y)) for x, y, _ in distinct)
    for (axis, _, x), (other_axis, _, y) in itertools.combinations(walls, 2):
        if axis != other_axis:
            yield Vertex((x, y))
    for (axis, _, place), (x, y, radius), sign in itertools.product(walls, distinct, (-1, 1)):
        if (d := radius**2 - (place - (x, y)[axis]) ** 2) >= 0:
            yield Vertex((x, place), (sign, 0), d) if axis else Vertex((place, y), (0, sign), d)
    for (x, y, r), (u, v, s) in itertools.combinations(distinct, 2):
        # Two circles meet at the share `along / (2 square)` of the way between their centres, and off to either side.
        dx, dy = u - x, v - y
        square = dx * dx + dy * dy
        along = square + r * r - s * s
        if square and (d := 4 * square * r * r - along * along) >= 0:
            foot = 2 * square * x + along * dx, 2 * square * y + along * dy
            yield from (Vertex(foot, (-sign * dy, sign * dx), d, 2 * square) for sign in (-1, 1))


def _not_positive(a: int, b: int, d: int) -> bool:
    """Is a + b sqrt(d) <= 0? Compare by z |z|, which is increasing."""
    return a * abs(a) + b * abs(b) * d <= 0
