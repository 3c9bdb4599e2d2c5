"""Measure what each acceleration gains: switch it off, and divide the total time by that with everything on.

python -m benchmarks.accelerations ../shared/problems
"""

import gzip
import json
import sys
import time
from unittest.mock import patch

import numpy as np
import pywt.data

from benchmarks import problems
from rast_ref import RST, Bounded, Gaussian, Points
from rast_ref.files.images import read_grey
from rast_ref.pipeline import PAPER, Frame, labelled_points
from rast_ref.search import batched, descent, parts, ragged, space


def suite(folder, name):
    with gzip.open(f"{folder}/{name}.jsonl.gz", "rt") as lines:
        return [
            problems.Planted(Points(**p["reference"]), Points(**p["scene"]), RST(**p["ranges"]), p["tolerance"], None)
            for p in map(json.loads, lines)
        ]


def shifted_crop():
    whole = read_grey(pywt.data.camera())
    images = whole[:450, :450], whole[20:470, 40:490]
    features = [PAPER.feature.extract(image) for image in images]
    codebook = PAPER.quantizer.fit(features[0].descriptors)
    sets = [
        labelled_points(f, Frame.of(image, f), PAPER.quantizer, codebook)
        for f, image in zip(features, images, strict=True)
    ]
    return problems.Planted(*sets, PAPER.family, 4.0, None)


def dense(seed):
    rng = np.random.default_rng(seed)
    family = RST(tx=(-300, 300), ty=(-300, 300), angle=(-0.1, 0.1), scale=(0.95, 1.05))
    return problems.plant(
        rng, family, 1.0, rng.uniform(-500, 500, (300, 2)), None, 100, rng.uniform(-500, 500, (200, 2)), None
    )


def seconds(workload, smooth=False):
    start = time.process_time()
    for planted in workload:
        planted.solve(Gaussian(planted.tolerance / 2) if smooth else Bounded(planted.tolerance))
    return time.process_time() - start


class PlainGaussian:
    """A Gaussian that hides its envelope."""

    def __init__(self, sigma, gaussian=Gaussian):
        self.gaussian = gaussian(sigma)
        self.reach = self.gaussian.reach

    def __call__(self, distance):
        return self.gaussian(distance)


def main(folder):
    paper, clutter, cut = suite(folder, "paper"), suite(folder, "clutter")[:8], parts.ways_to_cut
    switches = {
        "sixteen parts a step": (paper, patch.object(descent, "ways_to_cut", lambda sway, most: cut(sway, 1))),
        "dives": (
            paper,
            patch.object(descent, "BETWEEN_DIVES", np.inf),
            patch.object(batched, "dive", lambda s, root, r: [root]),
        ),
        "refits": ([problems.affine(2, 600, 300, 3000, 500)], patch.object(descent, "BEFORE_REFITS", np.inf)),
        "the anchor": (paper, patch.object(space, "_middle", lambda z: 0j), patch.object(batched, "SHORTER", np.inf)),
        "single precision": (paper, patch.object(space, "SINGLE_ROUNDING", np.inf)),
        "packed counts": (paper, patch.object(ragged, "BYTE", 0)),
        "settled points": ([shifted_crop()], patch.object(parts, "_worth_settling", lambda errors: False)),
        "leads": (clutter, patch.object(RST, "shapes_taking", None)),
        "the sweep": ([dense(seed) for seed in range(2)], patch.object(batched, "WIDE", np.inf)),
        "the second-order bound": (paper[::6], patch(f"{__name__}.Gaussian", PlainGaussian)),
    }
    for name, (workload, *patches) in switches.items():
        smooth = name == "the second-order bound"
        on, off = [], []
        for _ in range(3):
            on.append(seconds(workload, smooth))
            for each in patches:
                each.start()
            off.append(seconds(workload, smooth))
            patch.stopall()
        print(f"{name}: {min(off) / min(on):.2f}x", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
