"""`align` beside astroalign and OpenCV's SIFT with RANSAC, on one core, as ratios of CPU time in one run.

Run: python benchmarks/align_peers.py [stars] [oxford]
It needs astroalign and OpenCV, and for the Oxford pairs the public data in ../shared.
"""

import os
import sys
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from PIL import Image

from rast_ref import RST, align
from rast_ref.alignment import align_many
from rast_ref.families import matrix_of
from rast_ref.points import transform

OXFORD = Path(__file__).parents[2] / "shared/data/oxford"


def timed(function, *arguments):
    """Give the result, and the least CPU time of three calls."""
    times = []
    for _ in range(3):
        started = time.process_time()
        result = function(*arguments)
        times.append(time.process_time() - started)
    return result, min(times)


def error(matrix, truth, shapes):
    """Give the rms distance from the truth over the overlap."""
    grid = np.mgrid[: shapes[0][1] : 10, : shapes[0][0] : 10].reshape(2, -1).T
    landed = transform(truth, grid)
    inside = ((landed >= 0) & (landed < shapes[1][::-1])).all(axis=1)
    return np.sqrt(((transform(matrix, grid) - landed)[inside] ** 2).sum(axis=1).mean())


def star_frame(rng, xy, peaks):
    image, around = np.full((1040, 1540), 1500.0), np.arange(-8, 9)
    for (x, y), peak in zip(xy + 20, peaks, strict=True):
        if 8 <= x < 1531 and 8 <= y < 1031:
            rows, columns = int(y) + around, int(x) + around
            image[np.ix_(rows, columns)] += peak * np.exp(-((columns - x) ** 2 + (rows[:, None] - y) ** 2) / 4)
    return rng.poisson(image[20:-20, 20:-20]).clip(0, 65535).astype(np.uint16)


def stars():
    """A night's 16-bit frames of 1.5 megapixels, which drift and turn a little."""
    import astroalign

    rng = np.random.default_rng(0)
    xy, peaks = rng.uniform(-50, (1550, 1050), (400, 2)), 250 * (1 + rng.pareto(0.9, 400))
    truths = [matrix_of(RST(), (*rng.uniform(-20, 20, 2), rng.uniform(-0.02, 0.02), 1)) for _ in range(10)]
    first, frames = star_frame(rng, xy, peaks), [star_frame(rng, transform(truth, xy), peaks) for truth in truths]

    def theirs(scenes):
        return [astroalign.find_transform(first, scene)[0].params for scene in scenes]

    def ours(scenes):
        return [result.matrix for result in align_many(first, scenes)]

    for name, scenes in (("two frames", frames[:1]), ("ten frames against one", frames)):
        results = [timed(method, scenes) for method in (ours, theirs)]
        errors = [
            np.mean([error(*two, [first.shape] * 2) for two in zip(each, truths, strict=False)]) for each, _ in results
        ]
        seconds, ratio = results[0][1], results[1][1] / results[0][1]
        print(f"{name:24} {seconds:.3f} s, {ratio:.2f}x astroalign; {errors[0]:.3f} px against {errors[1]:.3f}")


def sift(reference, scene):
    import cv2

    cv2.setNumThreads(1)
    (first, descriptors), (second, others) = (
        cv2.SIFT_create().detectAndCompute(each, None) for each in (reference, scene)
    )
    good = [
        best
        for best, after in cv2.BFMatcher().knnMatch(descriptors, others, k=2)
        if best.distance < 0.8 * after.distance
    ]
    source, target = np.float32([(first[each.queryIdx].pt, second[each.trainIdx].pt) for each in good]).swapaxes(0, 1)
    return cv2.findHomography(source, target, cv2.RANSAC, 3.0)[0]


def oxford():
    ratios = []
    for path in sorted(OXFORD.glob("*/H1to*p")):
        images = [np.asarray(Image.open(next(path.parent.glob(f"img{k}.*"))).convert("L")) for k in (1, path.name[4])]
        (result, ours), (matrix, theirs) = timed(align, *images), timed(sift, *images)
        errors = [error(each, np.loadtxt(path), result.shapes) for each in (result.matrix, matrix)]
        ratios.append(theirs / ours)
        name = f"{path.parent.name} {path.name[4]}"
        print(f"{name:9} {ours:.3f} s, {ratios[-1]:.2f}x OpenCV; {errors[0]:.2f} px against {errors[1]:.2f}")
    print(f"geometric mean {np.exp(np.log(ratios).mean()):.2f}x")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["stars", "oxford"]:
        {"stars": stars, "oxford": oxford}[part]()
