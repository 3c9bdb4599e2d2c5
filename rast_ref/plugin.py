"""All that a plugin needs to import. docs/contracts.md gives the promises, and `rast_ref.testing` checks them.

A plugin's module states `INTERFACE_VERSION = 1` itself. Importing the number would make it always look current.
"""

from rast_ref.errors import RastError
from rast_ref.families.ranges import FULL_CIRCLE, Ends, Placement, angle_range, finite_range, scale_range
from rast_ref.hookspecs import hookimpl
from rast_ref.interfaces import (
    RADIANS,
    Angle,
    Codebook,
    Family,
    Feature,
    Features,
    FeatureSet,
    Matcher,
    Quality,
    Quantizer,
    Range,
    Region,
    Similarity,
    matrix_of,
)
from rast_ref.interval import Interval, IntervalFamily
from rast_ref.options import require_positive, require_whole
from rast_ref.points import Booleans, Complexes, Floats, Integers, as_complex, transform

__all__ = [
    "FULL_CIRCLE",
    "RADIANS",
    "Angle",
    "Booleans",
    "Codebook",
    "Complexes",
    "Ends",
    "Family",
    "Feature",
    "FeatureSet",
    "Features",
    "Floats",
    "Integers",
    "Interval",
    "IntervalFamily",
    "Matcher",
    "Placement",
    "Quality",
    "Quantizer",
    "Range",
    "RastError",
    "Region",
    "Similarity",
    "angle_range",
    "as_complex",
    "finite_range",
    "hookimpl",
    "matrix_of",
    "require_positive",
    "require_whole",
    "scale_range",
    "transform",
]
