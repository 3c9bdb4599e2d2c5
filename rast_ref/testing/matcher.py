"""The promises of a matcher."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from rast_ref.interfaces import FeatureSet, Matcher, Similarity
from rast_ref.testing.promises import Call, NotPromised, require, require_array

SIZE = (300.0, 200.0)


def calls(matcher: Matcher) -> Iterator[Call]:
    yield "compare", (_features(30), _features(40, seed=1))
    yield "compare", (_features(30), _features(40))


def verdict_is_well_formed(matcher: Matcher) -> None:
    """The score is a finite number, and any pairs are (k, 2) indices into the reference and the scene."""
    for reference, scene in (12, 40), (40, 12):
        _score(matcher, _features(reference), _reversed(_features(scene)))


def compares_few_features(matcher: Matcher) -> None:
    """Either set may be empty, have one feature, or have all its features in one place."""
    heaped = dataclasses.replace(_features(6), xy=np.full((6, 2), 50.0))
    for few in _features(0), _features(1), heaped:
        for reference, scene in (few, _features(20)), (_features(20), few), (few, few):
            _score(matcher, reference, scene)


def higher_is_more_alike(matcher: Matcher) -> None:
    """A set scores higher with its own features, in another order, than with unrelated ones or with none."""
    same = _score(matcher, _features(30), _reversed(_features(30)))
    for name, other in ("an unrelated set", _features(30, seed=1)), ("an empty set", _features(0)):
        score = _score(matcher, _features(30), other)
        require(same > score, f"30 features score {same:.6g} with themselves, and {score:.6g} with {name}")


def needs_no_descriptors(matcher: Matcher) -> None:
    """With `uses_descriptors = False`, it gives the same score without them."""
    if getattr(matcher, "uses_descriptors", True):
        raise NotPromised
    for _, sets in calls(matcher):
        bare = [dataclasses.replace(each, descriptors=None) for each in sets]
        full, without = _score(matcher, *sets), _score(matcher, *bare)
        require(full == without, f"the score is {full:.6g} with descriptors, and {without:.6g} without")


def angles_and_scales_are_optional(matcher: Matcher) -> None:
    """Both sets, one or neither may have angles and scales."""
    random, plain = np.random.default_rng(0), _features(20)
    oriented = dataclasses.replace(plain, angles=random.uniform(-np.pi, np.pi, 20), scales=random.uniform(1, 9, 20))
    for reference, scene in itertools.product((oriented, plain), repeat=2):
        _score(matcher, reference, scene)


def _features(count: int, seed: int = 0) -> FeatureSet:
    """Give the first features of a random set. Like descriptors have equal labels."""
    random, words = np.random.default_rng(seed), np.random.default_rng(99).random((50, 16))
    labels, xy = random.integers(50, size=40), random.random((40, 2)) * (np.array(SIZE) - 1)
    descriptors = (words[labels] + random.normal(0, 0.02, (40, 16))).astype(np.float32)
    return FeatureSet(xy[:count], SIZE, descriptors[:count], labels[:count])


def _reversed(features: FeatureSet) -> FeatureSet:
    arrays: dict[str, Any] = {
        name: array[::-1].copy() for name, array in vars(features).items() if isinstance(array, np.ndarray)
    }
    return dataclasses.replace(features, **arrays)


def _score(matcher: Matcher, reference: FeatureSet, scene: FeatureSet) -> float:
    result, sizes = matcher.compare(reference, scene), (len(reference.xy), len(scene.xy))
    given = f"for sets of {sizes[0]} and {sizes[1]} features,"
    require(isinstance(result, Similarity), f"{given} compare gave a {type(result).__name__}, not a Similarity")
    require(isinstance(result.score, Real) and math.isfinite(result.score), f"{given} the score is {result.score!r}")
    if (pairs := result.pairs) is not None:
        require_array(f"{given} the array of pairs", pairs, (None, 2), "iu")
        wrong = pairs[((pairs < 0) | (pairs >= sizes)).any(axis=1)]
        require(not len(wrong), f"{given} a pair is {wrong[:1].tolist()}")
    return result.score


CHECKS = (
    verdict_is_well_formed,
    compares_few_features,
    higher_is_more_alike,
    needs_no_descriptors,
    angles_and_scales_are_optional,
)
