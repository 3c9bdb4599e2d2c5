"""Represent two inputs as points and the pairs allowed between them. Most inputs can be represented in several ways."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rast_ref import pipeline
from rast_ref.alignment import constants as c
from rast_ref.alignment import defaults
from rast_ref.alignment.described import Described
from rast_ref.alignment.descriptors import nearest_descriptors
from rast_ref.alignment.inputs import PointList
from rast_ref.alignment.options import Options
from rast_ref.alignment.verification.candidates import CandidatePairing
from rast_ref.alignment.verification.curves import CurvePairing, curved_share
from rast_ref.alignment.verification.pairing import Pairing
from rast_ref.alignment.verification.pixels import Pyramid
from rast_ref.errors import RastError
from rast_ref.interfaces import Features
from rast_ref.points import Booleans, Floats, Integers, Points, ending_in_one, transform
from rast_ref.search import TooManyPairs, candidate_pairs

IsFree = Callable[[Floats], Booleans]
"""Marks the (n, 2) places in the scene that no earlier instance has taken."""


@dataclass(frozen=True, eq=False)
class Representation:
    """The caller's map is `after @ matrix @ before`, for a matrix between the pairing's points."""

    pairing: Pairing
    covers: str  # which pairs may be made, in words
    margin: float  # the default range of scales reaches this factor beyond what the data suggests
    mirrored: bool
    before: Floats
    after: Floats = field(default_factory=lambda: np.eye(3))
    weights: Floats | None = None  # of the reference's points, in the final fit
    features: tuple[Features, Features] | None = None  # of two images
    pyramids: tuple[Pyramid, Pyramid] | None = None  # of two images, if their pixels are to be compared
    is_whole_picture: bool = False  # the images show nothing but these points
    effort: float = 1.0  # a factor on the caller's
    least_agreement: float = c.LEAST_AGREEMENT  # the share of the overlap that must agree
    least_share: float = 0.0  # the share of the smaller set that must match

    @property
    def has_symmetries(self) -> bool:
        """Can a pose's rivals be found from the symmetries of the points? Features and curves have other ways."""
        return self.features is None and not isinstance(self.pairing, CurvePairing)

    def for_caller(self, matrix: Floats) -> Floats:
        return ending_in_one(self.after @ matrix @ self.before)


Represent = Callable[[bool], Representation]
"""Makes one representation, of the reference as it is or mirrored."""


def of_lists(reference: PointList, scene: PointList, options: Options, is_free: IsFree) -> Iterator[Represent]:
    for name in ("feature", "quantizer", "preset"):
        if getattr(options, name) is not None or options.settings.get(name):
            raise RastError(f"a {name} is for images, but {reference.name} is a list of points: leave it out")
    source, target, given = reference.points, scene.points, options.candidates
    if options.paired:
        if len(source) != len(target):
            counts = f"{reference.name} has {len(source)} points and {scene.name} has {len(target)}"
            raise RastError(f"{counts}: paired needs one row in each for every correspondence")
        given = np.arange(len(source)).repeat(2).reshape(-1, 2)
    rules = {"in_use": (reference.in_use, scene.in_use & is_free(target.xy)), **options.directions(source, target)}
    is_listed = given is not None or not (source.labels is None or target.labels is None)
    listed = _listed(source, target, given) if is_listed else None
    factors = source.tolerances
    if factors is not None and len(factors) and options.stated_tolerance is None:
        factors = factors / np.median(factors)  # only their ratios count, as the noise is estimated

    def represent(mirrored: bool) -> Representation:
        before = np.diag([-1.0 if mirrored else 1.0, 1, 1])
        angles = np.pi - source.angles if mirrored and source.angles is not None else source.angles
        points = Points(transform(before, source.xy), source.labels, None, angles, factors), target
        if listed is None:
            pairing = Pairing(points=points, **rules)
            return Representation(
                pairing, "all pairs of points", c.SCALE_MARGIN, mirrored, before, weights=source.weights
            )
        pairing = CandidatePairing(points=points, listed=listed, **rules)
        covers = "the pairs that share a label" if given is None else "the given pairs"
        # Most given pairs may be wrong, so a part of the overlap with no right one is no objection.
        least = c.LEAST_AGREEMENT if given is None else 0.0
        return Representation(
            pairing, covers, c.LISTED_SCALE_MARGIN, mirrored, before, weights=source.weights, least_agreement=least
        )

    yield from [represent] if is_listed else _by_position(represent, options)


