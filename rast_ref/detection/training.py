"""Learn a codebook from all training images, make references of the object images, and choose a threshold."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from rast_ref.decisions import Pooled
from rast_ref.detection.model import Model, Reference, spread
from rast_ref.detection.per_image import each
from rast_ref.detection.pooling import pool, threshold_of
from rast_ref.detection.presets import POOLED
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Run, Store
from rast_ref.detection.scorer import describe
from rast_ref.detection.sources import Images, Source, Unreadable, list_classes, require_some
from rast_ref.detection.template import Layout
from rast_ref.detection.threshold import training_roc
from rast_ref.errors import RastError
from rast_ref.features.resizing import extract_rescaled, rescaled
from rast_ref.files.images import read_grey
from rast_ref.interfaces import Codebook, Matcher
from rast_ref.options import require_whole
from rast_ref.pipeline import Preset
from rast_ref.points import Floats

DESCRIPTORS = 400_000  # the codebook is fitted to at most this many, an equal share from each image
POOLED_DESCRIPTORS = 120_000  # the same for a template, whose images each give a quarter as many
ZOOMS = (1.26, 1.6, 2.0, 0.8)


@dataclass(frozen=True, eq=False)
class Training:
    """A model, and what it was made from."""

    model: Model
    objects: int  # how many images of each class were used; copies count once
    background: int
    roc: Roc  # of the training images that set the threshold, each scored without itself
    unreadable: tuple[Unreadable, ...]


@dataclass(frozen=True, eq=False)
class _Sample:
    descriptors: Floats
    groups: int
    shape: tuple[int, ...]


def train(
    objects: Images,
    background: Images,
    *,
    preset: Preset = POOLED,
    matcher: Matcher | None = None,
    references: int | None = None,
    run: Run | None = None,
) -> Training:
    """Train a detector on images that show the object, and images that do not.

    preset: the feature, quantizer, family, quality and decision rule.
    matcher: a way to compare feature sets that stands in for the search, on each reference in turn.
    references: keep only this many of the object images as references. A template is still learned from all.
    """
    if references is not None:
        require_whole("references", references, 2)
    run = run or Run()
    store = Store(run)
    *classes, unreadable = list_classes(objects, background)
    samples = _samples([_distinct(sources) for sources in classes], preset, run, unreadable)
    with_object, without = ([source for source in sources if source in samples] for sources in classes)
    require_some(len(without), "background", unreadable)
    with_object = _usable_objects(with_object, samples, unreadable)
    groups = max(sample.groups for sample in samples.values())
    chosen = [with_object[k] for k in spread(len(with_object), references)]

    def fit(held_out: Sequence[Source], run: Run) -> Model:
        used = [sample for source, sample in samples.items() if source not in held_out]
        codebook = _codebook(used, preset, run, store)
        made = each(partial(_reference, preset, codebook), chosen, "Labelling references", run)
        return Model(preset, codebook, tuple(made.values()), 0.0, groups, matcher)

    model = fit([], run)
    if isinstance(rule := preset.decision, Pooled) and matcher is None:
        layout = Layout.of([samples[source].shape for source in with_object], rule.area, preset.quality)
        template, seen, roc = pool(preset, rule, model.codebook, layout, (with_object, without), run, store)
        placed = (replace(made, seen=seen[source]) for made, source in zip(model.references, chosen, strict=True))
        model = replace(model, references=tuple(placed), template=template, threshold=threshold_of(roc))
    else:
        roc = training_roc(model, fit, with_object, without, run, store)
        model = replace(model, threshold=roc.balanced_threshold)
    store.finish()
    return Training(model, len(with_object), len(without), roc, tuple(unreadable))


def _distinct(sources: list[Source]) -> list[Source]:
    first: dict[str, Source] = {}
    for source in sources:
        first.setdefault(source.digest, source)
    return list(first.values())


def _samples(
    classes: list[list[Source]], preset: Preset, run: Run, unreadable: list[Unreadable]
) -> dict[Source, _Sample]:
    """Draw descriptors from every image that can be read, and add the others to `unreadable`."""
    sources = [source for listed in classes for source in listed]
    share = max(1, (POOLED_DESCRIPTORS if isinstance(preset.decision, Pooled) else DESCRIPTORS) // len(sources))
    drawn = each(partial(_sample, preset, share), sources, "Reading images", run)
    unreadable += [sample for sample in drawn.values() if isinstance(sample, Unreadable)]
    return {source: sample for source, sample in drawn.items() if isinstance(sample, _Sample)}


def _usable_objects(
    sources: list[Source], samples: dict[Source, _Sample], unreadable: list[Unreadable]
) -> list[Source]:
    """An object image without features could match nothing, so it is left out like one that cannot be read."""
    blank = [source for source in sources if not len(samples[source].descriptors)]
    unreadable += [Unreadable(one.name, f"{one.name} has no features: it is blank or too small") for one in blank]
    usable = [source for source in sources if source not in blank]
    require_some(len(usable), "object", unreadable)
    if len(usable) == 1:
        raise RastError(
            f"{usable[0].name} is the only object image, and a threshold needs two that differ: "
            "add more, or use `align` to look for a single picture"
        )
    return usable


def _codebook(samples: list[_Sample], preset: Preset, run: Run, store: Store) -> Codebook:
    run.report("Fitting the codebook", 0, 1)
    descriptors = np.concatenate([sample.descriptors for sample in samples if len(sample.descriptors)])
    key = store.key(preset.quantizer, descriptors)
    if (codebook := store.get(key)) is None:
        store.put(key, codebook := dict(preset.quantizer.fit(descriptors)))
    run.report("Fitting the codebook", 1, 1)
    return codebook


def _sample(preset: Preset, count: int, source: Source) -> _Sample | Unreadable:
    try:
        features = preset.extract(image := read_grey(source.image))
    except RastError as error:
        return Unreadable(source.name, str(error))
    descriptors = features.descriptors
    # Other views of a few images keep a template's codebook from giving each image clusters of its own.
    for k, zoom in enumerate(ZOOMS if isinstance(preset.decision, Pooled) else ()):
        if 0 < len(descriptors) < count:
            view = extract_rescaled(
                preset.feature.extract, image if k % 2 else image[:, ::-1], features.pixel_size / zoom
            )
            descriptors = np.concatenate([descriptors, view.descriptors])
    return _Sample(
        descriptors[source.random().permutation(len(descriptors))[:count]],
        int(features.group.max(initial=0)) + 1,
        image.shape,
    )


def _reference(preset: Preset, codebook: Codebook, source: Source) -> Reference:
    image = read_grey(source.image)
    found = describe(image, preset, codebook)
    reference = Reference(source.short_name, source.digest, found.frame, found.points, b"")
    Image.fromarray(np.round(rescaled(image, reference.shrink) * 255).astype(np.uint8)).save(png := io.BytesIO(), "PNG")
    return replace(reference, png=png.getvalue())
