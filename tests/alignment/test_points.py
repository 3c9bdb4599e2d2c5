"""`align` on lists of points."""

from dataclasses import dataclass

import numpy as np
import pytest

from rast_ref import RST, Affine, Bounded, Gaussian, Points, RastError, align
from rast_ref.alignment import align_instances, align_many
from rast_ref.alignment.report import report
from rast_ref.families import matrix_of
from rast_ref.families.ranges import Placement
from rast_ref.interfaces import Angle, Region
from rast_ref.points import transform

QUICK = {"effort": 0.1}


def grid(columns, rows):
    return 10.0 * np.indices((columns, rows)).reshape(2, -1).T


def same_rows(count):
    return np.arange(count).repeat(2).reshape(-1, 2).tolist()


@pytest.mark.parametrize(
    "parameters", [(0, 0, 0, 1), (12.5, -40, 0, 1), (0, 0, np.pi, 1), (5, 5, 1, 160), (5, 5, -1, 1e-6)], ids=str
)
def test_exact_copies_pair_every_point(stars, error, parameters):
    matrix = matrix_of(RST(), parameters)
    result = align(stars, transform(matrix, stars))
    assert error(result, matrix, stars) < 1e-6 * parameters[3]
    assert result.pairs.tolist() == same_rows(60)
    assert (result.match.score, result.match.upper_bound, result.match.status) == (60, 60, "optimal")
    assert result.rival is None


def test_a_handful_of_whole_numbers_matches_itself():
    toy = [(0, 0), (1, 0), (0, 2), (3, 1), (5, 5)]
    assert align(toy, np.add(toy, (2, 3))).pairs.tolist() == same_rows(5)


def test_the_matrix_is_the_least_squares_fit_to_the_pairs(stars, truth, rng):
    scene = rng.normal(transform(truth, stars), 1)[10:]
    result = align(stars[:50], scene, **QUICK)
    assert result.pairs.tolist() == [[i, i - 10] for i in range(10, 50)]
    source, target = stars[10:50] @ (1, 1j), scene[:40] @ (1, 1j)
    fitted = np.polyval(np.polyfit(source, target, 1), source)
    assert np.allclose(result.residuals, np.abs(fitted - target), atol=1e-6)
    assert np.allclose(result.inverse @ result.matrix, np.eye(3))


def test_the_refit_stays_inside_the_ranges(stars, truth):
    result = align(stars, transform(truth, stars), family=RST(scale=(1.0, 1.295), angle=(2.002, 3)), **QUICK)
    assert (result.parameters["scale"], result.parameters["angle"]) == (1.295, 2.002)


def test_a_mirrored_list_is_found_only_on_request(stars, truth, error):
    mirrored = truth @ np.diag([1, -1, 1])
    scene = transform(mirrored, stars)
    assert not align(stars, scene, **QUICK).found
    result = align(stars, scene, mirror=True)
    assert result.mirrored
    assert error(result, mirrored, stars) < 1e-6
    assert not align(stars, transform(truth, stars), mirror=True).mirrored


def test_units_offsets_and_row_order_change_no_pair(stars, truth, rng):
    scene = np.vstack([rng.normal(transform(truth, stars[15:]), 3), rng.uniform(-1000, 500, (30, 2))])
    pairs = align(stars, scene, **QUICK).pairs.tolist()
    assert len(pairs) >= 45
    assert align(stars * 1e-3, scene * 160, **QUICK).pairs.tolist() == pairs
    assert align(stars + 5e6, scene - 7e6, **QUICK).pairs.tolist() == pairs
    order = rng.permutation(len(scene))
    assert [[i, order[j]] for i, j in align(stars, scene[order], **QUICK).pairs] == pairs


@pytest.mark.parametrize("repeats", [[1] * 59 + [300], [2] * 60, [40] * 60], ids=["one", "twice", "frames"])
@pytest.mark.parametrize("jitter", [0, 0.3])
def test_repeats_and_strays_do_not_upset_the_defaults(stars, truth, rng, error, repeats, jitter):
    reference = np.vstack([rng.normal(stars.repeat(repeats, axis=0), jitter), [(-9999, -9999)]])
    scene = np.vstack([rng.normal(transform(truth, stars).repeat(repeats, axis=0), jitter), [(-9999, -9999)] * 3])
    result = align(reference, scene, **QUICK)
    assert error(result, truth, stars) < 1
    assert len(set(result.pairs[:, 0])) == len(set(result.pairs[:, 1])) == len(result.pairs) >= 60


