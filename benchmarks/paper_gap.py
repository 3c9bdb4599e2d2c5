"""Look for the cause of the paper preset's error on motorbikes, for docs/caltech.md.

    python benchmarks/paper_gap.py DATA [WORD ...] [--task NAME] [--test]

Each row makes a codebook and 20 references from half of the training images, and scores the other half, or with --test
the test images. A WORD picks the rows whose titles hold it.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from rast_ref.detection import PAPER, Model, evaluate
from rast_ref.detection.model import Reference
from rast_ref.detection.scorer import describe
from rast_ref.features.resizing import rescaled
from rast_ref.files.folders import list_images
from rast_ref.files.images import read_grey

# At this floor the training images have about 1,730 patches on average, which is the paper's figure.
FLOORED = replace(PAPER, feature=replace(PAPER.feature, floor=0.173182))


def measure(options, is_floored, shrink):
    def read(name, times, stage):
        return [rescaled(read_grey(file), times).clip(0, 1) for file in list_images(options.data / name / stage)]

    classes = list(zip((options.task, "background"), shrink, strict=True))
    objects, background = (read(*each, "train") for each in classes)
    scored = [read(*each, "test") for each in classes] if options.test else [objects[1::2], background[1::2]]
    preset = FLOORED if is_floored else PAPER
    samples = [[preset.extract(image).descriptors for image in images[::2]] for images in (objects, background)]
    codebook = preset.quantizer.fit(np.concatenate([rows[::7] for some in samples for rows in some]))
    described = [describe(image, preset, codebook) for image in objects[:: (len(objects) + 1) // 40 * 2][:20]]
    references = tuple(Reference("", str(k), each.frame, each.points, b"") for k, each in enumerate(described))
    roc = evaluate(Model(preset, codebook, references, 0.0, 4), *scored).roc
    counts = " and ".join(f"{np.mean([len(rows) for rows in some]):.0f}" for some in samples)
    return f"{roc.equal_error_rate:.1%} | {roc.area:.4f} | {counts}"


ROWS = {
    "the preset": (False, (1, 1)),
    "faint points left out": (True, (1, 1)),
    "backgrounds first shrunk to 70%": (False, (1, 1 / 0.7)),
    "both": (True, (1, 1 / 0.7)),
    "objects first shrunk to 70%": (False, (1 / 0.7, 1)),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--task", default="motorbikes")
    parser.add_argument("--test", action="store_true")
    options = parser.parse_args()
    print("| | equal error rate | area under curve | patches on objects and backgrounds |\n|---|---|---|---|")
    for title, changes in ROWS.items():
        if any(word in title for word in options.words or [""]):
            print(f"| {title} | {measure(options, *changes)} |", flush=True)
