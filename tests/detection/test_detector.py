"""`train`, `detect` and `evaluate` from Python."""

import math
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
from PIL import Image

from rast_ref import RastError
from rast_ref.detection import Unreadable, detect, evaluate, figure, train
from rast_ref.detection.paper import detector
from rast_ref.features.patches import Patches
from rast_ref.interfaces import Similarity
from rast_ref.matcher import Rast
from rast_ref.points import transform
from rast_ref.quantizers.lbg import LBG


@dataclass(frozen=True)
class SharedWords:
    """A bag of words, which also checks what it is given."""

    def compare(self, reference, scene):
        for each in (reference, scene):
            assert each.descriptors.shape == (len(each.xy), 225)
            assert (each.xy >= 0).all() and (each.xy <= each.size).all()
            assert each.labels.shape == (len(each.xy),) and 0 <= each.labels.min() <= each.labels.max() < 256
        return Similarity(len(np.intersect1d(reference.labels, scene.labels)))


def test_unseen_images_are_told_apart(model, test_folders):
    assert [each.found for each in detect(model, test_folders)] == [True] * 4 + [False] * 4
    result = evaluate(model, *test_folders)
    assert (result.equal_error_rate, result.searches, result.mistakes(model.threshold)) == (0, 40, ([], []))


def test_the_score_is_the_mean_of_the_best_half(model, picture):
    (found,) = detect(model, picture(1, (30, 20)), top=99)
    scores = [score for _, score in found.references]
    assert len(scores) == 5 and scores == sorted(scores, reverse=True)
    assert found.score == np.mean(scores[:3])


def test_the_location_is_in_the_original_pixels_of_both_images(small, picture):
    def enlarged(image, times):
        return Image.fromarray(image).resize((128 * times, 96 * times), Image.Resampling.BICUBIC)

    objects = [enlarged(picture(seed, (16, 16)), 2) for seed in (1, 2, 3)]
    model = train(objects, [picture(4), picture(5)], preset=small).model
    (found,) = detect(model, enlarged(picture(6, (56, 32)), 5))
    middle = transform(found.location.matrix, np.array([[80.0, 80.0]]))
    assert np.abs(middle - (400, 280)).max() <= 4 * 5  # the tolerance
    assert (np.abs(np.median(found.location.points, axis=0) - (400, 280)) < 24 * 5).all()
    left, top, right, bottom = found.location.box
    assert 0 <= left < 280 and 0 <= top < 160 and 520 < right <= 639 and 400 < bottom <= 479
    assert figure(found).width > 2 * 640


def test_a_training_image_retrieves_itself(model, train_folders):
    (found,) = detect(model, train_folders[0] / "3.png")
    assert (found.references[0][0].name, found.references[0][1]) == ("3.png", 80)


def test_a_notebook_shows_names_as_text(model, train_folders):
    (found,) = detect(model, train_folders[0] / "3.png")
    page = replace(found, name="<b>&")._repr_html_()
    assert "<td>&lt;b&gt;&amp;</td>" in page and "<th>reference 3.png</th><td>80</td>" in page


def test_no_image_is_matched_with_itself_or_its_copy(small, picture):
    unrelated = [picture(seed) for seed in (1, 2, 1, 2)]
    trained = train(unrelated, [picture(3), picture(4)], preset=small)
    assert trained.objects == len(trained.model.references) == 2
    assert trained.roc.scores.max() < 40  # an image scores 80 with itself
    result = evaluate(trained.model, unrelated, picture(5))
    assert (result.seen_in_training, result.searches) == (4, 6)
    assert result.roc.scores.max() < 40


