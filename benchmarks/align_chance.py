"""How often `align` finds a match between unrelated inputs, and how often it finds a faint planted one.

Run: python benchmarks/align_chance.py FIRST_SEED PAIRS_OF_EACH_KIND [KIND...]
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from rast_ref import align
from rast_ref.points import transform

PHOTOGRAPHS = Path(__file__).parents[2] / "shared" / "data" / "caltech101"


def placed(rng, xy):
    """Turn, scale, shift and shuffle."""
    z = (xy @ (1, 1j)) * np.exp(rng.uniform(-1, 1) + 2j * np.pi * rng.random()) + rng.uniform(-500, 500, 2) @ (1, 1j)
    return rng.permutation(np.column_stack([z.real, z.imag]))


def size(rng):
    return round(np.exp(rng.uniform(np.log(8), np.log(500))))


def uniform(rng):
    return [placed(rng, rng.uniform(0, 500, (size(rng), 2))) for _ in range(2)]


def clustered(rng):
    spread, each = np.exp(rng.uniform(np.log(3), np.log(40))), rng.choice([2, 3, 5, 10, 25])
    sets = []
    for _ in range(2):
        centres = rng.uniform(0, 500, (rng.integers(3, 16), 2))
        members = centres.repeat(1 + rng.poisson(each - 1, len(centres)), axis=0)
        sets.append(placed(rng, rng.normal(members, spread)))
    return sets


def grids(rng):
    shapes, jitter = [[0], [0]], np.exp(rng.uniform(np.log(0.01), np.log(0.3)))
    while sorted(shapes[0]) == sorted(shapes[1]):
        shapes = rng.integers(3, 15, (2, 2)).tolist()
    cells = [(1, 1), (1, rng.choice([1, 1, rng.uniform(1, 1.6)]))]
    nodes = [np.indices(shape).reshape(2, -1).T * cell for shape, cell in zip(shapes, cells, strict=True)]
    return [placed(rng, 30 * rng.normal(each, jitter)) for each in nodes]


def frames(rng):
    """A third to two thirds of the points lie on one square or circle."""
    share, is_round, sets = rng.uniform(1 / 3, 2 / 3), rng.random() < 1 / 3, []
    for count in (size(rng), size(rng)):
        xy = rng.uniform(-1, 1, (count, 2))
        edge = xy[: round(share * count)]
        edge /= np.linalg.norm(edge, 2 if is_round else np.inf, axis=1, keepdims=True)
        sets.append(placed(rng, 250 * xy))
    return sets


def photographs(rng):
    folders = rng.choice(
        sorted(path for path in PHOTOGRAPHS.iterdir() if path.is_dir() and "aces" not in path.name), 2, replace=False
    )
    return [rng.choice(sorted(folder.iterdir())) for folder in folders]


def planted(rng):
    """Half of 20 points, each off by up to 2, among 50 others: the faintest of the `clutter` suite."""
    reference = rng.uniform(-100, 100, (20, 2))
    z = (reference[:10] @ (1, 1j)) * rng.uniform(0.8, 1.25) * np.exp(2j * np.pi * rng.random()) + 256 + 256j
    z += 2 * rng.random(10) * np.exp(2j * np.pi * rng.random(10))
    return reference, np.vstack([np.column_stack([z.real, z.imag]), rng.uniform(0, 512, (50, 2))])


def main(first, count, kinds):
    for kind in kinds:
        verdicts, evidence, started = Counter(), [], time.process_time()
        for seed in range(first, first + count):
            reference, scene = globals()[kind](np.random.default_rng(seed))
            result = align(reference, scene)
            is_wrong = kind == "planted" and result.found
            is_wrong = is_wrong and np.abs(transform(result.matrix, reference[:10]) - scene[:10]).max() > 6
            verdicts["wrong" if is_wrong else result.verdict] += 1
            if result.verdict != "ambiguous" and result.evidence is not None:
                evidence.append((round(result.evidence, 1), seed))
        extremes = sorted(evidence, reverse=kind != "planted")[:6]
        seconds = (time.process_time() - started) / count
        print(f"{kind:12} {dict(verdicts)}, {seconds:.1f} s a pair; extreme (evidence, seed): {extremes}", flush=True)


if __name__ == "__main__":
    kinds = sys.argv[3:] or ["uniform", "clustered", "grids", "frames", "photographs", "planted"]
    main(int(sys.argv[1]), int(sys.argv[2]), kinds)
