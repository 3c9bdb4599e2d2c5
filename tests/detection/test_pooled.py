"""The default detector: one template, searched for at every size."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from rast_ref import RST, Bounded, Gaussian, RastError
from rast_ref.detection import POOLED, Pooled, Run, detect, evaluate, figure, load_model, save_model, train
from rast_ref.detection.template import Layout
from rast_ref.detection.template.pyramid import Pyramid
from rast_ref.detection.template.searching import TemplateSearch
from rast_ref.detection.template.weights import learn
from rast_ref.features.patches import Patches
from rast_ref.files.images import read_grey
from rast_ref.matcher import Rast
from rast_ref.points import transform
from rast_ref.search import score

SQUARES = [(10, 100, 56), (150, 20, 84), (72, 110, 56)]  # left, top, side; the first and the last are neighbours


@pytest.fixture(scope="module")
def scene(picture):
    """Give a function that pastes the emblem's crop into 256 x 192 pixels of clutter."""

    def paste(squares, change=lambda crop: crop):
        image = Image.fromarray(np.block([[picture(21), picture(22)], [picture(23), picture(24)]]))
        for left, top, side in squares:
            image.paste(change(Image.fromarray(picture(25, (4, 4))[:56, :56])).resize((side, side)), (left, top))
        return image

    return paste


def boxes(detection):
    return np.array(sorted(instance.box for instance in detection.instances))


def test_every_instance_is_found_once_at_its_own_size(pooled, scene):
    (found,) = detect(pooled, scene(SQUARES))
    expected = sorted((left, top, left + side, top + side) for left, top, side in SQUARES)
    assert np.abs(boxes(found) - expected).max() < 12
    scores = [instance.score for instance in found.instances]
    assert scores == sorted(scores, reverse=True) and found.location is found.instances[0] and not found.unproved
    for instance in found.instances:
        middle = transform(instance.matrix, np.array([[27.5, 27.5]]))
        assert np.abs(middle - np.reshape(instance.box, (2, 2)).mean(axis=0)).max() < 8
    assert figure(found).width > 2 * 256


def test_clutter_and_a_high_threshold_give_no_instance(pooled, scene):
    for image, threshold in [(scene([]), None), (scene(SQUARES), 1e6)]:
        (found,) = detect(pooled, image, threshold=threshold)
        assert (found.found, found.instances) == (False, ()) and found.location.score == found.score > 0
    with pytest.raises(RastError, match="threshold is nan"):
        list(detect(pooled, scene([]), threshold=math.nan))


def test_a_threshold_below_every_score_still_ends(pooled, picture):
    (found,) = detect(pooled, picture(1)[:60, :60], threshold=-1)
    assert 1 < len(found.instances) < 100


def test_the_score_is_attained_and_no_shift_scores_more(pooled, picture):
    image, template, quality = read_grey(picture(31, (30, 20))), pooled.template, pooled.preset.quality
    pyramid, chance = Pyramid(pooled.preset, pooled.codebook), pooled.template.chance
    found, tried, attained = TemplateSearch(pyramid, template).instances(image, math.inf), [], []
    shifts = [np.array([(1, 0, x), (0, 1, y), (0, 0, 1)]) for x in range(-24, 24, 4) for y in range(-24, 24, 4)]
    for level in pyramid.levels(image, pyramid.numbers(image, template.layout.pixel_size)):
        penalty, pose = chance.scale * level.log_poses, np.linalg.solve(level.to_pixels, found["0/pose"])
        tried += [template.by_place(template.layout.window(level.points, s, quality)).sum() - penalty for s in shifts]
        if pose[0, 0] == pytest.approx(1):
            attained.append(score(template.points, level.points, pose, quality) - penalty)
    assert found["scores"].tolist() == pytest.approx([chance.significance(each) for each in attained])
    assert 0.8 * attained[0] < max(tried) <= attained[0] + 1e-9


def test_the_number_of_pixels_does_not_matter(pooled, scene):
    image = scene(SQUARES[1:2])
    (small,), (large,) = (detect(pooled, each) for each in (image, image.resize((256 * 9, 192 * 9))))
    assert large.score == pytest.approx(small.score, rel=0.2)
    assert np.abs(boxes(large) / 9 - boxes(small)).max() < 6


def test_an_object_that_nobody_cropped_gets_a_box_of_its_own_size(small_pooled, picture):
    corners = np.random.default_rng(0).integers((80, 48), size=(12, 2))
    objects = [picture(40 + k, corner) for k, corner in enumerate(corners)]
    preset = replace(small_pooled, decision=Pooled(smallest=0.8))
    model = train(objects, [picture(60 + k) for k in range(6)], preset=preset).model
    found, clutter = detect(model, [picture(70, (64, 8)), picture(71)])
    assert np.abs(boxes(found) - (64, 8, 112, 56)).max() < 14 and not clutter.found


@pytest.mark.parametrize(
    ("change", "preset", "determinant", "degrees"),
    [
        (lambda crop: crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT), {"mirror": True}, -1, 180),
        (lambda crop: crop.rotate(-12, Image.Resampling.BILINEAR), {"family": RST(angle=(0.1, 0.3), scale=1)}, 1, 12),
    ],
)
def test_mirrored_and_turned_objects_are_found_on_request(pooled, scene, change, preset, determinant, degrees):
    rule = replace(pooled.preset.decision, mirror=preset.get("mirror", False))
    wider = replace(pooled.preset, family=preset.get("family", pooled.preset.family), decision=rule)
    (found,) = detect(replace(pooled, preset=wider), scene([(150, 20, 70)], change))
    matrix = found.location.matrix
    assert np.abs(transform(matrix, np.array([[27.5, 27.5]])) - (185, 55)).max() < 10 and found.score > 2
    assert np.sign(np.linalg.det(matrix)) == determinant
    assert abs(np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0]))) == pytest.approx(degrees, abs=7)


