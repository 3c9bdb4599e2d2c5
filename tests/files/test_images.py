import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from rast_ref.errors import RastError
from rast_ref.files.images import is_image, read_grey, read_pixels

LUMA = np.array([0.299, 0.587, 0.114])
RAMP = np.arange(240, dtype=np.uint8).reshape(12, 20)


def noise(dtype, channels=1):
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return rng.normal(size=(20, 30, channels)).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (20, 30, channels), dtype)


def by_others(path):
    """Grey values from decoders that share nothing with Pillow's."""
    pixels = np.atleast_3d(
        tifffile.imread(path) if "32bit" in path.name else cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    )
    if pixels.dtype.kind == "f":
        return (pixels[..., 0] - pixels.min()) / np.ptp(pixels)
    values = pixels / {"12in16bit.tif": 255}.get(
        path.name, 1023 if path.name[:5] == "16bit" else np.iinfo(pixels.dtype).max
    )
    grey = values[..., 2::-1] @ LUMA if values.shape[2] >= 3 else values[..., 0]
    alpha = values[..., 3] if values.shape[2] == 4 else 1
    if path.name in ("tbbn0g04.png", "tbwn0g16.png"):  # white is transparent, which OpenCV ignores in grey files
        alpha = grey < 1
    return 0.5 + (grey - 0.5) * alpha


def test_every_public_png_and_deep_file_gives_the_right_grey_values(shared):
    paths = sorted((shared / "data/formats").glob("[po]*/*.*"))
    assert len(paths) >= 56
    for path in paths:
        lossy = path.suffix == ".jpg" or "jpeg" in path.name
        np.testing.assert_allclose(read_grey(path), by_others(path), atol=0.01 if lossy else 1e-6, err_msg=path.name)


def test_every_public_orientation_gives_the_upright_picture(shared):
    upright = by_others(shared / "data/formats/exif/Landscape_1.jpg")
    for number in range(1, 9):
        assert (
            np.abs(read_grey(shared / f"data/formats/exif/Landscape_{number}.jpg") - upright).mean() < 0.02
        )  # recompressed


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(2, np.fliplr(RAMP)), (3, np.rot90(RAMP, 2)), (5, RAMP.T), (6, np.rot90(RAMP))]
)
def test_orientation_is_applied(tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(stored).save(path := tmp_path / f"a{suffix}", exif=exif, lossless=True)
    np.testing.assert_allclose(read_grey(path), RAMP / 255)


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("dtype", "channels"), [("u1", 1), ("i1", 1), ("u2", 1), ("i2", 1), ("i4", 1), ("f4", 1), ("u2", 3), ("u2", 4)]
)
def test_a_tiff_gives_its_samples_exactly(tmp_path, dtype, channels, compression, byteorder):
    samples = noise(dtype, channels)
    tifffile.imwrite(path := tmp_path / "a.tif", samples.squeeze(), compression=compression, byteorder=byteorder)
    np.testing.assert_array_equal(read_pixels(path), samples, strict=True)


def test_unsigned_and_inverted_tiffs(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", noise("u4")[..., 0])
    np.testing.assert_array_equal(read_pixels(path), noise("u4"))
    tifffile.imwrite(path, noise("u2")[..., 0], photometric="miniswhite")
    np.testing.assert_array_equal(read_pixels(path), 65535 - noise("u2"))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
def test_dim_deep_colour_keeps_its_low_bits(tmp_path, suffix):
    colour = noise("u2", 3) >> 4
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), colour[..., ::-1])
    np.testing.assert_allclose(read_grey(path), colour @ LUMA / 4095)


