"""Workers, clusters and resuming: none may change a score."""

import os
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from rast_ref import Bounded, RastError
from rast_ref.detection import Run, detect, evaluate, scorer, train
from rast_ref.quantizers.lbg import LBG


@pytest.fixture(scope="module")
def expected(model, test_folders):
    return evaluate(model, *test_folders).images


@pytest.fixture
def searches(monkeypatch):
    """The searches that this process runs."""
    calls, search = [], scorer.search
    monkeypatch.setattr(scorer, "search", lambda *arguments: calls.append(1) or search(*arguments))
    return calls


def interrupt_after(count, during="Matching"):
    def progress(stage, done, _):
        if (stage, done) == (during, count):
            raise KeyboardInterrupt

    return progress


def test_two_workers_give_the_same_model_and_scores(model, small, train_folders, test_folders, expected, searches):
    shared = train(*train_folders, preset=small, run=Run(jobs=2)).model
    assert shared.threshold == model.threshold
    assert evaluate(shared, *test_folders, run=Run(jobs=2)).images == expected
    (alone,) = detect(model, expected[0].name, run=Run(jobs=2))
    assert alone.score == expected[0].score
    assert not searches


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
    monkeypatch.delattr(LBG, "fit")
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


def test_a_cluster_survives_a_killed_worker(model, pooled, test_folders, expected, searches, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "empty.png").touch()
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50, "local_directory": str(tmp_path)}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        victims = [next(iter(cluster.workers.values())).pid]

        def kill(_, done, __):
            if done == 2:
                os.kill(victims.pop(), signal.SIGKILL)

        objects = [test_folders[0], tmp_path / "empty.png"]
        result = evaluate(model, objects, test_folders[1], run=Run(scheduler=cluster.scheduler_address, progress=kill))
        by_template = evaluate(pooled, *test_folders, run=Run(scheduler=cluster.scheduler_address))
    assert by_template.images == evaluate(pooled, *test_folders).images
    assert (result.images, len(result.unreadable), victims, searches) == (expected, 1, [], [])


def test_bad_runs_are_refused(model, test_folders, model_path):
    with pytest.raises(RastError, match="jobs is 0"):
        Run(jobs=0)
    with pytest.raises(RastError, match="cannot keep progress"):
        evaluate(model, *test_folders, run=Run(state=model_path))
    pytest.importorskip("distributed")
    with pytest.raises(RastError, match="cannot reach a Dask scheduler"):
        evaluate(model, *test_folders, run=Run(scheduler="no-such-protocol://"))
