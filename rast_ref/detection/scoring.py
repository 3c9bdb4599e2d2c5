"""Score many images against each of a model's references: the job that the paper's rule needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from rast_ref.detection.model import Model
from rast_ref.detection.per_image import Work, map_parts
from rast_ref.detection.running import Run, Store
from rast_ref.detection.scorer import Scorer
from rast_ref.detection.sources import Source, Unreadable
from rast_ref.points import Floats, Integers

Choice = Callable[[Source], Integers]
"""Gives the indices of the references to match an image with."""


@dataclass(frozen=True, eq=False)
class Scores:
    """One image against each reference chosen for it."""

    reached: Floats
    bound: Floats  # above `reached` where a search ended without proving its optimum

    @property
    def unproved(self) -> int:
        return int((self.bound > self.reached).sum())


def others(model: Model, source: Source) -> Integers:
    """Choose every reference but the image itself."""
    return np.flatnonzero([reference.digest != source.digest for reference in model.references])


def score_images(
    model: Model, sources: Sequence[Source], choose: Choice, run: Run, store: Store, ranked: bool = False
) -> Iterator[Scores | Unreadable]:
    """Give the scores of each image in order, taking from the store those that an earlier run finished.

    Unless the references are to be `ranked`, a score too low to count in the decision may be given as 0.
    """
    scorer = Scorer.of(model)
    method = store.key(scorer, model.references, model.best_half, ranked)
    keys = {source: store.key(method, source.digest, choose(source)) for source in sources}
    prepared = cache(lambda index: scorer.prepare(model.references[index]))

    def split(source: Source, parts: int) -> list[Work]:
        chosen = choose(source)
        keep = len(chosen) if ranked else model.best_half.counted(len(chosen))
        return [partial(scorer.scores, list(map(prepared, part)), keep) for part in np.array_split(chosen, parts)]

    # Only full searches do not depend on each other.
    for result in map_parts(keys, split, lambda source: len(choose(source)), "Matching", run, store, divisible=ranked):
        yield result if isinstance(result, Unreadable) else Scores(*result["rows"].T)
