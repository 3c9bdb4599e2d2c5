"""Read the points of a table, and write the table again with the points moved and all else as it was."""

import csv
import io
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.errors import RastError, naming
from rast_ref.files import cells
from rast_ref.files.atomic import writing
from rast_ref.files.columns import Columns, choose, wanted
from rast_ref.files.layout import SAMPLE, Layout, fault, find_layout, fits
from rast_ref.files.reading import read_bytes
from rast_ref.points import LARGEST, Floats

MAX_ROWS = 5_000_000
MAX_LINE = 1_000_000  # characters
MAX_COLUMNS = 100_000  # of an array


@dataclass(frozen=True, eq=False)
class Text:
    """A text file as it was saved."""

    records: list[str]
    layout: Layout
    decimal_mark: str
    encoding: str


@dataclass(frozen=True, eq=False)
class Table:
    xy: Floats  # (n, 2), one for each row, in the file's order
    columns: tuple[int, int]  # where x and y stand, from 0
    names: list[str]  # of the columns; empty without a header
    source: Text | NDArray[Any]


def read_table(path: str | os.PathLike[str], columns: Columns | None = None) -> Table:
    """Read a text table or a `.npy` file. `columns` gives x and y by name or by number from 1, as in "2,3"."""
    choice, data = wanted(columns), read_bytes(path)
    with naming(path):
        return _read_array(data, choice) if data.startswith(b"\x93NUMPY") else _read_text(data, choice)


def write_table(table: Table, xy: Floats, path: str | os.PathLike[str]) -> None:
    """Write the table with (n, 2) new coordinates: as an array if the path ends in `.npy`, and otherwise as text."""
    if np.shape(xy) != table.xy.shape:
        raise RastError(f"cannot write {path}: the table has {len(table.xy)} points, but xy has shape {np.shape(xy)}")
    if (bad := _first_unusable(xy)) is not None:
        raise RastError(f"cannot write {path}: point {bad // 2} (from 0) moves to infinity; check the transformation")
    source, suffix = table.source, Path(path).suffix.lower()
    if suffix in (".xls", ".xlsx", ".ods", ".json", ".fits", ".npz", ".png", ".jpg", ".jpeg", ".tif", ".tiff"):
        raise RastError(f"cannot write {path}: tables are written as text or as arrays; use .csv, .txt or .npy")
    with writing(path) as file:
        if suffix == ".npy":
            np.save(file, _moved_array(_as_array(source, path), table.columns, xy), allow_pickle=False)
        elif isinstance(source, Text):
            file.write(_moved_text(source, xy).encode(source.encoding, "surrogateescape"))
        else:
            rows = [table.names] * bool(table.names) + _moved_array(source, table.columns, xy).tolist()
            text = io.StringIO()
            csv.writer(text, delimiter="," if suffix == ".csv" else "\t", lineterminator="\n").writerows(rows)
            file.write(text.getvalue().encode())