def test_shrinking_onto_a_cluster_never_wins(stars, truth, rng, error):
    scene = np.vstack([rng.normal(transform(truth, stars[:25]), 1), rng.normal((-300, 200), 15, (200, 2))])
    assert error(align(stars, scene, family=RST(scale=(0.01, 3)), **QUICK), truth, stars) < 3


@pytest.mark.parametrize("swap", [False, True])
def test_a_sparse_subset_is_found_in_a_deep_list(rng, truth, error, swap):
    deep = rng.uniform(0, 1000, (1500, 2))
    lists = deep[:60], rng.permutation(rng.normal(transform(truth, deep), 0.2))
    result = align(*lists[:: 1 - 2 * swap])
    assert error(result, np.linalg.inv(truth) if swap else truth, lists[swap]) < 0.5
    assert result.problem.covers == "the pairs that hypotheses proposed"


def test_three_noisy_points_need_a_tolerance(truth, rng):
    three = np.array([(0.0, 0), (100, 10), (30, 70)])
    scene = rng.normal(transform(truth, three), 0.1)
    result = align(three, scene)
    assert (result.found, result.matrix) == (False, None)
    assert "a tolerance would decide it" in result.message
    assert align(three, scene, tolerance=0.5).pairs.tolist() == same_rows(3)


@pytest.mark.parametrize("seed", range(5))
def test_three_of_ten_surveyed_points(seed, error):
    rng = np.random.default_rng(seed)
    surveyed, matrix = rng.uniform(0, 40, (10, 2)), matrix_of(RST(), (600000, 5000000, seed, 1))
    targets = rng.normal(transform(matrix, surveyed[[2, 5, 7]]), 0.01)
    result = align(surveyed, targets, family=RST(scale=1), tolerance=0.05)
    assert error(result, matrix, surveyed[[2, 5, 7]]) < 0.05
    assert result.pairs.tolist() == [[2, 0], [5, 1], [7, 2]]


@pytest.mark.parametrize("noise", [0, 0.05])
def test_collinear_points_leave_an_affine_map_undetermined(rng, truth, noise):
    line = rng.uniform(0, 100, 20)[:, None] * (3, 1)
    reference, scene = rng.normal(line, noise), rng.normal(transform(truth, line), noise)
    result = align(reference, scene, family="affine", **QUICK)
    assert (result.verdict, result.found, result.matrix) == ("undetermined", False, None)
    assert align(reference, scene, **QUICK).found


@pytest.mark.parametrize("stretch", [1.05, 1.5])
def test_affine_maps_are_recovered(stars, rng, error, stretch):
    matrix = matrix_of(Affine(), (40, 50, -2.5, 2 * stretch, 2, 0.1))
    assert error(align(stars, rng.normal(transform(matrix, stars), 1), family="affine", **QUICK), matrix, stars) < 2


@dataclass(frozen=True, kw_only=True)
class Tilted(Placement):
    """A family with none of the usual names, and not linear. Its bounds are true but useless."""

    def shape_ranges(self):
        return {"turn": (-np.pi, np.pi), "zoom": (0.5, 2), "tilt": (-3e-4, 3e-4)}

    def warp_matrix(self, shape):
        return RST().warp_matrix(shape[:2]) + np.outer((0, 0, 1), (shape[2], 0, 0))

    def enclose(self, centres, half, box, z):
        turn, zoom, tilt = centres[:, box]
        position = zoom * np.exp(1j * turn) * z / (1 + tilt * z.real)
        moves = np.array([1j * half[0] * position, half[1] * position / zoom, half[2] * position * z.real])
        return Region(position, moves, 4 * np.abs(moves).sum(axis=0))


def test_any_family_is_refitted(stars, error):
    matrix = matrix_of(Tilted(), (10, 20, 3.1, 1.2, 1.5e-4))
    result = align(stars, transform(matrix, stars), family=Tilted(), **QUICK)
    assert error(result, matrix, stars) < 1e-6
    assert result.matrix[2, 2] == result.inverse[2, 2] == 1


