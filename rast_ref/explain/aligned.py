"""Explain the search behind an alignment, whose problem was chosen from the user's own data."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rast_ref.alignment import Alignment
from rast_ref.errors import RastError
from rast_ref.explain.recording import MAX_BOXES, Recording, record
from rast_ref.explain.walkthrough import Backdrop
from rast_ref.files.images import ImageSource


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
