"""Record a search: one that the caller states, the small example, or the one behind an alignment."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rast_ref.alignment import Alignment
from rast_ref.errors import RastError
from rast_ref.explain.example import FAMILY, QUALITY, REFERENCE, SCENE
from rast_ref.explain.recording import Recorder, Recording
from rast_ref.explain.walkthrough import Backdrop, framed
from rast_ref.families import RST
from rast_ref.files.images import ImageSource
from rast_ref.interfaces import Family, Quality
from rast_ref.points import Points
from rast_ref.search import match

MAX_BOXES = 100_000


class _NotebookRecording(Recording):
    def _repr_html_(self) -> str:
        return framed(self)


def record(
    reference: Points | ArrayLike,
    scene: Points | ArrayLike,
    family: Family | None = None,
    quality: Quality | None = None,
    **options: Any,
) -> Recording:
    """Call `match` with these arguments, and record its search. `max_boxes` is 100,000 unless given.

    As the last line of a notebook cell, the recording shows itself as the page.

    >>> from rast_ref import RST, Bounded
    >>> record([(0, 0), (4, 0)], [(1, 1), (5, 1), (9, 7)], RST(angle=0, scale=1), Bounded(0.5)).match.score
    2.0
    """
    recorder = Recorder()
    found = match(reference, scene, family, quality, **{"max_boxes": MAX_BOXES, **options}, trace=recorder)
    if not recorder.boxes:
        raise RastError(
            "there is no search to show, because every parameter is fixed or too few pairs can meet: "
            "widen the ranges, lower min_score, or check that the two sets share labels"
        )
    return _NotebookRecording(found, recorder.boxes, recorder.rounds, recorder.history, family or RST(), options)


def demo(**options: Any) -> Recording:
    """Record the search that `rast-ref explain --demo` shows. The options are those of `match`."""
    return record(REFERENCE, SCENE, FAMILY, QUALITY, **options)


def replay(result: Alignment, max_boxes: int = MAX_BOXES, stop: Callable[[], bool] | None = None) -> Recording:
    """Record the textbook loop on the problem that `align` chose, `result.problem`.

    `align` asks its search only to equal a score that it already has. If that succeeded, the replay starts from
    nothing, so that the best score can be seen to rise. A best-first search splits the same boxes either way.
    """
    problem = result.problem
    if not problem.size:
        raise RastError(f"there is no search to show ({result.message}): give two inputs that can be matched")
    sets = problem.reference, problem.scene, problem.family, problem.quality
    stated: dict[str, Any] = dict(problem.rules)
    stated["min_score"] = problem.min_score if result.match.matrix is None else min(problem.min_score, 1)
    return record(*sets, **stated, max_boxes=max_boxes, stop=stop)


def backdrops(result: Alignment, reference: ImageSource, scene: ImageSource) -> tuple[Backdrop, Backdrop]:
    """Place the two images that were aligned in the coordinates of the problem."""
    before, after = result.frames
    return (reference, before), (scene, np.linalg.inv(after))
