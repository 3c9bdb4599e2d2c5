"""Measure what each idea adds to the detector, on the Caltech training images alone, for docs/accuracy.md.

    python benchmarks/ideas.py DATA [WORD ...]

Each row trains on 30 images of each class and scores 150 others: with more, most rows would make no mistake. The
pyramid stops at half size to save time. A WORD picks the rows whose titles hold it.
"""

import argparse
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from rast_ref import RST
from rast_ref.detection import PAPER, POOLED, Pooled, Roc, evaluate, train
from rast_ref.detection.references import spread
from rast_ref.features.grid import GradientGrid
from rast_ref.features.patches import Patches
from rast_ref.files.folders import list_images
from rast_ref.files.images import read_grey
from rast_ref.interfaces import Features
from rast_ref.matcher import Rast

TASKS = ("airplanes", "faces", "motorbikes")
TRAINING, SCORED = 30, 150
BASE = replace(POOLED, decision=Pooled(smallest=0.5))
SALIENT = Patches(height=None, points=300, sizes=(7, 15), side=16, border=4)


@dataclass(frozen=True)
class Task:
    training: tuple[tuple[Path, ...], ...]  # objects, background
    scored: tuple[tuple[Path, ...], ...]


class GridAndSalient:
    def extract(self, image):
        grid, salient = GradientGrid().extract(image), SALIENT.extract(image)
        patches = (salient.descriptors - salient.descriptors.mean(axis=1, keepdims=True)) / 3  # of like length
        parts = (grid.xy, salient.xy), (grid.descriptors, patches), (grid.group, salient.group + 1)
        return Features(*map(np.concatenate, parts))


def task_of(data, name):
    classes = [list_images(data / folder / "train") for folder in (name, "background")]
    training = [spread(files, TRAINING) for files in classes]
    rest = [[file for file in files if file not in used] for files, used in zip(classes, training, strict=True)]
    scored = [spread(files, SCORED) for files in rest]
    return Task(tuple(map(tuple, training)), tuple(map(tuple, scored)))


def scores(model, classes):
    return np.array([image.score for image in evaluate(model, *classes).images])


@cache
def base(task):
    model = train(*task.training, preset=BASE).model
    return model, scores(model, task.scored)


def changed(**changes):
    return lambda task: scores(train(*task.training, preset=replace(BASE, **changes)).model, task.scored)


def with_template(task, **changes):
    model = base(task)[0]
    return scores(replace(model, template=replace(model.template, **changes)), task.scored)


def equal_weights(task):
    return with_template(task, weights=np.ones(len(base(task)[0].template.keys)), chance=None)


def bags(task, classes):
    model = base(task)[0]
    labels = [BASE.describe(read_grey(file), model.codebook)[2].labels for files in classes for file in files]
    return np.sqrt([np.bincount(each.ravel(), minlength=BASE.quantizer.clusters) / each.size for each in labels])


def combined(known, unknown):
    return LogisticRegression(C=100).fit(known, np.repeat([1, 0], TRAINING)).decision_function(unknown)


def no_geometry(task):
    return combined(bags(task, task.training), bags(task, task.scored))


@cache
def three_templates(task):
    """Cluster the objects by their words. Give each cluster's scores less its threshold, on both sets of images."""
    objects, background = task.training
    distances = KMeans(3, n_init=10, random_state=0).fit_transform(bags(task, [objects]))
    members = [[objects[k] for k in column.argsort()[: TRAINING // 2]] for column in distances.T]
    models = [train(some, background, preset=BASE).model for some in members]
    return [
        np.column_stack([scores(model, classes) - model.threshold for model in models])
        for classes in (task.training, task.scored)
    ]


def each_reference(task):
    matcher = Rast(tolerance=BASE.quality.tolerance, tx=None, ty=None, angle=0, scale=1)
    return scores(replace(base(task)[0], matcher=matcher), task.scored)


ROWS = {
    "the default": lambda task: base(task)[1],
    "no geometry: a bag of the same words, with learned weights": no_geometry,
    "no template: the paper's rule on the same words": each_reference,
    "no learned weights: the template's points count alike": equal_weights,
    "grey patches at salient points, for the grid": changed(
        feature=SALIENT, quantizer=replace(BASE.quantizer, dropped=1)
    ),
    "one label for a patch": changed(quantizer=replace(BASE.quantizer, labels_per_descriptor=1)),
    "three labels for a patch": changed(quantizer=replace(BASE.quantizer, labels_per_descriptor=3)),
    "salient patches beside the grid": changed(feature=GridAndSalient()),
    "no penalty for the poses of a level": lambda task: with_template(task, chance=None),
    "mirror images too": changed(decision=replace(BASE.decision, mirror=True)),
    "turns of up to 10 degrees": changed(family=RST(angle=(-np.pi / 18, np.pi / 18), scale=1)),
    "three templates that cover the objects: the best": lambda task: three_templates(task)[1].max(axis=1),
    "three templates: a learned combination": lambda task: combined(*three_templates(task)),
    "the paper's method": lambda task: scores(train(*task.training, preset=PAPER).model, task.scored),
}


def cell(values):
    """Give the equal error rate, and the gap between the classes' means over the sum of their deviations."""
    objects, background = np.split(values, 2)
    gap = (objects.mean() - background.mean()) / (objects.std() + background.std())
    return f"{Roc.of(objects, background).equal_error_rate:.1%} ({gap:.1f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    tasks = [task_of(options.data, name) for name in TASKS]
    print(f"| | {' | '.join(TASKS)} |\n|---|---|---|---|")
    for title, measure in ROWS.items():
        if any(word in title for word in options.words or [""]):
            print(f"| {title} | {' | '.join(cell(measure(task)) for task in tasks)} |", flush=True)
