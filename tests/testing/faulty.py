"""Plugins with one deliberate fault each. FAULTY says which check must catch it."""

import math
import os
import threading
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from rast_ref import RST, Affine, Bounded, Gaussian
from rast_ref.features.blobs import Blobs
from rast_ref.plugin import Region, Similarity
from rast_ref.testing.templates import family, feature, matcher, quantizer

FAULTY = []
plugin = dataclass(frozen=True, kw_only=True)


def breaks(check, **options):
    def register(cls):
        cls = plugin(cls)
        FAULTY.append((cls(**options), check))
        return cls

    return register


@breaks("bound_is_sound")
class SlackOnePercentTooTight(RST):
    def enclose(self, *boxes):
        region = super().enclose(*boxes)
        return region._replace(slack=0.99 * region.slack)


@breaks("bound_is_sound")
class AffineSlackOnePercentTooTight(Affine):
    def enclose(self, *boxes):
        region = super().enclose(*boxes)
        return region._replace(slack=0.99 * region.slack)


@breaks("bound_is_sound")
class DiscOnePercentTooTight(RST):
    def enclose(self, *boxes):
        region = super().enclose(*boxes)
        return Region(region.position, 0 * region.moves, 0.99 * region.radius())


@breaks("bound_is_sound", angle=(-0.5, 0.5))
class WrongOnlyAcrossPi(RST):
    """Wraps the ends of the angle, and takes them as being in order. Its own range never shows that."""

    def enclose(self, centres, half, box, z):
        region = super().enclose(centres, half, box, z)
        low, high = (centres[0] + side * half[0] * (1 - 1e-9) for side in (-1, 1))
        in_order = np.floor(low / math.tau + 0.5) == np.floor(high / math.tau + 0.5)
        return region._replace(slack=region.slack * in_order[box])


@breaks("bound_is_sound")
class ForgetsTheProductTerm(RST):
    def enclose(self, centres, half, box, z):
        region = super().enclose(centres, half, box, z)
        return region._replace(slack=np.abs(region.position) * float(half[0]) ** 2 / 2)


@breaks("bound_is_sound")
class MovesTheWrongWay(RST):
    """Its discs are right, so only a test of the first-order form shows it."""

    def enclose(self, *boxes):
        region = super().enclose(*boxes)
        return region._replace(moves=-region.moves)


@breaks("position_is_exact")
class UsesTheFirstBoxForAll(RST):
    def enclose(self, centres, half, box, z):
        return super().enclose(centres, half, 0 * box, z)


@breaks("position_is_exact")
class MatrixTurnsTheOtherWay(RST):
    def warp_matrix(self, shape):
        return super().warp_matrix(shape).T


@breaks("bound_tightens")
class NeverTightens(RST):
    def enclose(self, *boxes):
        region = super().enclose(*boxes)
        return region._replace(slack=region.slack + 0.01)


@breaks("arrays_have_their_shapes")
class SlackIsNotBroadcast(RST):
    def enclose(self, centres, half, box, z):
        return super().enclose(centres, half, box, z)._replace(slack=np.abs(z) * 4 * half.sum())


@breaks("ranges_are_ordered")
class ShapeComesFirst(RST):
    @property
    def ranges(self):
        return dict(sorted(super().ranges.items()))


@breaks("warp_is_linear")
class FalselyLinear(family.Example):
    linear: ClassVar[bool] = True

    def warp(self, z, **shape):
        return super().warp(z, **shape) / (1 + 1e-6 * z.real)


@breaks("single_precision_is_sound", angle=(90, 96))
class RoundsItsAngles(RST):
    def enclose(self, centres, half, box, z):
        return super().enclose(centres.astype(z.real.dtype), half, box, z)


@breaks("rectangles_hold_the_shapes")
class RectanglesOnePercentTooTight(RST):
    def shapes_taking(self, z, w, slack):
        return super().shapes_taking(z, w, 0.99 * slack)


@breaks("rectangles_hold_the_shapes")
class RectanglesStopAtTheSeam(RST):
    def shapes_taking(self, z, w, slack):
        index, low, high = super().shapes_taking(z, w, slack)
        first = np.unique(index, return_index=True)[1]
        return index[first], low[:, first], high[:, first]


@breaks("rectangles_hold_the_shapes")
class RectanglesForNaN(RST):
    def shapes_taking(self, z, w, slack):
        return super().shapes_taking(z, np.nan_to_num(w), slack)


@breaks("never_rises", sigma=1)
class HasAStepUp(Gaussian):
    """The step is smaller than the fall between two neighbours of a dense grid."""

    def __call__(self, distance):
        return super().__call__(distance) * np.where(distance < 1.2345, 1 - 1e-5, 1)


@breaks("is_zero_beyond_reach", sigma=1)
class HasATail(Gaussian):
    def __call__(self, distance):
        return self.envelope(distance**2)


@breaks("lies_from_0_to_1", tolerance=1)
class ScoresTwo(Bounded):
    def __call__(self, distance):
        return 2 * super().__call__(distance)


