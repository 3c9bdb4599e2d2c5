import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rast_ref.errors import RastError
from rast_ref.files.tables import read_table, write_table

XY = [[1234.5, 20.25], [-3, 4]]
DAOPHOT = " NL   NX   NY  LOWBAD\n  2 1083 1092   -41.5\n\n"
TWO_LINES = "   1 1234.5 20.25 9.9\n  -0.4 2.5 0.2 9.9\n\n   2 -3.0 4.0 9.9\n   0.1 3.3 0.1 1.1\n"
SAME_POINTS = {
    "bare": "1234.5,20.25\n-3,4",
    "spaces": "  1.2345e+003   20.25\r\n -3  4 \r\n",
    "old Mac": "x,y\r1234.5,20.25\r-3,4\r",
    "comma and space": "x, y\n1234.5, 20.25\n-3, 4\n",
    "decimal commas": "x;y\n1234,5;20,25\n-3;4\n",
    "decimal commas, no header": "1234,5;20,25\n-3;4\n",
    "decimal commas, spaces": "1234,5 20,25\n-3 4\n",
    "decimal commas, quoted": 'x,y\n"1234,5","20,25"\n-3,4\n',
    "thousands": 'x,y\n"1,234.5",20.25\n\u22123,4\n',
    "German thousands": "x;y\n1.234,5;20,25\n-3;4\n",
    "Fortran": "1.2345D+03 20.25\n-3. 4.\n",
    "tabs and an empty cell": "name\tnote\tx\ty\nNGC 1 2\t\t1234.5\t20.25\nb\tc\t-3\t4\n",
    "tabs as padding": "1234.5\t20.25\n-3\t\t4\n",
    "titles and empty rows": "sep=,\nRun 3,,\npixel size,0.1,0.1\n,,\nid,X,Y\n1,1234.5,20.25\n,,\n\n2,-3,4\n",
    "a title that speaks of x and y": "The x and y of stars\nid x y\n1 1234.5 20.25\n2 -3 4\nEND\n",
    "a title and no header": "Stars seen in 2024\n1234.5 20.25\n-3 4\n",
    "comments": "# made 1 2\n% 3 4\n1234.5 20.25  # star 1\n# 7 8\n-3 4\n",
    "a header in a comment": "# y x mag\n20.25 1234.5 1\n4 -3 2\n",
    "a column called #": "#,x,y\n1,1234.5,20.25\n2,-3,4\n",
    "units": '"frame","x [nm]","y [nm]"\n1,1234.5,20.25\n1,-3,4\n',
    "units and spaces": "id x [nm] y [nm]\n1 1234.5 20.25\n2 -3 4\n",
    "a row of units": "id,x,y\n,nm,nm\n1,1234.5,20.25\n2,-3,4\n",
    "SExtractor": "#  1 NUMBER\n#  2 X_IMAGE  along x [pixel]\n#  3 Y_IMAGE\n1 1234.5 20.25\n2 -3 4\n",
    "errors beside positions": "xerr,yerr,xcentroid,ycentroid\n1,1,1234.5,20.25\n1,1,-3,4\n",
    "rows and columns": "row,col\n20.25,1234.5\n4,-3\n",
    "a survey": "Point,Northing,Easting\n1,20.25,1234.5\n2,4,-3\n",
    "pandas": ",0,1\n0,1234.5,20.25\n1,-3,4\n",
    "R": '"x" "y"\n"1" 1234.5 20.25\n"2" -3 4\n',
    "a count": "2\n1234.5 20.25\n-3 4\n",
    "Markdown": "| x | y |\n|---|---|\n| 1234.5 | 20.25 |\n| -3 | 4 |\n",
    "names": "A,1234.5,20.25\nB,-3,4\n",
    "quotes": 'name,x,y\n"a, ""b""\n7,8",1234.5,20.25\n5" nail,-3,4\n',
    "trailing delimiters": "x,y\n1234.5,20.25,\n-3,4,\n",
    "notes left out": "x,y,note\n1234.5,20.25\n-3,4,seen 2020 10 10\n",
    "notes of several words": "x y note\n1234.5 20.25 very bright star\n-3 4 dim\n",
    "colours first": "colour,x,y\n#ff0000,1234.5,20.25\n#00ff00,-3,4\n",
    "colours first, no header": "# made 1 2\n#ff0000;1234.5;20.25\n#00ff00;-3;4\n",
    "colours first, spaces": "colour x y\n#ff0000 1234.5 20.25\n# 0 0\n#00ff00 -3 4\n",
    "numbered with #": "id,x,y\n#1,1234.5,20.25\n# 9,9,9\n2,-3,4\n",
    "network paths": "file\tx\ty\nC:/a.tif\t1234.5\t20.25\n//store/b.tif\t-3\t4\n",
    "a point commented out": "x,y\n1234.5,20.25\n#7,8\n-3,4\n",
    "a comment in words over commas": "# my points\n1234.5,20.25\n-3,4\n",
    "regionprops": "centroid-0,centroid-1\n20.25,1234.5\n4,-3\n",
    "napari in 3-D": "index,axis-0,axis-1,axis-2\n0,9,20.25,1234.5\n1,9,4,-3\n",
    "lat, lng": "lat,lng\n20.25,1234.5\n4,-3\n",
    "Darwin Core": "decimalLatitude,decimalLongitude,year\n20.25,1234.5,1999\n4,-3,1999\n",
    "N, E": "P,N (m),E (m),Z\n1,20.25,1234.5,7\n2,4,-3,7\n",
    "pixels before the sky": "ra,dec,xcentroid,ycentroid\n1,1,1234.5,20.25\n1,1,-3,4\n",
    "variances": "# 1 X2_IMAGE\n# 2 Y2_IMAGE\n# 3 XMODEL_IMAGE\n# 4 YMODEL_IMAGE\n1 1 1234.5 20.25\n1 1 -3 4\n",
    "pick and place": "Part,Mid X,Mid Y,Rotation,Value\nR1,1234.5mm,20.25mm,90,110\nR2,-3mm,4mm,0,220\n",
    "units after a space": "x;y\n1234,5 \u00b5m;20,25 \u00b5m\n-3 \u00b5m;4 \u00b5m\n",
    "a comment that names only the numbers": "# y x\nA 20.25 1234.5\nB 4 -3\n",
    "a row of dashes": "name,x,y\n,-,-\na,1234.5,20.25\nb,-3,4\n",
    "VizieR": "#Title: a\n\n_DEJ2000;_RAJ2000;V\ndeg;deg;mag\n-----;-----;---\n+20.25;1234.5;1\n+04;-003;2\n",
    "two lines a star": DAOPHOT + TWO_LINES,
}


