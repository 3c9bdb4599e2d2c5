"""Measure a model on images whose class is known."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rast_ref.detection.model import Model
from rast_ref.detection.roc import Roc
from rast_ref.detection.running import Job, Run
from rast_ref.detection.sources import Images, Unreadable, list_classes, require_some
from rast_ref.errors import RastError, import_extra
from rast_ref.files.atomic import writing

PLOT_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Scored:
    name: str
    is_object: bool
    score: float


@dataclass(frozen=True, eq=False)
class Evaluation:
    images: tuple[Scored, ...]
    unreadable: tuple[Unreadable, ...]
    searches: int
    unproved: int  # searches that ended without proving their optimum
    seen_in_training: int  # images that are also references. The paper's rule leaves each out; a template cannot.

    @cached_property
    def roc(self) -> Roc:
        return Roc.of(*([each.score for each in self.images if each.is_object == truth] for truth in (True, False)))

    @property
    def equal_error_rate(self) -> float:
        return self.roc.equal_error_rate

    def mistakes(self, threshold: float) -> tuple[list[Scored], list[Scored]]:
        """Give the objects missed and the background images accepted at a threshold, the worst of each first."""
        wrong = [each for each in self.images if (each.score > threshold) != each.is_object]
        wrong.sort(key=lambda each: -abs(each.score - threshold))
        return [each for each in wrong if each.is_object], [each for each in wrong if not each.is_object]


def evaluate(model: Model, objects: Images, background: Images, *, run: Run | None = None) -> Evaluation:
    """Score images of both classes. One that cannot be read is listed, and counts for neither."""
    (with_object, without, unreadable), job = list_classes(objects, background), Job(run)
    sources, images, searches, unproved = with_object + without, [], 0, 0
    for number, outcome in enumerate(model.detector.score(sources, job)):
        if isinstance(outcome, Unreadable):
            unreadable.append(outcome)
        else:
            images.append(Scored(sources[number].name, number < len(with_object), outcome.score))
            searches, unproved = searches + outcome.searches, unproved + outcome.unproved
    require_some(sum(each.is_object for each in images), "object", unreadable)
    require_some(sum(not each.is_object for each in images), "background", unreadable)
    job.finish()
    digests = {reference.digest for reference in model.references}
    seen = sum(source.digest in digests for source in sources)
    return Evaluation(tuple(images), tuple(unreadable), searches, unproved, seen)


def check_plot(path: str | os.PathLike[str]) -> None:
    """Refuse a plot that could not be drawn, before the long work that leads to it."""
    import_extra("matplotlib", "plot")
    if Path(path).suffix.lower() not in PLOT_FORMATS:
        raise RastError(f"cannot write {path}: end its name with one of {', '.join(PLOT_FORMATS)}")


def plot_roc(roc: Roc, path: str | os.PathLike[str]) -> None:
    """Draw the curve, and mark its equal error rate."""
    check_plot(path)
    figure = import_extra("matplotlib.figure", "plot").Figure(figsize=(4.8, 4.8), dpi=150, layout="constrained")
    axes, rate = figure.subplots(), 100 * roc.equal_error_rate
    axes.plot([0, 100], [100, 0], ":", color="grey", linewidth=1)
    axes.plot(100 * roc.false_rate, 100 * roc.true_rate, label=f"area {roc.area:.4f}")
    axes.plot(rate, 100 - rate, "o", label=f"equal error rate {rate:.1f}%")
    axes.set(xlabel="Background accepted (%)", ylabel="Objects found (%)", aspect="equal")
    axes.legend(loc="lower center")
    with writing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())
