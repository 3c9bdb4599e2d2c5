"""Train a template. Nobody marks where the objects are, so their poses are latent: learning and searching take turns.

1. Take each object image's middle for the object, and random windows of the background images for what is not.
2. Learn a template from some folds of the images, and search the remaining fold with it. An object image's best match
   becomes its window.
3. In the last round, search the object images at sizes between the pyramid's levels, as new objects will be, and
   search the backgrounds too. Their best matches are hard negatives. All these windows join the earlier ones.
4. Learn the final template from all windows. The last round's scores are cross-validated, so they calibrate it.
"""

import math
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np

from rast_ref.detection.calibration import FALSE_ALARMS, Chance
from rast_ref.detection.examples import Examples
from rast_ref.detection.references import Placement
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Arrays, Job, require_unchanged
from rast_ref.detection.sources import Source
from rast_ref.detection.template.pyramid import Pyramid
from rast_ref.detection.template.searching import TemplateSearch, placements
from rast_ref.detection.template.template import Layout, Template
from rast_ref.detection.template.weights import learn
from rast_ref.files.images import read_grey
from rast_ref.points import Integers

FOLDS = (2, 2, 4)  # in each round
OBJECT_LEVELS = (0, 1, -1)  # an object fills about as much of its image as the others do
BETWEEN = (0.5, -0.25, 0.375, 0.125, -0.375)  # parts of a level
RANDOM_WINDOWS = 2400  # of all background images together
MOST_PER_IMAGE = 24
INTO_GAP = 0.4  # of the way between the classes' mean scores; less than half, as objects' scores have a long low tail
HIGHEST_DEFAULT = 3.0  # one false alarm in a thousand; objects in real scenes score less than those of training
FEW, RISE = 5, 0.1  # each object image beyond the first FEW lets the default threshold rise by this much
FITS = 10  # of the chance distribution, whose scale also sets the penalty for a level's poses

Fold = dict[Source, tuple[float, ...] | None]
"""Images, each with the levels to search. None stands for all."""


def learn_template(pyramid: Pyramid, examples: Examples, job: Job) -> tuple[Template, dict[Source, Placement], Roc]:
    """Give the template, its placement in each object image, and the cross-validated scores of all images."""
    objects, background, rule = examples.objects, examples.background, pyramid.rule
    layout = Layout.of([examples.samples[source].shape for source in objects], rule.area, pyramid.preset.quality)
    count = min(MOST_PER_IMAGE, math.ceil(RANDOM_WINDOWS / len(background)))
    placed = job.each(partial(_middle, pyramid, layout), objects, "Centring objects")
    negatives = job.each(partial(_random_windows, pyramid, layout, count), background, "Sampling background")
    positives = {source: [placement.window] for source, placement in placed.items()}
    evidence = np.zeros(len(layout.places))  # what each place adds to the objects' scores, beyond chance
    scores: dict[Source, Arrays] = {}

    def fit(held_out: Container[Source]) -> Template:
        keys, weights = learn(len(layout.places), _rest(positives, held_out), _rest(negatives, held_out), rule.points)
        return Template(layout, keys, weights, layout.box_about(evidence))

    for stage, is_last, fold in _folds(objects, background):
        template = fit(fold)
        results = job.map(TemplateSearch(pyramid, template).best_by_level, list(fold.items()), stage)
        unseen = [source for source in fold if source in negatives] or background[:1]
        by_chance = np.mean([template.by_place(negatives[source][0]) for source in unseen], axis=0)
        for source, found in zip(fold, map(require_unchanged, results), strict=True):
            scores[source] = {name: found[name] for name in ("scores", "log_poses")}
            best = placements(found)[found["scores"].argmax()]
            if source in negatives:
                negatives[source].append(best.window)
            elif is_last:
                positives[source].append(best.window)
                evidence += template.by_place(best.window) - by_chance
            else:
                placed[source], positives[source] = best, [best.window]
    chance, roc = calibrate(*([scores[source] for source in sources] for sources in (objects, background)))
    return replace(fit(()), chance=chance), placed, roc


def calibrate(objects: list[Arrays], background: list[Arrays]) -> tuple[Chance, Roc]:
    """Fit the distribution of a background's best score, once each level has paid for its number of poses."""

    def best(images: list[Arrays], scale: float) -> list[float]:
        return [float(np.max(image["scores"] - scale * image["log_poses"])) for image in images]

    chance = Chance(0, 0)
    for _ in range(FITS):
        chance = Chance.fit(best(objects, chance.scale), best(background, chance.scale))
    return chance, Roc.of(*(list(map(chance.significance, best(each, chance.scale))) for each in (objects, background)))


def choose_threshold(roc: Roc, false_alarms: float | None) -> float:
    """Give the calibrated score for this rate of false alarms, or else for the default rate or a lower one.

    Where the classes lie apart, the default threshold rises into the gap, which guards against backgrounds of other
    kinds. Few object images say little about how low a new one may score, so they allow little rise.
    """
    if false_alarms:
        return -math.log10(false_alarms)
    objects, background = (np.average(roc.scores, weights=counts) for counts in (roc.objects, roc.background))
    in_gap = max(roc.balanced_threshold, float(background + INTO_GAP * (objects - background)))
    least = -math.log10(FALSE_ALARMS)
    return max(least, min(in_gap, HIGHEST_DEFAULT, least + RISE * (int(roc.objects.sum()) - FEW)))


def _folds(objects: list[Source], background: list[Source]) -> Iterator[tuple[str, bool, Fold]]:
    """Give each fold of each round, with its title and whether the round is the last."""
    for number, folds in enumerate(FOLDS, 1):
        is_last = number == len(FOLDS)
        offsets = zip(objects, cycle(BETWEEN if is_last else [0]))
        shifted = [(source, tuple(level + offset for level in OBJECT_LEVELS)) for source, offset in offsets]
        for k in range(folds):
            fold: Fold = dict.fromkeys(background[k::folds] if is_last else [])
            fold.update(shifted[k::folds])
            if fold:
                yield f"Searching (round {number} of {len(FOLDS)}, part {k + 1} of {folds})", is_last, fold


def _rest(windows: dict[Source, list[Integers]], held_out: Container[Source]) -> list[Integers]:
    """Give the windows of the images that are not held out, or all if there is no other image."""
    sources = [source for source in windows if source not in held_out] or windows
    return [window for source in sources for window in windows[source]]


def _middle(pyramid: Pyramid, layout: Layout, source: Source) -> Placement:
    level = pyramid.levels(read_grey(source.image), [0])[0]
    return Placement(level.to_pixels, layout.window(level.points, np.eye(3), pyramid.preset.quality))


def _random_windows(pyramid: Pyramid, layout: Layout, count: int, source: Source) -> list[Integers]:
    """Take windows from each level in turn, inside it as far as they fit."""
    image, random, windows = read_grey(source.image), source.random(), []
    numbers = [number for number in pyramid.numbers(image, layout.pixel_size) if number >= 0][:count]
    for _, level in zip(range(count), cycle(pyramid.levels(image, numbers))):
        room = np.abs(level.points.xy).max(axis=0, initial=0) - layout.places.max(axis=0)
        pose = np.eye(3)
        pose[:2, 2] = random.uniform(-1, 1, 2) * np.maximum(room, layout.spacing)
        windows.append(layout.window(level.points, pose, pyramid.preset.quality))
    return windows
