"""Read a saved transformation, and move images and tables by it."""

import json
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from rast_ref.errors import RastError
from rast_ref.files import pictures
from rast_ref.files.images import is_image, read_rasters
from rast_ref.files.raster import MAX_PIXELS
from rast_ref.files.reading import read_bytes
from rast_ref.files.tables import Table, read_table, write_table
from rast_ref.points import Floats, transform

VERSION = 1
FilePath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Transformation:
    """A 3x3 map from reference to scene, with the (height, width) of both if they were images."""

    matrix: Floats
    shapes: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    first_pixels: tuple[int | None, ...] = (None, None)  # of two tables: 1 for one that counts pixels from 1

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
            if (firsts := record.get("first_pixels", [None] * 2)) not in [[a, b] for a in (None, 1) for b in (None, 1)]:
                raise RastError(f"first_pixels in {path} is not a pair of 1 or null: {remedy}")
            return cls(matrix, None, tuple(firsts))
        if shapes is None or (shapes % 1).any() or shapes.min() < 1 or shapes.prod(axis=1).max() > MAX_PIXELS:
            raise RastError(f"the shapes in {path} are not the heights and widths of two images: {remedy}")
        return cls(matrix, (tuple(map(int, shapes[0])), tuple(map(int, shapes[1]))))

    def inverted(self) -> "Transformation":
        return Transformation(np.linalg.inv(self.matrix), self.shapes and self.shapes[::-1], self.first_pixels[::-1])

    def counted_from(self, first_pixel: int | None) -> Floats:
        """Give the matrix for coordinates whose first pixel has this number, where it is known to differ from ours."""
        ends = (0, 0) if self.shapes else self.first_pixels
        a, b = (0 if first_pixel is None or end is None else end - first_pixel for end in ends)
        return np.asarray([[1, 0, -b], [0, 1, -b], [0, 0, 1]] @ self.matrix @ [[1, 0, a], [0, 1, a], [0, 0, 1]])

    def move(
        self, source: FilePath, target: FilePath, columns: Any = None, page: int | None = None, first: int | None = None
    ) -> Table | None:
        """Write an image or a table, given in the reference's frame, in the scene's. A table is returned as read.

        An image moves with all its pages. `page` chooses a table, and `first` is the number of its first pixel.
        """
        if not is_image(source):
            table = read_table(source, columns, page=page)
            matrix = self.counted_from(table.first_pixel if first is None else first)
            write_table(table, transform(matrix, table.xy), target)
            return table
        moved = []
        for raster in read_rasters(source):
            size = raster.samples.shape[1:3]
            own, frame = self.shapes or (size, size)
            if size != own:
                sizes = f"{size[1]} x {size[0]} pixels, but the transformation is for {own[1]} x {own[0]}"
                raise RastError(f"{source} is {sizes}: give an image of that size, or check the direction (--inverse)")
            moved.append(pictures.warp_raster(raster, self.counted_from(0), frame))
        pictures.save_rasters(moved, target)
        return None


def _numbers(given: Any, shape: tuple[int, int]) -> Floats | None:
    """Read nested lists as an array of finite numbers of one shape, if they are that."""
    try:
        array = np.array(given)
    except ValueError:
        return None
    is_sound = array.shape == shape and array.dtype.kind in "if" and np.isfinite(array).all()
    return array.astype(float) if is_sound else None
