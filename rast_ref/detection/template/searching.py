"""Find a template in one image: the work of one task, on whichever machine it runs.

Results are plain arrays, so that they can be kept: "scores" (k,), and "K/pose" and "K/window" for each match K.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rast_ref.detection.interface import moved_box
from rast_ref.detection.references import Placement
from rast_ref.detection.running import Arrays
from rast_ref.detection.template.pyramid import Level, Pyramid
from rast_ref.detection.template.template import Template
from rast_ref.points import Booleans, Floats, transform
from rast_ref.search import Match, SuccessiveMatches, match

MOST_INSTANCES = 100
RIM = 0.08  # of an object's box, at each side: its points may serve a neighbour too
ACCURACY = 1 / 16  # of the reach, where the family does more than shift: a finer pose would be slow to prove
MAX_TESTS = 100_000_000  # for each search; only repeating patterns come near it


@dataclass(frozen=True, eq=False)
class TemplateSearch:
    pyramid: Pyramid
    template: Template

    def instances(self, image: Floats, threshold: float) -> Arrays:
        """Give the best match, and then the others above the threshold, each with "K/box" and "K/points" too.

        "searches" counts the searches, and those of them that are unproved.
        """
        levels, chance = self._levels(image, None), self.template.chance
        # Twice the poses give twice the chance matches, which is worth scale * log(2) of score.
        penalties = [chance.scale * level.log_poses if chance else 0.0 for level in levels]
        least = max(chance.score_at(threshold) if chance else threshold, -max(penalties))
        scenes = [level.points for level in levels]
        left = SuccessiveMatches(self.template.points, scenes, min_score=least, penalties=penalties, **self._options())
        scores: list[float] = []
        arrays: dict[str, Any] = {}
        while len(scores) < MOST_INSTANCES and (taken := left.take(None if scores else -max(penalties))):
            number, found = taken
            score = chance.significance(found.score - penalties[number]) if chance else found.score
            if not len(found.pairs) or (scores and score <= threshold):
                break
            level, k = levels[number], len(scores)
            placement = self._placement(level, found)
            arrays |= {f"{k}/{name}": value for name, value in vars(placement).items()}
            arrays[f"{k}/box"] = np.array(moved_box(placement.pose, self.template.box, image.shape))
            arrays[f"{k}/points"] = transform(level.to_pixels, level.points.xy[np.unique(found.pairs[:, 1])])
            scores.append(score)
            if score <= threshold:
                break
            for number, level in enumerate(levels):  # so that the object is not found again at another size
                left.remove(number, self._covered(level, placement.pose))
        unproved = sum(status not in ("optimal", "no_match") for status in left.statuses)
        return arrays | {"scores": np.array(scores), "searches": np.array([len(left.statuses), unproved])}

    def best_by_level(self, image: Floats, numbers: Sequence[float] | None) -> Arrays:
        """Give the best match in each of these levels, or in all, with its uncalibrated score and "log_poses"."""
        levels, arrays, scores = self._levels(image, numbers), dict[str, Any](), []
        for k, level in enumerate(levels):
            found = match(self.template.points, level.points, min_score=0, **self._options())
            arrays |= {f"{k}/{name}": value for name, value in vars(self._placement(level, found)).items()}
            scores.append(found.score)
        return arrays | {"scores": np.array(scores), "log_poses": np.array([level.log_poses for level in levels])}

    def _levels(self, image: Floats, numbers: Sequence[float] | None) -> list[Level]:
        return self.pyramid.levels(image, numbers or self.pyramid.numbers(image, self.template.layout.pixel_size))

    def _options(self) -> dict[str, Any]:
        family, quality = self.pyramid.preset.family, self.pyramid.preset.quality
        can_warp = any(low < high for name, (low, high) in family.ranges.items() if name not in ("tx", "ty"))
        accuracy = ACCURACY * quality.reach if can_warp else None
        return {"family": family, "quality": quality, "accuracy": accuracy, "max_tests": MAX_TESTS}

    def _placement(self, level: Level, found: Match) -> Placement:
        pose = np.eye(3) if found.matrix is None else found.matrix
        window = self.template.layout.window(level.points, pose, self.pyramid.preset.quality)
        return Placement(level.to_pixels @ pose, window)

    def _covered(self, level: Level, pose: Floats) -> Booleans:
        """Mark the points of a level that lie on the object at this pose."""
        xy = transform(np.linalg.solve(pose, level.to_pixels), level.points.xy)
        low, high = self.template.box + np.outer((RIM, -RIM), np.ptp(self.template.box, axis=0))
        inside: Booleans = ((xy >= low) & (xy <= high)).all(axis=1)
        return inside


def placements(found: Arrays) -> list[Placement]:
    return [Placement(found[f"{k}/pose"], found[f"{k}/window"]) for k in range(len(found["scores"]))]
