"""Rescore an answer and prove its bound again, without the search."""

import math
from pathlib import Path
from typing import Literal, NamedTuple

from rast_ref.errors import RastError, naming
from rast_ref.oracle.answers import Answer, read_answer, read_matches
from rast_ref.oracle.checker import MAX_TESTS, Scorer, bracket
from rast_ref.oracle.claims import FLOAT64, Precision, ended_early, faults_of, formatted, successive, wrong_length
from rast_ref.oracle.documents import Document, number, read_documents, require_header, shown
from rast_ref.oracle.problem import Problem, read_problem

UNDECIDED = "either it rests on an exact tie, or it needs a higher --max-tests"


class Verdict(NamedTuple):
    outcome: Literal["verified", "rejected", "undecided"]
    reason: str

    def __bool__(self) -> bool:
        return self.outcome == "verified"


def verify(
    problem: Problem | Document, reply: Document, precision: Precision = FLOAT64, max_tests: int = MAX_TESTS
) -> Verdict:
    """Check an answer to a problem, which may be a plain dict. The verdict is true only if the answer is verified."""
    for name, given in ("problem", problem), ("answer", reply):
        if not isinstance(given, dict if name == "answer" else dict | Problem):
            raise RastError(f"the {name} is {shown(given)}: give a dict, as json.loads returns")
    if reply.get("error") is not None:
        raise RastError(f"the answer holds the error {shown(reply['error'])}: solve the problem again")
    problem = read_problem(problem) if isinstance(problem, dict) else problem
    if problem.task == "bound":
        return _prove(Scorer(problem), number(reply.get("upper_bound"), "upper_bound"), precision, max_tests)
    if problem.task == "match":
        return _verify_match(problem, read_answer(reply, problem), precision, max_tests)
    answers = read_matches(reply, problem)
    for fault in wrong_length(problem, answers):
        return Verdict("rejected", fault.message)
    for rank, (rest, answer) in enumerate(successive(problem, answers), 1):
        if answer is None:
            found = bracket(Scorer(rest), _just_below(rest), max_tests=max_tests)
            if found.parameters is not None and found.reached >= rest.least_score:
                return Verdict(
                    "rejected", ended_early(len(answers), problem.k, found.parameters, found.reached).message
                )
            if found.bound >= rest.least_score:
                return Verdict("undecided", f"it is neither proved nor refuted that no match is left: {UNDECIDED}")
        elif not (verdict := _verify_match(rest, answer, precision, max_tests)):
            return Verdict(verdict.outcome, f"match {rank} of {problem.k}: {verdict.reason}")
    return Verdict("verified", f"the score and the bound of each of {len(answers)} matches hold")


def verify_files(
    problems: Path, answers: Path, precision: Precision = FLOAT64, max_tests: int = MAX_TESTS
) -> list[tuple[str | int, Verdict]]:
    """Verify the answers in one file against the problems in another, in order. Give each id with its verdict."""
    asked, replies, verdicts = read_documents(problems), read_documents(answers), []
    if len(asked) != len(replies):
        raise RastError(
            f"{problems} has {len(asked)} problems and {answers} has {len(replies)} answers: give one for each"
        )
    for place, (document, reply) in enumerate(zip(asked, replies, strict=True), 1):
        with naming(f"{problems}, problem {place}"):
            problem = read_problem(document)
        with naming(f"{answers}, answer {place}"):
            require_header(reply)
            if reply.get("id") != problem.id:
                raise RastError(f"its id is {shown(reply.get('id'))}, not {shown(problem.id)}: keep the same order")
            verdicts.append((place if problem.id is None else problem.id, verify(problem, reply, precision, max_tests)))
    return verdicts


def _verify_match(problem: Problem, answer: Answer, precision: Precision, max_tests: int) -> Verdict:
    scorer = Scorer(problem)
    for fault in faults_of(answer, scorer, precision):
        return Verdict("rejected", fault.message)
    outcome, reason = _prove(scorer, answer.upper_bound, precision, max_tests, answer.status == "no_match")
    attained = f"the score {answer.score:.12g} is attained; " if answer.parameters and outcome != "rejected" else ""
    return Verdict(outcome, attained + reason)


def _prove(scorer: Scorer, bound: float, precision: Precision, max_tests: int, no_match: bool = False) -> Verdict:
    claim = bound * (1 + precision.scores)
    if no_match:  # the allowance must not hide a score of exactly min_score
        claim = min(claim, _just_below(scorer.problem))
    if claim < 0:
        return Verdict("rejected", f"upper_bound is {bound:.12g}, but no score is negative")
    found = bracket(scorer, claim, max_tests=max_tests)
    if found.parameters is not None and found.reached > claim:
        return Verdict(
            "rejected", f"upper_bound is {bound:.12g}, but {formatted(found.parameters)} scores {found.reached:.12g}"
        )
    if found.bound <= claim:
        return Verdict("verified", f"no transformation in the ranges scores more than {bound:.12g}")
    return Verdict("undecided", f"the bound {bound:.12g} is neither proved nor refuted: {UNDECIDED}")


def _just_below(problem: Problem) -> float:
    return math.nextafter(problem.least_score, -1)
