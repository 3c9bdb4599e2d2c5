"""Learn a template's weights from windows that show the object, and windows that do not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rast_ref.points import Floats, Integers

PRIOR_BACKGROUND = 200  # pseudo-counts for the prior that a label is as common at one place as at any other
PRIOR_OBJECTS = 20  # pseudo-counts for the prior that a key is no more common on objects
DECAY = 2e-5  # the penalty on the squared weights, for windows of unit length
ITERATIONS = 40


def learn(
    places: int, objects: Sequence[Integers], background: Sequence[Integers], most: int
) -> tuple[Integers, Floats]:
    """Give at most `most` keys, and their weights.

    The weights have unit length. Templates learned from more or fewer images then score alike on backgrounds.
    """
    keys = np.sort(_discriminative_keys(places, objects, background)[:most])
    weights = _logistic_weights(_table([*objects, *background], keys), len(objects))
    return keys[weights > 0], weights[weights > 0] / np.linalg.norm(weights)


def _discriminative_keys(places: int, objects: Sequence[Integers], background: Sequence[Integers]) -> Integers:
    """Give the keys that are more common on objects, by falling p log(p / q), where p and q are the two shares."""
    keys, on_objects = np.unique(np.concatenate(objects), return_counts=True)
    others = np.sort(np.concatenate(background))

    def between(low: Integers, high: Integers) -> Integers:
        return others.searchsorted(high) - others.searchsorted(low)

    first = keys - keys % places
    anywhere = (between(first, first + places) / places + 0.05) / len(background)
    q = (between(keys, keys + 1) + PRIOR_BACKGROUND * anywhere) / (len(background) + PRIOR_BACKGROUND)
    p = (on_objects + PRIOR_OBJECTS * q) / (len(objects) + PRIOR_OBJECTS)
    gain = p * np.log(p / q)
    return keys[np.argsort(-gain, kind="stable")[: np.count_nonzero(gain > 0)]]


def _table(windows: Sequence[Integers], keys: Integers) -> Any:
    """Give the sparse (windows, keys) table with a 1 where a window holds a key."""
    from scipy.sparse import csr_array

    ended = np.append(keys, -1)
    columns = [at[ended[at] == window] for window in windows for at in [keys.searchsorted(window)]]
    starts = np.cumsum([0, *map(len, columns)])
    return csr_array((np.ones(starts[-1]), np.concatenate(columns), starts), (len(windows), len(keys)))


def _logistic_weights(table: Any, objects: int) -> Floats:
    """Minimise the mean of log(1 + exp(-y (table @ w - bias))) + DECAY |w|^2 / 2, with both classes counting alike.

    y is 1 for the first `objects` rows and -1 for the rest. No weight may be negative: the search's bound assumes
    that a point can only gain by matching.
    """
    from scipy.optimize import Bounds, minimize
    from scipy.special import expit

    rows, columns = table.shape
    y = np.where(np.arange(rows) < objects, 1.0, -1.0)
    share = np.where(y > 0, 0.5 / objects, 0.5 / (rows - objects))
    length = np.sqrt(max(table.indptr[objects] / objects, 1))
    table = table / length

    def loss(unknowns: Floats) -> tuple[float, Floats]:
        w, bias = unknowns[:-1], unknowns[-1]
        margin = y * (table @ w - bias)
        slope = -y * share * expit(-margin)
        value = (share * np.logaddexp(0, -margin)).sum() + DECAY * (w * w).sum() / 2
        return 100 * value, 100 * np.append(slope @ table + DECAY * w, -slope.sum())  # clear of the solver's tolerance

    bounds = Bounds(np.append(np.zeros(columns), -np.inf), np.inf)
    best = minimize(loss, np.zeros(columns + 1), jac=True, bounds=bounds, options={"maxiter": ITERATIONS}).x
    weights: Floats = best[:-1]
    return weights
