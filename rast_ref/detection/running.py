"""Work on many images, keeping what is finished so that a job that was killed can resume."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray

from rast_ref.detection.sources import Source, Unreadable
from rast_ref.errors import RastError
from rast_ref.files.atomic import writing
from rast_ref.files.images import ImageSource, read_grey
from rast_ref.jobs import Workers, log
from rast_ref.points import Floats

Result = TypeVar("Result")
Arrays = Mapping[str, NDArray[Any]]
Work = Callable[[Floats, Any], Arrays | str]
"""Takes a grey image and one more argument. Gives the result, or else the reason why the image cannot be used."""

DAMAGE = (  # what reading a damaged archive of arrays, and using what it holds, may raise
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, TokenError, SyntaxError),
    *(ValueError, TypeError, LookupError, ArithmeticError, RuntimeError, MemoryError),
)


@dataclass(frozen=True)
class Run(Workers):
    """How a job is carried out. None of this changes its result.

    jobs: worker processes; -1 for one on each core; None for the same unless the job is short.
    scheduler: the address of a Dask scheduler, whose workers then do the matching.
    state: a folder for finished work, from which a job that was killed resumes.
    keep_state: leave that work there when the job ends, for later jobs to use.
    progress: called with (stage, done, total) as the job goes on.
    """

    state: str | os.PathLike[str] | None = None
    keep_state: bool = False


class Job:
    """One call of `train`, `detect` or `evaluate`. Each result is kept in a file, named by a hash of its inputs."""

    def __init__(self, run: Run | None) -> None:
        self.run = run or Run()
        self.folder = None if self.run.state is None else Path(self.run.state).absolute()
        self.used: set[Path] = set()
        if self.folder:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise RastError(f"cannot keep progress in {self.folder}: {error.strerror}; give --state DIR") from error

    def each(self, work: Callable[[Source], Result], sources: Sequence[Source], stage: str) -> dict[Source, Result]:
        """Do light work on each image. It is quicker done on this machine than sent away, and is not kept."""
        return dict(zip(sources, replace(self.run, scheduler=None).map(work, sources, stage), strict=True))

    def once(self, function: Callable[[Any], Arrays], argument: object) -> Arrays:
        """Call a function, unless an earlier run has."""
        path = self._path(version("rast-ref"), function, argument)
        return self._load(path) or self._save(path, dict(function(argument)))

    def map(self, work: Work, tasks: Sequence[tuple[Source, Any]], stage: str) -> Iterator[Arrays | Unreadable]:
        """Give `work(image, argument)` for each (image, argument) in order, but for what an earlier run finished."""
        method = self._path(version("rast-ref"), work)
        paths = [self._path(method and method.name, source.digest, argument) for source, argument in tasks]
        is_new = [path not in self.used for path in paths]  # training may repeat a search of its own
        is_kept = [bool(self._load(path)) for path in paths]
        if resumed := sum(new and kept for new, kept in zip(is_new, is_kept, strict=True)):
            log.info("resuming: %d of %d images were already matched", resumed, len(tasks))
        waiting, done = [task for task, kept in zip(tasks, is_kept, strict=True) if not kept], sum(is_kept)
        results = self.run.map(partial(_attempt, work), map(self._sent, waiting), total=len(waiting))
        self.run.report(stage, done, len(tasks))
        for (source, argument), path, kept in zip(tasks, paths, is_kept, strict=True):
            if kept:  # unless another run of the same job has ended meanwhile, and tidied up
                result = self._load(path) or _attempt(work, (source.image, argument))
            else:
                if not isinstance(result := next(results), str):
                    self._save(path, result)
                self.run.report(stage, done := done + 1, len(tasks))
            yield Unreadable(source.name, result) if isinstance(result, str) else result

    def finish(self) -> None:
        """The job is done, so its results are no longer needed."""
        for path in () if self.run.keep_state else self.used:
            path.unlink(missing_ok=True)

    def _sent(self, task: tuple[Source, Any]) -> tuple[ImageSource | RastError, Any]:
        source, argument = task
        try:
            return read_grey(source.image) if self.run.scheduler else source.image, argument  # it may not see our files
        except RastError as error:
            return error, argument

    def _path(self, *inputs: object) -> Path | None:
        return self.folder and self.folder / f"{joblib.hash(inputs, 'sha1')}.npz"

    def _load(self, path: Path | None) -> Arrays | None:
        if path:
            with suppress(*DAMAGE), np.load(path) as archive:
                arrays = dict(archive)
                self.used.add(path)
                return arrays
        return None

    def _save(self, path: Path | None, arrays: Mapping[str, Any]) -> Arrays:
        if path:
            self.used.add(path)
            # A full disk costs only the chance to resume, unless the work was to be kept.
            with suppress(*([] if self.run.keep_state else [RastError])), writing(path) as file:
                np.savez(file, **arrays)
        return arrays


def require_unchanged(result: Result | Unreadable) -> Result:
    if isinstance(result, Unreadable):
        raise RastError(f"an image changed during training ({result.reason}): train again")
    return result


def _attempt(work: Work, task: tuple[ImageSource | RastError, Any]) -> Arrays | str:
    image, argument = task
    if isinstance(image, RastError):
        return str(image)
    try:
        grey = read_grey(image)
    except RastError as error:
        return str(error)
    return work(grey, argument)
