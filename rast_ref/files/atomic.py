"""Write a file whole or not at all."""

import io
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rast_ref.errors import RastError


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a binary file that replaces `path` only if the block ends without an error."""
    target = Path(os.path.realpath(path))
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise RastError(f"cannot write {path}: it is read-only, or not an ordinary file; give another name")
        with partial.open("xb") as file:
            # Given the file itself, Pillow writes to its descriptor, and overlooks a disk that fills in the last block.
            yield (content := io.BytesIO())
            file.write(content.getvalue())
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise RastError(f"cannot write {path}: {error.strerror or error}; choose another place") from error
    finally:
        with suppress(OSError):
            partial.unlink()
