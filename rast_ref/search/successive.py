"""Several matches: find the best, remove its scene points, and search again."""

import dataclasses
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rast_ref.options import limit, require_whole
from rast_ref.points import Booleans, Integers, Points
from rast_ref.search.api import match, read_points
from rast_ref.search.candidates import candidate_pairs
from rast_ref.search.problem import reaches
from rast_ref.search.result import Match, Status


def best_matches(
    reference: Points | ArrayLike, scene: Points | ArrayLike, k: int, *args: Any, **options: Any
) -> list[Match]:
    """Find up to k matches, each the best once the scene points in the pairs of the earlier ones are removed.

    The other arguments are those of `match`. `time_limit` covers the whole call, and the other limits each search.
    The list ends early when no more reach `min_score`. If that could not be proved, its last Match has no matrix.
    """
    require_whole("k", k, 1)
    remaining, matches = SuccessiveMatches(reference, [scene], *args, **options), list[Match]()
    while len(matches) < k and (taken := remaining.take()):
        matches.append(taken[1])
        if not len(matches[-1].pairs):
            break
    return matches


class SuccessiveMatches:
    """The matches of one reference in some scenes, such as the levels of an image pyramid, from the best down.

    The other arguments are those of `match`. `time_limit` covers all the searches, and the other limits each one.
    `penalties` gives each scene a number to subtract from its scores, for the ranking and for `min_score`.
    """

    def __init__(
        self, reference: Points | ArrayLike, scenes: Sequence[Points | ArrayLike], *args: Any, **options: Any
    ) -> None:
        self.reference = read_points(reference, "the reference")
        self.scenes = [read_points(scene, "the scene") for scene in scenes]
        self.is_left = [np.ones(len(scene), bool) for scene in self.scenes]
        """For each scene, the points that have not been removed."""
        self.statuses: list[Status] = []
        """How each search so far ended."""
        self._deadline = time.monotonic() + limit("time_limit", options.pop("time_limit", None))
        self._min_score, self._candidates = options.pop("min_score", 1), options.pop("candidates", None)
        self._penalties = options.pop("penalties", None) or [0.0] * len(scenes)
        self._args, self._options = args, options
        self._bounds = [math.inf] * len(scenes)

    def take(self, min_score: float | None = None) -> tuple[int, Match] | None:
        """Give the best match that is left, with the number of its scene, and remove the scene points in its pairs.

        None means that no match is left, and a Match without a matrix that this could not be proved.
        A lower `min_score` may be given for this one match.
        """
        wanted, best, top = self._min_score if min_score is None else min_score, None, -math.inf
        # Removing points raises no score, so a scene is searched again only if its last bound could still win.
        for number in np.subtract(self._penalties, self._bounds).argsort(kind="stable").tolist():
            penalty = self._penalties[number]
            if self._bounds[number] < math.inf and not reaches(self._bounds[number], wanted + penalty):
                continue
            least = wanted if best is None else min(wanted, self._min_score)
            found = self._search(number, least + penalty if penalty else least)
            self._bounds[number] = found.upper_bound
            self.statuses.append(found.status)
            if found.status != "no_match" and found.score - penalty > top:
                best, top = (number, found), found.score - penalty
                wanted = max(wanted, top)
        if best is not None:
            self.remove(best[0], best[1].pairs[:, 1])
        return best

    def remove(self, number: int, points: Integers | Booleans) -> None:
        """Take more points out of one scene, such as all that lie on an object that was found."""
        self.is_left[number][points] = False

    def _search(self, number: int, min_score: float) -> Match:
        """Match the points that are left of one scene, and number them as in the whole scene."""
        scene, is_left, candidates = self.scenes[number], self.is_left[number], None
        left = np.flatnonzero(is_left)
        if self._candidates is not None:
            i, j = candidate_pairs(self.reference, scene, self._candidates)
            candidates = np.column_stack([i, left.searchsorted(j)])[is_left[j]]
        seconds = max(self._deadline - time.monotonic(), 0)
        options = {**self._options, "min_score": min_score, "candidates": candidates, "time_limit": seconds}
        found = match(self.reference, scene.subset(left), *self._args, **options)
        return dataclasses.replace(found, pairs=np.column_stack([found.pairs[:, 0], left[found.pairs[:, 1]]]))