@breaks("acts_on_each_distance", sigma=1)
class NormalisesItsBatch(Gaussian):
    def __call__(self, distance):
        values = super().__call__(distance)
        return values / values.max(initial=1e-9)


@breaks("envelope_is_convex_and_above", tolerance=1)
class EnvelopeIsConcave(Bounded):
    def envelope(self, square):
        return np.maximum(2 - square**2, 0)


@breaks("envelope_is_convex_and_above", tolerance=1)
class EnvelopeIsTooLow(Bounded):
    def envelope(self, square):
        return np.maximum(1.99 - square, 0)


@breaks("positions_are_in_the_image")
class GivesRowAndColumn(feature.Example):
    def extract(self, image):
        return super().extract(image.T)


@breaks("inputs_are_unchanged")
class CentresTheImageInPlace(feature.Example):
    def extract(self, image):
        image -= image.mean()
        return super().extract(image)


@breaks("blank_images_give_nothing")
class CrashesOnABlankImage(feature.Example):
    def extract(self, image):
        found = super().extract(image)
        return replace(found, descriptors=found.descriptors / found.descriptors.max())


@breaks("angles_turn_with_the_image")
class AnglesTurnTheOtherWay(Blobs):
    def extract(self, image):
        found = super().extract(image)
        return replace(found, angle=-found.angle)


@breaks("scales_grow_with_the_image")
class ScalesAreAreas(Blobs):
    def extract(self, image):
        found = super().extract(image)
        return replace(found, scale=found.scale**2)


@breaks("is_deterministic")
class Unseeded(quantizer.Example):
    def fit(self, descriptors):
        return super().fit(descriptors) | {"normals": np.random.default_rng().normal(size=(descriptors.shape[1], 10))}


@breaks("codebook_is_stored")
class StoresAnObject(quantizer.Example):
    def fit(self, descriptors):
        return super().fit(descriptors) | {"model": {"depth": 3}}


@breaks("codebook_is_stored")
class LearnsOutsideItsCodebook(quantizer.Example):
    def fit(self, descriptors):
        object.__setattr__(self, "learned", super().fit(descriptors))
        return {}

    def labels(self, codebook, descriptors):
        return super().labels(self.learned, descriptors)


@breaks("labels_each_descriptor_alone")
class CentresEachBatch(quantizer.Example):
    def labels(self, codebook, descriptors):
        return super().labels(self.fit(descriptors), descriptors)


@breaks("labels_have_their_shape")
class GivesFlatLabels(quantizer.Example):
    def labels(self, codebook, descriptors):
        return super().labels(codebook, descriptors)[:, 0]


@breaks("fits_few_descriptors")
class NeedsTenDescriptors(quantizer.Example):
    def fit(self, descriptors):
        return super().fit(descriptors) | {"mean": descriptors[9]}


@breaks("higher_is_more_alike")
class GivesADistance(matcher.Example):
    def compare(self, reference, scene):
        return Similarity(-super().compare(reference, scene).score)


@breaks("verdict_is_well_formed")
class SwapsItsPairs(matcher.Example):
    def compare(self, reference, scene):
        return super().compare(scene, reference)


@breaks("compares_few_features")
class DividesByTheCount(matcher.Example):
    def compare(self, reference, scene):
        return Similarity(super().compare(reference, scene).score / len(scene.xy))


@breaks("needs_no_descriptors")
class UsesDescriptorsAfterAll(matcher.Example):
    def compare(self, reference, scene):
        return Similarity(super().compare(reference, scene).score + (scene.descriptors is not None))


@breaks("options_are_stored")
class HasAFunctionAsAnOption(matcher.Example):
    norm: object = abs


@breaks("works_in_a_worker")
class HoldsALock(matcher.Example):
    lock: object = field(default_factory=threading.Lock, init=False)


@breaks("works_in_a_worker")
class DependsOnItsProcess(matcher.Example):
    home: int = field(default_factory=os.getpid)

    def compare(self, reference, scene):
        return Similarity(super().compare(reference, scene).score + (os.getpid() == self.home))


@breaks("search_keeps_a_planted_match")
class HasNoRegion(RST):
    def enclose(self, centres, half, box, z):
        region = super().enclose(centres, half, box, z)
        return Region(region.position, 1e-3 * region.moves, 0 * region.slack)


@breaks("search_keeps_planted_directions")
class HasNoRegionForDirections(HasNoRegion):
    pass


@breaks("positions_move_with_the_image")
class ForgetsToScaleBack(feature.Example):
    def extract(self, image):
        return replace(super().extract(image[::2, ::2]), pixel_size=2.0)


@breaks("positions_move_with_the_image")
class ForgetsToScaleBackLargeImages(feature.Example):
    def extract(self, image):
        return super().extract(image[::2, ::2] if image.size > 2e6 else image)


@breaks("angles_and_scales_are_optional")
class TrustsOneSetToTellOfTheOther(matcher.Example):
    def compare(self, reference, scene):
        if reference.angles is not None and scene.angles is None:
            return Similarity(math.nan)
        return super().compare(reference, scene)
