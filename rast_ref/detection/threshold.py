"""Score training images by the paper's rule as if they were unseen, so that a threshold can be chosen from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rast_ref.detection.model import Model, spread
from rast_ref.detection.per_image import require_unchanged
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Run, Store
from rast_ref.detection.scoring import others, score_images
from rast_ref.detection.sources import Source
from rast_ref.points import Integers

IMAGES = 100  # of each class
REFERENCES = 40  # for each of those images
FEW = 60  # training images
FOLDS = 4

Fit = Callable[[Sequence[Source], Run], Model]
"""Makes a model whose codebook has not seen the images given."""


def training_roc(
    model: Model, fit: Fit, objects: list[Source], background: list[Source], run: Run, store: Store
) -> Roc:
    """Score some images of each class, never against themselves.

    A codebook fitted to few images gives each of them clusters of its own, which match nothing. They then score less
    than unseen images do. So with few images, each fold is scored under a codebook that was fitted without it.
    """
    is_few = len(objects) + len(background) <= FEW
    objects, background = ([each[k] for k in spread(len(each), IMAGES)] for each in (objects, background))
    sources = objects + background
    if not is_few:
        scores = _scores(model, sources, run, store)
    else:
        scores = [0.0] * len(sources)
        for fold in range(min(FOLDS, len(sources))):
            held_out, numbered = sources[fold::FOLDS], _numbered(run, fold)
            scores[fold::FOLDS] = _scores(fit(held_out, numbered), held_out, numbered, store)
    return Roc.of(scores[: len(objects)], scores[len(objects) :])


def _scores(model: Model, sources: list[Source], run: Run, store: Store) -> list[float]:
    """The best half of a random few references stands for that of all. Each image draws its own, so errors cancel."""

    def choose(source: Source) -> Integers:
        return np.sort(source.random().permutation(others(model, source))[:REFERENCES])

    results = score_images(model, sources, choose, run, store)
    return [model.best_half.score(require_unchanged(result).reached) for result in results]


def _numbered(run: Run, fold: int) -> Run:
    return replace(run, progress=lambda stage, *counts: run.report(f"{stage} (fold {fold + 1} of {FOLDS})", *counts))
