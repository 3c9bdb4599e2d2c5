"""Aligning the pages of a stack."""

import csv
import json

import numpy as np
import pytest
import pywt.data
import tifffile
from typer.testing import CliRunner

from rast_ref import RastError
from rast_ref.cli import application


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command beside a stack that drifts by (-8, -4) a page in its second channel, and ends with a blank page."""
    monkeypatch.chdir(tmp_path)
    stack = np.zeros((4, 2, 160, 200), np.uint16)
    for k in range(3):
        stack[k, 1] = pywt.data.aero()[100 + 4 * k :, 50 + 8 * k :][:160, :200]
    stack[:, 0, 80, 100] = 4000
    tifffile.imwrite("a.tif", stack, imagej=True, resolution=(4, 4), metadata={"axes": "TCYX", "unit": "um"})
    return lambda line: CliRunner().invoke(application(), line.split(), catch_exceptions=False)


def test_the_moved_stack_and_the_poses(run, tmp_path):
    assert run("align-stack a.tif --page 2 --channel 2 --effort 0.05 -o b.tif --poses b.csv").exit_code == 1
    with tifffile.TiffFile("b.tif") as moved:
        assert (moved.pages[0].resolution, moved.imagej_metadata["unit"]) == ((4, 4), "um")
    rows = list(csv.DictReader((tmp_path / "b.csv").read_text().splitlines()))
    assert [row["verdict"] for row in rows[:3]] == ["found", "reference", "found"] and not rows[3]["tx"]
    poses = [[float(row[name]) for name in ("tx", "ty", "angle_degrees", "scale")] for row in rows[:3]]
    np.testing.assert_allclose(poses, [[8, 4, 0, 1], [0, 0, 0, 1], [-8, -4, 0, 1]], atol=0.1)
    before, after = tifffile.imread("a.tif"), tifffile.imread("b.tif")
    assert np.abs(after[:3, 1] - before[1, 1].astype(float))[:, 10:-10, 10:-10].mean() < 1
    assert after[2, 0, 84, 108] > 3000 and not after[3].any()


def test_align_takes_a_page_and_a_channel(run):
    done = run("align a.tif a.tif --page 1 --page 3 --channel 2 --effort 0.05 --json --overlay o.png")
    result = json.loads(done.stdout)
    np.testing.assert_allclose(np.array(result["matrix"])[:2, 2], [-16, -8], atol=0.1)
    assert result["inputs"][1]["summary"] == "page 3, channel 2"


@pytest.mark.parametrize(
    ("options", "cause"), [("", "several channels"), ("-o a.tif", "also an input"), ("-o b.png", "hold a stack")]
)
def test_refusals(run, options, cause):
    with pytest.raises(RastError, match=cause):
        run(f"align-stack a.tif {options}")
