"""Draw a failing problem: where the port puts the reference, beside where we do."""

import contextlib
import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rast_ref.errors import RastError
from rast_ref.oracle.answers import read_answer, read_matches
from rast_ref.oracle.checker import Scorer
from rast_ref.oracle.claims import Parameters
from rast_ref.oracle.documents import Document
from rast_ref.oracle.problem import Problem
from rast_ref.points import Floats

SIDE, MARGIN, TOP = 520, 30, 100  # pixels
MOST_NUMBERED = 30
SCENE, MATCHED, MISSED = "#0072b2", "#009e73", "#d55e00"
LEGEND = (
    ("o  scene point", SCENE),
    ("+  reference point and its reach, matched", MATCHED),
    ("x  not matched", MISSED),
)


def picture(problem: Problem, reply: Document | None, witness: Parameters | None, message: str) -> Image.Image:
    scorer, theirs = Scorer(problem), None
    with contextlib.suppress(RastError):  # garbage has no transformation to draw
        answers = read_matches(reply or {}, problem) if problem.k else [read_answer(reply or {}, problem)]
        theirs = answers[0].parameters if answers else None
    panels = [("the port", theirs), ("rast-ref", witness)]
    factors = problem.reference.tolerances
    reach = problem.reach * (np.ones(len(problem.reference)) if factors is None else factors)
    is_oriented = problem.angle_tolerance is not None
    shown = np.concatenate([problem.scene.xy, *(scorer.mapped(pose) for _, pose in panels if pose)])
    low, high = (shown.min(axis=0), shown.max(axis=0)) if len(shown) else np.zeros((2, 2))
    zoom = (SIDE - 2 * MARGIN) / ((high - low).max() + 2 * reach.max(initial=problem.reach))

    image = Image.new("RGB", (2 * SIDE, TOP + SIDE + 30), "white")
    draw = ImageDraw.Draw(image)
    draw.font = ImageFont.load_default(15)
    draw.text((10, 8), "\n".join(textwrap.wrap(message, 130, max_lines=3)), "black")
    for place, (words, colour) in enumerate(LEGEND):
        draw.text(((10, 160, 500)[place], TOP + SIDE + 4), words, colour)
    draw.text((800, TOP + SIDE + 4), "x runs right, y down", "grey")
    for place, (title, pose) in enumerate(panels):
        left, middle = place * SIDE, np.array([place * SIDE + SIDE / 2, TOP + SIDE / 2])
        draw.rectangle((left + 5, TOP, left + SIDE - 5, TOP + SIDE - 5), outline="lightgrey")
        draw.text(
            (left + 10, TOP - 22),
            f"{title}: scores {scorer.score(pose):.6g}" if pose else f"{title}: no transformation",
            "black",
        )
        pixels = (problem.scene.xy - (low + high) / 2) * zoom + middle
        _scene(draw, pixels)
        if is_oriented:
            _directions(draw, pixels, np.asarray(problem.scene.angles), SCENE)
        if pose:
            matched = np.isin(np.arange(len(problem.reference)), scorer.i[scorer.distances(pose) <= problem.reach])
            pixels = (scorer.mapped(pose) - (low + high) / 2) * zoom + middle
            _reference(draw, pixels, reach * zoom, matched.tolist())
            if is_oriented:
                _directions(draw, pixels, scorer.mapped_angles(pose), "black")
    return image


def _scene(draw: ImageDraw.ImageDraw, pixels: Floats) -> None:
    for index, (x, y) in enumerate(np.nan_to_num(pixels).tolist()):
        draw.circle((x, y), 3, fill=SCENE)
        if len(pixels) <= MOST_NUMBERED:
            draw.text((x - 6, y - 4), str(index), SCENE, anchor="rb")


def _reference(draw: ImageDraw.ImageDraw, pixels: Floats, radii: Floats, matched: list[bool]) -> None:
    for index, ((x, y), hit) in enumerate(zip(np.nan_to_num(pixels).tolist(), matched, strict=True)):
        colour, (a, b) = (MATCHED, (7, 0)) if hit else (MISSED, (5, 5))
        draw.circle((x, y), radii[index], outline=colour)
        draw.line((x - a, y - b, x + a, y + b), colour, 2)
        draw.line((x + b, y - a, x - b, y + a), colour, 2)
        if len(pixels) <= MOST_NUMBERED:
            draw.text((x + 7, y + 4), str(index), colour)


def _directions(draw: ImageDraw.ImageDraw, pixels: Floats, angles: Floats, colour: str) -> None:
    for (x, y), angle in zip(np.nan_to_num(pixels).tolist(), angles, strict=True):
        draw.line((x, y, x + 24 * np.cos(angle), y + 24 * np.sin(angle)), colour)
