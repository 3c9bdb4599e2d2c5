"""Figures and animations are drawn from the runs that they show."""

import numpy as np
import pytest
import pywt.data
from PIL import Image

from rast_ref import RastError, explain
from rast_ref.explain import figures


def test_the_explored_boxes_tile_the_first_one(tmp_path):
    recording = explain.demo()
    figure = figures.explored(recording)
    leaves = figure.axes[0].collections[0].get_paths()
    assert len(leaves) == (recording.match.boxes + 1) // 2
    assert sum(np.ptp(leaf.vertices, axis=0).prod() for leaf in leaves) == pytest.approx(16 * 16)
    assert figure.axes[0].lines[0].get_xydata()[0] == pytest.approx((10, 6))
    figures.save(figure, tmp_path / "figure.svg")
    assert "<svg" in (tmp_path / "figure.svg").read_text() and figure._repr_png_().startswith(b"\x89PNG")


def test_a_subdivision_shows_a_box_and_its_half():
    titles = [axes.get_title() for axes in figures.subdivision(explain.demo(), split=3).axes]
    assert titles[1::2] == ["(b) 4 pairs within reach: bound 4", "(d) 3 pairs within reach: bound 3"]


def test_the_image_figures_show_one_match():
    reference, scene = pywt.data.ascent()[100:260, 100:300], pywt.data.ascent()[110:270, 92:292]
    method, matches = figures.method(reference, scene), figures.matches([(reference, scene)])
    outcome = matches.axes[0].get_title()
    assert method.axes[-1].get_title().endswith(outcome) and int(outcome.split()[0].replace(",", "")) > 100
    equal = [axes.get_xlabel() for axes in method.axes if axes.xaxis.label.get_color() == "red"]
    assert equal and equal[: len(equal) // 2] == equal[len(equal) // 2 :]


def test_an_animation_has_its_frames(recording, tmp_path):
    explain.write_gif(recording, tmp_path / "search.gif", ("angle", "scale"), frames=3)
    with Image.open(tmp_path / "search.gif") as animation:
        assert animation.n_frames == 3


def test_bad_requests_name_the_remedy(recording, tmp_path):
    for call, remedy in [
        (lambda: figures.explored(recording, ("tx", "shear")), "give two of tx, ty, angle, scale"),
        (lambda: figures.subdivision(recording, split=0), "count them from 1"),
        (lambda: figures.save(figures.explored(explain.demo()), tmp_path / "a.doc"), ".png"),
        (lambda: explain.write_gif(recording, tmp_path / "a.png"), ".gif"),
        (lambda: figures.method(np.zeros((50, 50)), np.zeros((50, 50))), "more detail"),
    ]:
        with pytest.raises(RastError, match=remedy):
            call()
    assert not list(tmp_path.iterdir())
