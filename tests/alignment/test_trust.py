"""The tests that `found` must pass, each on inputs that a looser `align` would get confidently wrong."""

import itertools
import pickle

import numpy as np
import pytest
import pywt.data
from PIL import Image, ImageDraw
from scipy import ndimage

from benchmarks.align_jobs import different_boards
from rast_ref import RST, Points, RastError, align
from rast_ref.alignment import align_instances, align_many
from rast_ref.alignment.report import report
from rast_ref.families import matrix_of
from rast_ref.files.pictures import warp
from rast_ref.points import transform

QUICK = {"effort": 0.1}
TILTED = np.array([[0.9, -0.3, 40], [0.3, 0.9, 10], [2e-4, 1e-4, 1]])
PHOTO, OTHER = pywt.data.aero() / 255, pywt.data.ascent() / 255
CORNERS = np.array([(50, 50), (450, 50), (50, 450), (450, 450)])


def pose(tx=0, ty=0, angle=0, scale=1):
    return matrix_of(RST(), (tx, ty, angle, scale))


def noisy(image, rng):
    return rng.normal(image, 0.005).clip(0, 1)


def outline(rng):
    """Give a function that samples one smooth closed curve from a random start."""
    waves, phases = rng.uniform(4, 14, 5), rng.uniform(0, 7, 5)

    def sample(count):
        angle = 2 * np.pi * (np.arange(count) + rng.random()) / count
        z = (100 + np.cos(np.outer(angle, np.arange(2, 7)) + phases) @ waves) * np.exp(1j * angle)
        return np.column_stack([z.real, z.imag])

    return sample


def walls(corners, rng, count):
    """Sample a polygon at random places."""
    corners = np.array(corners, float)
    sides = np.roll(corners, -1, axis=0) - corners
    side = rng.choice(len(corners), count, p=np.hypot(*sides.T) / np.hypot(*sides.T).sum())
    return rng.normal(corners[side] + rng.random((count, 1)) * sides[side], 0.01)


def star_frame(xy, peaks, hot, rng):
    image = np.zeros((400, 500))
    for (x, y), peak in zip(xy, peaks, strict=True):
        image += peak * np.outer(*(np.exp(-((np.arange(n) - at) ** 2) / 4) for n, at in ((400, y), (500, x))))
    image[tuple(hot.T)] += 20000
    return rng.poisson(image + 1000).clip(0, 65535).astype(np.uint16)


@pytest.mark.parametrize("apart", [4, 40])
@pytest.mark.parametrize("how", ["side by side", "interleaved"])
def test_two_motions_are_never_blended(rng, truth, how, apart):
    xy = rng.uniform(0, 1000, (200, 2))
    second = xy[:, 0] < 500 if how == "side by side" else np.arange(200) < 100
    result = align(xy, rng.normal(transform(truth, xy) + np.outer(second, (apart, 0)), 0.3), **QUICK)
    shifts = sorted(
        (transform(each, xy) - transform(truth, xy))[:, 0].mean() for each in (result.matrix, result.rival.matrix)
    )
    assert shifts == pytest.approx([0, apart], abs=0.3)
    assert not result.rival.shares_points and "second motion" in result.message


def test_a_smooth_deformation_is_one_motion_and_counts_in_the_error(rng):
    xy = rng.uniform(-500, 500, (300, 2))
    bent = xy * (1 + 6e-8 * (xy**2).sum(axis=1, keepdims=True))
    result = align(xy, rng.normal(bent, 0.1), **QUICK)
    assert (len(result.pairs), result.rival) == (300, None)
    assert result.error == pytest.approx(
        np.sqrt(((transform(result.matrix, xy) - bent) ** 2).sum(axis=1).mean()), rel=0.1
    )


def test_agreement_in_one_corner_is_no_match(rng):
    reference, scene = rng.uniform(0, 1000, (2, 600, 2))
    corner = (reference < 350).all(axis=1)
    scene = np.vstack([scene[~(scene < 350).all(axis=1)], rng.normal(reference[corner], 0.2)]) + 20
    result = align(reference, scene, **QUICK)
    assert (result.verdict, result.matrix) == ("no_match", None) and result.agreement < 0.3
    assert align(reference, scene, reference_mask=corner, **QUICK).found


