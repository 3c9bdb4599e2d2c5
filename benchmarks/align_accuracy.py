"""Accuracy and CPU time of `align` with default options, on the public data in ../shared.

Run: python benchmarks/align_accuracy.py [stars beads histology clutter paired oxford]
"""

import gzip
import itertools
import json
import sys
import time
from pathlib import Path

import numpy as np

from rast_ref import RST, Points, align
from rast_ref.families import matrix_of
from rast_ref.files.tables import read_table
from rast_ref.points import transform

SHARED = Path(__file__).parents[2] / "shared"
DATA = SHARED / "data"


def similarity(scale, degrees, tx, ty):
    return matrix_of(RST(), (tx, ty, np.radians(degrees), scale))


def rms_error(result, truth, xy):
    errors = transform(result.matrix, xy) - transform(truth, xy)
    return f"error {np.sqrt((errors**2).sum(axis=1).mean()):.3f}"


def run(name, reference, scene, measure, **options):
    started = time.process_time()
    result = align(reference, scene, **options)
    seconds = time.process_time() - started
    print(
        f"{name:26} {result.verdict:9} {seconds:5.2f} s  {len(result.pairs):4} pairs  "
        f"evidence {result.evidence or 0:7.1f}  {result.family_name}  "
        f"{measure(result) if result.found else ''}{'  rival' if result.rival else ''}",
        flush=True,
    )


def against(truth, xy):
    return lambda result: rms_error(result, truth, xy)


def stars():
    names = "SMC24_131127_1_J.out", "SMC24_181228_1_J.out", "CEP02_151230_K_CHIP3.out", "CEP02_081215_1_J.csv"
    first, second, third, fourth = (read_table(DATA / "stars" / name, "2,3").xy for name in names)
    measure, shuffle = (
        against(similarity(1.00011, -0.0128, 94.654, -65.001), first),
        np.random.default_rng(0).permutation,
    )
    run("SMC24", first, second, measure)
    run("SMC24 shuffled", shuffle(first), shuffle(second), measure)
    run("SMC24 first 100", first[:100], second, measure)
    run("SMC24 first 30", first[:30], second, measure)
    run("CEP02", third, fourth, against(similarity(0.3697, 90.13, 889.2, 129.6), third))


def beads():
    first, second = (read_table(path).xy for path in sorted((DATA / "beads").glob("*.csv")))
    run("beads", first, second, against(similarity(1.014, 0.05, -7, -383), first))


def histology():
    for first, second in itertools.combinations(sorted((DATA / "histology").glob("*.csv")), 2):
        name = " ".join(path.name.split("-")[4] for path in (first, second))
        run(name, first, second, lambda result: f"{np.equal(*result.pairs.T).sum()} of 80 right")


def suite(name):
    with gzip.open(SHARED / "problems" / f"{name}.jsonl.gz") as lines:
        for problem in map(json.loads, lines):
            sides = [problem[side] for side in ("reference", "scene")]
            reference, scene = (Points(side["xy"], side["labels"] if name == "paired" else None) for side in sides)
            truth = matrix_of(RST(), [problem["witness"][key] for key in RST().ranges])
            run(problem["name"], reference, scene, against(truth, reference.xy))


def oxford():
    cases = [("boat", 2), ("boat", 3), ("boat", 4), ("boat", 5), ("bark", 2), ("bark", 4), ("leuven", 6), ("graf", 2)]
    for name, number in cases:
        folder = DATA / "oxford" / name
        truth = np.loadtxt(folder / f"H1to{number}p")

        def measure(result, truth=truth):
            (height, width), scene_shape = result.shapes
            grid = np.mgrid[:width:10, :height:10].reshape(2, -1).T
            landed = transform(truth, grid)
            return rms_error(result, truth, grid[((landed >= 0) & (landed < scene_shape[::-1])).all(axis=1)])

        first, other = (next(folder.glob(f"img{k}.*")) for k in (1, number))
        run(f"{name} {number}", first, other, measure)
        if name == "graf":
            run("graf 2, affine", first, other, measure, family="affine")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["stars", "beads", "histology", "clutter", "paired", "oxford"]:
        suite(part) if part in ("clutter", "paired") else globals()[part]()
