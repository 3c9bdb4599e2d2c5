"""The job runner: in this process, on worker processes, and on clusters that fail. All clusters are on loopback."""

import itertools
import os
import sys
from functools import partial
from pathlib import Path

import pytest

from rast_ref import RastError, jobs
from rast_ref.jobs import ProgressLine, Workers


@pytest.mark.parametrize("count", [1, 2])
def test_results_come_in_order_and_lazily(count):
    items, reports = itertools.count(), []
    results = Workers(count, progress=lambda *report: reports.append(report)).map(partial(pow, 2), items, "Work", 99)
    assert list(itertools.islice(results, 5)) == [1, 2, 4, 8, 16]
    assert next(items) <= 5 + jobs.AHEAD * count
    assert reports == [("Work", done, 99) for done in range(6)]


def test_workers_follow_the_current_folder(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)
        monkeypatch.chdir(tmp_path / name)
        assert list(Workers(2).map(Path.read_text, [Path("file")] * 3)) == [name] * 3


def test_only_long_work_is_shared_by_default(monkeypatch):
    monkeypatch.setattr(Workers, "processes", 2)
    with monkeypatch.context() as cold:
        cold.setattr(jobs, "_idle", {})
        assert set(Workers(None).map(lambda _: os.getpid(), range(4))) == {os.getpid()}
    monkeypatch.setattr(jobs, "WORTH_SHARING", 0)
    assert os.getpid() not in list(Workers(None).map(lambda _: os.getpid(), range(4)))[1:]


def test_failures_reach_the_caller():
    with pytest.raises(RastError, match="a worker was killed"):
        list(Workers(2).map(os._exit, [1, 1]))
    with pytest.raises(ValueError, match="one"):
        list(Workers(2).map(int, ["0", "one"]))
    with pytest.raises(RastError, match="jobs is 0"):
        Workers(0)


def test_progress_is_one_line_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with ProgressLine() as progress:
        list(Workers(progress=progress).map(abs, [1, 2], "Work"))
    assert [line.strip() for line in capsys.readouterr().err.split("\r")] == [
        *("Work: 0/2", "Work: 1/2, 0:00:00 left", "Work: 2/2", "", "")
    ]
