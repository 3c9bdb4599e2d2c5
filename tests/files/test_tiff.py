"""TIFFs are read as they were meant, and `apply` keeps every sample of every format."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from rast_ref import RastError
from rast_ref.files.images import read_grey, read_pixels
from rast_ref.files.transformation import Transformation

IDENTITY = Transformation(np.eye(3))
HALF_PIXEL = Transformation(np.array([[1, 0, 0.5], [0, 1, 0], [0, 0, 1]]))
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def noise(dtype, *shape, seed=0):
    """Give random bits, so that floats include NaN and integers their whole range."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(seed).bytes(size), dtype).reshape(shape)


def moved(folder, data, transformation=IDENTITY, **options):
    tifffile.imwrite(folder / "a.tif", data, **options)
    transformation.move(folder / "a.tif", folder / "b.tif")
    with tifffile.TiffFile(folder / "b.tif") as file:
        return file.asarray(), file.pages[0], file.series[0].axes


@settings(max_examples=200)
@given(
    dtype=st.sampled_from(TYPES),
    model=st.sampled_from([("minisblack", 1), ("miniswhite", 1), ("rgb", 3), ("separated", 4)]),
    extras=st.lists(st.sampled_from([0, 0, 1, 2]), max_size=4),
    planar=st.booleans(),
    pages=st.sampled_from([(), (), (2,), (3, 2)]),
    options=st.fixed_dictionaries(
        {
            "byteorder": st.sampled_from("<>"),
            "bigtiff": st.booleans(),
            "compression": st.sampled_from([None, "zlib", "lzw", "packbits"]),
            "tile": st.sampled_from([None, (16, 16)]),
        }
    ),
)
def test_the_identity_keeps_every_bit(tmp_path_factory, dtype, model, extras, planar, pages, options):
    bands = model[1] + len(extras)
    data = noise(dtype, *pages, *((9, 7) if bands == 1 else (bands, 9, 7) if planar else (9, 7, bands)))
    layout = {"planarconfig": "separate" if planar else "contig", "extrasamples": extras} if bands > 1 else {}
    result, page, _ = moved(tmp_path_factory.mktemp("tiff"), data, photometric=model[0], **layout, **options)
    assert (result.dtype, result.shape, result.tobytes()) == (data.dtype, data.shape, data.tobytes())
    assert (page.photometric.name.lower(), list(page.extrasamples)) == (model[0], extras)


@pytest.mark.parametrize("bits", [1, 2, 4, 12])
def test_packed_samples(tmp_path, bits):
    data = (noise("u2", 9, 7) >> (16 - bits)).astype({1: bool, 12: "u2"}.get(bits, "u1"))
    result, page, _ = moved(tmp_path, data, bitspersample=bits, photometric="miniswhite")
    np.testing.assert_array_equal(result, data, strict=True)
    assert page.bitspersample == bits
    np.testing.assert_allclose(read_grey(tmp_path / "a.tif"), 1 - data / (2**bits - 1))


@pytest.mark.parametrize(
    "options",
    [
        {"photometric": "rgb", "extrasamples": [0]},
        {"photometric": "rgb", "extrasamples": [1]},
        {"photometric": "separated"},
    ],
)
def test_a_fourth_band_is_interpolated_like_the_others(tmp_path, options):
    data = noise("u2", 9, 7, 4)
    result, _, _ = moved(tmp_path, data, HALF_PIXEL, **options)
    np.testing.assert_allclose(result[:, 1:], data[:, 1:] / 2 + data[:, :-1] / 2, atol=0.51)


def test_what_the_bands_show(tmp_path):
    def shown(pixel, **options):
        tifffile.imwrite(tmp_path / "a.tif", np.array([[pixel] * 2] * 2, "u2"), **options)
        return read_pixels(tmp_path / "a.tif")[0, 0].tolist()

    assert shown([1, 2, 3, 0], photometric="rgb", extrasamples=[0]) == [1, 2, 3]
    assert shown([100, 200, 0, 13107], photometric="rgb", extrasamples=[1]) == [500, 1000, 0, 13107]
    assert shown([0, 65535, 65530, 13107], photometric="separated") == [52428, 0, 4]


def test_a_band_is_not_dropped_to_fit_a_format(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise("u1", 9, 7, 4), photometric="rgb", extrasamples=[0])
    with pytest.raises(RastError, match=r"several pages or channels.*use \.tif"):
        IDENTITY.move(tmp_path / "a.tif", tmp_path / "b.png")


def test_imagej_keeps_its_values_and_its_colour_table(tmp_path):
    data, red = noise("u1", 9, 7), np.outer([257, 0, 0], np.arange(256)).astype("u2")
    result, _, _ = moved(tmp_path, data, HALF_PIXEL, imagej=True, colormap=red)
    np.testing.assert_allclose(result[:, 1:], data[:, 1:] / 2 + data[:, :-1] / 2, atol=0.51)
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        np.testing.assert_array_equal(file.pages[0].colormap, red)
    np.testing.assert_allclose(read_grey(tmp_path / "a.tif"), data / 255)


def test_the_indices_of_a_palette_are_not_mixed(tmp_path):
    data, palette = noise("u1", 9, 7) & 0x50, noise("u2", 3, 256)
    assert set(moved(tmp_path, data, HALF_PIXEL, colormap=palette)[0].flat) == set(data.flat)
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.tif"), (palette >> 8).T[data])


