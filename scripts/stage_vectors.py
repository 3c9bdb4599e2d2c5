"""Problems for the stages before the search. None has a near tie, so rounding cannot change an answer."""

import itertools

import numpy as np

from rast_ref.features.salient import salient_points


def vector(name, catches, task, **fields):
    problem = {
        "version": 1,
        "id": name,
        "task": task,
        **{key: np.array(value).tolist() for key, value in fields.items()},
    }
    return {"flag": name.partition("/")[0], "catches": catches, "float64_only": False, "problem": problem}


def stage_vectors():
    for name, catches, shape, count, border in [
        ("few-levels", "the wrong wavelet, children or prominence", (10, 11), 6, 0),
        ("many-levels", "a wrong path down the levels, or rows and columns swapped", (37, 52), 25, 0),
        ("border", "a border that is off by one, or applied after the count", (48, 41), 40, 9),
    ]:
        images = (textured(seed, shape) for seed in itertools.count())
        image = next(image for image in images if is_steady(image, count, border))
        yield vector(f"salient-points/{name}", catches, "salient_points", image=image, count=count, border=border)
    flat = np.full((16, 16), 200)
    yield vector(
        "salient-points/flat", "rounding noise taken for detail", "salient_points", image=flat, count=5, border=0
    )

    image = textured(0, (34, 40))
    for name, catches, points, size, side in [
        ("cut", "a patch that is off centre or transposed", [[20, 11], [7, 25]], 5, 5),
        ("enlarged", "pixel centres aligned in place of pixel edges", [[20, 11]], 7, 15),
        ("reduced", "a filter that does not widen when it reduces", [[19, 17]], 31, 15),
        ("edge", "pixels beyond the image that are not 0", [[0, 1], [39, 33]], 7, 7),
    ]:
        yield vector(f"patches/{name}", catches, "patches", image=image, points=points, size=size, side=side)

    for name, catches, k in [
        ("nearest", "a mean left in, or transposed axes", 1),
        ("several", "labels out of order", 3),
    ]:
        codebook = next(arrays for arrays in map(quantizing, itertools.count()) if is_separated(**arrays))
        yield vector(f"quantize/{name}", catches, "quantize", **codebook, k=k)


def large_stage_vectors():
    catches = "a list that is cut short, or an 8-bit index"
    for name, shape in ("wide", (12, 300)), ("tall", (300, 12)):
        images = (np.random.RandomState(seed).randint(0, 256, shape) for seed in itertools.count())
        image = next(image for image in images if is_steady(image, 270, 1))
        yield vector(f"long-lists/{name}-image", catches, "salient_points", image=image, count=270, border=1)
        points = np.c_[np.arange(300) * shape[1] // 300, np.arange(300) * shape[0] // 300]
        yield vector(f"long-lists/{name}-patches", catches, "patches", image=image, points=points, size=3, side=2)
    # Descriptor i is 1 at entry i alone, and lands beside centre i.
    line = np.arange(300)[:, None]
    codebook = {"descriptors": np.eye(300, dtype=int), "mean": np.zeros(300, int), "axes": line + 0.25, "centres": line}
    yield vector("long-lists/descriptors", catches, "quantize", **codebook, k=2)
    last = np.eye(1, 70, 69)
    codebook = {"descriptors": [[1]], "mean": [0], "axes": last, "centres": last * (line[70::-1] / 4 + 1 / 16)}
    yield vector("long-lists/axes", catches, "quantize", **codebook, k=71)


def textured(seed, shape):
    """Blocks of grey under noise. RandomState gives the same numbers in every NumPy."""
    rng = np.random.RandomState(seed)
    blocks = np.kron(rng.randint(0, 180, (9, 9)), np.ones((7, 6), int))
    return blocks[: shape[0], : shape[1]] + rng.randint(0, 76, shape)


def is_steady(image, count, border):
    """Do the points stay the same under noise far above float32's?"""
    rng = np.random.RandomState(0)
    noisy = (image / 255 + rng.uniform(-2e-5, 2e-5, image.shape) for _ in range(40))
    return len({frozenset(map(tuple, salient_points(each, count, border).tolist())) for each in noisy}) == 1


def quantizing(seed):
    rng = np.random.RandomState(seed)
    shapes = {"descriptors": (12, 6), "mean": (6,), "axes": (6, 4), "centres": (9, 4)}
    return {name: rng.randint(-16, 17, shape) / 16 for name, shape in shapes.items()}


def is_separated(descriptors, mean, axes, centres):
    squares = np.square(((descriptors - mean) @ axes)[:, None] - centres).sum(axis=2)
    return np.diff(np.sort(squares)[:, :4]).min() > 0.01
