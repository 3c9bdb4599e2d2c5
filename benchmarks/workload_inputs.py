"""Seeded tables and pictures for workloads.py. Files are written into the current folder."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from rast_ref import RST
from rast_ref.interfaces import matrix_of
from rast_ref.points import transform

SEED = 2718
POSE = matrix_of(RST(), (310, -140, 0.4, 0.9))


def table(name, xy):
    columns = np.column_stack([np.arange(len(xy)), xy, np.random.default_rng(SEED).random((len(xy), 3))])
    np.savetxt(name, columns, ["%d"] + ["%.3f"] * 5, ",", header="id,x,y,a,b,c", comments="")
    return name


def stars(count, seed=SEED):
    return np.random.default_rng(seed).uniform(0, 40 * count**0.5, (count, 2))


def seen(xy, seed=SEED):
    """Give four fifths of the points, moved and jittered, and a fifth as many others."""
    rng, kept = np.random.default_rng(seed + 1), len(xy) * 4 // 5
    others = rng.uniform(xy.min(), xy.max(), (len(xy) - kept, 2))
    return rng.permutation(rng.normal(transform(POSE, np.vstack([xy[:kept], others])), 0.3))


def leaves(width, height, seed):
    """Draw "dead leaves": overlapping shapes of all sizes, which have much the statistics of a photograph."""
    rng, count = np.random.default_rng(seed), width * height // 150
    picture = Image.new("RGB", (width, height), "grey")
    centres, draw = rng.uniform(0, (width, height), (count, 1, 2)), ImageDraw.Draw(picture)
    radii = np.minimum(4 / np.sqrt(rng.random((count, 1, 1))), height / 8)
    corners = (centres + radii * rng.normal(size=(count, 3, 2))).reshape(count, 6)
    for triangle, colour in zip(corners.tolist(), rng.integers(2**24, size=count).tolist(), strict=True):
        draw.polygon(triangle, colour)
    return picture


@cache
def photograph(megapixels, seed=SEED):
    name, height = f"photograph-{megapixels}-{seed}.jpg", round((megapixels * 1e6 / 1.5) ** 0.5)
    leaves(height * 3 // 2, height, seed).save(name, quality=90)
    return name


def turned(name, degrees=25, side=None):
    """Write a picture turned about its middle, or a square from the middle of that."""
    picture, target = Image.open(name), f"turned-{degrees}-{side}-{name}"
    if side:
        x, y = picture.width // 2, picture.height // 2
        picture = picture.crop((x - side, y - side, x + side, y + side))
    picture = picture.rotate(degrees, Image.Resampling.BILINEAR)
    (picture.crop((side // 2, side // 2, side * 3 // 2, side * 3 // 2)) if side else picture).save(target, quality=90)
    return target


@cache
def classes(count, seed):
    """Write two folders of 300 x 200 pictures. Those of the first hold one emblem, somewhere near the middle."""
    rng, emblem = np.random.default_rng(seed), leaves(120, 100, SEED)
    folders = Path(f"objects-{count}-{seed}"), Path(f"background-{count}-{seed}")
    for folder in folders:
        folder.mkdir()
        for k in range(count):
            picture = leaves(300, 200, rng)
            if folder == folders[0]:
                picture.paste(emblem, tuple(rng.integers((50, 20), (130, 80)).tolist()))
            picture.save(folder / f"{k}.jpg", quality=90)
    return folders