def saved(folder, text, encoding="utf-8"):
    (path := folder / "points.csv").write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("form", SAME_POINTS)
def test_a_saved_form_is_read_and_written(tmp_path, form):
    table = read_table(saved(tmp_path, SAME_POINTS[form]))
    assert table.xy.tolist() == XY
    write_table(table, table.xy / 3, tmp_path / "out.csv")
    np.testing.assert_allclose(read_table(tmp_path / "out.csv").xy, table.xy / 3, rtol=1e-14)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_writing_changes_only_the_coordinates(tmp_path, encoding):
    text = '# café\r\nx [µm];id;y [µm];note\r\n{};007;"{}";"a;\r\nb"\r\n\r\n {} ;1e5;{};=é\r\n'
    table = read_table(saved(tmp_path, text.format("1234,5", "20,25", "-3", "4"), encoding))
    write_table(table, table.xy + 0.5, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == text.format("1235", "20,75", "-2,5", "4,5").encode(encoding)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row holds two numbers"),
        ("x,y\n", "no row holds two numbers"),
        ("PK\3\4\0\0", "not an .xlsx"),
        ("\1\0\0\2\0\0", "neither text"),
        ("1,5,6\n2,7,8\n", r"--columns.* 1 \(1\), 2 \(5\), 3 \(6\)"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "which columns.*3 'x2'"),
        ("id,x\n1,2\n", "which columns"),
        ("# x y\n1 2 3\n4 5 6\n", "which columns"),
        ("x,y\n1,2\n3,nan\n", "line 3 .*'nan' for y"),
        ("x,y\n1,2\n3,1_0\n", "line 3 "),
        ("NA,NA\n1,2\n3,4\n", "line 1 "),
        ("1.5mm,2.5mm\n1,2\n3,4\n", "line 2 .*unit"),
        ("#DIV/0!,2\n1,2\n3,4\n", "line 1 "),
        ("x,y\n1,2\n#N/A,#N/A\n3,4\n", "line 3 "),
        ("name,x,y\na,,\nb,1,2\n", "line 2 "),
        ('name,x,y\n"a\nb",1,2\nc,3,\n', "line 4 "),
        ("7\n1 2\n3 4\n", "line 1 "),
        ("NGC 12 1.5 2.5\nA 1 2\nB 3 4\n", "line 1 "),
        ("id x y mag\n1 2 3 4\n2 3 4\n3 4 5 6\n", "line 3 .*3 cells where 4"),
        ("id,x,y,mag\n1,2,3,4\n2,3,4,5\n3,4,5", "line 4 .*3 cells where 4"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 1 .*names 2 columns"),
        ("x,y\n1,2\n3,4\n5,5,6\n", "line 4 "),
        ("x,y\n1,2\nx,y\n3,4\n", "line 3 "),
        ("1,2\n3,4\nx,y\n5,6\n", "line 1 .*above the header"),
        ("a,1,2\nname,x,y\nz,5,6\n", "line 1 .*above the header"),
        ("x;y\n1,5;2,5\n3.5;4\n", "line 3 "),
        ("x\ty\n1,234\t5\n6\t7\n", "decimals or thousands"),
        ("x\ty\n1.234\t5\n6\t7\n", "decimals or thousands"),
        ("0,1\n0.5,2.5\n", "header or a point"),
        ("0;1\n5;2\n", "header or a point"),
        (",0,1,2\n0,5,6,7\n", "which columns"),
        ("down,across\n1,2\n", "which columns.*'down'"),
        ("down,across\nmm,mm\n1,2,\n", "which columns"),
        ("# down across\n1 2\n", "which columns"),
        ('"down" "across"\n"a" 1 2\n', "which columns"),
        ("Centroid_1,Centroid_2\n1,2\n", "which columns"),
        ("id,u,v,X2_IMAGE,Y2_IMAGE\n1,2,3,4,5\n", "which columns"),
        ("row,col,StageX,StageY\n1,2,3,4\n", "which columns"),
        ("Part,A,B,Rotation,Value\nR1,1 thou,2 thou,90,110\n", "which columns"),
        ("x,y\n1mm,2mm\n3mil,4mil\n", "line 3 .*unit"),
        ("colour,x,y\n#ff0000,1,2\n#00ff00,3,4\nTotal,4,6\n", "line 4 .*summary"),
        ("x,y\n1,2\n-,-\n3,4\n", "line 3 "),
        ("x,y\n1,2\n3,4\n5.5;6.5\n", "line 4 "),
        ("x,y\n5.5;6.5\n1,2\n3,4\n", "line 2 "),
        ("a,1,2\n" * 2 + "#b,3,4\n#c,3,\n", "line 4 "),
        ('global dashlist=8 3 font="a 10 b"\nimage\ncircle(1,2,3)\ncircle(4,5,6) # color=red\n', "DS9"),
        ("annulus (1.5,2,3,4)\n", "which columns"),
        ("R1,1.5thou,2.5thou,90,110\n", "which columns"),
        ("a,b,mx,my\n1,2,3,4\n", "which columns"),
        ("fk5;annulus(1,2,3,4)\nfk5;annulus(5,6,7,8)\n", "DS9"),
        ("id x y\n1 1 2\n#2 3 4\n", "comment or a point"),
        ("name,x,y\na,1,2\nb,3,4\nMean,2,3\n", "line 4 .*summary"),
    ],
)
def test_what_might_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(RastError, match=rf"points\.csv: .*(?:{cause})"):
        read_table(saved(tmp_path, text))


