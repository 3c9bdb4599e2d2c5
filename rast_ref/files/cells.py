"""Cut text into records and cells, and turn cells into numbers. Cutting loses nothing, so a row can be rewritten."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from rast_ref.errors import RastError
from rast_ref.points import Floats

SPACES = " "  # as a delimiter, any run of white space
QUOTED = r'"[^"]*(?:""[^"]*)*"'
# A line break inside a quoted cell ends no record. A quote elsewhere, as in 5", is an ordinary character.
RECORD = re.compile(rf'(?!\Z)(?:[^\r\n"]+|(?<![^,;\t|\r\n]){QUOTED}(?![^,;\t|\r\n])|")*(?:\r\n|\r|\n|\Z)')
WORD = re.compile(rf"\s*(?:{QUOTED}(?!\S)|\S+)")
REMARK = re.compile(r'\s+#\s[^",;\t|]*$')

UNIT = re.compile(r"\s?(?:[nu\u00b5\u03bcmck]?m|mils?|in|inch|ft|pt|px|pix|pixels?|deg|\u00b0|rad)$", re.IGNORECASE)
# How numbers are spelt with each decimal mark. Thousands may be grouped; Fortran writes D for E.
NUMBER = {
    mark: re.compile(
        rf"[-+\u2212]?(?:(?:[1-9]\d{{0,2}}(?:[{other}'\u2019\u00a0\u202f ]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        rf"(?:[eEdD][-+\u2212]?\d+)?(?i:{UNIT.pattern})?"
    )
    for mark, other in (".,", ",.")
}
SPREADSHEET_ERROR = r"#(?:N/A|NV|DIV/0!|NAME\?|[A-Z]+!|##+(?=[,;\t]\s*[-\d]))"
is_missing = re.compile(rf"|[-+]?(?:nan|inf)|n/?a|null|none|indef|\?|--?|{SPREADSHEET_ERROR}", re.IGNORECASE).fullmatch


def cut(record: str, delimiter: str) -> list[str]:
    """Give a record's cells as written, with their quotes and padding, less a closing `# remark`."""
    line = record.rstrip("\r\n")
    if "#" in line and (remark := REMARK.search(line, max(0, line.rfind("#") - 80))):
        line = line[: remark.start()]
    if delimiter == SPACES:
        return WORD.findall(line.rstrip())
    if '"' not in line:
        return line.split(delimiter)
    return re.findall(rf"[{delimiter}]( *{QUOTED} *(?![^{delimiter}])|[^{delimiter}]*)", delimiter + line)


def split(record: str, delimiter: str) -> list[str]:
    """Give the values of a record's cells."""
    if '"' not in record and "#" not in record:
        return record.split() if delimiter == SPACES else [cell.strip() for cell in record.split(delimiter)]
    cells = [cell.strip() for cell in cut(record, delimiter)]
    return [cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[-1:] == '"' else cell for cell in cells]


def replace(record: str, delimiter: str, values: dict[int, str]) -> str:
    """Give a record with new values in some columns, and every other character as it was."""
    cells = cut(record, delimiter)
    joint = "" if delimiter == SPACES else delimiter
    ending = record[len(joint.join(cells)) :]
    for column, value in values.items():
        old = cells[column].strip()
        cells[column] = cells[column].replace(old, f'"{value}"' if old.startswith('"') or delimiter in value else value)
    return joint.join(cells) + ending


def is_number(cell: str) -> bool:
    return cell.replace(".", "", 1).isdecimal() or bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def decimal_mark(coordinates: Sequence[str], others: Iterable[str], delimiter: str) -> str:
    """Tell decimal points from decimal commas, by the first cell that can be read in one way only.

    coordinates: x, y, x, y and so on. others: cells of any column, asked only if those do not decide.
    """
    if mark := _proven_mark(coordinates):
        return mark
    marked = [cell for cell in coordinates if ("." in cell or "," in cell) and is_number(cell)]
    if not marked:
        return _proven_mark(others) or ("," if delimiter == ";" else ".")
    # Every mark has three digits after it, as in 1,234, so it may group thousands.
    mark = "," if "," in marked[0] else "."
    # Decimals of a fixed length leave no bare numbers in their column, and thousands do.
    mixed = any(len({mark in cell for cell in coordinates[axis::2]}) == 2 for axis in (0, 1))
    if mark == "." and (delimiter in (",", SPACES) or not mixed):
        return mark
    if mark == "," and delimiter == ";" and not mixed:
        return mark
    if proven := _proven_mark(others):
        return proven
    raise RastError(
        f"in {marked[0]!r} the '{mark}' may mark decimals or thousands: "
        f"write that one number as {marked[0]}0 for decimals, or remove all thousands separators"
    )


def numbers(cells: Sequence[str], mark: str) -> Floats:
    """Read cells as numbers, with NaN for any that is not one, or has another unit than the first."""
    if mark == "." and "_" not in "".join(cells):  # Python alone reads 1_0 as 10
        try:
            return np.array([float(cell) for cell in cells])
        except ValueError:
            pass
    plain = str.maketrans(dict.fromkeys(".,'\u2019\u00a0\u202f ", "") | {mark: ".", "\u2212": "-", "d": "e", "D": "e"})
    unit = unit_of(cells[0])
    bare = (cell.removesuffix(unit) if NUMBER[mark].fullmatch(cell) and unit_of(cell) == unit else "" for cell in cells)
    return np.array([float(cell.translate(plain) or "nan") for cell in bare])


def unit_of(cell: str) -> str:
    return "" if cell[-1:].isdecimal() or not (unit := UNIT.search(cell)) else unit[0]


def _proven_mark(cells: Iterable[str]) -> str | None:
    for cell in cells:
        if ("." in cell or "," in cell) and len(fits := [m for m in NUMBER if NUMBER[m].fullmatch(cell)]) == 1:
            return fits[0]
    return None
