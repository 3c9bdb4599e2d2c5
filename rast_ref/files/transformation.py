"""Read a saved transformation, and move images and tables by it."""

import json
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from rast_ref.errors import RastError
from rast_ref.files import pictures
from rast_ref.files.images import MAX_PIXELS, is_image, read_pixels
from rast_ref.files.reading import read_bytes
from rast_ref.files.tables import read_table, write_table
from rast_ref.points import Floats, transform

VERSION = 1
FilePath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Transformation:
    """A 3x3 map from reference to scene, with the (height, width) of both if they were images."""

    matrix: Floats
    shapes: tuple[tuple[int, ...], tuple[int, ...]] | None = None

    @classmethod
    def read(cls, path: FilePath) -> "Transformation":
        remedy = "give a file that `rast-ref align --save` wrote"
        try:
            record = json.loads(read_bytes(path))
        except (ValueError, RecursionError) as error:
            raise RastError(f"{path} is not one JSON object ({error}): {remedy}") from error
        if not isinstance(record, dict) or "matrix" not in record:
            raise RastError(f"{path} holds no matrix: {remedy}")
        if record.get("version", VERSION) not in (VERSION, str(VERSION)):
            raise RastError(f"{path} has version {record['version']!r}, and this reads {VERSION}: upgrade rast-ref")
        if record["matrix"] is None:
            raise RastError(f"{path} records that no match was found, so there is nothing to apply")
        matrix, shapes = _numbers(record["matrix"], (3, 3)), _numbers(record.get("shapes"), (2, 2))
        if matrix is None or np.linalg.det(matrix) == 0:
            raise RastError(f"the matrix in {path} is not three rows of three numbers with an inverse: {remedy}")
        if record.get("shapes") is None:
            return cls(matrix)
        if shapes is None or (shapes % 1).any() or shapes.min() < 1 or shapes.prod(axis=1).max() > MAX_PIXELS:
            raise RastError(f"the shapes in {path} are not the heights and widths of two images: {remedy}")
        return cls(matrix, (tuple(map(int, shapes[0])), tuple(map(int, shapes[1]))))

    def inverted(self) -> "Transformation":
        return Transformation(np.linalg.inv(self.matrix), self.shapes and self.shapes[::-1])

    def move(self, source: FilePath, target: FilePath, columns: Any = None) -> None:
        """Write an image or a table, given in the reference's frame, in the scene's."""
        if not is_image(source):
            table = read_table(source, columns)
            write_table(table, transform(self.matrix, table.xy), target)
            return
        pixels = read_pixels(source)
        own, frame = self.shapes or (pixels.shape[:2], pixels.shape[:2])
        if pixels.shape[:2] != own:
            sizes = f"{pixels.shape[1]} x {pixels.shape[0]} pixels, but the transformation is for {own[1]} x {own[0]}"
            raise RastError(f"{source} is {sizes}: give an image of that size, or check the direction (--inverse)")
        pictures.save(pictures.warp(pixels, self.matrix, frame), target)


def _numbers(given: Any, shape: tuple[int, int]) -> Floats | None:
    """Read nested lists as an array of finite numbers of one shape, if they are that."""
    try:
        array = np.array(given)
    except ValueError:
        return None
    is_sound = array.shape == shape and array.dtype.kind in "if" and np.isfinite(array).all()
    return array.astype(float) if is_sound else None