@pytest.mark.parametrize("header", ["0,1,2", "Unnamed: 0,0,1"])
def test_the_default_header_of_pandas_is_no_point_when_columns_are_chosen(tmp_path, header):
    path = saved(tmp_path, f"{header}\n7,1234.5,20.25\n8,-3,4\n")
    if header[0] == "0":
        with pytest.raises(RastError, match="header or a point"):
            read_table(path, "2,3")
    else:
        assert read_table(path, "2,3").xy.tolist() == XY


@pytest.mark.parametrize(
    ("form", "summary"),
    [
        ("bare", "x is column 1, y is column 2"),
        ("N, E", "x is column 3 'E (m)', y is column 2 'N (m)'; column 4 'Z' was left out"),
        ("napari in 3-D", "x is column 4 'axis-2', y is column 3 'axis-1'; column 2 'axis-0' was left out"),
    ],
)
def test_a_table_says_what_was_read(tmp_path, form, summary):
    assert read_table(saved(tmp_path, SAME_POINTS[form])).summary() == summary


def test_units_are_written_back(tmp_path):
    table = read_table(saved(tmp_path, 'x,y\n"1.5mm",2mm\n'))
    write_table(table, table.xy + 1, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == 'x,y\n"2.5mm",3mm\n'


def test_the_public_layouts(shared):
    paths = list((shared / "data/tables").iterdir())
    assert len(paths) >= 20
    for path in paths:
        if path.name.startswith("maybe_"):
            with pytest.raises(RastError, match=r"DS9|header or a point|which columns"):
                read_table(path)
        else:
            expected = [[10.5, 60.25], [30.5, 72.75], [55.25, 48.5], [80.25, 86.5], [21.75, 33.5]]
            assert read_table(path).xy.tolist() == expected, path.name


def test_a_bad_row_far_down_is_found(tmp_path):
    with pytest.raises(RastError, match="line 1001 "):
        read_table(saved(tmp_path, "1 2\n" * 1000 + "1 2 3\n" + "1 2\n"))


def test_two_lines_a_star_are_refused_without_their_header(tmp_path):
    with pytest.raises(RastError, match="continue the line above"):
        read_table(saved(tmp_path, TWO_LINES * 2), "2,3")


@pytest.mark.parametrize("columns", ["3,2", "b,a [px]", " B , A ", (3, "a"), [np.int64(3), 2]])
def test_columns_are_chosen_by_name_or_number(tmp_path, columns):
    assert read_table(saved(tmp_path, "id,a [px],b\n1,20.25,1234.5\n2,4,-3\n"), columns).xy.tolist() == XY


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("0,1", "no column '0'"),
        ("1,9", "no column '9'"),
        ("x,z", "no column 'z'"),
        ("x,1", "both"),
        ("1", "pair"),
        ("x,a", "several"),
    ],
)
def test_a_wrong_choice_is_named(tmp_path, columns, cause):
    with pytest.raises(RastError, match=cause):
        read_table(saved(tmp_path, "x,y,a,a\n1,2,3,4\n"), columns)


