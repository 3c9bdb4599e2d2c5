"""Read and write TIFF, through tifffile."""

import logging
import math
import re
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from rast_ref.errors import RastError
from rast_ref.files.raster import Raster, require_size, upright

LOST_PAGES = re.compile("page offset|corrupted|failed to (read|reshape)|missing \\d")
UNITS = ("unit", "spacing", "finterval", "fps", "tunit")  # ImageJ's calibration
MODELS = ("minisblack", "miniswhite", "rgb", "separated", "palette")


def read(file: BinaryIO, directory: int = 0) -> list[Raster]:
    """Give a file's pages without their previews, or one later directory. Gives nothing for Lab and old YCbCr."""
    faults: list[logging.LogRecord] = []  # tifffile only logs them, and goes on with what it has
    tifffile.logger().addFilter(faults.append)  # type: ignore[arg-type]
    try:
        with tifffile.TiffFile(file, _multifile=False) as tiff:
            first: Any = tiff.pages[directory]
            if first.photometric in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB) and first.compression != COMPRESSION.JPEG:
                return []
            every = [tifffile.TiffPageSeries([first])] if directory else tiff.series
            whole = [it for it in every if not (it.keyframe.is_reduced or it.keyframe.is_mask)] or every[:1]
            rasters = [_raster(series, tiff) for series in whole]
    finally:
        tifffile.logger().removeFilter(faults.append)  # type: ignore[arg-type]
    for fault in filter(LOST_PAGES.search, map(logging.LogRecord.getMessage, faults)):
        raise EOFError(fault)
    return rasters


def write(rasters: Sequence[Raster], file: BinaryIO) -> None:
    """Write the samples as they are, uncompressed, with the axes, bands and colour table that they came with."""
    imagej = len(rasters) == 1 and (rasters[0].tiff or {}).get("imagej", False)
    big = not imagej and sum(raster.samples.nbytes for raster in rasters) > 2**31
    with tifffile.TiffWriter(file, bigtiff=big, imagej=imagej, ome=False) as tiff:
        for raster in rasters:
            pages, height, width, channels = raster.samples.shape
            extras = [EXTRASAMPLE.UNASSALPHA * (band == raster.alpha) for band in range(raster.colours, channels)]
            plain = {"axes": "QYXS", "sizes": {"Q": pages, "S": channels}, "options": {"extrasamples": extras or None}}
            kept: dict[str, Any] = raster.tiff or plain
            sizes, order = kept["sizes"] | {"Y": height, "X": width}, _order(kept["axes"])
            axes = "".join(axis for axis in kept["axes"] if axis in "YX" or sizes[axis] > 1)
            data = raster.samples.reshape([sizes[kept["axes"][k]] for k in order]).transpose(np.argsort(order))
            tiff.write(
                data.reshape([sizes[axis] for axis in axes]),
                photometric=raster.model,
                planarconfig=None if "S" not in axes else "contig" if axes[-1] == "S" else "separate",
                metadata={"axes": axes} | kept.get("metadata", {}) | kept.get("units", {}),
                **kept["options"],
                **kept.get("resolution", {}),
            )


def _raster(series: Any, tiff: Any) -> Raster:
    page, last, axes = series.keyframe, series.pages[-1], series.axes
    model = "rgb" if page.photometric == PHOTOMETRIC.YCBCR else PHOTOMETRIC(page.photometric).name.lower()
    model = model if "PhotometricInterpretation" in page.tags or page.dtype == bool else "minisblack"
    if model not in MODELS or page.dtype is None or page.dtype.kind == "c":
        raise RastError(f"its pixels are {model} of type {page.dtype}: save it as grey or RGB")
    if last and max(map(sum, zip(last.dataoffsets, last.databytecounts, strict=True))) > tiff.filehandle.size:
        raise EOFError("its last pixels are missing")
    stored = series.shape
    if not axes.endswith(("YX", "YXS", "YXC")) or len(set(axes)) < len(axes):  # tifffile calls unknown axes Q
        leading = stored[: -page.ndim] if stored[-page.ndim :] == page.shape else (series.size // page.size,)
        axes, stored = "TZEHRL"[: len(leading)] + page.axes, (*leading, *page.shape)
    sizes = dict(zip(axes, stored, strict=True))
    shape = (sizes["Y"], sizes["X"], sizes.get("C", 1) * sizes.get("S", 1))
    require_size((series.size // max(math.prod(shape), 1), *shape))
    mapped = series.size > 8 * page.size and series.dataoffset and tiff.filehandle.is_file  # one page may be enough
    samples = (
        series.asarray(out="memmap" if mapped else None).reshape(stored).transpose(_order(axes)).reshape(-1, *shape)
    )
    # A smooth colour table is only a way to show measured values, as ImageJ's are.
    palette = page.colormap if model == "palette" else None
    palette = palette if palette is None else (palette >> 8 * (palette.max() > 255)).astype(np.uint8)
    if tiff.is_imagej and palette is not None and np.abs(np.diff(palette.astype(int))).mean() < 8:
        model = "minisblack"
    colours = page.samplesperpixel - len(page.extrasamples)
    kinds = [int(kind) for kind in page.extrasamples] or [EXTRASAMPLE.UNASSALPHA] * (model == "rgb" and colours == 4)
    first_extra = page.samplesperpixel - len(kinds)
    alpha = next((first_extra + band for band, kind in enumerate(kinds) if kind), None)
    bits = page.bitspersample if page.dtype.kind == "u" and page.bitspersample % 8 else None
    options = {"extrasamples": kinds or None, "colormap": page.colormap, "bitspersample": bits}
    display = {key: it for key, it in (tiff.imagej_metadata or {}).items() if key in ("mode", "LUTs", "Labels")}
    kept = {"axes": axes, "sizes": sizes, "options": options, "imagej": tiff.is_imagej, "metadata": display}
    kept["units"] = {key: it for key, it in (tiff.imagej_metadata or {}).items() if key in UNITS}
    if "XResolution" in page.tags and min(page.resolution) > 0:
        kept["resolution"] = {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
    turned = upright(samples, page.tags.valueof("Orientation"))
    return Raster(turned, model, alpha, EXTRASAMPLE.ASSOCALPHA in kinds, bits, palette, kept)  # type: ignore[arg-type]


def _order(axes: str) -> list[int]:
    """Sort the axes as pages, rows, columns, channels."""
    return sorted(range(len(axes)), key=lambda k: "YXCS".find(axes[k]))