def test_a_training_image_retrieves_itself(pooled, crops):
    (found,) = detect(pooled, crops[0][3], top=99)
    likeness = [score for _, score in found.references]
    assert found.references[0][0].name == "objects[3]" and likeness == sorted(likeness, reverse=True)
    assert 0 < likeness[-1] < likeness[0] <= 1


@pytest.mark.parametrize("shape", [(96, 128), (1, 1), (1, 5000), (5000, 2)])
def test_blank_and_thin_images_score_nothing(pooled, shape):
    (found,) = detect(pooled, np.full(shape, 0.5))
    assert (found.found, found.score, found.location, len(found.references)) == (False, 0, None, 5)


def test_the_least_training_set_and_other_plugins_work(small_pooled, crops):
    others = replace(small_pooled, feature=Patches(height=None, points=80, border=2), quality=Gaussian(5, cutoff=2))
    for preset in (small_pooled, others):
        model = train(crops[0][:2], crops[1][:1], preset=preset).model
        assert evaluate(model, crops[0][2:4], crops[1][2:4]).equal_error_rate == 0


def test_a_matcher_compares_with_each_reference(pooled, crops):
    result = evaluate(replace(pooled, matcher=Rast(angle=0, scale=1)), crops[0][:2], crops[1][:2])
    assert (result.equal_error_rate, result.searches) == (0, 2 * 5 + 2 * 6)


def test_workers_and_resuming_change_nothing(pooled, crops, small_pooled, tmp_path, monkeypatch):
    def interrupt(stage, done, total):
        if "part 4 of 4" in stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(*crops, preset=small_pooled, run=Run(state=tmp_path, progress=interrupt))
    calls, find = [], TemplateSearch._levels
    monkeypatch.setattr(TemplateSearch, "_levels", lambda *arguments: calls.append(1) or find(*arguments))
    resumed = train(*crops, preset=small_pooled, run=Run(state=tmp_path)).model
    shared = train(*crops, preset=small_pooled, run=Run(jobs=2)).model
    assert len(calls) == 2  # the last part's object and background image
    for model in (resumed, shared):
        assert model.threshold == pooled.threshold and (model.template.weights == pooled.template.weights).all()


def test_weights_go_to_the_keys_that_tell_the_classes_apart():
    random = np.random.default_rng(0)
    noise = [10 + np.flatnonzero(random.random(40) < 0.3) for _ in range(400)]
    objects = [np.concatenate([[2, 5], keys]) for keys in noise[:200]]
    background = [np.concatenate([[5, 7], keys]) for keys in noise[200:]]
    keys, weights = learn(4, objects, background, most=8)
    assert keys[weights.argmax()] == 2 and 7 not in keys and len(keys) <= 8 and (weights > 0).all()
    assert weights.sum() - weights.max() < weights.max() <= np.linalg.norm(weights) == pytest.approx(1)


def test_a_saved_template_detects_alike(pooled, scene, tmp_path):
    save_model(pooled, tmp_path / "model")
    (before,), (after,) = (detect(each, scene(SQUARES)) for each in (pooled, load_model(tmp_path / "model")))
    assert [(each.score, each.box, each.matrix.tolist()) for each in after.instances] == [
        (each.score, each.box, each.matrix.tolist()) for each in before.instances
    ]


def test_the_commands_use_a_template_by_default(cli, crops, scene, tmp_path):
    for name, images in zip(("objects", "background"), crops, strict=True):
        (tmp_path / name).mkdir()
        for k, image in enumerate(images):
            Image.fromarray(image).save(tmp_path / name / f"{k}.png")
    scene(SQUARES).save(tmp_path / "scene.png")
    classes = "--objects", "objects", "--background", "background"
    done = cli("train", *classes, "-o", "m", "--set", "decision.area=3000", cwd=tmp_path)
    assert load_model(tmp_path / "m").preset == replace(POOLED, decision=Pooled(area=3000)), done.stderr
    assert cli("detect", "m", "scene.png", cwd=tmp_path).stdout.count("scene.png  object") == 3
    strict = cli("detect", "m", "scene.png", "--threshold", 999, "--json", cwd=tmp_path)
    assert (strict.returncode, json.loads(strict.stdout)["images"][0]["instances"]) == (1, [])
    assert "is a picture" in cli("train", *classes, "-o", "objects/0.png", cwd=tmp_path).stderr


@pytest.mark.parametrize("options", [{"area": 0}, {"smallest": 0.01}, {"smallest": 2}, {"points": 0.5}])
def test_bad_options_are_named(options):
    with pytest.raises(RastError, match=next(iter(options))):
        Pooled(**options)


def test_the_places_lie_as_close_as_the_quality_needs():
    qualities = POOLED.quality, Bounded(4), Gaussian(5), Bounded(1e-6)
    assert [Layout.of([(40, 100)], 9000, quality).spacing for quality in qualities] == [12, 5, 8, 3]
