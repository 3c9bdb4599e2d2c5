"""`rast-ref find`: its table, JSON, overlays and exit statuses."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def run(tmp_path):
    part, scene = np.full((50, 60), 220, np.uint8), np.full((120, 160), 220, np.uint8)
    part[10:40, 10:20] = part[30:40, 10:50] = 30
    (tmp_path / "scenes").mkdir()
    Image.fromarray(scene).save(tmp_path / "scenes" / "empty.png")
    scene[20:70, 10:70], scene[50:110, 100:150] = part, np.rot90(part)
    Image.fromarray(scene).save(tmp_path / "scenes" / "two.png")
    Image.fromarray(part).save(tmp_path / "part.png")

    def command(arguments):
        words = [sys.executable, "-m", "rast_ref", "find", "part.png", *arguments.split()]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    return command


def test_a_table_within_a_range_of_degrees(run):
    done = run("scenes/two.png --angle=-100,-80")
    assert done.returncode == 0
    assert "-90.00" in done.stdout
    assert "1 copy" in done.stdout


def test_finding_none_exits_with_1(run):
    assert run("scenes/empty.png").returncode == 1


def test_a_bad_scene_is_named_and_the_others_are_searched(run, tmp_path):
    done = run("scenes missing.png --json --overlay drawn --jobs 2")
    empty, two, missing = json.loads(done.stdout)["scenes"]
    assert (done.returncode, empty["instances"], len(two["instances"]), two["complete"]) == (2, [], 2, True)
    assert "missing.png" in missing["error"]
    assert "missing.png" in done.stderr
    assert Image.open(tmp_path / "drawn" / "two.found.png").size == (160, 120)


@pytest.mark.parametrize(("option", "cause"), [("--overlay part.png", "also an input"), ("--scale 1-2", "LOW,HIGH")])
def test_bad_options_are_refused(run, option, cause):
    done = run(f"scenes/two.png {option}")
    assert done.returncode == 2
    assert cause in done.stderr
