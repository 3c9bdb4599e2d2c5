"""List the images in a folder, as people really keep them."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from rast_ref.errors import RastError
from rast_ref.files.images import is_image

HOUSEKEEPING = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")  # folders of thumbnails, metadata and deleted files
DOCUMENTS = (".pdf", ".ps", ".eps", ".svg", ".emf", ".wmf", ".ico", ".icns", ".h5", ".hdf", ".mpg", ".mpeg", ".grib")


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """Give every file below a folder that is meant as an image, even a damaged one, in the same order on any system."""
    if not (found := list(filter(is_photograph, walk(folder)))):
        raise RastError(f"there are no images in {folder} or its subfolders: check the path")
    # macOS and Linux spell an accented letter differently.
    return sorted(found, key=lambda path: (unicodedata.normalize("NFC", path.as_posix()), path))


def is_photograph(path: Path) -> bool:
    """Say whether `list_images` takes a file. A broken link counts, and a pipe, which would block, does not."""
    return (path.is_file() or not path.exists()) and path.suffix.lower() not in DOCUMENTS and is_image(path)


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
