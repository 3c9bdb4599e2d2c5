"""Candidates and guesses from features that turn and grow with the image."""

import numpy as np

from rast_ref.alignment.defaults import Limits
from rast_ref.alignment.fitting import near_one_similarity
from rast_ref.interfaces import Features
from rast_ref.points import Booleans, Floats, Integers, as_complex

ANCHORS = 400  # the most distinctive pairs, each of which is tried as a whole pose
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


def guesses(reference: Features, scene: Features, pairs: Integers, limits: Limits) -> list[Integers]:
    """Give groups of pairs that agree on one similarity, the largest first.

    One pair fixes a similarity by its features' positions, angles and scales. Others agree with it if theirs is
    much the same.
    """
    if reference.angle is None or reference.scale is None or scene.angle is None or scene.scale is None:
        return []
    i, j = pairs.T
    source, target = as_complex(reference.xy)[i], as_complex(scene.xy)[j]
    factor = scene.scale[j] / reference.scale[i] * np.exp(1j * (scene.angle[j] - reference.angle[i]))
    allowed = (np.abs(factor) > limits.scale[0] / 1.2) & (np.abs(factor) < limits.scale[1] * 1.2)
    groups = []
    for anchor in np.flatnonzero(allowed & limits.admit(source, target, factor))[:ANCHORS]:
        alike = np.flatnonzero(np.abs(factor - factor[anchor]) < 0.4 * abs(factor[anchor]))
        lever = factor[anchor] * (source[alike] - source[anchor])
        error = np.abs(target[alike] - target[anchor] - lever)
        groups.append(alike[error < 0.2 * np.abs(lever) + scene.scale[j[anchor]]])
    found, used = [], np.zeros(len(pairs), bool)
    for group in sorted(groups, key=len, reverse=True):
        if len(group) > 3 and used[group].mean() < 0.5:
            used[group] = True
            found.append(pairs[group[near_one_similarity(source[group], target[group])]])
    return found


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