def test_a_symmetric_grid_is_ambiguous_until_one_corner_is_missing():
    result = align(grid(10, 5), grid(10, 5) + 3, **QUICK)
    assert (result.verdict, result.matrix, result.rival.matched) == ("ambiguous", None, 50)
    assert align(grid(10, 5)[1:], grid(10, 5)[1:] + 3, **QUICK).pairs.tolist() == same_rows(49)


def test_grids_of_unlike_shape_are_ambiguous_until_the_ranges_decide(rng):
    small, large = rng.normal(grid(6, 5), 0.3), rng.normal(grid(9, 8), 0.3)
    assert align(small, large, **QUICK).verdict == "ambiguous"
    narrow = RST(tx=(8, 12), ty=(-2, 2), angle=(-0.1, 0.1), scale=(0.95, 1.05))
    assert len(align(small, large, family=narrow, **QUICK).pairs) == 30


def test_part_of_a_grid_is_placed_by_its_irregularities(rng, truth, error):
    beads = rng.normal(grid(14, 12), 0.7)
    assert error(align(beads[24:96], rng.normal(transform(truth, beads), 0.05), **QUICK), truth, beads) < 0.2


@pytest.mark.parametrize("shift", [35, 1.5])
@pytest.mark.parametrize("count", [30, 100, 300])
def test_hot_pixels_never_beat_the_scene(rng, shift, count):
    hot, sky = rng.uniform(0, 1000, (100, 2)), rng.uniform(0, 1000, (count, 2))
    result = align(np.vstack([hot, sky]), np.vstack([hot, rng.normal(sky + shift, 0.1)]), **QUICK)
    assert np.abs(transform(result.matrix, sky) - sky - shift).max() < 0.15
    assert np.allclose(result.rival.matrix, np.eye(3), atol=0.01) and not result.rival.shares_points


def test_several_instances(stars, truth, rng):
    scene = rng.normal(np.vstack([transform(truth, stars), stars[:40] + 1500]), 0.5)
    results = align_instances(stars, scene, 4, **QUICK)
    assert [len(result.pairs) for result in results] == [60, 40, 0]


def test_many_scenes(stars, rng):
    results = align_many(stars, [stars + 1, rng.uniform(0, 9, (20, 2)), stars + 2], **QUICK)
    assert [result.found and round(result.matrix[0, 2]) for result in results] == [1, False, 2]


def test_masks_and_zero_weights_leave_points_out(stars):
    even = np.arange(60) % 2 == 0
    assert align(stars, stars, scene_mask=even).pairs.tolist() == same_rows(60)[::2]
    assert align(Points(stars, weights=even), stars).pairs.tolist() == same_rows(60)[::2]
    left = np.tile(np.arange(1000) < 500, (1001, 1))
    assert align(stars, stars, reference_mask=left).pairs[:, 0].tolist() == np.flatnonzero(stars[:, 0] < 499.5).tolist()


@pytest.mark.parametrize("how", ["paired", "candidates", "labels"])
def test_correspondences_that_are_mostly_wrong(rng, truth, error, how):
    source, target = rng.uniform(0, 1000, (2, 400, 2))
    target = transform(truth, target)
    target[:25] = rng.normal(transform(truth, source[:25]), 1)
    if how == "labels":
        result = align(Points(source, np.arange(400)), Points(target, np.arange(400)), **QUICK)
    else:
        result = align(source, target, **{how: how == "paired" or same_rows(400)}, **QUICK)
    assert error(result, truth, source) < 2
    assert result.pairs.tolist() == same_rows(25)


@pytest.mark.parametrize("quality", ["gaussian", Gaussian(1.0), Bounded(3.0)], ids=str)
def test_qualities(stars, truth, rng, quality):
    result = align(stars, rng.normal(transform(truth, stars), 0.5), quality=quality, **QUICK)
    assert len(result.pairs) == 60
    assert result.problem.quality.reach == pytest.approx(result.tolerance)


def test_the_certificate_is_true_of_the_problem_kept_with_it(stars, truth, rng):
    result = align(stars[:20], rng.normal(transform(truth, stars[5:30]), 1))
    problem, moved = result.problem, transform(result.match.matrix, stars[:20])
    near = np.linalg.norm(moved[:, None] - problem.scene.xy, axis=2) <= problem.quality.reach
    assert result.match.score == min(near.any(axis=0).sum(), near.any(axis=1).sum()) == 15
    assert problem.solve().score == 15


