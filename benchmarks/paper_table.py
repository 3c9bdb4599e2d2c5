"""Run the protocol of the paper's Table 1 with the paper's method, and print a table for docs/accuracy.md.

    python benchmarks/paper_table.py OBJECTS BACKGROUND RESULTS [--report]

OBJECTS holds airplanes/, faces/ and motorbikes/. Those and BACKGROUND each hold train/ and test/. As in the paper, half
of a task's images are backgrounds, and every test image is matched with every training image of the object.

The references come in a seeded random order, with the tasks taking turns, so a run that is stopped early has used a
fair sample of them. RESULTS keeps each reference's scores: run again to resume, or with --report to see the table.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np

from rast_ref import match
from rast_ref.detection import PAPER, Roc
from rast_ref.files.atomic import writing
from rast_ref.files.folders import list_images
from rast_ref.files.images import read_grey
from rast_ref.matcher import MAX_TESTS
from rast_ref.pipeline import Frame, labelled_points

TURNS = ("motorbikes", "airplanes", "motorbikes", "faces")  # motorbikes are furthest from the published rate
DESCRIPTORS = 400_000  # for the codebook, as in `train`


def files(task, split):
    objects, background = list_images(options.objects / task / split), list_images(options.background / split)
    return objects, [background[k * len(background) // len(objects)] for k in range(len(objects))]


@cache
def points(task):
    """Give the labelled points of the references, in a random order, and of the test images, the objects first."""
    random, (objects, background) = np.random.default_rng(0), files(task, "train")
    training, share = objects + background, DESCRIPTORS // (2 * len(objects))
    samples = [random.permutation(PAPER.extract(read_grey(file)).descriptors)[:share].copy() for file in training]
    codebook = PAPER.quantizer.fit(np.concatenate(samples))

    def labelled(file):
        features = PAPER.extract(image := read_grey(file))
        return labelled_points(features, Frame.of(image, features), PAPER.quantizer, codebook)

    scenes = [labelled(file) for listed in files(task, "test") for file in listed]
    return [labelled(file) for file in random.permutation(objects)], scenes


def search(reference, scene):
    """Give the score, whether it is unproved, and the CPU time."""
    started = time.process_time()
    found = match(reference, scene, PAPER.family, PAPER.quality, max_tests=MAX_TESTS)
    return found.score, found.status not in ("optimal", "no_match"), time.process_time() - started


def finished(task):
    return sorted(options.results.glob(f"{task}-*.npy"))


def run():
    options.results.mkdir(exist_ok=True)
    while tasks := [task for task in TURNS if len(finished(task)) < len(files(task, "train")[0])]:
        for task in tasks:
            (references, scenes), number = points(task), len(finished(task))
            if number < len(references):
                rows = [search(references[number], scene) for scene in scenes]
                with writing(options.results / f"{task}-{number:03}.npy") as file:
                    np.save(file, rows)


def report():
    print("| task | references | equal error rate | 95% interval | area | searches (unproved) | CPU minutes |")
    print("|---" * 7 + "|")
    for task in sorted(set(filter(finished, TURNS))):
        scores, unproved, seconds = np.array([np.load(file) for file in finished(task)]).T  # (images, references)
        roc = Roc.of(*np.split(np.array([PAPER.decision.score(row) for row in scores]), 2))
        low, high = roc.interval()
        print(
            f"| {task} | {scores.shape[1]} of {len(files(task, 'train')[0])} | {roc.equal_error_rate:.1%} "
            f"| {low:.1%} to {high:.1%} | {roc.area:.3f} | {scores.size:,} ({unproved.sum():,.0f}) "
            f"| {seconds.sum() / 60:.0f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("objects", "background", "results"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--report", action="store_true")
    options = parser.parse_args()
    if not options.report:
        run()
    report()
