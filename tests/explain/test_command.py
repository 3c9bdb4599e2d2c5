"""`rast-ref explain`."""

import re

import numpy as np
import pytest
import pywt.data
from PIL import Image

from rast_ref import align


def test_the_demo_needs_no_input(cli, tmp_path, data_of):
    done = cli("explain", "--demo", cwd=tmp_path)
    assert done.returncode == 0 and "score 3, bound 3, optimal" in done.stdout
    assert data_of((tmp_path / "rast-ref-explain.html").read_text("utf-8"))["result"]["score"] == 3


def test_tables_give_the_search_behind_the_alignment(cli, tmp_path, problem, data_of):
    paths = tmp_path / "<b>a.txt", tmp_path / "b.txt"
    for path, xy in zip(paths, problem, strict=False):
        np.savetxt(path, xy)
    done = cli(
        "explain", *paths, "--tolerance", 1, "--scale", "1,1.1", "--angle", "0,90", "-o", tmp_path / "new/a.html"
    )
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "new/a.html").read_text("utf-8")
    data = data_of(page)
    assert data["title"] == "Finding <b>a.txt in b.txt" and "<b>a.txt" not in page
    assert "The candidates are all pairs" in data["note"]
    expected = align(*paths, tolerance=1, settings={"family": {"scale": (1, 1.1), "angle": (0, np.pi / 2)}}).match
    assert (data["result"]["score"], data["result"]["status"]) == (expected.score, "optimal")


def test_a_smooth_quality_is_proved_as_align_proves_it(cli, tmp_path, problem):
    np.savetxt(tmp_path / "a.txt", problem[0])
    np.savetxt(tmp_path / "b.txt", problem[0] @ [[0.8, 0.6], [-0.6, 0.8]] + (60, 10))
    done = cli("explain", "a.txt", "b.txt", "--quality", "gaussian", cwd=tmp_path)
    assert re.search(r"score (9\.9\d*|10), bound 10[.\d]*, optimal", done.stdout), done.stdout + done.stderr


def test_images_lie_behind_their_points(cli, tmp_path, data_of):
    for name, left in ("a.png", 100), ("b.png", 110):
        Image.fromarray(pywt.data.ascent()[100:260, left : left + 200]).save(tmp_path / name)
    done = cli("explain", "a.png", "b.png", "--max-boxes", 50, "-o", "a.html", cwd=tmp_path)
    assert done.returncode == 0 and "raise --max-boxes" in done.stderr
    data = data_of((tmp_path / "a.html").read_text("utf-8"))
    assert [backdrop["size"] for backdrop in data["backdrops"]] == [[200, 160]] * 2
    assert data["result"]["status"] == "stopped" and len(data["overlay"]["dots"]) > 50  # align's pose, all the same


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["one.txt"], "give a reference and a scene"),
        (["--demo", "--tolerance", "2"], "--demo has its own"),
        (["one.txt", "one.txt", "-o", "one.txt"], "end the name in .html"),
        (["one.txt", "missing.txt"], "missing.txt"),
        (["one.txt", "one.txt"], "too few"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, tmp_path, arguments, cause):
    (tmp_path / "one.txt").write_text("1 2\n")
    done = cli("explain", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["1 2\n"]
