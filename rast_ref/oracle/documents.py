"""Read JSON documents strictly: a misspelt or mistyped field is refused, never guessed at."""

import json
import re
import reprlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.errors import RastError, naming
from rast_ref.files.reading import read_bytes
from rast_ref.options import LARGEST

VERSION = 1
Document = dict[str, Any]


def encode(document: Document) -> bytes:
    """Write one line of the protocol."""
    return json.dumps(document, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def decode(data: bytes) -> list[Document]:
    """Read JSON objects that follow one another, on one line each or on many."""
    decoder, blank, documents = json.JSONDecoder(object_pairs_hook=_without_repeats), re.compile(r"\s*"), []
    try:
        text, end = data.decode(json.detect_encoding(data)).rstrip(), 0
        while space := end < len(text) and blank.match(text, end):
            document, end = decoder.raw_decode(text, space.end())
            documents.append(document)
    except (ValueError, RecursionError) as error:
        raise RastError(f"this is not JSON ({error})") from error
    if not all(isinstance(document, dict) for document in documents):
        raise RastError("this is not a JSON object: write {...}")
    return documents


def decode_line(line: bytes) -> Document:
    try:
        documents = decode(line)
    except RastError as error:
        raise RastError(f"{error}; each line must be one whole object") from error
    if len(documents) != 1:
        raise RastError(f"the line holds {len(documents)} JSON objects: write one a line")
    return documents[0]


def read_documents(path: Path) -> list[Document]:
    data = read_bytes(path)
    with naming(path):
        if not (documents := decode(data)):
            raise RastError("the file is empty: give JSON objects, one a line")
    return documents


def require_header(document: Document) -> None:
    if (version := document.get("version")) != VERSION or isinstance(version, bool):
        raise RastError(f'version is {shown(version)}: this release reads "version": {VERSION}')
    if (name := document.get("id")) is not None and not is_id(name):
        raise RastError(f"id is {shown(name)}: give a string or a whole number")


def is_id(value: Any) -> bool:
    return type(value) in (str, int) or (type(value) is float and value.is_integer())


def fields(value: Any, name: str, known: Collection[str]) -> Document:
    """Give an object's fields that are not null, and refuse any that is not known."""
    if not isinstance(value, dict):
        raise RastError(f"{name} is {shown(value)}: give an object with {', '.join(known)}")
    if unknown := [key for key in value if key not in known]:
        raise RastError(f"{name} has no field {shown(unknown[0])}: it has {', '.join(known)}")
    return {key: item for key, item in value.items() if item is not None}


def choice(value: Any, name: str, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise RastError(f"{name} is {shown(value)}: choose from {', '.join(known)}")
    return value


def array(value: Any, name: str, *shape: int | None, whole: bool = False) -> NDArray[Any]:
    """Read finite numbers of a shape, where None is any length. NumPy alone would take true or "1" for a number."""
    items = np.array(value, object)
    if items.shape == (0,) and shape[:1] == (None,):
        items = items.reshape(0, *(length or 0 for length in shape[1:]))
    fits = items.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, items.shape, strict=True))
    if fits and set(map(type, items.flat)) <= {int, float} and all(abs(item) <= LARGEST for item in items.flat):
        numbers = items.astype(np.float64)
        if not whole:
            return numbers
        if (np.abs(numbers) < 2**53).all() and (numbers == np.round(numbers)).all():
            return numbers.astype(np.int64)
    kind = "whole number" if whole else "finite number"
    wanted = f"an array of {' by '.join(str(length or 'n') for length in shape)} {kind}s" if shape else f"a {kind}"
    raise RastError(f"{name} is {shown(value)}: give {wanted}")


def number(value: Any, name: str, least: float = -np.inf, whole: bool = False) -> Any:
    if (found := array(value, name, whole=whole).item()) < least:
        raise RastError(f"{name} is {found}: give {least:g} or more")
    return found


def shown(value: Any) -> str:
    return "missing" if value is None else reprlib.repr(value)


def _without_repeats(items: list[tuple[str, Any]]) -> Document:
    document: Document = {}
    for key, value in items:
        if key in document:
            raise RastError(f"the field {shown(key)} is given twice: keep one")
        document[key] = value
    return document