def test_a_shared_caption_is_no_match(rng):
    captioned = np.vstack([OTHER[:450], PHOTO[450:]])
    result = align(noisy(PHOTO, rng), noisy(captioned, rng), **QUICK)
    assert not result.found and "of the overlap" in result.message


@pytest.mark.parametrize(
    ("matrix", "name"),
    [(pose(5, 9, 2), "rst"), (pose(5, 9, 2) @ np.diag([1.1, 1, 1]), "affine"), (TILTED, "homography")],
)
@pytest.mark.parametrize("count", [40, 500])
def test_the_simplest_family_that_fits_is_chosen(rng, error, matrix, name, count):
    xy = rng.uniform(0, 1000, (count, 2))
    result = align(xy, rng.permutation(rng.normal(transform(matrix, xy), 0.2)))
    assert error(result, matrix, xy) < 0.5
    assert result.family_name == name and name in report(result)


def test_a_stated_family_is_kept_and_its_poor_fit_reported(rng):
    xy = rng.uniform(0, 1000, (300, 2))
    mild, gross = (align(xy, rng.normal(xy * (ratio, 1) + 9, 0.2), family="rst") for ratio in (1.02, 1.25))
    assert mild.family_name == "rst" and "poor fit" in mild.message and mild.error > 3
    assert not gross.found and "the family rst is off by" in gross.message


def test_a_default_range_is_widened_and_a_stated_one_is_not(rng, error):
    xy, sheared = rng.uniform(0, 1000, (300, 2)), np.array([[1, 0.55, 0], [0, 1, 0], [0, 0, 1]])
    assert error(align(xy, transform(sheared, xy), family="affine"), sheared, xy) < 1e-4
    held = align(xy, transform(sheared, xy), family="affine", settings={"family": {"shear": (0, 0.5)}})
    assert held.parameters["shear"] == 0.5 and "shear at the end of its range" in held.message


def test_a_photograph_in_perspective(rng, error):
    result = align(noisy(PHOTO, rng), noisy(warp(PHOTO, TILTED, (600, 520)), rng))
    assert error(result, TILTED, CORNERS) < 0.1 and result.agreement > 0.9


@pytest.mark.parametrize("kind", ["list", "outline", "photograph"])
def test_a_mirrored_input_asks_for_the_option(rng, stars, kind):
    sample = outline(rng)
    inputs = {
        "list": (stars, stars * (-1, 1)),
        "outline": (sample(200), sample(230) * (-1, 1)),
        "photograph": (PHOTO, PHOTO[:, ::-1]),
    }[kind]
    result = align(*inputs, effort=0.3)
    assert not result.found and "mirror=True" in result.message
    assert align(*inputs, mirror=True).mirrored


def test_a_tiled_picture_is_ambiguous(rng):
    tiles = np.tile(PHOTO[100:164, 100:164], (6, 6))
    assert align(noisy(tiles[20:200, 30:210], rng), noisy(tiles, rng), **QUICK).verdict == "ambiguous"


@pytest.mark.parametrize("corner", [0, 70, 140])
def test_a_shared_ruler_is_not_matched_with_itself_upside_down(rng, corner):
    pictures = [image[corner : corner + 360, :500].copy() for image in (PHOTO, OTHER)]
    for picture in pictures:
        picture[-50:] = 0.9
        for x in range(10, 495, 8):
            picture[slice(-45, -5) if x % 40 == 10 else slice(-35, -15), x : x + 2] = 0.1
    assert not align(*(noisy(ndimage.gaussian_filter(each, 0.7), rng) for each in pictures), **QUICK).found


