"""Read the points of a table, and write the table again with the points moved and all else as it was."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rast_ref.errors import RastError, naming
from rast_ref.files import astro
from rast_ref.files.array_table import ArrayTable
from rast_ref.files.atomic import writing
from rast_ref.files.columns import Columns, choose, depth_columns, find, wanted
from rast_ref.files.reading import damage_as, read_bytes
from rast_ref.files.text_table import TextTable
from rast_ref.options import LARGEST
from rast_ref.points import Floats

COUNTS_FROM_ONE = re.compile(r"X\w*_IMAGE|XCENTER")  # SExtractor's and IRAF's names
PHOTUTILS = re.compile(r"centroid|_fit|_peak|_0|_WORLD")  # it counts from 0 in FITS too, and the sky has no pixels
NEVER_WRITTEN = (".xls", ".ods", ".json", ".npz", ".gz", ".png", ".jpg", ".jpeg", ".tif", ".tiff")
WRITTEN_ONLY_FROM = {".xlsx": "xlsx", ".vot": "votable"} | dict.fromkeys(astro.FITS_SUFFIXES, "fits")


@dataclass(frozen=True, eq=False)
class Table:
    xy: Floats  # (n, 2), one for each row, in the file's order
    columns: tuple[int, int]  # where x and y stand, from 0
    names: list[str]  # of the columns; empty without a header
    question: str  # for the user, if the columns were taken in their order although their names are unknown
    first_pixel: int | None  # 1 if the table is known to count pixels from 1
    source: TextTable | ArrayTable

    def describe(self, column: int) -> str:
        name = "".join(self.names[column : column + 1])[:40]
        return f"column {column + 1}" + (f" {name!r}" if name else "")

    def summary(self, others: dict[int, str] | None = None) -> str:
        """Say which columns are x and y, which have `others` roles, and which hold a z that is left out."""
        roles = dict(zip(self.columns, "xy", strict=True)) | (others or {})
        unused = "".join(f"; {self.describe(z)} was left out" for z in depth_columns(self.names) if z not in roles)
        return ", ".join(f"{role} is {self.describe(column)}" for column, role in roles.items()) + unused

    def column(self, name: str | int) -> tuple[int, Floats]:
        """Give the place, from 0, and the (n,) numbers of a column that is chosen by name or by number from 1."""
        column = find(self.names, self.source.example, str(name).strip())
        return column, self.source.values({column: self.describe(column)})[:, 0]


def read_table(source: Any, columns: Columns | None = None, *, page: int | None = None, ask: bool = True) -> Table:
    """Read a file, or anything with named columns, such as a DataFrame.

    columns: x and y by name or by number from 1, as in "2,3". page: a workbook's sheet or a FITS table, from 1.
    ask: refuse two columns with unknown names. Otherwise the caller must attend to the table's `question`.
    """
    choice, is_path = wanted(columns), isinstance(source, str | os.PathLike)
    data = read_bytes(source) if is_path else b""
    with naming(source if is_path else "the table"):
        table: TextTable | ArrayTable
        if not is_path:
            table = ArrayTable.of(source)
        elif data.startswith(b"\x93NUMPY"):
            table = ArrayTable.from_npy(data)
        elif kind := astro.table_format(source, data):
            table = ArrayTable.of(astro.read_table(data, kind, page), kind)
        else:
            table = TextTable.from_workbook(data, choice, page) if data[:4] == b"PK\3\4" else TextTable.of(data, choice)
        (x, y), question = choose(table.names, table.example, table.numeric, choice)
        if question and ask:
            raise RastError(question)
        name = "".join(table.names[x : x + 1])
        in_fits = table.kind == "fits" and "x" in name.lower() and not PHOTUTILS.search(name)
        from_one = in_fits or table.kind == "daophot" or COUNTS_FROM_ONE.fullmatch(name)
        return Table(table.values({x: "x", y: "y"}), (x, y), table.names, question, 1 if from_one else None, table)


def write_table(table: Table, xy: Floats, path: str | os.PathLike[str]) -> None:
    """Write the table with (n, 2) new coordinates, in the format of the path's extension, or else as text."""
    if np.shape(xy) != table.xy.shape:
        raise RastError(f"cannot write {path}: the table has {len(table.xy)} points, but xy has shape {np.shape(xy)}")
    if not (usable := np.abs(xy).max(axis=1) <= LARGEST).all():
        raise RastError(f"cannot write {path}: row {usable.argmin()} (from 0) moves to infinity; check the matrix")
    source, suffix = table.source, Path(path).suffix.lower()
    if suffix in NEVER_WRITTEN or WRITTEN_ONLY_FROM.get(suffix, source.kind) != source.kind:
        raise RastError(f"cannot write {path}: this table cannot be saved as {suffix}; use .csv, .txt or .npy")
    with writing(path) as file, naming(f"cannot write {path}"), damage_as("it does not fit the format", "use .csv"):
        if isinstance(source, TextTable) and suffix == ".npy":
            source = ArrayTable.of(source.all_values())
        source.write(dict(zip(table.columns, np.asarray(xy, float).T, strict=True)), file, suffix)
