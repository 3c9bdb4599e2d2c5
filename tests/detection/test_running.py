"""Workers, clusters and resuming: none may change a score."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from rast_ref import Bounded, RastError
from rast_ref.detection import Run, detect, evaluate, train
from rast_ref.detection.paper import detector
from rast_ref.detection.running import Job
from rast_ref.detection.sources import list_sources
from rast_ref.quantizers import lbg


@pytest.fixture(scope="module")
def expected(model, test_folders):
    return evaluate(model, *test_folders).images


@pytest.fixture
def searches(monkeypatch):
    """The searches that this process runs."""
    calls, search = [], detector.match
    monkeypatch.setattr(detector, "match", lambda *given, **named: calls.append(1) or search(*given, **named))
    return calls


def interrupt_after(count, during="Matching"):
    def progress(stage, done, _):
        if (stage, done) == (during, count):
            raise KeyboardInterrupt

    return progress


def test_two_workers_give_the_same_model_and_scores(
    model, small, train_folders, test_folders, expected, searches, monkeypatch
):
    shared = train(*train_folders, preset=small, run=Run(jobs=2)).model
    assert shared.threshold == model.threshold
    assert evaluate(shared, *test_folders, run=Run(jobs=2)).images == expected
    monkeypatch.setattr(detector, "PART", 2)
    (alone,) = detect(model, expected[0].name, run=Run(jobs=2))
    assert alone.score == expected[0].score
    assert len(searches) == 1  # to locate the object by its best reference


def test_an_interrupted_run_resumes_and_tidies_up(model, test_folders, expected, searches, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        evaluate(model, *test_folders, run=Run(state=tmp_path, progress=interrupt_after(5)))
    next(tmp_path.glob("*.npz")).write_bytes(b"torn")
    searches.clear()
    assert evaluate(model, *test_folders, run=Run(state=tmp_path)).images == expected
    assert len(searches) == (3 + 1) * 5
    assert not list(tmp_path.glob("*.npz"))


def test_interrupted_training_keeps_its_codebook(model, small, train_folders, searches, tmp_path, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        train(
            *train_folders, preset=small, run=Run(state=tmp_path, progress=interrupt_after(1, "Matching (fold 4 of 4)"))
        )
    searches.clear()
    monkeypatch.delattr(lbg, "linde_buzo_gray")
    assert train(*train_folders, preset=small, run=Run(state=tmp_path)).model.threshold == model.threshold
    assert len(searches) == 5


def test_scores_are_not_reused_for_other_images_or_options(model, picture, test_folders, searches, tmp_path):
    objects, background = (shutil.copytree(folder, tmp_path / folder.name) for folder in test_folders)

    def searches_for(model):
        searches.clear()
        evaluate(model, objects, background, run=Run(state=tmp_path / "state", keep_state=True))
        return len(searches)

    model = model.with_references(2)
    assert [searches_for(model), searches_for(model)] == [16, 0]
    Image.fromarray(picture(1)).save(background / "0.png")
    assert searches_for(model) == 2
    assert searches_for(replace(model, preset=replace(model.preset, quality=Bounded(3)))) == 16
    assert searches_for(replace(model, references=model.references[::-1])) == 16
    assert searches_for(replace(model, codebook=model.codebook | {"mean": np.zeros(225, np.float32)})) == 16


def test_a_relative_folder_is_read_from_where_the_caller_is(model, test_folders, expected, tmp_path, monkeypatch):
    run, scores = Run(jobs=2, state=tmp_path / "state", keep_state=True), []
    for folder in test_folders:
        shutil.copytree(folder, tmp_path / folder.name / "images")
        monkeypatch.chdir(tmp_path / folder.name)
        results = detect(model, "images", run=run)
        scores.append(next(results).score)
        monkeypatch.chdir(tmp_path)
        scores += [result.score for result in results]
    assert scores == [image.score for image in expected]


def test_only_an_earlier_run_is_called_resuming(crops, small_pooled, tmp_path, caplog):
    caplog.set_level("INFO", "rast_ref")
    run, classes = Run(state=tmp_path, keep_state=True), (crops[0][:2], crops[1][:1])
    job, tasks = Job(run), [(source, 1) for source in list_sources(crops[0], "images")[0]]
    for _ in range(2):
        assert len(list(job.map(mean, tasks, "Averaging"))) == 6
    train(*classes, preset=small_pooled, run=run)
    assert not caplog.messages
    list(Job(run).map(mean, tasks, "Averaging"))
    assert caplog.messages == ["resuming: 6 of 6 images were already matched"]


def mean(image, _):
    return {"mean": image.mean()}


def test_bad_runs_are_refused(model, test_folders, model_path):
    with pytest.raises(RastError, match="jobs is 0"):
        Run(jobs=0)
    with pytest.raises(RastError, match="cannot keep progress"):
        evaluate(model, *test_folders, run=Run(state=model_path))
    pytest.importorskip("distributed")
    with pytest.raises(RastError, match="cannot reach a Dask scheduler"):
        evaluate(model, *test_folders, run=Run(scheduler="no-such-protocol://"))
