"""Judge a port's answer by what it attains, since optima tie.

Our own answer serves only as a witness: a transformation that the checker scores afresh. So a fault in our search
could let a bad port pass, but could not fail a good one.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rast_ref.errors import RastError
from rast_ref.oracle.answers import Answer, read_answer, read_matches
from rast_ref.oracle.cases import Case, best_answer
from rast_ref.oracle.checker import Scorer, Slack, bracket
from rast_ref.oracle.claims import (
    Fault,
    Parameters,
    Precision,
    ended_early,
    faults_of,
    formatted,
    successive,
    wrong_length,
)
from rast_ref.oracle.documents import Document, number, shown
from rast_ref.oracle.problem import Problem
from rast_ref.oracle.stages import STAGES

TIE_MARGIN = 10  # accuracies: an optimum that survives this change in every distance is no tie
TIE_TESTS = 3_000_000
ENDLESS = 2_000_000_000  # boxes: more than a port can bound while it is tested
LOOSEST = 4  # a box's bound may take every point to move this many times as far as the box can move one


def judge(case: Case, reply: Document, precision: Precision) -> Fault | None:
    if reply.get("error") is not None:
        return Fault("error", f"it declared support, but answers with the error {shown(reply['error'])}")
    witnesses = case.witnesses  # outside the `try`: an error in solving the problem is not the port's
    try:
        if case.problem is None:
            difference = STAGES[case.task].difference(reply, case.expected or case.ours.answer)
            return None if difference is None else Fault(case.task, difference)
        return next(_faults(case.problem, reply, witnesses, precision), None)
    except RastError as error:
        return Fault("garbage", f"the answer does not follow the format: {error}")


def _faults(problem: Problem, reply: Document, witnesses: list[Parameters], precision: Precision) -> Iterator[Fault]:
    if problem.task == "match":
        yield from _match_faults(problem, read_answer(reply, problem), witnesses, precision)
    elif problem.task == "bound":
        yield from _box_faults(problem, number(reply.get("upper_bound"), "upper_bound"), witnesses, precision)
    else:
        answers = read_matches(reply, problem)
        yield from wrong_length(problem, answers)
        for rank, (rest, answer) in enumerate(successive(problem, answers), 1):
            ours = best_answer(rest)["parameters"]
            if answer is not None:
                for kind, message in _match_faults(rest, answer, [ours] if ours else [], precision):
                    yield Fault(kind, f"match {rank} of {problem.k}: {message}")
            elif ours and (score := _sure_score(Scorer(rest), ours, precision)) >= rest.least_score:
                yield ended_early(len(answers), problem.k, ours, score)


def _match_faults(
    problem: Problem, answer: Answer, witnesses: list[Parameters], precision: Precision
) -> Iterator[Fault]:
    scorer = Scorer(problem)
    yield from faults_of(answer, scorer, precision)
    yield from _beaten(scorer, answer.upper_bound, witnesses, precision, answer.status == "no_match")
    if answer.parameters is None and all(low == high for low, high in problem.ranges.values()):
        only = {name: low for name, (low, _) in problem.ranges.items()}
        if (score := _sure_score(scorer, only, precision)) >= problem.least_score:
            yield Fault(
                "score", f"it reports no match, but the only transformation, {formatted(only)}, scores {score:.12g}"
            )
    if answer.status == "stopped" and (problem.max_boxes or ENDLESS) >= ENDLESS:
        yield Fault("status", "the status is stopped, but the problem sets no limit that it can have reached")
    if answer.status == "unresolved" and has_no_tie(problem):
        interval = f"{answer.score:.12g} to {answer.upper_bound:.12g}"
        yield Fault("unresolved", f"it leaves {interval} unresolved, but this accuracy is ample to decide the problem")


def _sure_score(scorer: Scorer, parameters: Parameters, precision: Precision) -> float:
    """Give what a transformation scores however a port rounds."""
    return scorer.score(parameters, precision.allowance(scorer.problem, parameters))


def _beaten(
    scorer: Scorer, bound: float, witnesses: list[Parameters], precision: Precision, no_match: bool = False
) -> Iterator[Fault]:
    for witness in witnesses:
        score = _sure_score(scorer, witness, precision)
        if precision.exceeds(score, bound) or (no_match and score >= scorer.problem.least_score):
            yield Fault("bound", f"upper_bound is {bound:.12g}, but {formatted(witness)} scores {score:.12g}")


def has_no_tie(problem: Problem) -> bool:
    """Is it proved that the optimum stays, within the gap, when distances and angles change by a small margin?"""
    margin = Slack(TIE_MARGIN * problem.accuracy, TIE_MARGIN * problem.accuracy / problem.reach)
    scorer = Scorer(replace(problem, gap=problem.gap / 4))
    if 2 * margin.distance >= problem.reach:
        return False
    sure = bracket(scorer, slack=margin, max_tests=TIE_TESTS).reached
    enough = sure * (1 + problem.allowed_gap + 1e-9) if sure >= problem.min_score else problem.min_score * (1 - 1e-9)
    return bracket(scorer, enough, -margin, TIE_TESTS).bound <= enough


def _box_faults(problem: Problem, bound: float, witnesses: list[Parameters], precision: Precision) -> Iterator[Fault]:
    """Sound bounds differ, so any will do that covers the box's best score and shrinks with the box."""
    scorer = Scorer(problem)
    yield from _beaten(scorer, bound, witnesses, precision)
    if "unlimited" in problem.needs:
        return
    centre = {name: (low + high) / 2 for name, (low, high) in problem.ranges.items()}
    half = {name: (high - low) / 2 for name, (low, high) in problem.ranges.items()}
    largest = {name: max(-low, high) for name, (low, high) in problem.ranges.items()}
    stretch = max(1, *(size for name, size in largest.items() if "scale" in name)) * (1 + largest.get("shear", 0))
    radius = stretch * np.linalg.norm(problem.reference.xy - problem.pivot, axis=1).max(initial=0)
    movement = sum(size if name in ("tx", "ty") else size * radius for name, size in half.items())
    movement += precision.allowance(problem, centre).distance
    ceiling = scorer.score(centre, -Slack(LOOSEST * movement + problem.accuracy, np.pi))  # directions may be ignored
    if precision.exceeds(bound, ceiling):
        yield Fault("loose", f"upper_bound is {bound:.12g}, but so small a box should give {ceiling:.12g} or less")
