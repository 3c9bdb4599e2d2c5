"""Points and their validation."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rast_ref.errors import RastError, naming
from rast_ref.options import LARGEST

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]

COLUMNS = ("labels", "weights", "angles", "tolerances")


class Points:
    """A set of points in the plane. The arrays are read-only copies of the caller's.

    xy: (n, 2) coordinates.
    labels: (n,) numbers or strings, or (n, k) for k labels a point. Two points may match when they share a label.
    weights: (n,) what each point adds to the score when it is in the reference; 1 by default.
    angles: (n,) radians, the direction in which each point runs. They count only with an `angle_tolerance`.
    tolerances: (n,) factors above 0, for reference points. A pair scores `quality(distance / factor)`.

    >>> len(Points([(0, 0), (3, 4)], labels=["a", "b"]))
    2
    """

    def __init__(
        self,
        xy: ArrayLike,
        labels: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        angles: ArrayLike | None = None,
        tolerances: ArrayLike | None = None,
    ) -> None:
        self.xy = _numbers(xy, "xy")
        if self.xy.shape == (0,) or self.xy.shape[1:] == (1, 2):  # the second is OpenCV's layout
            self.xy = self.xy.reshape(-1, 2)
        if self.xy.ndim != 2 or self.xy.shape[1] != 2:
            raise RastError(f"xy has shape {self.xy.shape}: give one row (x, y) for each point, shape (n, 2)")
        self.labels = None if labels is None else _labels(labels, len(self))
        self.weights = None if weights is None else _weights(weights, len(self))
        self.angles = None if angles is None else _one_each(angles, "angle", len(self))
        self.tolerances = None if tolerances is None else _tolerances(tolerances, len(self))

    def __len__(self) -> int:
        return len(self.xy)

    def __repr__(self) -> str:
        extras = [name for name in COLUMNS if getattr(self, name) is not None]
        return f"<{len(self)} Points{' with ' if extras else ''}{' and '.join(extras)}>"

    @cached_property
    def directions(self) -> Floats:
        """(n, 2) the angles as unit vectors."""
        if self.angles is None:
            raise RastError("there are no directions to compare: give Points(xy, angles=...), or no angle_tolerance")
        return np.column_stack([np.cos(self.angles), np.sin(self.angles)])

    def subset(self, which: Integers | Booleans | slice) -> "Points":
        """Give some of the points, each with its label, weight, angle and tolerance."""
        return Points(
            self.xy[which], *(None if (each := getattr(self, name)) is None else each[which] for name in COLUMNS)
        )


def as_points(given: Points | ArrayLike, name: str) -> Points:
    """Accept a plain (n, 2) array in place of Points. An error starts with `name`."""
    if isinstance(given, Points):
        return given
    with naming(name):
        return Points(given)


def as_complex(xy: Floats) -> Complexes:
    """Write each row (x, y) as x + iy."""
    return np.ascontiguousarray(xy, np.float64).view(np.complex128)[..., 0]


def transform(matrix: Floats, xy: Floats) -> Floats:
    """Map (n, 2) points by a 3x3 matrix."""
    x, y = xy[..., 0], xy[..., 1]
    u, v, w = (a * x + b * y + c for a, b, c in matrix)
    return np.stack([u / w, v / w], axis=-1)


def ending_in_one(matrix: Floats) -> Floats:
    """Give the usual multiple of a projective matrix."""
    scaled: Floats = matrix / (matrix[2, 2] or 1)
    return scaled


def _array(values: ArrayLike, name: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.ma.getmaskarray(values).any():
        raise RastError(f"{name} has masked values: remove those points")
    try:
        return np.array(values, order="C")
    except ValueError as error:
        raise RastError(f"{name} has rows of unequal length: give a rectangular array") from error


def _numbers(values: ArrayLike, name: str) -> Floats:
    given = _array(values, name)
    try:
        array = given.astype(np.float64, casting="unsafe" if given.dtype == object else "same_kind", copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise RastError(f"{name} must hold real numbers, not {given.dtype.name} values") from error
    if not (usable := np.abs(array) <= LARGEST).all():
        row = np.argwhere(~np.atleast_1d(usable))[0, 0]
        raise RastError(f"{name} is NaN, infinite or beyond {LARGEST:g} in row {row}: remove or correct that point")
    array.flags.writeable = False
    return array


def _labels(values: ArrayLike, count: int) -> NDArray[Any]:
    labels = _array(values, "labels")
    if labels.dtype == object:  # as a column of strings comes from pandas
        labels = _array(labels.tolist(), "labels")
    if labels.ndim not in (1, 2) or len(labels) != count:
        raise RastError(
            f"labels has shape {labels.shape}: give one label, or one row of labels, for each of {count} points"
        )
    if labels.dtype.kind not in "biufUS":
        raise RastError("labels must all be numbers or all be strings, with none missing")
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise RastError("labels has NaN, which equals no label: remove or label those points")
    labels.flags.writeable = False
    return labels


def _one_each(values: ArrayLike, noun: str, count: int) -> Floats:
    numbers = _numbers(values, f"{noun}s")
    if numbers.shape != (count,):
        raise RastError(f"{noun}s has shape {numbers.shape}: give one {noun} for each of {count} points")
    return numbers


def _weights(values: ArrayLike, count: int) -> Floats:
    weights = _one_each(values, "weight", count)
    if (weights < 0).any():
        raise RastError(f"weights is negative in row {np.argmax(weights < 0)}: give weights of 0 or more")
    return weights


def _tolerances(values: ArrayLike, count: int) -> Floats:
    tolerances = _one_each(values, "tolerance", count)
    if (too_small := tolerances < 1 / LARGEST).any():
        row = too_small.argmax()
        raise RastError(f"tolerances is {tolerances[row]:g} in row {row}: give factors above 0")
    return tolerances
