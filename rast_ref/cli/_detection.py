"""What `train`, `detect` and `evaluate` share: options, progress and messages."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rast_ref.cli._outputs import tell
from rast_ref.cli._shared import plugin_options
from rast_ref.errors import RastError, import_extra

if TYPE_CHECKING:
    from rast_ref.detection import Run, Unreadable
    from rast_ref.registry import Registry

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `rast-ref train` wrote.")]
Objects = Annotated[list[str], typer.Option(metavar="DIR", help="Images that show the object. May be repeated.")]
Background = Annotated[list[str], typer.Option(metavar="DIR", help="Images that do not. May be repeated.")]
References = Annotated[
    int | None, typer.Option(metavar="N", help="Use only N references. With --preset paper, fewer are faster.")
]
MatcherName = Annotated[str | None, typer.Option(metavar="NAME", help="A matcher plugin to score with.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Worker processes. By default, one on each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Match on the Dask cluster at this address.")]
State = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Keep finished work here. By default it is cached only until the job ends."),
]


def build_plugins(
    registry: "Registry", defaults: dict[str, Any], names: dict[str, str | None], settings: list[str] | None
) -> dict[str, Any]:
    """Build a plugin of each kind: the one named, or else the default with its options; then apply `--set`."""
    from rast_ref.registry import Plugin

    chosen: dict[str, tuple[Plugin, dict[str, Any]]] = {}
    for kind, default in defaults.items():
        if kind == "decision":  # no plugin, but its options are set in the same way
            chosen[kind] = Plugin(kind, default.name, type(default), "rast-ref"), vars(default)
        elif default is not None:
            name, options = registry.describe(default)
            chosen[kind] = registry.find(kind, name), options
    for kind, wanted in names.items():
        if wanted is not None and (kind not in chosen or wanted != chosen[kind][0].name):
            chosen[kind] = registry.find(kind, wanted), {}
    if settings and not chosen:
        raise RastError(f"--set {settings[0]}: only a matcher's options can change after training; give --matcher")
    given = plugin_options(settings, *(plugin for plugin, _ in chosen.values()))
    return {kind: plugin.create(options | given[kind]) for kind, (plugin, options) in chosen.items()}


@contextmanager
def running(jobs: int | None, scheduler: str | None, state: Path | None) -> Iterator["Run"]:
    """Give a Run that can resume, and that shows its progress on standard error."""
    from rast_ref.detection import Run
    from rast_ref.jobs import ProgressLine, log

    class Messages(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            progress.clear()
            warn(record.getMessage())

    if scheduler:  # Dask logs tracebacks for the faults that we report in one line, and sets its levels on import
        import_extra("distributed", "dask")
        for name in "distributed", "distributed.client":
            logging.getLogger(name).setLevel(logging.CRITICAL)
    log.setLevel(logging.INFO)
    log.addHandler(messages := Messages())
    try:
        with ProgressLine() as progress:
            yield Run(jobs, scheduler, state or _cache(), keep_state=state is not None, progress=progress)
    except KeyboardInterrupt:
        warn("interrupted: run the same command to resume")
        raise typer.Exit(130) from None
    finally:
        log.removeHandler(messages)


def report_unreadable(unreadable: Iterable["Unreadable"]) -> None:
    for each in unreadable:
        warn(f"left out: {each.reason if each.name in each.reason else f'{each.name}: {each.reason}'}")


def warn(message: str) -> None:
    tell(f"rast-ref: {message}")


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def _cache() -> Path | None:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rast-ref")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    warn(f"cannot write to {folder}, so this run cannot resume if it is killed: give --state DIR")
    return None
