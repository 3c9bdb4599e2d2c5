"""Run the protocol of the paper's Table 1 through the `rast-ref` command, and print a table for the docs.

    python benchmarks/caltech.py DATA RESULTS [--preset paper] [--jobs N] [--images N] [--cropped W H] [--held-out]

DATA holds airplanes/, faces/, motorbikes/ and background/, each with train/ and test/. RESULTS gets a model, an ROC
plot and a JSON record for each task, and table.md. Run the same command again to resume; use a new RESULTS for other
training options. With --held-out the test images are not touched: half of the training images stand in for them.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from sklearn.neighbors import KNeighborsClassifier

from rast_ref.detection.model import spread
from rast_ref.detection.roc import Roc

TASKS = ("airplanes", "faces", "motorbikes")


def split(options, task, stage):
    """Give the object and background files of a stage. The faces task takes only as many backgrounds as faces."""
    folder = "train" if options.held_out else stage
    objects, background = (sorted((options.data / name / folder).glob("*.jpg")) for name in (task, "background"))
    if task == "faces":
        background = background[: len(objects)]
    half = slice(stage == "test", None, 2) if options.held_out else slice(None)
    count = options.images if stage == "train" else None
    classes = {"objects": objects[half], "background": background[half]}
    return {role: [files[k] for k in spread(len(files), count)] for role, files in classes.items()}


def class_options(options, task, stage):
    """Put the files of a stage into two folders, and give the options that name them."""
    words = []
    for role, files in split(options, task, stage).items():
        folder = options.results / "images" / task / stage / role
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for file in files:
            if options.cropped and stage == "test":
                ImageOps.fit(Image.open(file), options.cropped).save(folder / f"{file.stem}.png", compress_level=1)
            else:
                (folder / file.name).symlink_to(file.resolve())
        words += [f"--{role}", folder]
    return words


def size_alone(options, task):
    """Give the equal error rate of a vote among the nine training images nearest in width and height."""
    known, unknown = (
        [np.log([Image.open(file).size for file in files]) for files in split(options, task, stage).values()]
        for stage in ("train", "test")
    )
    voters = KNeighborsClassifier(9).fit(np.concatenate(known), np.repeat([1, 0], [len(sizes) for sizes in known]))
    return Roc.of(*(voters.predict_proba(sizes)[:, 1] for sizes in unknown)).equal_error_rate


def recorded(path, *arguments):
    """Run a command once, and keep its JSON with its times. The CPU time includes the workers'."""
    if not path.exists():
        started, before = time.perf_counter(), os.times()
        command = [sys.executable, "-m", "rast_ref", *map(str, arguments), "--json"]
        result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        result["wall_seconds"] = time.perf_counter() - started
        result["cpu_seconds"] = sum(os.times()[2:4]) - sum(before[2:4])
        path.write_text(json.dumps(result, indent=1))
    return json.loads(path.read_text())


def row(options, task):
    stem, test = options.results / task, "{}x{}".format(*options.cropped) if options.cropped else "test"
    model, common = f"{stem}.rast", ["--jobs", options.jobs, "--state", options.results / "state"]
    chosen = [word for setting in options.set for word in ("--set", setting)]
    chosen += ["--references", options.references] if options.references else []
    train = ["train", *class_options(options, task, "train"), "--preset", options.preset, *chosen, "-o", model]
    trained = recorded(Path(f"{stem}-train.json"), *train, *common)
    evaluate = ["evaluate", model, *class_options(options, task, "test"), "--plot", f"{stem}-{test}.png"]
    tested = recorded(Path(f"{stem}-{test}.json"), *evaluate, *common)
    low, high = tested["confidence_interval"]
    cells = [
        task,
        f"{tested['equal_error_rate']:.2%}",
        f"{low:.1%} to {high:.1%}",
        f"{tested['area_under_curve']:.4f}",
        f"{len(tested['missed'])} + {len(tested['false_alarms'])}",
        "-" if options.cropped else f"{size_alone(options, task):.1%}",
        f"{tested['searches']:,} ({tested['unproved']:,})",
        f"{trained['cpu_seconds'] / 60:.1f} + {tested['cpu_seconds'] / 60:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--preset", default="pooled")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--references", type=int)
    parser.add_argument("--images", type=int, help="train on this many images of each class")
    parser.add_argument("--cropped", type=int, nargs=2, metavar=("W", "H"), help="give every test image this size")
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    options = parser.parse_args()
    lines = [
        "| task | equal error rate | 95% interval | area under curve | missed + false alarms | size alone "
        "| searches (unproved) | CPU minutes: train + test |",
        "|---" * 8 + "|",
    ]
    for task in options.tasks:
        lines.append(row(options, task))
        (options.results / "table.md").write_text("\n".join(lines) + "\n")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
