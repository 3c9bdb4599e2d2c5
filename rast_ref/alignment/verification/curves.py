"""Pair points that lie along curves, such as a laser's returns or an outline.

No point of one set need be a point of the other. So the shorter set is sampled evenly, and each sample is paired with
the nearest piece of the other's curves. Samples on one line or circle match or fail together, so they share one trial.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.point_sets import Density, PointSet, principal_axes
from rast_ref.alignment.verification.pairing import EVERYWHERE, Disc, Pairing, Trials, falling
from rast_ref.alignment.verification.warps import Warp
from rast_ref.points import Booleans, Complexes, Floats, Integers


class Segments(NamedTuple):
    """k short pieces of curve."""

    centre: Complexes
    tangent: Complexes  # a unit vector
    half_length: Floats  # 0 for a point whose neighbours show no direction

    @property
    def has_direction(self) -> Booleans:
        return self.half_length > 0

    def nearest_to(self, z: Complexes) -> Complexes:
        along = ((z - self.centre) * self.tangent.conj()).real
        foot: Complexes = self.centre + self.tangent * along.clip(-self.half_length, self.half_length)
        return foot


def curved_share(points: PointSet) -> float:
    """Give the share of the points whose nearest few neighbours, or nearest many, lie along a line."""
    if len(points) < c.FEWEST_ON_CURVES:
        return 0.0
    few = points if len(points) > c.MOST_MAPPED else points.thinned(points.radius * c.CURVE_STEP * c.CURVE_TOLERANCE)
    index = few.nearest(few.z[few.shuffled[: c.SMALL_SAMPLE]], max(c.CURVE_NEIGHBOURS))[1]
    spreads = [principal_axes(few.z[index[:, :k]])[1:] for k in c.CURVE_NEIGHBOURS]
    return float(np.any([across < c.THIN**2 * along for along, across in spreads], axis=0).mean())


def segments(points: PointSet, index: Integers, step: float) -> Segments:
    """Give the piece of curve at each of some points, which reaches half way to its neighbours.

    A few neighbours in a thin line give its direction. Where they are not, as in a thick wall, many neighbours may
    still be, and the piece then lies along their middle.
    """
    distance, neighbours = points.nearest(points.z[index], max(c.TANGENT_NEIGHBOURS))
    z, few, many = points.z[index], points.z[neighbours[:, : min(c.TANGENT_NEIGHBOURS)]], points.z[neighbours]
    (tangent, *few_spread), (wide_tangent, *many_spread) = principal_axes(few), principal_axes(many)
    is_thin, is_long = (few_spread[1] < ratio**2 * few_spread[0] for ratio in (c.THIN, c.FAIRLY_THIN))
    is_thick = ~is_thin & (many_spread[1] < np.minimum(c.ELONGATED**2 * many_spread[0], (c.THICKEST * step) ** 2))
    to_middle = 1j * wide_tangent * ((many.mean(axis=1) - z) * wide_tangent.conj()).imag
    half_length = np.minimum(distance[:, min(2, len(points) - 1)] * c.SEGMENT_REACH, c.LONGEST_SEGMENT * step) * (
        is_long | is_thick
    )
    return Segments(z + is_thick * to_middle, np.where(is_thick, wide_tangent, tangent), half_length)


@dataclass(frozen=True, eq=False, kw_only=True)
class CurvePairing(Pairing):
    """The *model* is the set with less curve, which is sampled and looked for in the *other*."""

    plain: Pairing  # of the same points
    likely_scale: float
    has_exact_partners = False
    inlier_shares = c.CURVE_INLIER_SHARES

    @classmethod
    def of(cls, plain: Pairing, likely_scale: float) -> Self:
        return cls(
            points=plain.points,
            in_use=plain.in_use,
            angle_tolerance=plain.angle_tolerance,
            undirected=plain.undirected,
            in_pixels=plain.in_pixels,
            plain=plain,
            likely_scale=likely_scale,
        )

    @cached_property
    def forward(self) -> bool:
        """Is the reference the model?"""
        step = self.reference.radius * c.CURVE_STEP
        lengths = len(self.reference.thinned(step)), len(self.scene.thinned(step * self.likely_scale))
        return lengths[0] <= c.LONGER * lengths[1]

    @property
    def model(self) -> PointSet:
        return self.reference if self.forward else self.scene

    @cached_property
    def step(self) -> float:
        """The distance between the model's samples. Its radius is measured evenly too, not where its points crowd."""
        step = c.CURVE_STEP * self.model.thinned(self.model.radius * c.CURVE_STEP).radius
        while len(self.model.thinned(step)) < c.FEWEST_SAMPLES and step > c.FINEST_STEP * self.model.spacing:
            step /= np.sqrt(2)
        return step

    @property
    def tolerance(self) -> float:
        """How far a sample may lie from the other's curves, in the model's units."""
        gap = self.scene.spacing / self.likely_scale if self.forward else self.reference.spacing * self.likely_scale
        return float(
            np.clip(c.BETWEEN_POINTS * gap, self.step * c.CURVE_TOLERANCE, self.step * c.WIDEST_CURVE_TOLERANCE)
        )

    @cached_property
    def samples(self) -> tuple[Segments, Integers]:
        """Evenly spaced pieces of the model, and their rows."""
        fine, coarse = self.model.thinned(self.tolerance), self.model.thinned(self.step)
        index = np.unique(fine.nearest(coarse.z[coarse.shuffled[: c.MOST_SAMPLES]])[1])
        return segments(fine, index, self.step), fine.rows[index]

    def other(self, side: float) -> PointSet:
        """Give the other set thinned to squares of about a side, so that noise is averaged and crowding is gone."""
        points = self.scene if self.forward else self.reference
        return points.thinned(points.spacing * 2 ** (round(2 * np.log2(side / points.spacing)) / 2))

    def noise_levels(self, scale: float, tolerance: float | None) -> Floats:
        return falling((tolerance or self.tolerance * (scale if self.forward else 1)) / 2, c.CURVE_NOISE_LEVELS)

    def log_cost(self, freedom: int, share: float) -> float:
        """Each parameter beyond a rigid motion's can make one more whole line agree, and a line is several trials.

        A rigid pose under which nearly all samples agree is not charged for the many places in a large map. It must
        stand out from its rivals there instead, which show better than any model what chance can do.
        """
        places = (self.scene.radius / (self.likely_scale * self.reference.radius)) ** (2 if self.forward else -2)
        refund = float(np.log(max(places, 1))) if share >= c.NEARLY_ALL and freedom <= 3 else 0
        return c.CURVE_PARAMETER_COST * max(freedom - 3, 0) - refund

    def pairing_radius(self, radius: float, warp: Warp) -> float:
        """A point's partner may lie half a gap along the curve."""
        scale = warp.scale_at(self.reference.centre)
        return max(radius, self.scene.spacing, scale * self.reference.spacing)

    @property
    def rounding_steps(self) -> tuple[float, float]:
        return 0.0, 0.0  # the samples are means, and do not coincide

    def trials(self, warp: Warp, reach: float, part: Disc = EVERYWHERE) -> Trials:
        """Try every sample against the nearest piece of the other's curves, if that runs the same way."""
        (samples, rows), scale = self.samples, warp.scale_at(self.reference.centre)
        onto, size = (warp, scale) if self.forward else (warp.inverse, 1 / scale)
        other, coarse = self.other(self.tolerance * size * c.AVERAGED), self.other(self.step * size)
        landed = onto(samples.centre)
        tangent = onto(samples.centre + self.tolerance * samples.tangent) - landed
        partner = other.nearest(landed)[1]
        pieces = segments(other, partner, self.step * size)
        foot = pieces.nearest_to(landed)
        source, target = (samples.centre, foot) if self.forward else (foot, samples.centre)
        distance = np.abs(warp(source) - target)
        have_directions = samples.has_direction & pieces.has_direction
        crosses = have_directions & (np.abs(np.sin(np.angle(tangent / pieces.tangent))) > np.sin(c.CURVE_ANGLE))
        linked = (distance <= min(reach, c.CURVE_REACH * self.tolerance * (scale if self.forward else 1))) & ~crosses
        # A disc that holds k of the thinned points holds a length k * step of curve. The rest is room for chance.
        # Chance may put the model anywhere, so the local radius is averaged with the usual one.
        probes = np.append(foot[linked], coarse.z[coarse.shuffled[: c.SMALL_SAMPLE]])
        radius = coarse.nearest(probes, c.GAP_NEIGHBOURS)[0][:, -1].clip(max=self.model.radius * size)
        radius = np.sqrt(radius[: linked.sum()] * np.median(radius[linked.sum() :]))
        gap = np.pi * radius**2 / (c.GAP_NEIGHBOURS * self.step * size) * (1 if self.forward else scale)
        gap *= np.where(have_directions[linked], c.DIRECTION_ODDS, 1)
        density = Density(np.full(len(gap), np.inf), gap, np.zeros(len(gap)))
        along = pieces.tangent if self.forward else warp(foot + self.tolerance * size * pieces.tangent) - warp(foot)
        pairs = np.column_stack([rows, other.rows[partner]])[linked, :: 1 if self.forward else -1]
        order = np.argsort(~linked, kind="stable")
        places = np.where(linked | self.forward, source, landed)[order]
        normals, slides = (1j * along / np.abs(along))[linked], np.where(pieces.has_direction, c.ALONG_CURVE, 1)[linked]
        return Trials(
            places, self._independence[order], pairs, target[linked], distance[linked], density, 1, normals, slides
        )

    def resolution(self, radius: float, warp: Warp) -> float:
        return max(radius, self.step * (warp.scale_at(self.reference.centre) if self.forward else 1))

    def without(self, pairs: Integers, radius: float, scale: float) -> Self:
        return self.of(self.plain.without(pairs, radius, scale), self.likely_scale)

    def _distinct(self, side: int) -> PointSet:
        return self.plain.scene if side else self.plain.reference

    @cached_property
    def _independence(self) -> Floats:
        """Share a few trials among each group of samples that one of them predicts, by its tangent line or circle."""
        z, tangent, _ = samples = self.samples[0]
        offsets = (z - z[:, None]) * tangent[:, None].conj()  # row i: as seen from sample i, which runs along x
        distance = np.abs(offsets)
        slack = self.tolerance + c.TANGENT_ERROR * distance
        turn = tangent * tangent[:, None].conj()
        # The circle of curvature k that touches the x axis at 0 is y = k |z|^2 / 2. It turns twice as far as its chord.
        curvatures = 2 * offsets.imag / np.maximum(distance, self.tolerance) ** 2
        nearest = np.argsort(distance, axis=1)[:, 1 : c.NEIGHBOURS + 1]
        is_near, groups = distance <= c.CORNER * self.step, []
        for curvature in (0, np.median(np.take_along_axis(curvatures, nearest, 1), axis=1, keepdims=True)):
            runs_alike = np.abs(np.sin(np.angle(turn * (1 + 1j * curvature * offsets).conj()))) < np.sin(c.CURVE_ANGLE)
            on_circle = np.abs(offsets.imag - curvature * distance**2 / 2) <= slack
            # A corner has no direction of its own, but it is where the line next to it leads.
            predicts = on_circle & samples.has_direction[:, None] & ((runs_alike & samples.has_direction) | is_near)
            groups.append((predicts * predicts.sum(axis=1, keepdims=True)).max(axis=0))
        size = np.max([*groups, (distance <= c.DEPENDENT * self.step).sum(axis=1)], axis=0)
        independence: Floats = np.minimum(size ** (1 - c.REDUNDANCY), c.MOST_TRIALS_IN_LINE) / size
        return independence
