"""Do some work on each of many images: in parallel, in order, and without redoing what an earlier run finished."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from rast_ref.detection.running import Arrays, Result, Run, Store
from rast_ref.detection.sources import Source, Unreadable
from rast_ref.errors import RastError
from rast_ref.files.images import ImageSource, read_grey
from rast_ref.points import Floats

Work = Callable[[Floats], Arrays | str]
"""Takes a grey image, and gives its result, or else the reason why the image cannot be used."""

SEARCHES = 8  # about how many an image's pyramid takes


def each(work: Callable[[Source], Result], sources: Sequence[Source], stage: str, run: Run) -> dict[Source, Result]:
    """Do light work on each image, on this machine: it is quicker than sending the image away."""
    done: dict[Source, Result] = {}
    run.report(stage, 0, len(sources))
    with replace(run, scheduler=None).map((partial(work, source) for source in sources), len(sources)) as results:
        for source, result in zip(sources, results, strict=True):
            done[source] = result
            run.report(stage, len(done), len(sources))
    return done


def map_images(works: Mapping[Source, Work], stage: str, run: Run, store: Store) -> Iterator[Arrays | Unreadable]:
    """Give the result of each image's work, which must hold all that the result depends on."""
    method = cache(store.key)
    keys = {source: store.key(method(work), source.digest) for source, work in works.items()}
    return map_parts(keys, lambda source, _: [works[source]], lambda _: SEARCHES, stage, run, store, divisible=False)


def map_parts(
    keys: Mapping[Source, str],
    split: Callable[[Source, int], list[Work]],
    searches: Callable[[Source], int],
    stage: str,
    run: Run,
    store: Store,
    divisible: bool,
) -> Iterator[Arrays | Unreadable]:
    """Give each image's result: from the store under its key, or else from the works that `split` gives, joined.

    If it is `divisible`, `split(source, parts)` cuts an image's work into parts, so that a few images use every core.
    """
    waiting = dict.fromkeys(source for source, key in keys.items() if store.get(key) is None)
    size = sum(map(searches, waiting))
    parts = math.ceil(run.workers(size) / max(len(waiting), 1)) if divisible else 1

    def tasks(source: Source) -> list[Callable[[], Arrays | str]]:
        try:
            image = read_grey(source.image) if run.scheduler else source.image  # a cluster may not see our files
        except RastError as error:
            return [partial(str, str(error))] * parts
        return [partial(_attempt, work, image) for work in split(source, parts)]

    done = len(keys) - len(waiting)
    run.report(stage, done, len(keys))
    with run.map((task for source in waiting for task in tasks(source)), size) as results:
        for source, key in keys.items():
            if source in waiting:
                result = _joined(source, [next(results) for _ in range(parts)])
                if not isinstance(result, Unreadable):
                    store.put(key, result)
                run.report(stage, done := done + 1, len(keys))
                yield result
            else:  # another run of the same job may have ended meanwhile, and tidied up
                yield store.get(key) or _joined(source, [task() for task in tasks(source)])


def require_unchanged(result: Result | Unreadable) -> Result:
    if isinstance(result, Unreadable):
        raise RastError(f"an image changed during training ({result.reason}): train again")
    return result


def _attempt(work: Work, image: ImageSource) -> Arrays | str:
    try:
        grey = read_grey(image)
    except RastError as error:
        return str(error)
    return work(grey)


def _joined(source: Source, results: list[Arrays | str]) -> Arrays | Unreadable:
    parts = [result for result in results if not isinstance(result, str)]
    if len(parts) < len(results):
        return Unreadable(source.name, next(result for result in results if isinstance(result, str)))
    return parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