@pytest.mark.parametrize("kind", [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}, {}])
def test_a_hyperstack(tmp_path, kind):
    data = noise("u2", 3, 2, 9, 7)
    result, _, axes = moved(tmp_path, data, metadata={"axes": "TCYX"}, **kind)
    assert (axes, result.tolist()) == ("TCYX", data.tolist())
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.tif", page=3, channel=2)[..., 0], data[2, 1])
    for choice, cause in [({}, "several pages"), ({"page": 1}, "several channels"), ({"page": 4}, "no page 4")]:
        with pytest.raises(RastError, match=cause):
            read_grey(tmp_path / "a.tif", **choice)


@pytest.mark.parametrize("shape", [(9, 7, 1), (1, 9, 7), (1, 1, 9, 7, 1), (1, 7), (9, 1), (1, 9, 7, 3)])
def test_axes_of_length_one_are_no_pages(tmp_path, shape):
    result, _, _ = moved(tmp_path, data := noise("u1", *shape))
    np.testing.assert_array_equal(result.squeeze(), data.squeeze())
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.tif").squeeze(), data.squeeze())


@pytest.mark.parametrize("byteorder", "<>")
def test_a_long_stack(tmp_path, byteorder):
    result, _, _ = moved(tmp_path, data := noise("u2", 20, 9, 7), HALF_PIXEL, imagej=True, byteorder=byteorder)
    np.testing.assert_allclose(result[..., 1:], data[..., 1:] / 2 + data[..., :-1] / 2, atol=0.51)
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.tif", page=20)[..., 0], data[19], strict=True)


def test_a_stack_that_ends_early_is_refused(tmp_path):
    pages = [Image.fromarray(page) for page in noise("u1", 4, 30, 30)]
    pages[0].save(path := tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    np.testing.assert_array_equal(read_pixels(path, page=4)[..., 0], pages[3])
    whole = path.read_bytes()
    for length in range(100, len(whole) - 40, 97):
        path.write_bytes(whole[:length])
        with pytest.raises(RastError, match="truncated"):
            read_pixels(path, page=1)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *(("1", name) for name in ("group3", "group4", "tiff_ccitt", "packbits")),
        *(("RGB", name) for name in ("tiff_lzw", "tiff_adobe_deflate", "jpeg")),
        *((mode, "jpeg") for mode in ("L", "YCbCr", "CMYK")),
        *((mode, "raw") for mode in ("P", "LA", "CMYK")),
        ("YCbCr", "tiff_lzw"),
    ],
)
def test_what_other_programs_write(tmp_path, mode, compression):
    image = Image.fromarray(noise("u1", 3, 4, 3)).resize((40, 30), Image.Resampling.BILINEAR).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    np.testing.assert_allclose(read_grey(tmp_path / "a.tif"), np.array(image.convert("L")) / 255, atol=0.05)


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u1", {"extratags": [(274, "H", 1, 6)]}),
        ("i2", {"byteorder": ">", "compression": "zlib"}),
        ("u2", {"photometric": "miniswhite"}),
    ],
)
def test_a_pillow_image_reads_as_its_path(tmp_path, dtype, options, in_memory, loaded):
    tifffile.imwrite(path := tmp_path / "a.tif", noise(dtype, 9, 7), **options)
    with Image.open(io.BytesIO(path.read_bytes()) if in_memory else path) as image:
        if loaded:
            image.load()
        np.testing.assert_array_equal(read_pixels(image), read_pixels(path))


def test_a_pillow_image_keeps_its_page_and_its_edits(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", data := noise("u1", 2, 9, 7), photometric="minisblack")
    with Image.open(tmp_path / "a.tif") as image:
        with pytest.raises(RastError, match="several pages"):
            read_pixels(image)
        image.seek(1)
        np.testing.assert_array_equal(read_pixels(image)[..., 0], data[1])
        image.paste(7, (0, 0, 7, 9))
        assert (read_pixels(image) == 7).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation(tmp_path, orientation):
    image = Image.fromarray(noise("u1", 9, 7))
    image.getexif()[274] = orientation
    result, _, _ = moved(tmp_path, np.array(image), extratags=[(274, "H", 1, orientation)])
    np.testing.assert_array_equal(result, ImageOps.exif_transpose(image))


@pytest.mark.parametrize(
    ("name", "channels", "encode"),
    [
        ("a.jp2", (3,), imagecodecs.jpeg2k_encode),
        ("a.jp2", (), imagecodecs.jpeg2k_encode),
        ("a.png", (2,), imagecodecs.png_encode),
        ("a.pgm", (), lambda data: b"P5 7 9 65535\n" + data.astype(">u2").tobytes()),
        ("a.ppm", (3,), lambda data: b"P6 7 9 65535\n" + data.astype(">u2").tobytes()),
    ],
)
def test_other_formats_keep_their_16_bits(tmp_path, name, channels, encode):
    (tmp_path / name).write_bytes(encode(data := noise("u2", 9, 7, *channels)))
    IDENTITY.move(tmp_path / name, tmp_path / f"moved-{name}")
    np.testing.assert_array_equal(read_pixels(tmp_path / f"moved-{name}").squeeze(), data, strict=True)
