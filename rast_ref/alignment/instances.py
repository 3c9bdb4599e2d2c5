"""Keep several instances of one reference apart."""

from collections.abc import Iterable

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.result import Alignment
from rast_ref.alignment.verification.pairing import is_near
from rast_ref.fitting import mapped
from rast_ref.points import Booleans, Floats, as_complex


def is_free(earlier: Iterable[Alignment], xy: Floats) -> Booleans:
    """Mark the places in the scene that are not at, or within the tolerance of, the pairs of earlier instances."""
    free = np.ones(len(xy), bool)
    for each in earlier:
        free &= ~is_near(as_complex(xy), as_complex(each.scene_xy[each.pairs[:, 1]]), each.tolerance or 0)
    return free


def is_same_instance(result: Alignment, earlier: Alignment) -> bool:
    """Is this an earlier instance again, found through the points that fitted it least well?

    Two patterns of points may interleave. Two objects in an image cannot be in one place, however they are turned.
    """
    if result.matrix is None or earlier.matrix is None:
        return False
    source = as_complex(result.reference_xy[result.pairs[:, 0]])
    if result.shapes:
        source = np.append(source, as_complex(earlier.reference_xy[earlier.pairs[:, 0]]))
    now, before = mapped(result.matrix, source), mapped(earlier.matrix, source)
    if result.shapes and abs(now.mean() - before.mean()) < c.SAME_OBJECT * np.std(before):
        return True
    return bool(
        np.median(np.abs(now - before)) <= c.DISTINCT_NOISE * max(earlier.tolerance or 0, result.tolerance or 0)
    )
