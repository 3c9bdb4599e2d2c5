"""Score one image against references: the work of one task, on whichever machine it runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rast_ref.detection.best_half import best_scores
from rast_ref.detection.model import Model, Reference
from rast_ref.detection.running import Arrays
from rast_ref.errors import RastError
from rast_ref.interfaces import Codebook, FeatureSet, Matcher
from rast_ref.matcher import MAX_TESTS
from rast_ref.pipeline import Frame, Preset, feature_set, labelled_points
from rast_ref.points import Floats, Points
from rast_ref.search import Match, match


@dataclass(frozen=True, eq=False)
class Described:
    frame: Frame
    points: Points
    descriptors: Floats | None = None


def describe(image: Floats, preset: Preset, codebook: Codebook) -> Described:
    features = preset.extract(image)
    frame = Frame.of(image, features)
    return Described(frame, labelled_points(features, frame, preset.quantizer, codebook), features.descriptors)


def search(preset: Preset, reference: Points, scene: Points, min_score: float = 0) -> Match:
    # The limit counts work, not time, so that the score is the same on any machine.
    return match(reference, scene, preset.family, preset.quality, min_score=min_score, max_tests=MAX_TESTS)


@dataclass(frozen=True, eq=False)
class Scorer:
    """All of a model that a score depends on, apart from the references."""

    preset: Preset
    codebook: Codebook
    matcher: Matcher | None
    groups: int

    @classmethod
    def of(cls, model: Model) -> "Scorer":
        return cls(model.preset, model.codebook, model.matcher, model.groups)

    def prepare(self, reference: Reference) -> Points | FeatureSet:
        """Give a reference in the form that `scores` takes."""
        if self.matcher is None:
            return reference.points
        if not getattr(self.matcher, "uses_descriptors", True):
            return self._feature_set(Described(reference.frame, reference.points))
        # Descriptors are too large to store, so they are made again from the model's picture.
        return self._feature_set(describe(reference.picture(), self.preset, self.codebook))

    def scores(self, references: list[Any], keep: int, image: Floats) -> Arrays | str:
        """Give "rows" (score, bound) for the prepared references, or else the reason why the image cannot be used.

        Only the `keep` highest scores are needed. The others may be given as 0.
        """
        try:
            scene = describe(image, self.preset, self.codebook)
        except RastError as error:
            return str(error)
        if self.matcher is None:
            count = len(references)
            return {
                "rows": best_scores(lambda k, low: search(self.preset, references[k], scene.points, low), count, keep)
            }
        features = self._feature_set(scene)
        scores = np.array([self.matcher.compare(reference, features).score for reference in references], float)
        if not np.isfinite(scores).all():
            raise RastError(f"the matcher {self.matcher!r} gave a score that is not finite: report it to its author")
        return {"rows": np.column_stack([scores, scores])}

    def _feature_set(self, image: Described) -> FeatureSet:
        return feature_set(image.points, image.frame, self.groups, image.descriptors)
