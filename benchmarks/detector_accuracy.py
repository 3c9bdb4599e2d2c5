"""Measure the default detector's errors, for docs/accuracy.md.

    python benchmarks/detector_accuracy.py tasks OBJECTS BACKGROUND [--others DIR]
    python benchmarks/detector_accuracy.py categories CALTECH101 BACKGROUND

BACKGROUND holds train/ and test/. `tasks` trains on all of OBJECTS/{airplanes,faces,motorbikes}/train, and scores
their test/ folders; --others adds pictures of another kind that show none of them. `categories` trains on 15 images of
each of 20 categories and 25 backgrounds, and scores new images.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from PIL import Image

from rast_ref.detection import evaluate, train
from rast_ref.files.folders import list_images

DEVELOPMENT = slice(5, None, 7)  # the calibration was chosen on these categories, so they are not reported


def accepted(model, images, objects):
    return evaluate(model, objects[0], images).roc.errors(model.threshold)[1]


def tasks(options):
    print("| task | equal error rate | 95% interval | missed | false alarms | on others | training | an image |")
    print("|---" * 8 + "|")
    for task in ("airplanes", "faces", "motorbikes"):
        training, test = (
            [list_images(options.objects / task / split), list_images(options.background / split)]
            for split in ("train", "test")
        )
        started = time.process_time()
        model, trained = train(*training).model, time.process_time()
        result = evaluate(model, *test)
        each, (low, high) = (time.process_time() - trained) / len(result.images), result.roc.interval()
        wrong = [
            f"{len(bad)} of {len(files)}" for bad, files in zip(result.mistakes(model.threshold), test, strict=True)
        ]
        others = f"{accepted(model, options.others, test[0]):.1%}" if options.others else "-"
        print(
            f"| {task} | {result.equal_error_rate:.2%} | {low:.1%} to {high:.1%} | {' | '.join(wrong)} | {others} "
            f"| {trained - started:.0f} s | {each:.2f} s |",
            flush=True,
        )


def tiled(files):
    """Join four pictures into one, at the size of the first."""
    pictures = [Image.open(file).convert("L") for file in files]
    tiles = [np.asarray(picture.resize(pictures[0].size)) for picture in pictures]
    return np.block([tiles[:2], tiles[2:]])


def categories(options):
    random, folders, rows = np.random.default_rng(options.seed), sorted(options.objects.iterdir()), []
    known, unknown = (list_images(options.background / split) for split in ("train", "test"))
    print("| category | false alarms | tiled | other categories | missed | expected | threshold |\n" + "|---" * 7 + "|")
    for folder in random.permutation([each for each in folders if each not in folders[DEVELOPMENT]])[:20]:
        objects, new = list(random.permutation(list_images(folder))), list(random.permutation(unknown))
        rivals = [each for each in folders if each.name[:5] != folder.name[:5]]  # not Faces_easy against Faces
        others = [random.choice(list_images(each)) for each in random.permutation(rivals)[:30]]
        trained = train(objects[:15], list(random.permutation(known)[:25]))
        model, scenes = trained.model, [tiled(new[k : k + 4]) for k in range(0, 160, 4)]
        missed, alarms = evaluate(model, objects[15:], new[:160]).roc.errors(model.threshold)
        rows.append(
            [alarms, accepted(model, scenes, objects), accepted(model, others, objects), missed, trained.misses]
        )
        print(f"| {folder.name} | {' | '.join(f'{x:.1%}' for x in rows[-1])} | {model.threshold:.2f} |", flush=True)
    for title, summary in ("median", np.median), ("mean", np.mean), ("worst", np.max):
        print(f"| {title} | {' | '.join(f'{x:.1%}' for x in summary(rows, axis=0))} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurement", choices=["tasks", "categories"])
    parser.add_argument("objects", type=Path)
    parser.add_argument("background", type=Path)
    parser.add_argument("--others", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    {"tasks": tasks, "categories": categories}[options.measurement](options)
