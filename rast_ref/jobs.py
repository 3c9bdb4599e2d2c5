"""Map a function over many items: in this process, on this machine's cores, or on a Dask cluster.

>>> list(Workers().map(abs, [-1, 2, -3]))
[1, 2, 3]
"""

import logging
import os
import pickle
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache, partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from rast_ref.errors import RastError, import_extra
from rast_ref.options import require_whole

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_SHARING = 3.0  # seconds of work; less is done before worker processes have paid for their start
AHEAD = 4  # items sent out for each worker, so that one slow item does not leave the others idle
IDLE_SECONDS = 60  # after which an unused worker process ends
CONNECT_SECONDS = 10
POLL_SECONDS = 3  # between checks of a cluster that has not answered
WAIT_SECONDS = 30  # for a cluster to answer, or to get a worker
LOG_SECONDS = 10  # between lines of progress, where they cannot replace each other

log = logging.getLogger("rast_ref")


@dataclass(frozen=True)
class Workers:
    """Where work is done. None of this changes its result.

    jobs: worker processes; -1 for one on each core; None for the same, once the work has proved to be long.
    scheduler: the address of a Dask scheduler, whose workers are used instead.
    progress: called with (stage, done, total) as the work goes on. A `ProgressLine` will do.
    """

    jobs: int | None = 1
    scheduler: str | None = None
    progress: Callable[[str, int, int], None] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.jobs not in (None, -1):
            require_whole("jobs", self.jobs, 1, 1024)

    @property
    def processes(self) -> int:
        """The most processes that work at once on this machine."""
        import joblib

        return int(joblib.effective_n_jobs(self.jobs or -1))

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], stage: str = "", total: int | None = None
    ) -> Iterator[Result]:
        """Give `function(item)` for each item, in order. Only a few items are taken ahead of the caller.

        The function carries what the items share, usually as a `functools.partial`. It is pickled once and unpickled
        once in each worker, so what it caches lasts. Its exceptions are raised here. The workers of a cluster may not
        see this machine's files. With a `stage`, progress is reported, out of `total` if the items have no length.
        """
        total = len(items) if isinstance(items, Sized) else total or 0
        self.report(stage, 0, total)
        for done, result in enumerate(self._results(function, iter(items), total), 1):
            self.report(stage, done, total)
            yield result

    def report(self, stage: str, done: int, total: int) -> None:
        if self.progress and stage:
            self.progress(stage, done, total)

    def _results(self, function: Callable[[Item], Result], items: Iterator[Item], total: int) -> Iterator[Result]:
        done, spent = 0, 0.0
        for item in items:
            if self.scheduler:
                yield from _on_pool(_cluster(self.scheduler, function), chain([item], items))
            elif self._is_worth_sharing(done, total, spent):
                yield from _on_pool(_processes(self.processes, function), chain([item], items))
            else:
                started = time.perf_counter()
                result = function(item)
                done, spent = done + 1, spent + time.perf_counter() - started
                yield result

    def _is_worth_sharing(self, done: int, total: int, spent: float) -> bool:
        """Decide from the seconds `spent` on the items `done` so far. A `total` of 0 is unknown."""
        if self.jobs == 1 or total == done + 1:
            return False
        to_come = spent * (total - done) / max(done, 1) if total else spent
        return bool(self.jobs or _idle or to_come > WORTH_SHARING) and self.processes > 1


class _Pool(NamedTuple):
    size: int
    submit: Callable[[Any], Any]  # takes an item, and gives a future
    result: Callable[[Any], Any]  # waits for a future


def _on_pool(opening: AbstractContextManager[_Pool], items: Iterator[Any]) -> Iterator[Any]:
    with opening as pool:
        futures = map(pool.submit, items)
        pending = deque(islice(futures, AHEAD * pool.size))
        while pending:
            result = pool.result(pending.popleft())
            pending.extend(islice(futures, 1))
            if not pending:
                break
            yield result
    yield result  # the last, after the pool is given back: the caller need not ask for more


def _pickled(function: object) -> bytes:
    import cloudpickle

    return bytes(cloudpickle.dumps(function))


_unpickled = lru_cache(maxsize=1)(pickle.loads)


def _call(pickled: bytes, item: object, folder: Path | None = None) -> object:
    if folder:
        os.chdir(folder)  # the caller may have moved since this worker started
    return _unpickled(pickled)(item)


_idle: dict[int, Any] = {}  # by size: the pool that served last, since starting another takes about a second


