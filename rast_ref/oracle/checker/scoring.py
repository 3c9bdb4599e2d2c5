"""The score, straight from its definition."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rast_ref.errors import RastError
from rast_ref.points import Booleans, Floats, Integers

if TYPE_CHECKING:
    from rast_ref.oracle.problem import Problem

MAX_PAIRS = 2_000_000  # more than the search takes by default
ANGLE_ROUNDING = 1e-12  # radians that the specification adds to the angle tolerance


class Slack(NamedTuple):
    """What to add to every distance, and to every angle between two directions. More slack gives a lower score."""

    distance: float = 0.0
    angle: float = 0.0

    def __neg__(self) -> "Slack":
        return Slack(-self.distance, -self.angle)


NO_SLACK = Slack()


class Bracket(NamedTuple):
    """reached <= the best score <= bound."""

    reached: float
    bound: float
    parameters: dict[str, float] | None  # where `reached` is attained


def linear_part(parameters: Mapping[str, Any], cos: Any, sin: Any) -> tuple[Any, Any, Any, Any]:
    """Give the entries of [[a, b], [c, d]], for numbers and for intervals alike."""
    if "scale" in parameters:
        a, c = cos * parameters["scale"], sin * parameters["scale"]
        return a, -c, c, a
    scale_x, scale_y, shear = parameters["scale_x"], parameters["scale_y"], parameters["shear"]
    return cos * scale_x, (cos * shear - sin) * scale_y, sin * scale_x, (sin * shear + cos) * scale_y


def linear_matrix(parameters: Mapping[str, float]) -> Floats:
    return np.reshape(linear_part(parameters, np.cos(parameters["angle"]), np.sin(parameters["angle"])), (2, 2))


class Scorer:
    """Scores a problem's transformations. Candidate pair p joins reference point i[p] to scene point j[p]."""

    def __init__(self, problem: "Problem") -> None:
        self.problem = problem
        self.i, self.j = _candidate_pairs(problem)
        self.weights, self.factors = (
            np.ones(len(self.i)) if column is None else column[self.i]
            for column in (problem.reference.weights, problem.reference.tolerances)
        )

    def mapped(self, parameters: Mapping[str, float]) -> Floats:
        """Map the reference: x' = A (x - pivot) + pivot + t."""
        pivot, shift = np.array(self.problem.pivot), np.array([parameters["tx"], parameters["ty"]])
        mapped: Floats = (self.problem.reference.xy - pivot) @ linear_matrix(parameters).T + pivot + shift
        return mapped

    def mapped_angles(self, parameters: Mapping[str, float]) -> Floats:
        """Map the directions of the reference, as vectors."""
        angles = np.asarray(self.problem.reference.angles)
        x, y = linear_matrix(parameters) @ [np.cos(angles), np.sin(angles)]
        return np.asarray(np.arctan2(y, x))

    def directions_agree(self, parameters: Mapping[str, float], slack: Slack = NO_SLACK) -> Booleans:
        problem = self.problem
        if problem.angle_tolerance is None:
            return np.ones(len(self.i), bool)
        mapped, partner = self.mapped_angles(parameters)[self.i], np.asarray(problem.scene.angles)[self.j]
        between = np.abs(np.angle(np.exp(1j * mapped) / np.exp(1j * partner)))
        between = np.minimum(between, np.pi - between) if problem.undirected else between
        return np.asarray(between + slack.angle <= problem.angle_tolerance + ANGLE_ROUNDING)

    def distances(self, parameters: Mapping[str, float], slack: Slack = NO_SLACK) -> Floats:
        """Give each pair's distance over its tolerance factor, or infinity if its directions disagree."""
        lengths = np.linalg.norm(self.mapped(parameters)[self.i] - self.problem.scene.xy[self.j], axis=1)
        return np.where(self.directions_agree(parameters, slack), (lengths + slack.distance) / self.factors, np.inf)

    def score(self, parameters: Mapping[str, float], slack: Slack = NO_SLACK) -> float:
        pair = np.arange(len(self.i))
        return float(self.totals(self.distances(parameters, slack), pair, np.zeros_like(pair), 1)[0])

    def totals(self, distance: Floats, pair: Integers, group: Integers, groups: int) -> Floats:
        """Give the score of each group of pairs. Entry e puts pair[e], at distance[e], in group[e]."""
        problem, near = self.problem, distance <= self.problem.reach
        pair, group, value = pair[near], group[near], self.weights[pair[near]]
        if problem.sigma is not None:
            value = value * np.exp(-0.5 * (np.maximum(distance[near], 0) / problem.sigma) ** 2)
        totals = _sum_of_best(value, self.i[pair], len(problem.reference), group, groups)
        if problem.count == "distinct":
            return np.minimum(totals, _sum_of_best(value, self.j[pair], len(problem.scene), group, groups))
        return totals


def _sum_of_best(value: Floats, point: Integers, points: int, group: Integers, groups: int) -> Floats:
    """In each group, add up the best value of each point."""
    keys, slot = np.unique(group * points + point, return_inverse=True)
    best = np.zeros(len(keys))
    np.maximum.at(best, slot, value)
    return np.bincount(keys // max(points, 1), best, groups).astype(np.float64)


def _candidate_pairs(problem: "Problem") -> tuple[Integers, Integers]:
    if problem.candidates is not None:
        return problem.candidates[:, 0], problem.candidates[:, 1]
    reference, scene = problem.reference, problem.scene
    if reference.labels is None or scene.labels is None:
        _require_few(len(reference) * len(scene))
        i, j = np.indices((len(reference), len(scene))).reshape(2, -1)
        return i, j
    holders = defaultdict(list)
    for holder, labels in enumerate(np.column_stack([scene.labels]).tolist()):
        for label in labels:
            holders[label].append(holder)
    rows = np.column_stack([reference.labels]).tolist()
    _require_few(sum(len(holders[label]) for labels in rows for label in labels))
    pairs = ((i, j) for i, labels in enumerate(rows) for label in labels for j in holders[label])
    i, j = np.fromiter(pairs, (np.int64, 2)).T
    return i, j


def _require_few(pairs: int) -> None:
    if pairs > MAX_PAIRS:
        raise RastError(f"there are {pairs:,} candidate pairs and the checker takes {MAX_PAIRS:,}: use fewer points")
