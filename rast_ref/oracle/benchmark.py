"""Problems of realistic sizes, for timing a port. Each hides a noisy copy of some reference points among clutter."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rast_ref.oracle.checker import linear_matrix
from rast_ref.oracle.problem import Problem
from rast_ref.points import Points

REPEATS = 5


class Kind(NamedTuple):
    reference: int  # points
    scene: int
    copies: int
    labels: int | None  # how many different ones
    tolerance: float
    ranges: dict[str, tuple[float, float]]


NARROW = {"tx": (-200.0, 200.0), "ty": (-100.0, 100.0), "angle": (-0.1, 0.1), "scale": (0.8, 1.2)}  # as in the paper
WIDE = NARROW | {"angle": (-np.pi, np.pi)}
KINDS = {
    "patches": Kind(2000, 2000, 25, 1000, 4.0, NARROW),
    "clutter": Kind(20, 80, 15, None, 2.0, WIDE),
    "correspondences": Kind(1000, 1000, 30, 1000, 3.0, WIDE),
}


def benchmark_problems(seed: int) -> Iterator[tuple[str, Problem]]:
    rng, frame = np.random.default_rng(seed), np.array([200, 130])
    for name, kind in KINDS.items():
        for repeat in range(REPEATS):
            pose = {parameter: rng.uniform(*ends) for parameter, ends in kind.ranges.items()}
            xy, uv = (rng.uniform(-frame, frame, (count, 2)) for count in (kind.reference, kind.scene))
            noise = rng.uniform(-0.5, 0.5, (kind.copies, 2)) * kind.tolerance
            uv[: kind.copies] = xy[: kind.copies] @ linear_matrix(pose).T + (pose["tx"], pose["ty"]) + noise
            reference, scene = (
                Points(points.round(2), kind.labels and np.arange(len(points)) % kind.labels).subset(
                    rng.permutation(len(points))
                )
                for points in (xy, uv)
            )
            yield (
                name,
                Problem(
                    id=f"{name}-{repeat}",
                    ranges=kind.ranges,
                    reference=reference,
                    scene=scene,
                    reach=kind.tolerance,
                    accuracy=kind.tolerance / 2000,
                ),
            )
