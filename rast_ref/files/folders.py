"""List the images in a folder, as people really keep them."""

import os
import unicodedata
from pathlib import Path

from rast_ref.errors import RastError
from rast_ref.files.images import is_image

HOUSEKEEPING = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")  # folders of thumbnails, metadata and deleted files


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """Give every file below a folder that is meant as an image, even a damaged one, in the same order on any system.

    Hidden files and folders are passed over, as are files of other kinds. Links are followed, each folder once.
    """
    found, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in HOUSEKEEPING)
        paths = [Path(parent, name) for name in files if not name.startswith(".")]
        found += [path for path in paths if _is_picture(path)]
    if not found:
        raise RastError(f"there are no images in {folder} or its subfolders: check the path")
    # macOS and Linux spell an accented letter differently.
    return sorted(found, key=lambda path: (unicodedata.normalize("NFC", path.as_posix()), path))


def _is_picture(path: Path) -> bool:
    return (path.is_file() or not path.exists()) and is_image(path)  # opening a pipe would wait for ever


def _refuse(error: OSError) -> None:
    raise RastError(f"cannot list {error.filename}: {error.strerror}; give a folder that you can read") from error
