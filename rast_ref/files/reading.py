"""Read a whole file, unless it is far too large to be what was meant."""

import os
from itertools import islice
from pathlib import Path

from rast_ref.errors import RastError

MAX_MEGABYTES = 500


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size <= MAX_MEGABYTES * 10**6:  # a pipe has no size, so count as well
                megabytes = list(islice(iter(lambda: file.read(10**6), b""), MAX_MEGABYTES))
                if not file.read(1):
                    return b"".join(megabytes)
    except OSError as error:
        raise RastError(f"cannot read {path}: {error.strerror}; check the path") from error
    raise RastError(f"{path} is larger than {MAX_MEGABYTES} MB: check the path, or give a part of the file")
