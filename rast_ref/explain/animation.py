"""A search as an animated GIF."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image

from rast_ref.errors import RastError
from rast_ref.explain.display import spread
from rast_ref.explain.drawing import BLUE, ORANGE, blank, draw_boxes, draw_regions, png, sides_of
from rast_ref.explain.recording import Moment, Recording
from rast_ref.files.atomic import writing
from rast_ref.options import require_whole
from rast_ref.search.trace import Node

PACE, PAUSE = 250, 2500  # milliseconds for each frame, and for the last


def write_gif(
    recording: Recording, path: str | os.PathLike[str], parameters: tuple[str, str] = ("tx", "ty"), frames: int = 40
) -> None:
    """Animate the boxes, the regions and the bound, in at most so many frames."""
    require_whole("frames", frames, 2)
    if Path(path).suffix.lower() != ".gif":
        raise RastError(f"cannot write {path}: the animation is a GIF, so end its name with .gif")
    sides = sides_of(recording.root, parameters)
    # End on the box that gave the best score, with all that was proved afterwards.
    moments = [moment for each in recording.rounds for moment in each.moments]
    best = max(moments, key=lambda moment: moment.event.best).event.node
    taken = [each.moments[0] for each in recording.rounds[1:]]
    shots = [(taken[at], taken[at].event.node) for at in spread(np.arange(len(taken)), frames - 1)]
    first, *rest = (_picture(recording, sides, *shot) for shot in [*shots, (moments[-1], best)])
    with writing(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=[PACE] * len(rest) + [PAUSE], loop=0)


def _picture(recording: Recording, sides: list[int], moment: Moment, node: Node) -> Image.Image:
    figure = blank(8.4, 2.9, layout=None)  # a fitted layout would jump about as the labels change
    figure.subplots_adjust(0.08, 0.17, 0.985, 0.89, wspace=0.22)
    space, scene, chart = figure.subplots(1, 3)
    draw_boxes(space, recording, sides, moment.boxes, moment.event.floor, node)
    draw_regions(scene, recording, node)
    past = [row for row in recording.history if row[0] < moment.boxes]
    boxes, upper, best = np.array([*past, (moment.boxes, moment.upper_bound, moment.event.best)]).T
    chart.step(boxes, upper, where="post", color=BLUE)
    chart.step(boxes, best, where="post", color=ORANGE)
    chart.set(xlim=(0, 1.03 * len(recording.boxes)), ylim=(0, 1.08 * recording.root.bound or 1), xlabel="boxes")
    space.set_title("Boxes of transformations", fontsize=10)
    scene.set_title("Where each point can land", fontsize=10)
    scene.set(xticks=[], yticks=[])
    chart.set_title(f"bound {upper[-1]:.4g}", fontsize=10, color=BLUE, loc="left")
    chart.set_title(f"best score {best[-1]:.4g}", fontsize=10, color=ORANGE, loc="right")
    return Image.open(io.BytesIO(png(figure))).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)
