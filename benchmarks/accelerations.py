"""Measure what each acceleration gains: switch it off, and divide the total time by that with everything on.

python -m benchmarks.accelerations ../shared/problems
"""

import gzip
import json
import sys
import time
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pywt.data

from benchmarks import problems
from rast_ref import RST, Bounded, Gaussian, Points
from rast_ref.files.images import read_grey
from rast_ref.pipeline import PAPER, Frame, labelled_points
from rast_ref.search.fast import loop, space, strategy

ANGLE_TOLERANCE = np.radians(15)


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


def with_directions(planted, rng):
    """Give each point a random direction, and each point of the best match its partner's, within a few degrees."""
    found, sets = planted.solve(), (planted.reference, planted.scene)
    ours, theirs = (rng.uniform(-np.pi, np.pi, len(each)) for each in sets)
    i, j = found.pairs.T
    theirs[j] = ours[i] + found.parameters["angle"] + rng.normal(0, 0.05, len(i))
    reference, scene = (Points(p.xy, p.labels, angles=a) for p, a in zip(sets, (ours, theirs), strict=True))
    return replace(planted, reference=reference, scene=scene)


def seconds(workload, smooth):
    start = time.process_time()
    for planted in workload:
        quality = Gaussian(planted.tolerance / 2) if smooth else Bounded(planted.tolerance)
        planted.solve(quality, angle_tolerance=None if planted.scene.angles is None else ANGLE_TOLERANCE)
    return time.process_time() - start


class PlainGaussian:
    """A Gaussian that hides its envelope."""

    def __init__(self, sigma, gaussian=Gaussian):
        self.gaussian = gaussian(sigma)
        self.reach = self.gaussian.reach

    def __call__(self, distance):
        return self.gaussian(distance)


def main(folder):
    paper, clutter, rng = suite(folder, "paper"), suite(folder, "clutter")[:8], np.random.default_rng(0)
    switches = {
        "multisection": (paper, patch.object(strategy, "CUTS", 1)),
        "beam search": (paper, patch.object(loop, "beam_search", lambda space, boxes, incumbent: [boxes])),
        "refits": (
            [problems.affine(seed, 600, 300, 3000, 500) for seed in range(6)],
            patch.object(strategy, "BEFORE_REFITS", np.inf),
        ),
        "centring": (
            paper,
            patch.object(space, "_robust_mean", lambda z: 0j),
            patch.object(strategy, "RECENTRING_GAIN", np.inf),
        ),
        "mixed precision": (paper, patch.object(strategy, "SINGLE_PRECISION", np.inf)),
        "settled points": ([shifted_crop()], patch.object(strategy, "SETTLING_SIZE", 0)),
        "anchor pairs": (clutter, patch.object(RST, "shapes_taking", None)),
        "turning about anchors": (suite(folder, "traps"), patch.object(strategy, "turns_about_anchors", lambda _: 0)),
        "directions": ([with_directions(each, rng) for each in clutter], patch(f"{__name__}.ANGLE_TOLERANCE", None)),
        "the Hough bound": ([dense(seed) for seed in range(2)], patch.object(strategy, "WIDE", np.inf)),
        "the second-order bound": (paper[::6], patch(f"{__name__}.Gaussian", PlainGaussian)),
    }
    for name, (workload, *patches) in switches.items():
        smooth = name == "the second-order bound"
        on, off = [], []
        for _ in range(2):
            on.append(seconds(workload, smooth))
            for each in patches:
                each.start()
            off.append(seconds(workload, smooth))
            patch.stopall()
        print(f"{name}: {min(off) / min(on):.2f}x", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
