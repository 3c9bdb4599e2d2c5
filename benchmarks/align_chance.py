"""How often `align` finds a match between unrelated inputs, and how often it finds a faint planted one.

Run: python benchmarks/align_chance.py FIRST_SEED PAIRS_OF_EACH_KIND [KIND...]
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from rast_ref import align
from rast_ref.points import transform

PHOTOGRAPHS = Path(__file__).parents[2] / "shared" / "data" / "caltech101"
# Categories that are mostly seen from the side, so that a picture is unlike its mirror image.
SIDE_VIEWS = "airplanes", "car_side", "elephant", "gerenuk", "ibis", "kangaroo", "llama", "Motorbikes", "rooster"


def placed(rng, xy):
    """Turn, scale, shift and shuffle."""
    z = (xy @ (1, 1j)) * np.exp(rng.uniform(-1, 1) + 2j * np.pi * rng.random()) + rng.uniform(-500, 500, 2) @ (1, 1j)
    return rng.permutation(np.column_stack([z.real, z.imag]))


def size(rng):
    return round(np.exp(rng.uniform(np.log(8), np.log(500))))


def uniform(rng):
    return [placed(rng, rng.uniform(0, 500, (size(rng), 2))) for _ in range(2)]


def clustered(rng):
    spread, each = np.exp(rng.uniform(np.log(3), np.log(40))), rng.choice([2, 3, 5, 10, 25])
    sets = []
    for _ in range(2):
        centres = rng.uniform(0, 500, (rng.integers(3, 16), 2))
        members = centres.repeat(1 + rng.poisson(each - 1, len(centres)), axis=0)
        sets.append(placed(rng, rng.normal(members, spread)))
    return sets


def grids(rng):
    shapes, jitter = [[0], [0]], np.exp(rng.uniform(np.log(0.01), np.log(0.3)))
    while sorted(shapes[0]) == sorted(shapes[1]):
        shapes = rng.integers(3, 15, (2, 2)).tolist()
    cells = [(1, 1), (1, rng.choice([1, 1, rng.uniform(1, 1.6)]))]
    nodes = [np.indices(shape).reshape(2, -1).T * cell for shape, cell in zip(shapes, cells, strict=True)]
    return [placed(rng, 30 * rng.normal(each, jitter)) for each in nodes]


def frames(rng):
    """A third to two thirds of the points lie on one square or circle."""
    share, is_round, sets = rng.uniform(1 / 3, 2 / 3), rng.random() < 1 / 3, []
    for count in (size(rng), size(rng)):
        xy = rng.uniform(-1, 1, (count, 2))
        edge = xy[: round(share * count)]
        edge /= np.linalg.norm(edge, 2 if is_round else np.inf, axis=1, keepdims=True)
        sets.append(placed(rng, 250 * xy))
    return sets


def photographs(rng):
    folders = rng.choice(
        sorted(path for path in PHOTOGRAPHS.iterdir() if path.is_dir() and "aces" not in path.name), 2, replace=False
    )
    return [rng.choice(sorted(folder.iterdir())) for folder in folders]


def outlines(rng):
    """Two smooth closed curves, each a circle with seven random harmonics."""
    sets, harmonics = [], np.arange(2, 9)
    for count in rng.integers(60, 400, 2):
        angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
        waves = np.sin(angle[:, None] * harmonics + rng.uniform(0, 2 * np.pi, 7))
        radius = 150 * np.exp(waves @ (rng.uniform(0.1, 0.4, 7) / harmonics))
        sets.append(placed(rng, rng.normal(radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), 0.3)))
    return sets


def scans(rng):
    """Laser scans, in metres, of two rectangular rooms with different furniture and partitions."""
    view, beams, sets = rng.choice([1, 1.5, 2]) * np.pi, rng.choice([180, 360, 540]), []
    bearing = np.linspace(0, view, beams, endpoint=False)
    for heading in rng.uniform(0, 2 * np.pi, 2):
        rays = np.column_stack([np.cos(bearing + heading), np.sin(bearing + heading)])
        room = rng.uniform(1, 7, (2, 2)) * [[-1], [1]]
        ranges = (room[:, None] / rays).max(0).min(1)
        for _ in range(rng.integers(4, 10)):
            box = rng.uniform(*room) + rng.uniform(0.05, 1.2, 2) * [[-1], [1]]
            crossings = box[:, None] / rays
            entry, leaving = crossings.min(0).max(1), crossings.max(0).min(1)
            if np.linalg.norm(np.clip(0, *box)) > 0.7:  # The scanner stands clear of the furniture.
                ranges = np.where((entry > 0) & (entry < leaving), np.minimum(ranges, entry), ranges)
        sets.append(rng.normal(ranges, 0.01).round(2)[:, None] * np.column_stack([np.cos(bearing), np.sin(bearing)]))
    return sets


def circles_and_lines(rng):
    """Two drawings of three to eight circles and segments."""
    sets, share_of_circles = [], rng.random()
    for count in rng.integers(3, 9, 2):
        strokes = []
        for _ in range(count):
            along = np.linspace(0, 1, rng.integers(20, 60), endpoint=False)
            shape = np.exp(2j * np.pi * along) if rng.random() < share_of_circles else 4 * along - 2
            shape = shape * rng.uniform(20, 90) * np.exp(2j * np.pi * rng.random())
            strokes.append(np.column_stack([shape.real, shape.imag]) + rng.uniform(0, 500, 2))
        sets.append(placed(rng, rng.normal(np.vstack(strokes), 0.3)))
    return sets


def pages(rng):
    """Two pages of different text in one font and layout. Half of the pairs are forms with the same ruling."""
    is_ruled, height, sheets = rng.random() < 0.5, int(rng.integers(13, 20)), []
    font, letters = ImageFont.load_default(height), list("eeettaaooiinnsshrdlcumwfgypb")
    pitch, width = (2 * height, 260) if is_ruled else (round(1.4 * height), 520)
    for _ in range(2):
        sheet = Image.new("L", (600, 800), 245)
        pen = ImageDraw.Draw(sheet)
        for top in range(50, 750 - pitch, pitch):
            for left in range(40, 560, width):
                words = ["".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(20)]
                while font.getlength(" ".join(words)) > width - 12:
                    words.pop()
                pen.text((left + 6, top + 4), " ".join(words), 25, font)
                if is_ruled:
                    pen.rectangle((left, top, left + width, top + pitch), outline=25)
        shift = tuple(rng.uniform(-15, 15, 2))
        sheets.append(sheet.rotate(rng.uniform(-2, 2), Image.Resampling.BICUBIC, translate=shift, fillcolor=245))
    return sheets


def mirrored(rng):
    """A photograph and its mirror image. It is drawn again while the two correlate, as symmetric ones do."""
    while True:
        with Image.open(rng.choice(sorted((PHOTOGRAPHS / rng.choice(SIDE_VIEWS)).iterdir()))) as photograph:
            pair = photograph.convert("L"), ImageOps.mirror(photograph.convert("L"))
        if np.corrcoef([np.ravel(image) for image in pair])[0, 1] < 0.5:
            return pair


def planted(rng):
    """Half of 20 points, each off by up to 2, among 50 others: the faintest of the `clutter` suite."""
    reference = rng.uniform(-100, 100, (20, 2))
    z = (reference[:10] @ (1, 1j)) * rng.uniform(0.8, 1.25) * np.exp(2j * np.pi * rng.random()) + 256 + 256j
    z += 2 * rng.random(10) * np.exp(2j * np.pi * rng.random(10))
    return reference, np.vstack([np.column_stack([z.real, z.imag]), rng.uniform(0, 512, (50, 2))])


def main(first, count, kinds):
    for kind in kinds:
        verdicts, evidence, found, started = Counter(), [], [], time.process_time()
        for seed in range(first, first + count):
            reference, scene = globals()[kind](np.random.default_rng(seed))
            result = align(reference, scene)
            is_wrong = kind == "planted" and result.found
            is_wrong = is_wrong and np.abs(transform(result.matrix, reference[:10]) - scene[:10]).max() > 6
            verdicts["wrong" if is_wrong else result.verdict] += 1
            if is_wrong or (result.found and kind != "planted"):
                found.append(seed)
            if result.verdict != "ambiguous" and result.evidence is not None:
                evidence.append((round(float(result.evidence), 1), seed))
        extremes = sorted(evidence, reverse=kind != "planted")[:6]
        seconds = (time.process_time() - started) / count
        print(f"{kind:17} {dict(verdicts)}, {seconds:.1f} s a pair; extreme (evidence, seed): {extremes}", flush=True)
        if found:
            print(f"{'':17} seeds falsely found: {found}", flush=True)


if __name__ == "__main__":
    lists = ["uniform", "clustered", "grids", "frames", "outlines", "scans", "circles_and_lines"]
    kinds = sys.argv[3:] or [*lists, "photographs", "pages", "mirrored", "planted"]
    main(int(sys.argv[1]), int(sys.argv[2]), kinds)
