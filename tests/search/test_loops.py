"""The loops and their openings agree, find what was planted, and stop with valid bounds."""

import itertools
import tracemalloc

import numpy as np
import pytest

from benchmarks import problems
from rast_ref import RST, Affine, Bounded, Gaussian, Points, match
from rast_ref.points import transform
from rast_ref.search.fast import strategy


def agree(*answers):
    return max(found.score for found in answers) <= min(found.upper_bound for found in answers) * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(2))
def test_both_loops_agree(family, quality, seed, small_sets, plain_score):
    sets, count = small_sets(seed, family, weighted=seed == 1), ["reference", "distinct"][seed]
    options = {"count": count, "gap": 0.1}
    fast = match(*sets, family, quality, **options)
    slow = match(*sets, family, quality, method="textbook", max_boxes=6000, **options)
    assert fast.status == "optimal"
    assert slow.status == "optimal" or "scale_x" in family.ranges  # six parameters are too many for one box at a time
    assert agree(fast, slow)
    for found in (fast, slow):
        assert found.score == pytest.approx(plain_score(*sets, quality, found.matrix, count), rel=1e-12)
        assert all(low <= found.parameters[name] <= high for name, (low, high) in family.ranges.items())


@pytest.mark.parametrize("count", ["reference", "distinct"])
@pytest.mark.parametrize("true", [0, 5])
def test_the_openings_agree(quality, count, true, small_sets, monkeypatch):
    class WithoutLeads(RST):
        shapes_taking = None

    class WithoutAccelerations(RST):
        linear = False

    monkeypatch.setattr(strategy, "WIDE", 0)
    monkeypatch.setattr(strategy, "TRIAL_TESTS", 10_000)  # the Hough transform then takes over midway
    for seed, ranges in enumerate([{"scale": (0.7, 1.4)}, {"tx": (-9, 5), "ty": (0, 20), "angle": (2, 5), "scale": 1}]):
        sets = small_sets(seed, RST(**ranges), weighted=seed, true=true)
        answers = [
            match(*sets, kind(**ranges), quality, count=count, gap=0.05)
            for kind in (RST, WithoutLeads, WithoutAccelerations)
        ]
        assert {found.status for found in answers} == {"optimal"}
        assert agree(*answers)


@pytest.mark.parametrize("far", [1e5, 1e7])
def test_a_far_stray_does_not_hold_up_the_search(far):
    planted = problems.affine(seed=3)
    sets = [Points([*each.xy, (far, 0.7 * far)], [*each.labels, 0]) for each in (planted.reference, planted.scene)]
    found = match(*sets, Affine(angle=(-0.3, 0.3), scale=(0.8, 1.25)), Bounded(2), max_tests=50_000_000)
    assert (found.status, found.score >= 30) == ("optimal", True)


