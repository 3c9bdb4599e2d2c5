"""Score the matchers that give correspondences on synthetic clouds, the CMU house sequence and the fish.

    python shapes.py DATA [--picture FILE]

DATA holds house/ and fish/, whose rows correspond. The scene's rows are shuffled. A time covers all the work from
coordinates to pairs, with one BLAS thread.
"""

import argparse
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pygmtools
from rast_ref_matchers import LowDistortion, ShapeContext, Spectral
from rast_ref_matchers.sets import spread
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from rast_ref import RST, Bounded, Points, match
from rast_ref.plugin import FeatureSet, Similarity

GAPS = (10, 30, 50, 70, 90)
DISTORTIONS = {
    "noise": [{"noise": 0.03}, {"noise": 0.06}],
    "bending": [{"bend": 0.1}, {"bend": 0.2}],
    "squashing": [{"squash": 0.15}, {"squash": 0.3}],
    "clutter": [{"clutter": 0.3}, {"clutter": 0.6}, {"clutter": 0.3, "bend": 0.1}],
}


@dataclass
class Pygmtools:
    """`pygmtools.sm` and `hungarian`, with the affinity exp(-(change of an edge's length)^2 / width)."""

    delaunay: bool
    width: float
    solver_seconds: float = 0

    def graph(self, xy):
        lengths = cdist(xy, xy)
        if self.delaunay:
            is_edge, triangles = np.zeros(lengths.shape, bool), Delaunay(xy).simplices
            is_edge[triangles, np.roll(triangles, 1, axis=1)] = True
            lengths *= is_edge | is_edge.T
        ends, edges = pygmtools.utils.dense_to_sparse(lengths)
        return None, edges, ends

    def compare(self, reference, scene):
        n, m = len(reference.xy), len(scene.xy)
        affinity = pygmtools.utils.build_aff_mat(
            *self.graph(reference.xy),
            *self.graph(scene.xy),
            n1=np.array([n]),
            n2=np.array([m]),
            edge_aff_fn=partial(pygmtools.utils.gaussian_aff_fn, sigma=self.width),
        )
        started = time.process_time()
        confidence = pygmtools.sm(affinity, n, m)
        self.solver_seconds += time.process_time() - started
        return Similarity(0, np.argwhere(pygmtools.hungarian(confidence)))


class Rast:
    """Any translation, a turn of up to 0.8 radians, and a tolerance of a tenth of the spread; 10^8 tests at most."""

    def compare(self, reference, scene):
        family, quality = RST(angle=(-0.8, 0.8), scale=(0.7, 1.4)), Bounded(0.1 * spread(scene.xy))
        found = match(
            Points(reference.xy), Points(scene.xy), family=family, quality=quality, count="distinct", max_tests=10**8
        )
        return Similarity(found.score, found.pairs)


def shape(xy):
    return FeatureSet(xy, tuple(xy.max(axis=0)))


def trial(matcher, x, y, count=None):
    """Give the share of x's first `count` points that get the right partner, and the CPU seconds."""
    order, count = np.random.default_rng(0).permutation(len(y)), count or len(x)
    started = time.process_time()
    i, j = matcher.compare(shape(x), shape(y[order])).pairs.T
    return np.sum((order[j] == i) & (i < count)) / count, time.process_time() - started


def cloud(rng, noise=0.02, bend=0, squash=0, clutter=0):
    """Give 20 to 40 points, a distorted and turned copy, and their number. Clutter follows them in both sets."""
    count = rng.integers(20, 41)
    x = rng.uniform(-1, 1, (count, 2)) * (1, rng.uniform(0.5, 1))
    y = x + rng.normal(0, noise, x.shape) + bend * np.sin(x @ rng.normal(0, 1.5, (2, 2)) + rng.uniform(0, 7, 2))
    first, second = (RST().warp_matrix(np.array([angle, 1]))[:2, :2] for angle in rng.uniform(-np.pi, np.pi, 2))
    y = y @ first * (1 - squash, 1) @ second
    extra = (rng.uniform(-1, 1, (int(share * count), 2)) * np.sqrt(1.5) for share in (clutter / 2, clutter))
    x, y = (np.vstack([xy, xy.mean(axis=0) + spread(xy) * more]) for xy, more in zip((x, y), extra, strict=True))
    return x, y, count


