"""Transformation families. Each bounds where a box of its parameters can put a point."""

from rast_ref.families.affine import Affine
from rast_ref.families.homography import Homography
from rast_ref.families.rst import RST
from rast_ref.hookspecs import hookimpl
from rast_ref.interfaces import Family, matrix_of

__all__ = ["RST", "Affine", "Homography", "matrix_of"]


@hookimpl
def rast_family() -> dict[str, type[Family]]:
    return {"rst": RST, "affine": Affine, "homography": Homography}
