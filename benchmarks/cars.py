"""Measure how well the default detector finds each of the UIUC cars, for docs/accuracy.md.

    python benchmarks/cars.py CARS [--scenery DIR] [--mirror]

CARS holds train/, background/, test/ and trueLocations.txt. With --scenery the test images are not touched: the
detector is trained on half of the training images, and the other cars are pasted into the pictures in DIR.
"""

import argparse
import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from rast_ref.detection import POOLED, Pooled, detect, train
from rast_ref.files.folders import list_images
from rast_ref.files.images import read_grey

CAR = np.array([40, 100])  # rows and columns
ELLIPSE = np.array([10, 25])  # a detection is right within this of a car, once for each car


def test_scenes(cars):
    """Give each test image, and the (row, column) of each of its cars' top-left corners."""
    for line in (cars / "trueLocations.txt").read_text().splitlines():
        if numbers := [int(number) for number in re.findall(r"-?\d+", line)]:
            yield cars / f"test/test-{numbers[0]}.pgm", np.reshape(numbers[1:], (-1, 2))


def pasted_scenes(crops, scenery):
    random, crops = np.random.default_rng(0), iter(crops)
    scenes = (image for image in map(read_grey, list_images(scenery)) if (image.shape >= CAR + 30).all())
    for _, scene in zip(range(150), scenes, strict=False):
        count = min(2, scene.shape[1] // 110)
        room = np.array([scene.shape[0], scene.shape[1] // count]) - CAR
        corners = random.integers(room + 1, size=(count, 2)) + np.outer(range(count), (0, scene.shape[1] // count))
        for row, column in corners:
            scene[row : row + CAR[0], column : column + CAR[1]] = read_grey(next(crops))
        yield scene, corners


def judged(detection, corners):
    """Give (score, is it right) for each instance, by the middle of its box."""
    left = list(corners + (CAR - 1) / 2)
    for instance in detection.instances:
        middle = np.reshape(instance.box, (2, 2)).mean(axis=0)[::-1]
        near = [k for k, car in enumerate(left) if np.linalg.norm((middle - car) / ELLIPSE) <= 1]
        yield instance.score, bool(near)
        if near:
            del left[near[0]]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cars", type=Path)
    parser.add_argument("--scenery", type=Path)
    parser.add_argument("--mirror", action="store_true")
    options = parser.parse_args()
    objects, background = (list_images(options.cars / name) for name in ("train", "background"))
    scenes = list(pasted_scenes(objects[1::2], options.scenery) if options.scenery else test_scenes(options.cars))
    preset = replace(POOLED, decision=Pooled(mirror=options.mirror))
    model = train(objects[:: 2 if options.scenery else 1], background, preset=preset).model
    verdicts, times = [], []
    for image, corners in scenes:
        started = time.process_time()
        (detection,) = detect(model, image, threshold=0.5 * model.threshold)  # low enough to pass equal precision
        times.append(time.process_time() - started)
        verdicts += judged(detection, corners)
    cars = sum(len(corners) for _, corners in scenes)
    scores, right = np.array(sorted(verdicts, key=lambda verdict: -verdict[0])).T
    accepted = right[scores > model.threshold]
    print(f"{cars} cars in {len(scenes)} images; {np.mean(times):.2f} s an image, and {max(times):.2f} s at most")
    # Precision equals recall when there are as many detections as cars.
    print(f"recall at equal precision: {right[:cars].sum() / cars:.1%}")
    print(f"at the model's threshold: recall {accepted.sum() / cars:.1%}, precision {accepted.mean():.1%}")


if __name__ == "__main__":
    main()
