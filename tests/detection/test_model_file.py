import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rast_ref import Affine, Gaussian, Points, RastError
from rast_ref.detection import detect, load_model, save_model, train

RELEASED = [
    ("emblem-blobs-format-1.rast", 15.0, (25.0, 7.0)),
    ("emblem-format-1.rast", 8.3298592, (38.0, 4.0)),
    ("emblem-pooled-format-1.rast", 10.7362864, (16.8322167, 6.2371863)),
]


def rewritten(source, target, change):
    arrays = dict(np.load(source))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    with target.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return target


@pytest.mark.parametrize(("name", "threshold", "scores"), RELEASED)
def test_a_model_of_the_first_format_keeps_its_scores_and_threshold(picture, tmp_path, name, threshold, scores):
    save_model(model := load_model(Path(__file__).with_name(name)), tmp_path / "again")
    for each in (model, load_model(tmp_path / "again")):
        results = list(detect(each, [picture(1, (40, 24)), picture(2)]))
        assert [result.found for result in results] == [True, False]
        assert (each.threshold, *(result.score for result in results)) == pytest.approx((threshold, *scores))


def test_a_model_needs_nothing_but_its_file(small, train_folders, picture, tmp_path):
    copies = [shutil.copytree(folder, tmp_path / "private" / folder.name) for folder in train_folders]
    trained = train(*copies, preset=small).model
    save_model(trained, tmp_path / "model")
    shutil.rmtree(tmp_path / "private")
    (before,), (after,) = (detect(each, picture(1, (40, 24))) for each in (trained, load_model(tmp_path / "model")))
    assert (after.score, after.location.box) == (before.score, before.location.box)
    assert b"private" not in np.load(tmp_path / "model")["header"].tobytes()


def test_plugins_options_and_weights_come_back(model, tmp_path):
    first = model.references[0]
    numbers = np.arange(len(first.points))
    weighted = replace(first, points=Points(first.points.xy, first.points.labels, numbers, -numbers), scales=numbers)
    preset = replace(model.preset, family=Affine(tx=(-np.inf, 3)), quality=Gaussian(np.float32(1.5)))
    save_model(replace(model, preset=preset, references=(weighted,)), tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert (loaded.preset, loaded.threshold, loaded.groups) == (preset, model.threshold, 2)
    (back,) = loaded.references
    assert back.points.weights.tolist() == (-back.points.angles).tolist() == back.scales.tolist() == numbers.tolist()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header, _: header.update(version=3), "format 3.*upgrade"),
        (lambda header, _: header["plugins"]["feature"].update(name="sift2"), "no feature named 'sift2'"),
        (lambda header, _: header["plugins"]["quality"]["options"].update(slope=1), "no option 'slope'"),
        (lambda header, _: header["decision"].update(rule="vote"), "no decision rule 'vote'"),
        (lambda header, _: header["decision"].update(threshold="high"), "damaged"),
        (lambda header, _: header.update(references=[]), "damaged"),
        (lambda _, arrays: arrays.pop("references/3/xy"), "damaged"),
        (lambda _, arrays: arrays.pop("codebook/centres"), "damaged"),
        (lambda _, arrays: arrays.update({"codebook/mean": np.array([{}])}), "damaged"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(model_path, tmp_path, change, cause):
    with pytest.raises(RastError, match=cause):
        load_model(rewritten(model_path, tmp_path / "changed", change))


@pytest.mark.parametrize("chance", [{"scale": 0}, {"scale": "1"}, {"location": float("nan")}, {"shape": 1}])
def test_a_damaged_calibration_is_refused(pooled, tmp_path, chance):
    save_model(pooled, tmp_path / "model")
    with pytest.raises(RastError, match="damaged"):
        load_model(
            rewritten(tmp_path / "model", tmp_path / "changed", lambda header, _: header["chance"].update(chance))
        )


def test_damage_is_refused_or_harmless(model_path, tmp_path):
    content, whole = model_path.read_bytes(), dict(np.load(model_path))
    places = np.random.default_rng(0).integers(len(content), size=40).tolist() + list(range(-150, -1, 3))
    flipped = [content[:k] + bytes([content[k] ^ 0x55]) + content[k + 1 :] for k in places]
    for damaged in [b"", b"words", content[:1000], content[:-30], *flipped]:
        (tmp_path / "model").write_bytes(damaged)
        try:
            loaded = load_model(tmp_path / "model")
        except RastError as error:
            assert "model" in str(error)
        else:
            assert (loaded.references[4].points.xy == whole["references/4/xy"]).all()


def test_a_failed_save_keeps_the_old_model(model, model_path, tmp_path):
    shutil.copy(model_path, tmp_path / "model")
    with pytest.raises(RastError, match="Python objects"):
        save_model(replace(model, codebook={"tree": np.array([{}])}), tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == model_path.read_bytes()
