"""`apply` between images and catalogues, which count their pixels differently."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from rast_ref import RastError
from rast_ref.cli import application

FRAME = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command beside a frame, and the half turn that `align` found between two of its catalogues."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        return CliRunner().invoke(application(), line.split(), catch_exceptions=False)

    stars = np.random.default_rng(0).uniform(1, 40, (15, 2))
    for name, xy in {"a.cat": stars, "b.cat": (61, 41) - stars}.items():
        np.savetxt(name, xy, header="1 X_IMAGE\n2 Y_IMAGE")
    Image.fromarray(FRAME).save("a.png")
    run("align a.cat b.cat --save t.json")
    return run


def test_the_catalogues_move_their_image(run):
    run("apply t.json a.png -o b.png")
    np.testing.assert_array_equal(Image.open("b.png"), FRAME[::-1, ::-1])


@pytest.mark.parametrize(("option", "expected"), [("", [60, 40]), ("--first-pixel 0", [58, 38])])
def test_a_plain_table_counts_as_the_catalogues_do_unless_told(run, option, expected):
    Path("a.csv").write_text("1,1\n")
    assert "x is column 1, y is column 2" in run(f"apply t.json a.csv -o b.csv {option}").stderr
    np.testing.assert_allclose(np.loadtxt("b.csv", delimiter=","), expected)


@pytest.mark.parametrize("output", ["a.cat", "t.json", "."])
def test_no_input_is_replaced(run, output):
    with pytest.raises(RastError, match="also an input"):
        run(f"apply t.json a.cat -o {output}")
