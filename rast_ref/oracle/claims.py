"""The checks of an answer that need no search: its score, ranges, matrix, pairs and status."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rast_ref.oracle.answers import Answer
from rast_ref.oracle.checker import Scorer, Slack, linear_matrix
from rast_ref.oracle.problem import Problem
from rast_ref.points import Floats, Integers

Parameters = Mapping[str, float]


class Fault(NamedTuple):
    kind: str  # a word for the rule that is broken; docs/porting.md lists them
    message: str


@dataclass(frozen=True)
class Precision:
    """The rounding that is forgiven. The section "Rounding" of docs/specification.md gives these rules."""

    lengths: float  # as a share of the numbers involved
    scores: float  # likewise
    angles: float  # radians between two directions
    exact_step: float  # multiples of this, below `exact_limit`, add and multiply without rounding
    exact_limit: float

    def allowance(self, problem: Problem, parameters: Parameters) -> Slack:
        """Give how much rounding may change a distance, and an angle, under a transformation."""
        coordinates = np.concatenate([problem.reference.xy.ravel(), problem.scene.xy.ravel(), problem.pivot])
        numbers = np.append(coordinates, [problem.reach, *parameters.values()])
        is_round = (np.abs(numbers) < self.exact_limit).all() and (numbers % self.exact_step == 0).all()
        factors = problem.reference.tolerances
        if is_round and parameters["angle"] == 0 and (factors is None or (np.frexp(factors)[0] == 0.5).all()):
            return Slack(0.0, self.angles)
        stretch = np.abs(linear_matrix(parameters)).sum(axis=1).max()
        extent = np.abs(coordinates).max() * (1 + stretch) + max(abs(parameters["tx"]), abs(parameters["ty"]))
        return Slack(float(min(self.lengths * extent, problem.reach / 100)), self.angles)

    def exceeds(self, score: float, other: float) -> bool:
        return score > other + self.scores * abs(other)


FLOAT64 = Precision(lengths=2.0**-46, scores=1e-9, angles=1e-10, exact_step=1 / 16, exact_limit=4096)
FLOAT32 = Precision(lengths=2.0**-18, scores=1e-5, angles=1e-4, exact_step=1, exact_limit=128)
PRECISIONS = {"float64": FLOAT64, "float32": FLOAT32}


def faults_of(answer: Answer, scorer: Scorer, precision: Precision) -> Iterator[Fault]:
    """Give the rules that an answer breaks, the most informative first."""
    if (parameters := answer.parameters) is not None:
        yield from _outside_ranges(parameters, scorer.problem, precision)
        allowance = precision.allowance(scorer.problem, parameters)
        least, most = scorer.score(parameters, allowance), scorer.score(parameters, -allowance)
        if precision.exceeds(answer.score, most) or precision.exceeds(least, answer.score):
            attained = f"{scorer.score(parameters):.12g}"
            yield Fault(
                "score", f"the score is given as {answer.score:.12g}, but {formatted(parameters)} scores {attained}"
            )
        if answer.matrix is not None:
            yield from _wrong_matrix(answer.matrix, parameters, scorer, allowance.distance)
        if answer.pairs is not None:
            yield from _wrong_pairs(answer.pairs, parameters, scorer, allowance)
    elif answer.score != 0 or answer.matrix is not None or (answer.pairs is not None and len(answer.pairs)):
        yield Fault("score", "an answer without parameters must have a score of 0, and no matrix or pairs")
    if precision.exceeds(answer.score, answer.upper_bound):
        yield Fault("bound", f"upper_bound {answer.upper_bound:.12g} is below the score, {answer.score:.12g}")
    yield from _wrong_status(answer, scorer.problem, precision)


def successive(problem: Problem, answers: list[Answer]) -> Iterator[tuple[Problem, Answer | None]]:
    """Give each of the k best matches with the single problem that it answers.

    A list that ends early claims that no match is left. The last problem then comes with None.
    """
    scorer = Scorer(problem)
    rest, pairs = replace(problem, task="match", k=None), np.column_stack([scorer.i, scorer.j])
    for answer in answers:
        yield replace(rest, candidates=pairs), answer
        if answer.pairs is None or not len(answer.pairs):
            return
        pairs = pairs[~np.isin(pairs[:, 1], answer.pairs[:, 1])]
    if len(answers) < (problem.k or 0):
        yield replace(rest, candidates=pairs), None


def wrong_length(problem: Problem, answers: list[Answer]) -> Iterator[Fault]:
    if len(answers) > (problem.k or 0):
        yield Fault("length", f"there are {len(answers)} matches, but k is {problem.k}")
    if any(answer.pairs is None or not len(answer.pairs) for answer in answers[:-1]):
        yield Fault("length", "the list goes on after a match without pairs")


def ended_early(count: int, k: int | None, parameters: Parameters, score: float) -> Fault:
    left = f"{formatted(parameters)} scores {score:.12g} on the scene points that are left"
    return Fault("length", f"the list ends after {count} of {k} matches, but {left}")


def formatted(parameters: Parameters) -> str:
    return "(" + ", ".join(f"{name} {value:.9g}" for name, value in parameters.items()) + ")"


def _outside_ranges(parameters: Parameters, problem: Problem, precision: Precision) -> Iterator[Fault]:
    for name, (low, high) in problem.ranges.items():
        value = parameters[name]
        if name == "angle":  # whole turns change nothing
            value -= 2 * math.pi * round((value - (low + high) / 2) / (2 * math.pi))
        spare = precision.lengths * max(abs(low), abs(high), math.pi if name == "angle" else 0)
        if not low - spare <= value <= high + spare:
            yield Fault("range", f"{name} is {parameters[name]:.17g}, outside its range [{low:.17g}, {high:.17g}]")


def _wrong_matrix(matrix: Floats, parameters: Parameters, scorer: Scorer, allowance: float) -> Iterator[Fault]:
    moved = scorer.problem.reference.xy @ matrix[:2, :2].T + matrix[:2, 2] - scorer.mapped(parameters)
    same_shape = np.allclose(matrix[:2, :2], linear_matrix(parameters), rtol=1e-5, atol=1e-5)
    if not same_shape or matrix[2].tolist() != [0, 0, 1] or np.abs(moved).max(initial=0) > allowance:
        yield Fault("matrix", f"the matrix is not that of {formatted(parameters)}")


def _wrong_pairs(pairs: Integers, parameters: Parameters, scorer: Scorer, allowance: Slack) -> Iterator[Fault]:
    problem, (i, j) = scorer.problem, pairs.T
    nearest = np.full(len(problem.reference), np.inf)
    np.minimum.at(nearest, scorer.i, scorer.distances(parameters, allowance))
    good = scorer.distances(parameters, -allowance) <= np.minimum(nearest[scorer.i], problem.reach)
    for pair in pairs[~np.isin(i * len(problem.scene) + j, (scorer.i * len(problem.scene) + scorer.j)[good])]:
        yield Fault("pairs", f"in the pair {pair.tolist()}, the scene point is not the nearest partner within reach")
    listed = np.bincount(i, minlength=len(nearest))
    for point in np.flatnonzero((listed > 1) | ((listed == 0) & (nearest <= problem.reach))):
        yield Fault("pairs", f"reference point {point} is matched, so it belongs in one pair, not in {listed[point]}")


def _wrong_status(answer: Answer, problem: Problem, precision: Precision) -> Iterator[Fault]:
    score, bound, found = answer.score, answer.upper_bound, answer.parameters is not None
    if found and precision.exceeds(problem.min_score, score):
        yield Fault("status", f"a score of {score:.12g} is below min_score, so parameters must be null")
    if answer.status == "optimal" and not found:
        yield Fault("status", "the status is optimal, but there are no parameters")
    if answer.status == "optimal" and precision.exceeds(bound, score * (1 + problem.allowed_gap)):
        yield Fault("status", f"the status is optimal, but the score {score:.12g} does not meet the bound {bound:.12g}")
    if answer.status == "no_match" and (found or bound >= problem.min_score):
        yield Fault("status", f"no_match needs null parameters and a bound below min_score, not {bound:.12g}")
