"""Two names that the window search needs of the loop."""

import numpy as np

from rast_ref.interfaces import Region
from rast_ref.points import Floats
from rast_ref.search.record import Limits, Record

__all__ = ["Incumbent", "Limits", "max_turn"]


class Incumbent(Record):
    @property
    def threshold(self) -> float:
        return self.floor

    @threshold.setter
    def threshold(self, value: float) -> None:
        self.floor = value


def max_turn(region: Region) -> Floats:
    """Bound the angle between a region's position and any of its points."""
    length = np.abs(region.position)
    moves = region.moves * (region.position.conj() / length)
    across, along = np.abs(moves.imag).sum(0) + region.slack, length - np.abs(moves.real).sum(0) - region.slack
    return np.where(along > 0, np.arctan2(across, along), np.pi)
