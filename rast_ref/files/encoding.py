"""Write the deep images that Pillow cannot: 16-bit colour as PNG, and any number type as TIFF."""

import struct
import zlib
from typing import BinaryIO

import numpy as np
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from rast_ref.files.decoding import Pixels


def write_png16(pixels: Pixels, file: BinaryIO) -> None:
    height, width, channels = pixels.shape
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)  # each starts with "no filter"
    header = struct.pack(">IIBBBBB", width, height, 16, colour_type, 0, 0, 0)
    file.write(b"\x89PNG\r\n\x1a\n")
    for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows, 1), b"IEND"):
        file.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))


def write_tiff(pixels: Pixels, file: BinaryIO) -> None:
    """Write one uncompressed strip."""
    height, width, channels = pixels.shape
    tags = {
        Tag.ImageWidth: width,
        Tag.ImageLength: height,
        Tag.BitsPerSample: (8 * pixels.itemsize,) * channels,
        Tag.Compression: 1,
        Tag.PhotometricInterpretation: 1 if channels < 3 else 2,  # grey or RGB
        Tag.StripOffsets: 0,  # Pillow counts this from the end of the directory
        Tag.SamplesPerPixel: channels,
        Tag.RowsPerStrip: height,
        Tag.StripByteCounts: pixels.nbytes,
        Tag.SampleFormat: (1 + "uif".index(pixels.dtype.kind),) * channels,
    }
    directory = ImageFileDirectory_v2()
    directory.update(tags | ({Tag.ExtraSamples: 2} if channels in (2, 4) else {}))  # 2 is alpha
    directory.save(file)
    file.write(np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).data)
