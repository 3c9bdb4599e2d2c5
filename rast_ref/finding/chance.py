"""Tell a copy from a chance alignment of edges, by an a-contrario test.

A copy's number of false alarms estimates how many poses would fit as well in a scene like this one without the part:

    false alarms = poses * product over the outline's points i of p_i ^ w_i.

p_i is the chance that a point meets an edge as strong, as near and as parallel as its own, or 1 if it is not seen.
The weight w_i is well below 1, because a point that lies on an edge makes it likely that its neighbours do too.
The significance is -log10 of the false alarms. It is an estimate, whose scale was set on photographs, and not a bound.
"""

import math

import numpy as np

from rast_ref.finding import constants
from rast_ref.finding.candidates import Candidate
from rast_ref.finding.constants import ANGLE_TOLERANCE
from rast_ref.finding.edge_map import Curve, shades_beside
from rast_ref.finding.view import View
from rast_ref.points import Complexes, Floats, Integers

SECTORS = 45  # of direction, so that five of them span the angle tolerance both ways
LEVELS, LEVELS_PER_OCTAVE = 32, 4  # of strength, down from the scene's strongest edge


def beyond_chance(copies: list[Candidate], view: View, false_alarms: float) -> list[bool]:
    """Say which copies chance does not explain.

    Several certain copies make one more likely. If one of them shows the part only faintly, as worn or blurred parts
    do, each after the first allows the others ten times the false alarms, up to a limit.
    """
    if not copies:
        return []
    clutter = Clutter(view, np.concatenate([each.partners for each in copies]))
    significance = np.array([_significance(each, clutter) for each in copies])
    needed = -math.log10(false_alarms)
    if len(certain := significance[significance >= needed]):
        concession = min(len(certain) - 1, constants.CONCESSION)
        needed = np.clip(certain.min() - constants.SPREAD, needed - concession, needed)
    return list(significance >= needed)


def _significance(copy: Candidate, clutter: "Clutter") -> float:
    view, outline, is_seen = copy.view, copy.outline, copy.partners > 0
    turn, partners = np.exp(1j * copy.angle), copy.partners[is_seen]
    placed = Curve(copy.shift + copy.scale * turn * outline.curve.z, turn * outline.curve.tangent)
    seen, backwards = placed.select(is_seen), view.edge_map.tangent[partners].conj()

    # One strong edge among faint ones is no sign of a part, so none counts as stronger than the median.
    strength = view.strengths[partners - 1]
    least = constants.AS_STRONG * np.minimum(strength, np.median(strength))
    density = clutter.density(copy.shift, seen.tangent, least, outline.polarity)
    distance = np.abs(((view.edge_map.z[partners] - seen.z) * backwards).imag).clip(constants.EXACT_DISTANCE)
    deviation = np.abs((seen.tangent * backwards).imag).clip(constants.EXACT_ANGLE) / ANGLE_TOLERANCE
    evidence = -outline.weights[is_seen] @ np.log10(2 * distance * density * deviation)

    if outline.shades is not None:  # 2n unrelated grey values reach a correlation r with a chance near (1 - r^2)^n
        r = _correlation(outline.shades, shades_beside(view.image, placed))
        r = min(max(r, 0) if outline.polarity else abs(r), constants.EXACT_CORRELATION)
        evidence -= outline.weights.sum() * math.log10(1 - r**2)
    return float(evidence - math.log10(view.poses(np.abs(placed.z - copy.shift).max())))


def _correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) or 1))


class Clutter:
    """Counts of the edge points that belong to no copy, by district, direction and strength."""

    def __init__(self, view: View, partners: Integers) -> None:
        self.view, self.strongest = view, view.strengths.max()
        is_clutter = np.bincount(partners, minlength=len(view.edge_map.z))[1:] == 0
        bins = view.district(view.edges.z), _sector(view.edges.tangent), self._level(view.strengths)
        shape = view.districts, SECTORS, LEVELS
        counts = np.bincount(np.ravel_multi_index(bins, shape)[is_clutter], minlength=math.prod(shape))
        self.local = counts.reshape(shape).cumsum(axis=2)  # at each level, those at least as strong
        self.overall = self.local.sum(axis=0)

    def density(self, place: complex, tangent: Complexes, strength: Floats, polarity: bool) -> Floats:
        """Give the edge points per pixel that run like each tangent and have at least its strength.

        It is taken round `place` or over the whole scene, whichever has more, and is never 0.
        """
        reach = round(SECTORS * ANGLE_TOLERANCE / math.tau - 0.5)
        ways = np.array([tangent] if polarity else [tangent, -tangent])
        bins = (_sector(ways) + np.arange(-reach, reach + 1)[:, None, None]) % SECTORS, self._level(strength)
        local = self.local[self.view.district(np.array(place))][bins].sum(axis=(0, 1)) / constants.DISTRICT**2
        overall = (self.overall[bins].sum(axis=(0, 1)) + 1) / self.view.image.size
        density: Floats = np.maximum(local, overall)
        return density

    def _level(self, strength: Floats) -> Integers:
        levels: Integers = (LEVELS_PER_OCTAVE * np.log2(self.strongest / strength)).astype(np.intp).clip(0, LEVELS - 1)
        return levels


def _sector(tangent: Complexes) -> Integers:
    sectors: Integers = ((np.angle(tangent) / math.tau + 1) * SECTORS).astype(np.intp) % SECTORS
    return sectors
