"""Quality functions: what a pair adds to the score, by its distance."""

from dataclasses import dataclass

import numpy as np

from rast_ref.hookspecs import hookimpl
from rast_ref.interfaces import Quality
from rast_ref.options import require_positive
from rast_ref.points import Floats


@dataclass(frozen=True)
class Bounded:
    """The paper's quality: 1 at a distance of `tolerance` or less, and 0 beyond."""

    tolerance: float

    def __post_init__(self) -> None:
        require_positive("tolerance", self.tolerance)

    @property
    def reach(self) -> float:
        return self.tolerance

    def __call__(self, distance: Floats) -> Floats:
        return (distance <= self.tolerance).astype(np.float64)


@dataclass(frozen=True)
class Gaussian:
    """exp(-distance^2 / (2 sigma^2)) up to `cutoff` sigmas, and 0 beyond."""

    sigma: float
    cutoff: float = 3.0

    def __post_init__(self) -> None:
        require_positive("sigma", self.sigma)
        require_positive("cutoff", self.cutoff)

    @property
    def reach(self) -> float:
        return self.sigma * self.cutoff

    def __call__(self, distance: Floats) -> Floats:
        values: Floats = self.envelope(distance * distance) * (distance <= self.reach)
        return values

    def envelope(self, square: Floats) -> Floats:
        values: Floats = np.exp(square * (-0.5 / self.sigma**2))
        return values


@hookimpl
def rast_quality() -> dict[str, type[Quality]]:
    return {"bounded": Bounded, "gaussian": Gaussian}
