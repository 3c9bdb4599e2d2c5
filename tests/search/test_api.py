"""What callers of `match`, `best_matches` and `match_many` can rely on."""

import math

import numpy as np
import pytest

from benchmarks import problems
from rast_ref import RST, Affine, Bounded, Gaussian, Points, RastError, best_matches, match, match_many, score
from rast_ref.points import transform
from rast_ref.search import SuccessiveMatches

SHIFT = RST(angle=0, scale=1)
CORNER = np.array([(0, 0), (30, 0), (0, 10), (17, 23)], float)
both_loops = pytest.mark.parametrize("method", ["batched", "textbook"])


@both_loops
@pytest.mark.parametrize(
    ("reference", "scene", "options"),
    [
        (Points([]), Points(CORNER), {}),
        (Points(CORNER, [1, 2, 3, 4]), Points([], []), {}),
        (Points(CORNER, [1, 2, 3, 4]), Points(CORNER, [5, 6, 7, 8]), {}),
        (CORNER, CORNER, {"candidates": []}),
        (CORNER, CORNER, {"min_score": 5}),
        (CORNER, CORNER + 1000, {"family": RST(tx=(-5, 5), ty=(-5, 5))}),
        (Points(CORNER, weights=[0, 0, 0, 0]), CORNER, {}),
    ],
)
def test_no_match(reference, scene, options, method):
    found = match(reference, scene, quality=Bounded(1), method=method, **options)
    assert (found.status, found.matrix, found.score, found.pairs.shape) == ("no_match", None, 0, (0, 2))
    assert 0 <= found.upper_bound < options.get("min_score", 1)


def test_a_min_score_of_zero_always_gives_a_transformation():
    found = match([], CORNER, RST(scale=(2, 3)), Bounded(1), min_score=0)
    assert (found.status, found.score, found.upper_bound, found.parameters["scale"]) == ("optimal", 0, 0, 2)


@both_loops
@pytest.mark.parametrize("family", [RST(), Affine(), SHIFT])
def test_one_point_and_duplicates(family, method):
    assert match([(3, 4)], [(50, 60)], family, Bounded(1), method=method).score == 1
    same = {
        "reference": [(3, 4)] * 5,
        "scene": [(50, 60)] * 2,
        "family": family,
        "quality": Bounded(1),
        "method": method,
    }
    assert (match(**same).score, match(**same, count="distinct").score) == (5, 2)


@pytest.mark.parametrize(("x", "expected"), [(3.0, 1), (math.nextafter(3.0, 4) + 1e-15, 0)])
def test_a_distance_equal_to_the_tolerance_matches(x, expected):
    found = match([(0, 0)], [(x, 4)], RST(tx=0, ty=0, angle=0, scale=1), Bounded(5))
    assert (found.score, found.upper_bound, found.status) == (expected, expected, "optimal" if expected else "no_match")


@both_loops
def test_an_angle_range_may_cross_pi(method):
    turn = RST().warp_matrix([-3.1, 1])
    found = match(CORNER, transform(turn, CORNER), RST(angle=(3.0, 3.3), scale=1), Bounded(0.1), method=method)
    assert found.score == 4
    assert found.parameters["angle"] == pytest.approx(2 * math.pi - 3.1, abs=0.01)


def test_ranges_are_measured_about_the_pivot():
    half_turn = 2 * np.array([100, 50]) - CORNER
    found = match(CORNER, half_turn, RST(tx=0, ty=0, scale=1, pivot=(100, 50)), Bounded(0.1))
    assert np.abs(transform(found.matrix, CORNER) - half_turn).max() <= 0.1


@pytest.mark.parametrize(("offset", "unit"), [(5e6, 1), (0, 1e-20), (1e25, 1e20)])
def test_offsets_and_units_change_nothing(offset, unit):
    planted = problems.clutter(seed=1, others=40)
    expected = planted.solve().score
    reference, scene = planted.reference.xy * unit + offset, planted.scene.xy * unit - offset
    found = match(reference, scene, RST(scale=(0.8, 1.25)), Bounded(2 * unit))
    assert (found.score, found.status) == (expected, "optimal")


