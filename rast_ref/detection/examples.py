"""The training images, and what both detectors make from them first: a codebook and the references."""

from collections.abc import Container
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rast_ref.detection.references import Reference, spread
from rast_ref.detection.running import Job
from rast_ref.detection.sources import Images, Source, Unreadable, list_classes, require_some
from rast_ref.errors import RastError
from rast_ref.features.resizing import extract_rescaled
from rast_ref.files.images import read_grey
from rast_ref.interfaces import Codebook, Matcher
from rast_ref.pipeline import Preset
from rast_ref.points import Floats


class Sampling(NamedTuple):
    """How descriptors are drawn for the codebook."""

    descriptors: int  # at most, an equal share from each image
    zooms: tuple[float, ...] = ()  # further views of an image that has less than its share, every other one mirrored


class Sample(NamedTuple):
    descriptors: Floats
    groups: int
    shape: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Examples:
    """The usable training images, without copies, and the plugins to train with."""

    preset: Preset
    matcher: Matcher | None
    objects: list[Source]
    background: list[Source]
    kept: list[Source]  # the object images that become references
    samples: dict[Source, Sample]
    unreadable: list[Unreadable]

    @classmethod
    def read(
        cls,
        classes: tuple[Images, Images],
        preset: Preset,
        matcher: Matcher | None,
        keep: int | None,
        sampling: Sampling,
        job: Job,
    ) -> "Examples":
        *listed, unreadable = list_classes(*classes)
        objects, background = map(_distinct, listed)
        share = max(1, sampling.descriptors // len(objects + background))
        drawn = job.each(partial(_sample, preset, share, sampling.zooms), objects + background, "Reading images")
        samples = {source: sample for source, sample in drawn.items() if isinstance(sample, Sample)}
        unreadable += [sample for sample in drawn.values() if isinstance(sample, Unreadable)]
        # An object image without features could match nothing.
        blank = [source for source in objects if source in samples and not len(samples[source].descriptors)]
        unreadable += [Unreadable(one.name, f"{one.name} has no features: it is blank or too small") for one in blank]
        objects = [source for source in objects if source in samples and source not in blank]
        background = [source for source in background if source in samples]
        require_some(len(background), "background", unreadable)
        require_some(len(objects), "object", unreadable)
        if len(objects) == 1:
            raise RastError(
                f"{objects[0].name} is the only object image, and a threshold needs two that differ: "
                "add more, or use `align` or `find` to look for a single picture"
            )
        return cls(preset, matcher, objects, background, spread(objects, keep), samples, unreadable)

    @property
    def groups(self) -> int:
        return max(sample.groups for sample in self.samples.values())

    def quantize(
        self, job: Job, held_out: Container[Source] = (), part: str = ""
    ) -> tuple[Codebook, tuple[Reference, ...]]:
        """Fit a codebook to the images that are not held out, and label the references with it."""
        job.run.report(f"Fitting the codebook{part}", 0, 1)
        used = [sample.descriptors for source, sample in self.samples.items() if source not in held_out]
        codebook = job.once(self.preset.quantizer.fit, np.concatenate([rows for rows in used if len(rows)]))
        references = job.each(partial(Reference.of, self.preset, codebook), self.kept, f"Labelling references{part}")
        return codebook, tuple(references.values())


def _distinct(sources: list[Source]) -> list[Source]:
    first: dict[str, Source] = {}
    for source in sources:
        first.setdefault(source.digest, source)
    return list(first.values())


def _sample(preset: Preset, count: int, zooms: tuple[float, ...], source: Source) -> Sample | Unreadable:
    try:
        features = preset.extract(image := read_grey(source.image))
    except RastError as error:
        return Unreadable(source.name, str(error))
    descriptors = features.descriptors
    for k, zoom in enumerate(zooms):
        if 0 < len(descriptors) < count:
            view = image if k % 2 else image[:, ::-1]
            more = extract_rescaled(preset.feature.extract, view, features.pixel_size / zoom)
            descriptors = np.concatenate([descriptors, more.descriptors])
    drawn = descriptors[source.random().permutation(len(descriptors))[:count]]
    return Sample(drawn, int(features.group.max(initial=0)) + 1, image.shape)
