"""The reader, the schema, the vectors and `solve`."""

import io
import json
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

from rast_ref import RastError
from rast_ref.oracle import answer, random_cases, read_problem, serve, verify, verify_files
from rast_ref.oracle.claims import FLOAT64
from rast_ref.oracle.documents import encode
from rast_ref.oracle.judge import has_no_tie, judge
from rast_ref.oracle.port import HELLO
from rast_ref.oracle.solve import CAPABILITIES
from scripts.make_vectors import designs

SCHEMA = json.loads((files("rast_ref.oracle") / "schema.json").read_text())


def conforms(document, kind):
    return jsonschema.Draft202012Validator({"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{kind}"}).is_valid(document)


def test_the_schema_takes_all_that_we_write(shipped):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert SCHEMA["$defs"]["hello_answer"]["properties"]["supports"]["items"]["enum"] == list(CAPABILITIES)
    assert conforms(HELLO, "problem") and conforms(answer(HELLO), "answer")
    for case in [*shipped.values(), *random_cases(20, 0, CAPABILITIES)]:
        if case.flag not in ("large-sets", "long-lists"):
            assert conforms(case.document, "problem") and conforms(answer(case.document), "answer")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": 2}, "version is 2"),
        ({"version": True}, "version is True"),
        ({"id": [1]}, "id is"),
        ({"id": 1.5}, "id is"),
        ({"angle_tolerance": 0.1}, "give angles in both"),
        ({"undirected": True}, "without an angle_tolerance"),
        ({"undirected": 1}, "true or false"),
        ({"reference": {"xy": [[0, 1]], "tolerances": [0]}}, "above 0"),
        ({"scene": {"xy": [[0, 1]], "tolerances": [1]}}, "no field 'tolerances'"),
        ({"task": "mach"}, "choose from"),
        ({"task": ""}, "choose from"),
        ({"tolerence": 1}, "no field 'tolerence'"),
        ({"tolerance": "0.5"}, "finite number"),
        ({"tolerance": 0}, "above 0"),
        ({"sigma": 1}, "no field 'sigma'"),
        ({"k": 2}, "no field 'k'"),
        ({"task": "best_matches"}, "k is missing"),
        ({"max_boxes": 1.5}, "whole number"),
        ({"ranges": {"shear": 0}}, "no field 'shear'"),
        ({"ranges": {"tx": [1, 2, 3]}}, "tx is"),
        ({"reference": [[0, 0]]}, "give an object"),
        ({"reference": {"xy": [[0, True]]}}, "reference: xy is"),
        ({"reference": {"xy": [[0, 1], [2]]}}, "n by 2"),
        ({"reference": {"xy": [[0, 1]], "labels": ["a"]}}, "whole numbers"),
        ({"scene": {"xy": [[0, 1]], "weights": [1]}}, "no field 'weights'"),
        ({"candidates": [[0, -1]]}, "count from 0"),
    ],
)
def test_the_reader_and_the_schema_refuse_alike(problem, changes, words):
    assert conforms(problem, "problem") and not conforms(problem | changes, "problem")
    with pytest.raises(RastError, match=words):
        answer(problem | changes)


def test_the_reader_and_the_schema_take_a_whole_float_as_an_id(problem):
    problem["id"] = 1.0
    assert conforms(problem, "problem") and answer(problem)["id"] == 1


def test_a_problem_is_written_as_it_is_read():
    for case in random_cases(100, 3, CAPABILITIES):
        assert read_problem(json.loads(encode(case.document))).document() == case.document


def test_solve_goes_on_after_bad_lines(problem):
    bad = [b"{", b"[]", b"\xff", b'{"version":1,"version":1}', b"[" * 100_000, b'{"version":1,"id":7}']
    bad.append(encode(problem).replace(b"0.5,", b"NaN,").strip())
    sink = io.BytesIO()
    errors = serve(io.BytesIO(b"\n".join([*bad, b"", encode(problem)])), sink)
    *refusals, last = map(json.loads, sink.getvalue().splitlines())
    assert [each["error"] for each in refusals] == errors and len(errors) == len(bad)
    assert refusals[5]["id"] == 7 and errors[5].startswith("line 6: ")
    assert (last["id"], last["score"], last["status"]) == ("three", 3, "optimal")


def test_solve_exits_with_2_after_a_bad_line(cli):
    run = cli("solve", input="nonsense\n")
    assert run.returncode == 2 and "line 1" in run.stderr and "error" in json.loads(run.stdout)


def test_files_of_version_1_still_open():
    folder = Path(__file__).parent / "version_1"
    verdicts = verify_files(folder / "problems.jsonl", folder / "answers.jsonl")
    assert [verdict.outcome for _, verdict in verdicts] == ["verified"] * 4


def test_the_vectors_are_those_that_the_script_designs(shipped):
    designed = [vector["problem"] for vectors in designs().values() for vector in vectors]
    assert designed == [case.document for case in shipped.values()]


def test_every_search_vector_is_verified_by_the_checker(shipped):
    for name, case in shipped.items():
        if case.problem is not None:
            assert verify(case.problem, case.expected).outcome == "verified", name


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("salient-points/border", lambda right: {"points": [[y, x] for x, y in right["points"]]}),
        ("patches/reduced", lambda right: {"patches": [[value + 0.001 for value in right["patches"][0]]]}),
        ("quantize/several", lambda right: {"labels": [row[::-1] for row in right["labels"]]}),
        ("box-bound/shear", lambda right: {"upper_bound": 4}),
        ("loose-bound", lambda right: {"upper_bound": 5}),
    ],
)
def test_a_stage_that_differs_is_found(shipped, name, spoil):
    case = shipped[name]
    assert judge(case, case.expected, FLOAT64) is None
    assert judge(case, spoil(case.expected), FLOAT64).kind != "garbage"


def test_only_a_tie_may_be_left_unresolved(shipped):
    assert not has_no_tie(shipped["touching-discs"].problem)
    assert all(has_no_tie(shipped[name].problem) for name in ("narrow-optimum", "gaussian/gap", "min-score/missed"))