def of_images(
    reference: Described, scene: Described, options: Options, stop: Callable[[], bool], is_free: IsFree
) -> Iterator[Represent]:
    """Yield the likeliest representation first. A feature or a preset that the caller names is the only one tried."""
    for name in ("candidates", "paired", "angle_tolerance"):
        if getattr(options, name) is not None and getattr(options, name) is not False:
            raise RastError(f"{name} is for lists of points, but {reference.picture.name} is an image: leave it out")
    images, is_default = _Images(reference, scene, options, is_free), not options.states_feature
    if is_default and reference.dominant_spots is not None and scene.dominant_spots is not None:
        spots, flux = (reference.dominant_spots.xy, scene.dominant_spots.xy), reference.dominant_spots.flux
        weights = (
            np.minimum(flux / np.median(flux), c.BRIGHT) ** 2
        )  # against the sky's noise, a centroid's error is 1 / flux
        yield from _by_position(
            partial(images.by_position, spots, "spots", is_whole_picture=True, weights=weights), options
        )
    features = reference.features(), scene.features()
    if all(len(each.xy) and not each.descriptors.any() for each in features):
        yield from _by_position(partial(images.by_position, (features[0].xy, features[1].xy), "features"), options)
        return
    yield images.by_appearance
    # A large image's strongest features are too few and too coarse to hold those of a small piece.
    small, large = sorted(each.picture.grey.size for each in (reference, scene))
    tile = max(c.TILE * small, c.LEAST_TILE)
    if large > c.WORTH_TILING * tile and not options.pairs_by_label(features[0]):
        yield partial(images.by_appearance, tile=tile, stop=stop)
    if is_default:
        if reference.dominant_spots is None or scene.dominant_spots is None:
            yield partial(images.by_position, (reference.spots, scene.spots), "spots", effort=c.RETRY_EFFORT)
        yield partial(replace(images, described=reference.inverted).by_appearance, effort=c.RETRY_EFFORT)
        is_plain = min(len(each.xy) for each in features) < c.SPOTS  # features had little to go by
        edges = partial(
            images.by_position, (reference.edges, scene.edges), "edge points", effort=1 if is_plain else c.RETRY_EFFORT
        )
        if min(len(reference.edges), len(scene.edges)) >= c.FEWEST_ON_CURVES:
            yield lambda mirrored: _along_curves(edges(mirrored), options)


def _by_position(represent: Represent, options: Options) -> Iterator[Represent]:
    """Match unlabelled points as curves if either set lies along curves, and then as points."""
    direct = represent(False)

    def made_once(mirrored: bool) -> Representation:
        if not mirrored:
            return direct
        return replace(flipped := represent(True), pairing=replace(flipped.pairing, known_scene=direct.pairing.scene))

    pairing = direct.pairing
    curved = (
        max(map(curved_share, (pairing.reference, pairing.scene))) if pairing.fewest_points >= c.FEWEST_ON_CURVES else 0
    )
    if curved >= c.PARTLY_CURVED:
        yield lambda mirrored: _along_curves(made_once(mirrored), options)
    if curved < c.MAINLY_CURVED:
        yield made_once
    else:  # the points may still be copies, but anything less is explained by two curves that were sampled alike
        yield lambda mirrored: replace(made_once(mirrored), least_share=c.COPIED_SHARE, effort=c.RETRY_EFFORT)


def _along_curves(plain: Representation, options: Options) -> Representation:
    if plain.pairing.fewest_points < c.FEWEST_ON_CURVES:
        return plain
    low, high = defaults.limits(options, plain.pairing, plain.margin).stated_scale
    pairing = CurvePairing.of(plain.pairing, float(np.sqrt(low * high)))
    covers = "all pairs of the reference's evenly spaced samples and the scene's points"
    return replace(plain, pairing=pairing, covers=covers, is_whole_picture=False)


