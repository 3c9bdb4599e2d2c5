"""Dask clusters that work, and that fail in each way. Every member listens on loopback only."""

import os
import signal
import subprocess
import sys
import time
from fractions import Fraction

import pytest

from rast_ref import RastError, jobs
from rast_ref.detection import Run, evaluate

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """Give a function that starts a cluster, by default in this process."""
    started = []

    def start(workers=1, processes=False):
        options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "silence_logs": 50}
        options |= {"local_directory": str(tmp_path), "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
        started.append(
            distributed.LocalCluster(n_workers=workers, threads_per_worker=1, processes=processes, **options)
        )
        return started[-1]

    yield start
    for each in started:
        each.close()


def test_a_cluster_survives_a_killed_worker(cluster, model, pooled, test_folders, tmp_path):
    (tmp_path / "empty.png").touch()
    two = cluster(2, processes=True)

    def pid(_):
        time.sleep(0.05)
        return os.getpid()

    assert len(set(Run(scheduler=two.scheduler_address).map(pid, range(30)))) == 2
    victims = [next(iter(two.workers.values())).pid]

    def kill(_, done, __):
        if done == 2:
            os.kill(victims.pop(), signal.SIGKILL)

    objects = [test_folders[0], tmp_path / "empty.png"]
    result = evaluate(model, objects, test_folders[1], run=Run(scheduler=two.scheduler_address, progress=kill))
    assert (result.images, len(result.unreadable), victims) == (evaluate(model, *test_folders).images, 1, [])
    by_template = evaluate(pooled, *test_folders, run=Run(scheduler=two.scheduler_address))
    assert by_template.images == evaluate(pooled, *test_folders).images


def test_a_worker_without_the_package_or_a_plugin_is_named(cluster):
    address = cluster(processes=True).scheduler_address
    with distributed.Client(address, set_as_default=False) as client:
        client.run(lambda: sys.modules.update({"fractions": None}))
        with pytest.raises(RastError, match=r"fractions.*the same plugins"):
            list(Run(scheduler=address).map(Fraction, [0]))
        client.run(lambda: sys.modules.update({"rast_ref.jobs": None}))
        with pytest.raises(RastError, match=r"the worker at tcp://127\.0\.0\.1:\d+ has no rast-ref: install"):
            list(Run(scheduler=address).map(abs, [0]))


def test_the_loss_of_the_last_worker_is_reported_and_the_work_kept(
    cluster, model, test_folders, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(jobs, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(jobs, "WAIT_SECONDS", 2)
    one, state = cluster(), tmp_path / "state"
    run = Run(scheduler=one.scheduler_address, state=state, progress=lambda _, done, __: done == 2 and one.scale(0))
    for _ in ("while running", "from the start"):
        caplog.clear()
        with pytest.raises(RastError, match="had no worker for"):
            evaluate(model, [test_folders[0]] * 20, test_folders[1], run=run)
        assert "has no worker: waiting" in caplog.text and len(list(state.glob("*.npz"))) >= 2


@pytest.fixture
def scheduler(tmp_path):
    """A scheduler and its worker in a process of their own, and its address."""
    script = f"""
import distributed, sys
options = dict(host="127.0.0.1", protocol="tcp://", scheduler_kwargs=dict(dashboard_address="127.0.0.1:0"))
options |= dict(dashboard_address=None, local_directory={str(tmp_path)!r})
cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options)
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        yield process, process.stdout.readline().strip()
        process.kill()


def test_a_scheduler_without_the_package_is_named(cli, scheduler, model_path, test_folders):
    with distributed.Client(scheduler[1], set_as_default=False) as client:
        client.run_on_scheduler(lambda: sys.modules.update({"rast_ref.jobs": None}))
    done = cli("detect", model_path, test_folders[0], "--scheduler", scheduler[1])
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "the scheduler at" in done.stderr


def test_a_lost_scheduler_gives_one_line_and_keeps_the_work(scheduler, model_path, test_folders, cache):
    process, address = scheduler
    command = [sys.executable, "-m", "rast_ref", "detect", model_path, "--scheduler", address, *test_folders * 200]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as detect:
        while detect.poll() is None and not list(cache.glob("*.npz")):
            time.sleep(0.05)
        process.kill()
        message = detect.communicate(timeout=100)[1]
    assert (detect.returncode, "Traceback" in message) == (2, False), message
    assert "lost the Dask scheduler" in message.splitlines()[-1] and list(cache.glob("*.npz"))
