"""Saved transformations."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rast_ref import RastError
from rast_ref.files.transformation import Transformation

VERSION_1 = Path(__file__).parent / "fixtures/transformation-1.json"
IDENTITY = "[[1, 0, 0], [0, 1, 0], [0, 0, 1]]"


def test_version_1_moves_a_table_and_keeps_its_other_columns(tmp_path):
    (tmp_path / "in.csv").write_text("name,x,y\nA,1,2\n")
    Transformation.read(VERSION_1).move(tmp_path / "in.csv", tmp_path / "out.csv")
    name, x, y = (tmp_path / "out.csv").read_text().split()[1].split(",")
    assert (name, float(x), float(y)) == ("A", 6, 22)


def test_an_image_must_have_the_size_that_was_aligned(tmp_path):
    Image.fromarray(np.zeros((4, 6), np.uint8)).save(tmp_path / "in.png")
    saved = Transformation.read(VERSION_1)
    saved.move(tmp_path / "in.png", tmp_path / "out.png")
    assert Image.open(tmp_path / "out.png").size == (12, 40)
    with pytest.raises(RastError, match="check the direction"):
        saved.inverted().move(tmp_path / "in.png", tmp_path / "back.png")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not one JSON object"),
        ("[]", "holds no matrix"),
        ('{"matrix": null}', "no match was found"),
        ('{"matrix": [[1, 0], [0, 1]]}', "three rows"),
        ('{"matrix": [[1, 0, NaN], [0, 1, 0], [0, 0, 1]]}', "three rows"),
        ('{"matrix": [[1, 1, 0], [1, 1, 0], [0, 0, 1]]}', "with an inverse"),
        (f'{{"version": 2, "matrix": {IDENTITY}}}', "upgrade"),
        (f'{{"matrix": {IDENTITY}, "shapes": [[1, 1], [1e6, 1e6]]}}', "heights and widths"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, cause):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(RastError, match=cause):
        Transformation.read(tmp_path / "t.json")
