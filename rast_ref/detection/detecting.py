"""Decide whether images show the object, retrieve the best references, and say where the object lies."""

import html
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import cast

import numpy as np
from PIL import Image

from rast_ref.detection.finder import Box, Sightings, moved_box
from rast_ref.detection.model import Model, Reference
from rast_ref.detection.per_image import map_images
from rast_ref.detection.running import Run, Store
from rast_ref.detection.scorer import describe, search
from rast_ref.detection.scoring import Scores, score_images
from rast_ref.detection.sources import Images, Source, Unreadable, list_sources
from rast_ref.detection.template import Seen
from rast_ref.errors import RastError
from rast_ref.files.images import ImageSource, read_grey
from rast_ref.files.pictures import triple, warp
from rast_ref.options import require_whole
from rast_ref.pipeline import Frame, matrix_in_pixels
from rast_ref.points import Floats, transform

Ranked = tuple[tuple[Reference, float], ...]


@dataclass(frozen=True, eq=False)
class Location:
    """Where an object lies, in the pixels of the image and of the reference as it was given to `train`."""

    score: float
    box: Box  # left, top, right and bottom, cut to the image
    reference: Reference  # the one most like this object
    matrix: Floats  # 3x3, reference to image
    points: Floats  # (k, 2) the image's matched points


@dataclass(frozen=True, eq=False)
class Detection:
    name: str
    found: bool  # whether the score is above the threshold
    score: float
    threshold: float
    references: Ranked  # the best first, each with its own score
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
    if threshold is not None:
        if not (isinstance(threshold, Real) and math.isfinite(threshold)):
            raise RastError(f"threshold is {threshold!r}: give a finite number")
        model = replace(model, threshold=float(threshold))
    sources, unreadable = list_sources(images, "images")
    yield from unreadable
    run = run or Run()
    store = Store(run)
    if finder := model.finder(model.threshold):
        for source, arrays in zip(
            sources, map_images(dict.fromkeys(sources, finder), "Matching", run, store), strict=True
        ):
            yield arrays if isinstance(arrays, Unreadable) else _by_template(model, source, Sightings.of(arrays), top)
    else:
        results = score_images(model, sources, lambda _: np.arange(len(model.references)), run, store, ranked=True)
        for source, scores in zip(sources, results, strict=True):
            yield scores if isinstance(scores, Unreadable) else _by_references(model, source, scores, top)
    store.finish()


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
    return triple(picture, image, matrix, points[spaced], boxes)


def _by_template(model: Model, source: Source, sightings: Sightings, top: int) -> Detection:
    """The references are ranked by how much of its window each shares with the match."""
    places = [cast(Seen, reference.seen) for reference in model.references]
    likeness = [[sighting.likeness(place) for place in places] for sighting in sightings.found]
    locations = []
    for sighting, k in zip(sightings.found, map(np.argmax, likeness), strict=True):
        matrix = sighting.pose @ np.linalg.inv(places[k].pose)
        locations.append(Location(sighting.score, sighting.box, model.references[k], matrix, sighting.points))
    ranked = _ranked(model, likeness[0] if likeness else [0.0] * len(places), top)
    return _detection(model, source, sightings.score, ranked, locations, sightings.unproved)


def _by_references(model: Model, source: Source, scores: Scores, top: int) -> Detection:
    """The object is where its best reference fits."""
    ranked, score = _ranked(model, scores.reached.tolist(), top), model.best_half.score(scores.reached)
    reference, scene = ranked[0][0], describe(read_grey(source.image), model.preset, model.codebook)
    found, locations = search(model.preset, reference.points, scene.points), []
    if found.matrix is not None and len(found.pairs):
        matrix = matrix_in_pixels(found.matrix, reference.frame, scene.frame)
        whole = np.array([(0.0, 0.0), (reference.frame.width - 1, reference.frame.height - 1)])
        box = moved_box(matrix, whole, (scene.frame.height, scene.frame.width))
        points = transform(scene.frame.to_pixels, np.unique(scene.points.xy[found.pairs[:, 1]], axis=0))
        locations.append(Location(score, box, reference, matrix, points))
    return _detection(model, source, score, ranked, locations, scores.unproved)


def _ranked(model: Model, scores: Sequence[float], top: int) -> Ranked:
    return tuple(sorted(zip(model.references, scores, strict=True), key=lambda pair: -pair[1])[:top])


def _detection(
    model: Model, source: Source, score: float, ranked: Ranked, locations: list[Location], unproved: int
) -> Detection:
    threshold, best = model.threshold, locations[0] if locations else None
    instances = tuple(location for location in locations if location.score > threshold)
    return Detection(source.name, score > threshold, score, threshold, ranked, best, instances, unproved, source.image)
