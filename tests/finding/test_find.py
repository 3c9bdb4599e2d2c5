"""`find` places every copy of a part, once, and says what it saw."""

import json
import pickle

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from rast_ref import RastError
from rast_ref.finding import Template, find

SIZE = (240, 320)
POSES = [(80.3 + 70.6j, np.exp(0.4j)), (230.8 + 160.1j, np.exp(-2.5j))]
CORNERS = np.array([-40 - 30j, 40 - 30j, 40 - 10j, -16 - 10j, -16 + 40j, -40 + 40j])  # of the bracket


def errors(found, poses, middle=59.5 + 59.5j):
    """Give, for each true pose, the furthest that the nearest copy is off within 40 pixels of the part's middle."""
    ring = 40 * 1j ** np.arange(4)
    placed = [
        (each.matrix[:2] @ [(ring + middle).real, (ring + middle).imag, np.ones(4)]).T @ [1, 1j] for each in found
    ]
    return [min(np.abs(each - centre - factor * ring).max() for each in placed) for centre, factor in poses]


def rows(z):
    return np.column_stack([z.real, z.imag])


def test_copies_are_placed_to_a_tenth_of_a_pixel(picture):
    found = find(picture("bracket"), picture("bracket", POSES, SIZE))
    assert (len(found), found.is_complete) == (2, True)
    assert max(errors(found, POSES)) < 0.1
    assert sorted(each.angle for each in found) == pytest.approx([-2.5, 0.4], abs=0.003)
    assert all(each.share > 0.95 and each.residual < 0.15 and each.symmetry == 1 for each in found)


def test_overlapping_copies_and_one_cut_by_the_frame_say_what_was_unseen(picture):
    poses = [(100 + 100j, 1), (135 + 105j, np.exp(1.2j)), (300 + 120j, 1)]
    found = find(picture("bracket"), picture("bracket", poses, SIZE))
    assert len(found) == 3
    assert max(errors(found, poses)) < 0.2
    assert [each.share for each in found] == sorted((each.is_seen.mean() for each in found), reverse=True)
    cut = max(found, key=lambda each: each.x)
    assert not cut.is_seen[cut.outline[:, 0] > 320].any()
    assert cut.is_seen[cut.outline[:, 0] < 310].mean() > 0.95
    assert len(find(picture("bracket"), picture("bracket", poses, SIZE), min_share=0.97)) == 0


def test_ranges_of_scale_and_angle_are_searched_and_kept(picture):
    poses = [(80 + 80j, 0.8 * np.exp(3.1j)), (220 + 150j, 1.3 * np.exp(0.5j))]
    template, scene = Template(picture("bracket")), picture("bracket", poses, SIZE)
    assert max(errors(find(template, scene, scale=(0.7, 1.4)), poses)) < 0.25
    [across_pi] = find(template, scene, scale=(0.7, 1.4), angle=(3, 3.3))
    assert (across_pi.angle, across_pi.scale) == pytest.approx((3.1, 0.8), abs=0.005)
    [held] = find(template, scene, scale=1.29, angle=(0, 0.495))
    assert (held.angle, held.scale) == pytest.approx((0.495, 1.29))


def test_a_large_part_is_searched_shrunken_and_fitted_finely(picture):
    poses = [(400.4 + 300.7j, 5 * np.exp(1j))]
    found = find(picture("bracket", [(249.5 + 249.5j, 5)], (500, 500)), picture("bracket", poses, (640, 800)))
    assert found.tolerance > 2
    assert errors(found, [(poses[0][0], np.exp(1j))], middle=249.5 + 249.5j)[0] < 0.05


@pytest.mark.parametrize("tolerance", [None, 2.5])
def test_a_gear_is_placed_on_the_right_tooth(picture, tolerance):
    found = find(picture("gear"), picture("gear", POSES, SIZE), tolerance=tolerance)
    assert [each.symmetry for each in found] == [1, 1]
    assert max(errors(found, POSES)) < 0.1


@pytest.mark.parametrize(
    ("shape", "symmetry"), [("bar", 2), ("small bar", 2), ("flange", 2), ("plain gear", 14), ("washer", np.inf)]
)
def test_a_symmetric_part_is_listed_once(picture, shape, symmetry):
    found = sorted(find(picture(shape), picture(shape, POSES, SIZE)), key=lambda each: each.x)
    for each, (centre, factor) in zip(found, POSES, strict=True):
        assert each.symmetry == symmetry
        assert abs(complex(each.x, each.y) - centre) < 0.2
        if shape == "washer":
            assert each.angle is None
        else:
            assert np.exp(1j * symmetry * each.angle) == pytest.approx(factor**symmetry, abs=0.04)


