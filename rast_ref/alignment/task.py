"""Turn two inputs and the options into what is searched: points, the pairs allowed between them, and a family."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from rast_ref import pipeline
from rast_ref.alignment.descriptors import nearest_descriptors
from rast_ref.alignment.inputs import Picture, PointList
from rast_ref.alignment.options import Options
from rast_ref.alignment.pairing import CandidatePairer, Pairer
from rast_ref.errors import RastError
from rast_ref.interfaces import Features
from rast_ref.points import Booleans, Floats, Integers, Points, transform
from rast_ref.search.candidates import TooManyPairs, candidate_pairs

MOST_PAIRS = 1_000_000
GRAIN = 10  # working pixels; features closer than this describe much the same part of an image
FLIP = np.diag([-1.0, 1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Task:
    """The caller's map is `after @ matrix @ before`, for a matrix from this reference to this scene."""

    reference: Points
    scene: Points
    pairer: Pairer
    covers: str  # which pairs may be made, in words
    margin: float  # the default range of scales reaches this factor beyond what the data suggests
    mirrored: bool
    before: Floats = field(default_factory=lambda: np.eye(3))
    after: Floats = field(default_factory=lambda: np.eye(3))
    features: tuple[Features, Features] | None = None  # of two images


def task_for(
    reference: PointList | Picture, scene: PointList | Picture, options: Options, mirrored: bool, taken: Floats
) -> Task:
    """Set up one handedness. Scene points at the (k, 2) places `taken` by earlier instances are left out."""
    if isinstance(reference, PointList) and isinstance(scene, PointList):
        return _between_lists(reference, scene, options, mirrored, taken)
    if isinstance(reference, Picture) and isinstance(scene, Picture):
        return _between_pictures(reference, scene, options, mirrored, taken)
    image, table = (reference, scene) if isinstance(reference, Picture) else (scene, reference)
    raise RastError(f"{image.name} is an image and {table.name} is a list of points: give two of one kind")


def pairs_by_label(options: Options, features: Features) -> bool:
    """Do features pair by a codebook's labels, rather than each with the most alike?"""
    return bool(options.preset or options.quantizer or options.settings.get("quantizer") or features.angle is None)


def by_position(task: Task, count: int) -> Task:
    """Keep only the places of two images' first features, which are the strongest, in the group of the very first."""
    assert task.features is not None
    rows = [task.pairer.reference_rows, task.pairer.scene_rows]
    group = task.features[0].group[rows[0][0]]
    rows = [each[features.group[each] == group][:count] for each, features in zip(rows, task.features, strict=True)]
    pairer = Pairer(task.reference.xy, task.scene.xy, rows[0], rows[1])
    return dataclasses.replace(task, pairer=pairer, covers="all pairs of the strongest features", features=None)


def _between_lists(reference: PointList, scene: PointList, options: Options, mirrored: bool, taken: Floats) -> Task:
    for name in ("feature", "quantizer", "preset"):
        if getattr(options, name) is not None or options.settings.get(name):
            raise RastError(f"a {name} is for images, but {reference.name} is a list of points: leave it out")
    before = FLIP if mirrored else np.eye(3)
    source, target = Points(transform(before, reference.points.xy), reference.points.labels), scene.points
    in_use = reference.in_use, scene.in_use & ~_is_among(target.xy, taken)
    given = options.candidates
    if options.paired:
        if len(source) != len(target):
            counts = f"{reference.name} has {len(source)} points and {scene.name} has {len(target)}"
            raise RastError(f"{counts}: paired needs one row in each for every correspondence")
        given = np.arange(len(source)).repeat(2).reshape(-1, 2)
    if given is None and (source.labels is None or target.labels is None):
        pairer = Pairer(source.xy, target.xy, np.flatnonzero(in_use[0]), np.flatnonzero(in_use[1]))
        return Task(source, target, pairer, "all pairs of points", 3, mirrored, before)
    listed = _listed(source, target, given)
    covers = "the pairs that share a label" if given is None else "the given pairs"
    return Task(source, target, _among(listed, source, target, in_use), covers, 4, mirrored, before)


def _between_pictures(reference: Picture, scene: Picture, options: Options, mirrored: bool, taken: Floats) -> Task:
    for name in ("candidates", "columns", "scene_columns", "paired"):
        if getattr(options, name) is not None and getattr(options, name) is not False:
            raise RastError(f"{name} is for lists of points, but {reference.name} is an image: leave it out")
    feature = options.build("feature")
    features = reference.features(feature, mirrored), scene.features(feature)
    frames = pipeline.Frame.of(reference.grey, features[0]), pipeline.Frame.of(scene.grey, features[1])
    before: Floats = np.array([[-1.0, 0, frames[0].width - 1], [0, 1, 0], [0, 0, 1]]) if mirrored else np.eye(3)
    after: Floats = np.eye(3)
    in_use = (
        reference.unmasked(transform(before, features[0].xy)),
        scene.unmasked(features[1].xy) & ~_is_among(features[1].xy, taken),
    )
    source, target = Points(features[0].xy), Points(features[1].xy)
    grain = GRAIN * frames[0].pixel_size, GRAIN * frames[1].pixel_size
    if not (len(source) and len(target)):
        listed, covers = np.empty((0, 2), int), "no features"
    elif pairs_by_label(options, features[0]):
        quantizer = options.build("quantizer")
        codebook = quantizer.fit(np.vstack([each.descriptors for each in features]))
        words = [pipeline.labelled_points(*each, quantizer, codebook) for each in zip(features, frames, strict=True)]
        listed = _listed(words[0], words[1], None)
        covers = "the pairs of features that share a label"
        if options.preset:  # its ranges and tolerance are stated in the working frames
            (source, target), grain = words, (GRAIN, GRAIN)
            before, after = frames[0].to_working @ before, frames[1].to_pixels
    else:
        listed, covers = nearest_descriptors(*features, in_use), "each feature with the most alike in the other image"
    pairer = _among(listed, source, target, in_use, grain)
    return Task(source, target, pairer, covers, 8, mirrored, before, after, features)


def _listed(reference: Points, scene: Points, given: ArrayLike | None) -> Integers:
    try:
        return np.column_stack(candidate_pairs(reference, scene, given, MOST_PAIRS))
    except TooManyPairs as error:
        remedy = "give finer labels or fewer candidates; or none, and let the geometry decide"
        raise RastError(f"there are more than {MOST_PAIRS:,} candidate pairs: {remedy}") from error


def _among(
    listed: Integers,
    reference: Points,
    scene: Points,
    in_use: tuple[Booleans, Booleans],
    grain: tuple[float, float] | None = None,
) -> CandidatePairer:
    listed = listed[in_use[0][listed[:, 0]] & in_use[1][listed[:, 1]]]
    return CandidatePairer(reference.xy, scene.xy, np.unique(listed[:, 0]), np.unique(listed[:, 1]), listed, grain)


def _is_among(xy: Floats, places: Floats) -> Booleans:
    if not (len(xy) and len(places)):
        return np.zeros(len(xy), bool)
    among: Booleans = KDTree(places).query(xy)[0] <= 1e-9 * np.ptp(xy, axis=0).max()
    return among
