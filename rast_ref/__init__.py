"""RAST: the provably best geometric match between two sets of points or image patches."""

import importlib
from typing import TYPE_CHECKING, Any

from rast_ref.errors import RastError
from rast_ref.families import RST, Affine, Homography
from rast_ref.hookspecs import hookimpl
from rast_ref.points import Points
from rast_ref.qualities import Bounded, Gaussian
from rast_ref.search import Match, best_matches, match, match_many, score

if TYPE_CHECKING:
    from rast_ref.alignment import align
    from rast_ref.finding import find

__all__ = [
    "RST",
    "Affine",
    "Bounded",
    "Gaussian",
    "Homography",
    "Match",
    "Points",
    "RastError",
    "align",
    "best_matches",
    "find",
    "hookimpl",
    "match",
    "match_many",
    "score",
]


def __getattr__(name: str) -> Any:
    """Load `align` and `find`, and the image libraries behind them, on first use."""
    if package := {"align": "alignment", "find": "finding"}.get(name):
        return getattr(importlib.import_module(f"rast_ref.{package}"), name)
    raise AttributeError(f"module 'rast_ref' has no attribute '{name}'")
