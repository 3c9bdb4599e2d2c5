"""Load whatever the caller gave as either points or an image."""

import os
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from rast_ref.alignment.reading import Reading, points_of
from rast_ref.errors import RastError, naming
from rast_ref.files.array_table import column_names
from rast_ref.files.images import is_image, read_grey
from rast_ref.files.tables import Table, read_table
from rast_ref.points import Booleans, Floats, Points, as_points

if TYPE_CHECKING:
    from rast_ref.alignment.options import Options

MOST_POINTS = 200_000
NARROWEST_IMAGE = 12  # a tall array with fewer columns is more likely a table


@dataclass(frozen=True, eq=False)
class PointList:
    name: str
    points: Points
    in_use: Booleans  # (n,)
    reading: Reading = field(default_factory=Reading)
    table: Table | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    grey: Floats
    in_use: Booleans | None  # (height, width)
    reading: Reading = field(default_factory=Reading)


def load_reference(source: Any, options: "Options") -> PointList | Picture:
    """Read a path, a Pillow image, an array, anything with named columns, or Points."""
    return _load(source, "reference", options)


def load_scene(source: Any, options: "Options", reference: PointList | Picture) -> PointList | Picture:
    """Read the scene likewise. Two columns with unknown names pass for x and y only if the reference has them too."""
    own = {name: getattr(options, f"scene_{name}") for name in ("columns", "angle_column", "page", "channel")}
    options = replace(options, **{name: it for name, it in own.items() if it is not None}, error_column=None)
    scene = _load(source, "scene", options)
    doubts = [_doubt(each) for each in (reference, scene)]
    if doubts[0] != doubts[1] and doubts[0] == doubts[1][::-1]:
        return _load(source, "scene", replace(options, columns=(scene.reading.columns or ())[::-1]))
    for each in (reference, scene) if doubts[0] != doubts[1] else ():
        if isinstance(each, PointList) and each.table and each.table.question:
            raise RastError(f"{each.name}: {each.table.question}")
    return scene


def _doubt(given: PointList | Picture) -> list[str]:
    """Give the unknown names of the columns that were taken for x and y."""
    table = given.table if isinstance(given, PointList) else None
    return (
        [table.describe(column).partition("'")[2].casefold() for column in table.columns]
        if table and table.question
        else []
    )


def _load(source: Any, role: str, options: "Options") -> PointList | Picture:
    is_path = isinstance(source, str | os.PathLike)
    name, mask = str(source) if is_path else f"the {role}", getattr(options, f"{role}_mask")
    chosen = any(it is not None for it in (options.columns, options.angle_column, options.error_column))
    is_table = not is_image(source) if is_path else bool(column_names(source)) or (chosen and _is_table(source))
    if not is_table and (is_path or _is_picture(source, name)):
        grey = read_grey(source, options.page, options.channel)
        summary = ", ".join(f"{part} {it}" for part in ("page", "channel") if (it := getattr(options, part)))
        return Picture(name, grey, None if mask is None else _pixel_mask(mask, grey.shape, name), Reading(summary))
    if table := read_table(source, options.columns, page=options.page, ask=False) if is_table else None:
        with naming(name):
            points, reading = points_of(table, options.angle_column, options.angle_unit, options.error_column)
    elif chosen:
        raise RastError(f"columns are chosen from a table, but {name} is not one: leave that option out")
    else:
        is_opencv = getattr(source, "shape", ())[1:] == (1, 2)
        points, reading = as_points(source[:, 0] if is_opencv else source, name), Reading()
    if len(points) > MOST_POINTS:
        raise RastError(f"{name} has {len(points):,} points, and the limit is {MOST_POINTS:,}: keep the brightest")
    in_use = np.ones(len(points), bool) if mask is None else _point_mask(mask, points, name)
    return PointList(name, points, in_use if points.weights is None else in_use & (points.weights > 0), reading, table)


def _is_table(source: Any) -> bool:
    return isinstance(source, np.ndarray) and source.ndim == 2


def _is_picture(source: Any, name: str) -> bool:
    if isinstance(source, Image.Image):
        return True
    shape: tuple[int, ...] = getattr(source, "shape", ())
    if len(shape) == 2 and 2 != shape[1] < min(NARROWEST_IMAGE, shape[0]):
        raise RastError(f"{name} has shape {shape}: give points as two columns (x, y), or a wider image")
    if len(shape) == 2 and shape[0] == 2 < shape[1]:
        raise RastError(f"{name} has shape {shape}: give one row (x, y) for each point, by transposing it")
    return len(shape) >= 2 and shape[1:] not in ((2,), (1, 2))  # OpenCV keeps points as (n, 1, 2)


def _pixel_mask(mask: Any, shape: tuple[int, ...], name: str) -> Booleans:
    grey = read_grey(mask)
    if grey.shape != shape:
        sizes = f"{grey.shape[1]} x {grey.shape[0]} pixels, but the image is {shape[1]} x {shape[0]}"
        raise RastError(f"the mask of {name} is {sizes}: give a mask of the same size")
    return _light(grey)


def _point_mask(mask: Any, points: Points, name: str) -> Booleans:
    """Read one flag for each point, or look each point up in a mask image."""
    if isinstance(mask, str | os.PathLike | Image.Image) or np.ndim(mask) > 1:
        light = _light(read_grey(mask))
        x, y = np.clip(np.round(points.xy), -1, light.shape[::-1]).astype(int).T
        return np.pad(light, (0, 1))[y, x]  # the padding is dark, and holds all points off the image
    flags = np.asarray(mask)
    if flags.shape != (len(points),) or not np.isin(flags, (0, 1)).all():
        raise RastError(f"the mask of {name} must hold True or False for each of its {len(points)} points")
    return flags.astype(bool)


def _light(grey: Floats) -> Booleans:
    light: Booleans = grey > grey.max() / 2
    return light