def test_one_stray_point_does_not_stall_the_search():
    planted = problems.affine(seed=2)
    reference = Points(np.vstack([planted.reference.xy, (-99999, -99999)]), np.append(planted.reference.labels, 0))
    found = match(reference, planted.scene, planted.family, Bounded(2), max_tests=10**8)
    assert (found.score, found.status) == (planted.solve().score, "optimal")


def test_weights_decide():
    reference = Points([(0, 0), (10, 0), (0, 50)], ["a", "b", "c"], weights=[1, 1, 2.5])
    found = match(reference, Points([(0, 0), (10, 0), (70, 70)], ["a", "b", "c"]), SHIFT, Bounded(1))
    assert (found.score, found.upper_bound, found.pairs.tolist()) == (2.5, 2.5, [[2, 2]])


@both_loops
def test_weights_that_sum_to_min_score_reach_it(method):
    for n in range(2, 40):
        xy = np.column_stack([np.arange(n), np.arange(n) ** 2])
        found = match(Points(xy, range(n), np.full(n, 1 / n)), Points(xy, range(n)), SHIFT, Bounded(1), method=method)
        assert (found.status, len(found.pairs)) == ("optimal", n)


def test_score_follows_the_rules_of_match():
    reference, scene = Points([(0, 0), (0, 0.1), (9, 9)], [1, 1, 2], [1, 2, 4]), Points([(0, 0), (9, 9)], [1, 3])
    rules = [{}, {"count": "distinct"}, {"candidates": [(0, 0), (2, 1)]}]
    assert [score(reference, scene, np.eye(3), Bounded(1), **each) for each in rules] == [3, 2, 5]


def test_a_table_is_read_by_its_column_names():
    table = np.rec.fromarrays(CORNER.T[::-1], names="y,x")
    assert score(table, CORNER[:, None], np.eye(3), Bounded(0.1)) == 4


def test_any_shared_label_makes_a_pair():
    reference, scene = Points(CORNER[:3], [[1, 2], [3, 4], [5, 6]]), Points(CORNER[:3], [[2, 1], [9, 3], [7, 8]])
    assert match(reference, scene, SHIFT, Bounded(1)).pairs.tolist() == [[0, 0], [1, 1]]


def test_candidates_replace_labels():
    reference, scene = Points(CORNER, [1, 1, 1, 1]), Points(CORNER, [2, 2, 2, 2])
    found = match(reference, scene, SHIFT, Bounded(1), candidates=[(3, 3), (1, 1), (3, 3), (0, 2)])
    assert found.pairs.tolist() == [[1, 1], [3, 3]]


def test_a_smooth_score_is_within_the_gap_of_its_bound():
    found = match(CORNER, CORNER * 1.02, SHIFT, Gaussian(1), gap=0.001)
    assert found.status == "optimal"
    assert found.score < found.upper_bound <= found.score * 1.001


def test_inputs_are_copied():
    xy = CORNER.copy()
    points = Points(xy)
    xy[0] = 99
    assert (points.xy == CORNER).all()


def test_best_matches_come_in_order_and_share_no_scene_point():
    scene = np.vstack([CORNER[:3] + 200, CORNER, CORNER[:2] - 300])
    found = best_matches(CORNER, scene, 5, family=SHIFT, quality=Bounded(0.5), min_score=2)
    assert [each.pairs[:, 1].tolist() for each in found] == [[3, 4, 5, 6], [0, 1, 2], [7, 8]]


def test_successive_matches_take_the_best_of_several_scenes():
    scenes = [np.vstack([CORNER[:2], CORNER[:3] + 200]), np.vstack([CORNER[:3] - 90, CORNER])]
    remaining = SuccessiveMatches(CORNER, scenes, SHIFT, Bounded(0.5), min_score=2)
    remaining.remove(1, [0, 1])
    taken = [(number, found.pairs[:, 1].tolist()) for number, found in iter(remaining.take, None)]
    assert taken == [(1, [3, 4, 5, 6]), (0, [2, 3, 4]), (0, [0, 1])]
    assert SuccessiveMatches(CORNER, scenes, SHIFT, Bounded(0.5), penalties=[0, 1.5]).take()[0] == 0