@contextmanager
def _processes(size: int, function: object) -> Iterator[_Pool]:
    """Lend a pool of processes. It is killed if the work ends early, as on Ctrl-C."""
    from joblib.externals import loky

    pickled = _pickled(function)
    threads = {f"{name}_NUM_THREADS": os.environ.get(f"{name}_NUM_THREADS", "1") for name in ("OMP", "OPENBLAS", "MKL")}
    pool = _idle.pop(size, None) or loky.ProcessPoolExecutor(size, timeout=IDLE_SECONDS, env=threads)
    processes = pool._processes  # loky's own `kill_workers` fails while tasks are queued
    try:
        yield _Pool(size, lambda item: pool.submit(_call, pickled, item, Path.cwd()), lambda future: future.result())
    except BaseException as error:
        for process in list(processes.values()):
            process.terminate()
        pool.shutdown()
        if isinstance(error, BrokenExecutor):
            raise RastError("a worker was killed, perhaps for lack of memory: run again with fewer jobs") from error
        raise
    _idle[size] = pool


@contextmanager
def _cluster(address: str, function: object) -> Iterator[_Pool]:
    """Connect to a cluster. All data travels in tasks, so that the others can redo the work of a lost worker."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RastError(f"cannot reach a Dask scheduler at {address}: check the address, and that it runs") from error

    def submit(task: Callable[..., object], *arguments: object) -> Any:
        with warnings.catch_warnings(action="ignore"):  # Dask advises scattering large data, which a worker could lose
            return client.submit(task, *arguments, pure=False)

    def result(future: Any) -> Any:
        """Even a finished result can be lost with its worker. Each wait is longer, so that a slow transfer can end."""
        for attempt in count(1):
            try:
                return future.result(attempt * POLL_SECONDS)
            except TimeoutError:
                if future.status == "error":
                    raise
                _check_cluster(client, address)

    with client:
        try:
            size, pickled = _check_cluster(client, address), submit(bytes, _pickled(function))
            yield _Pool(size, lambda item: submit(partial(_call, item=item), pickled), result)
        except (ImportError, distributed.KilledWorker) as error:
            remedy = "check that its workers have the same plugins as this machine, and enough memory"
            raise RastError(f"the cluster at {address} failed ({str(error).partition('. ')[0]}): {remedy}") from error
        except Exception as error:
            silence = CancelledError | TimeoutError | distributed.comm.CommClosedError
            if client.status == "running" and not isinstance(error, silence):
                raise
            raise RastError(f"lost the Dask scheduler at {address}: restart it, and run again") from error


def _check_cluster(client: Any, address: str) -> int:
    """Give the cluster's number of threads, once it has a worker. Refuse it if a member cannot run our tasks."""

    def installed() -> str:  # a local function is sent whole, so it also runs where this module is missing
        import importlib.metadata

        try:
            importlib.import_module("rast_ref.jobs")
            return f"rast-ref {importlib.metadata.version('rast-ref')}"
        except ImportError:
            return "no rast-ref"

    def threads() -> int:
        return sum(client.sync(client.scheduler.ncores, callback_timeout=WAIT_SECONDS).values())

    def require(member: str, has: str) -> None:
        if has != installed():
            raise RastError(f"{member} has {has}: install {installed()} there")

    deadline, size = time.monotonic() + WAIT_SECONDS, threads()
    require(f"the scheduler at {address}", client.run_on_scheduler(installed))
    if not size:
        log.warning("the cluster at %s has no worker: waiting for one, for up to %d s", address, WAIT_SECONDS)
    while not size:
        if time.monotonic() > deadline:
            raise RastError(f"the cluster at {address} had no worker for {WAIT_SECONDS} s: start one, and run again")
        time.sleep(POLL_SECONDS / 10)
        size = threads()
    for name, has in client.run(installed, on_error="ignore").items():
        require(f"the worker at {name}", has)
    return size


class ProgressLine(AbstractContextManager["ProgressLine"]):
    """Shows progress on standard error: one line that is rewritten on a terminal, or in a log a line now and then."""

    def __init__(self) -> None:
        self.stage, self.first, self.started = "", 0, 0.0
        self.shown, self.width = time.monotonic(), 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self.stage:
            self.stage, self.first, self.started = stage, done, now
        line = f"{stage}: {done}/{total or '?'}"
        if self.first < done < total:
            line += f", {timedelta(seconds=round((now - self.started) * (total - done) / (done - self.first)))} left"
        if sys.stderr.isatty():
            print(f"{line:{self.width}}", end="\r", file=sys.stderr, flush=True)
            self.width = len(line)
        elif now - self.shown >= LOG_SECONDS:
            print(line, file=sys.stderr)
            self.shown = now

    def clear(self) -> None:
        """Blank the line, before something else is printed."""
        if self.width:
            print(" " * self.width, end="\r", file=sys.stderr, flush=True)
            self.width = 0

    def __exit__(self, *_: object) -> None:
        self.clear()
