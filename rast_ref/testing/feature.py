"""The promises of a feature."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from rast_ref.interfaces import Feature, Features
from rast_ref.points import Floats, Integers, as_complex
from rast_ref.testing.promises import Call, NotPromised, require, require_array


def calls(feature: Feature) -> Iterator[Call]:
    yield "extract", (_photograph()[:, :160],)
    yield "extract", (_photograph()[:, -160:],)


def arrays_have_their_shapes(feature: Feature) -> None:
    """A photograph gives features: xy (n, 2), descriptors (n, d), groups (n,) from 0, and any angles and scales."""
    found = _extracted(feature, _photograph(), "a photograph")
    require(len(found.xy), "a photograph gave no features")
    require((found.group >= 0).all(), f"a group is {found.group.min()}")
    require(found.scale is None or (found.scale > 0).all(), "a scale is not above 0")


def positions_are_in_the_image(feature: Feature) -> None:
    """A position is (x, y), the column and then the row, in the pixels of the image given."""
    for image in _photograph(), _photograph().T:
        xy, size = feature.extract(image.copy()).xy, np.array(image.shape[::-1])
        outside = xy[((xy < -0.5) | (xy > size - 0.5)).any(axis=1)]
        require(not len(outside), f"an image {size[0]} wide and {size[1]} high gave {outside[:1].round(2).tolist()}")
        require(len(xy) < 20 or np.ptp(xy) > 2, "all positions lie within 2 pixels of each other")


def positions_move_with_the_image(feature: Feature) -> None:
    """When the picture shifts, its features shift as far, also if the feature works on a smaller copy."""
    for zoom in 1, 7:  # many features shrink only images of more than a megapixel or two
        picture, (dx, dy) = _enlarged(_photograph(slice(0, 512)), zoom), (48 * zoom, 24 * zoom)
        before, after = feature.extract(picture[dy:, dx:].copy()), feature.extract(picture[:-dy, :-dx].copy())
        if len(before.xy) and len(after.xy):  # the enlarged picture is blurred, and may give none
            shift = _commonest_shift(before, after, complex(dx, dy), max(2 * after.pixel_size, 4 * zoom))
            require(
                shift == complex(dx, dy),
                f"a picture {picture.shape[1] - dx} wide and {picture.shape[0] - dy} high moved by ({dx}, {dy}), but "
                f"its features by ({shift.real:.4g}, {shift.imag:.4g}): give positions in the pixels of the image",
            )


def blank_images_give_nothing(feature: Feature) -> None:
    """A blank or tiny image gives no features, in arrays of the usual widths. A thin one causes no error."""
    random, width = np.random.default_rng(0), feature.extract(_photograph()).descriptors.shape[1]
    images = {f"a blank image of {grey}": np.full((60, 80), grey) for grey in (0.0, 0.3, 1.0)}
    images |= {f"an image of shape {shape}": random.random(shape) for shape in ((1, 1), (2, 3), (1, 90), (90, 9))}
    for name, image in images.items():
        found = _extracted(feature, image, name, width)
        require(not len(found.xy) or (image.size > 6 and np.ptp(image)), f"{name} gave {len(found.xy)} features")


def angles_turn_with_the_image(feature: Feature) -> None:
    """Any angles are in radians, and turn with the image from +x towards +y."""
    image = _photograph()
    before = feature.extract(image.copy())
    if before.angle is None:
        raise NotPromised
    after = feature.extract(np.rot90(image, -1).copy())
    i, j = _partners(before, after, np.column_stack([len(image) - 1 - before.xy[:, 1], before.xy[:, 0]]))
    turn = np.angle(np.exp(1j * (np.asarray(after.angle)[j] - before.angle[i])))
    require(
        np.mean(np.abs(turn - np.pi / 2) < 0.3) > 0.3,
        f"turning the image by pi/2 = 1.57 changed the angles of its features by {np.median(turn):.3g} in the median",
    )


def scales_grow_with_the_image(feature: Feature) -> None:
    """Any scales are lengths in the pixels of the image given, and grow with it."""
    image = _photograph()
    before = feature.extract(image.copy())
    if before.scale is None:
        raise NotPromised
    after = feature.extract(_enlarged(image, 2))
    i, j = _partners(before, after, 2 * before.xy + 0.5)
    growth = np.median(np.asarray(after.scale)[j] / before.scale[i])
    require(1.5 < growth < 2.6, f"doubling the image multiplied the scales by {growth:.3g} in the median")


def _photograph(rows: slice = slice(128, 384)) -> Floats:
    """By default a (128, 256) image: not square, so that x and y cannot be mistaken."""
    import pywt

    image: Floats = pywt.data.ascent()[rows].reshape(-1, 2, 256, 2).mean(axis=(1, 3)) / 255
    return image


def _enlarged(image: Floats, zoom: int) -> Floats:
    size = zoom * image.shape[1], zoom * image.shape[0]
    return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC), float).clip(0, 1)


def _commonest_shift(before: Features, after: Features, expected: complex, tolerance: float) -> complex:
    """Let 60 features vote for their shifts to the nearest descriptors. The expected shift wins any close vote."""
    from scipy.spatial.distance import cdist

    voters = np.random.default_rng(0).permutation(len(before.xy))[:60]
    distances = cdist(before.descriptors[voters], after.descriptors)
    shifts = [as_complex(after.xy[row <= row.min()] - xy) for row, xy in zip(distances, before.xy[voters], strict=True)]
    proposed = np.array([expected, *(tied[np.abs(tied).argmin()] for tied in shifts)])
    votes = np.sum([(np.abs(tied[:, None] - proposed) <= tolerance).any(axis=0) for tied in shifts], axis=0)
    return expected if 3 * votes[0] >= votes.max() else complex(proposed[votes.argmax()])


def _extracted(feature: Feature, image: Floats, name: str, width: int | None = None) -> Features:
    found = feature.extract(image)
    require(isinstance(found, Features), f"{name} gave a {type(found).__name__}, not Features")
    require_array(f"for {name}, xy", found.xy, (None, 2))
    count = len(found.xy)
    require_array(f"for {name}, the array of descriptors", found.descriptors, (count, width))
    require_array(f"for {name}, the array of groups", found.group, (count,), "iu")
    for extra in "angle", "scale":
        if (values := getattr(found, extra)) is not None:
            require_array(f"for {name}, the {extra}", values, (count,))
    require(0 < found.pixel_size < np.inf, f"for {name}, pixel_size is {found.pixel_size!r}")
    return found


def _partners(before: Features, after: Features, expected: Floats) -> tuple[Integers, Integers]:
    """Pair features with the most alike of those that lie where they should, once the image has been moved."""
    i, j = np.nonzero(np.abs(as_complex(expected)[:, None] - as_complex(after.xy)) < 2 * after.pixel_size)
    require(len(i), "no feature moved with the image")
    order = np.lexsort((np.linalg.norm(before.descriptors[i] - after.descriptors[j], axis=1), i))
    best = order[np.unique(i[order], return_index=True)[1]]
    return i[best], j[best]


CHECKS = (
    arrays_have_their_shapes,
    positions_are_in_the_image,
    positions_move_with_the_image,
    blank_images_give_nothing,
    angles_turn_with_the_image,
    scales_grow_with_the_image,
)
