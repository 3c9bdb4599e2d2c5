"""What a port is asked: shipped vectors, boundary problems, random problems, benchmarks, or the problems in a file."""

import gzip
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from rast_ref.errors import naming
from rast_ref.oracle.benchmark import benchmark_problems
from rast_ref.oracle.boundaries import boundary_problems
from rast_ref.oracle.claims import Parameters, Precision
from rast_ref.oracle.documents import Document, decode, read_documents
from rast_ref.oracle.problem import Problem, read_problem
from rast_ref.oracle.random_problems import random_problem
from rast_ref.oracle.solve import answer, solve, task_of
from rast_ref.oracle.stages import STAGES

VECTOR_FILES = ("stages.jsonl", "search.jsonl", "large.jsonl.gz")
OUR_MAX_TESTS = 1_000_000_000  # a witness need not be the best, so our own search need not end


class Timed(NamedTuple):
    answer: Document
    seconds: float


@dataclass(frozen=True, eq=False)
class Case:
    document: Document
    problem: Problem | None  # None for a stage before the search
    flag: str | None = None  # names the bug that a vector catches
    catches: str | None = None
    float64_only: bool = False
    expected: Document | None = None  # a vector's stored answer, or the planted parameters

    @classmethod
    def of(cls, problem: Problem) -> "Case":
        return cls(problem.document(), problem)

    @classmethod
    def read(cls, document: Document) -> "Case":
        return cls(document, None) if task_of(document) in STAGES else cls.of(read_problem(document))

    @property
    def task(self) -> str:
        return task_of(self.document)

    @property
    def sizes(self) -> tuple[int, int] | None:
        return None if self.problem is None else (len(self.problem.reference), len(self.problem.scene))

    @property
    def needs(self) -> set[str]:
        needs = {self.task} if self.problem is None else self.problem.needs
        return needs | {"float64"} if self.float64_only else needs

    @cached_property
    def ours(self) -> Timed:
        started = time.perf_counter()
        reply = answer(self.document) if self.problem is None else solve(self.problem, max_tests=OUR_MAX_TESTS)
        return Timed(reply, time.perf_counter() - started)

    @cached_property
    def witnesses(self) -> list[Parameters]:
        """Transformations that score well, and that a port's bound must therefore cover."""
        ours, problem = self.ours.answer, self.problem
        planted = (self.expected or {}).get("parameters")
        if problem is not None and (problem.max_boxes is not None or (problem.task != "match" and not planted)):
            ours = best_answer(replace(problem, min_score=0) if problem.task == "bound" else problem)
        return [parameters for parameters in (ours.get("parameters"), planted) if parameters]


def best_answer(problem: Problem) -> Document:
    """Find the one best match, whatever the problem's task and limit."""
    return solve(replace(problem, task="match", k=None, max_boxes=None), max_tests=OUR_MAX_TESTS)


def vectors() -> list[Case]:
    """Load the shipped vectors, in the order of the stages, and the large ones last."""
    cases = []
    for name in VECTOR_FILES:
        data = (files("rast_ref.oracle") / "vectors" / name).read_bytes()
        for vector in decode(gzip.decompress(data) if name.endswith(".gz") else data):
            marks = {key: vector[key] for key in ("flag", "catches", "float64_only")}
            cases.append(replace(Case.read(vector["problem"]), expected=vector["answer"], **marks))
    return cases


def boundary_cases(seed: int, supports: Collection[str], precision: Precision) -> Iterator[Case]:
    """Give problems whose optimum lies at the end of a range or of a tolerance, made of what a port supports."""
    for flag, catches, problem, planted in boundary_problems(seed, supports, precision):
        yield Case(problem.document(), problem, flag, catches, expected={"parameters": planted})


def benchmark_cases(seed: int = 0) -> list[Case]:
    """Give problems of realistic sizes, to time a port. The flag names the kind."""
    return [Case(problem.document(), problem, kind) for kind, problem in benchmark_problems(seed)]


def random_cases(count: int, seed: int, supports: Collection[str]) -> Iterator[Case]:
    """Give problems that use only what a port supports, if it supports any search.

    A rare bug needs many problems, so only the first 200 of each 1,000 may be slow to solve.
    """
    for index in range(count):
        if problem := random_problem(seed, index, supports, easy=index % 1000 >= 200):
            yield Case.of(problem)


def read_cases(path: Path) -> list[Case]:
    cases = []
    for place, document in enumerate(read_documents(path), 1):
        with naming(f"{path}, problem {place}"):
            case = Case.read(document | {"id": place if document.get("id") is None else document["id"]})
            _ = case.witnesses  # a problem that we refuse is reported here, with its place
        cases.append(case)
    return cases
