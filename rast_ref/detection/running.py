"""Long jobs: spread over cores or a cluster, with progress, and with finished work kept until the job is done."""

import os
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray

from rast_ref.errors import RastError, import_extra
from rast_ref.files.atomic import writing
from rast_ref.options import require_whole

Result = TypeVar("Result")
Arrays = Mapping[str, NDArray[Any]]
WORTH_SHARING = 300  # searches, or images to describe; fewer are done before worker processes have started
CONNECT_SECONDS = 10
DAMAGE = (  # what reading a damaged archive of arrays, and using what it holds, may raise
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, TokenError, SyntaxError),
    *(ValueError, TypeError, LookupError, ArithmeticError, RuntimeError, MemoryError),
)


@dataclass(frozen=True)
class Run:
    """How a job is carried out. None of this changes its result.

    jobs: worker processes; -1 for one on each core; None for the same unless the job is short.
    scheduler: the address of a Dask scheduler, whose workers then do the matching.
    state: a folder for finished work, from which a job that was killed resumes.
    keep_state: leave that work there when the job ends, for later jobs to use.
    progress: called with (stage, done, total) as the job goes on.
    """

    jobs: int | None = 1
    scheduler: str | None = None
    state: str | os.PathLike[str] | None = None
    keep_state: bool = False
    progress: Callable[[str, int, int], None] | None = None

    def __post_init__(self) -> None:
        if self.jobs not in (None, -1):
            require_whole("jobs", self.jobs, 1, 1024)

    def report(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)

    def workers(self, size: int) -> int:
        """Say how many processes a job of this size gets on this machine."""
        if self.jobs is None and size < WORTH_SHARING:
            return 1
        return int(joblib.effective_n_jobs(self.jobs or -1))

    @contextmanager
    def map(self, tasks: Iterable[Callable[[], Result]], size: int) -> Iterator[Iterator[Result]]:
        """Give the tasks' results in order, with only a few tasks in memory at a time.

        A task carries its data inside it. joblib would leave arguments on one Dask worker, to be lost with it.
        """
        with _cluster(self.scheduler) if self.scheduler else joblib.parallel_config(n_jobs=self.workers(size)):
            results = joblib.Parallel(return_as="generator", batch_size=1)(joblib.delayed(task)() for task in tasks)
            try:
                yield results
                next(results, None)  # joblib takes a generator that is not run to its end for a cancelled job
            except BrokenExecutor as error:
                raise RastError("a worker was killed, perhaps for lack of memory: run again with fewer jobs") from error
            finally:
                with warnings.catch_warnings(action="ignore"):  # on an error, unused results are expected
                    results.close()


class Store:
    """Finished work, one file for each piece. A piece's key is a hash of all that its result depends on."""

    def __init__(self, run: Run) -> None:
        self.folder = None if run.state is None else Path(run.state)
        self.keep = run.keep_state
        self.release = version("rast-ref")
        self.used: set[Path] = set()
        if self.folder:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise RastError(f"cannot keep progress in {self.folder}: {error.strerror}; give --state DIR") from error

    def key(self, *inputs: object) -> str:
        return str(joblib.hash((self.release, inputs), "sha1")) if self.folder else ""

    def get(self, key: str) -> Arrays | None:
        if self.folder:
            with suppress(*DAMAGE), np.load(self._path(key)) as archive:
                return dict(archive)
        return None

    def put(self, key: str, arrays: Mapping[str, Any]) -> None:
        if self.folder:
            # A full disk costs only the chance to resume, unless the work was to be kept.
            with suppress(*([] if self.keep else [RastError])), writing(self._path(key)) as file:
                np.savez(file, **arrays)

    def finish(self) -> None:
        """The job is done, so its pieces are no longer needed."""
        for path in () if self.keep else self.used:
            path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        self.used.add(path := Path(self.folder or "", f"{key}.npz"))
        return path


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RastError(f"cannot reach a Dask scheduler at {address}: check the address, and that it runs") from error
    with client, joblib.parallel_config("dask", client=client):
        backend, _ = joblib.parallel.get_active_backend()
        try:
            threads = backend.effective_n_jobs(-1)
            # Told of one thread, joblib would do the work here and leave the cluster idle.
            backend.effective_n_jobs = lambda _: max(2, threads)
            yield
        except (OSError, ImportError, distributed.KilledWorker) as error:
            remedy = "check that it has workers, with rast-ref and the model's plugins installed"
            raise RastError(f"the cluster at {address} failed ({str(error).partition('. ')[0]}): {remedy}") from error