def test_work_on_a_strong_match_grows_with_the_pairs_and_not_their_square():
    few, many = (problems.paired(1, pairs, pairs // 2).solve() for pairs in (1000, 10_000))
    assert (few.status, many.status, many.score >= 5000) == ("optimal", "optimal", True)
    assert many.tests < 30 * few.tests


@pytest.mark.parametrize("count", ["reference", "distinct"])
def test_a_shift_of_many_weighted_pairs_is_the_same_by_either_opening(count, monkeypatch):
    planted = problems.parts(seed=4, pairs=10_000)
    swept = planted.solve(count=count)
    monkeypatch.setattr(strategy, "MANY_PAIRS", np.inf)
    cut = planted.solve(count=count)
    assert swept.tests != cut.tests
    assert (swept.status, swept.score) == ("optimal", pytest.approx(cut.score, rel=1e-11))


def test_a_strong_affine_match_of_many_points_is_proved_with_little_work():
    found = problems.affine(2, points=600, true=300, scene=3000, labels=500).solve(max_tests=40_000_000)
    assert (found.status, found.score >= 300) == ("optimal", True)


def test_refitting_after_every_beam_search_changes_no_answer(family, quality, small_sets, plain_score, monkeypatch):
    sets = small_sets(2, family, weighted=True)
    plain = match(*sets, family, quality, gap=0.1)
    monkeypatch.setattr(strategy, "BEFORE_REFITS", 0)
    refitted = match(*sets, family, quality, gap=0.1)
    assert agree(plain, refitted)
    assert refitted.score == pytest.approx(plain_score(*sets, quality, refitted.matrix), rel=1e-12)
    assert all(low <= refitted.parameters[name] <= high for name, (low, high) in family.ranges.items())


def test_an_anchor_keeps_its_other_partners():
    """Scene points that only the first reference point reaches count towards "distinct"."""
    reference, scene = [(0, 0), (100, 0), (100, 0.1)], [(0, 0), (0, 0.5), (100, 0)]
    labels = {"reference": [0, 1, 1], "scene": [0, 0, 1]}
    found = match(
        Points(reference, labels["reference"]), Points(scene, labels["scene"]), quality=Bounded(1), count="distinct"
    )
    assert (found.score, found.status) == (3, "optimal")


@pytest.mark.parametrize("maker", [problems.clutter, problems.paired, problems.affine, problems.patches])
@pytest.mark.parametrize("smooth", [False, True])
def test_a_planted_transformation_is_recovered(maker, smooth):
    planted = maker(seed=7)
    found = planted.solve(Gaussian(planted.tolerance / 2) if smooth else None, gap=0.02)
    xy = planted.reference.xy[found.pairs[:, 0]]
    assert found.status == "optimal"
    assert len(xy) >= 14
    assert np.abs(transform(found.matrix, xy) - transform(planted.truth, xy)).max() < 2 * planted.tolerance


@pytest.mark.parametrize("maker", [problems.clutter, problems.affine, problems.patches])
@pytest.mark.parametrize("method", ["batched", "textbook"])
def test_a_limit_leaves_a_valid_bound(maker, method):
    planted = maker(seed=8)
    best = planted.solve().score
    polls = itertools.count()
    limits = [
        {"max_boxes": 0},
        {"max_boxes": 50},
        {"max_tests": 30_000},
        {"time_limit": 0},
        {"stop": lambda: next(polls) > 2},
    ]
    for limit in limits:
        found = planted.solve(method=method, **limit)
        assert found.status == "stopped"
        assert found.score <= best <= found.upper_bound <= len(planted.reference)


@pytest.mark.parametrize("maker", [problems.clutter, problems.affine, problems.patches])
def test_stopping_at_any_step_leaves_a_valid_bound(maker, monkeypatch):
    monkeypatch.setattr(strategy, "FEW_PAIRS", 0)  # the affine problem then goes to the Hough transform
    planted = maker(seed=9)
    best = planted.solve().score
    for step in (1, 3, 6, 10, 15, 22, 30, 45):
        polls = itertools.count()
        found = planted.solve(stop=lambda: next(polls) >= step)  # noqa: B023
        assert found.score <= best <= found.upper_bound
        assert found.status == ("optimal" if found.score == found.upper_bound else "stopped")


@pytest.mark.parametrize("offset", [0, 1e7])
def test_boxes_about_anchors_keep_to_limits_on_the_shift(offset, monkeypatch):
    planted = problems.clutter(0, 10, 8, 15)
    reference, scene = (each.xy + offset for each in (planted.reference, planted.scene))
    tx, ty = planted.truth[:2, 2]
    for beyond in (-1, 1, 2, 4):  # the planted shift is inside the limits, or just outside
        family = RST(tx=(tx + beyond, tx + 9), ty=(ty - 9, ty + 9), scale=(0.8, 1.25), pivot=(offset, offset))
        found = []
        for method in ("anchor pairs", "branching"):
            monkeypatch.setattr(strategy, "choose", lambda *_, method=method: method)
            found.append(match(reference, scene, family, Bounded(2)))
        assert (found[0].score, found[0].status) == (found[1].score, "optimal")


def test_the_search_leaves_numpys_settings_alone():
    before = np.getbufsize()
    problems.clutter(0, 10, 8, 15).solve()
    assert np.getbufsize() == before != strategy.BUFFER


def test_a_stop_that_is_asked_for_once_holds():
    planted, polls = problems.clutter(seed=9), itertools.count()
    assert planted.solve(stop=lambda: next(polls) == 1).status == "stopped"


@pytest.mark.parametrize("method", ["batched", "textbook"])
def test_an_endless_tie_is_unresolved(method):
    """Two partners are exactly twice the tolerance apart, so only a surface of transformations reaches both."""
    reference, scene = Points([(1, 2), (1, 2)], [0, 1]), Points([(0.1, 0.3), (0.1 + 1.2, 0.3 + 1.6)], [0, 1])
    found = match(reference, scene, RST(tx=(-9, 9), ty=0.7, angle=(-1, 1)), Bounded(1), method=method)
    assert found.upper_bound == 2
    assert (found.score, found.status) in [(1, "unresolved"), (2, "optimal")]


def test_a_tie_on_whole_pixels_is_attained():
    found = match(
        Points([(0, 0), (0, 0)], [0, 1]),
        Points([(3, 7), (11, 7)], [0, 1]),
        RST(tx=(-50, 61), angle=0, scale=1),
        Bounded(4),
    )
    assert (found.score, found.status, found.parameters["tx"]) == (2, "optimal", 7)


@pytest.mark.parametrize("family", [RST(), RST(angle=(-0.2, 0.2), scale=(0.9, 1.1))])
@pytest.mark.parametrize("kind", ["noise", "grid", "coincident", "two heaps"])
def test_memory_stays_under_the_cap(kind, family):
    rng, cap = np.random.default_rng(5), 64 * 2**20
    grid = np.indices((18, 18)).reshape(2, -1).T * 10.0
    sets = {
        "noise": rng.uniform(0, 200, (2, 320, 2)),
        "grid": (grid, grid * 1.03 + rng.normal(0, 1.5, grid.shape)),
        "two heaps": (rng.normal(0, 1, (2, 200, 2)) + rng.integers(2, size=(2, 200, 1)) * 300),
        "coincident": (np.zeros((320, 2)), np.ones((320, 2))),
    }[kind]
    tracemalloc.start()
    found = match(*sets, family, Bounded(2), max_memory=cap, max_tests=10_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cap
    assert found.score <= found.upper_bound <= len(sets[0])


@pytest.mark.parametrize(("megabytes", "points"), [(1, 35), (4, 60), (16, 140)])
@pytest.mark.parametrize("rules", [{}, {"angle_tolerance": 1}, {"quality": Gaussian(1)}, {"method": "textbook"}])
def test_a_small_memory_cap_holds(megabytes, points, rules):
    rng, cap = np.random.default_rng(6), megabytes * 2**20
    sets = [Points(rng.uniform(0, 200, (points, 2)), angles=rng.uniform(0, 7, points)) for _ in range(2)]
    tracemalloc.start()
    match(*sets, Affine(), **{"quality": Bounded(2), **rules}, max_memory=cap, max_tests=1_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cap