def test_a_look_alike_that_barely_reaches_the_share_is_not_listed_beside_a_true_copy(picture):
    template, larger = Template(picture("bracket")), picture("bracket", [(230 + 150j, 1.03)], SIZE)
    share = find(template, larger, min_share=0.3)[0].share
    scene = np.minimum(larger, picture("bracket", POSES[:1], SIZE))
    assert [len(find(template, scene, min_share=share - margin)) for margin in (0.05, 0.15)] == [1, 2]


def blocks(seed):
    """Overlapping upright rectangles of any grey: the long lines and right angles of a room or a street."""
    rng, scene = np.random.default_rng(seed), np.full(SIZE, 0.5)
    for top, left, height, width in rng.integers((0, 0, 6, 6), (*SIZE, 70, 70), (150, 4)):
        scene[top : top + height, left : left + width] = rng.uniform(0.3, 0.9)
    return gaussian_filter(scene, 0.8) + rng.normal(0, 0.01, SIZE)


@pytest.mark.parametrize(("shape", "polarity"), [("small bar", True), ("small bar", False), ("bar", False)])
def test_a_plain_part_is_not_found_by_chance_in_clutter_but_a_true_copy_is(picture, shape, polarity):
    template = Template(picture(shape), polarity=polarity)
    for scene in map(blocks, range(2)):
        found = find(template, scene)
        assert (len(found), found.is_complete) == (0, True)
        assert found.rejected >= len(find(template, scene, false_alarms=np.inf)) > 0
        assert "left out as chance" in str(found)
        cover = picture(shape, POSES[:1], SIZE, noise=0, ground=0, ink=1)
        [copy] = find(template, scene + cover * (0.1 - scene))
        assert abs(complex(copy.x, copy.y) - POSES[0][0]) < 0.3


@pytest.mark.parametrize("shape", ["small bar", "bar", "washer", "bracket"])
def test_a_half_hidden_copy_on_a_plain_ground_is_beyond_chance(picture, shape):
    scene = picture(shape, POSES[:1], SIZE)
    scene[:, 83:150] = 0.5
    [copy] = find(picture(shape), scene)
    assert 0.5 <= copy.share < 0.7


@pytest.mark.parametrize("radius", [20, 30, 45])
def test_a_jagged_drawing_of_a_circle_is_round(radius):
    distance = np.hypot(*(np.indices((110, 110)) - 54.2)) - radius
    [copy] = find(1.0 - (np.abs(distance) < 0.5), (distance + 0.5).clip(0, 1))
    assert (copy.symmetry, copy.angle) == (np.inf, None)


def test_finding_nothing_says_what_was_tried(picture):
    scene = picture("bracket", [(160 + 120j, 1.5)], SIZE)
    assert "any angle and a scale of 1. For other sizes" in str(find(picture("bracket"), scene))
    assert "0 to 90 degrees and a scale of 0.9 to 1.1" in str(
        find(picture("bracket"), scene, angle=(0, np.pi / 2), scale=(0.9, 1.1))
    )


def test_polarity_is_kept_unless_it_is_ignored(picture):
    inverted = picture("bracket", POSES, SIZE, ground=0.2, ink=0.8)
    assert not find(picture("bracket"), inverted)
    assert max(errors(find(picture("bracket"), inverted, polarity=False), POSES)) < 0.1


def test_a_dim_scene_and_a_faint_part_need_no_options(picture):
    scene = picture("bracket", POSES, SIZE, noise=0.004, ground=0.1, ink=0.06)
    assert max(errors(find(picture("bracket"), scene), POSES)) < 0.3


@pytest.mark.parametrize("is_transparent", [False, True])
def test_a_drawing_of_one_pixel_lines_finds_the_filled_part_and_itself(picture, shapes, is_transparent):
    line = np.abs(shapes["bracket"](np.arange(-60, 60) + 1j * np.arange(-60, 60)[:, None])) < 0.5
    drawing = np.dstack([0 * line, 255 * line]).astype(np.uint8) if is_transparent else 1.0 - line
    found = find(drawing, picture("bracket", POSES, SIZE, ground=0.2, ink=0.8))
    assert len(found) == 2
    assert max(errors(found, POSES, middle=60 + 60j)) < 0.3
    [itself] = find(drawing, np.pad(1.0 - line, 30, constant_values=1))
    assert errors([itself], [(90 + 90j, 1)], middle=60 + 60j)[0] < 0.1


