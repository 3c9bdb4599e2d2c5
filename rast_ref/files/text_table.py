"""A table of text, kept as it was saved. A workbook's sheet is read as the CSV that it would export."""

import csv
import io
import json
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from rast_ref.errors import RastError
from rast_ref.files import cells
from rast_ref.files.columns import Choice
from rast_ref.files.layout import SAMPLE, fault, find_layout, fits
from rast_ref.files.reading import damage_as, pick, require_rows
from rast_ref.options import LARGEST
from rast_ref.points import Floats

MAX_LINE = 1_000_000  # characters
REMEDY = "correct it, or start it with '# ' if it is not a point"


@dataclass(eq=False)
class TextTable:
    records: list[str]
    choice: Choice
    encoding: str = "utf-8"
    workbook: tuple[bytes, str] | None = None  # the file, and the sheet's name
    mark: str = ""  # for decimals; x and y are read first, and decide it

    def __post_init__(self) -> None:
        self.layout = layout = find_layout(self.records, self.choice)
        self.names, self.example, self.numeric = layout.names, layout.example, layout.numeric
        self.kind = "xlsx" if self.workbook else "daophot" if layout.daophot else "text"

    @classmethod
    def of(cls, data: bytes, choice: Choice) -> "TextTable":
        encoding = json.detect_encoding(data)
        with damage_as(f"it is damaged {encoding} text", "save it again as UTF-8"):
            # Bytes of a one-byte encoding pass through to the output.
            text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "strict")
        if "\0" in text:
            raise RastError("it is neither text nor .xlsx, .npy or FITS: save the table as CSV")
        require_rows(max(text.count("\n"), text.count("\r")) - 1)
        if max(map(len, text.splitlines()), default=0) > MAX_LINE:
            raise RastError(f"it has a line of more than {MAX_LINE:,} characters: give one point a row")
        return cls(cells.RECORD.findall(text), choice, encoding)

    @classmethod
    def from_workbook(cls, data: bytes, choice: Choice, page: int | None) -> "TextTable":
        import openpyxl

        with damage_as("it is not an .xlsx workbook, or is damaged", "save the table as CSV"):
            sheets = {}
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
                sheet.reset_dimensions()  # some programs state them wrongly
                sheets[sheet.title] = [row if set(row) - {None} else () for row in sheet.values]
        filled = [name for name, rows in sheets.items() if any(cells.is_number(str(c)) for row in rows for c in row)]
        name = filled[0] if len(filled) == 1 and page is None else pick(list(sheets), page, "sheet")
        width, text = max(map(len, sheets[name]), default=0), io.StringIO()
        csv.writer(text).writerows([*row, *[None] * (width - len(row))] if row else [] for row in sheets[name])
        return cls(cells.RECORD.findall(text.getvalue()), choice, workbook=(data, name))

    def values(self, roles: dict[int, str]) -> Floats:
        """Give the (n, k) numbers in k columns, each of which comes with its role for messages."""
        records, layout, last, written = self.records, self.layout, max(roles), []
        for at in layout.rows:
            row = cells.split(records[at], layout.delimiter)
            if (len(row) != layout.width and not fits(row, layout)) or len(row) <= last:
                raise fault(records, at, f"has {len(row)} cells where {max(layout.width, last + 1)} are due", REMEDY)
            written += [row[column] for column in roles]
        others = (cell for at in layout.rows[:SAMPLE] for cell in cells.split(records[at], layout.delimiter))
        self.mark = self.mark or cells.decimal_mark(written, others, layout.delimiter)
        values = cells.numbers(written, self.mark)
        if not (usable := np.abs(values) <= LARGEST).all():
            at, column = divmod(bad := int(usable.argmin()), len(roles))
            cause = f"has {written[bad][:30]!r} for {[*roles.values()][column]}, not a finite number"
            cause += " with the others' unit and decimal mark" * cells.is_number(written[bad])
            raise fault(records, layout.rows[at], cause, REMEDY)
        return values.reshape(-1, len(roles))

    def all_values(self) -> Floats:
        if self.numeric == [*range(self.layout.width)]:
            values = self.values({column: f"column {column + 1}" for column in self.numeric})
            if np.abs(values).max() < 2**53:
                return values
        raise RastError("some cells are not numbers that an array can hold; use .csv or .txt")

    def write(self, moved: dict[int, Floats], file: BinaryIO, suffix: str) -> None:
        """Write the table with new values in some columns."""
        records, unit = list(self.records), cells.unit_of(self.example[min(moved)])
        points = zip(self.layout.rows, np.transpose([*moved.values()]).tolist(), strict=True)
        if self.workbook and suffix == ".xlsx":
            import openpyxl

            book = openpyxl.load_workbook(io.BytesIO(self.workbook[0]))
            for at, point in points:
                for column, value in zip(moved, point, strict=True):
                    book[self.workbook[1]].cell(at + 1, column + 1, f"{value:.15g}{unit}" if unit else value)
            book.save(file)
            return
        for at, point in points:
            new = {c: f"{value:.15g}".replace(".", self.mark) + unit for c, value in zip(moved, point, strict=True)}
            records[at] = cells.replace(records[at], self.layout.delimiter, new)
        file.write("".join(records).encode(self.encoding, "surrogateescape"))