def _read_text(data: bytes, choice: tuple[str, str] | None) -> Table:
    encoding = json.detect_encoding(data)
    try:
        # Bytes of a one-byte encoding pass through to the output.
        text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "strict")
    except UnicodeError as error:
        raise RastError(f"it is damaged {encoding} text: save it again as UTF-8") from error
    if "\0" in text:
        raise RastError("it is neither text nor .npy: save the table as CSV")
    _require_rows(max(text.count("\n"), text.count("\r")) - 1)
    if max(map(len, text.splitlines()), default=0) > MAX_LINE:
        raise RastError(f"it has a line of more than {MAX_LINE:,} characters: give one point a row")
    records = cells.RECORD.findall(text)
    layout = find_layout(records, choice)
    x, y = layout.columns
    coordinates: list[str] = []
    for at in layout.rows:
        row = cells.split(records[at], layout.delimiter)
        if (len(row) != layout.width and not fits(row, layout)) or len(row) <= max(x, y):
            cause = f"has {len(row)} cells where {max(layout.width, x + 1, y + 1)} are expected"
            raise fault(records, at, cause, "correct it, or start it with '# ' if it is not a point")
        coordinates += row[x], row[y]
    others = (cell for at in layout.rows[:SAMPLE] for cell in cells.split(records[at], layout.delimiter))
    mark = cells.decimal_mark(coordinates, others, layout.delimiter)
    xy = cells.numbers(coordinates, mark).reshape(-1, 2)
    if (bad := _first_unusable(xy)) is not None:
        cause = (
            f"has {coordinates[bad][:30]!r} for {'xy'[bad % 2]}, not a finite number with '{mark}' before its decimals"
        )
        raise fault(records, layout.rows[bad // 2], cause, "correct it, or start it with '# ' if it is not a point")
    return Table(xy, layout.columns, layout.names, Text(records, layout, mark, encoding))


def _read_array(data: bytes, choice: tuple[str, str] | None) -> Table:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
        for name in array.dtype.names or ():
            if array[name].dtype.kind == "U":
                np.char.encode(array[name])  # NumPy does not check that stored text is text
    except Exception as error:  # NumPy passes on whatever Python's parser says of a damaged header
        raise RastError("it is damaged or holds Python objects: save an array of numbers with numpy.save") from error
    if array.ndim == 3 and array.shape[1] == 1:  # OpenCV's (n, 1, 2)
        array = array[:, 0]
    if array.ndim != (1 if array.dtype.names else 2) or not array.nbytes or array[0].size > MAX_COLUMNS:
        raise RastError(f"its array has shape {array.shape}: save one row for each point, as in shape (n, 2)")
    _require_rows(len(array))
    names, fields = list(array.dtype.names or ()), _fields(array)
    numeric = [column for column, field in enumerate(fields) if field.dtype.kind in "iuf" and field.ndim == 1]
    columns = choose(names, [str(field[0]) for field in fields], numeric, choice)
    if not set(columns) <= set(numeric):
        raise RastError("x or y is not a column of real numbers: choose others with --columns")
    xy = np.stack([fields[column] for column in columns], axis=1, dtype=np.float64)
    if (bad := _first_unusable(xy)) is not None:
        raise RastError(f"row {bad // 2} (from 0) has {xy.flat[bad]} for {'xy'[bad % 2]}: correct or remove it")
    return Table(xy, columns, names, array)


def _moved_text(text: Text, xy: Floats) -> str:
    records, layout = list(text.records), text.layout
    for at, point in zip(layout.rows, np.asarray(xy, float).tolist(), strict=True):
        values = {c: f"{v:.15g}".replace(".", text.decimal_mark) for c, v in zip(layout.columns, point, strict=True)}
        records[at] = cells.replace(records[at], layout.delimiter, values)
    return "".join(records)


def _moved_array(array: NDArray[Any], columns: tuple[int, int], xy: Floats) -> NDArray[Any]:
    if names := array.dtype.names:
        moved = array.astype([(name, float if i in columns else array.dtype[name]) for i, name in enumerate(names)])
    else:
        moved = array.astype(float)
        if array.dtype.kind in "iu" and np.abs(moved).max() >= 2**53:
            raise RastError("the array has whole numbers too long to store beside fractions: save it with named fields")
    for column, values in zip(columns, np.transpose(xy), strict=True):
        _fields(moved)[column][:] = values
    return moved


def _as_array(source: Text | NDArray[Any], path: str | os.PathLike[str]) -> NDArray[Any]:
    if not isinstance(source, Text):
        return source
    layout = source.layout
    rows = [cells.split(source.records[at], layout.delimiter) for at in layout.rows]
    values = cells.numbers([cell for row in rows for cell in row], source.decimal_mark)
    if any(len(row) != layout.width for row in rows) or not (np.abs(values) < 2**53).all():
        raise RastError(f"cannot write {path}: some cells are not numbers that an array can hold; use .csv or .txt")
    return values.reshape(len(rows), -1)


def _fields(array: NDArray[Any]) -> list[NDArray[Any]]:
    return [array[name] for name in array.dtype.names] if array.dtype.names else list(array.T)


def _first_unusable(xy: Floats) -> int | None:
    usable = np.abs(xy) <= LARGEST
    return None if usable.all() else int(usable.argmin())


def _require_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise RastError(f"it has more than {MAX_ROWS:,} rows: keep fewer, such as the brightest points")
