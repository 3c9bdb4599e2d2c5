"""Read the columns of a table as Points, and record what was read of each input."""

import math
import re
from dataclasses import dataclass
from typing import Any

from rast_ref.errors import RastError
from rast_ref.files.tables import Table
from rast_ref.points import Points

RADIANS = {"degrees": math.pi / 180, "radians": 1.0}  # in one of each unit
UNIT_WORDS = {"degrees": r"deg(rees?)?|\u00b0", "radians": "rad(ians?)?"}


@dataclass(frozen=True)
class Reading:
    """What was read of one input. An image or an array that leaves no choice has an empty summary."""

    summary: str = ""  # as in "x is column 2 'X_IMAGE', y is column 3 'Y_IMAGE'"
    columns: tuple[int, int] | None = None  # of a table's x and y, from 1
    first_pixel: int | None = None  # 1 if the table is known to count pixels from 1


def points_of(table: Table, angle_column: Any, angle_unit: str | None, error_column: Any) -> tuple[Points, Reading]:
    """Give a table's points, with their angles in radians and their errors as tolerances if those columns are named."""
    x, y = table.columns
    roles, angles, errors = {}, None, None
    if angle_column is not None:
        column, angles = table.column(angle_column)
        unit = _angle_unit(table, column, angle_unit)
        roles[column], angles = f"the angle in {unit}", angles * RADIANS[unit]
    if error_column is not None:
        column, errors = table.column(error_column)
        roles[column] = "the error"
    if len({x, y, *roles}) != 2 + (angles is not None) + (errors is not None):
        raise RastError("one column is chosen twice: give x, y, the angle and the error each a column of its own")
    reading = Reading(table.summary(roles), (x + 1, y + 1), table.first_pixel)
    return Points(table.xy, angles=angles, tolerances=errors), reading


def _angle_unit(table: Table, column: int, given: str | None) -> str:
    """Take the unit that the column states, as in `theta [deg]` or `45deg`, or else the caller's. Never guess."""
    stated = " ".join([*table.names[column : column + 1], *table.source.example[column : column + 1]]).lower()
    for unit, words in UNIT_WORDS.items():
        if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", stated):
            return unit
    if given not in RADIANS:
        raise RastError(f"{table.describe(column)} does not state its unit: give --angle-unit degrees or radians")
    return given
