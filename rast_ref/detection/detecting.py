"""Decide whether images show the object, retrieve the best references, and say where the object lies."""

import html
import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np
from PIL import Image, ImageDraw

from rast_ref.detection.interface import Location, Outcome
from rast_ref.detection.model import Model
from rast_ref.detection.references import Reference
from rast_ref.detection.running import Job, Run
from rast_ref.detection.sources import Images, Source, Unreadable, list_sources
from rast_ref.errors import RastError
from rast_ref.files.images import ImageSource, read_grey
from rast_ref.files.pictures import triple, warp
from rast_ref.options import require_whole
from rast_ref.pipeline import Frame, matrix_in_pixels


@dataclass(frozen=True, eq=False)
class Detection:
    name: str
    found: bool  # whether the score is above the threshold
    score: float
    threshold: float
    references: tuple[tuple[Reference, float], ...]  # the best first, each with its own score
    location: Location | None  # of the best match, even if not found; None when no point matches
    instances: tuple[Location, ...]  # every match above the threshold, the best first
    unproved: int  # searches that ended without proving their optimum
    image: ImageSource

    def _repr_html_(self) -> str:
        """Show the result as a table in a notebook."""
        boxes = [", ".join(f"{edge:.0f}" for edge in instance.box) for instance in self.instances]
        rows = [
            ("image", self.name),
            ("decision", "object" if self.found else "background"),
            ("score", f"{self.score:.4g}"),
            ("threshold", f"{self.threshold:.4g}"),
            ("left, top, right, bottom", "; ".join(boxes) or "none"),
            *((f"reference {reference.name}", f"{score:.4g}") for reference, score in self.references),
        ]
        cells = (f"<tr><th>{html.escape(title)}</th><td>{html.escape(text)}</td></tr>" for title, text in rows)
        return f"<table>{''.join(cells)}</table>"


def detect(
    model: Model, images: Images, *, top: int = 5, threshold: float | None = None, run: Run | None = None
) -> Iterator[Detection | Unreadable]:
    """Give a result for each image as soon as it is ready, with its `top` best references.

    `threshold` replaces the model's. Paths that cannot be opened come first, and the rest are in order.
    """
    require_whole("top", top, 1)
    if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
        raise RastError(f"threshold is {threshold!r}: give a finite number")
    threshold = model.threshold if threshold is None else float(threshold)
    (sources, unreadable), job = list_sources(images, "images"), Job(run)
    yield from unreadable
    for source, outcome in zip(sources, model.detector.locate(sources, threshold, job), strict=True):
        yield outcome if isinstance(outcome, Unreadable) else _detection(model, source, outcome, threshold, top)
    job.finish()


def figure(detection: Detection) -> Image.Image:
    """Draw the paper's Figure 4: the image with its boxes, its best reference, and their overlay with crosses."""
    reference, image = detection.references[0][0], read_grey(detection.image)
    if detection.location is None:
        return Image.fromarray(np.round(image * 255).astype(np.uint8))
    picture, frame, matrix = reference.picture(), reference.frame, detection.location.matrix
    # Show the model's small copy at the size that it has in the image.
    zoom = np.sqrt(abs(np.linalg.det(matrix[:2, :2]))) * reference.shrink
    height, width = (max(1, round(side * zoom)) for side in picture.shape)
    stored = Frame(picture.shape[1], picture.shape[0], 1 / reference.shrink)
    shown = Frame(width, height, zoom / reference.shrink)
    original = Frame(frame.width, frame.height, 1.0)
    picture = warp(picture, matrix_in_pixels(np.eye(3), stored, shown), (height, width))
    matrix, boxes = matrix @ matrix_in_pixels(np.eye(3), shown, original), [each.box for each in detection.instances]
    # Crosses on every point of a dense grid would hide the object.
    points = detection.location.points
    spaced = np.unique(points // max(10, max(image.shape) / 70), axis=0, return_index=True)[1]
    drawn = triple(picture, image, matrix, points[spaced], boxes)
    verdict = f"{'object' if detection.found else 'background'}: {detection.score:.3g}"
    ImageDraw.Draw(drawn).text((4, 2), verdict, "white", font_size=16, stroke_width=2, stroke_fill="black")
    return drawn


def _detection(model: Model, source: Source, outcome: Outcome, threshold: float, top: int) -> Detection:
    ranked = sorted(zip(model.references, outcome.similarities, strict=True), key=lambda pair: -pair[1])
    best, score, unproved = next(iter(outcome.locations), None), outcome.score, outcome.unproved
    instances, found = tuple(each for each in outcome.locations if each.score > threshold), score > threshold
    return Detection(source.name, found, score, threshold, tuple(ranked[:top]), best, instances, unproved, source.image)
