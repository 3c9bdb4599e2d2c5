"""The oracle for ports: the JSON protocol, test vectors, an independent checker and the runner."""

from rast_ref.oracle.cases import Case, benchmark_cases, random_cases, read_cases, vectors
from rast_ref.oracle.problem import Problem, read_problem
from rast_ref.oracle.report import Report
from rast_ref.oracle.runner import check_port
from rast_ref.oracle.solve import answer, serve
from rast_ref.oracle.verify import Verdict, verify, verify_files

__all__ = [
    "Case",
    "Problem",
    "Report",
    "Verdict",
    "answer",
    "benchmark_cases",
    "check_port",
    "random_cases",
    "read_cases",
    "read_problem",
    "serve",
    "vectors",
    "verify",
    "verify_files",
]