def test_few_images_are_scored_under_codebooks_that_have_not_seen_them(small, picture, monkeypatch):
    sizes, fit = [], LBG.fit
    monkeypatch.setattr(LBG, "fit", lambda self, rows: sizes.append(len(rows) // 80) or fit(self, rows))
    images = [picture(1, (8, 8)), picture(2, (8, 8))], [picture(seed) for seed in (3, 4, 5)]
    train(*images, preset=small)
    assert sizes == [5, 3, 4, 4, 4]
    monkeypatch.setattr(detector, "FEW", 4)
    assert train(*images, preset=small).roc.equal_error_rate == 0
    assert sizes[5:] == [5]


def test_unreadable_images_are_named_and_never_scored(model, small, test_folders, tmp_path):
    objects, background = (shutil.copytree(folder, tmp_path / folder.name) for folder in test_folders)
    (objects / "cut.png").write_bytes((objects / "0.png").read_bytes()[:300])
    for folder in (objects, background):
        (folder / "empty.jpg").touch()
    (background / "gone.png").symlink_to("nowhere")
    result, trained = evaluate(model, objects, background), train(objects, background, preset=small)
    bad = {str(path) for path in (objects / "cut.png", objects / "empty.jpg", background / "empty.jpg")}
    for unreadable in (result.unreadable, trained.unreadable):
        assert {each.name for each in unreadable} == bad | {str(background / "gone.png")}
    assert (len(result.images), trained.objects, trained.background) == (8, 4, 4)
    assert [type(each) for each in detect(model, objects / "cut.png")] == [Unreadable]


def test_a_blank_image_scores_nothing_and_is_no_reference(model, small, picture):
    blank = np.zeros((96, 128))
    (found,) = detect(model, blank)
    assert (found.found, found.score, found.location) == (False, 0, None)
    assert figure(found).size == (128, 96)
    trained = train([picture(1, (8, 8)), blank, picture(2, (8, 8))], picture(3), preset=small)
    assert [each.name for each in trained.unreadable] == ["objects[1]"]


def test_classes_that_cannot_train_are_refused(small, picture, folders):
    for objects, background, cause in [
        ([], picture(1), "no object image"),
        ([picture(1), picture(1)], picture(2), "only object image"),
        (folders / "train/objects", folders / "train", "also the background image"),
        (folders / "train/objects", folders / "nowhere", "cannot read .*nowhere"),
        (3, picture(1), "give a folder"),
    ]:
        with pytest.raises(RastError, match=cause):
            train(objects, background, preset=small)


def test_fewer_references_are_spread_evenly(model, small, train_folders):
    fewer = train(*train_folders, preset=small, references=2).model
    for each in (fewer, model.with_references(2)):
        assert [reference.name for reference in each.references] == ["0.png", "2.png"]
    with pytest.raises(RastError, match="references is 0"):
        model.with_references(0)


def test_the_rast_matcher_gives_the_scores_of_the_search(model, test_folders):
    assert evaluate(replace(model, matcher=Rast()), *test_folders).images == evaluate(model, *test_folders).images


def test_another_matcher_stands_in_for_the_search(small, train_folders):
    model = train(*train_folders, preset=small, matcher=SharedWords()).model
    (found,) = detect(model, train_folders[0] / "1.png")
    assert found.references[0] == (model.references[1], len(np.unique(model.references[1].points.labels)))


@dataclass(frozen=True)
class Turning(Patches):
    """Patches that claim an angle and a scale, which follow from their positions."""

    def extract(self, image):
        found = super().extract(image)
        return replace(found, angle=found.xy[:, 0] / image.shape[1], scale=found.xy[:, 1] + 0.5)


@dataclass(frozen=True)
class ChecksFrames:
    uses_descriptors: bool

    def compare(self, reference, scene):
        for each in (reference, scene):
            np.testing.assert_allclose(each.scales, each.xy[:, 1])
            np.testing.assert_allclose(each.angles, each.xy[:, 0] / each.size[0], atol=0.01)
        return Similarity(len(np.intersect1d(reference.labels, scene.labels)))


@pytest.mark.parametrize("uses_descriptors", [True, False])
def test_a_matcher_gets_angles_and_scales_in_working_pixels(small, train_folders, uses_descriptors):
    preset = replace(small, feature=Turning(height=48, points=20, sizes=(7,), border=4))
    assert train(*train_folders, preset=preset, matcher=ChecksFrames(uses_descriptors)).roc.scores.max() > 0


def test_a_matcher_that_gives_nan_is_named(model, picture, monkeypatch):
    monkeypatch.setattr(SharedWords, "compare", lambda *_: Similarity(math.nan))
    with pytest.raises(RastError, match=r"SharedWords.*not finite"):
        list(detect(replace(model, matcher=SharedWords()), picture(1)))
