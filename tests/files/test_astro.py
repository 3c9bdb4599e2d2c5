"""FITS images, astronomers' tables, and their count of pixels from 1."""

import sys

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS

from rast_ref import RastError
from rast_ref.files.images import is_image, read_pixels
from rast_ref.files.tables import read_table, write_table
from rast_ref.files.transformation import Transformation

FRAME = np.arange(40000, 40240, dtype=np.uint16).reshape(12, 20)
HALF_TURN = np.array([[-1.0, 0, 19], [0, -1, 11], [0, 0, 1]])
STARS = Table({"id": [1, 2], "y": [2, 4], "x": [1.5, 3], "name": ["a", "b c"]}, units={"x": "pix"})
IRAF = "#K A = b c %s\n#N ID XCENTER YCENTER \\\n#U ## pix pix \\\n#F %-4d %-8.3f %-8.3f\n#\n1   1.000   2.000   \n"


@pytest.mark.parametrize("name", ["a.fits", "a.fits.gz", "frame.001"])
@pytest.mark.parametrize("dtype", ["u2", "i4", "f8"])
def test_an_image_gives_its_values(tmp_path, name, dtype):
    fits.writeto(tmp_path / name, FRAME.astype(dtype))
    assert is_image(tmp_path / name)
    np.testing.assert_array_equal(read_pixels(tmp_path / name)[..., 0], FRAME.astype(dtype), strict=True)


def test_cubes_and_extensions_are_pages(tmp_path):
    units = [fits.PrimaryHDU(), fits.CompImageHDU(FRAME), fits.ImageHDU(np.stack([FRAME + 1, FRAME + 2]))]
    units[0].header["OBJECT"] = "M31"
    fits.HDUList(units).writeto(tmp_path / "a.fits")
    Transformation(np.eye(3)).move(tmp_path / "a.fits", tmp_path / "b.fits")
    assert [read_pixels(tmp_path / "b.fits", page)[0, 0, 0] for page in (1, 2, 3)] == [40000, 40001, 40002]
    assert fits.getheader(tmp_path / "b.fits")["OBJECT"] == "M31"


def test_a_moved_frame_keeps_its_header_but_not_its_coordinates(tmp_path):
    header = WCS(naxis=2).to_header()
    header.update(CD1_2=1, PC001002=1, CRPIX1A=3, A_ORDER=2, A_0_2=1e-6, PV2_1=1, LTV1=5, DATASEC="[1:9,1:9]")
    header.update(EXPTIME=30, FILTER="J", PSF_FWHM=2)
    fits.writeto(tmp_path / "a.fits", FRAME, header, checksum=True)
    Transformation(HALF_TURN).move(tmp_path / "a.fits", tmp_path / "b.fits")
    data, after = fits.getdata(tmp_path / "b.fits", header=True)
    np.testing.assert_array_equal(data, FRAME[::-1, ::-1], strict=True)
    assert set(after) & {*header, "CHECKSUM"} == {"EXPTIME", "FILTER", "PSF_FWHM", "MJDREF"}


def test_a_truncated_frame_is_refused(tmp_path):
    fits.writeto(path := tmp_path / "a.fits", np.ones((100, 100)))
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(RastError, match="truncated"):
        read_pixels(path)


@pytest.mark.parametrize(("name", "kind"), [("a.fits", "fits"), ("a.tbl", "ipac"), ("a.vot", "votable")])
def test_a_table_is_read_and_keeps_its_format(tmp_path, name, kind):
    STARS.write(tmp_path / name, format=kind)
    assert not is_image(tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.xy.tolist() == [[1.5, 2], [3, 4]]
    write_table(table, table.xy + 0.25, tmp_path / f"moved-{name}")
    after = Table.read(tmp_path / f"moved-{name}", format=kind)
    assert (list(after["y"]), list(after["name"]), after["x"].unit) == ([2.25, 4.25], ["a", "b c"], "pix")
    write_table(table, table.xy, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "id,y,x,name\n1,2.0,1.5,a\n2,4.0,3.0,b c\n"


@pytest.mark.filterwarnings("ignore")
def test_a_byte_by_byte_description(tmp_path):
    STARS.write(tmp_path / "a.dat", format="ascii.mrt")
    assert read_table(tmp_path / "a.dat").xy.tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("# 1 X_IMAGE\n# 2 Y_IMAGE\n1 2\n", 1),
        ("XWIN_IMAGE,YWIN_IMAGE\n1,2\n", 1),
        (" NL NX NY\n 1 20 12\n\n 7 1.0 2.0 9.9\n", 1),
        (IRAF, 1),
        (Table({"X": [1], "Y": [2]}), 1),
        (Table({"xcentroid": [1], "ycentroid": [2]}), 0),
        ("x,y\n1,2\n", 0),
    ],
)
def test_a_catalogue_turns_with_its_image(tmp_path, content, first):
    path = tmp_path / ("a.txt" if isinstance(content, str) else "a.fits")
    path.write_text(content) if isinstance(content, str) else content.write(path)
    Transformation(HALF_TURN, (FRAME.shape, FRAME.shape)).move(path, moved := path.with_stem("b"))
    x, y = read_table(moved).xy[0].astype(int) - first
    assert FRAME[::-1, ::-1][y, x] == FRAME[2 - first, 1 - first]


def test_an_image_turns_with_its_catalogue(tmp_path):
    (tmp_path / "t.json").write_text('{"matrix": [[-1, 0, 21], [0, -1, 13], [0, 0, 1]], "first_pixels": [1, 1]}')
    fits.writeto(tmp_path / "a.fits", FRAME)
    Transformation.read(tmp_path / "t.json").move(tmp_path / "a.fits", tmp_path / "b.fits")
    np.testing.assert_array_equal(fits.getdata(tmp_path / "b.fits"), FRAME[::-1, ::-1])


def test_without_astropy_the_message_names_the_extra(tmp_path, monkeypatch):
    fits.writeto(tmp_path / "a.fits", FRAME)
    STARS.write(tmp_path / "a.tbl", format="ipac")
    for module in ("astropy.io.fits", "astropy.table"):
        monkeypatch.setitem(sys.modules, module, None)
    assert is_image(tmp_path / "a.fits")
    for read, name in [(read_pixels, "a.fits"), (read_table, "a.tbl")]:
        with pytest.raises(RastError, match=r"pip install .*\[astro\]"):
            read(tmp_path / name)
