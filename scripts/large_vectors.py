"""Search problems that need the last entry of a long list, or an index or a count beyond 8 or 16 bits."""

import numpy as np

from scripts.search_vectors import NEAR, points, vector

LONG = 32_767  # the most points for a port that does not declare large_sets
GRID = 4 * np.stack(np.divmod(np.arange(66_000) % 512, 256), axis=1)  # it repeats, and so compresses well
HUDDLE = GRID % 16 / 32  # points that all match one partner
SHORT_SEARCH = {"tx": [0, 4], "ty": 2}


def large_vectors():
    for group in (_points, _columns, _pairs):
        yield from group()


def _points():
    catches, scene = "a 16-bit index, signed or not", [*(GRID + 100), [3, 2], [13, 2]]
    yield vector("large-sets/scene", catches, [[0, 0], [10, 0]], scene, NEAR, 2)
    yield vector("large-sets/reference", "a 16-bit count", HUDDLE, [[3, 2]], SHORT_SEARCH, len(HUDDLE))
    catches = "a buffer of a fixed size, or a list that is cut short"
    scene = [[3, 2], *(GRID[: LONG - 2] + 100), [13, 2]]
    yield vector("long-lists/scene", catches, [[0, 0], [10, 0]], scene, SHORT_SEARCH, 2)
    yield vector("long-lists/reference", catches, HUDDLE[:LONG], [[3, 2]], SHORT_SEARCH, LONG)


def _columns():
    """Only the last entry of each column differs from the others."""
    is_last = np.arange(LONG) == LONG - 1

    def long(column, usual, last, xy=HUDDLE[:LONG]):
        return points(xy, **{column: np.where(is_last, last, usual).tolist()})

    def case(name, reference, scene, score, **fields):
        catches = f"{name} that are cut short, or held in a buffer of a fixed size"
        return vector(f"long-lists/{name.replace(' ', '-')}", catches, reference, scene, SHORT_SEARCH, score, **fields)

    yield case("weights", long("weights", 2, 9999), [[3, 2]], 2 * (LONG - 1) + 9999)
    yield case("tolerances", long("tolerances", 0.5, 3), [[3, 4.5]], 1)
    for column, usual, last, fields in ("labels", np.arange(LONG), 10**6, {}), ("angles", 0, 2, {"angle_tolerance": 1}):
        one = points([[3, 2]], **{column: [last]})
        yield case(f"reference {column}", long(column, usual, last), one, 1, **fields)
        yield case(f"scene {column}", points([[-3, -2]], **{column: [last]}), long(column, usual, last), 1, **fields)


def _pairs():
    xy, scene = GRID[:300], GRID[:300] + np.array([3, 2])
    still = {"tx": [2.5, 3.25], "ty": 2}
    yield vector("long-lists/pairs", "a 16-bit index of pairs, or an 8-bit count", xy, scene, still, 300)
    yield vector("long-lists/distinct", "scene points marked in a short table", xy, scene, still, 300, count="distinct")
    wrong = [[i, j] for i in range(300) for j in range(300) if i != j][:70_000]
    listed = [[0, 0], *wrong[:35_000], [150, 150], *wrong[35_000:], [299, 299]]
    yield vector("long-lists/candidates", "candidates that are cut short", xy, scene, still, 3, candidates=listed)

    # Three pairs share one label each: the first with the last, the last with the first, and the last with the last.
    own, other = np.arange(900).reshape(3, 300), 1000 + np.arange(870).reshape(3, 290)
    other[0, -1], other[1, 0], other[2, -1] = own[0, 0], own[1, -1], own[2, -1]
    sets = points(xy[:3], labels=own.tolist()), points(scene[:3], labels=other.tolist())
    yield vector("long-lists/several-labels", "only the first few labels of a point read", *sets, still, 3)

    line = [[x / 512, 0] for x in range(301)]
    catches = "a k that is capped, or a partner that is not the nearest"
    yield vector("long-lists/matches", catches, [[0, 0]], line[::-1], score=[1] * 300, task="best_matches", k=300)
