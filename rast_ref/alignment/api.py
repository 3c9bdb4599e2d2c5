"""`align`, and its forms for several scenes and several instances."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rast_ref.alignment import verdict
from rast_ref.alignment.hunt import Hunt
from rast_ref.alignment.inputs import Picture, PointList, load_reference, load_scene
from rast_ref.alignment.options import Options
from rast_ref.alignment.result import Alignment
from rast_ref.alignment.searches import Clock
from rast_ref.alignment.task import Task, by_position, pairs_by_label, task_for
from rast_ref.errors import RastError
from rast_ref.options import require_whole
from rast_ref.points import Floats

SPOTS = (50, 400)  # how many of an image's strongest features to try by position alone
RETRY_EVIDENCE = 3  # further tries at one pair of images must clear a higher bar
TILE = 20  # a tile of a large image has this many times the area of the small image
LEAST_TILE = 1_200_000  # pixels


def align(reference: Any, scene: Any, **options: Any) -> Alignment:
    """Find the transformation from `reference` to `scene`, or say that there is none.

    Both are images (paths, Pillow images, arrays) or both are points (tables, DataFrames, (n, 2) arrays, Points).
    Whatever is left out is chosen from the data.

    family: a name such as "affine", with a range of scales from the data; or an instance, with its own ranges.
    tolerance: how far apart, in scene units, a pair may be.
    mirror: also try the reference flipped left to right.
    candidates: (k, 2) rows that may correspond. paired: row i corresponds to row i. Most may be wrong.
    columns: a table's x and y, by name or by number from 1, as in "2,3" or "x,y".
    angle_column: each point's direction. angle_unit: "degrees" or "radians", unless the column's name says which.
    error_column: each reference point's error of position, which becomes its factor on the tolerance.
    page, channel: which one of a stack, a workbook or a many-channel image to read, from 1.
    scene_columns, scene_angle_column, scene_page, scene_channel: the same, where the scene's differ.
    reference_mask, scene_mask: an image that is light where points or features count, or a flag for each point.
    feature, quantizer, quality: a plugin's name, or an instance.
    settings: plugins' options by kind, as in {"family": {"angle": (-0.1, 0.1)}}.
    preset: "paper" makes the paper's one search, with its features, ranges and tolerance.
    effort: a factor on the default amount of work. time_limit (seconds), stop (polled): end with the best so far.

    >>> stars = np.random.default_rng(0).uniform(0, 100, (30, 2))
    >>> result = align(stars, 2 * stars[::-1] + (5, 7))
    >>> result.found, len(result.pairs), round(result.parameters["scale"], 6)
    (True, 30, 2.0)
    """
    return align_instances(reference, scene, 1, **options)[0]


def align_instances(reference: Any, scene: Any, k: int, **options: Any) -> list[Alignment]:
    """Find up to k instances of the reference, each without the scene points of the earlier ones.

    If there are fewer, the list ends with the Alignment that says why no more were found.
    """
    return Aligner(reference, Options.of(options)).instances(scene, k)


def align_many(reference: Any, scenes: Iterable[Any], **options: Any) -> list[Alignment]:
    """Align one reference with each scene, reading and describing it once. A time limit holds for each scene."""
    if isinstance(scenes, str):
        raise RastError(f"scenes is {scenes!r}: give a list of scenes")
    aligner = Aligner(reference, Options.of(options))
    return [aligner.instances(scene, 1)[0] for scene in scenes]


class Aligner:
    """One reference, ready for any number of scenes."""

    def __init__(self, reference: Any, options: Options) -> None:
        self.options = options
        self.reference = load_reference(reference, options)

    def instances(self, source: Any, k: int) -> list[Alignment]:
        require_whole("the number of instances", k, 1)
        options, stop = self.options, Clock(self.options.time_limit, self.options.stop)
        scene = load_scene(source, options, self.reference)
        results: list[Alignment] = []
        taken = np.empty((0, 2))
        while len(results) < k and (not results or results[-1].found):
            result = self._one(scene, taken, stop)
            taken = np.vstack([taken, result.scene_xy[result.pairs[:, 1]]])
            if not any(_is_remnant(result, earlier) for earlier in results):
                results.append(dataclasses.replace(result, inputs=(self.reference.reading, scene.reading)))
        return results

    def _one(self, scene: PointList | Picture, taken: Floats, stop: Clock) -> Alignment:
        reference = self.reference
        tasks = self._tasks(reference, scene, taken)
        result = self._decide(tasks, scene.name, self.options, stop)
        if not (isinstance(reference, Picture) and isinstance(scene, Picture)):
            return result
        retries = self._retries(tasks, (reference, scene), taken, stop)
        while not (result.found or stop()) and (retry := next(retries, None)):
            again = self._decide(retry[0], scene.name, retry[1], stop)
            result = again if again.found and (again.evidence or 0) > RETRY_EVIDENCE else result
        return dataclasses.replace(result, shapes=(reference.grey.shape, scene.grey.shape))

    def _retries(
        self, tasks: list[Task], pictures: tuple[Picture, Picture], taken: Floats, stop: Clock
    ) -> Iterator[tuple[list[Task], Options]]:
        """Yield other ways to match two images, each with its options."""
        options, features = self.options, tasks[0].features
        if options.preset or features is None or not all(task.pairer.size for task in tasks):
            return
        # A large image's strongest features are too few and too coarse to hold those of a small piece.
        small, large = sorted(picture.grey.size for picture in pictures)
        tile = max(TILE * small, LEAST_TILE)
        if large > 1.5 * tile and not pairs_by_label(options, features[0]):
            reference, scene = (dataclasses.replace(each, tile=tile, stop=stop) for each in pictures)
            yield self._tasks(reference, scene, taken), options
        # Stars and beads all look alike, so only their places can tell them apart.
        for count in SPOTS:
            yield [by_position(task, count) for task in tasks], dataclasses.replace(options, effort=options.effort / 10)

    def _tasks(self, reference: PointList | Picture, scene: PointList | Picture, taken: Floats) -> list[Task]:
        flips = (False, True) if self.options.mirror else (False,)
        return [task_for(reference, scene, self.options, flip, taken) for flip in flips]

    def _decide(self, tasks: list[Task], scene_name: str, options: Options, stop: Clock) -> Alignment:
        refusals = [verdict.too_few(task, options, (self.reference.name, scene_name)) for task in tasks]
        hunts = [Hunt(task, options, stop) for task, refusal in zip(tasks, refusals, strict=True) if refusal is None]
        weights = self.reference.points.weights if isinstance(self.reference, PointList) else None
        return refusals[0] or verdict.decide(hunts, weights)


def _is_remnant(result: Alignment, earlier: Alignment) -> bool:
    """Is this an earlier instance again, found through the points that fitted it least well?"""
    if not (result.found and earlier.tolerance):
        return False
    errors = dataclasses.replace(result, matrix=earlier.matrix).residuals
    return bool(np.median(errors) <= max(4 * earlier.tolerance, *earlier.tolerances))
