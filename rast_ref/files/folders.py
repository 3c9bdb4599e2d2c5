"""List the images in a folder, as people really keep them."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from rast_ref.errors import RastError
from rast_ref.files.images import is_image

HOUSEKEEPING = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")  # folders of thumbnails, metadata and deleted files


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """Give every file below a folder that is meant as an image, even a damaged one, in the same order on any system."""
    # Opening a pipe would wait for ever, but a broken link is worth reporting.
    found = [path for path in walk(folder) if (path.is_file() or not path.exists()) and is_image(path)]
    if not found:
        raise RastError(f"there are no images in {folder} or its subfolders: check the path")
    # macOS and Linux spell an accented letter differently.
    return sorted(found, key=lambda path: (unicodedata.normalize("NFC", path.as_posix()), path))


def walk(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a folder, and the folders and files below it that are not hidden. Links are followed, each folder once."""
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in HOUSEKEEPING)
        yield from (Path(parent, name) for name in ["", *files] if not name.startswith("."))


def _refuse(error: OSError) -> None:
    raise RastError(f"cannot list {error.filename}: {error.strerror}; give a folder that you can read") from error