@dataclass(frozen=True, eq=False)
class _Images:
    reference: Described
    scene: Described
    options: Options
    is_free: IsFree
    described: Described | None = None  # what gives the reference's features, if not the reference itself

    def by_position(self, xy: tuple[Floats, Floats], what: str, mirrored: bool, **fields: Any) -> Representation:
        before = self._flip(mirrored)
        pairing = Pairing(
            points=(Points(transform(before, xy[0])), Points(xy[1])), in_use=self._in_use(*xy), in_pixels=True
        )
        pyramids = self.reference.pyramid, self.scene.pyramid
        return Representation(
            pairing, f"all pairs of {what}", c.SCALE_MARGIN, mirrored, before, pyramids=pyramids, **fields
        )

    def by_appearance(
        self, mirrored: bool, tile: float = np.inf, stop: Callable[[], bool] = bool, effort: float = 1.0
    ) -> Representation:
        options, before, after = self.options, self._flip(mirrored), self._flip(False)
        features = (
            (self.described or self.reference).features(mirrored, tile, stop),
            self.scene.features(False, tile, stop),
        )
        frames = [
            pipeline.Frame.of(image.picture.grey, each)
            for image, each in zip((self.reference, self.scene), features, strict=True)
        ]
        in_use = self._in_use(transform(before, features[0].xy), features[1].xy)
        source, target = Points(features[0].xy), Points(features[1].xy)
        grain = c.GRAIN * frames[0].pixel_size, c.GRAIN * frames[1].pixel_size
        if not (len(source) and len(target)):
            listed, covers = np.empty((0, 2), int), "no features"
        elif options.pairs_by_label(features[0]):
            quantizer = options.build("quantizer")
            codebook = quantizer.fit(np.vstack([each.descriptors for each in features]))
            words = [
                pipeline.labelled_points(*each, quantizer, codebook) for each in zip(features, frames, strict=True)
            ]
            listed, covers = _listed(words[0], words[1], None), "the pairs of features that share a label"
            if options.preset:  # its ranges and tolerance are stated in the working frames
                (source, target), grain = words, (c.GRAIN, c.GRAIN)
                before, after = frames[0].to_working @ before, frames[1].to_pixels
        else:
            listed, covers = (
                nearest_descriptors(*features, in_use),
                "the pairs of features that look most alike",
            )
        pairing = CandidatePairing(points=(source, target), in_use=in_use, listed=listed, grain=grain, in_pixels=True)
        # A preset matches two objects of one class, whose pixels need not agree.
        pyramids = None if options.preset else (self.reference.pyramid, self.scene.pyramid)
        least = 0.0 if options.preset else c.LEAST_AGREEMENT
        return Representation(
            pairing,
            covers,
            c.IMAGE_SCALE_MARGIN,
            mirrored,
            before,
            after,
            None,
            features,
            pyramids,
            effort=effort,
            least_agreement=least,
        )

    def _flip(self, mirrored: bool) -> Floats:
        width = self.reference.picture.grey.shape[1]
        return np.array([[-1.0, 0, width - 1], [0, 1, 0], [0, 0, 1]]) if mirrored else np.eye(3)

    def _in_use(self, reference_xy: Floats, scene_xy: Floats) -> tuple[Booleans, Booleans]:
        return self.reference.unmasked(reference_xy), self.scene.unmasked(scene_xy) & self.is_free(scene_xy)


def _listed(reference: Points, scene: Points, given: ArrayLike | None) -> Integers:
    try:
        return np.column_stack(candidate_pairs(reference, scene, given, c.MOST_PAIRS))
    except TooManyPairs as error:
        remedy = "give finer labels or fewer candidates; or none, and let the geometry decide"
        raise RastError(f"there are more than {c.MOST_PAIRS:,} candidate pairs: {remedy}") from error
