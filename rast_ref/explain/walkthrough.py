"""The walk-through: one HTML page that holds its data, its style and its code, and fetches nothing."""

import base64
import hashlib
import html
import io
import json
import os
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from rast_ref.explain.display import spread
from rast_ref.explain.example import editable
from rast_ref.explain.recording import Recording
from rast_ref.explain.story import MOST_POINTS, Data, story
from rast_ref.files import pictures
from rast_ref.files.atomic import writing
from rast_ref.files.images import ImageSource, read_grey
from rast_ref.points import Floats, transform
from rast_ref.search import score_and_pairs

MOST_BYTES = 4_500_000
BACKDROP, OVERLAY = 640, 1200  # pixels on the longer side
SCRIPTS = ("search", "plot", "story", "panels", "words", "experiment", "player")

Backdrop = tuple[ImageSource, Floats]
"""An image to draw behind a set of points, and the 3x3 matrix from its pixels to their coordinates."""


def page(
    recording: Recording,
    title: str = "A search, step by step",
    note: str = "",
    backdrops: tuple[Backdrop, Backdrop] | None = None,
    matrix: Floats | None = None,
) -> str:
    """Give the page's HTML, under 5 MB.

    note: ends the introduction.
    backdrops: the images of the two sets. The page then opens with one laid over the other.
    matrix: maps the reference's pixels to the scene's for that overlay; by default the search's match does.
    """
    extras = {
        "title": title,
        "note": note,
        "id": hashlib.sha256(repr((title, recording.history)).encode()).hexdigest(),  # names the reader's saved place
        "example": editable(recording),
        "backdrops": [_backdrop(*each) for each in backdrops or ()],
        "overlay": _overlay(recording, *backdrops, matrix) if backdrops else None,
    }
    rounds = recording.rounds
    while len(data := _as_script({"story": story(recording, rounds), **extras})) > MOST_BYTES and len(rounds) > 2:
        rounds = [*rounds[:-1:2], rounds[-1]]
    script = "\n".join(_part(f"{name}.js") for name in SCRIPTS)
    return Template(_part("page.html")).substitute(style=_part("page.css"), data=data, script=script)


def write_page(recording: Recording, path: str | os.PathLike[str], **options: Any) -> None:
    """Write `page(recording, **options)` to a file."""
    text = page(recording, **options)
    with writing(path) as file:
        file.write(text.encode())


def framed(recording: Recording) -> str:
    """Give the page in a frame of its own, so that it and the notebook cannot disturb each other."""
    attributes = 'title="The search, step by step" sandbox="allow-scripts" style="width:100%;height:900px;border:0"'
    return f'<iframe {attributes} srcdoc="{html.escape(page(recording))}"></iframe>'


def _as_script(data: Data) -> str:
    """Write JSON that no name or label can break out of: a script element ends only at a '<'."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _part(name: str) -> str:
    return (files("rast_ref.explain") / "page" / name).read_text("utf-8")


def _backdrop(source: ImageSource, matrix: Floats) -> Data:
    grey = read_grey(source)
    picture = Image.fromarray(np.round(255 * grey / (grey.max() or 1)).astype(np.uint8))
    picture.thumbnail((BACKDROP, BACKDROP))
    return {"url": _as_url(picture), "size": grey.shape[::-1], "matrix": np.asarray(matrix)[:2].tolist()}


def _overlay(recording: Recording, reference: Backdrop, scene: Backdrop, matrix: Floats | None) -> Data | None:
    """Blend the reference's image into the scene's, and give the matched points in that picture."""
    problem, to_pixels = recording.problem, np.linalg.inv(scene[1])
    if matrix is None:
        if recording.match.status != "optimal" or recording.match.matrix is None:
            return None  # the best match of an unfinished search is usually an accident
        matrix = to_pixels @ recording.match.matrix @ reference[1]
    picture = pictures.overlay(reference[0], scene[0], matrix)
    _, pairs = score_and_pairs(problem, scene[1] @ matrix @ np.linalg.inv(reference[1]))
    resized = ImageOps.contain(picture, (OVERLAY, OVERLAY))
    matched = transform(to_pixels, problem.scene.xy[spread(pairs[:, 1], MOST_POINTS)])
    return {"url": _as_url(resized), "dots": ((matched + 0.5) * resized.width / picture.width).round().tolist()}


def _as_url(picture: Image.Image) -> str:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=75)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
