"""Run the textbook loop about the middle of the reference, where that changes nothing but the names of the parameters.

A turn about a distant pivot moves the points far, and so needs many more boxes. For a linear warp with the matrix A,

    A (x - pivot) + pivot + t  =  A (x - middle) + middle + t'    with    t = t' + (A - I) (pivot - middle),

so if any translation is allowed, the family holds the same transformations about either point.
"""

import dataclasses
from typing import Any

import numpy as np

from rast_ref.points import Floats
from rast_ref.search.incumbent import Incumbent
from rast_ref.search.problem import Problem
from rast_ref.search.result import Match, conclude
from rast_ref.search.textbook import textbook
from rast_ref.search.trace import Trace, reporter


def search_by_textbook(incumbent: Incumbent, trace: Trace | None) -> Match:
    """Search with the textbook loop, and give the parameters about the caller's pivot."""
    family, problem = incumbent.problem.family, _recentred(incumbent.problem)
    offset = np.subtract(family.pivot, problem.family.pivot)

    def restate(parameters: Floats) -> Floats:
        shift = parameters[:2] + (family.warp_matrix(parameters[2:])[:2, :2] - np.eye(2)) @ offset
        return np.append(shift, parameters[2:])

    incumbent = Incumbent(problem, incumbent.limits)
    textbook(problem, incumbent, reporter(trace, incumbent, restate))
    found = conclude(incumbent)
    if found.parameters is None or incumbent.parameters is None:
        return found
    named = dict(zip(family.ranges, restate(incumbent.parameters).tolist(), strict=True))
    return dataclasses.replace(found, parameters=named)


def _recentred(problem: Problem) -> Problem:
    family: Any = problem.family
    shifts_freely = np.isinf([problem.low[:2], problem.high[:2]]).all()
    can_move = getattr(family, "linear", False) and "pivot" in getattr(family, "__dataclass_fields__", ())
    if not (shifts_freely and can_move and (problem.low < problem.high)[2:].any()):
        return problem
    middle = np.median(problem.reference.xy[np.unique(problem.i)], axis=0)
    return dataclasses.replace(problem, family=dataclasses.replace(family, pivot=tuple(middle.tolist())))
