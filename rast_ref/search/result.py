"""What a search returns."""

import html
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rast_ref.errors import RastError
from rast_ref.interfaces import matrix_of
from rast_ref.points import Floats, Integers
from rast_ref.search.incumbent import Incumbent
from rast_ref.search.problem import Problem, reaches
from rast_ref.search.ragged import opens_run

Status = Literal["optimal", "unresolved", "stopped", "no_match"]


@dataclass(frozen=True, eq=False)
class Match:
    """The best transformation found, and what is proved about it.

    The status is "optimal" when the score meets the bound (within the gap, for a smooth quality), "unresolved" when
    boxes shrank to the accuracy with a gap left, "stopped" when a limit ended the search, and "no_match" when it is
    proved that nothing reaches `min_score`.
    """

    matrix: Floats | None  # 3x3, reference to scene, inside the ranges; None if nothing found reaches min_score
    score: float  # what the matrix attains; 0 without one
    upper_bound: float  # no transformation inside the ranges scores more, whatever the status
    pairs: Integers  # (k, 2) each scoring reference point with its nearest partner in the scene
    status: Status
    parameters: dict[str, float] | None  # the family's parameters for the matrix, by name
    boxes: int  # how many boxes were bounded
    tests: int  # how many times a pair was tested against a box: the work done

    def _repr_html_(self) -> str:
        """Show as a table in a notebook."""
        numbers = {"score": self.score, "upper bound": self.upper_bound, **(self.parameters or {})}
        rows = {"status": self.status, **{name: f"{value:.6g}" for name, value in numbers.items()}}
        rows |= {"pairs": str(len(self.pairs)), "boxes": str(self.boxes)}
        cells = "".join(f"<tr><th>{html.escape(name)}</th><td>{text}</td></tr>" for name, text in rows.items())
        return f"<table>{cells}</table>"


def conclude(incumbent: Incumbent) -> Match:
    """Score the incumbent afresh, and say what the search has proved.

    Every transformation was in a box that was dropped, set aside as tiny, or abandoned at a limit. So none scores
    more than the greatest of the pruning threshold and the bounds of those two kinds.
    """
    problem, parameters = incumbent.problem, incumbent.parameters
    matrix, score, named = None, -np.inf, None
    pairs: Integers = np.empty((0, 2), np.intp)
    if parameters is not None:
        matrix = matrix_of(problem.family, parameters)
        score, pairs = score_and_pairs(problem, matrix)
        if score < incumbent.score * (1 - 1e-9):
            family = type(problem.family).__name__
            raise RastError(f"{family}'s matrix disagrees with its regions: run `rast-ref plugins check` on it")
        incumbent.offer(parameters, score)
        named = dict(zip(problem.family.ranges, parameters.tolist(), strict=True))
    is_found = reaches(score, incumbent.limits.min_score)
    undecided = max(incumbent.tiny_bound, incumbent.abandoned_bound)
    status: Status = "optimal" if is_found else "no_match"
    if undecided > incumbent.threshold:
        status = "stopped" if incumbent.abandoned_bound > incumbent.threshold else "unresolved"
    bound = max(min(max(incumbent.threshold, undecided), problem.full_score), score, 0.0)
    if status == "optimal" and (problem.is_flat or (problem.low == problem.high).all()):
        bound = score
    if not is_found:
        matrix, score, pairs, named = None, 0.0, pairs[:0], None
    return Match(matrix, score, bound, pairs, status, named, incumbent.boxes, incumbent.tests)


def score_and_pairs(problem: Problem, matrix: Floats) -> tuple[float, Integers]:
    """Give the score of a matrix, and each scoring reference point with its nearest partner, as (k, 2)."""
    i, j, d = problem.matching(matrix, *problem.candidates(matrix))
    scoring = (problem.quality(d) > 0).nonzero()[0]
    by_point = scoring[np.lexsort((d[scoring], i[scoring]))]
    nearest = by_point[opens_run(i[by_point])]
    return problem.total(i, j, d), np.column_stack([i[nearest], j[nearest]])