def test_best_matches_says_when_a_limit_ended_it():
    (found,) = best_matches(CORNER, CORNER, 3, quality=Bounded(0.5), time_limit=0)
    assert found.status == "stopped"


def test_match_many_equals_match_with_any_number_of_workers():
    planted = [problems.patches(seed, 300, 300, words=300) for seed in range(3)]
    for jobs in (1, 2):
        found = match_many(
            [(p.reference, p.scene) for p in planted], family=planted[0].family, quality=Bounded(4), jobs=jobs
        )
        assert [each.parameters for each in found] == [p.solve().parameters for p in planted]


def solve(**options):
    return match(**{"reference": CORNER, "scene": CORNER, "quality": Bounded(1), **options})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Points([(0, 0), (1, math.nan)]), "NaN.*row 1"),
        (lambda: Points([(0, math.inf)]), "infinite"),
        (lambda: Points([(0, 0, 0)]), r"shape \(1, 3\)"),
        (lambda: Points([1, 2]), r"shape \(2,\)"),
        (lambda: Points([(0, 0), (1,)]), "unequal length"),
        (lambda: Points([("a", "b")]), "real numbers"),
        (lambda: Points([(1j, 0)]), "real numbers"),
        (lambda: Points(np.ma.masked_equal(CORNER, 30)), "masked"),
        (lambda: Points(CORNER, [1, 2]), "each of 4 points"),
        (lambda: Points(CORNER, [1, 2, 3, math.nan]), "NaN"),
        (lambda: Points(CORNER, [1, 2, 3, None]), "missing"),
        (lambda: Points(CORNER, weights=[1, 1, -1, 1]), "negative in row 2"),
        (lambda: Points(CORNER, weights=[1]), "one weight"),
        (lambda: RST(tx=(5, -5)), "tx is reversed"),
        (lambda: RST(angle=(3.0, -3.0)), "angle is reversed"),
        (lambda: RST(angle=(0, 360)), "degrees"),
        (lambda: RST(scale=(0, 1)), "above 0"),
        (lambda: RST(scale=(1, math.inf)), "finite"),
        (lambda: RST(ty=math.nan), "NaN"),
        (lambda: RST(tx=(1, 2, 3)), "pair"),
        (lambda: RST(pivot=3), "pivot"),
        (lambda: Affine(scale_y=(-1, 1)), "singular"),
        (lambda: Bounded(0), "tolerance is 0"),
        (lambda: Bounded(-1), "above 0"),
        (lambda: Bounded(math.nan), "tolerance"),
        (lambda: Gaussian(1, cutoff=0), "cutoff"),
        (lambda: solve(scene=[1, 2, 3]), "the scene"),
        (lambda: solve(quality=None), "Bounded"),
        (lambda: solve(quality=2.0), "Bounded"),
        (lambda: solve(family=RST), r"RST\(\)"),
        (lambda: solve(count="pairs"), "count"),
        (lambda: solve(method="fast"), "method"),
        (lambda: solve(accuracy=0), "accuracy"),
        (lambda: solve(gap=None), "gap"),
        (lambda: solve(time_limit=-1), "time_limit"),
        (lambda: solve(min_score=math.nan), "min_score"),
        (lambda: solve(max_memory=1000), "at least"),
        (lambda: solve(stop=True), "function"),
        (lambda: solve(candidates=[(0, 4)]), r"\[0, 4\] in row 0"),
        (lambda: solve(candidates=[(0, -1)]), "in row 0"),
        (lambda: solve(candidates=[(0.0, 1.0)]), "integer"),
        (lambda: solve(reference=Points(CORNER, list("abcd")), scene=Points(CORNER, [1, 2, 3, 4])), "strings"),
        (lambda: solve(reference=np.zeros((10**5, 2)), scene=np.zeros((10**5, 2))), "10,000,000,000 candidate pairs"),
        (lambda: best_matches(CORNER, CORNER, 0, quality=Bounded(1)), "k is 0"),
        (lambda: match_many([(CORNER, CORNER), (CORNER, [1])], quality=Bounded(1)), "problem 1: the scene"),
        (lambda: match_many([CORNER], quality=Bounded(1)), "not a pair"),
        (lambda: match_many([], quality=Bounded(1), jobs=0), "jobs"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(RastError, match=cause):
        call()
