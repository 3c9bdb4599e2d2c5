"""Seeded point problems, for the tests and the benchmarks. Each maker gives the arguments of `match` and the truth."""

from dataclasses import dataclass

import numpy as np

from rast_ref import RST, Affine, Bounded, Points, match
from rast_ref.interfaces import matrix_of
from rast_ref.points import transform


@dataclass
class Planted:
    reference: Points
    scene: Points
    family: object
    tolerance: float
    truth: np.ndarray  # 3x3

    def solve(self, quality=None, **options):
        return match(self.reference, self.scene, self.family, quality or Bounded(self.tolerance), **options)


def plant(rng, family, tolerance, xy, labels, true, clutter, clutter_labels):
    """Map the first `true` points by a random member of the family, with noise, and hide them among the clutter."""
    truth = matrix_of(family, [rng.uniform(0.8 * a + 0.2 * b, 0.2 * a + 0.8 * b) for a, b in family.ranges.values()])
    noise = 0.7 * tolerance * np.sqrt(rng.random(true)) * np.exp(2j * np.pi * rng.random(true))
    scene = np.vstack([transform(truth, xy[:true]) + np.column_stack([noise.real, noise.imag]), clutter])
    first, second = rng.permutation(len(xy)), rng.permutation(len(scene))
    if labels is None:
        return Planted(Points(xy[first]), Points(scene[second]), family, tolerance, truth)
    scene_labels = np.concatenate([labels[:true], clutter_labels])
    return Planted(
        Points(xy[first], labels[first]), Points(scene[second], scene_labels[second]), family, tolerance, truth
    )


def clutter(seed, points=20, true=14, others=100):
    """Unlabelled points, partly hidden, at any rotation."""
    rng = np.random.default_rng(seed)
    family = RST(tx=(0, 512), ty=(0, 512), scale=(0.8, 1.25))
    return plant(
        rng, family, 2.0, rng.uniform(-100, 100, (points, 2)), None, true, rng.uniform(0, 512, (others, 2)), None
    )


def paired(seed, pairs=1000, true=20):
    """Proposed correspondences, most of them wrong, at any rotation."""
    rng, frame, labels = np.random.default_rng(seed), np.array([400, 300]), np.arange(pairs)
    family = RST(tx=(-400, 400), ty=(-300, 300))
    xy, wrong = rng.uniform(-frame, frame, (pairs, 2)), rng.uniform(-frame, frame, (pairs - true, 2))
    return plant(rng, family, 3.0, xy, labels, true, wrong, labels[true:])


def affine(seed, points=60, true=30, scene=300, labels=50):
    """Labelled points in 512x512 under an affine map."""
    rng = np.random.default_rng(seed)
    family = Affine(tx=(-100, 100), ty=(-100, 100), angle=(-0.3, 0.3), scale=(0.8, 1.25), shear=(-0.2, 0.2))
    xy, others = rng.uniform(0, 512, (points, 2)), rng.uniform(0, 512, (scene - true, 2))
    return plant(
        rng, family, 2.0, xy, rng.integers(labels, size=points), true, others, rng.integers(labels, size=len(others))
    )


def patches(seed, points=2000, scene=2000, true=20, words=4000):
    """Labelled patches that gather in clusters, with the paper's ranges."""
    rng = np.random.default_rng(seed)

    def clustered(count):
        centres = rng.uniform((-160, -100), (160, 100), (60, 2))
        return centres[rng.integers(60, size=count)] + rng.normal(0, 8, (count, 2))

    family = RST(tx=(-200, 200), ty=(-100, 100), angle=(-0.1, 0.1), scale=(0.8, 1.2))
    labels, other_labels = rng.integers(words, size=points), rng.integers(words, size=scene - true)
    return plant(rng, family, 4.0, clustered(points), labels, true, clustered(scene - true), other_labels)


def parts(seed, pairs=50_000, places=60, words=1024):
    """A weighted model with 100 labels at each place, shifted into a scene that has labels all over a grid."""
    rng, side = np.random.default_rng(seed), round((pairs * words / (200 * places)) ** 0.5)
    spots, grid = rng.uniform(-0.3, 0.3, (places, 2)) * 4 * side, 4.0 * np.indices((side, side)).reshape(2, -1).T
    labels, scene_labels = rng.integers(words, size=(places, 100)), rng.integers(words, size=(len(grid), 2))
    truth = matrix_of(RST(), (*rng.uniform(1.4, 2.6, 2) * side, 0, 1))
    for spot, own in zip(transform(truth, spots), labels, strict=True):
        near = np.flatnonzero(np.hypot(*(grid - spot).T) < 9)
        scene_labels[near[::4], 0] = rng.choice(own, len(near[::4]))
    reference = Points(spots.repeat(100, axis=0), labels.ravel(), rng.random(labels.size))
    return Planted(reference, Points(grid, scene_labels), RST(angle=0, scale=1), 9.2, truth)
