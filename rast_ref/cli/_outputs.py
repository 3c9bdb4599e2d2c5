"""Where the files and messages of `align`, `apply`, `explain` and `compare` go."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from rast_ref.errors import RastError, printable


def tell(message: str) -> None:
    """Write one line, which may hold a file's name, to standard error."""
    print(printable(message), file=sys.stderr)


def destinations(option: Path, sources: Sequence[Path], suffix: str | None = None) -> list[Path]:
    """Name one output for each source: the path itself for one source, or else a file in that folder."""
    if len(sources) == 1 and not option.is_dir():
        return [option]
    return [option / (source.stem + (suffix or source.suffix)) for source in sources]


def make_room(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuse outputs that would replace an input or each other, and then make their folders."""
    outputs = list(outputs)
    taken = {_identity(path): "is also an input" for path in inputs if path is not None}
    for path in outputs:
        if cause := taken.get(_identity(path)):
            raise RastError(f"cannot write {path}: it {cause}; choose another name or folder")
        taken[_identity(path)] = "would be written twice"
    for path in outputs:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RastError(f"cannot write {path}: {error.strerror}; choose another folder") from error


def _identity(path: Path) -> object:
    try:
        status = path.stat()  # two spellings may name one file
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
