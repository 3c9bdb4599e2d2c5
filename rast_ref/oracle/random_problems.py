"""Seeded random problems: a partly hidden copy of the reference, which the ranges may just miss, among clutter."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from rast_ref.oracle.checker import Scorer, linear_matrix
from rast_ref.oracle.problem import FAMILIES, QUALITY_FIELDS, Problem
from rast_ref.points import Floats, Integers, Points

CHANCES = {
    **{"labels": 0.5, "several_labels": 0.2, "weights": 0.3, "candidates": 0.15, "distinct": 0.25},
    **{"pivot": 0.25, "unlimited": 0.2, "best_matches": 0.1, "affine": 0.25, "gaussian": 0.2},
    **{"angles": 0.3, "undirected": 0.4, "tolerances": 0.25, "bound": 0.15, "max_boxes": 0.1},
}
MOST_FREE = {"bounded": 5, "gaussian": 3}  # parameters; more would make a plain port slow


def random_problem(
    seed: int, index: int, supports: Collection[str], size: int = 10, easy: bool = False
) -> Problem | None:
    """Draw a problem of up to `size` reference points, which lie within about `size` reaches of their middle.

    An easy one has at most two free parameters, with finite ranges, so any port solves it quickly.
    """
    families, qualities = ([name for name in names if name in supports] for names in (FAMILIES, QUALITY_FIELDS))
    if not (families and qualities and "match" in supports):
        return None
    rng = np.random.default_rng([seed, index])
    uses = {name for name, chance in CHANCES.items() if rng.random() < chance and name in supports}
    family, quality = families[-1 if "affine" in uses else 0], qualities[-1 if "gaussian" in uses else 0]
    reach = float(rng.choice([0.03, 0.75, 1.5, 6, 150]))
    radius = reach * size * rng.choice([0.3, 1, 3]) / (3 if quality == "gaussian" else 1)

    pivot = _rounded(rng.uniform(-3, 3, 2) * radius, reach) if "pivot" in uses else np.zeros(2)
    count, clutter = rng.integers(2, size + 1), rng.integers(0, size + 1)
    xy = radius * (rng.uniform(-1, 1, (count, 2)) + rng.uniform(-1, 1, 2) * rng.integers(2))
    task = "best_matches" if "best_matches" in uses else "bound" if "bound" in uses else "match"
    share = 10 ** rng.uniform(-3, 0) if task == "bound" else 1
    truth, ranges = _truth_and_ranges(rng, family, radius, 2 if easy else MOST_FREE[quality], share)
    if "unlimited" in uses and quality == "bounded" and task != "bound" and not easy:
        ranges |= dict.fromkeys([("tx",), ("ty",), ("tx", "ty"), ("tx", "ty")][rng.integers(4)], (-np.inf, np.inf))
    factors = rng.choice([0.25, 0.7, 1, 1.3, 2.5], count) if "tolerances" in uses else None
    origin = rng.permutation(np.append(np.flatnonzero(rng.random(count) < 0.8), rng.integers(count, size=clutter)))
    is_copy = np.zeros(len(origin), bool)
    is_copy[np.unique(origin, return_index=True)[1]] = rng.random() < 0.85  # else nothing is planted
    noise = rng.normal(size=(len(origin), 2)) * np.where(is_copy, reach * rng.uniform(0.1, 0.6), radius / 2)[:, None]
    if rng.random() < 0.5:  # copies that only just match leave a narrow optimum, which an unsound bound loses
        noise[is_copy] *= 0.95 * reach / np.linalg.norm(noise[is_copy], axis=1, keepdims=True)
    if factors is not None:
        noise[is_copy] *= factors[origin[is_copy], None]
    uv = xy[origin] @ linear_matrix(truth).T + (truth["tx"], truth["ty"]) + noise

    labels = scene_labels = candidates = None
    if "labels" in uses:
        labels = rng.integers(count, size=(count, 2) if "several_labels" in uses else count)
        scene_labels = np.flip(labels[origin], axis=tuple(range(1, labels.ndim)))
    elif "candidates" in uses:
        proposed = rng.random((count, len(origin))) < 0.2
        candidates = rng.permutation(np.argwhere(proposed | (np.arange(count)[:, None] == origin)))
    weights = rng.integers(0, 13, count) / 4 if "weights" in uses else None
    free = sum(low < high for low, high in ranges.values())
    problem = Problem(
        id=f"random-{seed}-{index}",
        task=task,
        k=int(rng.integers(1, 4)) if "best_matches" in uses else None,
        family=family,
        ranges=ranges,
        pivot=(float(pivot[0]), float(pivot[1])),
        reach=reach if quality == "bounded" else reach / 3 * 3,
        sigma=None if quality == "bounded" else reach / 3,
        count="distinct" if "distinct" in uses else "reference",
        min_score=float(rng.choice([1, 1, 1, 2, 3])) - (0.375 if quality == "gaussian" else 0),
        accuracy=reach / 2000,
        gap={1: 0.002, 2: 0.03}.get(free, 0.1),
        max_boxes=int(rng.integers(1, 100)) if "max_boxes" in uses and task == "match" else None,
        reference=Points(_rounded(xy + pivot, reach), labels, weights, tolerances=factors),
        scene=Points(_rounded(uv + pivot, reach), scene_labels),
        candidates=candidates,
    )
    return _with_directions(problem, rng, truth, origin, "undirected" in uses) if "angles" in uses else problem


def _with_directions(
    problem: Problem, rng: np.random.Generator, truth: dict[str, float], origin: Integers, undirected: bool
) -> Problem:
    """Give each scene point the mapped direction of its `origin`, off by a little less or more than the tolerance."""
    tolerance, period = float(rng.choice([0.03, 0.25, 0.8, 2])), np.pi if undirected else 2 * np.pi
    problem = problem.with_columns("reference", angles=rng.uniform(-7, 7, len(problem.reference)).round(4))
    error = tolerance * rng.choice([0.3, 0.95, 0.95, 1.3], len(origin)) * rng.choice([-1, 1], len(origin))
    angles = Scorer(problem).mapped_angles(truth)[origin] + error + period * rng.integers(-1, 2, len(origin))
    return replace(
        problem.with_columns("scene", angles=angles.round(4)), angle_tolerance=tolerance, undirected=undirected
    )


def _truth_and_ranges(
    rng: np.random.Generator, family: str, radius: float, most_free: int, share: float
) -> tuple[dict[str, float], dict[str, tuple[float, float]]]:
    names = list(FAMILIES[family]().ranges)
    free = rng.permutation(names)[: max(rng.integers(1, most_free + 1, 2))]
    if rng.random() < 0.15:
        free = np.array(["tx", "ty"])
    spreads = {"tx": radius, "ty": radius, "angle": np.pi, "shear": 0.3}
    truth, ranges = {}, {}
    for name in names:
        spread = spreads.get(name, 0.4)
        value = rng.uniform(-spread, spread) + (1.3 if name.startswith("scale") else 0)
        width = 2 * share * spread * rng.choice([0.1, 0.4, 1]) * (name in free) / (2 if family == "affine" else 1)
        low = value - width * rng.uniform(-0.1, 1.1)
        truth[name], ranges[name] = value, (float(f"{low:.7g}"), float(f"{low + width:.7g}"))
    ranges["angle"] = ranges["angle"][0], min(ranges["angle"][1], ranges["angle"][0] + 2 * np.pi)
    return truth, ranges


def _rounded(xy: Floats, reach: float) -> Floats:
    """Keep digits down to a thousandth of the reach or less, for short files."""
    return xy.round(3 - int(np.floor(np.log10(reach))))
