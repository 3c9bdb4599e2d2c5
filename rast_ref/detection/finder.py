"""Find a template in one image: the work of one task, on whichever machine it runs."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from rast_ref.decisions import Pooled
from rast_ref.detection.pyramid import Level, levels, steps
from rast_ref.detection.running import Arrays
from rast_ref.detection.template import Seen, Template
from rast_ref.interfaces import Codebook
from rast_ref.pipeline import Preset
from rast_ref.points import Floats, Integers, transform
from rast_ref.search import Match, match

MOST_INSTANCES = 100
RIM = 0.08  # of an object's box, at each side: its points may serve a neighbour too
ACCURACY = 1 / 16  # of the reach, where the family does more than shift: a finer pose would be slow to prove
MAX_TESTS = 100_000_000  # for each search; only repeating patterns come near it

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in an image's pixels."""

Numbers = tuple[float, ...] | None
"""The levels of the pyramid to search. None stands for all."""


@dataclass(frozen=True, eq=False)
class Sighting(Seen):
    """One match of the template."""

    score: float
    box: Box
    points: Floats  # (k, 2) the image's matched points


@dataclass(frozen=True, eq=False)
class Sightings:
    """The matches in one image, the best first. There is none only if no point matches."""

    found: tuple[Sighting, ...]
    searches: int
    unproved: int  # searches that ended without proving their optimum

    @property
    def score(self) -> float:
        return self.found[0].score if self.found else 0.0

    def arrays(self) -> Arrays:
        named = {
            f"{k}/{name}": np.asarray(value) for k, one in enumerate(self.found) for name, value in vars(one).items()
        }
        return named | {"counts": np.array([len(self.found), self.searches, self.unproved])}

    @classmethod
    def of(cls, arrays: Arrays) -> "Sightings":
        count, searches, unproved = arrays["counts"].tolist()
        rows: list[list[Any]] = [[arrays[f"{k}/{field.name}"] for field in fields(Sighting)] for k in range(count)]
        found = (Sighting(pose, keys, float(score), tuple(box.tolist()), xy) for pose, keys, score, box, xy in rows)
        return cls(tuple(found), searches, unproved)


@dataclass(frozen=True, eq=False)
class Finder:
    """Looks for the best match, and then for further ones that score above `threshold`."""

    preset: Preset
    rule: Pooled
    codebook: Codebook
    template: Template
    threshold: float = math.inf
    numbers: Numbers = None

    def __call__(self, image: Floats) -> Arrays:
        numbers = self.numbers or steps(image, self.rule, self.template.layout.pixel_size)
        pyramid = levels(image, self.preset, self.rule, self.codebook, numbers)
        # Removing points lowers no bound, so a level is searched again only while its bound matters.
        bounds = [math.inf] * len(pyramid)
        found: list[Sighting] = []
        statuses: list[str] = []
        while len(found) < MOST_INSTANCES:
            floor, best = max(self.threshold, 0.0) if found else 0.0, None
            for k, level in enumerate(pyramid):
                if bounds[k] > floor:
                    result = self._search(level, min(floor, max(self.threshold, 0.0)))
                    bounds[k] = result.upper_bound if result.status != "no_match" else 0.0
                    statuses.append(result.status)
                    if result.score > floor:
                        floor, best = result.score, (k, result)
            if best is None:
                break
            k, result = best
            found.append(self._sighting(pyramid[k], result, image.shape))
            if result.score <= self.threshold:
                break
            pyramid[k] = pyramid[k].without(result.pairs[:, 1])
            pyramid = [level.without(self._covered(level, found[-1])) for level in pyramid]
        return Sightings(tuple(found), len(statuses), sum(map(statuses.count, ("unresolved", "stopped")))).arrays()

    def _search(self, level: Level, min_score: float) -> Match:
        family, quality = self.preset.family, self.preset.quality
        can_warp = any(low < high for name, (low, high) in family.ranges.items() if name not in ("tx", "ty"))
        reference, accuracy = self.template.points, ACCURACY * quality.reach if can_warp else None
        return match(
            reference, level.points, family, quality, min_score=min_score, accuracy=accuracy, max_tests=MAX_TESTS
        )

    def _sighting(self, level: Level, result: Match, shape: tuple[int, ...]) -> Sighting:
        pose = np.asarray(result.matrix)
        points = transform(level.to_pixels, level.points.xy[np.unique(result.pairs[:, 1])])
        window = self.template.layout.window(level.points, pose, self.preset.quality)
        box = moved_box(level.to_pixels @ pose, self.template.box, shape)
        return Sighting(level.to_pixels @ pose, window, result.score, box, points)

    def _covered(self, level: Level, sighting: Sighting) -> Integers:
        """List the points that lie on an object already found, so that it is not found again at another size."""
        xy = transform(np.linalg.solve(sighting.pose, level.to_pixels), level.points.xy)
        low, high = self.template.box + np.outer((RIM, -RIM), np.ptp(self.template.box, axis=0))
        return np.flatnonzero(((xy >= low) & (xy <= high)).all(axis=1))


def moved_box(matrix: Floats, box: Floats, shape: tuple[int, ...]) -> Box:
    """Move the rectangle with these two corners. Give the box about it, cut to an image of this (height, width)."""
    corners = np.array([(x, y) for x in box[:, 0] for y in box[:, 1]])
    inside = transform(matrix, corners).clip(0, (shape[1] - 1, shape[0] - 1))
    (left, top), (right, bottom) = inside.min(axis=0).tolist(), inside.max(axis=0).tolist()
    return left, top, right, bottom
