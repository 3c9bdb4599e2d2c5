"""`rast-ref train`, `detect` and `evaluate` as whole processes."""

import json
import math
import shutil
import subprocess
import sys
import time

import pytest
from PIL import Image

from rast_ref import Bounded
from rast_ref.detection import evaluate, load_model


def classes(folders):
    return "--objects", folders[0], "--background", folders[1]


def test_train_takes_plugin_options_over_the_preset(cli, train_folders, tmp_path, cache):
    settings = ["feature.height=96", "feature.points=30", "feature.sizes=9", "family.angle=-3,3", "quality.tolerance=2"]
    options = [word for setting in settings for word in ("--set", setting)]
    done = cli(
        "train",
        *classes(train_folders),
        "-o",
        tmp_path / "m",
        "--preset",
        "paper",
        "--json",
        "--false-alarms",
        0.01,
        *options,
    )
    assert done.returncode == 0, done.stderr
    model = load_model(tmp_path / "m")
    printed = json.loads(done.stdout)
    assert (printed["threshold"], printed["false_alarms"], printed["expected_misses"]) == (model.threshold, 0.01, 1 / 7)
    assert (model.preset.feature.sizes, model.preset.quality, model.preset.family.tx) == ((9,), Bounded(2), (-200, 200))
    assert model.preset.family.angle == pytest.approx((-math.radians(3), math.radians(3)))
    assert not list(cache.iterdir())


def test_detect_prints_a_table_and_exits_by_what_it_found(cli, model_path, test_folders, tmp_path):
    odd = shutil.copy(test_folders[0] / "0.png", tmp_path / "café [b]\x1b.PNG")
    found = cli("detect", model_path, odd, test_folders[1] / "0.png")
    assert found.returncode == 0
    assert "café [b]\\x1b.PNG" in found.stdout and "Found in 1 of 2" in found.stdout
    assert cli("detect", model_path, test_folders[1] / "0.png").returncode == 1


def test_swapped_arguments_are_named(cli, model_path, test_folders):
    assert "give the model first" in cli("detect", test_folders[0] / "0.png", model_path).stderr


def test_detect_gives_json_and_figures_despite_a_bad_image(cli, model_path, test_folders, tmp_path):
    images = [folder / "0.png" for folder in test_folders]
    done = cli("detect", model_path, *images, "missing.jpg", "--json", "--top", 2, "--figures", tmp_path / "new")
    result = json.loads(done.stdout)
    emblem, clutter = result["images"]
    assert (done.returncode, [each["name"] for each in result["unreadable"]]) == (2, ["missing.jpg"])
    assert (emblem["found"], len(emblem["instances"][0]["box"]), len(emblem["references"])) == (True, 4, 2)
    assert (clutter["found"], clutter["instances"]) == (False, [])
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == ["0-2.match.png", "0.match.png"]


def test_evaluate_gives_json_and_a_plot(cli, model, model_path, test_folders, tmp_path):
    done = cli(
        "evaluate", model_path, *classes(test_folders), "--references", 3, "--json", "--plot", tmp_path / "r.png"
    )
    result = json.loads(done.stdout)
    assert (result["equal_error_rate"], result["area_under_curve"], result["searches"]) == (0, 1, 24)
    expected = evaluate(model.with_references(3), *test_folders).images
    assert [each["score"] for each in result["images"]] == [each.score for each in expected]
    assert Image.open(tmp_path / "r.png").size == (720, 720)


def test_evaluate_takes_a_matcher_and_lists_the_worst_mistakes(cli, model_path, test_folders):
    swapped = classes(test_folders[::-1])
    done = cli("evaluate", model_path, *swapped, "--matcher", "rast", "--set", "matcher.tolerance=3")
    assert "equal error rate  100.0%" in done.stdout, done.stderr
    assert "from these images" in done.stdout and ".png" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate m --objects o --background b --plot o/0.png", "is also an input"),
        ("evaluate m --objects o --background b --plot b/../b/roc.png", "inside the input folder"),
        ("detect m x.png x.match.png --figures .", "is also an input"),
        ("detect m o --figures o/figures", "inside the input folder"),
        ("train --objects o --background b -o b/0.png", "is a picture"),
    ],
)
def test_no_output_replaces_or_joins_the_inputs(cli, model_path, test_folders, tmp_path, arguments, cause):
    shutil.copy(model_path, tmp_path / "m")
    for folder, name, picture in zip(test_folders, "ob", ("x.png", "x.match.png"), strict=True):
        shutil.copy(shutil.copytree(folder, tmp_path / name) / "0.png", tmp_path / picture)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    done = cli(*arguments.split(), cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_ends_the_workers_and_keeps_the_finished_work(model_path, test_folders, cache):
    psutil = pytest.importorskip("psutil")
    command = [sys.executable, "-m", "rast_ref", "detect", model_path, "--jobs", "2", *[test_folders[1]] * 500]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(cache.glob("*.npz")):
            time.sleep(0.05)
        children = process.children(recursive=True)
        process.terminate()
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 143)
    left = psutil.wait_procs(children, timeout=2)[1]
    assert len(children) >= 2 and all(child.status() == psutil.STATUS_ZOMBIE for child in left)
    assert list(cache.glob("*.npz"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "-o", "."], "cannot write ."),
        (["train", "-o", "m", "--false-alarms", "5"], "such as 0.01 for 1%"),
        (["train", "-o", "m", "--feature", "none"], "no feature named 'none'"),
        (["train", "-o", "m", "--matcher", "rast", "--set", "family.scale=1"], "matcher.OPTION"),
        (["evaluate", "MODEL", "--plot", "roc.txt"], "cannot write roc.txt"),
        (["evaluate", "MODEL", "--set", "feature.points=3"], "only a matcher's options"),
        (["evaluate", "nothing.rast"], "cannot read the model nothing.rast"),
    ],
)
def test_bad_input_gets_one_line(cli, model_path, train_folders, tmp_path, arguments, cause):
    arguments = [model_path if word == "MODEL" else word for word in arguments]
    done = cli(*arguments, *classes(train_folders), cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
