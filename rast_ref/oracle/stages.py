"""The stages before the search, each as a task of its own, so that a port can find the first that differs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rast_ref.errors import RastError
from rast_ref.features.patches import LARGEST_PATCH, patches
from rast_ref.features.salient import salient_points
from rast_ref.options import require_whole
from rast_ref.oracle.documents import Document, array, fields, number
from rast_ref.points import Floats
from rast_ref.quantizers.lbg import LBG

HEADER = ("version", "id", "task")
PATCH_ALLOWANCE = 1e-4  # a fortieth of a grey level
LARGEST_VALUE = 1e6  # of a descriptor or a codebook


class Stage(NamedTuple):
    solve: Callable[[Document], Document]
    difference: Callable[[Document, Document], str | None]  # between a port's answer and the right one


def _solve_salient_points(document: Document) -> Document:
    given = fields(document, "a salient_points problem", (*HEADER, "image", "count", "border"))
    count, border = (number(given.get(name), name, 0, whole=True) for name in ("count", "border"))
    return {"points": salient_points(_image(given), count, border).tolist()}


def _solve_patches(document: Document) -> Document:
    given = fields(document, "a patches problem", (*HEADER, "image", "points", "size", "side"))
    image, xy = _image(given), array(given.get("points"), "points", None, 2, whole=True)
    size, side = (number(given.get(name), name, whole=True) for name in ("size", "side"))
    require_whole("size", size, 1, LARGEST_PATCH)
    require_whole("side", side, 1, LARGEST_PATCH)
    if size % 2 == 0 or ((xy < 0) | (xy >= image.shape[::-1])).any():
        raise RastError("give an odd size, and points (x, y) that lie in the image")
    return {"patches": patches(image, xy, size, side).astype(float).round(6).tolist()}


def _solve_quantize(document: Document) -> Document:
    given = fields(document, "a quantize problem", (*HEADER, "descriptors", "mean", "axes", "centres", "k"))
    mean = array(given.get("mean"), "mean", None)
    axes = array(given.get("axes"), "axes", len(mean), None)
    centres = array(given.get("centres"), "centres", None, axes.shape[1])
    k = number(given.get("k"), "k", whole=True)
    require_whole("k", k, 1, len(centres))
    descriptors = array(given.get("descriptors"), "descriptors", None, len(mean))
    codebook = {"mean": mean, "axes": axes, "centres": centres}
    if any(np.abs(values).max(initial=0) > LARGEST_VALUE for values in (descriptors, *codebook.values())):
        raise RastError(f"a value is beyond {LARGEST_VALUE:g}, too large for single precision: scale them down")
    return {"labels": LBG(labels_per_descriptor=k).labels(codebook, descriptors).tolist()}


def _image(given: Document) -> Floats:
    grey = array(given.get("image"), "image", None, None)
    if grey.size == 0 or grey.min() < 0 or grey.max() > 255:
        raise RastError("image is empty or has values outside 0 to 255: give rows of grey levels")
    return np.asarray(grey / 255, np.float32)


def _compare_points(got: Document, right: Document) -> str | None:
    points = array(got.get("points"), "points", None, 2, whole=True).tolist()
    if sorted(points) == sorted(right["points"]):
        return None
    missing = [point for point in right["points"] if point not in points]
    extra = [point for point in points if point not in right["points"]]
    return f"it gives {len(points)} points for {len(right['points'])}; missing: {missing[:3]}; extra: {extra[:3]}"


def _compare_rows(name: str, allowance: float) -> Callable[[Document, Document], str | None]:
    def difference(got: Document, right: Document) -> str | None:
        wanted = np.array(right[name], float)
        values = array(got.get(name), name, *wanted.shape)
        for row, column in np.argwhere(np.abs(values - wanted) > allowance):
            return f"{name}[{row}][{column}] is {values[row, column]:g} and should be {wanted[row, column]:g}"
        return None

    return difference


STAGES = {
    "salient_points": Stage(_solve_salient_points, _compare_points),
    "patches": Stage(_solve_patches, _compare_rows("patches", PATCH_ALLOWANCE)),
    "quantize": Stage(_solve_quantize, _compare_rows("labels", 0)),
}
