"""`rast-ref evaluate`: measure a model on images whose class is known."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rast_ref.cli import _detection as shared
from rast_ref.cli._outputs import make_room
from rast_ref.cli._shared import AsJson, Settings, load_registry
from rast_ref.errors import printable

if TYPE_CHECKING:
    from rast_ref.detection import Evaluation

WORST = 5


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


def evaluate(
    model_path: shared.ModelPath,
    objects: shared.Objects,
    background: shared.Background,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the ROC curve: .png, .svg or .pdf.")] = None,
    matcher: shared.MatcherName = None,
    settings: Settings = None,
    references: shared.References = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    state: shared.State = None,
    as_json: AsJson = False,
) -> None:
    """Give a model's equal error rate, its ROC curve and its worst mistakes."""
    from rast_ref import detection

    if plot:
        detection.check_plot(plot)
    make_room([plot], [model_path, *objects, *background])
    registry = load_registry()
    trained = detection.load_model(model_path, registry).with_references(references)
    plugins = shared.build_plugins(registry, {"matcher": trained.matcher}, {"matcher": matcher}, settings)
    model = dataclasses.replace(trained, matcher=plugins.get("matcher"))
    with shared.running(jobs, scheduler, state) as run:
        result = detection.evaluate(model, objects, background, run=run)
    # The model's threshold means nothing for the scores of another matcher.
    summary = _summary(result, model.threshold if model.matcher == trained.matcher else None)
    summary["references"] = len(model.references)
    shared.report_unreadable(result.unreadable)
    if result.seen_in_training:
        effect = "each was scored without itself" if model.detector.leaves_one_out else "their scores are too good"
        shared.warn(f"{result.seen_in_training} images are also references; {effect}")
    if plot:
        detection.plot_roc(result.roc, plot)
    if as_json:
        shared.print_json(summary | {"images": [_entry(each) for each in result.images]})
    else:
        _print_summary(summary)


def _summary(result: "Evaluation", trained_threshold: float | None) -> dict[str, Any]:
    roc = result.roc
    threshold = roc.balanced_threshold if trained_threshold is None else trained_threshold
    missed, accepted = result.mistakes(threshold)
    return {
        "equal_error_rate": roc.equal_error_rate,
        "confidence_interval": roc.interval(),
        "area_under_curve": roc.area,
        "objects": int(roc.objects.sum()),
        "background": int(roc.background.sum()),
        "threshold": threshold,
        "threshold_from": "these images" if trained_threshold is None else "training",
        "missed": [_entry(each) for each in missed],
        "false_alarms": [_entry(each) for each in accepted],
        "searches": result.searches,
        "unproved": result.unproved,
        "seen_in_training": result.seen_in_training,
        "unreadable": [vars(each) for each in result.unreadable],
    }


def _entry(scored: Any) -> dict[str, Any]:
    return {"image": scored.name, "is_object": scored.is_object, "score": scored.score}


def _print_summary(summary: dict[str, Any]) -> None:
    low, high = summary["confidence_interval"]
    counts = f"{summary['objects']} objects, {summary['background']} background, {len(summary['unreadable'])} left out"
    print(f"equal error rate  {summary['equal_error_rate']:.1%} (95% interval {low:.1%} to {high:.1%})")
    print(f"area under curve  {summary['area_under_curve']:.4f}")
    print(f"images            {counts}")
    print(f"searches          {summary['searches']}, {summary['unproved']} unproved")
    print(f"threshold         {summary['threshold']:.4g} (from {summary['threshold_from']})")
    for title, wrong in (("missed", summary["missed"]), ("false alarms", summary["false_alarms"])):
        print(f"{title:18}{len(wrong)}{', the worst:' if len(wrong) > WORST else ''}")
        for each in wrong[:WORST]:
            print(f"  {each['score']:8.4g}  {printable(each['image'])}")