@given(
    rows=st.lists(
        st.tuples(st.text('ab 1,;"\n\t', max_size=6), st.floats(-1e9, 1e9), st.floats(-1e9, 1e9)),
        min_size=1,
        max_size=5,
    ),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_and_kept(tmp_path_factory, rows, delimiter, quoting):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("name", "x", "y"), *rows])
    table = read_table(path)
    assert table.xy.tolist() == [[x, y] for _, x, y in rows]
    write_table(table, np.ones_like(table.xy), path)
    with path.open(newline="") as file:
        assert list(csv.reader(file, delimiter=delimiter))[1:] == [[name, "1", "1"] for name, _, _ in rows]


def test_arrays_keep_their_other_columns(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.array([(2**60 + 1, 1, 2, "a")], [("id", "i8"), ("X", "i2"), ("Y", "i2"), ("name", "U1")]))
    write_table(table := read_table(path), table.xy + 0.5, path)
    assert np.load(path).tolist() == [(2**60 + 1, 1.5, 2.5, "a")]
    np.save(path, [[7, 1, 2]])
    write_table(table := read_table(path, "2,3"), table.xy + 0.5, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "7,1.5,2.5\n"
    write_table(read_table(tmp_path / "a.csv", "2,3"), table.xy, path)
    assert np.load(path).tolist() == [[7, 1, 2]]


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.ones(4), "shape"), (np.ones((2, 5)), "which columns"), ([[1, np.nan]], "nan for y"), ([[{}, 1]], "objects")],
)
def test_unusable_arrays_are_refused(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(RastError, match=cause):
        read_table(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["out.npy", "out.xlsx"])
def test_a_format_that_would_lose_cells_is_refused(tmp_path, name):
    table = read_table(saved(tmp_path, SAME_POINTS["names"]))
    with pytest.raises(RastError, match=r"use \.csv"):
        write_table(table, table.xy, tmp_path / name)
    assert not (tmp_path / name).exists()


def test_the_limits(tmp_path):
    with pytest.raises(RastError, match="more than 5,000,000 rows"):
        read_table(path := saved(tmp_path, "1 2\n" * (5_000_002)))
    with path.open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(RastError, match="larger than 500 MB"):
        read_table(path)


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        ("stars/*.out", {"skiprows": 3, "usecols": (1, 2)}),
        ("stars/*.csv", {"skiprows": 1, "usecols": (1, 2), "delimiter": ","}),
        ("[bh]*/*.csv", {"skiprows": 1, "usecols": (1, 2), "delimiter": ","}),
        ("house/house*", {}),
        ("fish/*.txt", {}),
    ],
)
def test_the_public_lists(shared, pattern, options):
    paths = list((shared / "data").glob(pattern))
    assert paths
    for path in paths:
        for columns in (None, "2,3" if options else "1,2"):
            np.testing.assert_array_equal(read_table(path, columns).xy, np.loadtxt(path, **options))


def test_the_public_aperture_file_equals_its_conversion(shared):
    stem = shared / "data/stars/CEP02_081215_1_J"
    np.testing.assert_array_equal(read_table(f"{stem}.ap", "2,3").xy, read_table(f"{stem}.csv").xy)
