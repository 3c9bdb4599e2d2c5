"""What all readers share: limits, the choice of a page, and messages for damaged files."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import TypeVar

from rast_ref.errors import RastError

MAX_MEGABYTES = 500
MAX_ROWS = 5_000_000
Item = TypeVar("Item")


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Read a whole file, unless it is far too large to be what was meant."""
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size <= MAX_MEGABYTES * 10**6:  # a pipe has no size, so count as well
                megabytes = list(islice(iter(lambda: file.read(10**6), b""), MAX_MEGABYTES))
                if not file.read(1):
                    return b"".join(megabytes)
    except OSError as error:
        raise RastError(f"cannot read {path}: {error.strerror}; check the path") from error
    raise RastError(f"{path} is larger than {MAX_MEGABYTES} MB: check the path, or give a part of the file")


def require_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise RastError(f"it has more than {MAX_ROWS:,} rows: keep fewer, such as the brightest points")


def pick(items: Sequence[Item], number: int | None, what: str) -> Item:
    """Give the item that the user chose by its number from 1, or else the only one."""
    option = "--channel" if what == "channel" else "--page"
    if number is None and len(items) > 1:
        raise RastError(
            f"it holds several {what}s: choose from 1 to {len(items)} with align's {option}, or save one alone"
        )
    if not (number is None or (isinstance(number, Integral) and 1 <= int(number) <= len(items))):
        raise RastError(f"it has no {what} {number!r}, only {len(items)}: give {option} twice if the inputs differ")
    return items[int(number or 1) - 1]


@contextmanager
def damage_as(cause: str, remedy: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into our error, and silence its warnings about metadata."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RastError:
        raise
    except MemoryError as error:
        raise RastError("it needs more memory than there is: give a part of it, or check it for damage") from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise RastError(f"{error.strerror}; check the path") from error
        raise RastError(f"{cause} ({error!s:.200}): {remedy}") from error
