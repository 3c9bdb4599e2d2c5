"""From the search's many candidate poses to one fitted pose for each copy."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from rast_ref.families import RST
from rast_ref.finding import constants
from rast_ref.finding.constants import TOLERANCE
from rast_ref.finding.edge_map import Curve, rezoomed
from rast_ref.finding.refinement import Similarities
from rast_ref.finding.result import Instance
from rast_ref.finding.template import Outline, Template
from rast_ref.finding.view import View
from rast_ref.points import Floats, Integers, Points
from rast_ref.search import candidate_poses


@dataclass(frozen=True, eq=False)
class Candidate:
    """One pose of an outline, fitted to one view."""

    outline: Outline
    symmetry: float
    view: View
    shift: complex
    angle: float
    scale: float
    partners: Integers  # (points,) the number of the edge point at which each is seen, or 0
    share: float
    residual: float

    @property
    def merit(self) -> float:
        """The share, less a little for each point's distance from its edge, which decides between equal shares."""
        return self.share * (1 - (self.residual / TOLERANCE) ** 2 / 2)

    def restated(self, outline: Outline, view: View) -> tuple[complex, float, float]:
        """Give the same pose for another outline of the template, and another view of the scene."""
        centre = self.shift + self.scale * np.exp(1j * self.angle) * (outline.centre - self.outline.centre)
        zoom = view.zoom / self.view.zoom
        return complex(rezoomed(centre, zoom)), self.angle, self.scale * zoom

    def instance(self, sharper: "Candidate | None" = None) -> Instance:
        """Describe the copy in the scene's own pixels, with the pose and the residual of a sharper fit if given."""
        fit = sharper or self
        centre, angle, scale = fit.restated(self.outline, replace(self.view, zoom=1.0))
        scale = float(np.clip(scale, *self.view.scales))
        angle = math.remainder(angle, math.tau) if self.view.is_any_angle else angle
        factor = scale * np.exp(1j * angle)
        origin, places = centre - factor * self.outline.centre, centre + factor * self.outline.curve.z
        matrix = [[factor.real, -factor.imag, origin.real], [factor.imag, factor.real, origin.imag], [0, 0, 1]]
        return Instance(
            matrix=np.array(matrix),
            x=centre.real,
            y=centre.imag,
            angle=None if math.isinf(self.symmetry) else angle,
            scale=scale,
            share=self.share,
            residual=fit.residual / fit.view.zoom,
            symmetry=self.symmetry,
            outline=np.column_stack([places.real, places.imag]),
            is_seen=self.partners > 0,
        )


def search(
    outline: Outline, symmetry: float, view: View, min_share: float, stop: Callable[[], bool]
) -> tuple[Similarities, bool]:
    """Give the poses at which enough of the search points may be seen, roughly fitted, and whether that is all."""
    points = outline.search_points
    refiner, likely = view.refiner(points, outline.polarity, symmetry), [np.empty((0, 3), complex)]

    def examine(parameters: Floats) -> None:
        tx, ty, angle, scale = parameters.T
        poses = Similarities(tx + 1j * ty, angle, scale)
        for reach, next_reach in zip(constants.FIRST_REACHES, (*constants.FIRST_REACHES[1:], TOLERANCE), strict=True):
            poses = refiner.refine(poses, [reach])
            shares = (refiner.partners(poses, next_reach) > 0).mean(axis=1)
            poses = poses.select(shares >= min_share - constants.SAMPLING_MARGIN)
        likely.append(np.column_stack(poses))

    has_ended = True
    for tx, ty, edges in view.tiles(np.abs(points.z).max() * view.zoomed_scales[1] + TOLERANCE):
        has_ended = has_ended and candidate_poses(
            _as_points(points),
            _as_points(edges),
            RST(tx=tx, ty=ty, angle=view.distinct_angles(symmetry), scale=view.zoomed_scales),
            TOLERANCE,
            examine,
            min_score=min_share * len(points.z),
            angle_tolerance=constants.ANGLE_TOLERANCE,
            undirected=not outline.polarity,
            resolution=constants.RESOLUTION,
            stop=stop,
        )
    shift, angle, scale = np.vstack(likely).T
    poses = Similarities(shift, angle.real, scale.real)
    # Many candidates have converged to one pose already.
    arm = np.abs(points.z).max() * poses.scale * np.exp(1j * poses.angle)
    ends = (np.column_stack([shift, shift + arm]) / TOLERANCE).round()
    return poses.select(np.sort(np.unique(ends, axis=0, return_index=True)[1])), has_ended


