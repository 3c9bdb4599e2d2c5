"""`rast-ref train`: learn a detector from two folders of images."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from rast_ref.cli import _detection as shared
from rast_ref.cli._outputs import make_room
from rast_ref.cli._shared import AsJson, Settings, load_registry
from rast_ref.errors import RastError, printable

Name = Annotated[str | None, typer.Option(metavar="NAME", help="A plugin to use in place of the preset's.")]


def register(app: typer.Typer) -> None:
    app.command()(train)


def train(
    objects: shared.Objects,
    background: shared.Background,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    preset: Annotated[str, typer.Option(metavar="NAME", help="The method to start from: pooled or paper.")] = "pooled",
    false_alarms: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The share of backgrounds that may pass. By default 0.05 or less."),
    ] = None,
    feature: Name = None,
    quantizer: Name = None,
    family: Name = None,
    quality: Name = None,
    matcher: shared.MatcherName = None,
    settings: Settings = None,
    references: shared.References = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    state: shared.State = None,
    as_json: AsJson = False,
) -> None:
    """Learn to detect an object from images that show it, and images that do not."""
    from rast_ref import detection, pipeline
    from rast_ref.files.images import is_image

    sets_search = any(setting.strip().startswith(("family.", "quality.")) for setting in settings or [])
    if matcher and (family or quality or sets_search):
        raise RastError("a matcher takes no family or quality: give its own options, as --set matcher.OPTION=VALUE")
    if output.is_file() and is_image(output):
        raise RastError(f"cannot write {output}: that is a picture, which would be lost; give another name")
    make_room([output], [*objects, *background])
    registry = load_registry()
    names = {"feature": feature, "quantizer": quantizer, "family": family, "quality": quality, "matcher": matcher}
    plugins = shared.build_plugins(registry, vars(pipeline.preset(preset, pooled=detection.POOLED)), names, settings)
    compare = plugins.pop("matcher", None)
    with shared.running(jobs, scheduler, state) as run:
        trained = detection.train(
            objects,
            background,
            preset=pipeline.Preset(**plugins),
            matcher=compare,
            references=references,
            false_alarms=false_alarms,
            run=run,
        )
    detection.save_model(trained.model, output, registry)
    shared.report_unreadable(trained.unreadable)
    model, rate = trained.model, trained.roc.equal_error_rate
    wanted = false_alarms or detection.FALSE_ALARMS
    if as_json:
        shared.print_json(
            {
                "model": str(output),
                "objects": trained.objects,
                "background": trained.background,
                "references": len(model.references),
                "threshold": model.threshold,
                "false_alarms": wanted,
                "expected_misses": trained.misses,
                "training_equal_error_rate": rate,
                "unreadable": [dataclasses.asdict(each) for each in trained.unreadable],
            }
        )
        return
    print(f"images      {trained.objects} objects, {trained.background} background, {len(trained.unreadable)} left out")
    print(f"references  {len(model.references)}")
    print(f"threshold   {model.threshold:.4g} (equal error rate on training images: {rate:.1%})")
    missed = f"about {trained.misses:.1%} of similar objects missed (judged from {trained.roc.objects.sum()})"
    print(f"expect      {missed}, and up to {100 * wanted:g}% of backgrounds accepted")
    print(f"model       {printable(str(output))}")
