"""Candidate pairs between two images: each feature with the most alike in the other."""

import numpy as np

from rast_ref.interfaces import Features
from rast_ref.points import Booleans, Floats, Integers

CHUNK = 3_000_000  # pairs of descriptors compared at a time


def nearest_descriptors(reference: Features, scene: Features, in_use: tuple[Booleans, Booleans]) -> Integers:
    """Pair each feature of either image with the most alike of its group in the other; the most distinctive first."""
    pairs: list[Integers] = [np.empty((0, 2), int)]
    ratios: list[Floats] = [np.empty(0)]
    for group in np.intersect1d(reference.group[in_use[0]], scene.group[in_use[1]]):
        i, j = (
            np.flatnonzero(use & (each.group == group)) for each, use in zip((reference, scene), in_use, strict=True)
        )
        forward, forward_ratio = _nearest(reference.descriptors[i], scene.descriptors[j])
        backward, backward_ratio = _nearest(scene.descriptors[j], reference.descriptors[i])
        pairs += [np.column_stack([i, j[forward]]), np.column_stack([i[backward], j])]
        ratios += [forward_ratio, backward_ratio]
    ranked = np.vstack(pairs)[np.argsort(np.concatenate(ratios), kind="stable")]
    return ranked[np.sort(np.unique(ranked, axis=0, return_index=True)[1])]


def _nearest(descriptors: Floats, others: Floats) -> tuple[Integers, Floats]:
    """Give each descriptor's nearest other, and the ratio of its squared distance to that of the second nearest."""
    nearest, ratios = [], []
    half_squares, step = (others**2).sum(axis=1) / 2, CHUNK // len(others) + 1
    for start in range(0, len(descriptors), step):
        chunk = descriptors[start : start + step]
        closeness = chunk @ others.T
        closeness -= half_squares  # (|a|^2 - |a - b|^2) / 2
        best = np.arange(len(chunk)), closeness.argmax(axis=1)
        first, closeness[best] = closeness[best], -np.inf
        own = (chunk**2).sum(axis=1) / 2
        nearest.append(best[1])
        ratios.append((own - first).clip(0) / (own - closeness.max(axis=1)).clip(1e-12))
    return np.concatenate(nearest), np.concatenate(ratios)