def test_running_out_of_effort_is_not_called_no_match(rng):
    lists = rng.uniform(0, 1, (2, 12, 2))
    assert align(*lists).verdict == "no_match"
    for limit in ({"effort": 1e-6}, {"time_limit": 0}, {"stop": lambda: True}):
        result = align(*lists, **limit)
        assert (result.verdict, result.match.status) == ("gave_up", "stopped")
    assert align(*rng.uniform(0, 1, (2, 1100, 2)), effort=0.01).verdict == "gave_up"


@pytest.mark.parametrize("kind", ["uniform", "clustered", "lines", "whole numbers"])
def test_unrelated_lists_are_not_found(rng, kind):
    make = {
        "uniform": lambda: rng.uniform(0, 100, (40, 2)),
        "clustered": lambda: rng.normal(rng.uniform(0, 100, (5, 2)).repeat(12, axis=0), 2),
        "lines": lambda: rng.uniform(0, 100, (40, 1)) * (1, 2),
        "whole numbers": lambda: rng.integers(0, 40, (150, 2)),
    }[kind]
    assert not any(align(make(), make(), effort=0.03).found for _ in range(2))


@pytest.mark.parametrize(("count", "on_frame", "seed"), [(150, 90, 1), (150, 90, 4), (300, 150, 1), (600, 240, 1)])
def test_unrelated_lists_do_not_match_by_their_frame(count, on_frame, seed):
    rng, lists = np.random.default_rng([seed, count]), []
    for _ in range(2):
        xy = rng.random((count, 2))
        xy[np.arange(on_frame), rng.integers(2, size=on_frame)] = rng.integers(2, size=on_frame)
        lists.append(rng.normal(xy * (500, 350), 0))
    assert (align(*lists, effort=0.05).evidence or -1) < 0


def test_a_list_that_lies_mostly_on_a_frame_is_still_found(rng, truth, error):
    xy = rng.normal(500, 800, (150, 2)).clip(0, 1000) + rng.normal(0, 0.01, (150, 2))
    assert error(align(xy, rng.normal(transform(truth, xy[30:]), 1), **QUICK), truth, xy) < 2


def test_an_optional_angle_is_reported_in_degrees(stars, truth):
    @dataclass(frozen=True, kw_only=True)
    class Optional(RST):
        angle: Angle | None = None

    text = report(align(stars, transform(truth, stars), family=Optional(angle=(0, np.pi)), **QUICK), verbose=True)
    assert "angle 0 to 180 degrees" in text and "angle 114.591559 degrees" in text


@pytest.mark.parametrize("few", [[], [(1, 2)], [(1, 2)] * 20, [(1, 2), (3, 4)]], ids=len)
def test_too_few_points_are_no_match(stars, few):
    assert align(few, stars, **QUICK).verdict == align(stars, few, **QUICK).verdict == "no_match"


def test_a_notebook_shows_names_as_text(tmp_path, stars):
    (tmp_path / "a&b.csv").write_text("x,y\n1,2\n")
    assert "a&amp;b.csv has too few" in align(tmp_path / "a&b.csv", stars)._repr_html_()


def test_no_common_label_is_named(stars):
    assert "labels" in align(Points(stars, ["a"] * 60), Points(stars, ["b"] * 60)).message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tolerance": 0}, "tolerance is 0"),
        ({"tolerance": 1, "quality": Bounded(2)}, "give one of them"),
        ({"family": "spline"}, "no family named"),
        ({"family": RST}, "or an instance"),
        ({"tolerence": 1}, "no option 'tolerence'"),
        ({"time_limit": -1}, "time_limit"),
        ({"preset": "paper"}, "for images"),
        ({"scene_mask": [True]}, "each of its 60 points"),
        ({"candidates": [(0, 60)]}, "60 and 60 points"),
        ({"settings": {"family": {"scale": (2, 1)}}}, "reversed"),
    ],
)
def test_bad_options_name_the_cause(stars, options, cause):
    with pytest.raises(RastError, match=cause):
        align(stars, stars, **options)


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ([(0, np.nan)], "the scene: xy is NaN"),
        (np.zeros((50, 3)), "two columns"),
        (np.zeros((2, 50)), "transposing"),
        (np.zeros((50, 50)), "two of one kind"),
        (np.zeros((200_001, 2)), "the limit"),
    ],
)
def test_bad_inputs_name_the_cause(stars, scene, cause):
    with pytest.raises(RastError, match=cause):
        align(stars, scene)
