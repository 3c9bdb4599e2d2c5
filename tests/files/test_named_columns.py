"""Workbooks and DataFrames follow the rules for tables, and `align` says what it read."""

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from astropy.table import Table

from rast_ref import RastError, align
from rast_ref.alignment.inputs import load_reference
from rast_ref.alignment.options import Options
from rast_ref.alignment.report import report
from rast_ref.files.tables import read_table, write_table

XY = np.random.default_rng(0).uniform(0, 100, (15, 2))
SHIFT = [[1, 0, 5], [0, 1, 70], [0, 0, 1]]
KINDS = [pd.DataFrame, pl.DataFrame, Table, dict, lambda columns: Table(columns).as_array()]


def frame(names, xy):
    return pd.DataFrame(xy, columns=names.split())


@pytest.mark.parametrize("kind", KINDS)
def test_named_columns_are_found_among_thirty(kind):
    columns = {"y": XY[:, 1], "x": XY[:, 0], "z": XY[:, 0], **{f"flux{k}": XY[:, 0] * k for k in range(27)}}
    result = align(kind(columns), (XY + np.array([5, 70])).reshape(-1, 1, 2))
    np.testing.assert_allclose(result.matrix, SHIFT, atol=1e-6)
    assert "x is column 2 'x', y is column 1 'y'; column 3 'z' was left out" in report(result)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (pd.DataFrame(np.ones((40, 30))), "which columns"),
        (frame("down across", XY), "which columns"),
        (pd.DataFrame({"x": pd.array([1, None], "Int64"), "y": [1, 2]}), "row 1 .* for x"),
        (pl.DataFrame({"x": [1, 2], "y": [None, 2]}), "row 0 .* for y"),
        (Table({"x": np.ma.array([1, 2], mask=[0, 1]), "y": [1, 2]}), "row 1 .* for x"),
        (frame("x y", XY[:0]), "empty"),
    ],
)
def test_what_is_unclear_is_refused(source, cause):
    with pytest.raises(RastError, match=cause):
        align(source, XY)


def test_position_decides_for_no_names_or_for_the_same_unknown_names():
    moved = XY + np.array([5, 70])
    for reference, scene in [
        (pd.DataFrame(XY), moved),
        (frame("u v", XY), frame("u v", moved)),
        (frame("u v", XY), frame("v u", moved[:, ::-1])),
    ]:
        np.testing.assert_allclose(align(reference, scene).matrix, SHIFT, atol=1e-6)
    for names in ("a b", "x y"):
        with pytest.raises(RastError, match=r"the (reference|scene): .*which columns"):
            align(frame(names, XY), frame("u v", moved))


@pytest.mark.parametrize(
    ("column", "unit", "angle"),
    [
        ("turn [deg],e\n1,2,90", None, np.pi / 2),
        ("turn_rad,e\n1,2,1.5", "degrees", 1.5),
        ("turn,e\n1,2,90\u00b0", None, np.pi / 2),
        ("turn,e\n1,2,90", "degrees", np.pi / 2),
        ("gradient,e\n1,2,90", None, None),
    ],
)
def test_columns_of_angles_and_errors(tmp_path, column, unit, angle):
    (path := tmp_path / "a.csv").write_text(f"x,y,{column},0.5\n", "utf-8")
    options = Options(angle_column=3, angle_unit=unit, error_column="e")
    if angle is None:
        with pytest.raises(RastError, match="degrees or radians"):
            load_reference(path, options)
    else:
        points = load_reference(path, options).points
        np.testing.assert_allclose([*points.angles, *points.tolerances], [angle, 0.5])


def test_a_workbook_is_read_and_written_in_place(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["notes only"])
    sheet = book.create_sheet("points")
    for row in [
        [],
        [None, "Run 3"],
        [None, "name", "y", "x"],
        [None, "a\nb", 2, 1.234, "=1+1"],
        [],
        [None, "#2", 4, 3],
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    table = read_table(path)
    assert table.xy.tolist() == [[1.234, 2], [3, 4]]
    write_table(table, table.xy * 2, tmp_path / "b.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "b.xlsx")["points"].values)
    assert (rows[3], rows[5]) == ((None, "a\nb", 4, 2.468, "=1+1"), (None, "#2", 8, 6, None))
    book.active.append([7, 8])
    book.save(path)
    with pytest.raises(RastError, match="several sheets"):
        read_table(path)
    assert read_table(path, page=1).xy.tolist() == [[7, 8]]
