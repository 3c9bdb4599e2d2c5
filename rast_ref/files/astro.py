"""FITS images and astronomers' tables, through Astropy."""

import io
import os
import re
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from rast_ref.errors import RastError, import_extra
from rast_ref.files.raster import Raster, require_size
from rast_ref.files.reading import damage_as, pick

FITS_SUFFIXES = (".fits", ".fit", ".fts")
# How each of Astropy's formats starts. The third is IRAF's, and the fourth VizieR's byte-by-byte description.
STARTS = {
    "votable": rb"(?s)<\?xml(?!.*STREAM[^>]*href).*<VOTABLE",  # Astropy would fetch a linked stream
    "ascii.ipac": rb"(\\.*\n|[ \r]*\n){0,999}(\|.*\|[ \r]*\n){1,4} [^|\n]*(\n|$)",
    "ascii.daophot": rb"(#.*\n){0,999}#N .*\n#U ",
    "ascii.cds": rb"(?s).{0,100000}\nByte-by-byte Description of file",
}
SUFFIXES = {"fits": FITS_SUFFIXES, "ascii.ipac": (".tbl", ".ipac", ".txt"), "votable": (".vot", ".xml")}  # to write
# Keywords that tie pixels to the sky or to the detector, with their distortions; and those of the stored bytes.
STALE = re.compile(
    r"(CTYPE|CUNIT|CRVAL|CRPIX|CDELT|CROTA|CRDER|CSYER|CNAME|CNPIX|CPDIS|CQDIS|CPERR|D2IM\D*|D[PQ]|LTV)[12](\D.*)?"
    r"|(CD|PC|PV|PS|LTM|WAT)0*[012]_?\d+\D?|(A|B|AP|BP)_(\d+_\d+|ORDER|DMAX)|(WCSAXES|WCSNAME|LONPOLE|LATPOLE)\D?"
    r"|PLT(RA|DEC)\w+|AMD[XY]\d+|PPO\d|(DATA|TRIM|BIAS|CCD|DET|AMP)SEC|ORIENTAT|PIXSCALE|SECPIX\d?"
    r"|BSCALE|BZERO|BLANK|CHECKSUM|DATASUM|DATAMIN|DATAMAX"
)


def is_fits(path: str | os.PathLike[str], start: bytes) -> bool:
    return start.startswith(b"SIMPLE  =") or str(path).lower().endswith((".fits.gz", ".fit.gz"))


def table_format(path: str | os.PathLike[str], data: bytes) -> str | None:
    known = (kind for kind, start in STARTS.items() if re.match(start, data))
    return "fits" if is_fits(path, data) else next(known, None)


def read_table(data: bytes, kind: str, page: int | None) -> Any:
    tables, fits = import_extra("astropy.table", "astro"), import_extra("astropy.io.fits", "astro")
    with damage_as(f"it is a damaged {kind} table", "copy or save it again"):
        if kind != "fits":
            return tables.Table.read(io.BytesIO(data) if kind == "votable" else data.decode("latin1"), format=kind)
        # SExtractor keeps its image's header in a table of one column.
        if not (found := [it for it in fits.open(io.BytesIO(data)) if it.header.get("TFIELDS", 0) > 1]):
            raise RastError("it is a FITS file without a table")
        return tables.Table.read(pick(found, page, "table"))


def write_table(original: Any, moved: dict[int, Any], file: BinaryIO, kind: str) -> None:
    table = original.copy()
    for column, values in moved.items():
        table.replace_column(table.colnames[column], table.Column(values, unit=table.columns[column].unit))
    table.meta = {key: value for key, value in table.meta.items() if not STALE.fullmatch(key)}
    table.write(text := io.StringIO() if kind == "ascii.ipac" else file, format=kind)
    file.write(text.getvalue().encode() if isinstance(text, io.StringIO) else b"")


def image_units(file: BinaryIO) -> list[Any]:
    """List the parts of a FITS file that hold an image. Their pixels are not read yet."""
    units = import_extra("astropy.io.fits", "astro").open(file, memmap=False)
    images = [unit for unit in units if unit.is_image and len(unit.shape) >= 2]
    for image in images if not units[0].shape else ():  # an empty first part describes the observation
        image.header.extend(units[0].header, unique=True)
    return images


def read_images(file: BinaryIO) -> list[Raster]:
    """Give the images of a FITS file, with the first row of each as row 0."""
    if not (units := image_units(file)):
        raise RastError("it is a FITS file without an image")
    for unit in units:
        require_size((*unit.shape, 1))
    return [Raster(it.data.reshape(-1, *it.shape[-2:], 1), fits=(it.header, it.shape[:-2])) for it in units]


def write_images(rasters: Sequence[Raster], file: BinaryIO) -> None:
    """Write moved images, with what is still true of their headers."""
    fits = import_extra("astropy.io.fits", "astro")
    units = fits.HDUList()
    for raster in rasters:
        header, pages = raster.fits or (fits.Header(), (-1,) * (len(raster.samples) > 1))
        kept = fits.Header([card for card in header.cards if not STALE.fullmatch(card.keyword)])
        samples = np.reshape(raster.samples, (*pages, *raster.samples.shape[1:3]))
        units.append((fits.ImageHDU if units else fits.PrimaryHDU)(samples, kept))
    units.writeto(file, output_verify="silentfix+ignore")
