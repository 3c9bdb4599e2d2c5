"""Score one image against references: the work of one task, on whichever machine it runs."""

from dataclasses import dataclass, field

import numpy as np

from rast_ref.detection.paper.best_half import best_scores
from rast_ref.detection.references import Reference
from rast_ref.detection.running import Arrays
from rast_ref.errors import RastError
from rast_ref.interfaces import Codebook, FeatureSet, Matcher
from rast_ref.matcher import MAX_TESTS
from rast_ref.pipeline import Preset, feature_set
from rast_ref.points import Floats, Points
from rast_ref.search import Match, match


def search(preset: Preset, reference: Points, scene: Points, min_score: float = 0) -> Match:
    # The limit counts work, not time, so that the score is the same on any machine.
    return match(reference, scene, preset.family, preset.quality, min_score=min_score, max_tests=MAX_TESTS)


@dataclass(frozen=True, eq=False)
class Scorer:
    preset: Preset
    codebook: Codebook
    references: tuple[Reference, ...]
    groups: int
    matcher: Matcher | None
    _feature_sets: dict[int, FeatureSet] = field(default_factory=dict)

    def __call__(self, image: Floats, request: tuple[list[int], int]) -> Arrays | str:
        """Give "rows" (score, bound) for the references chosen, of which only the `keep` highest need be above 0."""
        chosen, keep = request
        try:
            features, frame, points = self.preset.describe(image, self.codebook)
        except RastError as error:
            return str(error)
        if self.matcher is None:
            some = [self.references[k].points for k in chosen]
            return {"rows": best_scores(lambda k, least: search(self.preset, some[k], points, least), len(some), keep)}
        scene = feature_set(points, frame, self.groups, features.descriptors, features.scale)
        scores = np.array([self.matcher.compare(self._feature_set(k), scene).score for k in chosen], float)
        if not np.isfinite(scores).all():
            raise RastError(f"the matcher {self.matcher!r} gave a score that is not finite: report it to its author")
        return {"rows": np.column_stack([scores, scores])}

    def _feature_set(self, number: int) -> FeatureSet:
        if number not in self._feature_sets:
            reference = self.references[number]
            if getattr(self.matcher, "uses_descriptors", True):
                # Descriptors are too large to store, so they are extracted again from the model's picture.
                features, frame, points = self.preset.describe(reference.picture(), self.codebook)
                made = feature_set(points, frame, self.groups, features.descriptors, features.scale)
            else:
                made = feature_set(reference.points, reference.frame, self.groups, None, reference.scales)
            self._feature_sets[number] = made
        return self._feature_sets[number]
