"""Directions and per-point tolerances: both loops bound them soundly, and prove the same optimum."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

from rast_ref import RST, Affine, Bounded, Gaussian, Points, RastError, best_matches, match, score
from rast_ref.interfaces import matrix_of
from rast_ref.interval import IntervalFamily
from rast_ref.points import transform
from rast_ref.search import Problem, candidate_pairs
from rast_ref.search.fast import strategy
from rast_ref.search.fast.anchor_pairs import Anchors
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.children import Children
from rast_ref.search.fast.residuals import Residuals
from rast_ref.search.fast.second_order import planes_above
from rast_ref.search.fast.space import Space
from rast_ref.search.incumbent import Incumbent, Limits
from rast_ref.search.textbook import bounded

both_loops = pytest.mark.parametrize("method", ["batched", "textbook"])
SHIFT = RST(angle=0, scale=1)


@dataclass(frozen=True, kw_only=True)
class Stretch(IntervalFamily):
    """A linear plugin that knows nothing of directions."""

    linear: ClassVar[bool] = True

    def shape_ranges(self):
        return {"stretch": (0.3, 3.0)}

    def warp(self, z, stretch):
        return stretch * z.real + 1j * z.imag


FAMILIES = {
    "rst": RST(scale=(0.7, 1.4)),
    "across pi": RST(angle=(2.6, 3.7), scale=1, pivot=(5, -3)),
    "shift": SHIFT,
    "affine": Affine(angle=(3.0, 3.3), scale=(0.95, 1.05), shear=(-0.05, 0.05)),
    "plugin": Stretch(),
}
RULES = [(0.05, False), (0.3, True), (1.0, False), (1.4, True), (math.pi / 2, False), (2.3, False)]


def oriented_sets(rng, family, tolerance, undirected):
    """Plant a match whose directions, near +-pi, are off by about the angle tolerance. Give its parameters too."""
    truth = np.array([rng.uniform(max(low, -9), min(high, 9)) for low, high in family.ranges.values()])
    matrix, xy, labels = matrix_of(family, truth), rng.uniform(-20, 20, (6, 2)), rng.integers(3, size=6)
    angles = math.pi * rng.integers(-3, 4, 6) + rng.normal(0, 0.5, 6)
    x, y = matrix[:2, :2] @ [np.cos(angles), np.sin(angles)]
    turned = np.arctan2(y, x) + tolerance * rng.uniform(-1.3, 1.3, 6) + undirected * math.pi * rng.integers(2, size=6)
    scene = np.vstack([transform(matrix, xy) + rng.normal(0, 0.6, (6, 2)), rng.uniform(-30, 30, (4, 2))])
    reference = Points(xy, labels, rng.uniform(0.5, 2, 6), angles, rng.uniform(0.4, 2, 6))
    return reference, Points(scene, np.append(labels, labels[:4]), angles=np.append(turned, turned[:4])), truth


def plain_score(reference, scene, quality, matrix, tolerance, undirected):
    distance = np.linalg.norm((reference.xy @ matrix[:2, :2].T + matrix[:2, 2])[:, None] - scene.xy, axis=2)
    mapped = np.column_stack([np.cos(reference.angles), np.sin(reference.angles)]) @ matrix[:2, :2].T
    cosine = mapped / np.linalg.norm(mapped, axis=1)[:, None] @ [np.cos(scene.angles), np.sin(scene.angles)]
    allowed = (np.abs(cosine) if undirected else cosine) >= math.cos(tolerance)
    allowed &= np.equal.outer(reference.labels, scene.labels)
    return reference.weights @ (quality(distance / reference.tolerances[:, None]) * allowed).max(axis=1)


@pytest.mark.parametrize("name", FAMILIES)
def test_no_transformation_in_a_box_scores_more_than_its_bound(name, quality, monkeypatch):
    monkeypatch.setattr(strategy, "SETTLING_ENTRIES", 0)
    rng, family, pruned = np.random.default_rng(0), FAMILIES[name], 0
    for rules in RULES:
        for size in (0.01, 0.2, 1, 8):
            *sets, truth = oriented_sets(rng, family, *rules)
            problem = Problem(*sets, *candidate_pairs(*sets), family, quality, "reference", *rules)
            half = np.minimum(size / np.array([1, 1] + [15] * (len(truth) - 2)), (problem.high - problem.low) / 2)
            centre = np.clip(truth + half * rng.uniform(-1, 1, len(half)), problem.low + half, problem.high - half)
            incumbent = Incumbent(problem, Limits(1, 1e-3, 0, *[math.inf] * 4, None))
            pairs = np.column_stack([problem.i, problem.j])
            slow = bounded(problem, incumbent, centre - half, centre + half, pairs, math.inf)

            space = Space(problem, centroid=0j, origin=0j)
            root, ways = space.root(), (2,) * len(half)
            residuals = Residuals(space, Boxes(centre[:, None], half, root.bound, root.length, root.pair))
            bounds = np.minimum(Children(residuals, root.bound, ways).bound, residuals.upper_bounds())
            if hasattr(quality, "envelope"):
                bounds = np.minimum(bounds, planes_above(residuals, quality.envelope).bounds(ways).ravel())
            for u in np.vstack([rng.choice([-1, 1], (8, len(half))), rng.uniform(-1, 1, (8, len(half)))]):
                attained = plain_score(*sets, quality, matrix_of(family, centre + u * half), *rules)
                assert attained <= min(slow.bound, bounds[np.ravel_multi_index(tuple(u > 0), ways)]) * (1 + 1e-12)
            at_centre = plain_score(*sets, quality, matrix_of(family, centre), *rules)
            assert residuals.best_centre(True)[1] <= at_centre * (1 + 1e-12)
            assert slow.centre_score == pytest.approx(at_centre)
            pruned += residuals.may_match.sum() < (residuals.least_distance <= residuals.reach).sum()
    assert pruned >= 5


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("rules", [RULES[1], RULES[2], RULES[5]])
def test_both_loops_agree(name, rules):
    family, quality = FAMILIES[name], Bounded(1.0)
    *sets, truth = oriented_sets(np.random.default_rng(1), family, *rules)
    options = {"angle_tolerance": rules[0], "undirected": rules[1]}
    fast = match(*sets, family, quality, **options)
    slow = match(*sets, family, quality, method="textbook", max_boxes=600, **options)
    assert fast.status == "optimal"
    assert max(slow.score, plain_score(*sets, quality, matrix_of(family, truth), *rules)) <= fast.score * (1 + 1e-12)
    assert fast.score <= slow.upper_bound * (1 + 1e-12)
    assert fast.score == pytest.approx(plain_score(*sets, quality, fast.matrix, *rules))
    assert fast.score == score(*sets, fast.matrix, quality, **options)


@pytest.mark.parametrize("rules", RULES)
def test_anchor_pairs_and_branching_agree(rules, monkeypatch):
    rng, family = np.random.default_rng(2), FAMILIES["rst"]
    for _ in range(4):
        sets, scores = oriented_sets(rng, family, *rules)[:2], []
        for method in ("anchor pairs", "branching"):
            monkeypatch.setattr(strategy, "choose", lambda *_, method=method: method)
            scores.append(match(*sets, family, Bounded(0.6), angle_tolerance=rules[0], undirected=rules[1]).score)
        assert scores[0] == pytest.approx(scores[1], rel=1e-11)


def rival_matches(rng, weighted):
    """Hide three matches of nearly equal size, on different points of the reference."""
    xy, angles, places, turned = rng.uniform(-60, 60, (20, 2)), rng.uniform(-4, 4, 20), [], []
    for size in rng.integers(7, 13) + np.arange(3):
        some, turn = rng.permutation(20)[:size], rng.uniform(-3, 3)
        places.append(transform(matrix_of(RST(), [*rng.uniform(0, 300, 2), turn, 1]), xy[some]))
        turned.append(angles[some] + turn + rng.uniform(-0.15, 0.15, size))
    order = rng.permutation(sum(map(len, places)))
    scene = Points(rng.normal(np.vstack(places), 0.2)[order], angles=np.concatenate(turned)[order])
    return Points(xy, weights=rng.uniform(0.3, 3, 20) if weighted else None, angles=angles), scene


@pytest.mark.parametrize("seed", range(6))
def test_screening_anchors_in_groups_loses_no_match(seed, monkeypatch):
    problem = *rival_matches(np.random.default_rng(seed), weighted=seed % 2), RST(scale=(0.9, 1.1)), Bounded(1)
    options = {"angle_tolerance": 0.2, "count": "distinct" if seed > 3 else "reference"}
    monkeypatch.setattr(strategy, "choose", lambda *_: "branching")
    best = match(*problem, **options).score
    monkeypatch.setattr(strategy, "choose", lambda *_: "anchor pairs")
    monkeypatch.setattr(strategy, "BRANCHING_COST", math.inf)
    assert match(*problem, **options).score == pytest.approx(best)
    for tests in (1, 100_000, 300_000):
        assert match(*problem, **options, max_tests=tests).upper_bound >= best * (1 - 1e-12)
    monkeypatch.setattr(Anchors, "_try_peak", lambda *_: None)  # so that only the screening can keep the match
    assert match(*problem, **options, min_score=best).score == pytest.approx(best)


@both_loops
def test_a_decoy_that_wins_on_positions_loses_with_directions(method):
    xy, angles = np.array([(0, 0), (30, 0), (0, 10), (17, 23), (9, 4)]), np.array([0.1, 3.1, -3.1, 1.0, 2.0])
    reference = Points(xy, angles=angles)
    scene = Points(np.vstack([xy[:4] + 100, xy - 100]), angles=np.append(angles[:4] + 0.1, angles + math.pi))
    options = {"family": SHIFT, "quality": Bounded(0.5), "method": method}
    for rules, expected in [
        ({}, (5, -100)),
        ({"angle_tolerance": 0.2}, (4, 100)),
        ({"angle_tolerance": 0.2, "undirected": True}, (5, -100)),
    ]:
        found = match(reference, scene, **options, **rules)
        assert (found.score, round(found.parameters["tx"], -1)) == expected
    assert [each.score for each in best_matches(reference, scene, 2, **options, angle_tolerance=0.2, min_score=3)] == [
        4
    ]


@both_loops
@pytest.mark.parametrize("family", [RST(), RST(tx=0, ty=0, scale=1), Affine()])
def test_one_point_at_the_pivot_fixes_the_angle(family, method):
    sets = Points([(0, 0)], angles=[0.3]), Points([(0, 0)], angles=[2.5])
    found = match(*sets, family, Bounded(1), angle_tolerance=0.01, method=method)
    assert (found.score, found.status) == (1, "optimal")


@both_loops
@pytest.mark.parametrize("degrees", [0, 45])
def test_a_turn_equal_to_the_angle_tolerance_agrees(degrees, method):
    xy, steps = np.arange(16).reshape(8, 2) ** 2, 45 * np.arange(8)
    sets = Points(xy, angles=np.radians(steps)), Points(xy + 3, angles=np.radians(steps + degrees))
    found = match(*sets, SHIFT, Bounded(1), angle_tolerance=math.radians(degrees), method=method)
    assert (found.score, found.status) == (8, "optimal")


@both_loops
@pytest.mark.parametrize("unit", [1, 1e-6])
def test_each_point_has_its_own_tolerance(unit, method):
    scene = np.array([(0, 0), (10, 2), (20, -2)]) * unit
    for tolerances, expected in [([0.1, 2.2, 2.2], 3), ([2.2, 0.1, 0.1], 2), ([0.1, 0.1, 0.1], 1)]:
        reference = Points(scene * (1, 0), tolerances=np.multiply(tolerances, unit))
        found = match(reference, scene, SHIFT, Bounded(1), method=method)
        assert (found.score, found.status) == (expected, "optimal")


def test_a_tolerance_widens_a_gaussian():
    assert score(Points([(0, 0)], tolerances=[2]), [(2, 0)], np.eye(3), Gaussian(1)) == pytest.approx(math.exp(-0.5))


class Curved(RST):
    linear = False


ARROW = Points([(0, 0)], angles=[0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Points([(0, 0)], angles=[0, 1]), "one angle for each of 1 points"),
        (lambda: Points([(0, 0)], angles=[math.nan]), "NaN"),
        (lambda: Points([(0, 0)], tolerances=[0]), "above 0"),
        (lambda: match(ARROW, [(0, 0)], RST(), Bounded(1), angle_tolerance=0.1), "the scene has none"),
        (lambda: match(ARROW, ARROW, Curved(), Bounded(1), angle_tolerance=0.1), "linear family"),
        (lambda: match(ARROW, ARROW, RST(), Bounded(1), angle_tolerance=15), "math.radians"),
        (lambda: match(ARROW, ARROW, RST(), Bounded(1), angle_tolerance=-1), "0 or more"),
        (lambda: score(ARROW, ARROW, np.ones((3, 3)), Bounded(1), angle_tolerance=0.1), "perspective"),
        (lambda: score(ARROW, ARROW, np.eye(2), Bounded(1)), "3x3"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(RastError, match=cause):
        call()