def test_one_hole_settles_the_turn_of_a_gear(rng):
    y, x = np.indices((400, 400)) - 199.5
    radius, teeth = np.hypot(x, y), 15 * np.sign(np.cos(8 * np.arctan2(y, x)))
    gear = ndimage.gaussian_filter(0.1 + 0.7 * ((radius > 40) & (radius < 140 + teeth) & (np.hypot(x - 90, y) > 14)), 1)
    result = align(noisy(gear, rng), noisy(np.rot90(gear), rng), **QUICK)
    assert np.allclose(result.matrix, pose(0, 399, -np.pi / 2), atol=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_bricks_match_only_where_their_shades_do(seed):
    rng, (y, x) = np.random.default_rng(seed), np.indices((400, 560))
    row, along = y // 24, x + y // 24 % 2 * 30
    bricks = (
        np.where((y % 24 < 3) | (along % 60 < 3), 0.8, rng.uniform(0.35, 0.6, (17, 10))[row, along // 60]) for _ in "ab"
    )
    wall, other = (ndimage.gaussian_filter(each + rng.normal(0, 0.08, y.shape), 1.2) for each in bricks)
    assert not align(noisy(wall, rng), noisy(other, rng), **QUICK).found
    result = align(noisy(wall[:350, :480], rng), noisy(wall[31:, 70:], rng), **QUICK)
    assert np.allclose(result.matrix, pose(-70, -31), atol=0.1)


def test_two_evenly_sampled_arcs_are_no_match():
    rng, arcs = np.random.default_rng(1), [(100, 3, 120), (130, 4.5, 170)]
    first, second = (radius * np.exp(1j * np.linspace(0, angle, count)) for radius, angle, count in arcs)
    assert not align(*(rng.normal(np.column_stack([z.real, z.imag]), 0.2) for z in (first, second))).found


def test_an_outline_sampled_twice(rng, truth, error):
    sample = outline(rng)
    reference = sample(200)
    assert error(align(reference, rng.normal(transform(truth, sample(290)), 0.2)), truth, reference) < 0.4


@pytest.mark.parametrize("swap", [False, True])
def test_part_of_a_floor_plan(rng, error, swap):
    corners = [(0, 0), (9, 0), (9, 3), (12, 3), (12, 7), (5, 7), (5, 6), (3, 6), (2, 8), (0, 8)]
    plan = np.vstack([walls(corners, rng, 2500), walls([(13, 0), (22, 0), (22, 9), (13, 9)], rng, 1500)])
    matrix, scan = pose(3, -2, 1), walls(corners, rng, 500)
    scan = transform(np.linalg.inv(matrix), scan[scan[:, 0] > 1])
    result = align(*(scan, plan)[:: 1 - 2 * swap], family=RST(scale=1))
    assert error(result, np.linalg.inv(matrix) if swap else matrix, transform(matrix, scan) if swap else scan) < 0.05


def test_unrelated_curves_are_not_found(rng):
    rooms = (walls([(0, 0), (w, 0), (w, h), (0, h)], rng, 300) for w, h in ((4.3, 3.8), (8, 3.2)))
    assert not align(*rooms, **QUICK).found
    assert not align(outline(rng)(200), outline(rng)(200), **QUICK).found


def test_star_frames_with_hot_pixels(rng, error):
    xy, peaks, hot = (
        rng.uniform(0, (500, 400), (60, 2)),
        500 * (1 + rng.pareto(1, 60)),
        rng.integers(0, (400, 500), (300, 2)),
    )
    matrix = pose(3.3, -2.6, 0.004)
    assert error(align(*(star_frame(each, peaks, hot, rng) for each in (xy, transform(matrix, xy)))), matrix, xy) < 0.1


def test_a_plain_shape_against_its_negative(rng, error):
    shape, matrix = outline(rng)(300) + 150, pose(190, -60, 0.9, 1.1)
    mask = Image.new("L", (300, 300))
    ImageDraw.Draw(mask).polygon([tuple(point) for point in shape], 255)
    image = ndimage.gaussian_filter(np.asarray(mask) / 255, 1)
    assert (
        error(
            align(noisy(0.1 + 0.8 * image, rng), noisy(0.9 - 0.8 * warp(image, matrix, (380, 380)), rng)), matrix, shape
        )
        < 0.2
    )


def test_directions_tell_a_decoy_from_the_match(rng, stars):
    angles, scene = rng.uniform(-np.pi, np.pi, 60), np.vstack([stars[:40] + 3000, stars])
    reference, seen = Points(stars, angles=angles), Points(scene, angles=np.append(angles[:40], angles + np.pi))
    assert align(reference, seen, **QUICK).matrix[0, 2] == pytest.approx(3000)
    assert align(reference, seen, undirected=True, **QUICK).matrix[0, 2] == pytest.approx(0, abs=1e-6)
    with pytest.raises(RastError, match="give both sets angles"):
        align(stars, scene, angle_tolerance=0.1)


def test_errors_of_position_weigh_the_fit(rng, stars, truth, error):
    errors = np.where(np.arange(60) < 20, 0.02, 3)
    result = align(Points(stars, tolerances=errors), rng.normal(transform(truth, stars), errors[:, None]), **QUICK)
    assert error(result, truth, stars) < 0.05 and len(result.pairs) == 60


def test_no_instance_is_counted_twice(rng, stars):
    twice_detected = np.vstack([rng.normal(stars, 0.3), rng.normal(stars, 0.3), rng.normal(stars + 1500, 0.3)])
    shifts = [round(each.matrix[0, 2], -1) for each in align_instances(stars, twice_detected, 4, **QUICK) if each.found]
    assert sorted(shifts) == [0, 1500]


def test_a_stop_is_obeyed_at_once(rng):
    polls = []
    result = align(*rng.uniform(0, 1, (2, 5000, 2)), stop=lambda: polls.append(1) or True)
    assert result.verdict == "gave_up" and len(polls) < 20


def test_a_result_travels_with_its_certificate_unsolved(stars):
    result = pickle.loads(pickle.dumps(align(stars, stars + 5, stop=lambda: False)))
    assert (result.match.score, result.match.status) == (60, "optimal")
    assert [each.matrix[0, 2].round() for each in align_many(stars, [stars + 1, stars + 2], jobs=2)] == [1, 2]


def test_sky_coordinates_get_a_pointer(tmp_path, stars):
    for name, header in (("sky", "RAJ2000,DEJ2000"), ("plate", "x,y")):
        np.savetxt(tmp_path / f"{name}.csv", stars / 1000, delimiter=",", header=header, comments="")
    assert "Sky coordinates" in report(align(tmp_path / "sky.csv", tmp_path / "plate.csv"))
    assert "Sky" not in report(align(tmp_path / "plate.csv", tmp_path / "plate.csv"))


def test_the_repeats_of_a_ruling_do_not_add_up_to_a_match(rng):
    forms = []
    for _ in range(2):
        sheet = Image.new("L", (400, 500), 245)
        pen = ImageDraw.Draw(sheet)
        for top, left in itertools.product(range(20, 460, 26), (20, 200)):
            pen.text((left + 4, top + 6), "".join(rng.choice(list("etaoinshrdlu  "), 34)), 25)
            pen.rectangle((left, top, left + 180, top + 26), outline=25)
        forms.append(sheet.rotate(rng.uniform(-2, 2), Image.Resampling.BICUBIC, fillcolor=245))
    assert not align(*forms, **QUICK).found


def test_a_room_that_a_map_holds_twice_is_ambiguous_though_one_stands_alone(rng):
    room = np.array([(0, 0), (6, 0), (6, 2), (4.5, 2), (4.5, 3), (3, 3), (3, 5), (1, 5), (1, 3.5), (0, 3.5)])
    furniture = rng.uniform((30, 0), (36, 5), (150, 2))
    plan = np.vstack([walls(room, rng, 1500), walls(room + np.array([30, 0]), rng, 1500), furniture])
    assert align(walls(room, rng, 400), plan, family=RST(scale=1)).verdict == "ambiguous"


@pytest.mark.parametrize("seed", [40, 46])
def test_the_pins_of_unrelated_circuit_boards_are_no_match(seed):
    job = different_boards(np.random.default_rng(seed))
    assert not align(job.reference, job.scene).found
