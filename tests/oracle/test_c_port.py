"""The example port passes, and fails with any one bug planted in it."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from rast_ref.oracle import check_port, read_cases
from rast_ref.oracle.benchmark import KINDS
from rast_ref.oracle.cases import boundary_cases
from rast_ref.oracle.claims import FLOAT64
from rast_ref.oracle.solve import CAPABILITIES

PORT = Path(__file__).parents[2] / "docs" / "port"
COMPILER = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
pytestmark = pytest.mark.skipif(COMPILER is None, reason="needs a C compiler")

# name: (right code, wrong code, a vector that must fail)
BUGS = {
    "< for <=": ("distance <= problem->reach", "distance < problem->reach", "at-tolerance"),
    "wrong sign of rotation": ("b = c[SCALE] * sin", "b = -c[SCALE] * sin", "rotation-sign"),
    "no scale term": ("swing = h[SCALE] + ", "swing = ", "scale-term"),
    "angle term not scaled": ("+ c[SCALE] * h[ANGLE]", "+ h[ANGLE]", "angle-term"),
    "longest side for the diagonal": ("hypot(h[TX], h[TY])", "fmax(h[TX], h[TY])", "box-bound/translation"),
    "pairs counted for points": ("if (p->reference != current)", "if (current < 1 << 30)", "one-to-many"),
    "ignored labels": ("labelled && from[i].label != to[j].label", "0", "labels/equal"),
    "32-bit labels": ("long long label;", "int label;", "labels/wide"),
    "ignored weights": ("norm, from[i].weight, i}", "norm, 1, i}", "weights/heavy"),
    "bound as the score": ("found ? best.score : 0", "found ? fmax(upper, best.score) : 0", "stopped/12"),
    "score as the bound": ("status, fmax(upper, best.score)", "status, best.score", "stopped/12"),
    "greedy search": (
        "Box *box = pop(&heap);",
        "Box *box = pop(&heap); while (heap.size) free(heap.boxes[--heap.size]);",
        "narrow-optimum",
    ),
    "last child of the heap ignored": ("child + 1 < heap", "child + 2 < heap", "queue-order"),
    "16-bit index": ("typedef int Index;", "typedef unsigned short Index;", "large-sets/scene"),
    "tiny box dropped": ("upper = fmax(upper, box->upper), tiny_boxes++", "tiny_boxes++", "touching-discs"),
    "coarse accuracy": ("< problem->accuracy", "< 500 * problem->accuracy", "range-edge/corner"),
    "angle clipped at pi": (
        "root->centre[d] = (low",
        "if (d == ANGLE) high = fmin(high, 3.14159265358979); root->centre[d] = (low",
        "seam/above",
    ),
    "width for half-width": ("(high - low) / 2", "high - low", "outside-ranges"),
    "squared distance": ("sqrt(dx * dx + dy * dy)", "dx * dx + dy * dy", "squared-distance"),
    "square for the disc": ("sqrt(dx * dx + dy * dy)", "fmax(fabs(dx), fabs(dy))", "euclidean"),
    "Gaussian without its 2": ("(2 * problem->sigma", "(problem->sigma", "gaussian/formula"),
    "ignored pivot": ('*pivot = field(line, "pivot")', '*pivot = "[0,0]"', "pivot"),
    "> for >= at min_score": ("upper >= problem->min_score", "upper > problem->min_score", "min-score/met"),
    "float32 called float64": ("typedef double real;", "typedef float real;", "large-offset/shift"),
    "first pair of an empty set": (
        "free(from), free(to);",
        "problem.lever += ((volatile Pair *)problem.pairs)->norm * 0; free(from), free(to);",
        "empty/scene",
    ),
}


def build(folder, *flags, right="", wrong=""):
    source = (PORT / "port.c").read_text()
    assert not right or source.count(right) == 1
    (folder / "port.c").write_text(source.replace(right, wrong))
    subprocess.run([COMPILER, "-O1", *flags, "-I", PORT, "-o", folder / "port", folder / "port.c", "-lm"], check=True)
    return str(folder / "port")


@pytest.fixture(scope="module")
def good_port(tmp_path_factory):
    return build(tmp_path_factory.mktemp("good"), "-std=c11", "-Wall", "-Wextra", "-Werror")


def test_the_example_passes(good_port, cli, tmp_path):
    run = cli("check-port", "--json", "--random", 200, "--", good_port, cwd=tmp_path)
    report = json.loads(run.stdout)
    assert run.returncode == 0 and report["passed"]
    assert report["counts"]["passed"] > 360 and report["seconds"] > 0 and report["our_seconds"] > 0
    assert not list(tmp_path.iterdir())


def test_the_example_passes_in_float32(tmp_path):
    report = check_port(build(tmp_path, "-DFLOAT32"), random=200, folder=tmp_path)
    assert report.passed, report.text()
    skipped = {result.flag for result in report.having("skipped") if "float64" in result.message}
    assert "large-offset" in skipped


def test_float32_is_asked_an_exact_distance(shipped, tmp_path):
    right, wrong, name = BUGS["< for <="]
    port = build(tmp_path, "-DFLOAT32", right=right, wrong=wrong)
    assert check_port(port, [shipped[name]], random=0, folder=tmp_path).having("failed")


def test_a_port_that_breaks_ties_differently_passes(tmp_path):
    port = build(tmp_path, right="a->score > b->score", wrong="a->half[TX] < b->half[TX]")
    report = check_port(port, boundary_cases(1, CAPABILITIES, FLOAT64), random=200, seed=1, folder=tmp_path)
    assert report, report.text()


def test_the_benchmark_gives_a_row_for_each_kind(good_port, cli):
    run = cli("check-port", "--benchmark", "--", good_port)
    rows = [line.split() for line in run.stdout.splitlines()[2:5]]
    assert run.returncode == 0 and [row[:2] for row in rows] == [[kind, "5"] for kind in KINDS]


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught_and_shrunk(bug, shipped, good_port, tmp_path):
    right, wrong, name = BUGS[bug]
    port = build(tmp_path, right=right, wrong=wrong)
    report = check_port([port], [shipped[name]], random=0, folder=tmp_path)
    assert not report.passed
    assert sum(report.saved.points) < sum(report.saved.points_before) or max(report.saved.points) <= 3
    if bug == "16-bit index":  # it needs over 65,536 pairs to show at all
        assert report.saved.points[0] * report.saved.points[1] < 65_700
    else:
        assert max(report.saved.points) <= 6
    saved = read_cases(Path(report.saved.problem))
    assert check_port([good_port], saved, random=0, folder=tmp_path).passed


@pytest.mark.parametrize("bug", ["wrong sign of rotation", "no scale term", "greedy search", "ignored labels"])
def test_random_problems_alone_catch_a_bug(bug, tmp_path):
    right, wrong, _ = BUGS[bug]
    report = check_port([build(tmp_path, right=right, wrong=wrong)], [], random=200, folder=tmp_path)
    assert not report.passed and max(report.saved.points) <= 4


def test_the_saved_command_replays_the_failure(cli, tmp_path):
    right, wrong, _ = BUGS["< for <="]
    (folder := tmp_path / "it's a port").mkdir()
    first = cli("check-port", "--random", 0, "--", build(folder, right=right, wrong=wrong), cwd=tmp_path)
    assert first.returncode == 1 and "FAIL at-tolerance" in first.stdout and "< for <=" in first.stdout
    (script,), (picture,) = (list(tmp_path.glob(f"port-failures/*.{suffix}")) for suffix in ("sh", "png"))
    assert picture.read_bytes().startswith(b"\x89PNG")
    again = cli(*shlex.split(script.read_text())[1:], cwd=tmp_path)
    assert again.returncode == 1 and "0 passed, 1 failed" in again.stdout
