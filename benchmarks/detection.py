"""Measure the detector's costs on the Caltech training images, for docs/detection.md.

    python benchmarks/detection.py DATA features|training|workers|memory

DATA holds airplanes/, faces/, motorbikes/ and background/, each with train/.
Each measurement takes a few minutes; `workers` needs two idle cores.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from rast_ref.detection import Run, train
from rast_ref.files.folders import list_images
from rast_ref.files.images import read_grey
from rast_ref.pipeline import PAPER


def features(data, _):
    for name in ("airplanes", "faces", "motorbikes", "background"):
        files = list_images(data / name / "train")[:100]
        started = time.process_time()
        counts = [len(PAPER.feature.extract(read_grey(file)).xy) for file in files]
        each = (time.process_time() - started) / len(files)
        print(f"{name}: {1e3 * each:.1f} ms to read and describe an image, {sum(counts) / len(files):.0f} patches")


def training(data, _):
    def stop_at_the_threshold(stage, *_):
        if stage == "Matching":
            raise KeyboardInterrupt

    started = time.process_time()
    with contextlib.suppress(KeyboardInterrupt):
        train(
            data / "airplanes/train", data / "background/train", preset=PAPER, run=Run(progress=stop_at_the_threshold)
        )
    print(f"800 images before the threshold: {time.process_time() - started:.1f} s on one core")


def workers(data, scratch):
    for preset, references, count in (("paper", 40, 100), ("pooled", 40, 400)):
        model = small_model(data, scratch, preset, references)
        (one, _, alone), (two, _, shared) = (evaluation(data, model, count, jobs) for jobs in (1, 2))
        print(f"{preset}: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}x; equal scores: {alone == shared}")


def memory(data, scratch):
    for preset in ("paper", "pooled"):
        model = small_model(data, scratch, preset, references=2)
        for count, copies in ((40, 1), (40, 10), (400, 1)):
            peak = evaluation(data, model, count, 1, copies)[1]
            print(f"{preset}: {copies} x {2 * count} images, {peak:.0f} MB at most")


def small_model(data, scratch, preset, references):
    options = "--preset", preset, "-o", scratch / "model"
    rast_ref(data, slice(0, 10 * references, 10), slice(references), "train", *options)
    return scratch / "model"


def evaluation(data, model, count, jobs, copies=1):
    return rast_ref(data, slice(-count, None), slice(-count, None), "evaluate", model, "--jobs", jobs, copies=copies)


def rast_ref(data, objects, background, *arguments, copies=1):
    """Run a command on slices of the motorbikes and backgrounds. Give its wall seconds, peak megabytes and JSON."""
    command = [sys.executable, "-m", "rast_ref", *map(str, arguments), "--json"]
    for role, name, some in (("--objects", "motorbikes", objects), ("--background", "background", background)):
        command += [word for file in list_images(data / name / "train")[some] * copies for word in (role, file)]
    started, process = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.PIPE)
    result, (_, _, usage) = json.load(process.stdout), os.wait4(process.pid, 0)
    return time.perf_counter() - started, usage.ru_maxrss / 1024, result


if __name__ == "__main__":
    measurements = {each.__name__: each for each in (features, training, workers, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("measurement", choices=measurements)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measurements[options.measurement](options.data, Path(folder))