def clouds():
    print("| spectral's tolerance |", " | ".join(DISTORTIONS), "| mean |\n" + "|---" * 6 + "|")
    for tolerance in (0.06, 0.12, 0.25, 0.5):
        rng, matcher = np.random.default_rng(1), Spectral(tolerance)
        row = [
            np.mean([trial(matcher, *cloud(rng, **amounts))[0] for amounts in kind for _ in range(100)])
            for kind in DISTORTIONS.values()
        ]
        print(f"| {tolerance} |", " | ".join(f"{share:.1%}" for share in (*row, np.mean(row))), "|", flush=True)


def house(folder, stride):
    frames = [np.loadtxt(folder / f"house{k}") for k in range(1, 112)]
    matchers = {
        "spectral": Spectral(),
        "spectral, `refine=False`": Spectral(refine=False),
        "spectral, all partners, 50 px": Spectral(tolerance=50 / spread(frames[0]), partners=30),
        "low-distortion": LowDistortion(),
        "shape-context": ShapeContext(),
        "RAST": Rast(),
        "pygmtools.sm, Delaunay edges, width 2500": Pygmtools(True, 2500),
        "pygmtools.sm, all edges, width 2500": Pygmtools(False, 2500),
        "pygmtools.sm, all edges, width 200": Pygmtools(False, 200),
    }
    starts = [range(0, len(frames) - gap, stride) for gap in GAPS]
    print(f"\n{sum(map(len, starts))} pairs of frames")
    print("| right pairs at a gap of |", " | ".join(map(str, GAPS)), "| ms a pair |\n" + "|---" * 7 + "|")
    for name, matcher in matchers.items():
        trial(matcher, *frames[:2])  # loads the libraries
        rows = [
            np.array([trial(matcher, frames[k], frames[k + gap]) for k in ks])
            for gap, ks in zip(GAPS, starts, strict=True)
        ]
        seconds = np.concatenate(rows)[:, 1]
        solver = f" ({1e3 * matcher.solver_seconds / (len(seconds) + 1):.1f} in `sm`)" if "pygm" in name else ""
        right = " | ".join(f"{row[:, 0].mean():.1%}" for row in rows)
        print(f"| {name} | {right} | {1e3 * seconds.mean():.1f}{solver} |", flush=True)


def fish(folder, picture):
    x, y = (np.loadtxt(folder / f"fish_{role}.txt") for role in ("source", "target"))
    print("\n| fish | right pairs | ms |\n|---|---|---|")
    for matcher in (ShapeContext(), Spectral(points=len(x)), LowDistortion(points=len(x)), Rast()):
        right, seconds = trial(matcher, x, y)
        print(f"| {type(matcher).__name__} | {right:.0%} | {1e3 * seconds:.0f} |")
    warped = ShapeContext().align(shape(x), shape(y[::-1])).warp(x)
    plane = np.column_stack([x, np.ones(len(x))])
    affine = plane @ np.linalg.lstsq(plane, y)[0]
    for name, moved in {"unmoved": x, "affine fit to the true pairs": affine, "shape contexts": warped}.items():
        error = np.sqrt(np.square(moved - y).sum(axis=1).mean())
        print(f"{name}: rms distance to the true partner {error / spread(y):.3f} spreads")
    if picture:
        from matplotlib import pyplot

        figure, panels = pyplot.subplots(1, 2, subplot_kw={"aspect": "equal"})
        for panel, moved in zip(panels, (x, warped), strict=True):
            panel.plot(*moved.T, "+", *y.T, "o", fillstyle="none")
        figure.savefig(picture)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stride", type=int, default=3, help="start at every nth frame")
    parser.add_argument("--picture", type=Path, help="draw the fish before and after")
    options = parser.parse_args()
    with threadpool_limits(1):
        clouds()
        house(options.data / "house", options.stride)
        fish(options.data / "fish", options.picture)


if __name__ == "__main__":
    main()
