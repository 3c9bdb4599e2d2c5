"""List the pairs of points that may match."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rast_ref.errors import RastError
from rast_ref.points import Integers, Points
from rast_ref.search.ragged import opens_run, spans


class TooManyPairs(RastError):
    """More candidate pairs than the caller allows."""


def candidate_pairs(
    reference: Points, scene: Points, given: ArrayLike | None = None, most: float = np.inf
) -> tuple[Integers, Integers]:
    """Give indices i into the reference and j into the scene, each pair once, sorted by i and then j.

    The pairs are those given; or else those that share a label; or, if either set has no labels, all.
    """
    n, m = len(reference), len(scene)
    if given is not None:
        return _once_each(*_checked(given, n, m, most), m)
    if reference.labels is None or scene.labels is None or not n * m:
        _refuse_beyond(most, n * m)
        return np.arange(n).repeat(m), np.tile(np.arange(m), n)
    if (reference.labels.dtype.kind in "US") != (scene.labels.dtype.kind in "US"):
        raise RastError("one set's labels are strings and the other's are numbers, so none are equal: use one kind")
    i, j = _equal(reference.labels.ravel(), scene.labels.ravel(), most)
    if reference.labels.ndim == scene.labels.ndim == 1:
        return i, j
    return _once_each(i // max(reference.labels.size // n, 1), j // max(scene.labels.size // m, 1), m)


def _equal(left: NDArray[Any], right: NDArray[Any], most: float) -> tuple[Integers, Integers]:
    """Give every (i, j) with left[i] == right[j], without comparing all with all."""
    codes = np.concatenate([left, right])
    if codes.dtype.kind != "i" or codes.min() < 0 or codes.max() >= 2**15:
        codes = np.unique(codes, return_inverse=True)[1]
    codes = codes.astype(np.min_scalar_type(codes.max()))  # small integers sort in linear time
    left, right = codes[: len(left)], codes[len(left) :]
    counts = np.bincount(right, minlength=int(codes.max()) + 1)
    partners = counts[left]
    _refuse_beyond(most, partners.sum())
    by_label = np.argsort(right, kind="stable")
    return np.arange(len(left)).repeat(partners), by_label[spans(counts.cumsum()[left] - partners, partners)]


def _once_each(i: Integers, j: Integers, m: int) -> tuple[Integers, Integers]:
    keys = np.sort(i * m + j)
    return np.divmod(keys[opens_run(keys)], max(m, 1))


def _checked(given: ArrayLike, n: int, m: int, most: float) -> tuple[Integers, Integers]:
    wanted = "candidates must be integer rows (reference index, scene index), of shape (k, 2)"
    try:
        pairs = np.asarray(given)
    except ValueError as error:
        raise RastError(wanted) from error
    if not pairs.size:
        pairs = np.empty((0, 2), int)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise RastError(f"{wanted}, not {pairs.dtype.name} of shape {pairs.shape}")
    _refuse_beyond(most, len(pairs))
    if (outside := ((pairs < 0) | (pairs >= (n, m))).any(axis=1)).any():
        row = outside.argmax()
        raise RastError(
            f"candidates has {pairs[row].tolist()} in row {row}, but the sets have {n} and {m} points, from 0"
        )
    return pairs[:, 0].astype(np.intp), pairs[:, 1].astype(np.intp)


def _refuse_beyond(most: float, count: int) -> None:
    if count > most:
        raise TooManyPairs(
            f"there are {count:,} candidate pairs, and the memory cap allows {most:,.0f}: "
            "give labels or candidates, use fewer points, or raise max_memory"
        )
