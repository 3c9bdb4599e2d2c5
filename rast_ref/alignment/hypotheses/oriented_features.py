"""Propose poses from features that turn and grow with the image.

One pair of such features fixes a similarity by its positions, angles and scales. A hypothesis is a pair with those of
its neighbours that agree with it. It is local, so that it holds one motion, even in perspective.
"""

from collections.abc import Iterator

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.hypotheses.query import Hypothesis, Query


def propose(query: Query) -> Iterator[list[Hypothesis]]:
    features, pairing, limits = query.representation.features, query.representation.pairing, query.limits
    assert features is not None
    reference, scene = features
    if reference.angle is None or reference.scale is None or scene.angle is None or scene.scale is None:
        return
    pairs = pairing.candidates()  # the most distinctive first
    (i, j), (source, target) = pairs.T, pairing.ends(pairs)
    factor = scene.scale[j] / reference.scale[i] * np.exp(1j * (scene.angle[j] - reference.angle[i]))
    in_range = (np.abs(factor) > limits.scale[0] / (1 + c.SLACK)) & (np.abs(factor) < limits.scale[1] * (1 + c.SLACK))
    anchors, used = np.flatnonzero(in_range & limits.admit(source, target, factor)), np.zeros(len(pairs), bool)
    for some in np.split(anchors[: c.FEATURE_ANCHORS[-1]], c.FEATURE_ANCHORS[:-1]):
        groups = []
        for anchor in some:
            alike = np.flatnonzero(np.abs(factor - factor[anchor]) < c.ALIKE_FACTOR * abs(factor[anchor]))
            offsets = factor[anchor] * (source[alike] - source[anchor])
            error, distance = np.abs(target[alike] - target[anchor] - offsets), np.abs(offsets)
            agrees = error < c.ALIKE_PLACE * distance + scene.scale[j[anchor]]
            groups.append(alike[agrees][np.argsort(distance[agrees], kind="stable")])
        found = []
        for group in sorted(groups, key=len, reverse=True):
            nearest = group[: c.FEATURE_SEEDS]
            if len(group) >= c.FEWEST_PAIRS and not used[nearest].any():
                used[nearest] = True
                found.append(pairs[nearest])
        yield found
