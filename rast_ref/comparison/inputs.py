"""Turn two files into the feature sets that every matcher is given."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rast_ref.errors import RastError
from rast_ref.files.images import is_image, read_grey
from rast_ref.files.tables import Table, read_table
from rast_ref.interfaces import Feature, FeatureSet, Quantizer
from rast_ref.pipeline import Frame, feature_set, labelled_points
from rast_ref.points import Floats

TABLE_SIDE = 225  # the height of the paper's images, for which RAST's default ranges and tolerance are meant


@dataclass(frozen=True, eq=False)
class Input:
    features: FeatureSet  # in the working frame
    xy: Floats  # (n, 2) the same points in the file's own coordinates
    image: Floats | None = None
    summary: str = ""  # of the columns that were read


def read_pair(
    reference: Path, scene: Path, feature: Feature, quantizer: Quantizer, columns: tuple[str | None, str | None]
) -> tuple[Input, Input]:
    if is_image(reference) and is_image(scene):
        return _images([reference, scene], feature, quantizer)
    tables = [
        read_table(path, choice) for path, choice in zip((reference, scene), columns, strict=True) if not is_image(path)
    ]
    if len(tables) == 1:
        raise RastError(f"only one of {reference} and {scene} is an image: give two images, or two tables of points")
    return _tables(tables)


def _images(paths: list[Path], feature: Feature, quantizer: Quantizer) -> tuple[Input, Input]:
    """Label both images' features by one codebook, learned from the two."""
    images = [read_grey(path) for path in paths]
    extracted = [feature.extract(image) for image in images]
    for path, features in zip(paths, extracted, strict=True):
        if not len(features.xy):
            raise RastError(f"{path} has no features: it is blank or too small; give another image or --feature")
    codebook = quantizer.fit(np.concatenate([features.descriptors for features in extracted]))
    groups = max(int(features.group.max()) for features in extracted) + 1
    inputs = []
    for image, features in zip(images, extracted, strict=True):
        frame = Frame.of(image, features)
        working = feature_set(
            labelled_points(features, frame, quantizer, codebook), frame, groups, features.descriptors, features.scale
        )
        inputs.append(Input(working, features.xy, image))
    return inputs[0], inputs[1]


def _tables(tables: list[Table]) -> tuple[Input, Input]:
    """Frame each table by its bounding box, and scale both alike so that the longest side is TABLE_SIDE."""
    unit = max(float(np.ptp(table.xy, axis=0).max()) for table in tables) / TABLE_SIDE or 1.0
    inputs = []
    for table in tables:
        working = (table.xy - table.xy.min(axis=0)) / unit
        width, height = np.maximum(working.max(axis=0), 1).tolist()
        inputs.append(Input(FeatureSet(working, (width, height)), table.xy, summary=table.summary()))
    return inputs[0], inputs[1]
