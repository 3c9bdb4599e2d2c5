"""Our own side of the protocol: a problem in, an answer out."""

from dataclasses import replace
from importlib.metadata import version
from typing import Any, BinaryIO

from rast_ref.errors import RastError
from rast_ref.oracle.documents import VERSION, Document, choice, decode_line, encode, is_id, require_header
from rast_ref.oracle.problem import FAMILIES, OPTIONAL_FEATURES, QUALITY_FIELDS, SEARCH_TASKS, Problem, read_problem
from rast_ref.oracle.stages import STAGES
from rast_ref.qualities import Bounded, Gaussian
from rast_ref.search import Match, best_matches, match

CAPABILITIES = (*SEARCH_TASKS, *STAGES, *FAMILIES, *QUALITY_FIELDS, *OPTIONAL_FEATURES)
MATCH_OPTIONS = ("min_score", "candidates", "count", "angle_tolerance", "undirected", "accuracy", "gap", "max_boxes")


def serve(source: BinaryIO, sink: BinaryIO, **options: Any) -> list[str]:
    """Answer each line as it comes. A bad line gets an answer with "error"; those errors are returned too."""
    errors = []
    for number, line in enumerate(source, 1):
        if not line.strip():
            continue
        document: Document = {}
        try:
            document = decode_line(line)
            reply = answer(document, **options)
        except RastError as error:
            errors.append(f"line {number}: {error}")
            name = document["id"] if is_id(document.get("id")) else None
            reply = {"version": VERSION, "id": name, "error": errors[-1]}
        sink.write(encode(reply))
        sink.flush()
    return errors


def answer(document: Document, **options: Any) -> Document:
    """Answer one problem. The options go to `match`."""
    task = task_of(document)
    if task == "hello":
        reply = {"name": f"rast-ref {version('rast-ref')}", "precision": "float64", "supports": list(CAPABILITIES)}
    elif task in STAGES:
        reply = STAGES[task].solve(document)
    else:
        reply = solve(read_problem(document), **options)
    return {"version": VERSION, "id": document.get("id"), **reply}


def task_of(document: Document) -> str:
    require_header(document)
    return choice(document.get("task", "match"), "task", ("hello", *SEARCH_TASKS, *STAGES))


def solve(problem: Problem, **options: Any) -> Document:
    if problem.task == "bound":
        one_box = replace(problem, task="match", min_score=0, gap=0, max_boxes=1)
        return {"upper_bound": solve(one_box, **(options | {"method": "textbook"}))["upper_bound"]}
    ranges: dict[str, Any] = problem.ranges
    options = {
        "family": FAMILIES[problem.family](pivot=problem.pivot, **ranges),
        "quality": Bounded(problem.reach) if problem.sigma is None else Gaussian(problem.sigma, problem.cutoff),
        **{name: getattr(problem, name) for name in MATCH_OPTIONS},
        **options,
    }
    if problem.k is None:
        return _written(match(problem.reference, problem.scene, **options))
    return {
        "matches": [_written(found) for found in best_matches(problem.reference, problem.scene, problem.k, **options)]
    }


def _written(found: Match) -> Document:
    return {
        "status": found.status,
        "score": float(found.score),
        "upper_bound": float(found.upper_bound),
        "parameters": found.parameters,
        "matrix": None if found.matrix is None else found.matrix.tolist(),
        "pairs": found.pairs.tolist(),
    }
