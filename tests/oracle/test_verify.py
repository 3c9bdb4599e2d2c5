import json

import pytest

from rast_ref import RastError
from rast_ref.oracle import answer, read_problem, verify
from rast_ref.oracle.claims import FLOAT32, FLOAT64
from rast_ref.oracle.judge import judge

POSE = {"tx": 5, "ty": 0, "angle": 0, "scale": 1}
GOOD = {"version": 1, "id": "three", "status": "optimal", "score": 3, "upper_bound": 3, "parameters": POSE}
ONE = {"score": 1, "parameters": POSE | {"tx": -3, "ty": 3}}
NOTHING = {"status": "no_match", "score": 0, "upper_bound": 0, "parameters": None}


@pytest.mark.parametrize("angle", [0, [-0.5, 0.5]], ids=["enumeration", "intervals"])
@pytest.mark.parametrize(
    ("changes", "outcome", "words"),
    [
        ({}, "verified", "more than 3"),
        ({"parameters": POSE | {"angle": 6.283185307179586}}, "verified", "attained"),
        (ONE | {"status": "stopped"}, "verified", "the score 1 is attained"),
        ({"score": 4, "upper_bound": 4}, "rejected", "given as 4"),
        ({"score": 2}, "rejected", "given as 2"),
        ({"upper_bound": 2.9}, "rejected", "below the score"),
        (ONE | {"upper_bound": 1}, "rejected", "scores"),
        (ONE | {"upper_bound": 2.999, "status": "stopped"}, "rejected", "scores 3"),
        (NOTHING, "rejected", "upper_bound is 0"),
        (ONE, "rejected", "does not meet"),
        ({"parameters": POSE | {"scale": 1.001}}, "rejected", "outside its range"),
        ({"matrix": [[1, 0, 5], [0, 1, 0], [0, 0, 1]], "pairs": [[2, 2], [0, 0], [1, 1]]}, "verified", "attained"),
        ({"matrix": [[1, 0, -5], [0, 1, 0], [0, 0, 1]]}, "rejected", "matrix"),
        ({"pairs": [[0, 0], [1, 1]]}, "rejected", "point 2"),
        ({"pairs": [[0, 0], [1, 1], [2, 3]]}, "rejected", "[2, 3]"),
    ],
)
def test_verdicts(problem, angle, changes, outcome, words):
    problem["ranges"]["angle"] = angle
    verdict = verify(read_problem(problem), GOOD | changes)
    assert verdict.outcome == outcome and words in verdict.reason


def test_a_gaussian_bound_lowered_to_below_the_optimum(problem):
    del problem["tolerance"]
    parsed = read_problem(problem | {"quality": "gaussian", "sigma": 1})
    near = {"parameters": POSE | {"tx": 5.1}, "score": 2.985037437578047}  # 3 exp(-0.1^2 / 2)
    assert verify(parsed, GOOD | near).outcome == "verified"
    assert verify(parsed, GOOD | near | {"upper_bound": 2.995}).outcome == "rejected"


def test_no_match_just_below_min_score(problem):
    claim = GOOD | NOTHING | {"upper_bound": 3 - 1e-12}
    assert verify(read_problem(problem | {"min_score": 3}), claim).outcome == "rejected"


def test_too_little_work_proves_nothing(problem):
    problem["scene"]["xy"][2] = [5, 8.1]
    parsed, two = read_problem(problem), GOOD | {"score": 2, "upper_bound": 2}
    assert verify(parsed, two).outcome == "verified"
    assert verify(parsed, two, max_tests=1).outcome == "undecided"


def test_the_float32_allowance(problem):
    rounded = GOOD | {"parameters": POSE | {"tx": 5.500001}}
    assert verify(read_problem(problem), rounded).outcome == "rejected"
    assert verify(read_problem(problem), rounded, FLOAT32).outcome == "verified"


def test_the_k_best(shipped):
    case = shipped["k-best/removal"]
    first, second = case.expected["matches"]
    for wrong in ([first], [first, first], [second, first], [first, second, second], []):
        assert verify(case.problem, {"matches": wrong}).outcome == "rejected"


def test_a_list_that_ends_early_is_called_so(shipped):
    case = shipped["k-best/removal"]
    short = {"matches": case.expected["matches"][:1]}
    for message in verify(case.problem, short).reason, judge(case, short, FLOAT64).message:
        assert message.startswith("the list ends after 1 of 2 matches") and "scores 3" in message


def test_plain_dicts_are_taken_and_only_a_verified_answer_is_true(problem):
    assert verify(problem, GOOD) and not verify(problem, GOOD | {"score": 4})
    with pytest.raises(RastError, match="give a dict"):
        verify(json.dumps(problem), GOOD)


@pytest.mark.parametrize("count", range(2, 40))
def test_weights_that_sum_to_min_score_reach_it(problem, count):
    xy = [[3 * x, x * x % 7] for x in range(count)]
    problem |= {"reference": {"xy": xy, "weights": [1 / count] * count}, "scene": {"xy": xy}}
    problem["candidates"] = [[i, i] for i in range(count)]
    ours = answer(problem)
    assert ours["status"] == "optimal" and verify(problem, ours)
    assert verify(problem, GOOD | NOTHING | {"upper_bound": 1 - 1e-12}).outcome == "rejected"


def test_the_command(problem, cli, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(problem, indent=2), "utf-8-sig", newline="\r\n")
    for reply, status, words in [
        (answer(problem), 0, "'three' verified"),
        (GOOD | {"score": 4}, 1, "rejected"),
        (GOOD | {"id": "four"}, 2, "a.json, answer 1: its id is 'four'"),
    ]:
        (tmp_path / "a.json").write_text(json.dumps(reply))
        run = cli("verify", "p.json", "a.json", cwd=tmp_path)
        assert run.returncode == status and words in run.stdout + run.stderr