@pytest.mark.parametrize("order", ["corners", "closed", "dense", "shuffled", "millimetres", "file"])
def test_a_table_of_points_finds_the_part(picture, order, tmp_path):
    dense = np.linspace(CORNERS, np.roll(CORNERS, -1), 40, endpoint=False).T.ravel()
    z = {"closed": np.append(CORNERS, CORNERS[0]), "dense": dense, "millimetres": CORNERS / 20}.get(order, CORNERS)
    table = rows(np.random.default_rng(0).permutation(dense) if order == "shuffled" else z)
    if order == "file":
        np.savetxt(path := tmp_path / "outline.csv", table, delimiter=",", header="x,y", comments="")
        table = path
    scale = 20 if order == "millimetres" else 1
    found = sorted(find(table, picture("bracket", POSES, SIZE), scale=scale), key=lambda each: each.x)
    for each, (centre, factor) in zip(found, POSES, strict=True):
        assert pytest.approx([scale * factor, 1j * scale * factor, centre], abs=0.15) == (each.matrix[:2].T @ [1, 1j])
        assert each.share > 0.85


def test_a_table_may_hold_several_contours(picture):
    circle = np.exp(2j * np.pi * np.arange(60) / 60)
    found = find(rows(np.append(40 * circle, 20 * circle)), picture("washer", POSES, SIZE))
    assert [(each.share, each.angle) for each in found] == [(1, None), (1, None)]


def test_a_mask_or_transparency_hides_what_is_not_the_part(picture):
    template, scene, wanted = picture("bracket"), picture("bracket", POSES, SIZE), np.ones((120, 120), bool)
    template[65:115, 60:115] = np.indices((50, 55)).sum(axis=0) // 6 % 2
    wanted[60:, 55:] = False
    assert not find(template, scene)
    for found in (find(template, scene, mask=wanted), find(np.dstack([template * wanted, wanted]), scene)):
        assert [each.share > 0.95 for each in found] == [True, True]


def test_a_part_that_is_cut_out_is_known_by_its_silhouette(picture):
    cover = picture("bracket", noise=0, ground=0, ink=1)
    found = find(np.dstack([0 * cover, cover]), picture("bracket", POSES, SIZE, ground=0.3, ink=0.9))
    assert max(errors(found, POSES)) < 0.1


def test_a_tight_crop_is_enough(picture):
    [found] = find(picture("bar")[43:77, 18:102], picture("bar", POSES[:1], SIZE))
    assert abs(complex(found.x, found.y) - POSES[0][0]) < 0.3


def test_nothing_is_found_in_a_blank_or_other_scene(picture):
    for scene in (np.zeros(SIZE), picture("gear", POSES, SIZE), np.random.default_rng(0).random(SIZE)):
        found = find(picture("bracket"), scene)
        assert (len(found), found.is_complete) == (0, True)


@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"stop": lambda: True}])
def test_a_limit_leaves_the_list_incomplete(picture, limit):
    found = find(picture("bracket"), picture("bracket", POSES, SIZE), **limit)
    assert not found.is_complete
    assert "may be more" in str(found)


def test_results_as_text_json_and_overlay(picture):
    scene = picture("washer", [(60 + 60j, 1), (300 + 120j, 1)], SIZE)
    found = find(pickle.loads(pickle.dumps(Template(picture("washer")))), scene)
    assert "2 copies" in str(found)
    assert "is round" in str(found)
    first = json.loads(json.dumps(found.as_dict(), allow_nan=False))["instances"][0]
    assert (first["symmetry"], first["angle_degrees"], round(first["x"])) == ("round", None, 60)
    scene[:, :40] = 0.8
    drawn = np.asarray(find(picture("washer"), scene).overlay(Image.fromarray(scene)))
    assert (drawn[60, 100].tolist(), drawn[60, 20].tolist()) == ([0, 220, 60], [255, 0, 200])


@pytest.mark.parametrize(
    ("template", "options", "cause"),
    [
        (np.full((50, 50), 0.5), {}, "blank"),
        (np.ones((3, 3)), {}, "too small"),
        (None, {"mask": np.zeros((120, 120))}, "mask is white"),
        (None, {"mask": np.ones((10, 20))}, "20 x 10"),
        (None, {"scale": 5}, "larger than the scene"),
        (None, {"scale": 0.01}, "larger scale"),
        (None, {"scale": (2, 1)}, "reversed"),
        (None, {"min_share": 50}, "min_share"),
        (None, {"false_alarms": 0}, "false_alarms"),
        (None, {"tolerance": 0.1}, "tolerance"),
        ([(0, 0), (9, 9)], {}, "fewer than 3"),
        ([(0, 0), (50, 50), (50, 0), (0, 50)], {}, "crosses itself"),
        (np.random.default_rng(0).random((200, 2)), {}, "along an outline"),
    ],
)
def test_bad_input_is_refused_with_its_cause(picture, template, options, cause):
    with pytest.raises(RastError, match=cause):
        find(picture("bracket") if template is None else template, picture("bracket", POSES, SIZE), **options)
