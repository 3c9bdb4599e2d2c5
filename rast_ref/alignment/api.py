"""`align`, and its forms for several scenes and several instances."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

from rast_ref.alignment import representations, verdicts
from rast_ref.alignment.certificate import Clock
from rast_ref.alignment.choice import Choice, choose
from rast_ref.alignment.described import Described
from rast_ref.alignment.exploration import Exploration
from rast_ref.alignment.inputs import Picture, PointList, load_reference, load_scene
from rast_ref.alignment.instances import is_free, is_same_instance
from rast_ref.alignment.options import Options
from rast_ref.alignment.representations import IsFree, Represent
from rast_ref.alignment.result import Alignment
from rast_ref.errors import RastError
from rast_ref.jobs import Workers
from rast_ref.options import require_whole


def align(reference: Any, scene: Any, **options: Any) -> Alignment:
    """Find the transformation from `reference` to `scene`, or say that there is none.

    Both are images (paths, Pillow images, arrays) or both are points (tables, DataFrames, (n, 2) arrays, Points).
    Whatever is left out is chosen from the data.

    family: a name such as "affine", with ranges from the data; or an instance, with its own. By default it is the
        simplest of RST, affine and homography that fits.
    tolerance: how far apart, in scene units, a pair may be.
    angle_tolerance: how far apart, in radians, a pair's directions may be; modulo pi if `undirected`.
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

    >>> import numpy as np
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


def align_many(reference: Any, scenes: Iterable[Any], *, jobs: int = 1, **options: Any) -> list[Alignment]:
    """Align one reference with each scene, reading and describing it once. A time limit holds for each scene.

    jobs: how many processes to use, or -1 for one on each core.
    """
    if isinstance(scenes, str):
        raise RastError(f"scenes is {scenes!r}: give a list of scenes")
    aligner = Aligner(reference, Options.of(options))
    return [results[0] for results in Workers(jobs).map(partial(aligner.instances, k=1), scenes, "Aligning")]


class Aligner:
    """One reference, ready for any number of scenes."""

    def __init__(self, reference: Any, options: Options) -> None:
        self.options = options
        self.reference = load_reference(reference, options)

    def instances(self, source: Any, k: int) -> list[Alignment]:
        """Align with one scene, again and again without the points of each instance, until one is not found."""
        require_whole("the number of instances", k, 1)
        clock = Clock(self.options.time_limit, self.options.stop)
        scene = load_scene(source, self.options, self.reference)
        represent = self._representations(scene, clock)
        attempts: list[Alignment] = []
        results: list[Alignment] = []
        while len(results) < k and (not results or results[-1].found):
            choice = self._best_choice(represent(partial(is_free, tuple(attempts))), clock, several=k > 1)
            attempts.append(verdicts.alignment(choice, self.reference, scene))
            if not any(is_same_instance(attempts[-1], earlier) for earlier in results):
                results.append(attempts[-1])
        return results

    def _best_choice(self, ways: Iterable[Represent], clock: Clock, several: bool) -> Choice:
        """Take each way to represent the inputs through all the stages, until one settles the question.

        An Exploration proposes hypotheses, and verifies and refines each. `choose` tests the best, and certifies it.
        """
        options, choices = self.options, []
        for way in ways:
            hands = [self._explore(way, clock, False), *([self._explore(way, clock, True)] if options.mirror else [])]
            mirror_image = None if options.mirror or options.preset else partial(self._explore, way, clock, True)
            choices.append(choose(hands, mirror_image, several))
            if choices[-1].is_final or clock():
                break
        return max(choices, key=lambda choice: choice.rank)

    def _explore(self, way: Represent, clock: Clock, mirrored: bool) -> Exploration:
        return Exploration(way(mirrored), self.options, clock)

    def _representations(self, scene: PointList | Picture, clock: Clock) -> Callable[[IsFree], Iterator[Represent]]:
        reference, options = self.reference, self.options
        if isinstance(reference, PointList) and isinstance(scene, PointList):
            return partial(representations.of_lists, reference, scene, options)
        if isinstance(reference, Picture) and isinstance(scene, Picture):
            described = Described(scene, self._described.feature)
            return partial(representations.of_images, self._described, described, options, clock)
        image, table = (reference, scene) if isinstance(reference, Picture) else (scene, reference)
        raise RastError(f"{image.name} is an image and {table.name} is a list of points: give two of one kind")

    @cached_property
    def _described(self) -> Described:
        assert isinstance(self.reference, Picture)
        return Described(self.reference, self.options.build("feature"))