def test_a_preview_is_no_second_page(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        file.write(RAMP)
        file.write(RAMP[::2, ::2], subfiletype=1)
    np.testing.assert_allclose(read_grey(path), RAMP / 255)


def test_odd_metadata_do_not_spoil_a_picture(tmp_path):
    # Orientation 6, and a GPS altitude that is text where a fraction is due.
    first = struct.pack("<HHHIIHHIII", 2, 274, 3, 1, 6, 0x8825, 4, 1, 38, 0)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + first + struct.pack("<HHHI4sI", 1, 6, 2, 4, b"n/a\0", 0)
    Image.fromarray(np.rot90(RAMP)).save(path := tmp_path / "a.jpg", exif=exif, quality=100)
    np.testing.assert_allclose(read_grey(path), RAMP / 255, atol=0.01)
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", "<a/>" * 10**6, zip=True)
    Image.fromarray(RAMP).save(path := tmp_path / "a.png", pnginfo=text)
    np.testing.assert_allclose(read_grey(path), RAMP / 255)


def test_an_animation_is_read_by_the_page(tmp_path):
    Image.fromarray(RAMP).save(path := tmp_path / "a.gif", save_all=True, append_images=[Image.fromarray(~RAMP)])
    with pytest.raises(RastError, match="several pages"):
        read_grey(path)
    np.testing.assert_allclose(read_grey(path, page=2), ~RAMP / 255)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".gif", ".bmp", ".pgm", ".webp"])
def test_a_truncated_file_is_refused_wherever_it_ends(tmp_path, suffix):
    Image.fromarray(noise("u1")[..., 0]).save(path := tmp_path / f"a{suffix}")
    whole = path.read_bytes()
    for length in range(0, len(whole) - 40, 7):
        path.write_bytes(whole[:length])
        with pytest.raises(RastError, match=r"cannot read .*(truncated|not an image)"):
            read_grey(path)


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0), b"IDAT"]
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    (path := tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    with pytest.raises(RastError, match="more than 160,000,000 pixels"):
        read_grey(path)


@pytest.mark.parametrize(
    ("array", "grey"),
    [
        (np.array([[0, 51, 255]]), [0, 0.2, 1]),
        (np.array([[0, 819, 4095]], ">u2"), [0, 0.2, 1]),
        (np.array([[False, True]]), [0, 1]),
        (np.array([[0.25, 0.5]], np.float16), [0.25, 0.5]),
        (np.array([[-5.0, 0, 15]]), [0, 0.25, 1]),
        (np.array([[10, np.nan, 20, np.inf, 50, -3.4e38]]), [0, 0.25, 0.25, 0.25, 1, 0.25]),
        (np.array([[0.2, -9999, 0.4]]), [0.2, 0.3, 0.4]),
        (np.array([[-9999, -9000, -9]], np.int16), [0, 0.1, 1]),
        (np.ma.masked_equal([[0.2, 7, 0.4]], 7), [0.2, 0.3, 0.4]),
        (np.full((1, 2), np.nan), [0, 0]),
        (np.full((1, 1), 1e20), [0]),
        (np.array([[[255, 0], [0, 0], [0, 255]]], np.uint8), [0.5, 0.5, 0]),
        (np.array([[[0.0, 255], [255, 255]]]), [0, 1]),
    ],
)
def test_arrays(array, grey):
    before = array.copy()
    np.testing.assert_allclose(read_grey(array), [grey])
    np.testing.assert_array_equal(array, before)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "HSV", "I", "I;16"])
def test_pillow_images(mode):
    np.testing.assert_allclose(read_grey(Image.fromarray(RAMP).convert(mode)), RAMP / 255, atol=0.005)


@pytest.mark.parametrize(
    "source", [np.zeros(5), np.zeros((3, 8, 8)), np.zeros((0, 4)), np.zeros((2, 2), complex), None]
)
def test_what_is_no_image_is_refused(source):
    with pytest.raises(RastError, match=r"shape|no pixels"):
        read_grey(source)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "none.png", tmp_path):
        with pytest.raises(RastError, match="check the path"):
            read_grey(path)


def test_images_are_told_from_tables(tmp_path):
    Image.fromarray(RAMP).save(tmp_path / "scan", "PNG")
    (tmp_path / "points").write_text("P1 2 3\nP2 4 5\n")
    assert [is_image(tmp_path / name) for name in ("scan", "missing.JPG", "points")] == [True, True, False]
