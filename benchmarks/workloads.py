"""The jobs that performance.py times. Each maker writes its seeded inputs into the current folder, and gives a Job."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks import problems
from benchmarks.workload_inputs import POSE, SEED, classes, photograph, seen, stars, table, turned
from rast_ref import RST, Bounded, Gaussian, Points, best_matches, detection, explain, find, match, match_many, oracle
from rast_ref.alignment import align, align_instances, align_many
from rast_ref.features.blobs import Blobs
from rast_ref.files.images import read_grey
from rast_ref.files.pictures import warp
from rast_ref.files.tables import read_table, write_table
from rast_ref.pipeline import PAPER
from rast_ref.points import transform
from rast_ref.testing import assert_conforms

RAST_REF = [sys.executable, "-m", "rast_ref"]


@dataclass
class Job:
    call: Callable | None = None  # must pickle
    command: Sequence | None = None
    stdin: bytes = b""


def rows():
    """Yield (job, input, maker) for each row of the table."""
    for name, given, maker, *sizes in JOBS:
        for size in sizes:
            yield name, given.format(size), partial(maker, size)
        if not sizes:
            yield name, given, maker


def command(*words, call=None, stdin=b""):
    return Job(call, [*RAST_REF, *words], stdin)


# The search


def search(maker, quality=None, **options):
    def job(*size):
        planted = maker(*size)
        sets = planted.reference, planted.scene
        return Job(partial(match, *sets, planted.family, quality or Bounded(planted.tolerance), **options))

    return job


def patches(count):
    return problems.patches(SEED, count, true=count // 50)


def with_a_stray():
    planted = problems.affine(SEED)
    reference = Points([*planted.reference.xy, (1e7, 1e7)], [*planted.reference.labels, 0])
    return replace(planted, reference=reference, family=replace(planted.family, tx=None, ty=None))


def hopeless(count):
    return problems.Planted(Points(stars(count)), Points(stars(count, SEED + 1)), RST(), 2.0, None)


def noisy_grid(side):
    grid = 10.0 * np.indices((side, side)).reshape(2, -1).T
    return problems.Planted(Points(grid), Points(np.random.default_rng(SEED).normal(grid, 1)), RST(), 2.0, None)


def coincident(count):
    return problems.Planted(Points(np.zeros((count, 2))), Points(np.ones((count, 2))), RST(), 2.0, None)


def several_matches(count):
    planted = patches(count)
    return Job(partial(best_matches, planted.reference, planted.scene, 5, planted.family, Bounded(4)))


def many_matches(count):
    made = [problems.patches(SEED + k, true=k % 40) for k in range(count)]
    return Job(partial(match_many, [(each.reference, each.scene) for each in made], made[0].family, Bounded(4)))


# Aligning


def aligning(reference, scene, *words, **options):
    """Images come as files. The call takes points as arrays, and the command as tables."""
    if isinstance(reference, str):
        return command("align", reference, scene, *words, call=partial(align, reference, scene, **options))
    files = table("a.csv", reference), table("b.csv", scene)
    return command("align", *files, *words, call=partial(align, reference, scene, **options))


def correspondences(count):
    source, target = stars(count), transform(POSE, stars(count, SEED + 1))
    target[::20] = np.random.default_rng(SEED).normal(transform(POSE, source[::20]), 0.5)
    return aligning(source, target, "--paired", paired=True)


def instances(count):
    pattern = stars(100)
    return Job(partial(align_instances, pattern, np.vstack([seen(pattern, k) + 700 * k for k in range(count)]), count))


def scan_in_a_map(count):
    """Sample random walls, and sample those near one place again."""
    rng, side = np.random.default_rng(SEED), (count / 8) ** 0.5
    starts, ways = rng.uniform(0, side, (count // 60, 2)), np.eye(2)[rng.integers(2, size=count // 60)]
    sampled = starts + 3 * rng.random((2, 60, len(starts), 1)) * ways
    building, again = rng.normal(sampled, 0.01).reshape(2, -1, 2)
    scan = (again[np.hypot(*(again - side / 2).T) < 5] - side / 2) @ [[0.8, 0.6], [-0.6, 0.8]]
    return aligning(scan, building, "--scale", 1, family=RST(scale=1))


def finding(megapixels):
    rng, height = np.random.default_rng(SEED), round((megapixels * 1e6 * 0.75) ** 0.5)
    part, scene = Image.new("L", (100, 100)), Image.new("L", (height * 4 // 3, height))
    ImageDraw.Draw(part).polygon([(20, 25), (80, 20), (78, 45), (45, 48), (50, 80), (22, 75)], 255)
    for row, column in np.ndindex(3, 4):
        turned_part = part.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC)
        scene.paste(turned_part, (column * height // 3 + 20, row * height // 3 + 20))
    for name, picture in (("part.png", part), ("parts.png", scene)):
        Image.fromarray(np.uint8(rng.normal(40 + 0.7 * np.asarray(picture), 3))).save(name)
    return command("find", "part.png", "parts.png", call=partial(find, "part.png", "parts.png"))


def applying(name, suffix):
    Path("saved.json").write_text(json.dumps({"matrix": POSE.tolist()}))
    return command("apply", "saved.json", name, "-o", f"moved{suffix}")


def writing(count):
    points = read_table(table("a.csv", stars(count)))
    return Job(partial(write_table, points, points.xy / 3, "moved.csv"))


def warping(megapixels):
    return Job(partial(warp, photograph(megapixels), POSE, Image.open(photograph(megapixels)).size[::-1]))


# Explaining, and the oracle


def explaining(boxes):
    reference = stars(20)
    files = table("a.csv", reference), table("b.csv", seen(reference))
    call = partial(explain.record, reference, stars(60, SEED + 1), RST(), Bounded(1.0), max_boxes=boxes)
    return command("explain", *files, "--max-boxes", boxes, call=call)


def documents(count):
    def side(points):
        return {"xy": points.xy.tolist(), "labels": points.labels.tolist()}

    for planted in (problems.patches(SEED + k) for k in range(count)):
        sides = {"reference": side(planted.reference), "scene": side(planted.scene)}
        yield json.loads(json.dumps({"version": 1, "tolerance": 4, "ranges": planted.family.ranges, **sides}))


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def solving(count):
    asked = list(documents(count))
    return command("solve", stdin=lines(asked), call=partial(map, oracle.answer, asked))


def verifying(count):
    asked = list(documents(count))
    answers = list(map(oracle.answer, asked))
    Path("problems.jsonl").write_bytes(lines(asked))
    Path("answers.jsonl").write_bytes(lines(answers))
    call = partial(map, oracle.verify, list(map(oracle.read_problem, asked)), answers)
    return command("verify", "problems.jsonl", "answers.jsonl", call=call)


# The detector

REFERENCES = 3


@cache
def model(preset):
    """Give a model of three references, and its file."""
    trained = detection.train(*classes(REFERENCES, SEED), **({"preset": PAPER} if preset else {})).model
    detection.save_model(trained, name := f"model-{preset}.rast")
    return trained, name


def training(preset, count):
    objects, background = classes(count, SEED)
    call = partial(detection.train, objects, background, references=REFERENCES, **({"preset": PAPER} if preset else {}))
    words = "--objects", objects, "--background", background, "--references", REFERENCES, "--jobs", 1
    return command("train", *words, "-o", "model.rast", *["--preset", "paper"] * preset, call=call)


def detecting(preset, count):
    (trained, name), images = model(preset), classes(count, SEED + 1)[0]
    return command("detect", name, images, "--jobs", 1, call=partial(detection.detect, trained, images))


def detecting_in(size):
    (trained, name), image = model(False), photograph(size)
    return command("detect", name, image, call=partial(detection.detect, trained, image))


def evaluating(preset, count):
    (trained, name), (objects, background) = model(preset), classes(count, SEED + 1)
    call = partial(detection.evaluate, trained, objects, background)
    return command("evaluate", name, "--objects", objects, "--background", background, "--jobs", 1, call=call)


# fmt: off
JOBS = [
    ("`import numpy`", "", lambda: Job(command=[sys.executable, "-c", "import numpy"])),
    ("`import rast_ref`", "", lambda: Job(command=[sys.executable, "-c", "import rast_ref"])),
    ("`--help`", "", lambda: command("--help")),
    ("`demo`", "", lambda: command("demo")),
    ("`match`", "{:,} labelled patches against 2,000, the paper's ranges", search(patches), 2000, 20_000),
    ("`match`", "{:,} weighted pairs, shifts only", search(partial(problems.parts, SEED)), 10_000, 100_000),
    ("`match`", "14 of 20 unlabelled points among {:,} others, any angle",
        search(lambda others: problems.clutter(SEED, others=others)), 40, 400),
    ("`match`", "{:,} correspondences, 2% right, any angle",
        search(lambda count: problems.paired(SEED, count, count // 50)), 1000, 10_000),
    ("`match`", "{:,} correspondences, half right, any angle",
        search(lambda count: problems.paired(SEED, count, count // 2)), 1000, 10_000),
    ("`match`, Gaussian", "{:,} labelled patches against 2,000", search(patches, Gaussian(2)), 2000, 20_000),
    ("`match`, affine", "half of {:,} labelled points among five times as many",
        search(lambda count: problems.affine(SEED, count, count // 2, 5 * count, count * 5 // 6)), 60, 600),
    ("`match`, affine", "the 60, and one far stray", search(with_a_stray, max_tests=10**9)),
    ("`match`, affine, Gaussian", "the 60", search(lambda: problems.affine(SEED), Gaussian(1))),
    ("`match`, textbook", "2,000 labelled patches", search(lambda: patches(2000), method="textbook")),
    ("`match`", "unrelated lists of {:,} unlabelled points, `max_tests=10**8`",
        search(hopeless, max_tests=10**8), 115, 1150),
    ("`match`", "a {0} x {0} grid against a noisy one, `max_tests=10**8`", search(noisy_grid, max_tests=10**8), 10, 32),
    ("`match`", "{:,} coincident points in each set", search(coincident), 1000),
    ("`best_matches`", "the best 5 for {:,} labelled patches", several_matches, 2000, 20_000),
    ("`match_many`", "{:,} problems of 2,000 labelled patches", many_matches, 20, 200),
    ("`align`", "lists of {:,} points",
        lambda count: aligning(stars(count), seen(stars(count))), 2000, 20_000),
    ("`align`", "lists of {:,} points", lambda count: Job(partial(align, stars(count), seen(stars(count)))), 200_000),
    ("`align`", "unrelated lists of {:,} points",
        lambda count: aligning(stars(count), stars(count, SEED + 1)), 200, 2000),
    ("`align --paired`", "{:,} correspondences, 5% right", correspondences, 1000, 10_000),
    ("`align`", "photographs of {} megapixels",
        lambda size: aligning(photograph(size), turned(photograph(size))), 2.4, 24),
    ("`align`", "a piece of 300 pixels in {} megapixels",
        lambda size: aligning(turned(photograph(size), side=300), photograph(size)), 2.4, 24),
    ("`align`", "unrelated photographs of 2.4 megapixels",
        lambda: aligning(photograph(2.4), photograph(2.4, SEED + 1))),
    ("`align --preset paper`", "photographs of 0.24 megapixels",
        lambda: aligning(photograph(0.24), turned(photograph(0.24), 3), "--preset", "paper", preset="paper")),
    ("`align_many`", "{} scenes of 100 points",
        lambda count: Job(partial(align_many, stars(100), [seen(stars(100), k) for k in range(count)])), 2, 20),
    ("`align_instances`", "{} instances of 100 points", instances, 2, 20),
    ("`align --scale 1`", "a scan in a map of {:,} points", scan_in_a_map, 2000, 20_000),
    ("`find`", "12 copies of a part in {} megapixels", finding, 0.3, 3),
    ("`apply`", "a table of {:,} rows", lambda count: applying(table("a.csv", stars(count)), ".csv"), 20_000, 200_000),
    ("`apply`", "a photograph of {} megapixels", lambda size: applying(photograph(size), ".jpg"), 2.4, 24),
    ("`read_table`", "{:,} rows of 6 columns",
        lambda count: Job(partial(read_table, table("a.csv", stars(count)))), 20_000, 200_000),
    ("`write_table`", "{:,} rows of 6 columns", writing, 20_000, 200_000),
    ("`read_grey`", "a JPEG of {} megapixels", lambda size: Job(partial(read_grey, photograph(size))), 2.4, 24),
    ("`warp`", "a JPEG of {} megapixels", warping, 2.4, 24),
    ("`Blobs.extract`", "{} megapixels",
        lambda size: Job(partial(Blobs().extract, read_grey(photograph(size)))), 2.4, 24),
    ("`explain`", "up to {:,} boxes", explaining, 1000, 10_000),
    ("`compare --matcher rast`", "photographs of {} megapixels",
        lambda size: command("compare", photograph(size), turned(photograph(size), 3), "--matcher", "rast"), 0.24, 2.4),
    ("`solve`", "{} problems of 2,000 labelled patches", solving, 10, 100),
    ("`verify`", "{} problems of 2,000 labelled patches", verifying, 2, 20),
    ("`check-port`", "our own `solve`: the vectors and {} random problems",
        lambda count: command("check-port", "--random", count, "--", *RAST_REF, "solve"), 20, 200),
    ("`plugins`", "", lambda: command("plugins")),
    ("`plugins check`", "`rst`", lambda: command("plugins", "check", "rst", call=partial(assert_conforms, RST()))),
    ("`train`", "{0} and {0} pictures", partial(training, False), 5, 50),
    ("`detect`", "{} pictures", partial(detecting, False), 2, 20),
    ("`detect`", "a photograph of {} megapixels", detecting_in, 2.4, 24),
    ("`evaluate`", "{0} and {0} pictures", partial(evaluating, False), 2, 20),
    ("`train --preset paper`", "{0} and {0} pictures, 3 references", partial(training, True), 3),
    ("`detect`, paper", "{} pictures, 3 references", partial(detecting, True), 2, 20),
    ("`evaluate`, paper", "{0} and {0} pictures, 3 references", partial(evaluating, True), 2, 20),
]
# fmt: on
