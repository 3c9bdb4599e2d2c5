"""`rast-ref compare`: run the installed matchers on one pair."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rast_ref.cli._aligning import Columns, columns_of_each
from rast_ref.cli._outputs import make_room, tell
from rast_ref.cli._shared import AsJson, Settings, load_registry, plugin_options


def register(app: typer.Typer) -> None:
    app.command()(compare)


def compare(
    reference: Annotated[Path, Argument(help="An image or a table of points.")],
    scene: Annotated[Path, Argument(help="Another of the same kind.")],
    matcher: Annotated[list[str] | None, Option(help="Run only this matcher. May be repeated.")] = None,
    feature: Annotated[str, Option(help="patches, blobs, or a plugin's.")] = "patches",
    quantizer: Annotated[str, Option(help="lbg, or a plugin's. It learns from the two images.")] = "lbg",
    columns: Columns = None,
    settings: Settings = None,
    picture: Annotated[Path | None, Option(help="Write a picture of each matcher's pairs.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run each installed matcher on the same features of two inputs, and give its score, pairs and time.

    Each score is on its matcher's own scale. Set a matcher's option by its name: --set rast.tolerance=6
    """
    from rast_ref.comparison.inputs import read_pair
    from rast_ref.comparison.outcomes import heading, run
    from rast_ref.comparison.picture import sheet
    from rast_ref.files import pictures

    registry = load_registry()
    names = list(dict.fromkeys(matcher or [name for kind, name in registry.plugins if kind == "matcher"]))
    stages = [registry.find("feature", feature), registry.find("quantizer", quantizer)]
    matchers = [registry.find("matcher", name) for name in names]
    by_name = [replace(plugin, kind=plugin.name) for plugin in matchers]
    options = plugin_options(settings, *stages, *by_name, *(matchers if len(matchers) == 1 else []))
    built = {plugin.name: plugin.create(options.get("matcher", {}) | options[plugin.name]) for plugin in matchers}
    if picture:
        pictures.image_format(picture)
        make_room([picture], [reference, scene])
    extractor, labeller = (plugin.create(options[plugin.kind]) for plugin in stages)
    pair = read_pair(reference, scene, extractor, labeller, columns_of_each(columns))
    if pair[0].image is None:
        for path, each in zip((reference, scene), pair, strict=True):
            tell(f"{path}: {each.summary}")
        tell("tables have no descriptors or words, so matchers that rest on those say little")
    width, outcomes = max(map(len, ["matcher", *names])), []
    if not as_json:
        print(f"{len(pair[0].xy)} and {len(pair[1].xy)} features\n{heading(width)}")
    for name, instance in built.items():
        outcomes.append(run(name, instance, *pair))
        if not as_json:
            print(outcomes[-1].row(width), flush=True)
    if as_json:
        points = {"reference_xy": pair[0].xy.tolist(), "scene_xy": pair[1].xy.tolist()}
        print(json.dumps({"matchers": [outcome.record() for outcome in outcomes], **points}))
    if picture:
        pictures.save(sheet(*pair, outcomes), picture)
        tell(f"wrote {picture}")
    raise typer.Exit(int(any(outcome.error is not None for outcome in outcomes)))
