"""The paper's rule: match an image with every reference, and score it by the mean of the best-fitting half."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import ClassVar

import numpy as np

from rast_ref.decisions import BestHalf
from rast_ref.detection.calibration import FALSE_ALARMS, Chance
from rast_ref.detection.examples import Examples, Sampling
from rast_ref.detection.interface import Location, Outcome, moved_box
from rast_ref.detection.paper.best_half import best_scores
from rast_ref.detection.references import Reference, spread
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Arrays, Job, require_unchanged
from rast_ref.detection.sources import Source, Unreadable
from rast_ref.errors import RastError
from rast_ref.files.images import read_grey
from rast_ref.interfaces import Codebook, FeatureSet, Matcher
from rast_ref.matcher import MAX_TESTS
from rast_ref.pipeline import Preset, feature_set, matrix_in_pixels
from rast_ref.points import Floats, Points, transform
from rast_ref.search import Match, match

IMAGES = 100  # of each class are scored to set the threshold,
REFERENCES = 40  # each against this many references
FEW = 60  # training images: with no more, the codebook is cross-validated too
FOLDS = 4
PART = 50  # references: the least that `locate` makes a task of


@dataclass(frozen=True, eq=False)
class PaperDetector:
    preset: Preset
    codebook: Codebook
    references: tuple[Reference, ...]
    groups: int
    matcher: Matcher | None
    _feature_sets: dict[int, FeatureSet] = field(default_factory=dict, init=False)  # for the matcher, made on use

    sampling: ClassVar[Sampling] = Sampling(400_000)
    leaves_one_out: ClassVar[bool] = True

    @property
    def rule(self) -> BestHalf:
        """A matcher may be given to a template's model, whose preset has no such rule."""
        return self.preset.decision if isinstance(self.preset.decision, BestHalf) else BestHalf()

    @classmethod
    def train(cls, examples: Examples, false_alarms: float | None, job: Job) -> tuple["PaperDetector", float, Roc]:
        """Make the references, and score some training images against the others to set the threshold.

        A codebook fitted to few images gives each of them clusters of its own, which match nothing. They then score
        less than unseen images do. So with few images, each fold is scored under a codebook fitted without it.
        """
        detector = cls(examples.preset, *examples.quantize(job), examples.groups, examples.matcher)
        objects = spread(examples.objects, IMAGES)
        sources = objects + spread(examples.background, IMAGES)
        folds, scores = min(FOLDS, len(sources)) if len(sources) <= FEW else 1, np.zeros(len(sources))
        for fold in range(folds):
            held_out, part, tried = sources[fold::folds], "", detector
            if folds > 1:
                codebook, references = examples.quantize(job, held_out, part := f" (fold {fold + 1} of {folds})")
                tried = replace(detector, codebook=codebook, references=references)
            outcomes = tried.score(held_out, job, REFERENCES, f"Matching{part}")
            scores[fold::folds] = [require_unchanged(outcome).score for outcome in outcomes]
        classes = scores[: len(objects)], scores[len(objects) :]
        roc, threshold = Roc.of(*classes), Chance.fit(*classes).threshold(false_alarms or FALSE_ALARMS)
        return detector, threshold if false_alarms else max(threshold, roc.balanced_threshold), roc

    def score(
        self, sources: Sequence[Source], job: Job, most: int | None = None, stage: str = "Matching"
    ) -> Iterator[Outcome | Unreadable]:
        """Match each image with every reference but itself, or with `most` of them, which it draws at random."""
        tasks = []
        for source in sources:
            others = [k for k, reference in enumerate(self.references) if reference.digest != source.digest]
            if not others:
                raise RastError(f"{source.name} is itself the only reference: use more references, or other images")
            chosen = sorted(source.random().permutation(others)[:most].tolist())
            tasks.append((source, (chosen, self.rule.counted(len(chosen)))))
        for result in job.map(self._compare, tasks, stage):
            yield result if isinstance(result, Unreadable) else self._outcome([result])

    def locate(self, sources: Sequence[Source], threshold: float, job: Job) -> Iterator[Outcome | Unreadable]:
        """Match each image with every reference in full. The object is where the best one fits."""
        # With few images, the references are divided among the workers.
        count = len(self.references)
        parts = np.array_split(np.arange(count), math.ceil(count / PART / max(len(sources), 1)))
        tasks = [(source, (part.tolist(), len(part))) for source in sources for part in parts]
        results = job.map(self._compare, tasks, "Matching")
        for source in sources:
            joined = list(islice(results, len(parts)))
            if unreadable := [result for result in joined if isinstance(result, Unreadable)]:
                yield unreadable[0]
            else:
                outcome = self._outcome([result for result in joined if not isinstance(result, Unreadable)])
                yield replace(outcome, locations=self._locations(source, outcome))

    def _search(self, reference: Reference, scene: Points, min_score: float = 0) -> Match:
        family, quality = self.preset.family, self.preset.quality
        return match(reference.points, scene, family, quality, min_score=min_score, max_tests=MAX_TESTS)

    def _compare(self, image: Floats, task: tuple[list[int], int]) -> Arrays | str:
        """Give "rows" (score, bound) for the references chosen, of which only the `keep` highest need be above 0."""
        chosen, keep = task
        try:
            features, frame, points = self.preset.describe(image, self.codebook)
        except RastError as error:
            return str(error)
        if self.matcher is None:
            some = [self.references[k] for k in chosen]
            return {"rows": best_scores(lambda k, least: self._search(some[k], points, least), len(some), keep)}
        scene = feature_set(points, frame, self.groups, features.descriptors, features.scale)
        scores = np.array([self.matcher.compare(self._feature_set(k), scene).score for k in chosen], float)
        if not np.isfinite(scores).all():
            raise RastError(f"the matcher {self.matcher!r} gave a score that is not finite: report it to its author")
        return {"rows": np.column_stack([scores, scores])}

    def _feature_set(self, number: int) -> FeatureSet:
        if number not in self._feature_sets:
            reference = self.references[number]
            points, frame, descriptors, scales = reference.points, reference.frame, None, reference.scales
            if getattr(self.matcher, "uses_descriptors", True):  # too large to store, so they are extracted again
                features, frame, points = self.preset.describe(reference.picture(), self.codebook)
                descriptors, scales = features.descriptors, features.scale
            self._feature_sets[number] = feature_set(points, frame, self.groups, descriptors, scales)
        return self._feature_sets[number]

    def _outcome(self, parts: list[Arrays]) -> Outcome:
        reached, bound = np.concatenate([part["rows"] for part in parts]).T
        return Outcome(self.rule.score(reached), len(reached), int((bound > reached).sum()), reached.tolist())

    def _locations(self, source: Source, outcome: Outcome) -> list[Location]:
        reference = self.references[np.argmax(outcome.similarities)]
        _, frame, scene = self.preset.describe(read_grey(source.image), self.codebook)
        found = self._search(reference, scene)
        if found.matrix is None or not len(found.pairs):
            return []
        matrix = matrix_in_pixels(found.matrix, reference.frame, frame)
        whole = np.array([(0.0, 0.0), (reference.frame.width - 1, reference.frame.height - 1)])
        box = moved_box(matrix, whole, (frame.height, frame.width))
        points = transform(frame.to_pixels, np.unique(scene.xy[found.pairs[:, 1]], axis=0))
        return [Location(outcome.score, box, reference, matrix, points)]
