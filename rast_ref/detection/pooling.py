"""Train a template. Nobody marks where the objects are, so learning and searching take turns.

1. Take each object image's middle for the object, and random windows of the background images for what is not.
2. Learn a template from some of the images, and search the others with it. An object image's best match becomes its
   window. A background image's best match joins the windows that are not the object. Go round all images so.
3. In the last round, search the object images at sizes between the pyramid's levels, as new objects will be. Their
   windows join the others. Their scores come from templates that had not seen them, so they can set the threshold.
4. Learn the final template from all windows.
"""

import math
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import cycle

import numpy as np

from rast_ref.decisions import Pooled
from rast_ref.detection.finder import Finder, Numbers, Sightings
from rast_ref.detection.per_image import each, map_images, require_unchanged
from rast_ref.detection.pyramid import levels, steps
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Run, Store
from rast_ref.detection.sources import Source
from rast_ref.detection.template import Layout, Seen, Template
from rast_ref.detection.weights import learn
from rast_ref.files.images import read_grey
from rast_ref.interfaces import Codebook
from rast_ref.pipeline import Preset
from rast_ref.points import Floats, Integers

FOLDS = (2, 2, 4)  # in each round. Only the last searches the background.
OBJECT_LEVELS = (0, 1, -1)  # an object fills about as much of its image as the others do
BETWEEN = (0.5, -0.25, 0.375, 0.125, -0.375)  # parts of a level
RANDOM_WINDOWS = 2400  # of all background images together
MOST_PER_IMAGE = 24


def pool(
    preset: Preset,
    rule: Pooled,
    codebook: Codebook,
    layout: Layout,
    classes: tuple[list[Source], list[Source]],
    run: Run,
    store: Store,
) -> tuple[Template, dict[Source, Seen], Roc]:
    """Give the template, its place in each object image, and the scores of all training images as if unseen."""
    objects, background = classes
    count = min(MOST_PER_IMAGE, math.ceil(RANDOM_WINDOWS / len(background)))
    seen = each(partial(_middle, preset, rule, codebook, layout), objects, "Centring objects", run)
    drawn = each(partial(_random, preset, rule, codebook, layout, count), background, "Sampling background", run)
    shown = {source: [place.window] for source, place in seen.items()}
    margins: dict[Source, float] = {}  # a score, less the score at which its template is undecided
    evidence: dict[Source, Floats] = {}  # what each place adds to the score, beyond what it adds by chance

    def fit(held_out: Container[Source]) -> tuple[Template, float]:
        keys, weights, even = learn(len(layout.places), _rest(shown, held_out), _rest(drawn, held_out), rule.points)
        box = layout.box_about(sum(evidence.values(), np.zeros(len(layout.places))))
        return Template(layout, keys, weights, box), even

    for stage, is_last, turn in _turns(objects, background):
        template, even = fit(turn)
        finder = cache(partial(Finder, preset, rule, codebook, template, math.inf))
        results = map_images({source: finder(numbers) for source, numbers in turn.items()}, stage, run, store)
        unseen = [source for source in turn if source in drawn] or background[:1]
        chance = np.mean([template.by_place(drawn[source][0]) for source in unseen], axis=0)
        for source, result in zip(turn, results, strict=True):
            sightings = Sightings.of(require_unchanged(result))
            margins[source] = sightings.score - even
            for best in sightings.found:
                if source in drawn:
                    drawn[source].append(best.window)
                elif is_last:
                    shown[source].append(best.window)
                    evidence[source] = template.by_place(best.window) - chance
                else:
                    seen[source], shown[source] = Seen(best.pose, best.window), [best.window]
    template, even = fit(())
    return template, seen, Roc.of(*([margins[source] + even for source in sources] for sources in classes))


def threshold_of(roc: Roc) -> float:
    """Balance the two errors, but keep a share of the way from the background's mean score to the objects'.

    That share is larger for few images. They hold no hard background, and the templates that scored them had an image
    or two fewer than the final one, which lowers every score.
    """
    objects, background = (np.average(roc.scores, weights=counts) for counts in (roc.objects, roc.background))
    share = min(0.25 + 1.5 / min(roc.objects.sum(), roc.background.sum()), 0.75)
    return max(roc.balanced_threshold, float(background + share * (objects - background)), 0.0)


def _turns(objects: list[Source], background: list[Source]) -> Iterator[tuple[str, bool, dict[Source, Numbers]]]:
    """Give each turn's title, whether it is in the last round, and its images with the levels to search."""
    for number, folds in enumerate(FOLDS, 1):
        is_last = number == len(FOLDS)
        offsets = zip(objects, cycle(BETWEEN if is_last else [0]))
        shifted = [(source, tuple(level + offset for level in OBJECT_LEVELS)) for source, offset in offsets]
        for fold in range(folds):
            turn: dict[Source, Numbers] = dict.fromkeys(background[fold::folds] if is_last else [])
            turn.update(shifted[fold::folds])
            if turn:
                yield f"Searching (round {number} of {len(FOLDS)}, part {fold + 1} of {folds})", is_last, turn


def _rest(windows: dict[Source, list[Integers]], held_out: Container[Source]) -> list[Integers]:
    """Give the windows of the images that are not held out, or all if there is no other image."""
    sources = [source for source in windows if source not in held_out] or windows
    return [window for source in sources for window in windows[source]]


def _middle(preset: Preset, rule: Pooled, codebook: Codebook, layout: Layout, source: Source) -> Seen:
    (level,) = levels(read_grey(source.image), preset, replace(rule, mirror=False), codebook, [0])
    return Seen(level.to_pixels, layout.window(level.points, np.eye(3), preset.quality))


def _random(
    preset: Preset, rule: Pooled, codebook: Codebook, layout: Layout, count: int, source: Source
) -> list[Integers]:
    """Take windows from each level in turn, inside it as far as they fit."""
    image, random = read_grey(source.image), source.random()
    numbers = [number for number in steps(image, rule, layout.pixel_size) if number >= 0][:count]
    pyramid, windows = levels(image, preset, rule, codebook, numbers), []
    for k in range(count):
        level, pose = pyramid[k % len(pyramid)], np.eye(3)
        room = np.abs(level.points.xy).max(axis=0, initial=0) - layout.places.max(axis=0)
        pose[:2, 2] = random.uniform(-1, 1, 2) * np.maximum(room, layout.spacing)
        windows.append(layout.window(level.points, pose, preset.quality))
    return windows
