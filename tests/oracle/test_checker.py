import ast
import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.agreement import run
from rast_ref.oracle import checker, read_problem
from rast_ref.oracle.checker import Scorer, Slack
from rast_ref.oracle.checker.boxes import search_boxes
from rast_ref.oracle.checker.discs import enumerate_discs
from rast_ref.oracle.checker.intervals import Interval, exactly, least_angle, least_length

numbers = st.floats(-1e9, 1e9)
intervals = st.lists(numbers, min_size=2, max_size=2).map(sorted)


def shifting(reference, scene, tolerance, **ranges):
    sets = {"reference": {"xy": reference}, "scene": {"xy": scene}}
    return Scorer(
        read_problem({"version": 1, "tolerance": tolerance, "ranges": {"angle": 0, "scale": 1} | ranges, **sets})
    )


def test_it_imports_nothing_of_the_search():
    allowed = ("rast_ref.oracle.checker", "rast_ref.oracle.problem", "rast_ref.errors", "rast_ref.points")
    for path in Path(checker.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", node.names[0].name)
                assert not module.startswith("rast_ref") or module.startswith(allowed)


@given(intervals, intervals)
def test_intervals_hold_the_exact_result(first, second):
    a, b = Interval(*first), Interval(*second)
    for x in map(Fraction, first):
        for y in map(Fraction, second):
            for result, exact in ((a + b, x + y), (a - b, x - y), (a * b, x * y)):
                assert Fraction(result.low) <= exact <= Fraction(result.high)


@given(st.floats(-1e3, 1e3).filter(lambda x: abs(x) > 1e-100), st.floats(-1e3, 1e3))
def test_a_length_is_rounded_down(x, y):
    assert Fraction(least_length(exactly(x), exactly(y))) ** 2 <= Fraction(x) ** 2 + Fraction(y) ** 2


@given(intervals, intervals, st.booleans())
def test_no_vector_in_a_rectangle_has_less_than_the_least_angle(x, y, undirected):
    angles = np.abs(np.arctan2(np.linspace(*y, 9)[:, None], np.linspace(*x, 9)))
    angles = np.minimum(angles, np.pi - angles) if undirected else angles
    assert least_angle(Interval(*x), Interval(*y), undirected) <= angles.min()


@given(st.floats(-10, 10), st.floats(0, 7))
def test_waves_are_enclosed_tightly(low, width):
    angles, side = np.linspace(low, low + width, 2001), Interval(low, low + width)
    for values, found in ((np.cos(angles), side.cos()), (np.sin(angles), side.sin())):
        assert 0 <= values.min() - found.low < 1e-5 and 0 <= found.high - values.max() < 1e-5


@pytest.mark.parametrize(("tolerance", "score"), [(5, 3), (math.nextafter(5, 0), 2)])
def test_enumeration_sees_three_circles_through_one_point(tolerance, score):
    scene = [[3, 4], [103, -4], [-5, 100]]
    assert enumerate_discs(shifting([[0, 0], [100, 0], [0, 100]], scene, tolerance))[:2] == (score, score)


@pytest.mark.parametrize(("edge", "score"), [(3, 1), (math.nextafter(3, 0), 0)])
def test_enumeration_sees_a_disc_touch_a_corner(edge, score):
    assert enumerate_discs(shifting([[0, 0]], [[6, 8]], 5, tx=[0, edge], ty=[0, 4])).bound == score


@pytest.mark.parametrize("seed", range(30))
def test_enumeration_and_intervals_agree(seed):
    rng = np.random.default_rng(seed)
    reference, scene = rng.uniform(-5, 5, (2, 6, 2)).tolist()
    limits = [{}, {"tx": [-1, 2]}, {"tx": [-3, 0], "ty": 1}][seed % 3]
    scorer = shifting(reference, scene, 1.2, angle=seed, scale=1.1, **limits)
    if seed % 2:
        problem = scorer.problem.with_columns(
            "reference", angles=rng.uniform(-9, 9, 6), tolerances=rng.uniform(0.3, 2, 6)
        )
        problem = problem.with_columns("scene", angles=rng.uniform(-9, 9, 6))
        scorer = Scorer(replace(problem, angle_tolerance=1.0, undirected=seed % 4 == 1))
    exact, searched = enumerate_discs(scorer), search_boxes(scorer, None, Slack(), 10**7)
    assert exact.bound == searched.reached == pytest.approx(searched.bound)
    assert (scorer.score(exact.parameters, Slack(-1e-9)) if exact.parameters else 0) == exact.bound


def test_every_search_method_and_the_checker_agree():
    counts, _ = run(count=80, seed=0, size=6)
    assert counts["disagreements"] == 0 and counts["decided by all"] > 70
