"""Align every page of a stack to one of them, as for a drifting time series or a series of sections."""

import csv
import io
import itertools
import math
import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rast_ref.alignment.api import align_many
from rast_ref.alignment.result import Alignment
from rast_ref.errors import RastError, naming
from rast_ref.files.atomic import writing
from rast_ref.files.images import ImageSource, read_stack
from rast_ref.files.pictures import save_rasters, warp_raster
from rast_ref.files.raster import Raster
from rast_ref.files.reading import pick
from rast_ref.points import Floats


@dataclass(frozen=True, eq=False, repr=False)
class StackAlignment:
    """The pose of each page. Pages count from 1."""

    page: int  # the reference
    alignments: dict[int, Alignment]  # from the reference to each other page
    rasters: list[Raster]  # the stack as it was read

    @property
    def found(self) -> bool:
        return all(alignment.found for alignment in self.alignments.values())

    @property
    def matrices(self) -> list[Floats | None]:
        """For each page, the 3x3 map from the reference to it, or None if none was found."""
        others = [alignment.matrix for alignment in self.alignments.values()]
        return [*others[: self.page - 1], np.eye(3), *others[self.page - 1 :]]

    def save_moved(self, path: str | os.PathLike[str]) -> None:
        """Write the stack in the reference's frame, with all its channels. A page without a pose is left blank."""
        frame = [page.shape[:2] for raster in self.rasters for page in raster.samples][self.page - 1]
        matrices, moved = iter(self.matrices), []
        for raster in self.rasters:
            samples = np.zeros((len(raster.samples), *frame, raster.samples.shape[3]), raster.samples.dtype)
            for k, matrix in enumerate(itertools.islice(matrices, len(samples))):
                if matrix is not None:
                    page = replace(raster, samples=raster.samples[k : k + 1])
                    samples[k] = warp_raster(page, np.linalg.inv(matrix), frame).samples[0]
            moved.append(replace(raster, samples=samples))
        save_rasters(moved, path)

    def save_poses(self, path: str | os.PathLike[str]) -> None:
        """Write a CSV row for each page: its verdict, the map from the reference to it, and how well that fits."""
        entries = [f"m{row}{column}" for row in "123" for column in "123"]
        names = ["page", "verdict", "tx", "ty", "angle_degrees", "scale", *entries, "pairs", "rms"]
        writer = csv.DictWriter(text := io.StringIO(), names, lineterminator="\n")
        writer.writeheader()
        for page, matrix in enumerate(self.matrices, 1):
            row: dict[str, object] = {"page": page, "verdict": "reference"}
            if alignment := self.alignments.get(page):
                row |= {"verdict": alignment.verdict, "pairs": len(alignment.pairs), "rms": alignment.rms}
            if matrix is not None:
                (a, b, tx), (c, d, ty), _ = matrix.tolist()
                row |= {"tx": tx, "ty": ty, "angle_degrees": math.degrees(math.atan2(c, a))}
                row |= {"scale": abs(a * d - b * c) ** 0.5, **dict(zip(entries, matrix.ravel().tolist(), strict=True))}
            writer.writerow(row)
        with writing(path) as file:
            file.write(text.getvalue().encode())


def align_stack(stack: ImageSource, page: int = 1, channel: int | None = None, **options: Any) -> StackAlignment:
    """Align each page of a stack to one page, by one channel if it has several. Both count from 1.

    The stack is a TIFF, a FITS file, an animation, or an array of (pages, height, width) with or without channels.
    The other options are those of `align_many`.
    """
    rasters = read_stack(stack, channel)
    with naming(stack if isinstance(stack, str | os.PathLike) else "the stack"):
        pictures = [raster.picture(k, channel) for raster in rasters for k in range(len(raster.samples))]
        if len(pictures) == 1:
            raise RastError("it has only one page: give a stack, or give separate images to `align`")
        reference = pick(pictures, page, "page")
    others = {number: picture for number, picture in enumerate(pictures, 1) if number != page}
    alignments = align_many(reference, list(others.values()), **options)
    return StackAlignment(page, dict(zip(others, alignments, strict=True)), rasters)