def fitted(
    outline: Outline,
    symmetry: float,
    view: View,
    poses: Similarities,
    min_share: float,
    reaches: tuple[float, ...] = constants.LATER_REACHES,
) -> list[Candidate]:
    """Fit poses on the whole outline, and keep those that show enough of it."""
    refiner, candidates = view.refiner(outline.curve, outline.polarity, symmetry), list[Candidate]()
    for some in refiner.batches(poses):
        fits = refiner.refine(poses.select(some), reaches)
        partners = refiner.partners(fits)
        shares, residuals = (partners > 0).mean(axis=1), refiner.residuals(fits, partners)
        for k in np.flatnonzero(shares >= min_share):
            pose = complex(fits.shift[k]), float(fits.angle[k]), float(fits.scale[k])
            numbers = partners[k].copy(), float(shares[k]), float(residuals[k])
            candidates.append(Candidate(outline, symmetry, view, *pose, *numbers))
    return candidates


def distinct_copies(candidates: list[Candidate], edges: int, min_share: float) -> list[list[Candidate]]:
    """Going from the best, keep each candidate that shows enough of its outline on edges that no better one has.

    So a copy is listed once, and not again slid along itself or turned by a tooth. After each copy come those of its
    other poses that are nearly as good.
    """
    owner, copies = np.full(edges, -1), list[list[Candidate]]()
    for each in sorted(candidates, key=lambda each: -each.merit):
        seen = each.partners[each.partners > 0]
        owners = owner[seen]
        others, shared = np.unique(owners[owners >= 0], return_counts=True)
        is_same_copy = 2 * shared.max(initial=0) > len(seen)
        is_whole = each.share >= constants.PLAINLY_WHOLE and not is_same_copy
        if is_whole or (len(seen) - shared.sum()) / len(each.partners) >= min_share:
            owner[seen[owners < 0]] = len(copies)
            copies.append([each])
        elif is_same_copy:
            rivals = copies[others[shared.argmax()]]
            if each.outline is rivals[0].outline and each.share >= rivals[0].share - constants.CLOSE_RIVAL:
                rivals.append(each)
    return copies


def without_look_alikes(copies: list[list[Candidate]], min_share: float) -> list[list[Candidate]]:
    """Drop a copy that barely shows and also fits far worse than the clear ones: it is another part of similar shape.

    A true copy that is partly hidden fits as closely as any, where it is seen.
    """
    is_clear = [rivals[0].share >= min_share + constants.BARELY for rivals in copies]
    if not any(is_clear):
        return copies
    usual = np.median([rivals[0].residual for rivals in compress(copies, is_clear)])
    worst = max(constants.LOOSER * usual, constants.LOOSE_FIT)
    return [rivals for rivals, clear in zip(copies, is_clear, strict=True) if clear or rivals[0].residual <= worst]


def sharpened(copies: list[list[Candidate]], template: Template, fine: View) -> list[Instance]:
    """Fit each copy's poses again in a finer view, where a small detail may also tell which of them is right."""
    again: dict[Candidate, Candidate] = {}
    for outline in dict.fromkeys(rivals[0].outline for rivals in copies):
        group = [each for rivals in copies if rivals[0].outline is outline for each in rivals]
        finer = template.at_zoom(outline, fine.zoom * fine.typical_scale)
        poses = Similarities(*map(np.array, zip(*(each.restated(finer, fine) for each in group), strict=True)))
        reaches = (constants.FIRST_REACHES[0], *constants.LATER_REACHES)
        again |= zip(group, fitted(finer, group[0].symmetry, fine, poses, 0, reaches), strict=True)
    best = [max(rivals, key=lambda each: each.merit + again[each].merit) for rivals in copies]
    return [
        each.instance(again[each] if again[each].share >= constants.SHARP_ENOUGH * each.share else None)
        for each in best
    ]


def _as_points(curve: Curve) -> Points:
    return Points(curve.z.view(float).reshape(-1, 2), angles=np.angle(curve.tangent))
