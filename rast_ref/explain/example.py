"""A problem small enough to check by hand: four lettered points, and a shift from 0 to 16 each way.

Three of them lie in the scene shifted by about (11, 5), two by about (3, 13), and the fourth matches neither.
"""

from typing import Any

import numpy as np

from rast_ref.explain.recording import Recording
from rast_ref.families import RST
from rast_ref.points import Points
from rast_ref.qualities import Bounded

REFERENCE = Points([(0, 0), (8, 0), (0, 6), (8, 8)], labels=list("abcd"))
SCENE = Points([(11, 5), (3, 13), (19, 6), (11, 14), (10, 11), (2, 8), (16, 23), (11, 17)], labels=list("aabbccdd"))
FAMILY = RST(tx=(0, 16), ty=(0, 16), angle=0, scale=1)
QUALITY = Bounded(1.5)
LIMITS = {"reference": [(-2, 11), (-2, 11)], "scene": [(-2, 26), (-2, 26)]}  # of x and y in the page's pictures


def editable(recording: Recording) -> dict[str, Any] | None:
    """State the example for the page's own search, so that a student can edit it. Give None for other recordings."""
    problem = recording.problem
    given = problem.reference, problem.scene, problem.family, problem.quality
    if given != (REFERENCE, SCENE, FAMILY, QUALITY) or set(recording.options) - {"max_boxes"}:
        return None
    sets = {
        name: {"xy": points.xy.tolist(), "labels": np.asarray(points.labels).tolist()}
        for name, points in (("reference", REFERENCE), ("scene", SCENE))
    }
    stated = {**sets, "ranges": FAMILY.ranges, "tolerance": QUALITY.tolerance, "min_score": 1}
    return {"problem": stated, "letters": list("abcde"), "limits": LIMITS}
