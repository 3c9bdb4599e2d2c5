"""A table whose columns are arrays: a `.npy` file, a DataFrame, a structured array, or one of Astropy's."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from rast_ref.errors import RastError
from rast_ref.files import astro, cells
from rast_ref.files.reading import damage_as, require_rows
from rast_ref.options import LARGEST
from rast_ref.points import Floats

MAX_COLUMNS = 100_000


def column_names(source: Any) -> list[Any]:
    """Name the columns of a DataFrame, a structured array, a dictionary or the like. Anything else has none."""
    names = getattr(getattr(source, "dtype", None), "names", None) or getattr(source, "column_names", None)
    return list(names or (source if isinstance(source, Mapping) else getattr(source, "columns", ())))


@dataclass(eq=False)
class ArrayTable:
    names: list[str]
    fields: list[NDArray[Any]]
    kind: str = "array"  # or Astropy's name for the format
    original: Any = None  # Astropy's table, which also has units and a header

    def __post_init__(self) -> None:
        self.example = [str(field[0]) for field in self.fields]
        is_real = [field.dtype.kind in "iuf" for field in self.fields]  # even if the first value is missing
        self.numeric = [column for column, it in enumerate(self.example) if is_real[column] or cells.is_number(it)]

    @classmethod
    def of(cls, source: Any, kind: str = "array") -> "ArrayTable":
        if names := column_names(source):
            fields: list[Any] = [np.ma.array(np.asarray(source[it]), mask=np.ma.getmask(source[it])) for it in names]
        else:
            array = np.ma.asarray(source[:, 0] if np.shape(source)[1:] == (1, 2) else source)  # OpenCV's (n, 1, 2)
            if array.ndim != 2 or not array.nbytes or array.shape[1] > MAX_COLUMNS:
                raise RastError(f"its array has shape {array.shape}: give one row for each point, as in shape (n, 2)")
            fields = list(array.T)
        if len({field.shape[:1] for field in fields}) != 1 or not fields[0].ndim or not len(fields[0]):
            raise RastError("its columns are empty, or differ in length: give one row for each point")
        require_rows(len(fields[0]))
        unnamed = names == [*range(len(names))]  # as in pandas.DataFrame(array)
        return cls([] if unnamed else [*map(str, names)], fields, kind, None if kind == "array" else source)

    @classmethod
    def from_npy(cls, data: bytes) -> "ArrayTable":
        with damage_as("it is damaged or holds Python objects", "save an array of numbers with numpy.save"):
            array = np.load(io.BytesIO(data), allow_pickle=False)
            for name in (name for name in array.dtype.names or () if array[name].dtype.kind == "U"):
                np.char.encode(array[name])  # NumPy does not check that stored text is text
            return cls.of(array)

    def values(self, roles: dict[int, str]) -> Floats:
        """Give the (n, k) numbers in k columns, each of which comes with its role for messages."""
        values = np.empty((len(self.fields[0]), len(roles)))
        for place, (column, role) in enumerate(roles.items()):
            field = self.fields[column]
            if field.dtype.kind in "iuf" and field.ndim == 1:
                values[:, place] = np.ma.filled(field.astype(float), np.nan)
            else:
                values[:, place] = cells.numbers([*map(str, field)], ".")
            if not (usable := np.abs(values[:, place]) <= LARGEST).all():
                row = usable.argmin()
                raise RastError(f"row {row} (from 0) has {field[row]!s:.30} for {role}: correct or remove it")
        return values

    def write(self, moved: dict[int, Floats], file: BinaryIO, suffix: str) -> None:
        """Write the table with new values in some columns."""
        fields = [moved.get(column, field) for column, field in enumerate(self.fields)]
        if suffix in astro.SUFFIXES.get(self.kind, ()):
            astro.write_table(self.original, moved, file, self.kind)
        elif suffix != ".npy":
            text, rows = io.StringIO(), zip(*(field.tolist() for field in fields), strict=True)
            writer = csv.writer(text, delimiter="," if suffix == ".csv" else "\t", lineterminator="\n")
            writer.writerows([*[self.names] * bool(self.names), *rows])
            file.write(text.getvalue().encode())
        elif self.names:
            types = [(name, it.dtype, it.shape[1:]) for name, it in zip(self.names, fields, strict=True)]
            np.save(file, np.rec.fromarrays(fields, dtype=types), allow_pickle=False)
        elif any(field.dtype.kind in "iu" and np.abs(field.astype(float)).max() >= 2**53 for field in fields):
            raise RastError("the array has whole numbers too long to store beside fractions: save it with named fields")
        else:
            np.save(file, np.array(fields).T, allow_pickle=False)
