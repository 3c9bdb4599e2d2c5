"""Where the files and messages of every command go, and the guard that keeps outputs off inputs."""

import os
import sys
import unicodedata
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


def make_room(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse outputs that would lose data or cannot be written, and make the folders of the others.

    A command calls this once, before its work, with every file that it may write and every file or folder that it
    reads. An output may not be an input or another output, under any spelling or link. Nor may it be an image in an
    input folder, where it would replace a photograph, or be taken for one by the next run.
    """
    targets, sources = [path for path in outputs if path], [Path(path) for path in inputs if path]
    taken = {_identity(path): "is also an input" for path in sources}
    for path in targets:
        if cause := taken.get(_identity(path)):
            raise RastError(f"cannot write {path}: it {cause}; choose another name or folder")
        taken[_identity(path)] = "would be written twice"
    for folder in sources:
        if targets and folder.is_dir():
            _refuse_images_inside(folder, targets)
    for path in targets:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RastError(f"cannot write {path}: {error.strerror}; choose another folder") from error
    for path in targets:
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise RastError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'read-only'}; give another")


def _refuse_images_inside(folder: Path, targets: Sequence[Path]) -> None:
    from rast_ref.files.folders import is_photograph, walk

    listed = set(map(_identity, walk(folder)))
    for path in filter(is_photograph, targets):
        real = Path(os.path.realpath(path))
        home = next(parent for parent in real.parents if parent.exists())
        if _identity(real) in listed:
            raise RastError(
                f"cannot write {path}: it is also an input, in {folder}; choose a place outside that folder"
            )
        if _identity(home) in listed and not any(part.startswith(".") for part in real.relative_to(home).parts):
            raise RastError(
                f"cannot write {path}: it is inside the input folder {folder}, so the next run would read it; "
                "choose a place outside that folder"
            )


def _identity(path: Path) -> object:
    """Give a value that is equal for two spellings of one file, also where case and accents' encoding do not count."""
    try:
        status = path.stat()
    except OSError:
        return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)  # some drives number no files
